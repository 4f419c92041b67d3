"""Tables S2 to S4 from formulas on the tidy frames, fitted by statsmodels, so that a reader can add a term."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rpslab.analysis.population import tidy
from rpslab.analysis.population.play_counts import actions_are_alike
from rpslab.analysis.population.regression_tables import FRAGILE, NO_CYCLE, with_holm
from rpslab.analysis.regressions import Row
from rpslab.errors import InputError, Unsupported
from rpslab.stats.clustered import FEWEST_SESSIONS, REASONS, Problem
from rpslab.stats.means import student_p
from rpslab.study import Study

Fitted = TypeVar("Fitted")
FORMULAS: dict[Row, str] = {
    ("s2", 1): "stayed ~ above_average",
    ("s2", 2): "kept_level ~ payoff_rose",
    ("s3", 1): "chosen ~ lead",
    ("s3", 2): "chosen ~ level_gain",
    ("s4", 1): "count ~ own + beaten",
    ("s4", 2): "count ~ level_own + level_beaten",
}
FRAMES: dict[str, Callable[[Study], pd.DataFrame]] = {
    "s2": partial(tidy.player_rows, covariates=True),
    "s3": partial(tidy.option_rows, covariates=True),
    "s4": tidy.count_rows,
}
#: Where a game favours some actions, a probit needs a constant for each: here, the action that its outcome is about.
ACTIONS = {("s2", 1): "last_choice", ("s2", 2): "same_level", ("s3", 1): "strategy", ("s3", 2): "strategy"}
#: With more sessions than this the jackknife leaves them out in so many sets, which keeps its cost linear.
MOST_REFITS = 20
SAMPLE = 5_000
NO_ESTIMATE = (
    "the model has no estimate: a term is constant, repeats others or predicts the outcome perfectly"
)


def is_the_papers(table: str, formulas: Sequence[str]) -> bool:
    return all(
        "".join(text.split()) == FORMULAS[table, row].replace(" ", "") for row, text in enumerate(formulas, 1)
    )


def formula_table(study: Study, table: str, formulas: Sequence[str]) -> pd.DataFrame:
    """As `regression_table`, with a formula for each row, and a line for each of its terms."""
    study.require_untuned()
    study.require_groups()
    lines = []
    for _, _, treatment in study.treatments():
        rows, game = FRAMES[table](treatment), treatment.game
        for row, formula in enumerate(formulas, 1):
            action = "" if actions_are_alike(game) else ACTIONS.get((table, row), "")
            if row == 2 and not game.cycle:
                found = [{"term": "effect", "n": 0, "sessions": 0, "note": NO_CYCLE}]
            else:
                found = list(_lines(rows, formula, action, is_probit=table != "s4"))
            lines += [treatment.treatment | {"row": row} | line for line in found]
    numbers = [
        "estimate",
        "se",
        "p",
        "n",
        "sessions",
        "se_jackknife",
        "p_jackknife",
        *["r2"] * (table == "s4"),
    ]
    return with_holm(
        pd.DataFrame(lines).reindex(columns=[*study.treatment_columns, "row", "term", *numbers, "note"])
    )


def _lines(rows: pd.DataFrame, formula: str, action: str, *, is_probit: bool) -> Iterator[dict[str, Any]]:
    outcome, terms = _matrices(rows, formula, action, {"np": np})
    wanted = [term for term in terms if term != "Intercept" and not term.startswith(f"C({action})")]
    sessions = pd.factorize(rows.loc[terms.index, "session"])[0]
    count = len(set(sessions))
    line: dict[str, Any] = {"n": len(terms), "sessions": count, "note": ""}
    if (fit := _fit(outcome, terms, is_probit, sessions if count >= FEWEST_SESSIONS else None)) is None:
        note = NO_ESTIMATE if len(terms) else REASONS[Problem.NO_ROWS]
        yield from (line | {"term": term, "note": note} for term in wanted or ["effect"])
        return
    if count < FEWEST_SESSIONS:
        fit, line["note"] = fit.drop(columns=["se", "p"]), REASONS[Problem.FEW_SESSIONS]
    else:
        sets = min(count, MOST_REFITS)
        kept = (sessions % sets != left_out for left_out in range(sets))
        refits = [_fit(outcome[own], terms[own], is_probit, None) for own in kept]
        if any(refit is None for refit in refits):
            line["note"] = FRAGILE
        else:
            squares = sum((refit["estimate"] - fit["estimate"]) ** 2 for refit in refits if refit is not None)
            fit["se_jackknife"] = np.sqrt((sets - 1) / sets * squares)
            fit["p_jackknife"] = student_p((fit["estimate"] / fit["se_jackknife"]).to_numpy(), sets - 1)
    yield from (line | {"term": term} | fit.loc[term].to_dict() for term in wanted)


def _matrices(
    rows: pd.DataFrame, formula: str, action: str, names: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    from patsy import EvalEnvironment, PatsyError, dmatrices

    try:
        whole = formula + f" + C({action})" * bool(action)
        return dmatrices(whole, rows, EvalEnvironment([names]), return_type="dataframe")
    except PatsyError as fault:
        raise InputError(
            f"The formula “{formula}” cannot be used: {fault.message}. The columns are: {', '.join(rows)}."
        ) from None


def _fit(outcome: pd.DataFrame, terms: pd.DataFrame, is_probit: bool, sessions: Any) -> pd.DataFrame | None:
    """Each term's `estimate`, `se` and `p`, by the paper's conventions. None if there is no estimate."""
    from statsmodels.discrete.discrete_model import Probit
    from statsmodels.regression.linear_model import OLS

    if outcome.shape[1] != 1 or (is_probit and not outcome.isin([0, 1]).all(axis=None)):
        raise InputError(f"A formula's outcome must be one column{' of 0 and 1' * is_probit}.")
    if _obstacle(outcome, terms):
        return None
    errors = {} if sessions is None else {"cov_type": "cluster", "cov_kwds": {"groups": sessions}}
    try:
        with _failure_as_reason():
            if not is_probit:
                fit = OLS(outcome, terms).fit(use_t=True, **errors)
                return pd.DataFrame(
                    {"estimate": fit.params, "se": fit.bse, "p": fit.pvalues, "r2": fit.rsquared}
                )
            fit = Probit(outcome, terms).fit(disp=False, **errors)
            effects = fit.get_margeff(at="mean", dummy=True).summary_frame()
    except Unsupported:
        return None
    return pd.DataFrame(
        {"estimate": effects.iloc[:, 0], "se": effects.iloc[:, 1], "p": fit.pvalues[effects.index]}
    )


def fit_if_possible(fit: Callable[[str, pd.DataFrame], Fitted], formula: str, rows: pd.DataFrame) -> Fitted:
    """A reader's own `fit`, clustered by session. Raises `Unsupported`, with the reason, if it would mean nothing."""
    names = fit.__globals__
    if not _some_will_do(rows, formula, names) and (reason := _why_not(rows, formula, names)):
        raise Unsupported(reason)
    with _failure_as_reason():
        return fit(formula, rows)


def _some_will_do(rows: pd.DataFrame, formula: str, names: Mapping[str, Any]) -> bool:
    """What a sample allows, all rows do. Checking them all would take nearly as long as the fit."""
    with suppress(InputError):  # the formula may name a category that the sample lacks
        return len(rows) > SAMPLE and not _why_not(rows.sample(SAMPLE, random_state=0), formula, names)
    return False


def _why_not(rows: pd.DataFrame, formula: str, names: Mapping[str, Any]) -> str:
    outcome, terms = _matrices(rows, formula, "", names)
    if reason := _obstacle(outcome, terms):
        return reason
    if rows.loc[terms.index, "session"].nunique() < 2:
        return "errors cannot be clustered by session, since there is only one"
    is_exact = np.allclose(terms.to_numpy() @ np.linalg.lstsq(terms, outcome)[0], outcome)
    return "the terms predict the outcome perfectly" * is_exact


def _obstacle(outcome: pd.DataFrame, terms: pd.DataFrame) -> str:
    """Why no regression can be fitted to these; empty if one can."""
    if not len(terms):
        return REASONS[Problem.NO_ROWS]
    if outcome.nunique().max() < 2:
        return REASONS[Problem.CONSTANT_OUTCOME]
    return "a term never varies, or repeats the others" * bool(np.linalg.matrix_rank(terms) < terms.shape[1])


@contextmanager
def _failure_as_reason() -> Iterator[None]:
    """statsmodels only warns of a fit that fails, at every step, and then returns numbers."""
    from statsmodels.tools.sm_exceptions import ModelWarning, ValueWarning

    with warnings.catch_warnings(), np.errstate(divide="ignore", invalid="ignore"):
        warnings.simplefilter("error", ModelWarning)
        warnings.simplefilter(
            "ignore", ValueWarning
        )  # of a summary's other tests, which few sessions rule out
        try:
            yield
        except (ModelWarning, np.linalg.LinAlgError):
            raise Unsupported(
                "the terms predict some outcomes perfectly, so the fit does not settle"
            ) from None
