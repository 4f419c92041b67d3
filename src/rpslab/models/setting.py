"""A model with its parameters, the game that it plays, and how players are matched."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from rpslab.errors import InputError, checked_number
from rpslab.game import Game
from rpslab.models.catalogue import ModelName, find_model
from rpslab.models.matching import MATCHINGS, Bot, Matching, find_bot, require_seen
from rpslab.models.model import Model, no_such_parameter
from rpslab.models.parameters import Parameter, Setpoint, Shares, stakes
from rpslab.models.record import Record
from rpslab.models.recording import record
from rpslab.words import did_you_mean

PLAYERS, ROUNDS = 12, 100
MOST_PLAYERS, MOST_ROUNDS, MOST_A = 100_000, 1_000_000, 1e6
MOST_DECISIONS_A_RUN = 10**9
#: Each takes 128 bytes in each thread.
MOST_STATE = 5_000_000


@dataclass(frozen=True)
class Rule:
    """A model's record, and a value for each of its parameters."""

    record: Record
    setpoints: tuple[Setpoint, ...]
    #: Only another game's actions need the definition. It stays behind when a rule is stored or sent.
    definition: Model | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, model: "Model | Rule", game: Game, opponents: int, changes: dict[str, Any]) -> "Rule":
        definition = model if isinstance(model, Model) else model.definition
        written = record(definition, game) if definition else model.record
        if written.games != (game.actions, game.cycle):
            raise InputError(
                "A stored setting cannot take a game with other actions. Make it anew from its model."
            )
        known = [parameter.name for parameter in written.parameters]
        for name in changes.keys() - known:
            raise InputError(no_such_parameter(written.name, name, known))
        values = written.checked((definition or model).values | changes)
        if definition:
            definition = definition.with_values(**{name: values[name] for name in changes})
            definition.check(game, opponents)
        return cls(written, tuple(values.values()), definition)

    @property
    def values(self) -> dict[str, Setpoint]:
        return {p.name: value for p, value in zip(self.record.parameters, self.setpoints, strict=True)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rule, (self.record, self.setpoints)


@dataclass(frozen=True, init=False, repr=False)
class Setting:
    """All that defines a run, but for its random numbers.

    `model` is a built-in name, `file.py:name` or a `Model`, and its parameters are given by name. `game` is a
    `Game`; `a` is short for `Game.rps(a)`, and the default is a = 2. A run has so many `players` (12, or 1 against
    a computer) and `rounds`. `matching` is "field", "random-pairs", "fixed-pairs" or "computer". The computer's
    `bot` is "random", a pattern such as ["rock", "rock", "paper"], or any model, and its parameters
    are named as "bot.phi".

    >>> setting = Setting("ewa", a=4, players=8, matching="random-pairs", phi=0.8)
    >>> setting.replace(rounds=50, delta=1).values
    {'phi': 0.8, 'delta': 1.0, 'kappa': 0.0, 'beta': 0.5}
    """

    rule: Rule
    game: Game
    players: int
    rounds: int
    matching: Matching
    bot: Rule | None

    def __init__(
        self,
        model: ModelName | Rule,
        game: Game | float | None = None,
        players: int | None = None,
        rounds: int = ROUNDS,
        *,
        a: float | None = None,
        matching: str = "field",
        bot: Bot | Rule | None = None,
        **parameters: Any,
    ) -> None:
        if matching not in MATCHINGS:
            raise InputError(
                f"There is no matching {matching!r}.{did_you_mean(str(matching), MATCHINGS)} "
                f"Choose from {', '.join(MATCHINGS)}."
            )
        alone = matching == "computer"
        of_the_bot = {
            key.removeprefix("bot."): parameters.pop(key)
            for key in list(parameters)
            if key.startswith("bot.")
        }
        if (bot is not None or of_the_bot) and not alone:
            raise InputError("A bot plays only when the matching is `computer`.")
        game = _game(game, a)
        players = (1 if alone else PLAYERS) if players is None else players
        players = int(checked_number("players", players, 1 if alone else 2, MOST_PLAYERS, whole=True))
        rounds = int(checked_number("rounds", rounds, 1, MOST_ROUNDS, whole=True))
        if matching.endswith("pairs") and players % 2:
            raise InputError(
                f"A group of {players} cannot be split into pairs. Give an even number of players."
            )
        if players * rounds > MOST_DECISIONS_A_RUN:
            raise InputError(
                f"players times rounds must be at most {MOST_DECISIONS_A_RUN:,}, not {players * rounds:,}."
            )
        vars(self).update(game=game, players=players, rounds=rounds, matching=matching, bot=None)
        rules = {
            "rule": Rule.of(
                model if isinstance(model, Rule) else find_model(model), game, self.opponents, parameters
            )
        }
        if alone:
            rules["bot"] = Rule.of(
                bot if isinstance(bot, Rule) else find_bot(bot or "random", game), game, 1, of_the_bot
            )
        for rule in rules.values():
            if (held := players * len(rule.record.start)) > MOST_STATE:
                raise InputError(
                    f"{players:,} players of {rule.record.name} hold {held:,} numbers, and the limit is {MOST_STATE:,}."
                )
            require_seen(rule.record, group=not alone, one_opponent=self.opponents == 1)
        vars(self).update(rules)

    def replace(self, **changes: Any) -> "Setting":
        """The same setting with other values for any of the arguments above.

        Another model keeps the values that were given for parameters of the same name.
        """
        own: dict[str, Any] = {"model": self.rule, "players": self.players, "rounds": self.rounds}
        if "model" in changes and self.rule.definition:
            changes["model"] = find_model(changes["model"])
            other = changes["model"]
            names = {parameter.name for parameter in other.parameters} - other.values.keys()
            own |= {name: value for name, value in self.rule.definition.values.items() if name in names}
        if "a" in changes and not self.game.is_usual:
            raise InputError(
                "`a` is the win payoff of the usual game, and this game has a matrix of its own."
            )
        if "a" in changes and "game" not in changes:
            changes["game"] = Game.rps(_game(None, changes.pop("a")).a, self.game.tie, self.game.loss)
        own |= {"game": self.game, "matching": self.matching}
        if changes.get("matching", self.matching) == "computer":
            own["bot"] = self.bot
        return Setting(**own | changes)

    @property
    def model(self) -> str:
        """The model's name."""
        return self.rule.record.name

    @property
    def parameters(self) -> list[Parameter | Shares]:
        """The model's parameters, with typical ranges that suit this game and matching."""
        return [p.rescaled(stakes(self.game.spread, self.opponents)) for p in self.rule.record.parameters]

    @property
    def values(self) -> dict[str, Setpoint]:
        """Each parameter's value, which is also an attribute of the setting."""
        return self.rule.values

    @property
    def a(self) -> float:
        return self.game.a

    @property
    def opponents(self) -> int:
        """How many others a player meets in a round."""
        return self.players - 1 if self.matching == "field" else 1

    @property
    def decisions(self) -> int:
        """Choices made in one run."""
        return self.players * self.rounds

    def __getattr__(self, name: str) -> Any:
        if "rule" not in vars(self) or name not in self.values:
            raise AttributeError(f"The setting has no {name!r}.")
        return self.values[name]

    def __repr__(self) -> str:
        shown: dict[str, Any] = {"players": self.players, "rounds": self.rounds, "matching": self.matching}
        shown |= ({"bot": self.bot.record.name} if self.bot else {}) | self.values
        return f"Setting({self.model!r}, {self.game!r}{''.join(f', {k}={v!r}' for k, v in shown.items())})"


def _game(game: Any, a: Any) -> Game:
    if game is not None and a is not None:
        raise InputError("Give either a game or `a`, which is short for the usual game, but not both.")
    if isinstance(game, Game):
        return game
    if game is not None and not isinstance(game, Real):
        raise InputError("A game is an rpslab.Game, such as Game([[0, -1], [1, 0]]), or the win payoff `a`.")
    return Game.rps(checked_number("a", next(x for x in (game, a, 2) if x is not None), 0, MOST_A))
