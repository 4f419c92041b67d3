"""What the explorer shows of a model and of a study, on one scale.

A group's distance is divided by the Nash mean for its size, so that groups of any size can share an axis. Where
that mean is 0, it is divided by the size. A person against a computer is measured by her repeat rate instead.
"""

from contextlib import suppress
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.nash import nash_moments
from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.play_kernel import LANES
from rpslab.models.setting import Setting
from rpslab.models.simulate import run_distances, simulate_choices
from rpslab.states import count_choices, l1_distance

CURVE_POINTS = 14
#: A game with no `a` is drawn against a factor on all its payoffs, from 1 over this to this.
MOST_STAKES = 4
#: The work for one point of the curve. Larger and longer games get fewer runs, so that a redraw stays quick.
DECISIONS = 640_000
MOST_RUNS = 512
#: Larger groups share cells on the simplex, whose bubbles would otherwise be too small to see.
FINEST_GRID = 24


@dataclass(frozen=True)
class Scale:
    """How play in one game is measured: in groups or, if `alone`, against a computer."""

    game: Game
    alone: bool = False

    @property
    def has_triangle(self) -> bool:
        return self.game.size == 3 and not self.alone

    @property
    def is_relative(self) -> bool:
        return not self.alone and self.game.equilibrium.max() < 1

    @property
    def label(self) -> str:
        return (
            "repeat rate" if self.alone else f"L1 distance ÷ {'Nash mean' if self.is_relative else 'players'}"
        )

    @property
    def equilibrium(self) -> NDArray:
        """NaN if there are several, which matters only to a group."""
        with suppress(Unsupported):
            return self.game.equilibrium
        return np.full(self.game.size, nan)

    @property
    def nash(self) -> float:
        """Where Nash players are on this scale."""
        return float(np.sum(self.equilibrium**2) if self.alone else self.is_relative)

    def unit(self, players: NDArray | int) -> NDArray:
        """What the measure of so many players is divided by."""
        return nash_moments(players, "l1", self.game)[0] if self.is_relative else np.asarray(players)


@dataclass(frozen=True)
class Play:
    """Several groups' play in one treatment."""

    #: The cells of the triangle that were visited, as shares (cell, 3), and the share of periods spent in each.
    #: Both are empty where there is no triangle.
    cells: NDArray
    time_spent: NDArray
    #: Each action's share of all choices.
    shares: NDArray
    #: The mean on the `Scale` in each period, and in each group; NaN where nobody chose.
    by_period: NDArray
    by_group: NDArray


@dataclass(frozen=True)
class ModelPlay:
    setting: Setting
    runs: int
    play: Play
    #: The first run's states (period, action).
    sample: NDArray
    #: Mean L1 distance or repeat rate with its standard error, and the mean of Nash players.
    mean: float
    se: float
    nash: float
    #: Win payoffs or factors on all payoffs, the setting's own among them, and the mean on the `Scale` at each.
    #: It is NaN where the model cannot play.
    payoffs: NDArray
    by_payoff: NDArray


def position(game: Game) -> float:
    """Where a game lies among `ModelPlay.payoffs`."""
    return game.a if game.is_usual else 1.0


def explore_model(setting: Setting, largest_a: float, seed: int = 0) -> ModelPlay:
    """All payoffs share their random numbers, so the curve is smooth and passes through `mean`."""
    game, scale = setting.game, Scale(setting.game, setting.matching == "computer")
    runs = int(np.clip(DECISIONS // setting.decisions // LANES * LANES, LANES, MOST_RUNS))
    choices, unit = simulate_choices(setting, runs, seed), float(scale.unit(setting.players))
    play = summarise(choices, scale)
    least, most = (1, largest_a) if game.is_usual else (1 / MOST_STAKES, MOST_STAKES)
    payoffs = np.union1d(np.geomspace(least, most, CURVE_POINTS), [position(game)])
    by_payoff = np.full(len(payoffs), nan)
    for at, payoff in enumerate(payoffs):
        with suppress(InputError):
            other = setting.replace(**{"a": payoff} if game.is_usual else {"game": _times(game, payoff)})
            by_payoff[at] = _mean(other, runs, seed) / unit
    own, sample = play.by_group * unit, count_choices(choices[0], game.size)
    se = own.std(ddof=1) / np.sqrt(runs)
    return ModelPlay(setting, runs, play, sample, own.mean(), se, scale.nash * unit, payoffs, by_payoff)


def _mean(setting: Setting, runs: int, seed: int) -> float:
    if setting.matching == "computer":
        return float(_repeats(simulate_choices(setting, runs, seed)).mean(dtype=float))
    return float(run_distances(setting, runs, seed).mean())


def _times(game: Game, factor: float) -> Game:
    shares = Scale(game).equilibrium
    return Game(factor * game.payoffs, game.actions, None if np.isnan(shares).any() else shares)


def summarise(choices: NDArray, scale: Scale) -> Play:
    """From choices (group, period, player)."""
    states = count_choices(choices, scale.game.size)
    if scale.alone:
        again = np.insert(_repeats(choices)[..., 0].astype(float), 0, nan, axis=1)
        values, units = np.nan_to_num(again), ~np.isnan(again)
    else:
        values, units = l1_distance(states, scale.game), scale.unit(states.sum(axis=-1))
    with np.errstate(invalid="ignore", divide="ignore"):
        by_period, by_group = (values.sum(axis=axis) / units.sum(axis=axis) for axis in (0, 1))
    cells, time_spent = (
        _cells(states[states.any(axis=-1)]) if scale.has_triangle else (np.empty((0, 3)), np.empty(0))
    )
    totals = states.sum(axis=(0, 1))
    return Play(cells, time_spent, totals / totals.sum(), by_period, by_group)


def _cells(played: NDArray) -> tuple[NDArray, NDArray]:
    players = played.sum(axis=-1, keepdims=True)
    grid = min(int(np.bincount(players.ravel()).argmax()), FINEST_GRID)
    shares = played / players
    cell = np.rint(grid * shares[:, :2]).astype(int) @ [grid + 1, 1]
    visits = np.bincount(cell)
    totals = np.column_stack([np.bincount(cell, share) for share in shares.T])
    visited = visits > 0
    return totals[visited] / visits[visited, None], visits[visited] / len(played)


def _repeats(choices: NDArray) -> NDArray:
    """1 where a choice (..., period, player) is that of the period before, else 0; NaN if either is missing."""
    before, after = choices[..., :-1, :], choices[..., 1:, :]
    return np.where((before < 0) | (after < 0), np.float32(np.nan), before == after)
