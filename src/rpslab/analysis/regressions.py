"""The six regressions of Tables S2 to S4, on arrays with any leading batch axes.

Where a game favours some actions, Nash players choose those more often, and their payoffs differ too. A probit that
pooled the actions would take that for learning, so there each action has its own constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.population.play_counts import PlayCounts, actions_are_alike
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.states import centre_of, mode
from rpslab.stats.clustered import Estimator, Fit
from rpslab.stats.ols import ols
from rpslab.stats.probit import probit
from rpslab.stats.stratified_probit import stratified_probit

Row = tuple[str, int]
TERMS = {"s2": ("effect",), "s3": ("effect",), "s4": ("own", "beaten")}
ROWS: tuple[Row, ...] = tuple((table, row) for table in TERMS for row in (1, 2))
#: Table S2's row 2 when only the later of its two modes need be defined.
ONE_MODE_ROW: Row = ("s2-one-mode", 2)
#: Table S2's rows as Stata gives them if no period is dropped, which fits the sample sizes that the paper prints.
#: There a missing number is at least any other, and equals only another missing one.
STATA_ROWS: tuple[Row, ...] = (("s2-stata", 1), ("s2-stata", 2))
#: Groups times distinct regressor values. Groups of 12 with one win payoff have a few hundred values.
MOST_CELLS = 40_000_000


@dataclass(frozen=True)
class Regression:
    """One row's data, reduced to sums (..., session, :, :)."""

    sums: NDArray
    #: The regressor in each of a probit's cells; None for least squares.
    x: NDArray | None = None
    binary: bool = False
    #: The action that each cell's outcome is about, if each has its own constant.
    actions: NDArray | None = None

    @property
    def estimator(self) -> Estimator:
        if self.x is None:
            return ols
        if self.actions is None:
            return partial(probit, x=self.x, binary=self.binary)
        return partial(stratified_probit, x=self.x, strata=self.actions, binary=self.binary)

    def fit(self) -> Fit:
        return self.estimator(self.sums)


def terms(row: Row, game: Game) -> tuple[str, ...]:
    """Those of a row's terms that the game has. Levels and `beaten` need a cycle."""
    every = TERMS.get(row[0], ("effect",))
    return every if game.cycle else every[: row[1] == 1]


def regression(counts: PlayCounts, row: Row, sessions: NDArray | None = None) -> Regression:
    """Set up one of `ROWS`. `sessions` numbers each group's session from 0; by default each is its own."""
    if row[1] == 2:
        counts.game.require_cycle("A level")
    by_group = _SET_UP[row](counts)
    return by_group if sessions is None else joined([by_group], sessions)


def joined(parts: Sequence[Regression], sessions: NDArray | None = None) -> Regression:
    """One row's data for several sets of groups, one after another. `sessions` is as for `regression`."""
    sums, x, actions = parts[0].sums, parts[0].x, parts[0].actions
    if len(parts) > 1 and x is not None:
        values = np.concatenate([np.asarray(part.x) for part in parts])
        actions = None if actions is None else np.concatenate([np.asarray(part.actions) for part in parts])
        _, first, place = np.unique(_cell_keys(values, actions), return_index=True, return_inverse=True)
        actions = None if actions is None else actions[first]
        _require_room(sum(part.sums[..., :1, :1].size for part in parts), len(first))
        x, widened = values[first], [np.zeros((*part.sums.shape[:-2], len(first), 2)) for part in parts]
        for wide, part in zip(widened, parts, strict=True):
            own, place = np.split(place, [part.sums.shape[-2]])
            wide[..., own, :] = part.sums
        sums = np.concatenate(widened, axis=-3)
    elif len(parts) > 1:
        sums = np.concatenate([part.sums for part in parts], axis=-3)
    if sessions is not None:
        order = np.argsort(sessions, kind="stable")
        starts = np.unique(sessions[order], return_index=True)[1]
        sums = np.add.reduceat(sums[..., order, :, :], starts, axis=-3)
    return Regression(sums, x, parts[0].binary, actions)


def _cell_keys(values: NDArray, actions: NDArray | None) -> NDArray:
    """Equal for observations that belong in one cell of a probit."""
    return np.round(values, 10) if actions is None else np.round(values, 10) + 1j * actions


def _staying(table: NDArray) -> Regression:
    actions, high = np.divmod(np.arange(table.shape[-2]), 2)
    return Regression(table.astype(float), high.astype(float), True, actions if actions.any() else None)


def _as_in_stata(counts: PlayCounts, row: int) -> Regression:
    """Adds a switch for each player whose past is missing: in period 1 for row 1, and in period 2 for row 2."""
    table = (counts.kept_choice if row == 1 else counts.kept_level_one_mode).copy()
    players = counts.states[..., :row, :].sum(axis=-1)[..., -1]
    if row == 1:
        table[..., 1, 0] += players
    else:
        table[..., 0, 0] += players * (mode(counts.states[..., 0, :]) >= 0)
    return _staying(table)


def _strategy_monotonicity(counts: PlayCounts) -> Regression:
    lead = counts.earned - counts.average[..., None]
    actions = None if actions_are_alike(counts.game) else np.arange(counts.game.size)
    return _choosing(counts.states[..., 1:, :], lead[..., :-1, :], actions)


def _level_monotonicity(counts: PlayCounts) -> Regression:
    chosen, earned = by_levels(counts.states, counts.states), by_levels(counts.earned, counts.states)
    actions = (
        None if actions_are_alike(counts.game) else (mode(counts.states)[..., 2:-1, None] + np.arange(3)) % 3
    )
    return _choosing(chosen[..., 2:, :], earned[..., 1:-1, :] - earned[..., :-2, :], actions)


def by_levels(values: NDArray, states: NDArray) -> NDArray:
    """Values by strategy, from the second period on, turned into values by level; NaN after a tied mode."""
    last, later = mode(states[..., :-1, :]), values[..., 1:, :]
    # Each level's action, by the mode. A tie, at -1, has the last row.
    actions = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 0, 0]]).take(last, axis=0)
    turned = later.take(actions + 3 * np.arange(last.size).reshape(*last.shape, 1))
    return turned + np.where(last >= 0, 0.0, np.nan)[..., None]


def _choosing(chosen: NDArray, regressor: NDArray, actions: NDArray | None) -> Regression:
    """Count who did and did not choose each option (..., group, period, option), by its regressor and its action."""
    players = chosen.sum(axis=-1, keepdims=True)
    defined = (players > 0) & ~np.isnan(regressor)
    groups = defined.shape[:-2]
    group = np.repeat(np.arange(np.prod(groups)), defined.sum(axis=(-2, -1)).ravel())
    values = regressor[defined]
    actions = None if actions is None else np.broadcast_to(actions, defined.shape)[defined]
    value, distinct = pd.factorize(_cell_keys(values, actions))
    _require_room(int(np.prod(groups)), len(distinct))
    x = np.empty(len(distinct))
    x[value] = values
    cells = group * len(x) + value
    no_and_yes = [
        np.bincount(cells, count[defined], np.prod(groups) * len(x)) for count in (players - chosen, chosen)
    ]
    return Regression(
        np.stack(no_and_yes, axis=-1).reshape(*groups, len(x), 2),
        x,
        actions=None if actions is None else distinct.imag,
    )


def _require_room(groups: int, values: int) -> None:
    if groups * values > MOST_CELLS:
        raise Unsupported(
            f"{groups:,} groups with {values:,} distinct payoff differences are too many for one probit."
        )


def _autocorrelation(counts: PlayCounts, by_level: bool) -> Regression:
    """Cross-products of 1, the earlier counts of x and (with a cycle) of x - 1, and the later count of x, centred."""
    centre, players = centre_of(counts.game), counts.states.sum(axis=-1, keepdims=True)
    # This multiple of the centred count is whole if the shares are fractions, so the sums are exact. Slopes and R2 do
    # not depend on the scale.
    centred = np.where(
        players > 0, float(centre.whole) * counts.states - players * np.array(centre.parts), np.nan
    )
    if by_level:
        centred = by_levels(centred, counts.states)
    before, after = centred[..., :-1, :], centred[..., 1:, :]
    defined = ~np.isnan(before + after)
    beaten = [np.roll(before, 1, axis=-1)] if counts.game.cycle else []
    columns = [np.where(defined, column, 0.0) for column in (np.ones(1), before, *beaten, after)]
    z = np.stack(columns, axis=-3).reshape(*after.shape[:-2], len(columns), after.shape[-2] * after.shape[-1])
    return Regression(z @ z.mT)


_SET_UP: dict[Row, Callable[[PlayCounts], Regression]] = {
    ("s2", 1): lambda counts: _staying(counts.kept_choice),
    ("s2", 2): lambda counts: _staying(counts.kept_level),
    ONE_MODE_ROW: lambda counts: _staying(counts.kept_level_one_mode),
    **{row: partial(_as_in_stata, row=row[1]) for row in STATA_ROWS},
    ("s3", 1): _strategy_monotonicity,
    ("s3", 2): _level_monotonicity,
    ("s4", 1): partial(_autocorrelation, by_level=False),
    ("s4", 2): partial(_autocorrelation, by_level=True),
}
