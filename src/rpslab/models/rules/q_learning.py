from typing import Any

import numpy as np

from rpslab.models.model import Model, softmax
from rpslab.models.parameters import Parameter
from rpslab.models.seen import Seen


class QLearning(Model):
    """The chosen action's value moves towards its payoff, and the other values fade."""

    name = "q-learning"
    parameters: tuple[Parameter, ...] = (
        Parameter("alpha", 0, 1, default=0.3, label="how far the chosen value moves towards its payoff"),
        Parameter("forget", 0, 1, default=0.1, label="share of the other values that is lost each period"),
        Parameter("beta", 0, 1e6, log=True, typical=(0.01, 3), default=0.5, label="precision", unit=-1),
    )

    def start(self) -> Any:
        return np.zeros(self.game.size)

    def chances(self, values: Any) -> Any:
        return softmax(self.beta * values)

    def update(self, values: Any, seen: Seen) -> Any:
        return np.where(seen.chosen, values + self.alpha * (seen.payoff - values), (1 - self.forget) * values)


model = QLearning()
