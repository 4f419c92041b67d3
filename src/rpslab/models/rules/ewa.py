from typing import Any

import numpy as np

from rpslab.models.model import Model, softmax
from rpslab.models.parameters import Parameter
from rpslab.models.seen import Seen


class EWA(Model):
    """Experience-weighted attraction (Camerer and Ho 1999), which spans reinforcement and belief learning."""

    parameters = (
        Parameter("phi", 0, 1, default=0.9, label="share of the past that is kept each period"),
        Parameter("delta", 0, 1, default=0.5, label="weight of payoffs that were forgone"),
        Parameter("kappa", 0, 1, default=0, label="0 averages payoffs and 1 adds them up"),
        Parameter("beta", 0, 1e6, log=True, typical=(0.01, 3), default=0.5, label="precision", unit=-1),
    )

    def start(self) -> Any:
        return np.zeros(self.game.size), 1

    def chances(self, state: Any) -> Any:
        attractions, _ = state
        return softmax(self.beta * attractions)

    def update(self, state: Any, seen: Seen) -> Any:
        attractions, experience = state
        more = self.phi * (1 - self.kappa) * experience + 1
        lesson = np.where(seen.chosen, 1 / more, self.delta / more) * seen.payoffs
        return self.phi * experience / more * attractions + lesson, more


model = EWA()
