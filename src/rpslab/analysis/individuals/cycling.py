"""How fast groups circle the equilibrium, from each action to the one that beats it, and what two chains say."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.individuals import responses
from rpslab.analysis.individuals.cyclic_games import in_cycle
from rpslab.analysis.population.dynamics import state_steps
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.models import conditional_response
from rpslab.models.circulation import require_orbit
from rpslab.models.logit_chain import calibrate_logit, logit_long_run
from rpslab.states import turning_angle
from rpslab.stats.means import NO_VARIANCE, cluster_means, student_margin, student_p, t_test
from rpslab.study import Study

#: Fewer steps than this give a session no interval.
FEWEST_STEPS = 10


def turns(states: NDArray) -> NDArray:
    """(..., period - 1): each step's share of a full turn in the usual game; NaN if either period is empty."""
    before, after = states[..., :-1, :], states[..., 1:, :]
    observed = before.any(axis=-1) & after.any(axis=-1)
    return np.where(observed, turning_angle(before, after) / (2 * np.pi), np.nan)


@lru_cache(maxsize=1)  # several tables in a row are made from one study
def step_turns(study: Study) -> tuple[NDArray, NDArray, NDArray]:
    """The group, the period and the share of a full turn of every step, in a study that is `in_cycle`."""
    group, period, before, after = state_steps(study)
    angle = np.zeros(len(group))
    for game, groups in study.by_game():
        steps = np.isin(group, groups)
        angle[steps] = turning_angle(before[steps], after[steps], game)
    return group, period, angle / (2 * np.pi)


def circling(study: Study) -> Study:
    """The groups that could circle an equilibrium, `in_cycle`."""
    study.require_groups()
    return in_cycle(study, require_orbit)


def cycling(study: Study) -> pd.DataFrame:
    """Each session's mean turn a period, with a 95% interval that allows for dependence between its periods.

    The variance is that of Newey and West, over floor(sqrt(T)) lags for T steps, and the interval uses t with
    1.5 T / (lags + 1) degrees of freedom, which is what that estimator is worth.
    """
    study = circling(study)
    keys = ["session", *study.treatment_columns]
    table = study.labels[keys].drop_duplicates(ignore_index=True)
    group, period, turn = step_turns(study)
    session = study.labels.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()[group]
    # The sessions' periods are laid end to end, far enough apart that no lag joins two sessions.
    spans = np.ones(len(table), int)
    np.maximum.at(spans, session, period + 1)
    spans += np.sqrt(spans).astype(int)
    starts = np.cumsum(spans) - spans
    total, count = (np.bincount(starts[session] + period, each, spans.sum()) for each in (turn, None))
    steps, periods = np.add.reduceat(count, starts), np.add.reduceat(count > 0, starts)
    lags = np.sqrt(periods).astype(int)
    with np.errstate(divide="ignore", invalid="ignore"):
        frequency = np.add.reduceat(total, starts) / steps
        residuals = total - np.nan_to_num(frequency).repeat(spans) * count
        variance = np.add.reduceat(np.square(residuals), starts)
        for lag in range(1, lags.max() + 1):
            weight = np.maximum(1 - lag / (lags + 1), 0)
            variance += 2 * weight * np.add.reduceat(residuals * np.roll(residuals, -lag), starts)
        variance *= periods / (periods - lags - 1)  # centring the turns shrinks every covariance
        se = np.sqrt(np.where((periods >= FEWEST_STEPS) & (variance > NO_VARIANCE), variance, np.nan)) / steps
    freedom = 1.5 * periods / (lags + 1)
    margin = student_margin(se, freedom)
    table = table.assign(frequency=frequency, se=se, low=frequency - margin, high=frequency + margin)
    return table[["session", "frequency", "se", "low", "high", *study.treatment_columns]].assign(
        steps=steps.astype(int), p=student_p(frequency / se, freedom)
    )


def _kinds(study: Study) -> Iterator[tuple[dict, NDArray]]:
    """Each treatment and group size, with its measured frequency over sessions and its groups."""
    (group, _, turn), clusters = step_turns(study), study.clusters
    by_group = [np.bincount(group, each, len(clusters)) for each in (turn, None)]
    kinds = study.labels.assign(players=study.sizes).groupby(
        ["feedback", "game" if study.games else "a", "players"]
    )
    for (*_, players), groups in sorted(kinds.indices.items()):
        total, count = (np.bincount(clusters[groups], each[groups]) for each in by_group)
        with np.errstate(invalid="ignore"):
            mean = t_test(total / count)
        row = study.labels[study.treatment_columns].iloc[groups[0]].to_dict()
        row |= {"players": int(players), "sessions": int(mean.units)}
        measured = {
            "frequency": mean.estimate,
            "se": mean.se,
            "low": mean.low,
            "high": mean.high,
            "p": mean.p,
        }
        yield row | {name: float(value) for name, value in measured.items()}, groups


def cycling_by_treatment(study: Study) -> pd.DataFrame:
    """The mean over sessions, beside the conditional-response chain's prediction from the same players' moves."""
    study, rows = circling(study), []
    for row, groups in _kinds(study):
        try:
            kind = study.select(groups)
            rows.append(row | _predicted(responses.pooled_counts(kind), row["players"], kind.game))
        except Unsupported as reason:
            rows.append(row | {"note": str(reason)})
    return pd.DataFrame(rows, columns=[*row, "predicted", "predicted_ties", "note"])


def _predicted(counts: NDArray, players: int, game: Game) -> dict[str, object]:
    if not counts.any(axis=-1).all():
        raise Unsupported("Some outcome was never followed by a move, so the rule is not known.")
    chain = conditional_response.predict(responses.shares(counts), players, game)
    if np.isnan(chain.frequency):
        raise Unsupported("Under the players' rule the long run depends on the first period.")
    return {"predicted": float(chain.frequency), "predicted_ties": float(chain.ties), "note": ""}


def logit_calibration(study: Study) -> pd.DataFrame:
    """The beta that matches each measured frequency, and the share of stays, to which it was not matched."""
    study, rows = circling(study), []
    for row, groups in _kinds(study):
        kind = study.select(groups)
        moves = kind.per_group(lambda part: responses.tally(responses.moves(part.choices)).sum(axis=1))
        stays = t_test(cluster_means(responses.shares(moves)[:, 0], study.clusters[groups]))
        row = {name: row[name] for name in (*study.treatment_columns, "players", "frequency")}
        row |= {
            "stays": float(stays.estimate),
            "stays_low": float(stays.low),
            "stays_high": float(stays.high),
        }
        try:
            beta = calibrate_logit(row["frequency"], row["players"], kind.game)
            predicted = logit_long_run(beta, row["players"], kind.game).stays
            rows.append(row | {"beta": beta, "predicted_stays": predicted, "note": ""})
        except Unsupported as reason:
            rows.append(row | {"note": str(reason)})
    return pd.DataFrame(rows, columns=[*row, "beta", "predicted_stays", "note"])
