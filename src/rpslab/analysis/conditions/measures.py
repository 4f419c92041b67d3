"""The measures on which conditions are compared, with one value for each unit in each condition."""

from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.conditions.design import Conditions, conditions_of
from rpslab.analysis.conditions.rounds import LOSS, WIN, Rounds, by_seat, distance_size, mean_over_rounds
from rpslab.analysis.individuals.cyclic_games import has_equal_shares
from rpslab.analysis.individuals.exploitability import exploitability
from rpslab.analysis.individuals.responses import WIN_TIE_LOSS, following, now, tally
from rpslab.analysis.nash import nash_moments
from rpslab.errors import Unsupported
from rpslab.game import MOVES, OUTCOMES
from rpslab.study import Study

#: Times after two outcomes are compared within stretches of so many periods, since people speed up as they play.
STRETCH = 20


class Measure(NamedTuple):
    """How readers see it: multiplied by `scale`, in `unit`, and its differences in `gap_unit`."""

    label: str
    unit: str
    gap_unit: str
    scale: float = 1


def _share(label: str) -> Measure:
    return Measure(label, "%", "percentage points", 100)


RESPONSES = {
    f"{MOVES[move]}_after_{OUTCOMES[outcome]}": (outcome, move)
    for outcome, move in product(WIN_TIE_LOSS, range(3))
}
MEASURES = {
    "win_rate": _share("win rate"),
    "payoff": Measure("payoff", "points a match", "points a match"),
    "distance": Measure("distance from equilibrium", "players", "players"),
    "cycling": Measure("cycling", "turns per 100 periods", "turns per 100 periods", 100),
    "stay": _share("staying"),
    **{
        name: _share(f"{('staying', 'upgrading', 'downgrading')[move]} after a {OUTCOMES[outcome]}")
        for name, (outcome, move) in RESPONSES.items()
    },
    "exploitability": Measure("exploitability", "net wins per 100 periods", "net wins per 100 periods", 100),
    "response_time": Measure("response time", "ms", "ms"),
    "slowing_after_loss": Measure("slowing after a loss", "ms", "ms"),
}


def described(study: Study) -> dict[str, Measure]:
    """`MEASURES`, with the unit that distance has in this study."""
    if distance_size(study):
        return MEASURES
    return MEASURES | {"distance": MEASURES["distance"]._replace(unit="Nash SDs", gap_unit="Nash SDs")}


@lru_cache(maxsize=1)
def entry_values(study: Study) -> pd.DataFrame:
    """A row for each entry of `conditions_of`, and a column for each measure that the study has."""
    design, seats = conditions_of(study), by_seat(study, _of_players)
    values = {name: design.of_entries(each) for name, each in seats.items()}
    if (steps := values.pop("responses", None)) is not None:
        for name, (outcome, move) in RESPONSES.items():
            values[name] = _share_of(steps[:, outcome, move], steps[:, outcome].sum(axis=-1), design)
        if all(game.cycle for game, _ in study.by_game()):
            del values["stay"]  # the responses say it in more detail
    with suppress(Unsupported):  # it is measured against an equilibrium, which may not be named
        values["exploitability"] = design.of_entries(exploitability(study)["net"].to_numpy())
    return pd.DataFrame({name: values[name] for name in MEASURES if name in values}).dropna(axis=1, how="all")


def unit_rows(study: Study) -> pd.DataFrame:
    """The values that are tested, after each row's `unit`, numbered from 1, and its `condition`."""
    design = conditions_of(study)
    labels = {"unit": design.cluster + 1, "condition": np.array(design.names, object)[design.condition]}
    return pd.DataFrame(labels).join(entry_values(study))


def _of_players(rounds: Rounds) -> dict[str, NDArray]:
    found = {name: mean_over_rounds(values) for name, values in rounds.measures()}
    if rounds.game.cycle and rounds.choices.shape[1] > 1:
        counts = tally(now(rounds.outcomes), rounds.moves)
        found["responses"] = counts / counts.sum(axis=(-2, -1), keepdims=True)
        if rounds.times is not None:
            found["slowing_after_loss"] = time_gap(rounds, LOSS, WIN)
    return found


def times_after(rounds: Rounds, outcome: int) -> NDArray:
    """(group, period - 1, player): the time of each choice that follows this outcome."""
    assert rounds.times is not None
    return np.where(now(rounds.outcomes) == outcome, following(rounds.times), np.nan)


def time_gap(rounds: Rounds, first: int, second: int) -> NDArray:
    """(group, player): how much longer she took after one outcome than after the other, within stretches of play."""
    starts = np.arange(0, rounds.choices.shape[1] - 1, STRETCH)
    (x, m), (y, n) = (
        (
            np.add.reduceat(np.nan_to_num(times), starts, 1, float),
            np.add.reduceat(~np.isnan(times), starts, 1, int),
        )
        for times in (times_after(rounds, first), times_after(rounds, second))
    )
    return np.nansum((n * x - m * y) / (m + n), axis=1) / np.nansum(m * n / (m + n), axis=1)


def _share_of(part: NDArray, whole: NDArray, design: Conditions) -> NDArray:
    """Values whose mean in a condition is its total `part` over its total `whole`, and whose spread is that ratio's.

    The mean of each unit's own share would be biased in short games, wherever a move affects the next outcome.
    """
    values = np.full(len(part), np.nan)
    for own in (
        np.flatnonzero((design.condition == each) & (whole > 0)) for each in range(len(design.names))
    ):
        if len(own):
            share, weight = part[own].sum() / whole[own].sum(), whole[own] / whole[own].sum()
            # A heavy unit pulls the share towards itself, which shrinks its own error.
            stretch = np.sqrt((1 - 1 / len(own)) / np.maximum(1 - weight, 1e-12))
            errors = (part[own] - share * whole[own]) / whole[own].mean() * stretch
            values[own] = share + errors - errors.mean()
    return values


def nash_values(study: Study) -> pd.DataFrame:
    """Shaped like `entry_values`: what Nash players would average, where the game alone says."""
    shares = ["win_rate", *RESPONSES]

    def of_rounds(rounds: Rounds) -> dict[str, NDArray]:
        game, everyone = rounds.game, np.ones((len(rounds.choices), 1))
        found = {"cycling": 0.0, "exploitability": 0.0, "slowing_after_loss": 0.0}
        with suppress(Unsupported):  # several equilibria
            if has_equal_shares(game):
                found |= dict.fromkeys(shares, 1 / 3) | {"stay": 1 / game.size}
            # A computer need not play the equilibrium, and then only a game that rotates fixes the payoff.
            if rounds.in_groups or game.rotates:
                found["payoff"] = float(game.equilibrium @ game.payoffs @ game.equilibrium)
            found["distance"] = float(nash_moments(rounds.usual_size or 0, "l1", game)[0])
        return {name: value * everyone for name, value in found.items()}

    design = conditions_of(study)
    values = {name: design.of_entries(each) for name, each in by_seat(study, of_rounds).items()}
    return pd.DataFrame(values).reindex_like(entry_values(study))
