"""Many simulated experiments of each design, tested at several numbers of sessions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.planning.experiments import simulate_experiments
from rpslab.analysis.planning.growing_tests import TESTS
from rpslab.analysis.planning.measures import fair_measure
from rpslab.analysis.planning.plan import Plan
from rpslab.errors import Unsupported
from rpslab.models.setting import Setting
from rpslab.runtime.parallel import run_tasks

MOST_DECISIONS = 10**12
MOST_DECISIONS_A_SESSION = 10**7
EXPERIMENTS_A_TASK = 256
#: Sessions in each treatment, for each experiment, from which the effect is measured.
PILOT_SESSIONS = 16
#: For the size, an experiment's first treatment is set against that of so many others. Two make it about as precise
#: as simulating that treatment again would.
NEIGHBOURS = 2
#: Keeps these random numbers apart from the others of a plan's seed.
STREAM = 1


class Job(NamedTuple):
    setting: Setting
    #: The numbers of sessions at which to find the power, and those at which to find the size. Each increases.
    powers_at: NDArray
    sizes_at: NDArray = np.zeros(0, int)


class Trials(NamedTuple):
    #: The share of experiments that reject, by the number of sessions: between the treatments, and within the first.
    power: dict[int, float]
    size: dict[int, float]
    #: (treatment, value): the first `PILOT_SESSIONS` of every experiment.
    pilot: NDArray


class _Task(NamedTuple):
    treatments: list[Setting]
    lengths: list[int]
    powers_at: NDArray
    sizes_at: NDArray
    plan: Plan
    experiments: range


class _Part(NamedTuple):
    """Of one task's experiments: how many reject at each of `powers_at` and of `sizes_at`, and their pilot."""

    found: NDArray
    false: NDArray
    pilot: NDArray


def run_trials(jobs: Sequence[Job], plan: Plan, **where: Any) -> list[Trials]:
    """A design's experiments depend on the plan's seed alone, so more sessions extend the same ones."""
    _check_size(jobs, plan)
    # Every experiment needs its neighbours in the same task.
    starts = range(0, plan.experiments - NEIGHBOURS, EXPERIMENTS_A_TASK)
    parts = list(map(range, starts, [*starts[1:], plan.experiments]))
    sent = replace(plan, second_bot=None)  # the treatments have it, in a form that can go to a cluster
    # A short session is the start of a long one, so designs that differ only in length are played together.
    alike: dict[tuple, dict[int, Job]] = {}
    keys = [(job.setting.replace(rounds=1), *(tuple(counts) for counts in job[1:])) for job in jobs]
    for key, job in zip(keys, jobs, strict=True):
        plan.measure(job.setting)  # which refuses a length that has no such measure
        alike.setdefault(key, {})[job.setting.rounds] = job
    tasks = []
    for own in alike.values():
        setting, powers_at, sizes_at = own[max(own)]
        tasks += [
            _Task(plan.treatments(setting), sorted(own), powers_at, sizes_at, sent, part) for part in parts
        ]
    results, trials = iter(run_tasks(_tested, tasks, **where)), {}
    for key, own in alike.items():
        by_length = zip(*(next(results) for _ in parts), strict=True)
        for rounds, found in zip(sorted(own), by_length, strict=True):
            trials[key, rounds] = _joined(own[rounds], found, plan.experiments)
    return [trials[key, job.setting.rounds] for key, job in zip(keys, jobs, strict=True)]


def _joined(job: Job, parts: Sequence[_Part], experiments: int) -> Trials:
    *rejections, pilots = zip(*parts, strict=True)
    power, size = (
        dict(zip(counts.tolist(), np.sum(each, axis=0) / experiments, strict=True))
        for counts, each in zip(job[1:], rejections, strict=True)
    )
    return Trials(power, size, np.hstack(pilots))


def _check_size(jobs: Sequence[Job], plan: Plan) -> None:
    if any(job.setting.decisions > MOST_DECISIONS_A_SESSION for job in jobs):
        raise Unsupported(
            f"To plan a study, players times rounds must be at most {MOST_DECISIONS_A_SESSION:,}."
        )
    total = 2 * plan.experiments * sum(job.setting.decisions * int(job.powers_at[-1]) for job in jobs)
    if total > MOST_DECISIONS:
        raise Unsupported(
            f"This plan needs {total:.1e} simulated decisions, and the limit is {MOST_DECISIONS:.0e}. "
            "Ask for fewer experiments, sessions or designs, or lower the most sessions simulated."
        )


def _tested(task: _Task) -> list[_Part]:
    """For each length."""
    treatments, lengths, powers_at, sizes_at, plan, experiments = task
    seed, measure = (plan.seed, STREAM, experiments.start), fair_measure(treatments, plan.compare)

    def rejections(x: NDArray, y: NDArray, counts: NDArray) -> NDArray:
        return np.sum(TESTS[plan.test](x, y, counts) <= plan.level, axis=1) if len(counts) else counts

    parts = []
    for values in simulate_experiments(
        treatments, int(powers_at[-1]), len(experiments), seed, measure, lengths
    ):
        (x, y), pilot = values, values[..., :PILOT_SESSIONS].reshape(2, -1).copy()
        false = [rejections(x, np.roll(x, 1 + step, axis=0), sizes_at) for step in range(NEIGHBOURS)]
        parts.append(_Part(rejections(x, y, powers_at), np.mean(false, axis=0), pilot))
    return parts
