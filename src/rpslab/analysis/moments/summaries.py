"""The moments of a set of groups, fast enough to take them of every study that a search simulates.

Each group is first reduced to sums that add up over groups. The regressions are those of `analysis.regressions`,
except that all actions share one constant in every game, and that a coefficient with no estimate is 0.
"""

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.moments import moment_kernel, sum_kernel
from rpslab.analysis.moments.sum_kernel import NODES, SUMS, WIDTH
from rpslab.game import Game
from rpslab.models.play_kernel import LANES, WORD
from rpslab.runtime.lanes import aligned_rows

#: The table, row and term of each coefficient, by its name as a moment.
COEFFICIENTS = {
    "s2_1": ("s2", 1, "effect"),
    "s2_2": ("s2", 2, "effect"),
    "s3_1": ("s3", 1, "effect"),
    "s3_2": ("s3", 2, "effect"),
    "s4_1_own": ("s4", 1, "own"),
    "s4_1_beaten": ("s4", 1, "beaten"),
    "s4_2_own": ("s4", 2, "own"),
    "s4_2_beaten": ("s4", 2, "beaten"),
}
#: The mean of the groups' mean L1 distances, their standard deviation, and the last half's less the first's.
MOMENTS = ("mean", "sd", "change", *COEFFICIENTS)


def group_sums(choices: NDArray, game: Game, players: int, as_printed: bool = False) -> NDArray:
    """(group, sum) from choices (group, period, player) in the field, in groups of at most so many `players`.

    `as_printed` keeps the periods that the paper's Table S2 seems to keep, as `STATA_ROWS` does.
    """
    groups, periods, seats = choices.shape
    batches, words = -(-groups // LANES), -(-seats // WORD)
    packed = np.zeros((batches * LANES, periods, game.size, words * WORD // 8), np.uint8)
    for action in range(game.size):
        packed[:groups, :, action, : -(-seats // 8)] = np.packbits(choices == action, axis=-1)
    rosters = (
        packed.view(np.uint32).reshape(batches, LANES, periods, game.size, words).transpose(0, 2, 4, 3, 1)
    )
    return roster_sums(rosters, game, players, as_printed)[:groups]


def roster_sums(rosters: NDArray, game: Game, players: int, as_printed: bool) -> NDArray:
    """`group_sums` of each lane of each batch, from the rosters (..., batch, period, word, action, lane) of `play`."""
    if game.cycle and game.cycle != (0, 1, 2):
        rosters, game = rosters[..., game.cycle, :], game.reordered(game.cycle)
    *leading, periods, words, size, _ = rosters.shape
    sums = aligned_rows(int(np.prod(leading)) * LANES, SUMS, np.float64)
    sum_kernel.compiled(size, bool(game.cycle), as_printed)(
        groups=len(sums),
        periods=periods,
        words=words,
        rosters=np.ascontiguousarray(rosters),
        numbers=np.concatenate([game.payoffs.ravel(), game.equilibrium, [1 / _step(game, players)]]),
        weights=sum_kernel.NODE_WEIGHTS,
        places=np.empty(sum_kernel.place_room(size), np.int32),
        memory=aligned_rows(sum_kernel.memory_rows(size), WIDTH, np.float64),
        sums=sums,
    )
    return sums.reshape(*leading[:-1], -1, SUMS)


def moments_of(sums: NDArray, members: NDArray, game: Game, players: int) -> NDArray:
    """(..., study, moment), where each study is made of the groups that a row of `members` picks from `sums`.

    `sums` is (..., group, sum).
    """
    *leading, groups, _ = sums.shape
    picked = (groups * np.arange(np.prod(leading, dtype=int))[:, None, None] + members).reshape(
        -1, members.shape[1]
    )
    moments = np.empty((-(-len(picked) // moment_kernel.STUDIES), moment_kernel.ROWS, moment_kernel.STUDIES))
    moment_kernel.compiled(bool(game.cycle))(
        studies=len(picked),
        groups=members.shape[1],
        members=picked,
        sums=np.ascontiguousarray(sums),
        step=np.array([_step(game, players)]),
        pooled=aligned_rows(1, SUMS, np.float64),
        totals=aligned_rows(SUMS + 1, moment_kernel.STUDIES, np.float64),
        moments=moments,
    )
    return moments.mT.reshape(-1, len(MOMENTS))[: len(picked)].reshape(*leading, len(members), -1)


def _step(game: Game, players: int) -> float:
    """The nodes span every difference that two payoffs can have."""
    return game.spread * (players - 1) / (NODES // 2 - 1)
