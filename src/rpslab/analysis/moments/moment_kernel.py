"""Pools groups' sums into studies and estimates their moments, with a study in each vector lane."""

from collections.abc import Callable
from math import pi, sqrt

import numpy as np

from rpslab.analysis.moments.sum_kernel import CHANGE, CHOSEN, DISTANCE, NODES, PRODUCTS, STAYS, SUMS
from rpslab.runtime.lane_maths import exp, log
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, minimum, where

#: Lanes.
STUDIES = 8
#: One for each of the `MOMENTS`, in their order.
ROWS = 11
ARGUMENTS = {
    **dict.fromkeys(("studies", "groups"), int),
    **dict.fromkeys(("sums", "step", "pooled", "totals", "moments"), np.float64),
    "members": np.int64,
}
MOST_SCORING_STEPS = 12
#: The normal tail over the density, within 7.5e-8 of the tail: a scale, and the coefficients of the powers of
#: 1 / (1 + scale * z), the highest first (Abramowitz and Stegun, 26.2.17).
TAIL_SCALE, TAIL_SERIES = 0.2316419, (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530)


@compiled_once
def compiled(cyclic: bool) -> Callable[..., None]:
    kernel = Kernel(STUDIES, np.float64, ARGUMENTS, light=True)
    totals, groups = kernel.rows("totals"), kernel.integer("groups").cast(np.float64)
    with kernel.loop(kernel.integer("studies"), step=STUDIES) as first:
        _pool(kernel, first)
        moments = kernel.rows("moments")
        at = first / STUDIES * ROWS
        moments[at] = totals[DISTANCE] / groups
        moments[at + 1] = kernel.intrinsic("sqrt", totals[SUMS] / maximum(groups - 1, 1))
        moments[at + 2] = totals[CHANGE] / groups
        with kernel.loop(kernel.constant(2, np.int64)) as row:
            rows, high, kept, both = (totals[row * 4 + (STAYS + k)] for k in range(4))
            staying = both / high - (kept - both) / (rows - high)
            moments[at + row + 3] = where((high > 0) & (high < rows), staying, 0.0)
            slope = _probit_slope(kernel, row * (2 * NODES) + CHOSEN)
            moments[at + row + 5] = slope / kernel.scalars("step")[0]
            squares, *products = (totals[row * 3 + (PRODUCTS + k)] for k in range(3))
            own, beaten = (where(squares > 1e-9, product / squares, 0.0) for product in products)
            # Three centred counts sum to 0, so any two of them have the correlation -1/2.
            moments[at + row * 2 + 7] = (4 * own + 2 * beaten) / 3 if cyclic else own
            moments[at + row * 2 + 8] = (4 * beaten + 2 * own) / 3 if cyclic else kernel.vector(0)
    return kernel.compile()


def _pool(kernel: Kernel, first: Value) -> None:
    """Fill `totals` with each study's sums, and then the squared deviations of its groups' distances."""
    groups, members, totals = kernel.integer("groups"), kernel.scalars("members"), kernel.scalars("totals")
    pooled = kernel.scalars("pooled")
    with kernel.loop(kernel.constant(STUDIES, np.int64)) as lane:
        own = minimum(first + lane, kernel.integer("studies") - 1) * groups
        parts = [kernel.variable(kernel.vector(0)) for _ in range(SUMS // STUDIES)]
        with kernel.loop(own + groups, own) as member:
            for k, part in enumerate(parts):
                part.value += kernel.rows("sums")[members[member] * len(parts) + k]
        for k, part in enumerate(parts):
            kernel.rows("pooled")[k] = part.value
        with kernel.loop(kernel.constant(SUMS, np.int64), step=STUDIES) as start:
            for k in range(STUDIES):
                totals[(start + k) * STUDIES + lane] = pooled[start + k]
        mean, squares = pooled[DISTANCE] / groups.cast(np.float64), kernel.variable(kernel.constant(0))
        with kernel.loop(own + groups, own) as member:
            deviation = kernel.scalars("sums")[members[member] * SUMS + DISTANCE] - mean
            squares.value += deviation * deviation
        totals[lane + SUMS * STUDIES] = squares.value


def _probit_slope(kernel: Kernel, first: Value) -> Value:
    """At the mean, for each node, by Fisher scoring. From `first` on are each node's players and its choosers."""
    totals, zero = kernel.rows("totals"), kernel.vector(0)
    players, centre, choosers = (kernel.variable(zero) for _ in range(3))
    low, high = (kernel.variable(kernel.constant(end, np.int64)) for end in (NODES, 0))
    with kernel.loop(kernel.constant(NODES, np.int64)) as node:
        count = totals[first + node * 2]
        players.value += count
        centre.value += count * node.cast(np.float64)
        choosers.value += totals[first + node * 2 + 1]
        empty = (~count.equals(0)).packed().equals(0)
        low.value, high.value = (
            where(empty, low.value, minimum(low.value, node)),
            where(empty, high.value, node + 1),
        )
    mean, others = centre.value / players.value, players.value - choosers.value
    going = kernel.variable((choosers.value > 0) & (others > 0))
    constant = kernel.variable(log(choosers.value / others) / 1.62)
    slope, effect = kernel.variable(zero), kernel.variable(zero)
    with kernel.loop(kernel.constant(MOST_SCORING_STEPS, np.int64)), kernel.when(going.value):
        sums = [kernel.variable(zero) for _ in range(5)]
        with kernel.loop(high.value, low.value) as node:
            count, x = totals[first + node * 2], node.cast(np.float64) - mean
            chance, density = _normal(minimum(maximum(slope.value * x + constant.value, -6), 6))
            weight = density / (chance * (1 - chance))
            pull, curvature = (
                weight * (totals[first + node * 2 + 1] - count * chance),
                count * weight * density,
            )
            for total, term in zip(
                sums, (pull, pull * x, curvature, curvature * x, curvature * x * x), strict=True
            ):
                total.value += term
        g0, g1, h00, h01, h11 = (total.value for total in sums)
        determinant = h00 * h11 - h01 * h01
        change, solvable = (h00 * g1 - h01 * g0) / determinant, going.value & (determinant > h00 * h00 * 1e-9)
        constant.value += (h11 * g0 - h01 * g1) / determinant
        slope.value += change
        settled = solvable & (abs(change) < 1e-3)
        effect.value = where(settled, slope.value * _density(constant.value), effect.value)
        going.value = solvable & ~settled
    return effect.value


def _density(z: Value) -> Value:
    return exp(z * z * -0.5) * (1 / sqrt(2 * pi))


def _normal(z: Value) -> tuple[Value, Value]:
    """The distribution function and the density."""
    power, density = 1 / (abs(z) * TAIL_SCALE + 1), _density(z)
    series = power * TAIL_SERIES[0] + TAIL_SERIES[1]
    for coefficient in TAIL_SERIES[2:]:
        series = series * power + coefficient
    tail = series * power * density
    return where(z < 0, tail, 1 - tail), density
