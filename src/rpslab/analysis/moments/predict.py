"""A fitted model's regressions of Tables S2 to S4, beside the observed ones."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rpslab.analysis.moments.fit import MomentFit
from rpslab.analysis.moments.laws import Stream, simulate_studies
from rpslab.analysis.moments.sample import in_model_units
from rpslab.analysis.moments.summaries import COEFFICIENTS, MOMENTS
from rpslab.analysis.moments.tables import beside
from rpslab.analysis.population.regression_tables import regression_table
from rpslab.analysis.regressions import TERMS
from rpslab.errors import Unsupported, checked_number
from rpslab.study import Study

COEFFICIENT = ["table", "row", "term", "feedback", "a"]


def study_coefficients(study: Study) -> pd.DataFrame:
    """A study's Tables S2 to S4 as `observed`, in the models' units: to try fits on sessions that they never saw."""
    study = in_model_units(study)
    table = pd.concat(regression_table(study, name).assign(table=name) for name in TERMS)
    return table[[*COEFFICIENT, *["game"] * ("game" in table)]].assign(observed=table["estimate"])


def predict_coefficients(
    fits: Iterable[MomentFit], observed: pd.DataFrame | None = None, studies: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """For each fit and coefficient, the range that holds 95% of so many `studies` at the best parameters.

    By default those are the studies of the test of fit, and `observed` is what the model was fitted to; unless it
    was `held_out`, that flatters the model. `gap` is observed less predicted, in the studies' standard deviations
    `sd`, once rounding is allowed for.
    """
    parts = []
    for fit in fits:
        simulated = fit.estimate.simulated
        if studies is not None:
            count = int(checked_number("studies", studies, 4, 100_000, whole=True))
            simulated = simulate_studies(fit.settings, fit.sample, count, (seed, Stream.PREDICTION))
        part = beside(fit, simulated).query("moment in @COEFFICIENTS")
        rounding = dict(zip(MOMENTS, fit.sample.rounding, strict=True))
        parts.append(part.assign(studies=len(simulated), rounding=part["moment"].map(rounding)))
    table = pd.concat(parts, ignore_index=True)
    names = pd.DataFrame(table.pop("moment").map(COEFFICIENTS).tolist(), columns=COEFFICIENT[:3])
    table = pd.concat([names, table], axis=1)
    if observed is not None:
        keys = [*COEFFICIENT, *["game"] * ("game" in observed)]
        given = observed.assign(rounding=observed.get("rounding", 0.0))[[*keys, "observed", "rounding"]]
        table = given.merge(table.drop(columns=["observed", "rounding"]), on=keys)
    if table.empty:
        raise Unsupported("These sessions are too short for any coefficient of Tables S2 to S4.")
    difference = table["observed"] - table["predicted"]
    beyond_rounding = difference - difference.clip(-table["rounding"], table["rounding"])
    gap = beyond_rounding / table["sd"].where(table["sd"] > 1e-12)
    inside = (table["predicted"] + beyond_rounding).between(table["low"], table["high"])
    return table.assign(gap=gap, inside=inside.astype("boolean").mask(gap.isna()))


def prediction_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each label and model, best first: the coefficients inside their ranges, and the worst miss."""
    judged = predictions.dropna(subset="inside").assign(squared=lambda table: np.square(table["gap"]))
    by_fit = judged.groupby(["feedback", "model"])
    worst = judged.loc[by_fit["squared"].idxmax()].set_index(["feedback", "model"])
    scores = by_fit["inside"].agg(inside="sum", judged="size").assign(rms_gap=by_fit["squared"].mean() ** 0.5)
    told = worst.filter(["table", "row", "term", "a", "game", "observed", "predicted", "gap"])
    return (
        scores.join(told.add_prefix("worst_"))
        .reset_index()
        .sort_values(["feedback", "rms_gap"], ignore_index=True)
    )
