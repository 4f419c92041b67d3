"""Runs of a model: their choices, or their distance from the centre."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.game import MISSING, Game
from rpslab.models.catalogue import ModelName
from rpslab.models.outcomes import outcomes
from rpslab.models.play_kernel import LANES, WORD, play
from rpslab.models.runs import (
    Seed,
    checked_runs,
    checked_seed,
    runs_at_once,
    seed_sequence,
    split_runs,
)
from rpslab.models.setting import Rule, Setting

if TYPE_CHECKING:
    from rpslab.study import Study

MOST_VALUES_KEPT = 2 * 10**9


class Estimate(NamedTuple):
    """Mean L1 distance and its Monte Carlo standard error, which is 0 if exact and NaN for one run."""

    mean_distance: float
    se: float


def simulate(
    model: ModelName | Setting, game: Game | None = None, *, runs: int = 1, seed: Seed = 0, **setting: Any
) -> "Study":
    """A `Study` of simulated sessions, which everything that takes people's sessions takes too.

    `model` plays `game` in so many independent `runs`. The other arguments are those of `Setting`: `a`, `players`,
    `rounds`, `matching`, `bot`, and the model's parameters by name. The same `seed` gives the same sessions.

    >>> trial = simulate("ewa", a=4, players=8, matching="random-pairs", runs=10, phi=0.8)
    >>> trial.design, trial.choices.shape
    ('pairs', (10, 100, 8))
    """
    setting |= {} if game is None else {"game": game}
    return simulate_study(
        model.replace(**setting) if isinstance(model, Setting) else Setting(model, **setting), runs, seed
    )


def simulate_choices(setting: Setting, runs: int, seed: Seed = 0) -> NDArray[np.int8]:
    """The choices of so many `runs` of a `setting`, as positions of actions shaped (run, period, player).

    They depend on the `seed` alone, and are made on the calling thread without holding the GIL.

    >>> simulate_choices(Setting("rlf2-exp", players=9, rounds=50), runs=20).shape
    (20, 50, 9)
    """
    return simulate_play(setting, runs, seed)[0]


def simulate_play(
    setting: Setting, runs: int, seed: Seed = 0
) -> tuple[NDArray[np.int8], NDArray[np.int8] | None]:
    """The choices, and those of the one opponent whom each player met, if there is just one."""
    shape = checked_runs(runs, MOST_VALUES_KEPT // setting.decisions), setting.rounds, setting.players
    choices, sequence = np.empty(shape, np.int8), seed_sequence(checked_seed(seed))
    opponents = None if setting.matching == "field" else np.empty(shape, np.int8)
    for part in split_runs(range(len(choices)), runs_at_once(setting)):
        own = slice(part.start, part.stop)
        play(
            setting,
            sequence,
            part,
            choices=choices[own],
            opponents=None if opponents is None else opponents[own],
        )
    return choices, choices[..., ::-1].copy() if opponents is None and setting.players == 2 else opponents


def simulate_rosters(
    setting: Setting, runs: int, seed: Seed = 0, variants: Sequence[Mapping[str, Any]] = ({},)
) -> NDArray[np.uint32]:
    """The runs of `simulate_choices` as the rosters of `play`, with each of these changes to the parameters."""
    shape = -(-runs // LANES), setting.rounds, -(-setting.players // WORD), setting.game.size, LANES
    rosters = np.empty((len(variants), *shape), np.uint32)
    play(setting, seed_sequence(checked_seed(seed)), range(runs), rosters=rosters, variants=variants)
    return rosters


def simulate_against(
    model: ModelName | Rule, game: Game, script: NDArray[np.int8], runs: int, seed: Seed = 0
) -> NDArray[np.int8]:
    """Choices (run, round, player) against computers whose actions are fixed beforehand, as (round, player)."""
    setting = Setting(model, game, script.shape[1], len(script), matching="computer")
    choices = np.empty((checked_runs(runs, MOST_VALUES_KEPT // script.size), *script.shape), np.int8)
    sequence, unused = seed_sequence(checked_seed(seed)), np.empty_like(choices)
    play(
        setting, sequence, range(runs), choices=choices, opponents=unused, script=np.ascontiguousarray(script)
    )
    return choices


def run_distances(setting: Setting, runs: int, seed: Seed = 0) -> NDArray[np.float64]:
    """The mean L1 distance of each of the `runs` that `simulate_choices` makes of this `setting` and `seed`.

    >>> run_distances(Setting("rlf2-exp"), runs=20).shape
    (20,)
    """
    distances = np.empty(checked_runs(runs, MOST_VALUES_KEPT // 8))
    sequence, centre = seed_sequence(checked_seed(seed)), setting.game.equilibrium
    for part in split_runs(range(len(distances)), runs_at_once(setting)):
        distances[part.start : part.stop] = play(setting, sequence, part, centre=centre).distance
    return distances / (2 * setting.game.size * setting.rounds)


def distances_by_length(
    setting: Setting, lengths: Sequence[int], runs: int, seed: Seed = 0
) -> NDArray[np.float64]:
    """(length, run): `run_distances` at each of these increasing numbers of rounds, for the cost of the last."""
    setting = setting.replace(rounds=lengths[-1])
    sequence, centre = seed_sequence(checked_seed(seed)), setting.game.equilibrium
    parts = split_runs(
        range(checked_runs(runs, MOST_VALUES_KEPT // (8 * len(lengths)))), runs_at_once(setting)
    )
    totals = np.hstack(
        [play(setting, sequence, part, centre=centre, lengths=lengths).so_far for part in parts]
    )
    return totals / (2 * setting.game.size * np.array(lengths)[:, None])


def simulate_study(
    settings: Setting | Sequence[Setting], runs: int, seed: Seed = 0, feedback: Sequence[str] | None = None
) -> "Study":
    """One study with so many independent `runs` of each of the `settings`, made from one `seed`.

    Each setting is a treatment, whose `feedback` label is by default its model's name, with whatever else tells
    it from the others. Against a computer each person is a session.

    >>> study = simulate_study([Setting("ewa", a=2), Setting("ewa", a=4)], runs=5)
    >>> study.labels["a"].value_counts().to_dict()
    {2.0: 5, 4.0: 5}
    """
    import pandas as pd

    from rpslab.study import Study
    from rpslab.treatments import describe_games

    settings = [settings] if isinstance(settings, Setting) else list(settings)
    feedback = treatment_labels(settings) if feedback is None else feedback
    if not settings or len(feedback) != len(settings):
        raise InputError("Give at least one setting, and one feedback label for each.")
    designs = {setting.matching.rpartition("-")[2] for setting in settings}
    if len(designs) > 1:
        raise InputError(
            "A study has one design: the field, pairs or a computer. Simulate the others separately."
        )
    design: Any = "pairs" if designs == {"field"} and all(s.players == 2 for s in settings) else designs.pop()
    rounds, players = max(s.rounds for s in settings), max(s.players for s in settings)
    runs = checked_runs(runs, MOST_VALUES_KEPT // (len(settings) * rounds * players))
    sessions = [runs * (s.players if design == "computer" else 1) for s in settings]
    shape = 1 if design == "field" else 2, sum(sessions), rounds, 1 if design == "computer" else players
    arrays = np.full(shape, MISSING, np.int8)
    for number, setting in enumerate(settings):
        first, played = sum(sessions[:number]), simulate_play(setting, runs, (*checked_seed(seed), number))
        for array, each in zip(arrays, (each for each in played if each is not None), strict=False):
            own = each.mT.reshape(-1, setting.rounds, 1) if design == "computer" else each
            array[first : first + sessions[number], : setting.rounds, : setting.players] = own
    games, description = describe_games([setting.game for setting in settings])
    labels = {
        "session": [f"sim-{number + 1:0{len(str(shape[1]))}}" for number in range(shape[1])],
        "group": "1",
        "feedback": np.repeat(feedback, sessions),
        **{column: np.repeat(values, sessions) for column, values in games.items()},
    }
    opponents = None if design == "field" else arrays[1]
    return Study(
        arrays[0],
        pd.DataFrame(labels),
        "stand-in",
        design,
        opponents,
        title="Simulated sessions",
        **description,
    )


def treatment_labels(settings: Sequence[Setting]) -> list[str]:
    """Each one's model, and what differs among those of that model apart from the game."""

    def described(setting: Setting) -> dict[str, Any]:
        told: dict[str, Any] = {
            "players": setting.players,
            "rounds": setting.rounds,
            "matching": setting.matching,
            **setting.values,
        }
        if setting.bot:
            told |= {"bot": setting.bot.record.name} | {
                f"bot.{key}": x for key, x in setting.bot.values.items()
            }
        return {name: f"{x:.12g}" if isinstance(x, float) else str(x) for name, x in told.items()}

    told, seen = list(map(described, settings)), defaultdict(set)
    for setting, own in zip(settings, told, strict=True):
        for name, value in own.items():
            seen[setting.model, name].add(value)
    return [
        " ".join(
            [setting.model, *(f"{name}={x}" for name, x in own.items() if len(seen[setting.model, name]) > 1)]
        )
        for setting, own in zip(settings, told, strict=True)
    ]


def mean_distance(
    setting: Setting,
    runs: int = 100_000,
    seed: Seed = 0,
    *,
    stationary: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: str | None = None,
) -> Estimate:
    """A `setting`'s L1 distance from the equilibrium, averaged over rounds and `runs`, with its standard error.

    It takes constant memory, and the same `seed` gives the same result on any number of `workers` (by default
    all cores) or on the Dask cluster at `scheduler`. `progress` labels a progress bar. Wright-Fisher playing the
    field in a game of three actions is solved for its stationary law; `stationary=False` plays it instead.

    >>> mean, se = mean_distance(Setting("nash"), runs=10_000)
    >>> round(mean, 1)
    1.9
    """
    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    return Estimate(*outcomes([setting], runs, seed, stationary=stationary, **where)[0][:2])
