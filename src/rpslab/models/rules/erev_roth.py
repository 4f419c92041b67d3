from typing import Any

import numpy as np

from rpslab.models.model import Model
from rpslab.models.parameters import Parameter
from rpslab.models.seen import Seen

#: A player who has forgotten everything, and earned the least, plays at random.
TRACE = 1e-30


class ErevRoth(Model):
    """Chances are in proportion to propensities, which fade and are reinforced (Erev and Roth 1998).

    The reward is her payoff a match, less the game's smallest. The propensities start equal, and sum to
    `strength` times the mean reward of random play.
    """

    parameters = (
        Parameter(
            "strength", 1e-6, 1e9, log=True, typical=(0.3, 300), default=9, label="weight of the start"
        ),
        Parameter("epsilon", 0, 1, default=0.2, label="share of a reward that goes to the other actions"),
        Parameter("forget", 0, 1, default=0.1, label="share of the propensities that is lost each period"),
    )

    def start(self) -> Any:
        usual = (self.game.payoffs - self.game.payoffs.min()).sum() / self.game.size**2
        return np.ones(self.game.size) * (self.strength * usual / self.game.size)

    def chances(self, propensities: Any) -> Any:
        return propensities + TRACE

    def update(self, propensities: Any, seen: Seen) -> Any:
        reward = np.maximum(seen.payoff - seen.matches * self.game.payoffs.min(), 0)
        shares = np.where(seen.chosen, 1 - self.epsilon, self.epsilon / (self.game.size - 1))
        return (1 - self.forget) * propensities + shares * (reward / np.maximum(seen.matches, 1))


model = ErevRoth()
