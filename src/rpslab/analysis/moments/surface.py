"""A model of one or two parameters, simulated over all of them. Any number of studies can then be fitted at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.moments.laws import Effort, Law, Stream, Weights, by_cell, setting_of, simulate_laws
from rpslab.analysis.moments.sample import Cell, Sample
from rpslab.errors import InputError, Unsupported
from rpslab.models.catalogue import ModelName
from rpslab.models.paper import PAPER_MODELS
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.setting import Rule, Setting
from rpslab.runtime.cache import cached
from rpslab.stats.small_systems import spline_weights

FINE, COARSE = Effort((13, 9), 51, 499, 6, wide=True), Effort((9, 6), 19, 199, 3)
#: Values of a model's first and second parameter among which the best is sought.
SEARCHED = (73, 49)
#: Fewer where a design has many cells, to bound the memory.
MOST_CELLS_IN_FULL = 8


@dataclass(frozen=True, eq=False)
class Surface:
    #: Each parameter's searched values. A *point* is a position in their flattened product.
    axes: dict[str, NDArray]
    #: With a first axis for the points, which lie side by side in memory.
    weights: Weights
    #: (cell,): those that are fitted.
    used: NDArray

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    def parameters(self, point: int) -> dict[str, float]:
        positions = np.unravel_index(point, self.shape)
        return {name: float(axis[i]) for (name, axis), i in zip(self.axes.items(), positions, strict=True)}

    def criteria(self, moments: NDArray) -> NDArray:
        """(study, point) from moments (study, cell, moment), as one product of matrices."""
        own, (rows, columns) = moments[:, self.used], np.triu_indices(moments.shape[-1])
        terms = np.concatenate([own[..., rows] * own[..., columns], own], axis=-1).mT.reshape(len(own), -1)
        return np.column_stack([terms, np.ones(len(terms))]) @ self._quadratic

    def misfits(self, moments: NDArray, points: NDArray) -> NDArray:
        """(study, cell), each study at its own point."""
        return Weights(*(each[points] for each in self.weights)).misfit(moments)

    @cached_property
    def _quadratic(self) -> NDArray:
        """(term, point): the criterion's coefficients on the moments' products, on the moments, and on 1."""
        mean, root, vagueness = (each.T for each in self.weights)
        whitened, rows = np.einsum("jk...,j...->k...", root, mean), []
        # The root is triangular, and each product of two different moments comes twice.
        for k in range(len(root)):
            rows.append(np.einsum("k...,jk...->j...", root[k, k:], root[k:, k:]))
            rows[-1][1:] *= 2
        rows.append(-2 * np.einsum("jk...,k...->j...", root, whitened))
        constant = (np.square(whitened).sum(axis=0) + vagueness)[self.used].sum(axis=0)
        return np.vstack([*(each[:, self.used].reshape(-1, len(constant)) for each in rows), constant])


def searched_parameters(model: ModelName | Rule, design: Mapping[Cell, int]) -> list[Parameter | Shares]:
    """The model's parameters. Each is searched over its typical range or, in stated games, all its rescaled ones.

    Raises `Unsupported` if a game does not allow all of that range.
    """
    try:
        settings = [setting_of(model, cell, {}) for cell in design]
        parameters = list(settings[0].rule.record.parameters)
        if len({tuple(setting.rule.record.parameters) for setting in settings}) > 1:
            raise Unsupported(
                f"The parameters of {settings[0].model} name actions, and the games have different ones."
            )
        if any("game" in cell.labels for cell in design):
            rescaled = zip(*(setting.parameters for setting in settings), strict=True)
            parameters = list(map(_spanning, rescaled))
        numbers = [p for p in parameters if isinstance(p, Parameter)]
        ends = [{p.name: p.typical[end] for p in numbers} for end in range(2)]
        for cell, corner in product(
            design, [*grid_points(grid(numbers, (2, 2))), *ends * (len(numbers) > 2)]
        ):
            setting_of(model, cell, corner)
    except Unsupported:
        raise
    except InputError as reason:
        if not isinstance(model, str) or model not in PAPER_MODELS:
            raise
        raise Unsupported(f"These payoffs rule out some of the parameters searched for {model}.") from reason
    return parameters


def _spanning(versions: Sequence[Any]) -> Parameter | Shares:
    if isinstance(versions[0], Shares):
        return versions[0]
    ends = np.ravel([each.typical for each in versions]).tolist()
    return replace(versions[0], typical=(min(ends), max(ends)))


def fits_a_grid(parameters: Sequence[Parameter | Shares]) -> bool:
    return len(parameters) <= len(SEARCHED) and all(isinstance(p, Parameter) for p in parameters)


def grid(parameters: Sequence[Any], points: tuple[int, ...]) -> dict[str, NDArray]:
    """So many values over each parameter's typical range, evenly spaced on its own scale."""
    return {
        p.name: (np.geomspace if p.log else np.linspace)(p.typical[0], p.typical[1], count)
        for p, count in zip(parameters, points, strict=False)
    }


def grid_points(axes: Mapping[str, NDArray]) -> list[dict[str, float]]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def simulate_surface(
    settings: Sequence[Setting],
    parameters: Sequence[Any],
    sample: Sample,
    used: NDArray,
    effort: Effort,
    seed: int,
) -> Surface:
    """Simulate each cell's setting on a grid, and interpolate: means by cubic splines, covariances linearly.

    All points of a cell share their random numbers, so the surface is smooth.
    """
    thinning = 1 if len(settings) <= MOST_CELLS_IN_FULL else 3
    points = tuple(1 + (count - 1) // thinning for count in SEARCHED[: len(effort.points)])
    simulated, axes = grid(parameters, effort.points), grid(parameters, points)
    laws = [
        _on_grid(
            setting, simulated, groups, effort.runs(groups if axes else 20 * groups), sample.as_printed, seed
        )
        for setting, groups in zip(settings, sample.design.values(), strict=True)
    ]
    mean, covariance = by_cell(laws)
    known = tuple(map(len, simulated.values()))
    law = Law(_interpolated(mean, known, points, 3), _interpolated(covariance, known, points, 1))
    return Surface(axes, law.weighed(sample), used)


def _interpolated(values: NDArray, known: tuple[int, ...], wanted: tuple[int, ...], degree: int) -> NDArray:
    """(point, ...), from the points of a grid with so many `known` values a side to those of a finer one."""
    found = values.T.reshape(-1, *known)
    if len(known) > 1:
        found = spline_weights(known[0], wanted[0], degree) @ found
    if known:
        found = found.reshape(-1, known[-1]) @ spline_weights(known[-1], wanted[len(known) - 1], degree).T
    return found.reshape(*values.shape[:0:-1], -1).T


@cached
def _on_grid(
    setting: Setting, axes: dict[str, NDArray], groups: int, runs: int, as_printed: bool, seed: int
) -> Law:
    """Cached by cell, so that labels and studies share the cells that they both have."""
    return simulate_laws(setting, grid_points(axes), groups, runs, as_printed, (seed, Stream.SURFACE))
