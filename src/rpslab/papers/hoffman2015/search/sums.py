"""A few *sums* over each session's periods, from which every printed number follows, nearly or exactly.

A change of one period updates them in constant time, which the ordinary estimators could not.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.nash import METRICS
from rpslab.game import Game
from rpslab.papers.hoffman2015.design import PERIODS, PLAYERS
from rpslab.runtime.compiled import kernel, kernel_part
from rpslab.states import from_centre, mode

# Columns of the sums. A line takes five (n, x, xx, y, xy), and so does an autocorrelation (n, xx, own, beaten, yy).
ALL_PERIODS, L1, L2, LIKELIHOOD, POINTS = range(5)
HALF_PERIODS, HALF_L1, LATER_PERIODS, LATER_L1, HITS, MODES = range(5, 11)
S3_1, S3_2, S4_1, S4_2, S2_1, S2_2, COLUMNS = range(11, 46, 5)
#: The first column of each printed row.
FIRST_COLUMN = {
    ("s2", 1): S2_1,
    ("s2", 2): S2_2,
    ("s3", 1): S3_1,
    ("s3", 2): S3_2,
    ("s4", 1): S4_1,
    ("s4", 2): S4_2,
}
#: Unsigned, which spares the kernels a test for a negative index.
NUMBERING = np.array([PLAYERS + 1, 1, 0], np.uint8)
#: Each way of switching: the action left, the action taken, and how many go. One player goes more often than two.
SWITCHES = [(*actions, going) for actions in permutations(range(3), 2) for going in (1, 1, 1, 2)]
WAYS = len(SWITCHES)
SAME = 1e-9


class Tables(NamedTuple):
    """By state, which is numbered rock * (players + 1) + paper."""

    counts: NDArray
    mode: NDArray
    #: (state, way): the state after each way of switching, and after each permutation of the actions
    switched: NDArray
    permuted: NDArray
    #: (state, state): how many players must switch between two; the permutation of the first nearest the second
    apart: NDArray
    aligned: NDArray
    #: (state, action): the state with its counts listed from that action on, which is by level if that is the mode
    turned: NDArray
    #: (state, state): the sum of the products of their centred counts
    products: NDArray
    #: (state, metric)
    distances: NDArray
    #: (game, state, action), and (game, state): a player's payoff, and the group's mean
    payoffs: NDArray
    average: NDArray
    #: Each session's game.
    games: NDArray


def tables_for(win_payoffs: list[float]) -> Tables:
    """For sessions with these win payoffs. Numbers that are no state get the counts of some state."""
    rock, paper = np.divmod(np.arange((PLAYERS + 1) ** 2), PLAYERS + 1)
    paper = np.minimum(paper, PLAYERS - rock)
    counts = np.column_stack([rock, paper, PLAYERS - rock - paper])
    distinct, games = np.unique(win_payoffs, return_inverse=True)
    payoffs = np.array([Game.rps(a).field_payoffs(counts) for a in distinct])
    one = np.eye(3, dtype=int)
    after = counts[:, None] + [going * (one[to] - one[source]) for source, to, going in SWITCHES]
    permuted = _numbers(counts[:, list(permutations(range(3)))])
    apart = np.abs(counts[:, None] - counts).sum(axis=-1) // 2
    return Tables(
        counts=counts,
        mode=mode(counts).astype(np.int64),
        switched=_numbers(np.where((after >= 0).all(axis=-1, keepdims=True), after, counts[:, None])),
        permuted=permuted,
        apart=apart,
        aligned=np.take_along_axis(permuted, apart[permuted].argmin(axis=1), axis=1),
        turned=_numbers(np.stack([np.roll(counts, -first, axis=1) for first in range(3)], axis=1)),
        products=from_centre(counts) @ from_centre(counts).T,
        distances=np.column_stack([distance(counts) for distance in METRICS.values()]),
        payoffs=payoffs,
        average=(payoffs * counts).sum(axis=-1) / PLAYERS,
        games=games,
    )


def _numbers(counts: NDArray) -> NDArray:
    return np.ascontiguousarray(counts @ NUMBERING, NUMBERING.dtype)


def numbered(choices: NDArray) -> NDArray:
    """(session, period): the number of each state."""
    return np.einsum("...i->...", (choices == 0) * NUMBERING[0] + (choices == 1))


def sums_of(tables: Tables, choices: NDArray) -> NDArray:
    """(session, column)"""
    sums = np.zeros((len(choices), COLUMNS))
    _add_up(sums, tables, numbered(choices), choices)
    return sums


@kernel(_nrt=False)
def _add_up(sums: NDArray, tables: Tables, states: NDArray, choices: NDArray) -> None:
    for session in range(len(states)):
        own, path, game = sums[session], states[session], tables.games[session]
        for t in range(PERIODS):
            add_period(own, tables, game, path, t, 1.0)
            add_choices(own, tables, game, path, choices[session], t, 0, PLAYERS, 1.0)
        sum_after_centre(own, tables.distances, path)


@kernel_part
def add_period(sums: NDArray, tables: Tables, game: int, states: NDArray, t: int, sign: float) -> None:
    """Adds or takes away all that depends on a session's counts alone, for the rows whose outcome is in period t."""
    counts, mode, turned, distances = tables.counts, tables.mode, tables.turned, tables.distances
    payoffs, now = tables.payoffs[game], states[t]
    sums[ALL_PERIODS] += sign
    for metric in range(3):
        sums[L1 + metric] += sign * distances[now, metric]
    sums[POINTS] += sign * tables.average[game, now]
    if 2 * t >= PERIODS:
        sums[HALF_PERIODS] += sign
        sums[HALF_L1] += sign * distances[now, 0]
    if t == 0:
        return
    last = states[t - 1]
    sums[HITS] += sign * (distances[last, 0] == 0)
    _add_cycle(sums, S4_1, tables.products, turned, last, now, sign)
    for k in range(3):
        rows = sign * (counts[last, k] > 0)
        gain = payoffs[last, k] - tables.average[game, last]
        _add_rows(sums, S3_1, rows * PLAYERS, gain, rows * counts[now, k])
    if mode[last] < 0:
        return
    sums[MODES] += sign * PLAYERS
    if t < 2 or mode[states[t - 2]] < 0:
        return
    # From here on, states are by level.
    now, last = turned[now, mode[last]], turned[last, mode[states[t - 2]]]
    _add_cycle(sums, S4_2, tables.products, turned, last, now, sign)
    if t < 3 or mode[states[t - 3]] < 0:
        return
    before = turned[states[t - 2], mode[states[t - 3]]]
    for k in range(3):
        rows = sign * (counts[last, k] * counts[before, k] > 0)
        _add_rows(sums, S3_2, rows * PLAYERS, payoffs[last, k] - payoffs[before, k], rows * counts[now, k])


@kernel_part
def add_choices(
    sums: NDArray,
    tables: Tables,
    game: int,
    states: NDArray,
    choices: NDArray,
    t: int,
    first: int,
    stop: int,
    sign: float,
) -> None:
    """Adds or takes away some players' two rows of Table S2 in period t, by the paper's conventions."""
    if t == 0:
        _add_binary_rows(sums, S2_1, stop - first, stop - first, 0, 0, sign)
        return
    payoffs, last, before = tables.payoffs[game], states[t - 1], states[max(t - 2, 0)]
    average, mode, earlier_mode = tables.average[game, last], tables.mode[last], tables.mode[before]
    did_well = stayed = well_and_stayed = gained = same = gained_and_same = 0
    for player in range(first, stop):
        chose, then, earlier = choices[t, player], choices[t - 1, player], choices[max(t - 2, 0), player]
        x, y = payoffs[last, then] >= average - SAME, chose == then
        did_well, stayed, well_and_stayed = did_well + x, stayed + y, well_and_stayed + (x & y)
        x = (t > 1) & (payoffs[last, then] > payoffs[before, earlier] + SAME)
        y = (t > 1) & (earlier_mode >= 0) & (abs(chose - mode - then + earlier_mode) % 3 == 0)
        gained, same, gained_and_same = gained + x, same + y, gained_and_same + (x & y)
    _add_binary_rows(sums, S2_1, stop - first, did_well, stayed, well_and_stayed, sign)
    _add_binary_rows(sums, S2_2, stop - first, gained, same, gained_and_same, sign * (mode >= 0))


@kernel_part
def sum_after_centre(sums: NDArray, distances: NDArray, states: NDArray) -> None:
    hit = 0
    while hit < PERIODS - 1 and distances[states[hit], 0] > 0:
        hit += 1
    total = sums[L1]
    for t in range(hit + 1):
        total -= distances[states[t], 0]
    sums[LATER_PERIODS], sums[LATER_L1] = PERIODS - 1 - hit, total


@kernel_part
def _add_rows(sums: NDArray, first: int, n: float, x: float, y: float) -> None:
    """So many rows that share one x, and whose outcomes sum to y."""
    sums[first] += n
    sums[first + 1] += n * x
    sums[first + 2] += n * x * x
    sums[first + 3] += y
    sums[first + 4] += x * y


@kernel_part
def _add_binary_rows(sums: NDArray, first: int, n: int, x: int, y: int, xy: int, sign: float) -> None:
    for k, count in enumerate((n, x, x, y, xy)):
        sums[first + k] += sign * count


@kernel_part
def _add_cycle(
    sums: NDArray, first: int, products: NDArray, turned: NDArray, x: int, y: int, sign: float
) -> None:
    """The three rows of Table S4 that go from state x to state y."""
    sums[first] += sign * 3
    sums[first + 1] += sign * products[x, x]
    sums[first + 2] += sign * products[x, y]
    sums[first + 3] += sign * products[turned[x, 2], y]
    sums[first + 4] += sign * products[y, y]
