"""Every number that the paper computes from its sessions, for a batch of studies of its design.

The keys are the scorecard's ids. An id that ends in `-stars` holds the p-value behind the stars.
"""

from collections.abc import Container
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.nash import METRICS
from rpslab.analysis.population.distances import after_centre, last_half
from rpslab.analysis.population.play_counts import PlayCounts, count_play
from rpslab.analysis.regressions import STATA_ROWS, TERMS, Regression, Row, joined, regression
from rpslab.papers.hoffman2015.design import (
    FEEDBACKS,
    PLAYERS,
    POINTS_PER_DOLLAR,
    SESSIONS,
    TREATMENTS,
    WIN_PAYOFFS,
)
from rpslab.states import all_states
from rpslab.stats.two_sample import mann_whitney

#: Each printed row, and the regression that gives it.
PRINTED_ROWS: dict[Row, Row] = {("s2", row[1]): row for row in STATA_ROWS}
PRINTED_ROWS |= {row: row for row in product(("s3", "s4"), (1, 2))}
#: The text's pooled probits: the row, the feedback and the win payoffs.
POOLED = {
    "pooled-s2-1-frequency": (("s2", 1), "frequency", WIN_PAYOFFS),
    "pooled-s2-1-payoff": (("s2", 1), "payoff", WIN_PAYOFFS),
    "pooled-s2-2-frequency": (("s2", 2), "frequency", WIN_PAYOFFS),
    "pooled-s3-1-payoff": (("s3", 1), "payoff", WIN_PAYOFFS),
    "pooled-s3-2-frequency": (("s3", 2), "frequency", WIN_PAYOFFS[1:]),
}


def numbers_of(choices: NDArray, tables: Container[str] = ("s1", *TERMS)) -> dict[str, NDArray]:
    """From choices (..., treatment, session, period, player), with treatments in the order of `TREATMENTS`.

    `tables` picks some of "s1" to "s4". Table S1 comes with the figures, and the others with their pooled estimates.
    """
    counts = {each: count_play(choices[..., k, :, :, :], each[1]) for k, each in enumerate(TREATMENTS)}
    earned = np.mean([each.average.sum(axis=-1).mean(axis=-1) for each in counts.values()], axis=0)
    with np.errstate(invalid="ignore"):
        numbers = _distances(counts) if "s1" in tables else {}
        return {"earnings": earned / POINTS_PER_DOLLAR} | numbers | _regressions(counts, tables)


def distances_of(states: NDArray, metric: str = "l1") -> NDArray:
    """Looked up, since the paper's groups have so few states."""
    return _by_rock_and_paper(metric)[states[..., 0], states[..., 1]]


@cache
def _by_rock_and_paper(metric: str) -> NDArray:
    states, table = all_states(PLAYERS), np.full((PLAYERS + 1, PLAYERS + 1), np.nan)
    table[states[:, 0], states[:, 1]] = METRICS[metric](states)
    return table


def _distances(counts: dict[tuple[str, float], PlayCounts]) -> dict[str, NDArray]:
    numbers: dict[str, NDArray] = {}
    for ((feedback, a), each), metric in product(counts.items(), METRICS):
        means = distances_of(each.states, metric).mean(axis=-1)
        cells = {str(session + 1): means[..., session] for session in range(SESSIONS)} | {
            "all": means.mean(axis=-1)
        }
        numbers |= {
            f"table-s1-{feedback}-{a:g}-{session}-{metric}": value for session, value in cells.items()
        }
    for figure, periods in {"s1": after_centre, "s2": last_half}.items():
        means = {}
        for (feedback, a), each in counts.items():
            kept = periods(each.states)
            totals, lengths = (distances_of(each.states) * kept).sum(axis=-1), kept.sum(axis=-1)
            numbers[f"figure-{figure}-{feedback}-{a:g}"] = totals.sum(axis=-1) / lengths.sum(axis=-1)
            numbers.setdefault(f"figure-{figure}-periods", lengths.sum(axis=-1))
            means[feedback, a] = totals / lengths
        first, *others = (
            np.concatenate([means[each, a] for each in FEEDBACKS], axis=-1) for a in WIN_PAYOFFS
        )
        for a, other in zip(WIN_PAYOFFS[1:], others, strict=True):
            numbers[f"figure-{figure}-p-{a:g}"] = _rank_test(first, other)
            numbers[f"figure-{figure}-n-{a:g}"] = np.isfinite([first, other]).sum(axis=(0, -1))
    return numbers


def _rank_test(x: NDArray, y: NDArray) -> NDArray:
    """A session with no period in the figure is left out."""
    p = np.full(x.shape[:-1], np.nan)
    present = np.stack([np.isfinite(each).sum(axis=-1) for each in (x, y)], axis=-1)
    for sizes in np.unique(present.reshape(-1, 2), axis=0):
        if sizes.all():
            own = (present == sizes).all(axis=-1)
            p[own] = mann_whitney(np.sort(x[own])[..., : sizes[0]], np.sort(y[own])[..., : sizes[1]])
    return p


def _regressions(counts: dict[tuple[str, float], PlayCounts], tables: Container[str]) -> dict[str, NDArray]:
    rows = {row: computed for row, computed in PRINTED_ROWS.items() if row[0] in tables}
    numbers, data = dict[str, NDArray](), dict[tuple[Row, str, float], Regression]()
    for ((feedback, a), each), ((table, row), computed) in product(counts.items(), rows.items()):
        data[(table, row), feedback, a] = regression(each, computed)
        fit, cell = data[(table, row), feedback, a].fit(), f"table-{table}-{row}-{feedback}-{a:g}"
        for k, term in enumerate(TERMS[table]):
            numbers |= {f"{cell}-{term}": fit.estimate[..., k], f"{cell}-{term}-stars": fit.p[..., k]}
        numbers |= {f"{cell}-n": fit.n} | ({f"{cell}-r2": fit.r2} if table == "s4" else {})
    for name, (printed_row, feedback, payoffs) in POOLED.items():
        if printed_row not in rows:
            continue
        fit = joined([data[printed_row, feedback, a] for a in payoffs]).fit()
        estimate = fit.estimate[..., 0]
        numbers |= {
            f"{name}-estimate": estimate,
            f"{name}-percent": 100 * estimate,
            f"{name}-p": fit.p[..., 0],
        }
    return numbers
