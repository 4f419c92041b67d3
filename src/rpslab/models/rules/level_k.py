from typing import Any

import numpy as np

from rpslab.models.model import Model, softmax
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.rules.nash import SLIP
from rpslab.models.seen import Seen

LEVELS = ("level 1", "level 2", "level 3")


class LevelK(Model):
    """A belief learner who reasons one, two or three steps, afresh each round.

    Level 1 replies to what her opponents have lately played, level 2 to that reply, and level 3 to that one.
    Each reply is a logit of the payoff a match. Level 2 can turn a group clockwise.
    """

    name = "level-k"
    parameters = (
        Shares("depth", LEVELS, (0.5, 0.3, 0.2), "chance of"),
        Parameter("phi", 0, 1, default=0, label="share of the past that is kept each period"),
        Parameter("beta", 0, 1e6, log=True, typical=(0.05, 10), default=3, label="precision", unit=-1),
    )

    def start(self) -> Any:
        return np.ones(self.game.size) / self.game.size, 1

    def chances(self, state: Any) -> Any:
        reply, chances = state[0], SLIP
        for share in self.depth:
            reply = softmax(self.beta * (self.game.payoffs @ reply))
            chances = chances + share * reply
        return chances

    def update(self, state: Any, seen: Seen) -> Any:
        belief, experience = state
        more = self.phi * experience + 1
        return belief + (seen.met - seen.matches * belief) / (more * np.maximum(seen.matches, 1)), more


model = LevelK()
