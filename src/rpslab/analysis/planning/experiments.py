"""Batches of whole simulated experiments, and what their participants earn."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.planning.measures import Measure, fair_measure
from rpslab.models.recording import record
from rpslab.models.rules import nash
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_choices, simulate_play
from rpslab.states import count_choices

#: Enough for an error of about a cent at the paper's size and exchange rate.
PAYMENT_DECISIONS = 2**17
#: Choices that must all agree before two treatments are said to be played alike.
ALIKE_DECISIONS = 2**21


def simulate_experiments(
    treatments: Sequence[Setting],
    sessions: int,
    experiments: int,
    seed: tuple[int, ...] = (0,),
    measure: Measure | None = None,
    lengths: Sequence[int] = (),
) -> NDArray:
    """Each session's `measure`, by default a fair one, shaped (treatment, experiment, session), all independent.

    Asking for more sessions extends the same experiments, so a power curve is smooth in them. With increasing
    `lengths` in place of the treatments' rounds, there is a first axis for those.
    """
    measure = measure or fair_measure(treatments)
    values = [
        measure.of_runs(setting, sessions * experiments, (*seed, number), lengths)
        for number, setting in enumerate(treatments)
    ]
    by_length = np.stack(values, axis=1).reshape(-1, len(treatments), sessions, experiments).mT
    return by_length if lengths else by_length[0]


def predicts_no_difference(treatments: Sequence[Setting]) -> bool:
    """Whether this is Nash play, or the same random numbers give the same choices in both treatments."""
    first, second = treatments
    if first.game == second.game and first.bot != second.bot:
        return False
    if first.rule.record == record(nash.model, first.game):
        return True
    if not np.array_equal(first.game.equilibrium.round(9), second.game.equilibrium.round(9)):
        return False
    runs = max(16, ALIKE_DECISIONS // first.decisions)
    return np.array_equal(simulate_choices(first, runs), simulate_choices(second, runs))


@lru_cache(maxsize=1024)
def expected_points(setting: Setting, seed: int = 0) -> tuple[float, float]:
    """A player's mean total payoff over a session, and its Monte Carlo standard error."""
    game, runs = setting.game, max(16, PAYMENT_DECISIONS // setting.decisions)
    choices, opponents = simulate_play(setting, runs, seed)
    if opponents is None:
        states = count_choices(choices, game.size)
        earned = states * game.field_payoffs(states)
    else:
        earned = game.payoffs[choices, opponents]
    points = earned.sum(axis=(-2, -1)) / setting.players
    return float(points.mean()), float(points.std(ddof=1) / np.sqrt(runs))
