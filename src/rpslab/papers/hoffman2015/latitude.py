"""Which features of Figures S3 to S6 the print fixes, and which it leaves free.

A feature is measured on several stand-ins, which all give the printed numbers, and on untuned play. Its *latitude* is
its standard deviation among the first over that among the second.
"""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rpslab.analysis.population.dynamics import WINDOW
from rpslab.errors import InputError
from rpslab.models.simulate import simulate_choices
from rpslab.papers.hoffman2015.design import PERIODS, SEED, SESSIONS, TREATMENTS
from rpslab.papers.hoffman2015.family import random_setting
from rpslab.papers.hoffman2015.stand_in import found
from rpslab.runtime.cache import cached
from rpslab.runtime.parallel import run_tasks
from rpslab.states import count_choices, from_centre, l1_distance, turning_angle

UNTUNED_STUDIES, LAST_PERIODS, FEWEST_STAND_INS = 60, 10, 3
#: A latitude below the first counts as fixed, and one above the second as free.
FIXED, FREE = 0.2, 0.5


def features(choices: NDArray) -> dict[tuple[str, str], NDArray]:
    """By figure and name, from (..., treatment, session, period, player): a value for each session or treatment."""
    states = count_choices(choices)
    distance, centred = l1_distance(states), from_centre(states)
    rock = sliding_window_view(states[..., 0], WINDOW, axis=-1).mean(axis=-1)
    smooth = sliding_window_view(distance, WINDOW, axis=-1).mean(axis=-1)
    trend = distance[..., PERIODS // 2 :].mean(axis=-1) - distance[..., : PERIODS // 2].mean(axis=-1)
    before, after = centred[..., :-1, :], centred[..., 1:, :]
    kept = (before * after).sum(axis=(-3, -2, -1)) / (before**2).sum(axis=(-3, -2, -1))
    angles = turning_angle(states[..., :-1, :], states[..., 1:, :])
    return {
        ("S3", "rock players in the last ten periods"): states[..., -LAST_PERIODS:, 0].mean(axis=-1),
        ("S3", "distance in the last ten periods"): distance[..., -LAST_PERIODS:].mean(axis=-1),
        ("S4", "period of rock's highest peak"): rock.argmax(axis=-1) + WINDOW,
        ("S4", "size of rock's swings, in players"): rock.std(axis=-1),
        ("S5", "a session's mean distance"): distance.mean(axis=-1),
        ("S5", "a treatment's change in distance between halves"): trend.mean(axis=-1),
        ("S5", "a session's change in distance between halves"): trend,
        ("S5", "period of the greatest distance"): smooth.argmax(axis=-1) + WINDOW,
        ("S6", "share of a displacement left a period later"): kept,
        ("S6", "counterclockwise turns in 100 periods"): 100 * angles.mean(axis=(-2, -1)) / (2 * np.pi),
    }


@cached
def untuned_play(studies: int) -> NDArray:
    """(study, treatment, session, period, player). Each treatment is played by one random setting of the family."""
    random = np.random.default_rng(SEED)
    return np.array(
        [
            [
                simulate_choices(random_setting(a, random), SESSIONS, int(random.integers(2**32)))
                for _, a in TREATMENTS
            ]
            for _ in range(studies)
        ]
    )


def several_stand_ins(count: int) -> tuple[NDArray, NDArray]:
    """The choices as found and as the search began, of those of so many seeds that meet every printed number."""
    if count < FEWEST_STAND_INS:
        raise InputError(f"stand_ins must be at least {FEWEST_STAND_INS} to show a spread, not {count}.")
    results = run_tasks(found, range(SEED, SEED + count), progress="Stand-ins")
    met = [each for each in results if not each.missed]
    return np.array([each.choices for each in met]), np.array([each.start for each in met])


def latitude_table(stand_ins: NDArray, starts: NDArray, untuned: NDArray) -> pd.DataFrame:
    """For each feature, the standard deviation between studies of each kind, and what the print does to it.

    Variances are averaged over sessions or treatments. `latitude_start` is the latitude before the search changed a
    choice.
    """
    kinds = {"sd_stand_ins": stand_ins, "sd_starts": starts, "sd_untuned": untuned}
    table = pd.DataFrame(
        {
            kind: {
                name: np.sqrt(values.var(axis=0, ddof=1).mean()) for name, values in features(play).items()
            }
            for kind, play in kinds.items()
        }
    )
    latitude = table["sd_stand_ins"] / table["sd_untuned"]
    table = table.assign(
        latitude=latitude,
        latitude_start=table["sd_starts"] / table["sd_untuned"],
        status=np.select([latitude < FIXED, latitude > FREE], ["fixed", "free"], "narrowed"),
    )
    return table.rename_axis(["figure", "feature"]).reset_index()


def turn_ranges(stand_ins: NDArray) -> pd.DataFrame:
    """For each treatment, the `least` and `most` counterclockwise turns in 100 periods that any stand-in makes."""
    turns = features(stand_ins)["S6", "counterclockwise turns in 100 periods"]
    table = pd.DataFrame(TREATMENTS, columns=["feedback", "a"])
    return table.assign(least=turns.min(axis=0), most=turns.max(axis=0))
