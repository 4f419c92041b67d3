"""Quick approximations of the printed numbers from the sums, a *block* of related numbers at a time.

Probits are approximated by least squares and ranks by a smooth count. The search measures each error with the
ordinary estimators and shifts its bounds by it, so no result rests on anything here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from rpslab.papers.hoffman2015.design import PERIODS, POINTS_PER_DOLLAR, SESSIONS
from rpslab.papers.hoffman2015.search.sums import SAME
from rpslab.papers.hoffman2015.transcript import is_p_value
from rpslab.runtime.compiled import kernel, kernel_part

# Kinds of block, and the values of each.
MEAN = 0  # a column over another, and the other
LINE = 1  # the slope, its |z|, and n
CYCLE = 2  # own, beaten, their |t|, R², and n
RANKS = 3  # the |z| of the Mann-Whitney test between the two halves of the block's sessions
VALUES = 6
#: Session means closer than this count in part as either way round, so that a search can feel them pass.
RANK_WIDTH = 0.04


class Block(NamedTuple):
    kind: int
    columns: tuple[int, int]
    sessions: NDArray
    #: The id of each value, or "" for one that nothing prints.
    ids: tuple[str, ...]


class Blocks(NamedTuple):
    """A list of `Block`s as arrays, with the range that each value should be in."""

    #: (block, 4): the kind, two columns, and how many sessions
    recipes: NDArray
    sessions: NDArray
    #: (session, place): how many blocks each session enters, and then those, cheapest first
    entered: NDArray
    #: (block, value): a miss costs its distance from the range times the weight
    low: NDArray
    high: NDArray
    weight: NDArray


def packed(blocks: list[Block], sessions: int) -> Blocks:
    """With no value bounded yet."""
    recipes = np.array([(block.kind, *block.columns, len(block.sessions)) for block in blocks], np.uint8)
    members = np.array([np.resize(block.sessions, sessions) for block in blocks], np.uint8)
    entered = [np.flatnonzero((members == each).any(axis=1)) for each in range(sessions)]
    padded = np.array([np.resize([len(own), *own], len(blocks) + 1) for own in entered], np.uint16)
    anything = np.full((len(blocks), VALUES), np.inf)
    return Blocks(recipes, members, padded, -anything, anything, np.zeros_like(anything))


def approximate(sums: NDArray, blocks: Blocks) -> NDArray:
    """(block, value)"""
    values = np.zeros(blocks.low.shape)
    _measure_all(sums, blocks.recipes, blocks.sessions, values)
    return values


def on_scale(id: str, values: NDArray) -> NDArray:
    """Printed numbers as the blocks have them: a p-value as its |z| or |t|, a percentage as a share, and so on."""
    if is_p_value(id):
        return np.abs(stdtrit(SESSIONS - 1, values / 2) if id.startswith("table-s4") else ndtri(values / 2))
    if id == "earnings":
        return values * POINTS_PER_DOLLAR / PERIODS
    return values / 100 if id.endswith("percent") else values


@kernel(_nrt=False)
def _measure_all(sums: NDArray, recipes: NDArray, sessions: NDArray, values: NDArray) -> None:
    for block in range(len(values)):
        measure(sums, recipes, sessions, block, values)


@kernel_part
def measure(sums: NDArray, recipes: NDArray, sessions: NDArray, block: int, values: NDArray) -> None:
    """Writes a block's values into `values[block]`."""
    kind, first, second, count = recipes[block, 0], recipes[block, 1], recipes[block, 2], recipes[block, 3]
    if kind == RANKS:
        pairs = ahead = left = right = 0.0
        for i in range(count):
            one = sessions[block, i]
            if sums[one, second] > 0 and 2 * i >= count:
                right += 1
            elif sums[one, second] > 0:
                left, mean = left + 1, sums[one, first] / sums[one, second]
                for j in range(count // 2, count):
                    other = sessions[block, j]
                    if sums[other, second] > 0:
                        gap = mean - sums[other, first] / sums[other, second]
                        pairs, ahead = pairs + 1, ahead + min(max(gap * (0.5 / RANK_WIDTH), -0.5), 0.5)
        values[block, 0] = abs(ahead) / np.sqrt(pairs * (left + right + 1) / 12 + SAME)
        return
    s0 = s1 = s2 = s3 = s4 = 0.0
    for i in range(count):
        own = sessions[block, i]
        s0, s1 = s0 + sums[own, first], s1 + sums[own, second]
        if kind != MEAN:
            s2, s3, s4 = s2 + sums[own, first + 2], s3 + sums[own, first + 3], s4 + sums[own, first + 4]
    if kind == MEAN:
        values[block, 0], values[block, 1] = s0 / max(s1, 1.0), s1
        return
    spread0 = spread1 = SAME
    if kind == LINE:
        mean, variation = s1 / s0, s2 - s1 * s1 / s0
        slope = (s4 - mean * s3) / variation
        constant = s3 / s0 - slope * mean
        for i in range(count):
            own = sessions[block, i]
            residual = sums[own, first + 3] - constant * sums[own, first] - slope * sums[own, second]
            tilt = sums[own, first + 4] - constant * sums[own, second] - slope * sums[own, first + 2]
            spread0 += (tilt - mean * residual) ** 2
        values[block, 0], values[block, 2] = slope, s0
        values[block, 1] = abs(slope) * variation / np.sqrt(spread0 * count / (count - 1))
        return
    # Centred counts sum to 0, so the two regressors have equal variance and correlation -1/2.
    own_effect, beaten = (4 * s2 + 2 * s3) / (3 * s1), (2 * s2 + 4 * s3) / (3 * s1)
    for i in range(count):
        own = sessions[block, i]
        variation, with_own, with_beaten = sums[own, second], sums[own, first + 2], sums[own, first + 3]
        spread0 += ((4 * with_own + 2 * with_beaten) / 3 - own_effect * variation) ** 2
        spread1 += ((2 * with_own + 4 * with_beaten) / 3 - beaten * variation) ** 2
    values[block, 0], values[block, 1] = own_effect, beaten
    values[block, 2] = abs(own_effect) * s1 / np.sqrt(spread0 * count / (count - 1))
    values[block, 3] = abs(beaten) * s1 / np.sqrt(spread1 * count / (count - 1))
    values[block, 4], values[block, 5] = (own_effect * s2 + beaten * s3) / s4, s0
