"""The likelihood of a model of levels, whose tied modes are hidden.

A tie is drawn once for the whole group, and decides which level each player has just played and so learns about.
A group's likelihood is therefore a mean over the *histories* of its ties, of the product of its players'
likelihoods. There are too many to sum, so a filter goes through the ties in order and thins the histories out
without bias, by Fearnhead and Clifford's rule: a likely one is always kept, and an unlikely one is kept by
chance and then counts for more. If none has to go, the sum is exact.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.histories import rounds_by_mode
from rpslab.analysis.fitting.starting_draws import starting_draws
from rpslab.game import Game
from rpslab.models.filter_kernel import LANES, LONGEST_STRETCH, Cases
from rpslab.models.likelihood_kernel import Scorer
from rpslab.models.record import Record
from rpslab.models.scoring import Histories
from rpslab.runtime.parallel import stop_if_abandoned
from rpslab.study import Study

#: Histories times players that are filtered together, whose states then stay in the processor's cache.
MOST_AT_ONCE = 4_000


class HiddenModes:
    """The `groups` of a study that play one game, and the ties of their modes."""

    def __init__(self, groups: NDArray, game: Game, study: Study, record: Record) -> None:
        self.groups, self.record = groups, record
        self._table, self._numbers, tied = rounds_by_mode(study, game, record)
        self._made, self._a_mode = (study.choices >= 0).transpose(0, 2, 1), len(self._table) // 3
        # Where nobody chose, the mode is of no account.
        self._tied = np.where(np.expand_dims(self._made.any(axis=1), -1), tied, [True, False, False])
        self._known = np.where(self._tied.sum(axis=-1) == 1, self._tied.argmax(axis=-1), 0)

    def likely_near(
        self, point: NDArray, followed: int, kept: int, scorer: Callable[[Histories], Scorer]
    ) -> Callable[[NDArray], NDArray]:
        """Follow so many histories of each group, and in the end keep so many, as they fit these parameter inputs.

        The result turns parameter inputs (..., input) into each group's log-likelihood (..., group).
        With the histories fixed, that is smooth in the parameters.
        """
        step = max(1, MOST_AT_ONCE // (followed * self._made.shape[1]))
        parts = [
            self._filtered(np.arange(first, min(first + step, len(self.groups))), point, followed, kept)
            for first in range(0, len(self.groups), step)
        ]
        modes, counts_for = map(np.concatenate, zip(*parts, strict=True))
        group, history = np.nonzero(np.isfinite(counts_for))
        made, shifts = self._made[group], modes[group, history, None] * np.int32(self._a_mode)
        lengths = made.sum(axis=-1)
        starts = np.append(0, lengths[lengths > 0].cumsum())
        score = scorer(Histories(self._table, (self._numbers[group] + shifts)[made], starts))
        firsts = np.append(0, (lengths > 0).sum(axis=1).cumsum())[:-1]
        anyone = lengths.any(axis=1)

        def by_group(inputs: NDArray) -> NDArray:
            players = score(inputs)
            each = np.zeros((*players.shape[:-1], *counts_for.shape))
            each[..., group[anyone], history[anyone]] = np.add.reduceat(players, firsts[anyone], axis=-1)
            return np.logaddexp.reduce(each + counts_for, axis=-1)

        return by_group

    def _filtered(self, groups: NDArray, point: NDArray, followed: int, kept: int) -> tuple[NDArray, NDArray]:
        """Histories of modes (group, history, period), and the log of the weight that each has in the mean."""
        tied = self._tied[groups]
        count, periods = tied.shape[:2]
        # A stretch runs from one tie to the next.
        begins = (tied.sum(axis=-1) > 1) | (np.arange(periods) % LONGEST_STRETCH == 0)
        edges = np.sort(np.where(begins, np.arange(periods), periods), axis=1)[:, : begins.sum(axis=1).max()]
        edges = np.pad(edges, [(0, 0), (0, 2)], constant_values=periods)
        tied = np.concatenate([tied, np.tile([True, False, False], (count, 1, 1))], axis=1)
        known = np.pad(self._known[groups], [(0, 0), (0, 1)])
        rows = self._numbers[groups] + (known[:, None, :-1] * self._a_mode).astype(np.int32)
        draws = starting_draws(LANES, max(1, self.record.draws))
        cases = Cases(self.record, self._table, rows, point, draws, 3 * followed * count)

        each, last = np.arange(count), edges.shape[1] - 2
        # Each group has luck of its own, whichever others it is filtered with.
        luck = np.array(
            [np.random.default_rng(k).random((last + 1, 3 * followed + 1)) for k in self.groups[groups]]
        )
        heights, counts_for, stored = (
            np.zeros((count, 1)),
            np.zeros((count, 1)),
            np.zeros((count, 1), np.int64),
        )
        lineage = []
        for stretch in range(last + 1):
            stop_if_abandoned()
            first, stop = edges[:, stretch], edges[:, stretch + 1]
            options = tied[each, first]
            group, parent, mode = np.nonzero(np.isfinite(heights)[..., None] & options[:, None])
            shifts = (mode - known[each, first][group]) * self._a_mode
            gains = cases.advance(stored[group, parent], group.copy(), first[group], stop[group], shifts)
            children, positions = np.full((count, heights.shape[1] * 3), -np.inf), parent * 3 + mode
            children[group, positions] = heights[group, parent] + gains
            places = np.zeros(children.shape, np.int64)
            places[group, positions] = np.arange(len(group))
            # The last stretch is empty, and only thins.
            chosen, boosts = _thinned(
                children, *((kept, luck[:, 0]) if stretch == last else (followed, luck[:, stretch + 1]))
            )
            heights, stored = children[each[:, None], chosen] + boosts, places[each[:, None], chosen]
            counts_for = (
                counts_for[each[:, None], chosen // 3] + boosts - np.log(options.sum(axis=1))[:, None]
            )
            lineage.append(chosen)
        # Groups with few ties have fewer histories than may be kept.
        spare = [(0, 0), (0, kept - counts_for.shape[1])]
        modes = _traced(lineage, edges, known)[..., :-1]
        return np.pad(modes, [*spare, (0, 0)]), np.pad(counts_for, spare, constant_values=-np.inf)


def _thinned(heights: NDArray, kept: int, luck: NDArray) -> tuple[NDArray, NDArray]:
    """Which of each row's histories stay, and minus the log of the chance that they had to. An empty place has -inf.

    The chances are in proportion to the weights, but at most 1, and sum to `kept`.
    """
    weights = np.exp(np.maximum(heights - heights.max(axis=1, keepdims=True), -200)) * np.isfinite(heights)
    if heights.shape[1] <= kept:
        chances = 1.0 * (weights > 0)
    else:
        tails = np.sort(weights, axis=1).cumsum(axis=1)[:, -kept:]
        sure = (tails / np.arange(1, kept + 1)).min(axis=1, keepdims=True)
        chances = np.minimum(weights / np.maximum(sure, 1e-300), 1)
    # Evenly spaced picks spread over the parents. Each one's children are shuffled, or all would take the same mode.
    each, places = np.arange(len(heights))[:, None], np.arange(heights.shape[1])
    order = np.argsort(places // 3 + luck[:, places + 1], axis=1)
    passed = np.floor(chances[each, order].cumsum(axis=1) + luck[:, :1])
    stays = np.empty(heights.shape, bool)
    stays[each, order] = np.diff(passed, axis=1, prepend=0) > 0
    chosen = np.argsort(~stays, axis=1, kind="stable")[:, :kept]
    boosts = np.where(stays, -np.log(np.maximum(chances, 1e-300)), -np.inf)
    return chosen, boosts[each, chosen]


def _traced(lineage: Sequence[NDArray], edges: NDArray, known: NDArray) -> NDArray:
    """The last histories' modes, found by following each back through its parents."""
    each, kept = np.arange(len(known))[:, None], np.arange(lineage[-1].shape[1])
    modes, which = np.repeat(known[:, None], len(kept), axis=1).astype(np.int8), kept
    for stretch, chosen in reversed(list(enumerate(lineage))):
        which, modes[each, kept, edges[:, [stretch]]] = np.divmod(chosen[each, which], 3)
    return modes
