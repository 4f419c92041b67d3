from typing import Any

import numpy as np

from rpslab.models.model import softmax
from rpslab.models.parameters import Parameter
from rpslab.models.rules.satisficer import Satisficer
from rpslab.models.seen import Seen


class SatisficerWithLevels(Satisficer):
    """A `satisficer` who sees the counts, and so also likes some levels more than others.

    Level 0 is the last round's most played action, level 1 beats it, and level 2 beats that. A level gains when
    her payoff rises, as in `rlf1-stm`. A liking for level 2 turns a group clockwise.
    """

    name = "satisficer+levels"
    parameters = (
        *Satisficer.parameters,
        Parameter(
            "follow", -20, 20, typical=(-1.5, 1.5), default=-0.5, label="liking for level 0 over level 1"
        ),
        Parameter(
            "ahead", -20, 20, typical=(-1.5, 1.5), default=0.5, label="liking for level 2 over level 1"
        ),
        Parameter(
            "learn", 0, 100, typical=(0, 2), default=0.5, label="most that a level gains or loses a period"
        ),
        Parameter("keep", 0, 1, default=0.7, label="share of those gains that is kept each period"),
    )

    def start(self) -> Any:
        return super().start(), np.zeros(3), np.ones(3) / 3, 0

    def chances(self, state: Any) -> Any:
        (_, habits, likings), gains, mode, _ = state
        by_level = gains + np.array([self.follow, 0, self.ahead])
        return softmax(habits + likings + by_level @ self._levels(mode))

    def update(self, state: Any, seen: Seen) -> Any:
        own, gains, mode, last = state
        paid = seen.payoff / np.maximum(seen.matches, 1)
        gained = self.learn * np.tanh(2 * (paid - last)) * (self._levels(mode) * seen.chosen).sum(axis=1)
        most_played = np.where(seen.counts >= seen.counts.max(), 1.0, 0.0)
        return super().update(own, seen), self.keep * gains + gained, most_played / most_played.sum(), paid

    def _levels(self, mode: Any) -> Any:
        """(level, action): how far the action is of that level. Tied modes share it equally."""
        moves = np.array([self.game.moves(action) for action in range(3)])
        return np.array([mode[(moves == level).argmax(axis=0)] for level in range(3)])


model = SatisficerWithLevels()
