"""The printed statistics of Dyson et al. (2016), each against others that determine it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from rpslab.analysis.individuals import responses
from rpslab.game import MOVES, OUTCOMES, STRATEGIES
from rpslab.papers.printed_values import NEEDS_PUBLIC_DATA, as_printed, unchecked
from rpslab.papers.scorecard import Check, Source, half_last_digit
from rpslab.stats.repeated_measures import partial_eta_squared
from rpslab.study import Study

PAPER = "Dyson et al. (2016)"
RESULTS = Source(PAPER, "Results")
TUKEY_CLAIMS = {
    "item": "switching after Paper, upgrading after Scissors",
    "outcome": "switching after a loss, upgrading after a tie",
    "previous move": "upgrades and downgrades persist",
}


def f_tests() -> pd.DataFrame:
    return as_printed("dyson2016", "f_tests")


def text() -> pd.Series:
    return as_printed("dyson2016", "text").set_index("id")["printed"]


def dyson_checks(wang: Study | None = None) -> list[Check]:
    """`wang` is the public data of Wang, Xu and Zhou, whose shares of items the paper quotes."""
    return [*_tests(), *_means(), *_trials(), _one_rule(), *_quoted(wang)]


def _rounded(printed: str) -> NDArray:
    """A printed number, then the least and greatest that round to it."""
    return float(printed) + half_last_digit(printed) * np.array([0, -1, 1])


def _derived(id: str, claim: str, published: str, values: NDArray) -> Check:
    """Judge by `values`, computed from the three of `_rounded`."""
    carried = float(np.abs(values - values[0]).max())
    return RESULTS.number(id, claim, published, float(values[0]), "printed", carried=carried)


def _tests() -> Iterator[Check]:
    people, means = int(text()["people"]), as_printed("dyson2016", "means")
    for test in f_tests().itertuples():
        term, f, df1, df2 = test.term, _rounded(test.f), int(test.df1), int(test.df2)
        id = "dyson_" + term.replace(" ", "_")
        yield _derived(f"{id}_p", f"{term}: p, from F", test.p, special.fdtrc(df1, df2, f))
        eta = partial_eta_squared(f, df1, df2)
        yield _derived(f"{id}_eta", f"{term}: partial eta squared, from F", test.partial_eta_squared, eta)
        effect_df = 2 ** len(term.split(" x "))
        design = effect_df, effect_df * (people - 1)
        claim = f"{term}: degrees of freedom, from the design"
        yield RESULTS.statement(
            f"{id}_df",
            claim,
            f"{df1}, {df2}",
            f"{design[0]}, {design[1]}",
            design == (df1, df2),
            "printed",
            kind="design",
        )
        trials = means.loc[means["term"] == term, "trials"]
        if trials.empty:
            yield unchecked(RESULTS, f"{id}_f", f"{term}: F", test.f)
        else:
            cells = np.array([_rounded(mean) for mean in trials])
            corners = np.stack(np.meshgrid(*cells), axis=-1).reshape(-1, 3)
            from_means = people * corners.var(axis=-1, ddof=1)[:, None] / _rounded(test.mse)
            yield _derived(f"{id}_f", f"{term}: F, from the means and MSE", test.f, from_means.ravel())
        yield unchecked(RESULTS, f"{id}_mse", f"{term}: MSE", test.mse)
    for factor, claim in TUKEY_CLAIMS.items():
        id = f"dyson_tukey_{factor.replace(' ', '_')}"
        yield replace(unchecked(RESULTS, id, f"Tukey's test: {claim}", "<0.05"), kind="claim")


def _means() -> Iterator[Check]:
    trials = text()["trials"]
    for term, means in as_printed("dyson2016", "means").groupby("term"):
        for row in means.itertuples():
            percent = 100 * _rounded(row.trials) / int(trials)
            yield _derived(
                f"dyson_{row.level}_percent", f"{row.level}: percent, from its mean", row.percent, percent
            )
            yield unchecked(
                RESULTS, f"dyson_{row.level}_mean", f"{row.level}: mean number of trials", row.trials
            )
        yield RESULTS.number(
            f"dyson_{term}_total",
            f"the {term} means sum to the number of trials",
            trials,
            means["trials"].astype(float).sum(),
            "printed",
            carried=means["trials"].map(half_last_digit).sum(),
            exact=True,
        )


def _trials() -> Iterator[Check]:
    """Count the usable trials of the design with the code that counts everyone's."""
    printed = text()
    played = np.zeros((int(printed["blocks"]), int(printed["block_trials"]), 1), np.int8)
    for order, counts in (
        ("first", responses.first_order_counts(played, played)),
        ("second", responses.second_order_counts(played)),
    ):
        id, claim = f"{order}_order_trials", f"trials with a {order}-order history, from the design"
        yield RESULTS.number(
            f"dyson_{id}", claim, printed[id], counts.sum(), "printed", exact=True, kind="design"
        )


def _one_rule() -> Check:
    cases = (("rock", "win", "stay"), ("paper", "loss", "downgrade"), ("scissors", "tie", "upgrade"))
    implied = set()
    for name, outcome, move in cases:
        item = STRATEGIES.index(name)
        theirs, reply = item - OUTCOMES.index(outcome), item + MOVES.index(move)
        implied.add(f"{STRATEGIES[reply % 3]} after {STRATEGIES[theirs % 3]}")
    claim = "staying on a won Rock, downgrading a lost Paper and upgrading tied Scissors are one rule"
    published = "rock after scissors"
    return Source(PAPER, "Discussion").statement(
        "dyson_one_rule", claim, published, ", ".join(sorted(implied)), implied == {published}, "theory"
    )


def _quoted(wang: Study | None) -> Iterator[Check]:
    source = Source(PAPER, "Introduction")
    for index, item in enumerate(STRATEGIES):
        id, claim = f"quoted_{item}", f"{item}: percent in an earlier study of 300 periods"
        if wang is None:
            yield unchecked(source, f"dyson_{id}", claim, text()[id], NEEDS_PUBLIC_DATA)
        else:
            percent = 100 * responses.shares(wang.states.sum(axis=(0, 1)))[index]
            note = "From the public sessions of Wang, Xu and Zhou, with paper and scissors swapped back."
            yield source.number(f"dyson_{id}", claim, text()[id], percent, "real", note=note)
