"""How play changes over the periods of a condition: curves, and straight-line trends."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.conditions.comparison import differences_of, means_of
from rpslab.analysis.conditions.design import conditions_of
from rpslab.analysis.conditions.measures import MEASURES
from rpslab.analysis.conditions.rounds import Rounds, by_seat, mean_over_rounds
from rpslab.errors import Unsupported
from rpslab.study import Study

MOST_STRETCHES, FEWEST_ROUNDS = 10, 3


@lru_cache(maxsize=1)
def usual_rounds(study: Study) -> NDArray:
    """For each condition, how many periods its median player had."""
    design = conditions_of(study)
    last = by_seat(study, lambda own: {"last": (own.number[..., None] * (own.choices >= 0)).max(axis=1)})
    rounds = pd.Series(last["last"] + 1).groupby(design.condition[design.entry]).quantile(0.5, "higher")
    if rounds.max() < FEWEST_ROUNDS:
        raise Unsupported(f"A change over time needs at least {FEWEST_ROUNDS} periods in a condition.")
    return rounds.to_numpy(int)


def learning_curves(study: Study) -> pd.DataFrame:
    """Each measure's mean and 95% interval in each condition, in up to ten stretches of equal length.

    Periods are counted from the start of the condition, through all its blocks.
    """
    return _learning_curves(study).copy()


@lru_cache(maxsize=1)
def _learning_curves(study: Study) -> pd.DataFrame:
    design, longest = conditions_of(study), usual_rounds(study).max()
    width = -(-longest // MOST_STRETCHES)
    starts = np.arange(0, longest, width)

    def by_stretch(rounds: Rounds) -> dict[str, NDArray]:
        stretch = np.where(rounds.number < longest, rounds.number // width, -1)
        member = (stretch[..., None] == np.arange(len(starts))).astype(np.float32)
        return {
            name: (np.nan_to_num(values).mT @ member) / ((~np.isnan(values)).mT @ member)
            for name, values in rounds.measures()
        }

    seats = by_seat(study, by_stretch)
    names = [name for name in MEASURES if name in seats]
    means = means_of(design, pd.DataFrame(np.hstack([design.of_entries(seats[name]) for name in names])))
    measure, stretch = np.divmod(means["measure"].to_numpy(int), len(starts))
    means = means.assign(
        measure=[names[each] for each in measure],
        first_round=starts[stretch] + 1,
        last_round=np.minimum(starts[stretch] + width, longest),
    )
    return means[["measure", "condition", "first_round", "last_round", "mean", "lower", "upper", "units"]]


@lru_cache(maxsize=1)
def entry_slopes(study: Study) -> pd.DataFrame:
    """Each entry's mean slope a period. Somebody who left before half-way has too wild a slope to count."""
    design = conditions_of(study)
    fewest = np.maximum(usual_rounds(study) / 2 - 1, FEWEST_ROUNDS - 1)[design.condition[design.entry]]

    def fitted(rounds: Rounds) -> dict[str, NDArray]:
        lines = {}
        for name, values in rounds.measures():
            time = np.where(np.isnan(values), np.nan, rounds.number[..., None])
            time -= mean_over_rounds(time)[:, None]
            slope = np.nansum(time * values, axis=1) / np.nansum(np.square(time), axis=1)
            span = np.fmax.reduce(time, axis=1) - np.fmin.reduce(time, axis=1)
            lines[name] = np.stack([slope, span], axis=-1)
        return lines

    seats = by_seat(study, fitted)
    return pd.DataFrame(
        {
            name: design.of_entries(np.where(seats[name][:, 1] >= fewest - 1e-9, seats[name][:, 0], np.nan))
            for name in MEASURES
            if name in seats
        }
    )


def trends(study: Study) -> pd.DataFrame:
    """Each measure's `change` from a condition's first period to its last, along a straight line, tested against 0."""
    design, rounds = conditions_of(study), usual_rounds(study)
    changes = entry_slopes(study).mul(rounds[design.condition] - 1, axis=0)
    table = means_of(design, changes).rename(columns={"mean": "change"})
    table.insert(2, "rounds", table["condition"].map(dict(zip(design.names, rounds, strict=True))))
    return table


def trend_differences(study: Study) -> pd.DataFrame:
    """As `conditions`, for the change over so many `rounds`: those of the shortest condition that has a trend."""
    design = conditions_of(study)
    design.pairs()
    lengths = usual_rounds(study)
    rounds = lengths[lengths >= FEWEST_ROUNDS].min()
    return differences_of(design, entry_slopes(study) * (rounds - 1)).assign(rounds=rounds)
