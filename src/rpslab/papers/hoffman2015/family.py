"""A wide family of ways to play the paper's design: where a stand-in starts, and what the audit is measured on."""

from functools import cache
from typing import Any

import numpy as np

from rpslab.models.model import Model, softmax
from rpslab.models.paper import PAPER_MODELS
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.seen import Seen
from rpslab.models.setting import Setting
from rpslab.papers.hoffman2015.design import PERIODS, PLAYERS

HABIT = Parameter("habit", 0, 2, label="strength of a player's own lasting preferences")
STAY = Parameter("stay", -0.5, 1.2, label="pull of her last choice")
WIN_STAY = Parameter("win_stay", -0.3, 1.2, label="its further pull after earning at least the average")


class Responder(Model):
    """Has habits, tends to stay after doing well, and follows, beats or anticipates the last round's crowd."""

    parameters: tuple[Parameter, ...] = (
        HABIT,
        STAY,
        WIN_STAY,
        *(Parameter(name, -0.1, 0.1) for name in ("follow", "beat")),
    )

    def start(self) -> Any:
        return self.habit * self.uniform(3), np.zeros(3)

    def chances(self, state: Any) -> Any:
        return softmax(state[0] + state[1])

    def update(self, state: Any, seen: Seen) -> Any:
        staying = seen.chosen * (self.stay + self.win_stay * (seen.payoff >= seen.average))
        return state[0], staying + self.follow * seen.counts + self.beat * np.roll(seen.counts, 1)


class LevelResponder(Responder):
    """The same among levels, with a liking that all share for one level or another."""

    levels = True
    parameters = (*Responder.parameters, Parameter("one_ahead", -0.6, 0.6), Parameter("two_ahead", -0.6, 0.6))

    def start(self) -> Any:
        habits, pulls = super().start()
        return habits + np.array([0, self.one_ahead, self.two_ahead]), pulls


@cache
def _settings(a: float) -> list[tuple[Setting, list[Parameter | Shares]]]:
    """With their parameters. The two models above come several times, since they cover the most ground."""
    models: list[Any] = [*PAPER_MODELS, "ewa", "nash+repeat+logit", Responder, LevelResponder]
    settings = (Setting(model, a, PLAYERS, PERIODS) for model in models)
    *others, responder, by_level = ((setting, setting.parameters) for setting in settings)
    return [*others, *[responder, by_level] * 4]


def random_rule(a: float, random: np.random.Generator) -> tuple[Setting, dict[str, Any]]:
    """One of the models, and a value for each parameter, drawn evenly from its typical range."""
    setting, parameters = _settings(a)[random.integers(len(_settings(a)))]

    def drawn(parameter: Parameter | Shares) -> Any:
        if isinstance(parameter, Shares):
            return random.dirichlet(np.ones(len(parameter.labels)))
        low, high = parameter.typical
        return low * (high / low) ** random.random() if parameter.log else random.uniform(low, high)

    return setting, {parameter.name: drawn(parameter) for parameter in parameters}


def random_setting(a: float, random: np.random.Generator) -> Setting:
    setting, values = random_rule(a, random)
    return setting.replace(**values)
