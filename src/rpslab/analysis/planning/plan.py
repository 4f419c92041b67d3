"""What an experiment compares and how, and the columns that describe and price it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from rpslab.analysis.planning.experiments import expected_points
from rpslab.analysis.planning.growing_tests import TESTS
from rpslab.analysis.planning.measures import MEASURES, Measure, fair_measure
from rpslab.errors import InputError, Unsupported, checked_number
from rpslab.game import Game
from rpslab.models.matching import Bot, Pattern
from rpslab.models.setting import Setting
from rpslab.treatments import describe_games

LIMITS = {
    "experiments": (100, 100_000),
    "most_sessions": (2, 10_000),
    "level": (1e-6, 0.25),
    "target": (0.5, 0.999),
    "points_per_dollar": (1e-6, 1e12),
    "fee": (0, 1e6),
    "seed": (0, 2**53),
}


@dataclass(frozen=True)
class Plan:
    """Two treatments with equally many sessions, and a two-sided test between them.

    The treatments are the usual game at the two win payoffs `a` or, if they are given, the two `games`. With a
    `second_bot` they are the setting's bot and that one, both in the first game. `compare` is what a session gives
    to the test: "distance", "cycling", "repeat-rate", "stay-after-win" or "win-rate". By default it suits the
    design, and it is standardised if Nash players would differ between the games.

    `test` is "rank" (Mann-Whitney) or "welch", at the
    significance `level`, and `target` is the power wanted. Each power rests on so many simulated `experiments`,
    made from the `seed`. Needs of more than `most_sessions` a treatment are extrapolated rather than simulated.
    Participants get a dollar for `points_per_dollar` points, and a `fee` in dollars for coming.

    >>> [each.a for each in Plan(a=(1.1, 4)).treatments(Setting("ewa"))]
    [1.1, 4.0]
    """

    a: tuple[float, float] = (2.0, 4.0)
    test: str = "rank"
    level: float = 0.05
    target: float = 0.8
    experiments: int = 2000
    most_sessions: int = 500
    points_per_dollar: float = 100.0
    fee: float = 0.0
    seed: int = 0
    games: tuple[Game, ...] = ()
    compare: str = ""
    second_bot: Bot | None = None

    def __post_init__(self) -> None:
        if len(self.a) != 2:
            raise InputError(f"Give two win payoffs to compare, such as 2,4, not {len(self.a)}.")
        if self.games and (len(self.games) != 2 or not all(isinstance(game, Game) for game in self.games)):
            raise InputError("Give two games to compare, each an rpslab.Game.")
        if self.test not in TESTS:
            raise InputError(f"There is no test {self.test!r}. Choose from {', '.join(TESTS)}.")
        if self.compare and self.compare not in MEASURES:
            raise InputError(f"There is no measure {self.compare!r}. Choose from {', '.join(MEASURES)}.")
        for name, limits in LIMITS.items():
            whole = name in ("experiments", "most_sessions", "seed")
            object.__setattr__(self, name, checked_number(name, getattr(self, name), *limits, whole=whole))

    def treatments(self, setting: Setting) -> list[Setting]:
        """The setting in each of the two treatments."""
        if self.second_bot:
            first = setting.replace(game=self.games[0]) if self.games else setting.replace(a=self.a[0])
            return [first, first.replace(bot=self.second_bot)]
        if not self.games:
            return [setting.replace(a=a) for a in self.a]
        first, second = (setting.replace(game=game) for game in self.games)
        has_pattern = setting.bot and isinstance(setting.bot.definition, Pattern)
        if first.rule.record.parameters != second.rule.record.parameters or (
            has_pattern and first.game.actions != second.game.actions
        ):
            whose = "bot's pattern names" if has_pattern else f"parameters of {setting.model} name"
            raise Unsupported(f"The {whose} actions, and the two games have different ones.")
        return [first, second]

    def measure(self, setting: Setting) -> Measure:
        """What each session gives to the test."""
        return fair_measure(self.treatments(setting), self.compare)

    @property
    def z(self) -> float:
        """How many standard errors an effect must measure, in a large sample, to reach the target."""
        return float(ndtri(self.target) - ndtri(self.level / 2))


def checked_counts(sessions: Sequence[int]) -> NDArray:
    checked = {int(checked_number("sessions", n, *LIMITS["most_sessions"], whole=True)) for n in sessions}
    if not checked:
        raise InputError("Give at least one number of sessions.")
    return np.array(sorted(checked))


def design_labels(setting: Setting, plan: Plan) -> dict[str, Any]:
    design = {"model": setting.model, "players": setting.players, "rounds": setting.rounds}
    games = [treatment.game for treatment in plan.treatments(setting)]
    design |= {"a_first": games[0].a, "a_second": games[1].a}
    if plan.games:
        names = describe_games(games)[0].get("game") or [game.label for game in games]
        design |= {"game_first": names[0], "game_second": names[1]}
    if plan.second_bot:
        bots = (each.bot.record.name for each in plan.treatments(setting) if each.bot)
        design |= dict(zip(("bot_first", "bot_second"), bots, strict=True))
    if plan.games or plan.compare or setting.matching != "field":
        design |= {"matching": setting.matching, "measure": plan.measure(setting).name}
    return design


def payments(setting: Setting, plan: Plan, sessions: NDArray | float) -> dict[str, Any]:
    points = np.array([expected_points(treatment, plan.seed) for treatment in plan.treatments(setting)])
    (first, second), errors = points.T / plan.points_per_dollar + [[plan.fee], [0]]
    people = np.multiply(sessions, setting.players)
    payments = {"payment_first": first, "payment_second": second, "payment_se": errors.max()}
    with np.errstate(invalid="ignore"):  # endless sessions of a game that pays nothing
        return payments | {"participants": 2 * people, "cost": people * (first + second)}
