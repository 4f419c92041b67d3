"""Running the fits that a comparison of models needs: on all the cores, and through the cache."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.estimate import FOLDS, ModelFit, cross_validate, fit_with_folds, held_out_groups
from rpslab.analysis.fitting.likelihood import Likelihood, consecutive
from rpslab.analysis.fitting.of_model import DRAWS, Candidate, finer_if_doubled, likelihood_of, records
from rpslab.analysis.fitting.people.fit import fit_people, require_known, require_size
from rpslab.analysis.fitting.ranking import (
    LEAST_CLEAR_GAP,
    TIED,
    YARDSTICK,
    Comparison,
    best_first,
    within_noise,
)
from rpslab.analysis.fitting.search import Search
from rpslab.errors import InputError, Unsupported
from rpslab.models.catalogue import ModelName, find_model, model_names
from rpslab.models.model import Model
from rpslab.models.scoring import factorises
from rpslab.runtime.cache import cached
from rpslab.runtime.parallel import run_tasks
from rpslab.study import Study

MOST_CHOICES, MOST_TREATMENTS = 20_000_000, 24
MOST_DOUBLINGS = 2
#: The last digit that is printed of a gain, a choice. A numerical error beyond it is worth more draws.
PRINTED_GAIN = 1e-3
#: A fit and, if it took draws, how far twice as many move each session's score; or why there is no fit.
_Result = tuple[ModelFit, NDArray | None] | str


class _Folded:
    """A study and its folds, which all its tasks share. The cache knows it by what the likelihoods read."""

    def __init__(self, study: Study, folds: int) -> None:
        self.study = replace(study, title="", notes=(), reading={}, shown={})
        self._key = joblib.hash((self.study, folds))
        self.held_out = held_out_groups(self.study, folds)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self._key,)


class _Task(NamedTuple):
    folded: _Folded
    candidate: Candidate
    draws: int
    tabulate: bool
    like: ModelFit | None = None


def ranked_models() -> list[str]:
    """The built-in models that are fitted unless others are named."""
    return [name for name in model_names() if find_model(name).ranked]


def fit(
    study: Study,
    models: Sequence[ModelName | Likelihood] | ModelName | None = None,
    *,
    folds: int = FOLDS,
    draws: int = DRAWS,
    only_scored: Collection[str] = (),
    by_treatment: bool = False,
    per_person: bool = False,
    vary: Collection[str] = (),
    workers: int | None = None,
    progress: str | None = None,
) -> Comparison:
    """Fit `models` to a `study`'s choices by maximum likelihood, and rank them on held-out sessions.

    A model is a built-in name, `file.py:name`, a `Model` or a `Likelihood`; by default all built-in ones that the
    design allows are fitted. Each has one set of parameters for the whole study. Sessions are dealt into so many
    `folds`. A random start is integrated out over so many `draws`, which are doubled if that could change the best
    model or a printed gain. Models named in `only_scored` get no table of parameters, which is quicker. `workers`
    is the number of threads and `progress` labels a progress bar. Fits of models are cached.

    The result's `ranking()`, `parameters()` and `by_session()` are data frames, and `contenders()` names the best
    model and those not clearly behind it. `completeness()` gives each one's share of the best attainable gain, and
    `fitted()` a model with its estimates, ready to simulate. With `by_treatment`, its `treatments` has the same
    for each treatment fitted on its own.

    With `per_person`, each of the `models`, or else the best that has parameters, is also fitted with parameters of
    each person's own, or only with those named in `vary`. The result's `per_person` then has the data frames
    `people`, `population`, `differences` and `scores`.

    >>> import rpslab
    >>> fit(rpslab.simulate("ewa", runs=5), ["nash", "ewa"]).contenders()
    ['ewa']
    """
    if not isinstance(study, Study):
        raise InputError("The first argument is a Study, such as rpslab.load_study('wang2014').")
    study.require_untuned()
    found = _found(models)
    _require_choices(study)
    if per_person or vary:
        require_size(study)
        require_known(vary, [model for model in found if isinstance(model, Model)])
    contest = _Contest(study, found, folds, draws, only_scored)
    parts = _within_treatments(study, found, folds) if by_treatment else []
    _settle(contest, parts, workers, progress)
    pooled = replace(contest.comparison(), treatments=[part.comparison() for part in parts if part.fits])
    if not (per_person or vary):
        return pooled
    wanted = [
        (pooled.models[each.name], each)
        for each in pooled.fits
        if each.name in pooled.models and len(each.point)
    ]
    people = fit_people(
        study,
        wanted[:1] if models is None else wanted,
        pooled.nash,
        folds,
        vary,
        workers=workers,
        progress=progress and "People",
    )
    return replace(pooled, per_person=people)


def _within_treatments(study: Study, found: list[Model | Likelihood], folds: int) -> list["_Contest"]:
    """None for one treatment, or too many. A `Likelihood` is of the whole study, and so takes no part."""
    parts, contests = [part for *_, part in study.treatments()], []
    rules: list[Model | Likelihood] = [model for model in found if isinstance(model, Model)]
    for part in parts if rules and 1 < len(parts) <= MOST_TREATMENTS else ():
        with suppress(Unsupported):
            part.require_untuned()
            _require_choices(part)
            # The integral's error adds up over players, so a part of the study needs fewer draws.
            contests.append(_Contest(part, rules, folds, DRAWS // 4, ()))
    return contests


def _found(models: Any) -> list[Model | Likelihood]:
    if models is None:
        models = ranked_models()
    elif isinstance(models, str | Model | Likelihood | type):
        models = [models]
    found = [model if isinstance(model, Likelihood) else find_model(model) for model in models]
    if not found or len({model.name for model in found}) < len(found):
        raise InputError(
            "Give at least one model, and no name twice. A model's `name` can be set in its class."
        )
    return found


def _require_choices(study: Study) -> None:
    if not 0 < (choices := study.totals.sum()) <= MOST_CHOICES:
        raise Unsupported(
            f"Fitting takes from 1 to {MOST_CHOICES:,} choices, and this study has {choices:,}."
        )


class _Contest:
    """One study's comparison in the making. `tasks` are the fits that it waits for."""

    def __init__(
        self,
        study: Study,
        found: list[Model | Likelihood],
        folds: int,
        draws: int,
        only_scored: Collection[str],
    ) -> None:
        self._study, self._found, self._folds = study, found, folds
        folded = _Folded(study, folds)
        self.tasks = [
            _Task(folded, Candidate.of(model, folded.study), draws, model.name not in only_scored)
            for model in found
            if isinstance(model, Model)
        ]
        # The slowest first, so that the cores finish together.
        self.tasks.sort(key=lambda task: -_effort(task.candidate.model, folded.study))
        self.fits = {
            model.name: cross_validate(model, study, folds)
            for model in found
            if isinstance(model, Likelihood)
        }
        self._left_out: dict[str, str] = {}
        self._changes: dict[str, NDArray] = {}
        self._most_draws = draws * 2**MOST_DOUBLINGS

    def receive(self, results: Sequence[_Result]) -> None:
        """Take the results of the tasks, and keep those that more draws might tell something new."""
        for task, result in zip(self.tasks, results, strict=True):
            name = task.candidate.model.name
            if isinstance(result, str):
                self._left_out[name] = result
                continue
            self.fits[name], changes = result
            if changes is not None:
                self._changes[name] = changes
        matters = max(LEAST_CLEAR_GAP, PRINTED_GAIN * self._study.totals.sum())
        moved = self._near_the_top() | {
            name for name, each in self._changes.items() if abs(each.sum()) > matters
        }
        self.tasks = [
            task._replace(draws=2 * task.draws, like=self.fits[model.name])
            for task in self.tasks
            if (model := task.candidate.model).name in moved
            and abs(np.sum(self._changes.get(model.name, 0))) > TIED / 2
            and task.draws < self._most_draws
            and finer_if_doubled(model, task.draws)
        ]

    def comparison(self) -> Comparison:
        names = [model.name for model in self._found]
        left_out = {name: self._left_out[name] for name in names if name in self._left_out}
        if not self.fits:
            raise Unsupported(next(iter(left_out.values())))
        fits = [self.fits[name] for name in names if name in self.fits]
        fitted = [model for model in self._found if isinstance(model, Model) and model.name in self.fits]
        return Comparison(
            self._study,
            best_first(fits),
            partial(fit, self._study, YARDSTICK, folds=self._folds, only_scored=[YARDSTICK]),
            left_out,
            self._changes,
            sees={
                model.name: frozenset().union(*(each.sees for each in records(model, self._study)))
                for model in fitted
            },
            models={model.name: model for model in fitted},
        )

    def _near_the_top(self) -> set[str]:
        """The best model and any whose score doubling the draws could carry past its own."""
        if not (fits := best_first(list(self.fits.values()))):
            return set()
        noise = np.abs([np.sum(self._changes.get(each.name, 0)) for each in fits])
        close = np.flatnonzero(within_noise(fits, noise)[0])
        return {fits[k].name for k in (0, *close)} if len(close) else set()


def _settle(whole: _Contest, parts: list[_Contest], workers: int | None, progress: str | None) -> None:
    """The `parts` join when the `whole` has had its first fits, and fill the cores beside its few with more draws."""
    _take_a_turn([whole], workers, progress)
    while any(contest.tasks for contest in (whole, *parts)):
        _take_a_turn([whole, *parts], workers, progress)


def _take_a_turn(contests: list[_Contest], workers: int | None, progress: str | None) -> None:
    tasks = [task for contest in contests for task in contest.tasks]
    done = run_tasks(_fit_one, tasks, workers=workers, progress=progress)
    for contest, own in zip(contests, consecutive([len(each.tasks) for each in contests]), strict=True):
        contest.receive(done[own])


@cached
def _fit_one(task: _Task) -> _Result:
    """Two chapters that want the same fit at once share it."""
    study, masks, model = task.folded.study, task.folded.held_out, task.candidate.model
    try:
        likelihood = likelihood_of(model, study, task.draws, care="quick")
    except Unsupported as reason:
        return str(reason)
    found = fit_with_folds(Search(likelihood, study), masks, task.like, task.tabulate)
    if not likelihood.rough:
        return found, None
    finer = Search(likelihood_of(model, study, 2 * task.draws, care="quick"), study)
    if masks:
        return found, finer.held_out(masks, found.fold_points) - found.held_out
    return found, finer.by_session(found.point) - found.log_likelihoods


def _effort(model: Model, study: Study) -> float:
    """A rough order of how long models take to fit."""
    try:
        written = records(model, study)[-1]
    except Unsupported:
        return 0
    start = 0 if not written.draws else 1 if factorises(written) else 8  # the rough integrals take more draws
    return len(model.parameters) * (100 if written.remembers else 1) * (1 + start + written.levels)
