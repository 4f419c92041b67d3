"""The best parameters of a model, their uncertainty, and whether even they fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from rpslab.analysis.moments.candidates import usual_models, was_shown
from rpslab.analysis.moments.laws import Effort, Stream, setting_of, simulate_studies
from rpslab.analysis.moments.sample import Sample
from rpslab.analysis.moments.search import Search, free_numbers, values_at
from rpslab.analysis.moments.summaries import MOMENTS
from rpslab.analysis.moments.surface import FINE, Surface, fits_a_grid, searched_parameters, simulate_surface
from rpslab.errors import Unsupported
from rpslab.models.catalogue import ModelName, find_model
from rpslab.models.model import Model
from rpslab.models.setting import Rule, Setting
from rpslab.runtime.cache import cached
from rpslab.runtime.parallel import run_tasks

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
    pairs = [
        (each, sample)
        for sample in samples
        for each in (usual_models(sample, effort.wide) if models is None else models)
    ]
    tasks = [Task.of(model, sample, effort, seed, hold_out) for model, sample in pairs]
    return [
        MomentFit(find_model(model), task.sample, task.used, estimate)
        for (model, _), task, estimate in zip(pairs, tasks, run_tasks(_estimate, tasks, **where), strict=True)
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
    """Best first: those not rejected, and among them by the criterion plus 2 for each parameter, as in AIC."""
    return sorted(fits, key=lambda fit: (fit.rejected, fit.estimate.criterion + 2 * fit.free))


def fit_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """A row for each fit, best first. `behind` is the criterion above that of the label's best.

    `misfit` is over so many `numbers`, of which the model's `free` parameters can absorb as many. Only a model of
    one or two parameters has them here, with their intervals; `parameter_table` has every model's.
    """
    rows = []
    for fit in fits:
        estimate, region = fit.estimate, fit.estimate.region
        row: dict[str, object] = {"feedback": fit.sample.feedback, "model": fit.model}
        row |= {"criterion": estimate.criterion, "misfit": estimate.test(fit.used)[0], "p": fit.p}
        row |= {"rejected": fit.rejected, "numbers": fit.sample.defined[fit.used].sum(), "shown": fit.shown}
        row["free"] = fit.free
        if not fit.used.all():
            row |= dict(zip(("held_out_misfit", "held_out_p"), estimate.test(~fit.used), strict=True))
            row["held_out_numbers"] = fit.sample.defined[~fit.used].sum()
        for place, (name, values) in zip(
            ("first", "second"), region.axes.items() if region else (), strict=False
        ):
            assert region
            low, high = region.interval(name)
            row |= {f"{place}_parameter": name, place: fit.parameters[name], f"{place}_low": low}
            row |= {f"{place}_high": high, f"{place}_open_below": low == values[0]}
            row |= {f"{place}_open_above": high == values[-1]}
        rows.append(row)
    table = pd.DataFrame(rows).sort_values(["feedback", "criterion"], ignore_index=True)
    table.insert(3, "behind", table["criterion"] - table.groupby("feedback")["criterion"].transform("min"))
    return table


def parameter_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """Each fit's `estimate` of each `parameter`, with its `meaning`. Shares have a row each."""
    rows = []
    for fit in fits:
        for p in (p for p in fit.setting.parameters if p.name in fit.parameters):
            names = [f"{p.name} {label}" for label in getattr(p, "labels", ())] or [p.name]
            for name, value in zip(names, np.atleast_1d(fit.parameters[p.name]), strict=True):
                rows.append((fit.sample.feedback, fit.model, name, value, p.label))
    return pd.DataFrame(rows, columns=["feedback", "model", "parameter", "estimate", "meaning"])


def moment_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """Each cell's moments as `observed` and `predicted`, with the range that holds 95% of simulated studies.

    `gap` is observed less predicted, in those studies' standard deviations `sd`.
    """
    return pd.concat([beside(fit, fit.estimate.simulated) for fit in fits], ignore_index=True)


def beside(fit: MomentFit, simulated: NDArray) -> pd.DataFrame:
    """`moment_table` for one fit, from these studies."""
    sample, mean, sd = fit.sample, simulated.mean(axis=0), simulated.std(axis=0, ddof=1)
    low, high = np.quantile(simulated, [LEVEL / 2, 1 - LEVEL / 2], axis=0, method="weibull")
    cells, moments = np.nonzero(sample.defined)
    labels = [{"feedback": sample.feedback, **cell.labels, "groups": n} for cell, n in sample.design.items()]
    columns = {"observed": sample.moments, "predicted": mean, "low": low, "high": high}
    columns |= {"gap": (sample.moments - mean) / np.where(sd > 1e-12, sd, np.nan), "sd": sd}
    table = pd.DataFrame(labels).iloc[cells].assign(model=fit.model, moment=np.array(MOMENTS)[moments])
    table = table.assign(**{name: values[sample.defined] for name, values in columns.items()})
    return table.assign(held_out=~fit.used[cells])
