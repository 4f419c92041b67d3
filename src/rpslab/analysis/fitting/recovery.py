"""Does fitting find the model and the parameters that made the data? Simulated studies answer."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import permutations, product
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import betaincinv

from rpslab.analysis.fitting.comparison import Candidate, fit, ranked_models
from rpslab.analysis.fitting.estimate import estimate
from rpslab.analysis.fitting.likelihood import Likelihood, single_numbers
from rpslab.analysis.fitting.of_model import DRAWS, doubt_of, likelihood_of
from rpslab.errors import InputError, Unsupported, checked_number
from rpslab.game import Game
from rpslab.models.catalogue import ModelName, find_model, model_names
from rpslab.models.mixture import Mixture
from rpslab.models.model import Model
from rpslab.models.parameters import Parameter
from rpslab.models.recording import record
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.runtime.parallel import run_tasks

#: One treatment of Hoffman et al. (2015).
SESSIONS = 5
#: As many as a fit of one treatment takes.
TREATMENT_DRAWS = DRAWS // 4


class Recovery(NamedTuple):
    #: One row for each study: `truth, study, picked, contender`, the last being whether the true model is
    #: the best or not clearly behind it.
    picks: pd.DataFrame
    #: The true model's parameter table in each study, with the `true` value and whether it is `covered`.
    estimates: pd.DataFrame

    def by_truth(self) -> pd.DataFrame:
        """For each true model: counts of studies and intervals, and the models that were picked `instead`."""
        rows = []
        for truth, picks in self.picks.groupby("truth", sort=False):
            estimates = self.estimates[self.estimates["truth"] == truth]
            rows.append(
                {
                    "truth": truth,
                    "studies": len(picks),
                    "picked": (picks["picked"] == truth).sum(),
                    "contender": picks["contender"].sum(),
                    "intervals": estimates["lower"].count(),
                    "covered": estimates["covered"].sum(),
                    "instead": ", ".join(sorted(set(picks["picked"]) - {truth})),
                }
            )
        return pd.DataFrame(rows)

    def by_parameter(self) -> pd.DataFrame:
        """For each true model and parameter, how often the interval holds the truth, as `coverage` has it."""
        return coverage(self.estimates)


class Design(NamedTuple):
    sessions: int
    truths: list[Setting]


class _Task(NamedTuple):
    truth: Setting
    #: The true model first.
    candidates: list[Candidate]
    sessions: int
    seed: tuple[int, int, int]


def usual_truths(names: Sequence[str] = ()) -> list[Setting]:
    """These models, or else the ranked ones, at their defaults in the paper's design.

    That is the field, or random pairs for a model that needs one opponent.
    """
    return _playable(names or ranked_models(), {}, {"matching": "random-pairs"})


def paper_design(names: Sequence[str] = ()) -> Design:
    """For those of `usual_truths` that have parameters."""
    return Design(SESSIONS, [truth for truth in usual_truths(names) if truth.parameters])


def usual_designs() -> dict[str, Design]:
    """The built-in models that are given intervals, in each of three designs that allows them.

    The truths follow a rule, so that none is chosen for how it comes out: the defaults, or in the small pairs the
    values half way from those to the middle of each typical range.
    """
    models = [model for model in map(find_model, model_names()) if model.parameters]
    names = [model.name for model in models if not doubt_of(record(model, Game.rps()))]
    pairs = _playable(names, {"matching": "random-pairs", "players": 6, "rounds": 60})
    return {
        "paper": paper_design(names),
        "pairs": Design(8, [each.replace(**_half_way(each)) for each in pairs]),
        "computer": Design(30, _playable(names, {"matching": "computer", "rounds": 150})),
    }


def _playable(names: Sequence[str], *designs: Mapping[str, Any]) -> list[Setting]:
    """Each model in the first of the designs that allows it, if any does."""
    settings: dict[str, Setting] = {}
    for name, design in product(names, designs):
        with suppress(Unsupported):
            settings.setdefault(name, Setting(name, **design))
    return list(settings.values())


def _half_way(setting: Setting) -> dict[str, float]:
    def mean(first: float, second: float, log: bool) -> float:
        return float(np.sqrt(first * second) if log else (first + second) / 2)

    numbers = [p for p in setting.parameters if isinstance(p, Parameter)]
    return {p.name: mean(p.default, mean(*p.typical, p.log), p.log) for p in numbers}


def recover(
    truths: Sequence[Setting | ModelName],
    studies: int = 5,
    *,
    sessions: int = SESSIONS,
    rivals: Sequence[ModelName] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: str | None = None,
) -> Recovery:
    """Simulate so many `studies` of `sessions` from each of the `truths`, and fit them as if they were people's.

    A truth is a `Setting`, or a model to play the paper's design. It is ranked against `rivals`, by default the
    models of `fit`. The result has each study's `picks`, the true model's `estimates`, and the summaries `by_truth()`
    and `by_parameter()`.
    `seed`, `workers` and `progress` are as in `mean_distance`.

    >>> found = recover([Setting("ewa", phi=0.7)], studies=2, rivals=["nash", "logit"])
    >>> found.by_truth()[["truth", "studies", "picked"]]
      truth  studies  picked
    0   ewa        2       2
    """
    if not isinstance(truths, list | tuple) or not truths:
        raise InputError("Give a list of the models or settings to recover.")
    studies = int(checked_number("studies", studies, 1, 10_000, whole=True))
    others, tasks = [find_model(model) for model in (ranked_models() if rivals is None else rivals)], []
    for number, given in enumerate(truths):
        truth = given if isinstance(given, Setting) else Setting(given)
        models = [_model(truth), *(model for model in others if model.name != truth.model)]
        example = simulate_study(truth, 1)
        candidates = [Candidate.of(model, example) for model in models]
        tasks += [_Task(truth, candidates, sessions, (seed, number, study)) for study in range(studies)]
    picks, estimates = zip(
        *run_tasks(_recover_one, tasks, workers=workers, progress=progress, resume=True), strict=True
    )
    return Recovery(pd.DataFrame(picks), pd.concat(estimates, ignore_index=True))


def repeated_estimates(
    designs: Mapping[str, Design],
    studies: int,
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: str | None = None,
) -> pd.DataFrame:
    """`Recovery.estimates` for so many studies of each truth in each `design`. With no rivals or folds, it is quick."""
    studies = int(checked_number("studies", studies, 1, 10_000, whole=True))
    cells = [
        (name, truth, [Candidate.of(_model(truth), simulate_study(truth, 1))], design.sessions)
        for name, design in designs.items()
        for truth in design.truths
    ]
    tasks = [
        _Task(truth, candidates, sessions, (seed, crc32(f"{name} {truth.model}".encode()), study))
        for study in range(studies)
        for name, truth, candidates, sessions in cells
    ]
    tables = run_tasks(_estimate_one, tasks, workers=workers, progress=progress, resume=True)
    names = [name for name, *_ in cells] * studies
    return pd.concat(tables, keys=names, names=["design", None]).reset_index("design").reset_index(drop=True)


def coverage(estimates: pd.DataFrame) -> pd.DataFrame:
    """For each design, truth and parameter: the `intervals` given, and how many `covered` the truth.

    `coverage` is their ratio, and `coverage_lower` to `coverage_upper` its exact 95% interval: the Monte Carlo error.
    `median` is that of the estimates, and `identified` counts the intervals that pinned the parameter down.
    """
    keys = [key for key in ("design", "truth", "parameter") if key in estimates]
    rows = estimates.groupby(keys, sort=False, as_index=False).agg(
        true=("true", "median"),
        median=("estimate", "median"),
        studies=("study", "size"),
        identified=("identified", "sum"),
        intervals=("lower", "count"),
        covered=("covered", "sum"),
    )
    hits, misses = rows["covered"], rows["intervals"] - rows["covered"]
    return rows.assign(
        coverage=hits / rows["intervals"],
        coverage_lower=np.where(hits > 0, betaincinv(hits, misses + 1, 0.025), 0),
        coverage_upper=np.where(misses > 0, betaincinv(hits + 1, misses, 0.975), 1),
    )


def true_values(truth: Setting, values: Mapping[str, Any] | None = None) -> dict[str, float]:
    """By their names in a table of estimates."""
    names = [single.name for parameter in truth.parameters for single in single_numbers(parameter)]
    numbers = np.hstack([[], *((values or truth.values)[p.name] for p in truth.parameters)])
    return dict(zip(names, numbers.tolist(), strict=True))


def _model(truth: Setting) -> Model:
    return truth.rule.definition or find_model(truth.model)


def _recover_one(task: _Task) -> tuple[dict[str, object], pd.DataFrame]:
    name, number, models = task.truth.model, task.seed[-1], [each.model for each in task.candidates]
    study = simulate_study(task.truth, task.sessions, task.seed)
    rivals = [model.name for model in models[1:]]
    comparison = fit(study, models, draws=TREATMENT_DRAWS, only_scored=rivals, workers=1)
    if name in comparison.left_out:
        raise InputError(f"{name} cannot be fitted to its own sessions. {comparison.left_out[name]}")
    picked, contender = comparison.fits[0].name, name in comparison.contenders()
    rows = next(each.parameters for each in comparison.fits if each.name == name)
    pick = {"truth": name, "study": number, "picked": picked, "contender": contender}
    return pick, _judged(rows, task, likelihood_of(models[0], study))


def _estimate_one(task: _Task) -> pd.DataFrame:
    study = simulate_study(task.truth, task.sessions, task.seed)
    likelihood = likelihood_of(task.candidates[0].model, study, TREATMENT_DRAWS, care="quick")  # as in `fit`
    return _judged(estimate(likelihood, study), task, likelihood)


def _judged(rows: pd.DataFrame, task: _Task, likelihood: Likelihood) -> pd.DataFrame:
    """Types of one rule differ only in their labels, so the true ones are labelled to be nearest the fitted ones."""
    candidates = [
        rows["parameter"].map(true_values(task.truth, each)).astype(float) for each in _relabelled(task.truth)
    ]
    true = min(candidates, key=lambda values: (values - rows["estimate"]).abs().sum()).to_numpy()
    if (unknown := np.isnan(true)).any():
        # A search's own coordinates, such as w × prior, are those of the point that gives the true parameters.
        point = least_squares(
            lambda point: (
                np.arcsinh(1e6 * likelihood.estimates(point)[~unknown]) - np.arcsinh(1e6 * true[~unknown])
            ),
            likelihood.box[:, 2:].mean(axis=1),
            bounds=likelihood.box.T[:2],
        ).x
        true = np.where(unknown, likelihood.estimates(point), true)
    rows = rows.assign(truth=task.truth.model, study=task.seed[-1], true=true)
    return rows.assign(covered=rows["true"].between(rows["lower"], rows["upper"]))


def _relabelled(truth: Setting) -> list[dict[str, Any]]:
    model, values = _model(truth), truth.values
    if not isinstance(model, Mixture) or len({type(each) for each in model.types.values()}) > 1:
        return [values]
    labels, own = list(model.types), next(iter(model.types.values())).parameters
    return [
        {"share": np.take(values["share"], order)}
        | {
            f"{label}: {p.name}": values[f"{labels[k]}: {p.name}"]
            for label, k in zip(labels, order, strict=True)
            for p in own
        }
        for order in permutations(range(len(labels)))
    ]
