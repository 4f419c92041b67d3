"""A study played again by a model, in the same games, groups and rounds, with the same choices missing."""

import numpy as np
from numpy.typing import NDArray

from rpslab.game import MISSING
from rpslab.models.model import Model
from rpslab.models.setting import Rule, Setting
from rpslab.models.simulate import simulate_against, simulate_play
from rpslab.study import Study

#: People who replay a computer at once. More would take their states out of the processor's cache.
AT_ONCE = 16
Play = tuple[NDArray[np.int8], NDArray[np.int8] | None]


def replicas(
    model: Model | Rule, study: Study, copies: int, seed: tuple[int, ...], bot: Model | Rule | None = None
) -> Play:
    """Choices and opponents' choices (copy, group, period, player), for a study of one game.

    Simulated players choose in every round that their group played, and what the people missed is then struck out.
    Against a computer they meet the `bot` or, without one, the very moves that each person met.
    """
    if study.design == "computer":
        return _against_a_computer(model, bot, study, copies, seed)
    made = study.choices >= 0
    seated, played = made.any(axis=1), made.any(axis=2)
    seats, rounds = seated.cumsum(axis=1) - 1, played.cumsum(axis=1) - 1
    sizes, matchings = np.maximum(seated.sum(axis=1), 2), np.full(len(made), "field", object)
    if study.design == "pairs":
        sizes, matchings = sizes + sizes % 2, np.where(keeps_partners(study), "fixed-pairs", "random-pairs")
    arrays = np.full((1 + study.has_opponents, copies, *study.shape), MISSING, np.int8)
    for number, (size, matching) in enumerate(sorted(set(zip(sizes, matchings, strict=True)))):
        groups = np.flatnonzero((sizes == size) & (matchings == matching))
        setting = Setting(model, study.game, size, max(1, rounds[groups].max() + 1), matching=str(matching))
        cells = np.arange(len(groups))[:, None, None], rounds[groups, :, None], seats[groups, None]
        for array, each in zip(
            arrays, simulate_play(setting, copies * len(groups), (*seed, number)), strict=False
        ):
            assert each is not None
            array[:, groups] = each.reshape(copies, len(groups), *each.shape[1:])[:, *cells]
    arrays[:, :, ~made] = MISSING
    if study.opponents is None:
        return arrays[0], None
    arrays[1][:, study.opponents < 0] = MISSING
    return arrays[0], arrays[1]


def keeps_partners(study: Study) -> NDArray[np.bool_]:
    """For each group of more than two: whether everyone's opponent always chose what one other member did."""
    opponents, players = study.require_opponents(), study.shape[2]
    fixed = study.sizes > 2
    for seat in range(players):
        if len(groups := np.flatnonzero(fixed)):
            met = opponents[groups, :, seat, None]
            fixed[groups] = np.delete(
                ((met < 0) | (met == study.choices[groups])).all(axis=1), seat, axis=1
            ).any(axis=1)
    return fixed


def _against_a_computer(
    model: Model | Rule, bot: Model | Rule | None, study: Study, copies: int, seed: tuple[int, ...]
) -> Play:
    by_person = study.require_opponents().mT.reshape(-1, study.shape[1])
    met = (study.choices.mT.reshape(by_person.shape) >= 0) & (by_person >= 0)
    # Each person's rounds are closed up, so that she learns nothing from those that she missed.
    if bot:
        setting = Setting(model, study.game, rounds=study.shape[1], matching="computer", bot=bot)
        played = np.array(simulate_play(setting, copies * len(met), seed)).reshape(2, copies, *met.shape)
    else:
        script = np.take_along_axis(by_person, np.argsort(~met, axis=1, kind="stable"), axis=1).clip(0)
        parts = [
            simulate_against(model, study.game, script[first : first + AT_ONCE].T, copies, (*seed, first))
            for first in range(0, len(script), AT_ONCE)
        ]
        played = np.array(np.broadcast_arrays(np.concatenate(parts, axis=2).mT, script))
    spread = np.where(
        met, played[..., np.arange(len(met))[:, None], met.cumsum(axis=1) - 1], np.int8(MISSING)
    )
    choices, opponents = spread.reshape(2, copies, *study.shape[::2], -1).mT
    return choices, opponents
