from typing import Any

import numpy as np

from rpslab.models.model import Model, softmax
from rpslab.models.parameters import Parameter
from rpslab.models.seen import Seen


class Satisficer(Model):
    """She shuns an action for a while when it pays less than her aspiration, which does not rise with the stakes.

    Each player has an aspiration of her own, in points a match, and lasting habits. Only her own payoff is needed.
    """

    parameters: tuple[Parameter, ...] = (
        Parameter(
            "aspiration", -1e6, 1e6, typical=(0.3, 1.2), default=0.75, label="points a match that satisfy"
        ),
        Parameter(
            "spread", 0, 1e6, typical=(0, 0.8), default=0.4, label="most that her own aspiration differs"
        ),
        Parameter(
            "shun", 0, 1e6, log=True, typical=(5, 1000), default=50, label="dislike for each point short"
        ),
        Parameter(
            "forget", 0, 1, log=True, typical=(0.01, 1), default=0.2, label="share of it lost each period"
        ),
        Parameter("stay", -20, 20, typical=(-1.5, 1), default=0, label="liking that an action gains by use"),
        Parameter("habit", 0, 100, typical=(0, 8), default=1, label="strength of her lasting preferences"),
    )
    ranked = False

    def start(self) -> Any:
        aspiration = self.aspiration + self.spread * (2 * self.uniform() - 1)
        return aspiration, self.habit * self.uniform(self.game.size), np.zeros(self.game.size)

    def chances(self, state: Any) -> Any:
        _, habits, likings = state
        return softmax(habits + likings)

    def update(self, state: Any, seen: Seen) -> Any:
        aspiration, habits, likings = state
        short = np.maximum(aspiration - seen.payoff / np.maximum(seen.matches, 1), 0)
        return aspiration, habits, (1 - self.forget) * likings + seen.chosen * (self.stay - self.shun * short)


model = Satisficer()
