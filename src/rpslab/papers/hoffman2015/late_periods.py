"""Figures S1 and S2, and the tests of section 2.2.4."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rpslab.analysis.nash import nash_interval
from rpslab.analysis.population.distances import (
    distance_table,
    distances_after_centre,
    distances_in_last_half,
    side,
)
from rpslab.basis import Basis
from rpslab.errors import Unsupported
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.supplement import at, best_evidence, in_text, printed_number
from rpslab.papers.hoffman2015.table_s1 import HALF_DIGIT, p_value_check, samples, size_check
from rpslab.papers.scorecard import Check, half_last_digit
from rpslab.stats.two_sample import mann_whitney
from rpslab.study import Study
from rpslab.treatments import treatment_name

SIDES = {-1: "below", 0: "inside", 1: "above"}


def printed_bars(figure: str) -> pd.DataFrame:
    """A figure's bars with their Nash intervals. Figure S1 gives the periods behind its first bar only."""
    sessions, periods, players = printed.design()
    bars = printed.bars(figure)
    if figure == "s2":
        bars["l1_low"], bars["l1_high"] = nash_interval(players, sessions * periods // 2)
    else:
        bars.loc[0, ["l1_low", "l1_high"]] = nash_interval(players, int(printed_number("figure-s1-periods")))
    return bars


def late_period_checks(study: Study) -> list[Check]:
    try:
        after_centre = distances_after_centre(study)
    except Unsupported:
        after_centre = distance_table(study).head(0)
    from_sessions = [
        *_judge("s1", after_centre, study.basis),
        *_judge("s2", distances_in_last_half(study), study.basis),
    ]
    return best_evidence(study, from_sessions, [*_derive("s1"), *_derive("s2")])


def _judge(figure: str, table: pd.DataFrame, basis: Basis) -> Iterator[Check]:
    bars = (
        printed.bars(figure)
        .drop(columns="l1")
        .merge(table[table["pooled"]], on=printed.TREATMENT, how="left")
    )
    for bar in bars.itertuples():
        id, claim = (
            f"figure-{figure}-{bar.feedback}-{bar.a:g}",
            f"The bar for {treatment_name(bar.feedback, bar.a)}",
        )
        yield at(f"Figure {figure.upper()}").number(
            id, claim, bar.printed, bar.l1, basis, carried=HALF_DIGIT["l1"], exact=True
        )
        yield _side(figure, bar.feedback, bar.a, {SIDES.get(bar.l1_side, "no such bar")}, basis)
    tests = {a: samples(table, "l1", a) for a in (2, 4)}
    for a, sides in tests.items():
        yield p_value_check(f"figure-{figure}-p-{a}", mann_whitney, sides, basis)
    yield size_check(f"figure-{figure}-n", list(tests.values()), basis)
    if figure == "s1":
        yield in_text("figure-s1-periods", bars.loc[0, "periods"], basis, exact=True)


def _interval(figure: str, low: float, high: float) -> Iterator[Check]:
    """An end that is off by less than its last digit was rounded some other way, and is no slip."""
    ends = {f"figure-{figure}-low": low, f"figure-{figure}-high": high}
    checks = [in_text(id, value, "theory") for id, value in ends.items()]
    cause = (
        f"Figure {figure.upper()} gives its Nash interval as {checks[0].published} to {checks[1].published}, and we "
        f"find {low:.3f} to {high:.3f}. That is a matter of rounding, whose cause is unknown."
    )
    for check, value in zip(checks, ends.values(), strict=True):
        near = abs(value - float(check.published)) < 2 * half_last_digit(check.published)
        yield check.excused(cause) if near else check


def _derive(figure: str) -> Iterator[Check]:
    sessions, periods, players = printed.design()
    bars = printed_bars(figure)
    yield from _interval(figure, *bars.loc[0, ["l1_low", "l1_high"]])
    # With an unknown number of periods, a bar inside the narrowest possible interval is inside its own.
    narrowest = nash_interval(players, sessions * (periods - 1))
    for bar in bars.itertuples():
        known = np.isfinite(bar.l1_low)
        low, high = (bar.l1_low, bar.l1_high) if known else narrowest
        possible = {SIDES[found] for found in side(bar.l1 + np.array([-1, 1]) * HALF_DIGIT["l1"], low, high)}
        if known or possible == {"inside"}:
            yield _side(figure, bar.feedback, bar.a, possible, "printed")


def _side(figure: str, feedback: str, a: float, possible: set[str], basis: Basis) -> Check:
    claimed = "above" if a == 1.1 else "inside"
    return at("Section 2.2.4").statement(
        f"figure-{figure}-{feedback}-{a:g}-side",
        f"Where Figure {figure.upper()}'s bar for {treatment_name(feedback, a)} lies against its Nash interval",
        claimed,
        " or ".join(sorted(possible)),
        claimed in possible,
        basis,
        note="The printed bar is within rounding of the interval's end." if len(possible) > 1 else "",
    )
