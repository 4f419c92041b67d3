"""Runs of a model: their choices, or their distance from the centre.

Run number i depends only on the setting, the seed and i: not on how many runs there are, on the workers, or
on which function here plays it. Two settings with the same seed share their random numbers, which smooths a
sweep. For independent samples give each its own seed, such as `(seed, treatment, chunk)`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from math import nan, sqrt
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import InputError, Unsupported, checked_number
from rpslab.game import MISSING, Game
from rpslab.models.catalogue import ModelName
from rpslab.models.play_kernel import LANES, WORD, play
from rpslab.models.recording import record
from rpslab.models.rules import wright_fisher
from rpslab.models.setting import Rule, Setting
from rpslab.models.stationary import MOST_PLAYERS, MOST_PLAYERS_UNFOLDED
from rpslab.runtime.parallel import run_tasks
from rpslab.states import all_states

if TYPE_CHECKING:
    from rpslab.study import Study

Seed = int | tuple[int, ...]
MOST_RUNS = 10**10
MOST_VALUES_KEPT = 2 * 10**9
MOST_DECISIONS = 10**14
#: A task takes about a tenth of a second, and is what an interrupted job can lose.
DECISIONS_A_TASK = 2**27
#: No more, or the sums of squares in `_sums` could overflow.
RUNS_AT_ONCE = 2**15
#: Totals are summed as whole numbers of this part of their unit, so that any split gives the same result.
GRAIN = 2**-14


class Estimate(NamedTuple):
    """Mean L1 distance and its Monte Carlo standard error, which is 0 if exact and NaN for one run."""

    mean_distance: float
    se: float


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
    shape = _checked_runs(runs, MOST_VALUES_KEPT // setting.decisions), setting.rounds, setting.players
    choices, sequence = np.empty(shape, np.int8), _sequence(_checked_seed(seed))
    opponents = None if setting.matching == "field" else np.empty(shape, np.int8)
    for part in _split(range(len(choices)), _runs_at_once(setting)):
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
    play(setting, _sequence(_checked_seed(seed)), range(runs), rosters=rosters, variants=variants)
    return rosters


def simulate_against(
    model: ModelName | Rule, game: Game, script: NDArray[np.int8], runs: int, seed: Seed = 0
) -> NDArray[np.int8]:
    """Choices (run, round, player) against computers whose actions are fixed beforehand, as (round, player)."""
    setting = Setting(model, game, script.shape[1], len(script), matching="computer")
    choices = np.empty((_checked_runs(runs, MOST_VALUES_KEPT // script.size), *script.shape), np.int8)
    sequence, unused = _sequence(_checked_seed(seed)), np.empty_like(choices)
    play(
        setting, sequence, range(runs), choices=choices, opponents=unused, script=np.ascontiguousarray(script)
    )
    return choices


def run_distances(setting: Setting, runs: int, seed: Seed = 0) -> NDArray[np.float64]:
    """The mean L1 distance of each of the `runs` that `simulate_choices` makes of this `setting` and `seed`.

    >>> run_distances(Setting("rlf2-exp"), runs=20).shape
    (20,)
    """
    distances = np.empty(_checked_runs(runs, MOST_VALUES_KEPT // 8))
    sequence, centre = _sequence(_checked_seed(seed)), setting.game.equilibrium
    for part in _split(range(len(distances)), _runs_at_once(setting)):
        distances[part.start : part.stop] = play(setting, sequence, part, centre=centre).distance
    return distances / (2 * setting.game.size * setting.rounds)


def distances_by_length(
    setting: Setting, lengths: Sequence[int], runs: int, seed: Seed = 0
) -> NDArray[np.float64]:
    """(length, run): `run_distances` at each of these increasing numbers of rounds, for the cost of the last."""
    setting = setting.replace(rounds=lengths[-1])
    sequence, centre = _sequence(_checked_seed(seed)), setting.game.equilibrium
    parts = _split(range(_checked_runs(runs, MOST_VALUES_KEPT // (8 * len(lengths)))), _runs_at_once(setting))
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
    runs = _checked_runs(runs, MOST_VALUES_KEPT // (len(settings) * rounds * players))
    sessions = [runs * (s.players if design == "computer" else 1) for s in settings]
    shape = 1 if design == "field" else 2, sum(sessions), rounds, 1 if design == "computer" else players
    arrays = np.full(shape, MISSING, np.int8)
    for number, setting in enumerate(settings):
        first, played = sum(sessions[:number]), simulate_play(setting, runs, (*_checked_seed(seed), number))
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
    runs, seed = _checked_runs(runs, MOST_RUNS), _checked_seed(seed)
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
        for part in (_split(range(runs), _runs_making(size, setting)) if setting in played else [None])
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
    setting, sequence, centre = task.setting, _sequence(task.seed), _centre(task.setting)
    if task.runs is None:
        return _long_run(setting)
    found: list[int] = []
    for part in _split(task.runs, RUNS_AT_ONCE):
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


def _split(runs: range, size: int) -> list[range]:
    return [runs[start : start + size] for start in range(0, len(runs), size)]


def _runs_making(decisions: int, setting: Setting) -> int:
    return LANES * max(1, decisions // (LANES * setting.decisions))


def _runs_at_once(setting: Setting) -> int:
    """Few enough that their seeds stay in the processor's cache, and that Ctrl-C is soon heard."""
    return min(RUNS_AT_ONCE, _runs_making(DECISIONS_A_TASK, setting))


def _checked_runs(runs: int, most: int) -> int:
    return int(checked_number("runs", runs, 1, most, whole=True))


def _checked_seed(seed: Seed) -> tuple[int, ...]:
    parts = seed if isinstance(seed, tuple) else (seed,)
    if not parts or not all(isinstance(part, Integral) and part >= 0 for part in parts):
        raise InputError(f"seed must be a whole number from 0 up, or a tuple of them, not {seed!r}.")
    return tuple(map(int, parts))


def _sequence(seed: tuple[int, ...]) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed[0], spawn_key=seed[1:])
