"""The best parameters of a model, their uncertainty, and whether even they fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from rpslab.analysis.moments.candidates import usual_models, was_shown
from rpslab.analysis.moments.laws import Effort, Stream, is_hopeless, setting_of, simulate_studies
from rpslab.analysis.moments.sample import Sample
from rpslab.analysis.moments.search import Search, free_numbers, values_at
from rpslab.analysis.moments.surface import (
    COARSE,
    FINE,
    Surface,
    fits_a_grid,
    searched_parameters,
    simulate_surface,
)
from rpslab.errors import Unsupported
from rpslab.models.catalogue import ModelName, find_model
from rpslab.models.model import Model
from rpslab.models.setting import Rule, Setting
from rpslab.runtime.cache import cached
from rpslab.runtime.parallel import run_tasks

#: What a free parameter adds to the criterion when models are ranked, as in AIC.
COST_OF_A_PARAMETER = 2
LEVEL = 0.05
MOST_DECISIONS, MOST_CELLS = 10**11, 200


class Region(NamedTuple):
    """Where the parameters of a model with at most two may lie."""

    axes: dict[str, NDArray]
    #: The criterion above its least value, with an axis for each parameter.
    excess: NDArray
    #: The most excess within the joint 95% region, then within each parameter's interval.
    cutoffs: NDArray

    def interval(self, name: str) -> tuple[float, float]:
        """The 95% profile interval, out to the first searched value that is excluded.

        An end at the bound of the search means that the data set no limit on that side.
        """
        axis, values = list(self.axes).index(name), self.axes[name]
        profile = np.moveaxis(self.excess, axis, 0).reshape(len(values), -1).min(axis=1)
        inside = np.flatnonzero(profile <= self.cutoffs[1 + axis])
        low, high = values.take([inside[0] - 1, inside[-1] + 1], mode="clip")
        return float(low), float(high)


class Estimate(NamedTuple):
    parameters: dict[str, Any]
    criterion: float
    #: (study, cell): the sample's misfit, then that of each study that was simulated from the fit and refitted.
    misfits: NDArray
    #: (study, cell, moment): those studies.
    simulated: NDArray
    region: Region | None

    def test(self, cells: NDArray) -> tuple[float, float]:
        """The sample's misfit in these cells, and the share of studies that fit as badly, itself included."""
        misfits = self.misfits[:, cells].sum(axis=1)
        # Short sessions have few possible outcomes, and rounding must not break a tie with the sample.
        return float(misfits[0]), float(np.mean(misfits >= misfits[0] * (1 - 1e-9)))


@dataclass(frozen=True, eq=False)
class MomentFit:
    definition: Model
    sample: Sample = field(repr=False)
    #: (cell,): those that were fitted. The others were held out.
    used: NDArray = field(repr=False)
    estimate: Estimate = field(repr=False)

    @property
    def model(self) -> str:
        return self.definition.name

    @property
    def parameters(self) -> dict[str, Any]:
        return self.estimate.parameters

    @property
    def misfit(self) -> float:
        return self.estimate.test(self.used)[0]

    @property
    def p(self) -> float:
        return self.estimate.test(self.used)[1]

    @property
    def rejected(self) -> bool:
        return self.p <= LEVEL

    @property
    def shown(self) -> bool:
        """Whether the model uses only what these players saw."""
        return was_shown(self.definition, self.sample)

    @property
    def free(self) -> int:
        """How many numbers were estimated."""
        return free_numbers([p for p in self.setting.parameters if p.name in self.parameters])

    @property
    def settings(self) -> list[Setting]:
        """The fitted model in each of the sample's cells."""
        return [setting_of(self.definition, cell, self.parameters) for cell in self.sample.design]

    @property
    def setting(self) -> Setting:
        """The fitted model, at the sample's commonest design."""
        return setting_of(self.definition, self.sample.usual_cell, self.parameters)


class Task(NamedTuple):
    #: The model in each cell.
    settings: list[Setting]
    parameters: list[Any]
    sample: Sample
    used: NDArray
    effort: Effort
    seed: int

    @classmethod
    def of(
        cls, model: ModelName | Rule, sample: Sample, effort: Effort, seed: int, hold_out: bool = False
    ) -> "Task":
        decisions = sum(effort.runs(n) * cell.players * cell.rounds for cell, n in sample.design.items())
        if np.prod(effort.points) * float(decisions) > MOST_DECISIONS or len(sample.design) > MOST_CELLS:
            raise Unsupported(
                f"These groups are too large, long or varied for a fit by moments. Its limits are {MOST_DECISIONS:.0e} "
                f"simulated decisions a model, and {MOST_CELLS} combinations of game, size and length a label."
            )
        if hold_out and sample.middle_game is None:
            raise Unsupported(
                "To hold a treatment out of the fit, a feedback label needs three win payoffs or games."
            )
        parameters = searched_parameters(model, sample.design) if effort.points else []
        used = np.array([not hold_out or cell.game != sample.middle_game for cell in sample.design])
        return cls(
            [setting_of(model, cell, {}) for cell in sample.design], parameters, sample, used, effort, seed
        )


def fit_models(
    samples: Iterable[Sample],
    effort: Effort = FINE,
    models: Sequence[ModelName] | None = None,
    seed: int = 0,
    hold_out: bool = False,
    **where: Any,
) -> list[MomentFit]:
    """Fit each model to each sample, by default its `usual_models`. `hold_out` leaves out the `middle_game`."""
    wanted = [
        (each, Task.of(each, sample, effort, seed, hold_out))
        for sample in samples
        for each in (usual_models(sample, effort.wide) if models is None else models)
    ]
    return run_fits(wanted, **where)


def fit_contenders(sample: Sample, seed: int = 0, **where: Any) -> list[MomentFit]:
    """`fit_models` for one who wants only the verdicts and the best fits.

    A grid is first simulated coarsely, and is left at that if the test rejects it outright, with a hopeless misfit
    that is over twice the least of any model. The last guards a study so large that a coarse grid misses its peak.
    """
    wanted = [(model, Task.of(model, sample, FINE, seed)) for model in usual_models(sample)]
    rough = [
        (model, task._replace(effort=COARSE) if task.parameters and fits_a_grid(task.parameters) else task)
        for model, task in wanted
    ]
    fits = run_fits(rough, **where)
    least = min(fit.misfit for fit in fits)
    again = [
        k
        for k, fit in enumerate(fits)
        if fit.p > LEVEL / 2 or fit.misfit < 2 * least or not is_hopeless(fit.misfit, sample.defined.sum())
    ]
    refits = dict(zip(again, run_fits([wanted[k] for k in again], **where), strict=True))
    return [refits.get(k, fit) for k, fit in enumerate(fits)]


def run_fits(wanted: Sequence[tuple[ModelName, Task]], **where: Any) -> list[MomentFit]:
    """The largest models go first, so that no core is left with one of them at the end."""
    order = sorted(range(len(wanted)), key=lambda k: -free_numbers(wanted[k][1].parameters))
    estimates = dict(zip(order, run_tasks(_estimate, [wanted[k][1] for k in order], **where), strict=True))
    return [
        MomentFit(find_model(model), task.sample, task.used, estimates[k])
        for k, (model, task) in enumerate(wanted)
    ]


@cached
def _estimate(task: Task) -> Estimate:
    return on_surface(simulate_surface(*task), task) if fits_a_grid(task.parameters) else by_search(task)


def on_surface(surface: Surface, task: Task) -> Estimate:
    """Minimise the criterion over the grid, then calibrate by a parametric bootstrap.

    Studies are simulated at the best point and refitted. Each cutoff is the 95th percentile of their excess at the
    point that made them, or the chi-squared one if that is larger. Nothing here assumes that the moments are
    normal, that the best point is interior, or that both parameters are identified.
    """
    observed = task.sample.moments[None]
    (criteria,) = surface.criteria(observed)
    best = int(criteria.argmin())
    simulated = _simulated_from(task, surface.parameters(best))
    refits = surface.criteria(simulated)
    points = refits.argmin(axis=-1)
    misfits = surface.misfits(np.vstack([observed, simulated]), np.append(best, points))
    at_truth = [refits[:, best]]
    for axis, position in enumerate(np.unravel_index(best, surface.shape), start=1):
        profile = refits.reshape(-1, *surface.shape).take(position, axis=axis)
        at_truth.append(profile.reshape(len(refits), -1).min(axis=-1))
    excess = np.array(at_truth) - refits[np.arange(len(refits)), points]
    freedom = [len(surface.axes) or 2, *(1 for _ in surface.axes)]
    cutoffs = np.maximum(np.quantile(excess, 1 - LEVEL, axis=-1), chdtri(freedom, LEVEL))
    region = Region(surface.axes, (criteria - criteria[best]).reshape(surface.shape), cutoffs)
    return Estimate(surface.parameters(best), float(criteria[best]), misfits, simulated, region)


def by_search(task: Task) -> Estimate:
    """The same test, but the sample and the simulated studies are all refitted on the tangent at the best place."""
    tangent, observed = Search(*task).best(), task.sample.moments
    parameters = values_at(task.parameters, tangent.place)
    simulated = _simulated_from(task, parameters)
    criterion = float(tangent.weights.criterion(observed)[task.used].sum())
    return Estimate(
        parameters, criterion, tangent.misfits(np.vstack([observed[None], simulated])), simulated, None
    )


def _simulated_from(task: Task, parameters: dict[str, Any]) -> NDArray:
    """Each sample gets random numbers of its own.

    If all shared them, the luck of those few draws would move the test's level in the same way for every study of
    a design: with 199 draws, anywhere from 2% to 8%.
    """
    own = crc32(np.rint(task.sample.moments[task.used] * 1e6).astype("<i8").tobytes())
    settings = [setting.replace(**parameters) for setting in task.settings]
    return simulate_studies(settings, task.sample, task.effort.draws, (task.seed, Stream.BOOTSTRAP, own))


def ranked(fits: Iterable[MomentFit]) -> list[MomentFit]:
    """Best first: those not rejected, and among them by the criterion and the cost of their parameters."""
    return sorted(
        fits, key=lambda fit: (fit.rejected, fit.estimate.criterion + COST_OF_A_PARAMETER * fit.free)
    )
