"""Who meets whom, and the computer's ways of playing."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np

from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.catalogue import ModelName, find_model, model_names
from rpslab.models.model import Model
from rpslab.models.record import Record
from rpslab.models.seen import OF_THE_GROUP, Seen
from rpslab.words import did_you_mean, series

Matching = Literal["field", "random-pairs", "fixed-pairs", "computer"]
MATCHINGS: tuple[Matching, ...] = get_args(Matching)
#: "random", a pattern of actions, or a model.
Bot = ModelName | Sequence[str]
LONGEST_PATTERN = 1000


def require_seen(record: Record, *, group: bool, one_opponent: bool) -> None:
    """Refuses a model that needs to see what the design does not have."""
    if not group and (lacking := [words for name, words in OF_THE_GROUP.items() if name in record.sees]):
        raise Unsupported(
            f"Each person plays a computer, so there is no group whose {series(lacking)} a player could respond to."
        )
    if not one_opponent and "opponent" in record.sees:
        raise Unsupported(
            "Everyone plays the whole group at once, so no period has a single win, tie or loss."
        )


class Pattern(Model):
    """Plays its `actions`, by position, in turn and then again."""

    actions: tuple[int, ...]

    def start(self) -> Any:
        return 0

    def chances(self, turn: Any) -> Any:
        return sum(np.eye(self.game.size)[action] * (turn == at) for at, action in enumerate(self.actions))

    def update(self, turn: Any, seen: Seen) -> Any:
        return np.where(turn < len(self.actions) - 1, turn + 1, 0)


def find_bot(bot: Bot, game: Game) -> Model:
    """A pattern is a list of the game's actions, or their names with commas between them."""
    if bot == "random":
        return _random()
    positions = {action.casefold(): position for position, action in enumerate(game.actions)}
    if isinstance(bot, str) and (bot.casefold() in positions or ("," in bot and ".py" not in bot)):
        bot = [bot] if bot.casefold() in positions else bot.split(",")
    if not isinstance(bot, list | tuple):
        if isinstance(bot, str) and bot not in model_names() and ".py" not in bot:
            raise InputError(
                f"There is no bot {bot!r}.{did_you_mean(bot, ['random', *game.actions, *model_names()])} "
                f"A bot is random, a pattern of {series(game.actions)} with commas between them, or a model."
            )
        return find_model(bot)  # type: ignore[arg-type]
    names = [str(name).strip().casefold() for name in bot]
    if not 1 <= len(names) <= LONGEST_PATTERN or not positions.keys() >= set(names):
        raise InputError(
            f"A bot's pattern lists 1 to {LONGEST_PATTERN:,} actions, out of {series(game.actions)}."
        )
    return _pattern(",".join(names), tuple(positions[name] for name in names))


@lru_cache(maxsize=1)
def _random() -> Model:
    return type(find_model("mixed"))().given(name="random")


@lru_cache(maxsize=64)
def _pattern(name: str, actions: tuple[int, ...]) -> Model:
    return Pattern().given(name=name, actions=actions)
