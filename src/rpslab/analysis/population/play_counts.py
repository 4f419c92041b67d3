"""Choices reduced to all that Tables S2 to S4 need, so that no later step sees individual players."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import Unsupported
from rpslab.game import MISSING, Game, steps_ahead
from rpslab.states import mode
from rpslab.study import Study

#: Payoffs closer than this are equal: at (4, 4, 4) with a = 1.1 everyone earns the average.
SAME_PAYOFF = 1e-9
CHUNK = 1 << 17


@dataclass(frozen=True)
class PlayCounts:
    """Every array starts with the axes (..., group). Undefined payoffs are NaN."""

    #: If it has a cycle, its actions are renumbered, here and in the arrays, so that k + 1 beats k.
    game: Game
    #: (period, action)
    states: NDArray
    #: (period, action): the mean payoff of those who played each strategy.
    earned: NDArray
    #: (period): the mean payoff of the players.
    average: NDArray
    #: (2, 2): players by whether they had earned at least the average, and whether they kept their choice.
    #: Unless `actions_are_alike`, one such table under another for each action that staying would mean.
    kept_choice: NDArray
    #: (2, 2): players by whether their payoff had risen, and whether they kept their level. Empty with no cycle.
    kept_level: NDArray
    #: The same over all actions, but where the earlier level is undefined the row stays in and counts as a switch.
    kept_level_one_mode: NDArray


def actions_are_alike(game: Game) -> bool:
    """Whether nothing in the game favours one action, so that a regression may pool them under one constant."""
    if game.is_usual:
        return True
    try:
        return game.rotates and bool(np.ptp(game.equilibrium) < 1e-9)
    except Unsupported:
        return False


def count_study(study: Study) -> Iterator[tuple[NDArray, PlayCounts]]:
    """Sets of groups of like shape that played one game: their positions, and their counts."""
    study.require_groups()
    for groups, part in study.parts():
        for game, rows in part.by_game():
            own = rows if len(rows) < len(groups) else slice(None)  # which saves a copy
            opponents = None if part.opponents is None else part.opponents[own]
            yield groups[rows], count_play(part.choices[own], game, opponents)


def count_play(choices: NDArray, game: Game | float, opponents: NDArray | None = None) -> PlayCounts:
    """Reduce `choices` (..., group, period, player) in a game, or the usual one with that win payoff, a few at a time.

    With `opponents` a payoff comes from that one match; without, from meeting everyone else who chose.
    """
    game = game if isinstance(game, Game) else Game.rps(game)
    if game.cycle and game.cycle != (0, 1, 2):
        places = np.array([*np.argsort(game.cycle), MISSING], np.int8)
        choices, opponents = places[choices], None if opponents is None else places[opponents]
        game = game.reordered(game.cycle)
    leading, shape = choices.shape[:-2], choices.shape[-2:]
    choices = choices.reshape(-1, *shape)
    opponents = None if opponents is None else opponents.reshape(choices.shape)
    step = max(1, CHUNK // (shape[0] * shape[1]))
    parts = [slice(start, start + step) for start in range(0, len(choices), step)]
    chunks = [_count(choices[part], game, None if opponents is None else opponents[part]) for part in parts]
    arrays = (np.concatenate(pieces) for pieces in zip(*chunks, strict=True))
    return PlayCounts(game, *(array.reshape(*leading, *array.shape[1:]) for array in arrays))


def _count(choices: NDArray, game: Game, opponents: NDArray | None) -> list[NDArray]:
    groups, periods, _ = choices.shape
    # A slot for each group, period and choice, the missing choice first.
    width = game.size + 1
    slots = choices + np.arange(1, width * groups * periods, width).reshape(groups, periods, 1)

    def by_strategy(weights: NDArray | None = None) -> NDArray:
        weights = None if weights is None else weights.ravel()
        return np.bincount(slots.ravel(), weights, width * groups * periods).reshape(groups, periods, width)[
            ..., 1:
        ]

    def tabulate(regressor: NDArray, outcome: NDArray, defined: NDArray, staying: NDArray) -> NDArray:
        if actions_are_alike(game):
            return _two_by_two(regressor, outcome, defined)
        return np.hstack(
            [_two_by_two(regressor, outcome, defined & (staying == k)) for k in range(game.size)]
        )

    states = by_strategy().astype(np.int32)
    payoffs = game.player_payoffs(choices, states, opponents)
    paid = states if opponents is None else by_strategy(~np.isnan(payoffs))
    earnings = by_strategy(payoffs if opponents is None else np.nan_to_num(payoffs))
    with np.errstate(invalid="ignore"):
        earned, average = earnings / paid, earnings.sum(axis=-1) / paid.sum(axis=-1)

    lead, last = payoffs[:, :-1] - average[:, :-1, None], choices[:, :-1]
    kept_choice = tabulate(
        lead >= -SAME_PAYOFF, choices[:, 1:] == last, (choices[:, 1:] >= 0) & ~np.isnan(lead), last
    )
    if not game.cycle:
        return [states, earned, average, kept_choice, kept_choice[:, :0], kept_choice[:, :0]]

    modes = mode(states)[:, :-1, None]
    levels = steps_ahead(choices[:, 1:], modes)
    gain = payoffs[:, 1:-1] - payoffs[:, :-2]
    rose, same_level = gain > SAME_PAYOFF, levels[:, 1:] == levels[:, :-1]
    one_mode = (levels[:, 1:] >= 0) & ~np.isnan(gain)
    staying = steps_ahead(levels[:, :-1], -modes[:, 1:] % 3)
    kept_level = tabulate(rose, same_level, one_mode & (levels[:, :-1] >= 0), staying)
    return [states, earned, average, kept_choice, kept_level, _two_by_two(rose, same_level, one_mode)]


def _two_by_two(regressor: NDArray, outcome: NDArray, defined: NDArray) -> NDArray:
    """(group, 2, 2) counts from three masks shaped (group, period, player)."""
    cells = [defined & x & y for x in (~regressor, regressor) for y in (~outcome, outcome)]
    bits = np.packbits(
        np.reshape(cells, (2, 2, len(defined), defined[0].size)), axis=-1
    )  # far quicker to count
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int32).transpose(2, 0, 1)
