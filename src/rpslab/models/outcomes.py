"""Means over any number of runs, in constant memory, on all cores or a cluster."""

from collections.abc import Sequence
from itertools import zip_longest
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import InputError, Unsupported
from rpslab.models.play_kernel import play
from rpslab.models.recording import record
from rpslab.models.rules import wright_fisher
from rpslab.models.runs import (
    DECISIONS_A_TASK,
    RUNS_AT_ONCE,
    Seed,
    checked_runs,
    checked_seed,
    runs_making,
    seed_sequence,
    split_runs,
)
from rpslab.models.setting import Setting
from rpslab.models.stationary import MOST_PLAYERS, MOST_PLAYERS_UNFOLDED
from rpslab.runtime.parallel import run_tasks
from rpslab.states import all_states

MOST_RUNS = 10**10
MOST_DECISIONS = 10**14
#: Totals are summed as whole numbers of this part of their unit, so that any split gives the same result.
GRAIN = 2**-14


class Outcome(NamedTuple):
    """An `Estimate`, with each action's mean share and a player's mean payoff in a round if they were asked for."""

    mean_distance: float
    se: float
    shares: tuple[float, ...] = ()
    mean_payoff: float = nan


class _Task(NamedTuple):
    setting: Setting
    seed: tuple[int, ...]
    #: None asks for the exact stationary law.
    runs: range | None
    tallies: bool


def outcomes(
    settings: Sequence[Setting],
    runs: int,
    seed: Seed = 0,
    *,
    stationary: bool = True,
    tallies: bool = False,
    resume: bool = False,
    **where: Any,
) -> list[Outcome]:
    """Many settings as one job. With `resume`, finished parts are kept on disk. `where` goes to `run_tasks`."""
    runs, seed = checked_runs(runs, MOST_RUNS), checked_seed(seed)
    played = {setting for setting in settings if not is_solved(setting, stationary)}
    decisions = runs * sum(setting.decisions for setting in played)
    if decisions > MOST_DECISIONS:
        raise InputError(f"One job makes at most {MOST_DECISIONS:.0e} decisions. Ask for fewer runs.")
    # A short job is cut finer to fill the cores. Kept parts must be cut alike in every job, to be found again.
    size = (
        DECISIONS_A_TASK if resume else int(np.clip(decisions // 64, DECISIONS_A_TASK // 8, DECISIONS_A_TASK))
    )
    tasks = [
        _Task(setting, seed, part, tallies)
        for setting in dict.fromkeys(settings)
        for part in (split_runs(range(runs), runs_making(size, setting)) if setting in played else [None])
    ]
    parts: dict[Setting, list] = {setting: [] for setting in settings}
    for task, result in zip(tasks, run_tasks(_sums, tasks, resume=resume, **where), strict=True):
        parts[task.setting].append(result)
    return [_outcome(parts[s], runs, s) if s in played else parts[s][0] for s in settings]


def is_solved(setting: Setting, stationary: bool) -> bool:
    """Whether Wright-Fisher stands for its long run here, as it does in the paper."""
    if not stationary or (setting.model, setting.matching, setting.game.size) != (
        "wright-fisher",
        "field",
        3,
    ):
        return False
    return setting.rule.record == record(wright_fisher.model, setting.game)  # and not a user's of that name


def _centre(setting: Setting) -> NDArray | None:
    """Against a computer any matrix serves, and it need have no one equilibrium to measure from."""
    try:
        return setting.game.equilibrium
    except Unsupported:
        if setting.matching == "computer":
            return None
        raise


def _sums(task: _Task) -> tuple[int, ...] | Outcome:
    """The sum of the runs' distances and of their squares, then with `tallies` of their payoffs and counts."""
    setting, sequence, centre = task.setting, seed_sequence(task.seed), _centre(task.setting)
    if task.runs is None:
        return _long_run(setting)
    found: list[int] = []
    for part in split_runs(task.runs, RUNS_AT_ONCE):
        totals = play(setting, sequence, part, centre=centre, tallies=task.tallies)
        distances = np.rint(totals.distance / GRAIN).astype(np.int64)
        high, low = distances >> 24, distances & 0xFFFFFF  # whole squares could overflow
        sums = [int(distances.sum()), (int(high @ high) << 48) + (int(high @ low) << 25) + int(low @ low)]
        if totals.payoff is not None and totals.counts is not None:
            earned = totals.payoff / (GRAIN * _most_earned(setting))
            sums += [
                int(np.rint(earned / GRAIN).astype(np.int64).sum()),
                *map(int, totals.counts.sum(axis=0)),
            ]
        found = list(map(sum, zip_longest(found, sums, fillvalue=0)))
    return tuple(found)


def _long_run(setting: Setting) -> Outcome:
    from rpslab.models.processes import stationary_law

    game, players = setting.game, setting.players
    if players > (most := MOST_PLAYERS if game.rotates else MOST_PLAYERS_UNFOLDED):
        raise Unsupported(
            f"The stationary law is solved for up to {most} players, not {players:,}; play larger groups with "
            "--finite, or with stationary=False in the library."
        )
    states = all_states(players)
    law = stationary_law(game, players, "wright-fisher", **setting.values).to_numpy()[:, -1]  # type: ignore[arg-type]
    earned = (states * game.field_payoffs(states)).sum(axis=-1) / players
    distances = np.abs(states - players * game.equilibrium).sum(axis=-1) / 2
    return Outcome(float(law @ distances), 0.0, tuple((law @ states / players).tolist()), float(law @ earned))


def _most_earned(setting: Setting) -> float:
    return (float(np.abs(setting.game.payoffs).max()) or 1.0) * setting.opponents * setting.decisions


def _outcome(parts: list[tuple[int, ...]], runs: int, setting: Setting) -> Outcome:
    total, squares, *tallies = map(sum, zip(*parts, strict=True))
    spread = sqrt((runs * squares - total**2) / (runs - 1)) if runs > 1 else nan
    # One person against a computer is no group.
    measurable = setting.players > 1 and _centre(setting) is not None
    unit = 2 * setting.game.size * setting.rounds * runs / GRAIN if measurable else nan
    if not tallies:
        return Outcome(total / unit, spread / unit)
    earned, *shares = (each / (runs * setting.decisions) for each in tallies)
    return Outcome(total / unit, spread / unit, tuple(shares), earned * GRAIN**2 * _most_earned(setting))
