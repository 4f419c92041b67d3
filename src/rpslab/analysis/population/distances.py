"""Mean distances from the centre, each period judged against the Nash law of those who chose in it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from rpslab.analysis.nash import (
    METRICS,
    NORMAL_QUANTILE,
    distance_name,
    mean_l1_law,
    nash_moments,
    nash_table,
    normal_interval,
)
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.states import centre_of, l1_distance, smallest_l1
from rpslab.study import Study


def average_distance(states: NDArray, metric: str = "l1", game: Game | None = None) -> NDArray:
    """The mean distance (...) of states (..., period, action) over the periods in which somebody chose."""
    played = states.any(axis=-1)
    with np.errstate(invalid="ignore"):
        return (METRICS[metric](states, game) * played).sum(axis=-1) / played.sum(axis=-1)


def standardised_distance(states: NDArray, metric: str = "l1", game: Game | None = None) -> NDArray:
    """Each period's distance in standard deviations from its Nash mean; NaN where Nash play cannot vary."""
    return _standardised(METRICS[metric](states, game), *nash_moments(states.sum(axis=-1), metric, game))


def _standardised(values: NDArray, mean: NDArray, variance: NDArray) -> NDArray:
    return (values - mean) / np.sqrt(np.where(variance > 0, variance, np.nan))


def after_centre(states: NDArray, game: Game | None = None) -> NDArray:
    """Which periods follow the first with the smallest L1 that its players could attain."""
    # A lone player is always as near as can be, which is not a group reaching the centre.
    players = states.sum(axis=-1)
    hit = (l1_distance(states, game) <= smallest_l1(players, game) + 1e-9) & (players > 1)
    return np.cumsum(hit, axis=-1) - hit > 0


def last_half(states: NDArray, game: Game | None = None) -> NDArray:
    """Which periods are in the second half of those played, in any `game`. The middle one of an odd number is."""
    played = np.cumsum(states.any(axis=-1), axis=-1)
    return played > played[..., -1:] // 2


def states_by_game(study: Study) -> Iterator[tuple[NDArray, Game, NDArray]]:
    """Sets of groups of like shape that played one game: their positions, the game, and their unpadded states."""
    for groups, part in study.parts():
        for game, rows in part.by_game():
            yield groups[rows], game, part.states[rows, :, : game.size]


def distance_table(study: Study, keep: Callable[[NDArray, Game], NDArray] | None = None) -> pd.DataFrame:
    """Table S1: a row for each session, then one for its treatment, which is marked `pooled`.

    `keep` picks the periods to use: it makes a mask (group, period) of states and their game. A treatment's row
    has the `session` "all" or, if a session has that name, "all sessions".

    Each metric has its mean, its Nash mean and interval (`_nash`, `_low`, `_high`), the `_side` of the
    interval on which it falls (-1, 0 or 1), and its mean standardised value (`_standardised`). L1 also has
    its exact interval and p-value. Sessions with no period kept are left out. A study of other games than
    the usual one also gets the mean number of `players` in a period.
    """
    return _distance_table(study, keep).copy()


@lru_cache(maxsize=3)  # a study's tables, figures and tests rest on three of these
def _distance_table(study: Study, keep: Callable[[NDArray, Game], NDArray] | None) -> pd.DataFrame:
    study.require_groups()
    parts = [
        _sums(states if keep is None else states * keep(states, game)[..., None], game).set_axis(groups)
        for groups, game, states in states_by_game(study)
    ]
    treatment = study.treatment_columns
    sums = study.labels[[*treatment, "session"]].reset_index(drop=True).join(pd.concat(parts))
    sums = sums[sums["periods"] > 0]
    if sums.empty:
        raise Unsupported("No session has such a period.")
    names, whole = set(study.labels["session"]), "all"
    while whole in names:
        whole += " sessions"
    sessions = (
        sums.groupby([*treatment, "session"], sort=False, dropna=False).sum().reset_index().assign(sessions=1)
    )
    treatments = sessions.drop(columns="session").groupby(treatment, dropna=False).sum().reset_index()
    rows = pd.concat([sessions.assign(pooled=False), treatments.assign(session=whole, pooled=True)])
    return _means(rows.sort_values(["feedback", treatment[-1]], kind="stable").reset_index(drop=True), study)


def _sums(states: NDArray, game: Game) -> pd.DataFrame:
    """What adds up over periods, for each group. Whole-number columns count the periods of that size."""
    players = states.sum(axis=-1)
    played = players > 0
    sums: dict[str | int, NDArray] = {"periods": played.sum(axis=-1)}
    sums["choices"] = players.sum(axis=-1)
    for metric, distance in METRICS.items():
        mean, variance = nash_moments(players, metric, game)
        values = distance(states, game)
        sums[metric] = (values * played).sum(axis=-1)
        sums[f"{metric}_nash"], sums[f"{metric}_variance"] = mean.sum(axis=-1), variance.sum(axis=-1)
        sums[f"{metric}_standardised"] = np.nansum(_standardised(values, mean, variance), axis=-1)
        sums[f"{metric}_varying"] = (variance > 0).sum(axis=-1)
    return pd.DataFrame(
        sums | {int(size): (players == size).sum(axis=-1) for size in np.unique(players[played])}
    )


@np.errstate(invalid="ignore")  # where Nash play cannot vary, nothing is standardised
def _means(rows: pd.DataFrame, study: Study) -> pd.DataFrame:
    sums: dict[Any, NDArray] = {name: column.to_numpy() for name, column in rows.items()}
    periods = sums["periods"]
    table: dict[str, Any] = {key: rows[key] for key in [*study.treatment_columns, "session"]}
    table |= {metric: sums[metric] / periods for metric in METRICS}
    table |= {key: sums[key] for key in ("pooled", "sessions", "periods")}
    if study.games:
        table["players"] = sums["choices"] / periods
    for metric in METRICS:
        nash = sums[f"{metric}_nash"] / periods
        low, high = normal_interval(nash, sums[f"{metric}_variance"] / periods, periods)
        table |= {f"{metric}_nash": nash, f"{metric}_low": low, f"{metric}_high": high}
        table[f"{metric}_side"] = side(table[metric], low, high)
        table[f"{metric}_standardised"] = sums[f"{metric}_standardised"] / sums[f"{metric}_varying"]
    sizes = [column for column in sums if not isinstance(column, str)]
    exact = []
    games = rows["game"].map(study.games) if study.games else [None] * len(rows)
    for counts, l1, game in zip(rows[sizes].to_numpy(int).tolist(), table["l1"], games, strict=True):
        law = mean_l1_law({size: count for size, count in zip(sizes, counts, strict=True) if count}, game)
        exact.append((*law.interval(), law.p_value(l1)))
    table["l1_exact_low"], table["l1_exact_high"], table["l1_exact_p"] = np.transpose(exact)
    table["l1_exact_side"] = side(table["l1"], table["l1_exact_low"], table["l1_exact_high"])
    return pd.DataFrame(table)


def side(value: NDArray, low: NDArray | float, high: NDArray | float) -> NDArray:
    """-1 below an interval, 1 above it, and 0 within it or on its ends."""
    rounding = np.minimum(1e-12, 1e-9 * np.abs(high))  # a large group's likelihood is itself tiny
    return 1 * (value > high + rounding) - 1 * (value < low - rounding)


def outward_sign(metric: str) -> int:
    """1 if the metric grows away from the centre, and -1 if it shrinks."""
    return -1 if distance_name(metric) == "likelihood" else 1


def nash_test(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """For each row of a distance table: Nash players' `low` and `high`, the `p`, and whether it is `outward` of them.

    That is 1 further out, -1 nearer and 0 within. The test is exact for L1, and normal for the other metrics.
    """
    sign = outward_sign(metric)
    if metric == "l1":
        exact = table[[f"l1_exact_{part}" for part in ("low", "high", "p", "side")]]
        return exact.set_axis(["low", "high", "p", "outward"], axis=1)
    low, high, nash, outside = (table[f"{metric}_{end}"] for end in ("low", "high", "nash", "side"))
    errors = (table[metric] - nash).abs() / (high - nash) * NORMAL_QUANTILE
    return pd.DataFrame(
        {"low": low, "high": high, "p": 2 * ndtr(-errors.fillna(0)), "outward": sign * outside}
    )


def distances_after_centre(study: Study) -> pd.DataFrame:
    """Figure S1's table. Raises `Unsupported` if most sessions have no period after reaching the centre."""
    study.require_groups()
    reached = np.zeros(len(study.labels), bool)
    for groups, game, states in states_by_game(study):
        reached[groups] = (after_centre(states, game) & states.any(axis=-1)).any(axis=-1)
    sessions = study.labels["session"]
    total, kept = sessions.nunique(), sessions[reached].nunique()
    if 2 * kept < total:
        raise Unsupported(
            f"Most sessions ({total - kept} of {total}) never reached the centre before their last period, "
            "so the periods after it would not speak for the study."
        )
    return distance_table(study, after_centre)


def distances_in_last_half(study: Study) -> pd.DataFrame:
    """Figure S2's table."""
    return distance_table(study, last_half)


def has_mixed_sizes(study: Study) -> bool:
    """Whether the number who chose differs between periods or groups."""
    return len(np.unique(study.played_states.sum(axis=-1))) > 1


def has_mixed_equilibria(study: Study) -> bool:
    """Whether the games' equilibria differ by more than the names of their actions."""
    shares = (centre_of(game).shares for game in study.games.values())
    return len({tuple(np.sort(each[each > 0]).round(9)) for each in shares}) > 1


def has_mixed_laws(study: Study) -> bool:
    """Whether Nash players would stray further in some periods than in others, so that distances are standardised."""
    return has_mixed_sizes(study) or has_mixed_equilibria(study)


def usual_size(study: Study) -> int:
    """The number who chose in most periods."""
    return int(np.bincount(study.played_states.sum(axis=-1)).argmax())


def comparable_sessions(study: Study, distances: pd.DataFrame) -> pd.DataFrame:
    """The sessions of a distance table, with each metric on a `scale` on which they can be compared.

    With one Nash law that is "raw", and otherwise "standardised". A pure equilibrium has no standard deviation, so
    there L1 and L2 are then taken "per player". `_noise` is a mean's standard deviation under Nash play.
    """
    sessions = distances[~distances["pooled"]]
    if not has_mixed_laws(study):
        reach = {metric: sessions[f"{metric}_high"] - sessions[f"{metric}_nash"] for metric in METRICS}
        return sessions.assign(
            scale="raw", **{f"{metric}_noise": reach[metric] / NORMAL_QUANTILE for metric in METRICS}
        )
    pure, columns = sessions["l1_nash"] == 0, {}
    for metric in METRICS:
        columns[metric] = sessions[f"{metric}_standardised"].mask(
            pure, sessions[metric] / sessions.get("players", 1)
        )
        columns[f"{metric}_noise"] = (sessions["periods"] ** -0.5).mask(pure, 0)
    return sessions.assign(scale=np.where(pure, "per player", "standardised"), **columns)


def session_bars(
    study: Study, distances: pd.DataFrame, metric: str = "l1"
) -> tuple[pd.DataFrame, float | None, str]:
    """For Figure 4A: the sessions on one scale, the Nash mean on that scale, and its name.

    A pure equilibrium shares no scale with a mixed one. Then distances stay as they are, with no one Nash mean.
    """
    sessions, name = comparable_sessions(study, distances), distance_name(metric)
    scale, *others = sessions["scale"].unique()
    if others or (scale == "per player" and metric == "likelihood"):
        return distances[~distances["pooled"]], None, f"mean {name}"
    if scale == "standardised":
        return sessions, 0.0, f"standardised {name}"
    return (
        sessions,
        float(sessions[f"{metric}_nash"].iloc[0]),
        f"mean {name}" + " per player" * (scale == "per player"),
    )


def nash_intervals(study: Study) -> pd.DataFrame:
    """The `nash_table` of the study's `interval_designs`, for each `game` if it has other games than the usual one."""
    if not study.games:
        return nash_table(interval_designs(study))
    tables = {
        name: nash_table(interval_designs(study.select(rows)), study.games[str(name)])
        for name, rows in study.labels.groupby("game").indices.items()
    }
    return pd.concat(tables, names=["game"]).reset_index("game").reset_index(drop=True)


def interval_designs(study: Study) -> list[tuple[int, int]]:
    """(players, periods) of a typical session and of a typical treatment, for each group size."""
    study.require_groups()
    treatment = study.treatment_columns
    groups = study.labels.assign(players=study.sizes, periods=study.lengths)
    lengths = groups.groupby(["players", *treatment, "session"], dropna=False)["periods"].sum()
    sessions = lengths.groupby("players").quantile(0.5, interpolation="lower")
    treatments = (
        lengths.groupby(["players", *treatment], dropna=False)
        .sum()
        .groupby("players")
        .quantile(0.5, interpolation="lower")
    )
    return sorted(
        {(int(players), int(periods)) for part in (sessions, treatments) for players, periods in part.items()}
    )
