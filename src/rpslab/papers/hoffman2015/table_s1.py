"""Table S1 and the tests that rest on it (sections 2.2.1 to 2.2.3 and 2.2.5)."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.nash import METRIC_NAMES, METRICS, nash_interval
from rpslab.analysis.population.distances import distance_table, side
from rpslab.basis import Basis
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.supplement import at, best_evidence, in_text
from rpslab.papers.scorecard import Check, Kind, half_last_digit
from rpslab.stats.means import LEVEL
from rpslab.stats.two_sample import mann_whitney, welch
from rpslab.study import Study
from rpslab.treatments import treatment_name
from rpslab.words import p_value

KEYS = [*printed.TREATMENT, "session"]
#: Further from the centre is a larger distance but a smaller likelihood.
OUTWARDS = {"l1": 1, "l2": 1, "likelihood": -1}
HALF_DIGIT = {metric: 0.5 * 10.0**-decimals for metric, decimals in printed.DECIMALS.items()}
#: A mean of 100 whole numbers has two decimals, so printed L1 values were not rounded.
ROUNDING = HALF_DIGIT | {"l1": 0.0}
NO_ROUNDING = dict.fromkeys(METRICS, 0.0)
TABLE = at("Table S1")


def printed_distances() -> pd.DataFrame:
    """Table S1 as printed, with the side of its Nash interval that we find each value on."""
    sessions, periods, players = printed.design()
    table = printed.table_s1()
    table["pooled"] = table["session"] == "all"
    for metric in METRICS:
        intervals = [
            nash_interval(players, periods * (sessions if pooled else 1), metric)
            for pooled in table["pooled"]
        ]
        table[f"{metric}_side"] = side(table[metric], *np.transpose(intervals))
    return table


def beside_printed(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a distance table that answer to the printed rows, in their order.

    The paper does not say how it numbers its sessions, so those of the original data are matched to the
    rows they agree with best. A stand-in's are taken in order.
    """
    rows = []
    for (feedback, a), theirs in printed.session_distances().groupby(printed.TREATMENT):
        ours = table[(table["feedback"] == feedback) & (table["a"] == a)]
        sessions = ours[~ours["pooled"]]
        gaps = np.abs(theirs[list(METRICS)].to_numpy()[:, None] - sessions[list(METRICS)].to_numpy())
        gaps /= list(HALF_DIGIT.values())
        if study.original:
            from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

            their_rows, our_rows = linear_sum_assignment(((gaps > 1 + 1e-9) + 1e-6 * gaps).sum(axis=-1))
        else:
            their_rows = our_rows = np.arange(len(theirs))
        rows += [
            sessions.iloc[our_rows].assign(row=theirs["session"].to_numpy()[their_rows]),
            ours[ours["pooled"]].assign(row="all"),
        ]
    wanted = printed.table_s1()[KEYS].rename(columns={"session": "row"})
    return wanted.merge(pd.concat(rows), how="left")


def table_s1_checks(study: Study) -> list[Check]:
    table, theirs = distance_table(study), printed_distances()
    ours = beside_printed(study, table)
    from_sessions = [
        *_cells(ours, study.basis),
        *_stars(ours, study.basis),
        *_claims(table, study.basis, NO_ROUNDING),
    ]
    derived = [*_derived_cells(theirs), *_stars(theirs, "printed"), *_claims(theirs, "printed", ROUNDING)]
    return best_evidence(study, from_sessions, derived)


def _each_cell() -> Iterator[tuple[int, str, str, str, str]]:
    """Each printed cell's row, metric, id, description and text."""
    for row, cells in enumerate(printed.as_printed("table_s1").to_dict("records")):
        feedback, a, session = (cells[key] for key in KEYS)
        where = (
            f"{treatment_name(feedback, a)}, {'all sessions' if session == 'all' else f'session {session}'}"
        )
        for metric, name in METRIC_NAMES.items():
            yield (
                row,
                metric,
                f"table-s1-{feedback}-{a:g}-{session}-{metric}",
                f"mean {name} for {where}",
                cells[metric],
            )


def _cells(table: pd.DataFrame, basis: Basis) -> Iterator[Check]:
    for row, metric, id, claim, text in _each_cell():
        value, session = table.loc[row, metric], table.loc[row, "session"]
        if text == printed.DAMAGED_CELL:
            yield _damaged(id, claim, value, basis, HALF_DIGIT[metric])
            continue
        # Trailing zeros are dropped, so "2" is as precise as "2.04".
        tolerance = min(HALF_DIGIT[metric], half_last_digit(text))
        note = f"Compared with session {session}." if basis == "real" and not table.loc[row, "pooled"] else ""
        yield TABLE.number(
            id, f"The {claim}", text.rstrip("*"), value, basis, carried=tolerance, exact=True, note=note
        )


def _damaged(id: str, claim: str, value: float, basis: Basis, tolerance: float) -> Check:
    """The cell is not a number, so it is our reading of it that is judged."""
    reading = printed.DAMAGED_CELL_READING
    check = TABLE.number(id, f"The {claim}", reading, value, basis, carried=tolerance, exact=True)
    check = replace(check, published=printed.DAMAGED_CELL)
    if basis != "printed":
        return replace(check, note=f"Read as {reading}.")
    cause = (
        f"Table S1 has “{printed.DAMAGED_CELL}” as the {claim}, which may be damage to our copy. We read it as "
        f"{reading}, which {'fits' if check.agrees else 'does not fit'} its column's mean."
    )
    return replace(check, verdict="remark", cause=cause)


def _derived_cells(table: pd.DataFrame) -> Iterator[Check]:
    """Treatment rows from session rows. The mean that repairs the damaged cell is spent on that."""
    spent = set()
    for row, metric, id, claim, text in _each_cell():
        feedback, a = table.loc[row, printed.TREATMENT]
        column = table.loc[(table["feedback"] == feedback) & (table["a"] == a), metric]
        sessions, mean = column.iloc[:-1], column.iloc[-1]
        if text == printed.DAMAGED_CELL:
            spent.add((feedback, a, metric))
            implied = len(sessions) * mean - sessions.drop(row).sum()
            yield _damaged(id, claim, implied, "printed", 2 * len(sessions) * HALF_DIGIT[metric])
        elif table.loc[row, "pooled"] and (feedback, a, metric) not in spent:
            yield TABLE.number(
                id, f"The {claim}", text.rstrip("*"), sessions.mean(), "printed", carried=ROUNDING[metric]
            )


def _stars(table: pd.DataFrame, basis: Basis) -> Iterator[Check]:
    words = {True: "outside", False: "inside"}
    for row, metric, id, claim, text in _each_cell():
        published, computed = words[text.endswith("*")], words[table.loc[row, f"{metric}_side"] != 0]
        claim = f"Where the {claim} lies against its Nash interval"
        kind: Kind = "star" if text.endswith("*") else "absent-star"
        yield TABLE.statement(
            f"{id}-star", claim, published, computed, computed == published, basis, kind=kind
        )


def samples(
    table: pd.DataFrame, metric: str, a: float, feedback: str | None = None
) -> tuple[NDArray, NDArray]:
    """The session means at a = 1.1 and at `a`, under one kind of feedback or both."""
    sessions = table[~table["pooled"] & ((table["feedback"] == feedback) | (feedback is None))]
    low, high = (sessions.loc[sessions["a"] == each, metric].to_numpy() for each in (1.1, a))
    return low, high


def p_value_check(
    id: str,
    test: Callable[[NDArray, NDArray], NDArray],
    sides: tuple[NDArray, NDArray],
    basis: Basis,
    rounding: float = 0.0,
) -> Check:
    """Rounding is carried by moving the two samples apart, and together, as far as it allows."""
    x, y = sides
    if not (len(x) and len(y)):
        return in_text(id, None, basis)
    p, *moved = (float(test(x + shift, y - shift)) for shift in (0, rounding, -rounding))
    return in_text(id, p, basis, carried=max(abs(other - p) for other in moved))


def size_check(id: str, tests: list[tuple[NDArray, NDArray]], basis: Basis) -> Check:
    """One printed N for several tests: the first that disagrees, if any does."""
    checks = [in_text(id, len(x) + len(y), basis, exact=True) for x, y in tests]
    return next((check for check in checks if not check.agrees), checks[0])


def _claims(table: pd.DataFrame, basis: Basis, rounding: dict[str, float]) -> Iterator[Check]:
    yield from _counts(table, basis)
    for a in (2, 4):
        x, y = samples(table, "l1", a)
        p = float(mann_whitney(x, y))
        claim = f"Mean L1 is larger at a = 1.1 than at a = {a}, by the Mann-Whitney test"
        holds = bool(p < LEVEL and x.mean() > y.mean())
        yield at("Section 2.2.1").statement(
            f"mann-whitney-l1-{a}", claim, "significant", f"p {p_value(p, equals='= ')}", holds, basis
        )
        for metric in ("l2", "likelihood"):
            yield p_value_check(
                f"mann-whitney-{metric}-{a}", mann_whitney, samples(table, metric, a), basis, rounding[metric]
            )
        yield p_value_check(f"welch-{a}", welch, (x, y), basis, rounding["l1"])
    for id in ("mann-whitney-n", "welch-n"):
        yield size_check(id, [samples(table, "l1", a) for a in (2, 4)], basis)
    within = {
        (feedback, a): samples(table, "l1", a, feedback)
        for feedback in ("frequency", "payoff")
        for a in (2, 4)
    }
    for (feedback, a), sides in within.items():
        yield p_value_check(f"mann-whitney-{feedback}-{a}", mann_whitney, sides, basis, rounding["l1"])
    yield size_check("mann-whitney-feedback-n", list(within.values()), basis)


def _counts(table: pd.DataFrame, basis: Basis) -> Iterator[Check]:
    pooled, unstable, others = table["pooled"], table["a"] == 1.1, table["a"].isin([2, 4])
    for metric, name in METRIC_NAMES.items():
        out = OUTWARDS[metric] * table[f"{metric}_side"]
        far = sorted(
            treatment_name(*key) for key in table.loc[pooled & (out > 0), printed.TREATMENT].to_numpy()
        )
        claimed = [treatment_name(feedback, 1.1) for feedback in ("frequency", "payoff")]
        claim = f"Treatments further out than the Nash interval by {name}"
        yield at("Section 2.2.1").statement(
            f"treatments-outside-{metric}",
            claim,
            "; ".join(claimed),
            "; ".join(far) or "none",
            far == claimed,
            basis,
        )
        for id, sessions in (
            ("above-1.1", unstable & (out > 0)),
            ("within-2-4", others & (out == 0)),
            ("below-2-4", others & (out < 0)),
        ):
            check = in_text(id, (sessions & ~pooled).sum(), basis, exact=True)
            yield replace(check, id=f"{id}-{metric}", claim=f"{check.claim}, by {name}")
    yield in_text("of-1.1", (unstable & ~pooled).sum(), basis, exact=True)
    yield in_text("of-2-4", (others & ~pooled).sum(), basis, exact=True)
