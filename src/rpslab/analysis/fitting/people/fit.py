"""Fitting models with parameters of each person's own: to everyone, by treatment, and without each fold."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.estimate import ModelFit, held_out_groups
from rpslab.analysis.fitting.of_model import Candidate
from rpslab.analysis.fitting.people import intervals
from rpslab.analysis.fitting.people.results import PerPerson
from rpslab.analysis.fitting.people.task import FEWEST_PEOPLE, Job, run, treatments_of
from rpslab.errors import InputError, Unsupported
from rpslab.models.model import Model
from rpslab.runtime.parallel import run_tasks
from rpslab.stats.means import t_test
from rpslab.study import Study
from rpslab.words import did_you_mean, series

MOST_PEOPLE, MOST_CHOICES, MOST_TREATMENTS = 3000, 1_000_000, 24


def require_size(study: Study) -> None:
    seats, choices = len(study.people), study.totals.sum()
    if study.headcount < FEWEST_PEOPLE or seats > MOST_PEOPLE or choices > MOST_CHOICES:
        raise Unsupported(
            f"Each person's own parameters need from {FEWEST_PEOPLE} to {MOST_PEOPLE:,} people, counted once in each "
            f"of their treatments, and at most {MOST_CHOICES:,} choices. This study has {seats:,} and {choices:,}."
        )


def require_known(vary: Collection[str], models: Sequence[Model]) -> None:
    known = list(dict.fromkeys(p.name for model in models for p in model.parameters))
    if not known:
        raise InputError("Fitting each person needs a rule of play that has parameters, such as ewa.")
    for name in sorted(set(vary) - set(known)):
        hint = did_you_mean(name, known) or f" There are: {series(known, most=45)}."
        raise InputError(f"{name!r} is no parameter of {series((m.name for m in models), last='or')}.{hint}")


def fit_people(
    study: Study,
    fits: Sequence[tuple[Model, ModelFit]],
    nash: float,
    folds: int,
    vary: Collection[str] = (),
    *,
    workers: int | None = None,
    progress: str | None = None,
) -> PerPerson:
    """For each model with its pooled fit. `nash` is the log-likelihood of Nash play.

    A model that has none of the parameters in `vary` gets its default ones.
    """
    require_size(study)
    require_known(vary, [model for model, _ in fits])
    bare = replace(study, title="", notes=(), reading={}, shown={})  # for the cache's key
    whole = {
        model.name: Job(
            bare,
            Candidate.of(model, study),
            tuple(p.name for p in model.parameters if p.name in vary),
            pooled.point,
        )
        for model, pooled in fits
    }
    masks, jobs = held_out_groups(study, folds), []
    for job, (_, pooled) in zip(whole.values(), fits, strict=True):
        jobs += [
            job,
            *(
                job._replace(held=held, point=point)
                for held, point in zip(masks, pooled.fold_points, strict=True)
            ),
        ]
    running = partial(run_tasks, run, workers=workers, progress=progress, resume=True)
    results, tables = iter(running(jobs)), []
    for _, pooled in fits:
        people, population, facts = next(results)
        held_out = score([next(results) for _ in masks], pooled, study, nash)
        tables.append((people, population, pd.DataFrame([held_out | facts])))

    def stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return (
            pd.concat(parts, keys=list(whole), names=["model", None])
            .reset_index("model")
            .reset_index(drop=True)
        )

    def compare() -> pd.DataFrame:
        if not 1 < len(treatments_of(study)[1]) <= MOST_TREATMENTS:
            return stacked([pd.DataFrame()] * len(whole))
        return stacked(running([job._replace(by_treatment=True) for job in whole.values()]))

    people, population, scores = map(stacked, zip(*tables, strict=True))
    return PerPerson(people, population, scores, compare)


def score(
    folds: list[tuple[NDArray, float]], pooled: ModelFit, study: Study, nash: float = np.nan
) -> dict[str, float]:
    """Gains are for one choice. `added` is that over the same model with one set of parameters for all."""
    held_out = np.sum([each for each, _ in folds], axis=0) if folds else pooled.held_out * np.nan
    added, choices = held_out - pooled.held_out, study.totals.sum()
    spread = t_test(added if len(added) >= intervals.LEAST_SESSIONS else added * np.nan)
    return {
        "held_out_log_likelihood": held_out.sum(),
        "monte_carlo_error": np.sqrt(sum(error for _, error in folds)) if folds else np.nan,
        "gain": (held_out.sum() - nash) / choices,
        "pooled_gain": (pooled.held_out.sum() - nash) / choices,
        "added": added.sum() / choices,
        "added_lower": float(spread.low) * len(added) / choices,
        "added_upper": float(spread.high) * len(added) / choices,
    }
