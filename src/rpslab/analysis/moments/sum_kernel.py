"""Reduces each group's play to sums that add up over groups, with a group in each vector lane.

Play comes as *rosters*: for each period and action, a bit for each player who chose it. So the players who stayed
are those in two rosters, and one instruction counts them. If the game has a cycle, action k + 1 beats action k.
What is undefined, such as the payoff of an action that nobody chose, is NaN.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from math import nan
from typing import NamedTuple

import numpy as np

from rpslab.analysis.population.play_counts import SAME_PAYOFF
from rpslab.models.lane_picks import chosen_of
from rpslab.models.play_kernel import LANES
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, minimum, where

#: Lanes. One vector also holds all that an observation adds to its node.
WIDTH = 8
#: Table S3's regressor is shared among the three nearest of so many values, which keeps its mean and variance.
NODES = 33
#: Where each kind of sum starts. Each table has its row 1, then its row 2. A row of Table S2 has its players, those
#: who did well, those who stayed and those who did both. One of Table S3 has each node's players and its choosers.
DISTANCE, CHANGE, STAYS, PRODUCTS, CHOSEN = 0, 1, 2, 10, 16
SUMS = -(-(CHOSEN + 4 * NODES) // WIDTH) * WIDTH
#: The shares of the node below, the nearest and the one above, each twice, as polynomials in the offset from the
#: nearest. Then which of each two is for the players, and which for the choosers.
NODE_WEIGHTS = np.array(
    [
        *np.repeat([[0, 1, 0, 0], [-0.5, 0, 0.5, 0], [0.5, -1, 0.5, 0]], 2, axis=1),
        *np.tile(np.eye(2), WIDTH // 2),
    ]
)
ARGUMENTS = {
    **dict.fromkeys(("groups", "periods", "words"), int),
    **dict.fromkeys(("numbers", "weights", "memory", "sums"), np.float64),
    "rosters": np.uint32,
    "places": np.int32,
}
#: Working memory starts with a row for each node of each row of Table S3, for each lane.
BINS = 2 * NODES * WIDTH


class Period(NamedTuple):
    """One period of each group. Lists are by action, and by level after a period with one most played action."""

    present: Value
    counts: list[Value]
    #: Less the equilibrium's.
    centred: list[Value]
    #: By one player, and by the average player.
    earned: list[Value]
    average: Value
    #: The most played action; NaN if there is a tie or no cycle.
    mode: Value


class Past:
    """The last three periods, the latest first."""

    def __init__(self, kernel: Kernel, size: int) -> None:
        self._size = size
        self._kept = [[kernel.variable(kernel.vector(nan)) for _ in range(3 + 3 * size)] for _ in range(3)]

    def periods(self) -> list[Period]:
        size, periods = self._size, []
        for kept in self._kept:
            present, average, mode, *rest = (each.value for each in kept)
            periods.append(Period(present, rest[:size], rest[size:-size], rest[-size:], average, mode))
        return periods

    def advance(self, now: Period) -> None:
        for kept, period in zip(self._kept, [now, *self.periods()], strict=False):
            values = (
                period.present,
                period.average,
                period.mode,
                *period.counts,
                *period.centred,
                *period.earned,
            )
            for each, value in zip(kept, values, strict=True):
                each.value = value


def memory_rows(size: int) -> int:
    return BINS + CHOSEN + 1 + 2 * (size + 3)


def place_room(size: int) -> int:
    return WIDTH * (size + 3)


@compiled_once
def compiled(size: int, cyclic: bool, as_printed: bool) -> Callable[..., None]:
    kernel = Kernel(WIDTH, np.float64, ARGUMENTS, light=True)
    periods, zero = kernel.integer("periods"), kernel.vector(0)
    half = periods / 2
    with kernel.loop(kernel.integer("groups"), step=WIDTH) as first:
        with kernel.loop(kernel.constant(BINS, np.int64)) as row:
            kernel.rows("memory")[row] = zero
        sums, past = [kernel.variable(zero) for _ in range(CHOSEN)], Past(kernel, size)
        with kernel.loop(periods) as period:
            last, before, earliest = past.periods()
            counts, stays = _count_players(kernel, first, period, last, before, cyclic, as_printed)
            now = _period_of(kernel, counts, cyclic)
            if as_printed:  # the players who have no past count as having switched
                opening = period.equals(0) * now.present
                stays[0], stays[1] = stays[0] + opening, stays[1] + opening
                stays[4] += (_known(last.mode) & period.equals(1)) * now.present
            distance = _sum(map(abs, now.centred)) * 0.5
            met = (now.present > 0) & (last.present > 0)
            products = _products(last.centred, now.centred, met)
            observations = [(x - last.average, y) for x, y in zip(last.earned, now.counts, strict=True)]
            if cyclic:
                levels = _by_level(last.centred, before.mode), _by_level(now.centred, last.mode)
                products += _products(*levels, met & last.mode.is_number_like(before.mode))
                earned = _by_level(last.earned, before.mode), _by_level(before.earned, earliest.mode)
                defined = _known(last.mode) & before.mode.is_number_like(earliest.mode)
                gains = [where(defined, later - sooner, nan) for later, sooner in zip(*earned, strict=True)]
                observations += zip(gains, _by_level(now.counts, last.mode), strict=True)
            _bin(kernel, observations, now.present, size)
            for total, term in zip(
                sums, [distance, (period < half) * distance, *stays, *products], strict=False
            ):
                total.value += term
            past.advance(now)
        whole, early, *others = (total.value for total in sums)
        length, first_half = periods.cast(np.float64), half.cast(np.float64)
        change = where(half > 0, (whole - early) / (length - first_half) - early / first_half, 0.0)
        _write_out(kernel, first, [whole / length, change, *others])
    return kernel.compile()


def _count_players(
    kernel: Kernel, first: Value, period: Value, last: Period, before: Period, cyclic: bool, as_printed: bool
) -> tuple[list[Value], list[Value]]:
    """The players of each action, and the eight counts of Table S2."""
    size, words, batch = len(last.counts), kernel.integer("words"), first / LANES
    none, part = kernel.vector(0, np.int32), (first - batch * LANES) / WIDTH
    totals = [kernel.variable(none) for _ in range(size + 8)]

    def rosters(word: Value, lag: int) -> list[Value]:
        row = ((batch * kernel.integer("periods") + maximum(period - lag, 0)) * words + word) * size
        return [kernel.rows("rosters")[(row + k) * (LANES // WIDTH) + part] for k in range(size)]

    def table(rows: Value, counted: Value, high: Value, stayed: Value) -> list[Value]:
        rows = where(counted, rows, none)
        return [rows, rows & high, rows & stayed, rows & high & stayed]

    with kernel.loop(words) as word:
        now, previous, earlier = (rosters(word, lag) for lag in range(3))
        leads = (earned - last.average >= -SAME_PAYOFF for earned in last.earned)
        did_well = _any(where(lead, roster, none) for lead, roster in zip(leads, previous, strict=True))
        both = _any(now) & _any(previous)
        sets = now + table(both, period > 0, did_well, _any(map(operator.and_, now, previous)))
        if cyclic:
            rose = _any(
                where(later - sooner > SAME_PAYOFF, roster & other, none)
                for later, roster in zip(last.earned, previous, strict=True)
                for sooner, other in zip(before.earned, earlier, strict=True)
            )
            levels = last.mode.is_number_like(before.mode)
            kept = _any(map(operator.and_, _by_level(now, last.mode), _by_level(previous, before.mode)))
            counted = _known(last.mode) & (period > 1) if as_printed else levels
            sets += table(both & _any(earlier), counted, rose, where(levels, kept, none))
        for total, players in zip(totals, sets, strict=False):
            total.value += kernel.intrinsic("ctpop", players)
    counts = [total.value.cast(np.float64) for total in totals]
    return counts[:size], counts[size:]


def _period_of(kernel: Kernel, counts: list[Value], cyclic: bool) -> Period:
    size, numbers, present = len(counts), kernel.scalars("numbers"), _sum(counts)
    paid = [
        sum((numbers[k * size + other] * count for other, count in enumerate(counts)), -numbers[k * size + k])
        for k in range(size)
    ]
    mode = kernel.vector(nan)
    for k in range(3 * cyclic):
        mode = where(counts[k] > maximum(counts[k - 1], counts[k - 2]), k, mode)
    return Period(
        present,
        counts,
        [count - present * numbers[size * size + k] for k, count in enumerate(counts)],
        [where(count > 0, each, nan) for count, each in zip(counts, paid, strict=True)],
        _sum(map(operator.mul, paid, counts)) / present,
        mode,
    )


def _by_level(by_action: Sequence[Value], mode: Value) -> list[Value]:
    """Level 0 is the `mode`. Where that is undefined, the result means nothing."""
    modes = [mode.equals(k) for k in range(3)]
    return [chosen_of(modes, [by_action[(k + level) % 3] for k in range(3)]) for level in range(3)]


def _products(before: list[Value], after: list[Value], defined: Value) -> list[Value]:
    """For Table S4: the earlier counts with themselves, with the later ones, and with those of what beats them."""
    pairs = (before, before), (before, after), (before[-1:] + before[:-1], after)
    return [defined * _sum(map(operator.mul, *pair)) for pair in pairs]


def _bin(kernel: Kernel, observations: list[tuple[Value, Value]], present: Value, size: int) -> None:
    """Add each regressor of Table S3, with its choosers, to its nearest node. Row 2 starts at the `size`th.

    Each group has nodes of its own, so this goes lane by lane. Node 0 is never the nearest, and takes the undefined.
    """
    rows, numbers, at = kernel.rows("memory"), kernel.scalars("memory"), BINS + CHOSEN
    rows[at] = present
    for k, (x, choosers) in enumerate(observations):
        place = where(_known(x), x * kernel.scalars("numbers")[size * size + size] + NODES // 2, 0.0)
        node = (place + 0.5).cast(np.int32)
        kernel.rows("places")[k] = node
        rows[at + 1 + 2 * k], rows[at + 2 + 2 * k] = place - node.cast(np.float64), choosers
    constant, linear, square, of_players, of_choosers = (kernel.rows("weights")[k] for k in range(5))
    with kernel.loop(kernel.constant(WIDTH, np.int64)) as lane:
        for k in range(len(observations)):
            players, offset, choosers = (
                numbers[(at + row) * WIDTH + lane] for row in (0, 1 + 2 * k, 2 + 2 * k)
            )
            row = kernel.scalars("places")[k * WIDTH + lane].cast(np.int64) + (lane * 2 + k // size) * NODES
            shares = (square * offset + linear) * offset + constant
            rows[row] = shares * (of_players * players + of_choosers * choosers) + rows[row]


def _write_out(kernel: Kernel, first: Value, totals: list[Value]) -> None:
    """Give each group its row of sums, in which a node has its own share and those from its neighbours."""
    numbers, sums, none = kernel.scalars("memory"), kernel.scalars("sums"), kernel.vector(0)
    for k, total in enumerate(totals):
        kernel.rows("memory")[BINS + k] = total
    with kernel.loop(kernel.constant(2 * WIDTH, np.int64)) as undefined:
        kernel.rows("memory")[undefined * NODES] = none
    with kernel.loop(kernel.constant(WIDTH, np.int64)) as lane:
        start = (first + lane) * SUMS
        kernel.rows("sums")[(start + SUMS) / WIDTH - 1] = none
        for k in range(CHOSEN):
            sums[start + k] = numbers[lane + (BINS + k) * WIDTH]
        with kernel.loop(kernel.constant(2 * NODES, np.int64)) as node:
            # No row's first or last node is ever the nearest, so it adds nothing to another row or group.
            own = lane * (2 * NODES) + node
            around = minimum(own + 1, BINS - 1), own, maximum(own - 1, 0)
            for k in range(2):
                shares = (numbers[row * WIDTH + (2 * j + k)] for j, row in enumerate(around))
                sums[start + node * 2 + (CHOSEN + k)] = _sum(shares)


def _known(value: Value) -> Value:
    return value.is_number_like(value)


def _sum(values: Iterable[Value]) -> Value:
    return reduce(operator.add, values)


def _any(rosters: Iterable[Value]) -> Value:
    return reduce(operator.or_, rosters)
