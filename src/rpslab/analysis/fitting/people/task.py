"""One run of the chains for one model: on everyone, by treatment, or without a fold."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.of_model import Candidate
from rpslab.analysis.fitting.people import intervals
from rpslab.analysis.fitting.people.held_out import integrate
from rpslab.analysis.fitting.people.likelihood import PersonalLikelihood
from rpslab.analysis.fitting.people.posterior import sample
from rpslab.analysis.fitting.people.sampler import Sampler
from rpslab.analysis.fitting.people.tables import tabulated
from rpslab.analysis.fitting.people.varying import by_default, is_large, named
from rpslab.study import Study
from rpslab.treatments import treatment_name

FEWEST_PEOPLE = 2
#: A fold needs only the population's centre and spread, roughly, so its chains are short.
#: They need `FURTHER` warming up if people's posteriors are far from normal.
FOLD_WARM_UP, FURTHER, FOLD_SWEEPS = (6, 10, 14), (20,), 24
#: Chains start no further out than this, where a logit is flat. A pooled estimate of what differs between people
#: can be far from any of them, and is trusted less.
FURTHEST_START, FURTHEST_CENTRE = 3.0, 1.0


class Job(NamedTuple):
    study: Study
    candidate: Candidate
    #: The parameters that differ between people; by default, if there are none.
    vary: tuple[str, ...]
    #: The pooled estimate from the same sessions, near which the chains start.
    point: NDArray
    #: A fold's groups, or else whether each treatment has a centre of its own.
    held: NDArray | None = None
    by_treatment: bool = False


def treatments_of(study: Study) -> tuple[NDArray, list[str]]:
    """Each seat's treatment, numbered from 0, and their names."""
    seated = study.labels[study.treatment_columns].iloc[study.seats[0]]
    numbers = seated.groupby(study.treatment_columns, dropna=False).ngroup().to_numpy()
    examples = seated.iloc[np.unique(numbers, return_index=True)[1]]
    return numbers, [treatment_name(*row) for row in examples.itertuples(index=False)]


def run(job: Job) -> Any:
    task = Task(job)
    return (
        task.differences() if job.by_treatment else task.everyone() if job.held is None else task.held_out()
    )


class Task:
    """All that is settled before sampling rests on the sessions that are not held out."""

    def __init__(self, job: Job) -> None:
        # A copy, because what a study remembers would change the cache's key.
        self.study = study = replace(job.study)
        self.likelihood = likelihood = PersonalLikelihood(job.candidate.model, study)
        self.random = np.random.default_rng(0)
        self.held = np.zeros(len(study.people), bool) if job.held is None else job.held[study.seats[0]]
        self.people = _renumbered(study.people, ~self.held)
        self.together = np.zeros(self.people.max() + 1, int)
        pooled = likelihood.place_of(job.point).clip(-FURTHEST_START, FURTHEST_START)
        self.varying = (
            named(likelihood, job.vary, job.candidate.model.name)
            if job.vary
            else by_default(likelihood, self.people, pooled)
        )
        self.large = is_large(likelihood)
        self.picked = self.large and not job.vary
        self.start = np.where(self.varying, pooled.clip(-FURTHEST_CENTRE, FURTHEST_CENTRE), pooled)

    def everyone(self) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
        """The people, the population, and facts about the chains."""
        posterior = sample(self.likelihood, self.people, self.together, self.start, self.varying, self.random)
        people, population, facts = tabulated(self.study, self.likelihood, posterior)
        if self.picked:
            # What is picked for differing seems to differ too much, and what is not picked may differ too.
            people, population = (each.assign(lower=np.nan, upper=np.nan) for each in (people, population))
        elif self.large:
            # People's own weights take up part of what some shared ones explain.
            population.loc[~population["parameter"].isin(people["parameter"]), ["lower", "upper"]] = np.nan
        sizes = {
            "people": self.study.headcount,
            "sessions": self.study.clusters.max() + 1,
            "treatments": len(treatments_of(self.study)[1]),
        }
        return (
            self._trusted(people),
            self._trusted(population),
            sizes | facts | {"large": self.large, "picked": self.picked},
        )

    def differences(self) -> pd.DataFrame:
        """Each treatment has a centre of its own, and a person has a place in each treatment that she played."""
        (treatments, names), seats = treatments_of(self.study), np.arange(len(self.people))
        posterior = sample(self.likelihood, seats, treatments, self.start, self.varying, self.random)
        units = intervals.Units(self.study.clusters[self.study.seats[0]], treatments, self.people)
        return self._trusted(intervals.difference_table(posterior, self.likelihood.reported, units, names))

    def newcomer(self) -> tuple[NDArray, NDArray]:
        """The centre and deviation of an unseen person's place: people's spread and the centre's error together."""
        likelihood = self.likelihood
        sampler = Sampler(
            likelihood.of(self.people), self.start, self.varying, likelihood.draws, self.together, self.random
        )
        sampler.warm_up(FOLD_WARM_UP)
        if not sampler.normal:
            sampler.warm_up(FURTHER)
        centres, deviations, *_ = sampler.run(FOLD_SWEEPS, gain=0.3)
        variances = (deviations**2).mean(axis=(0, 2)) + centres.var(axis=(0, 2, 3)) * deviations.any(
            axis=(0, 2)
        )
        return centres.mean(axis=(0, 2, 3)), np.sqrt(variances)

    def held_out(self) -> tuple[NDArray, float]:
        """Each session's log-likelihood, which is 0 outside the fold, and the variance of their sum's error."""
        study, unseen = self.study, _renumbered(self.study.people, self.held)
        sessions = study.person_sessions[np.unique(study.people[self.held])]
        heights, errors = np.full((2, len(sessions)), np.nan)
        if len(self.together) >= FEWEST_PEOPLE and len(sessions):
            heights, errors = integrate(
                self.likelihood.of(unseen), len(sessions), *self.newcomer(), self.random
            )
        return np.bincount(sessions, heights, study.clusters.max() + 1), errors.sum()

    def _trusted(self, table: pd.DataFrame) -> pd.DataFrame:
        is_doubtful = self.likelihood.approximate or self.likelihood.unchecked
        doubtful = {"lower", "upper", "p", "p_holm"} & set(table) if is_doubtful else ()
        return table.assign(**dict.fromkeys(doubtful, np.nan))


def _renumbered(people: NDArray, kept: NDArray) -> NDArray:
    numbers = np.full(len(people), -1)
    numbers[kept] = np.unique(people[kept], return_inverse=True)[1]
    return numbers
