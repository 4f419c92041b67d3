"""A likelihood as a search meets it: each session's height, slope and curvature, at many places at once."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rpslab.analysis.fitting.likelihood import Likelihood
from rpslab.analysis.fitting.scale import Scale
from rpslab.errors import InputError
from rpslab.runtime.parallel import stop_if_abandoned
from rpslab.study import Study

#: Points times players. Beyond this a batch leaves the processor's cache, and saves nothing.
LARGEST_BATCH = 50_000
#: A kernel takes as long for one point as for so many.
LEAST_BATCH = 8
#: Numbers that a surface keeps of the points that it has seen.
MOST_REMEMBERED = 200_000
#: Steps for differences. A rough likelihood is measured widely, so that its kinks average out.
SLOPE_STEP, BEND_STEP, ROUGH_SLOPE_STEP, ROUGH_STEP = 2e-7, 2e-4, 2e-3, 0.05
IMPOSSIBLE = -1e12
#: With no more coordinates than this, a smooth likelihood's curvature is cheap to measure.
FEW = 6


class Surface:
    """`weights` (place, session) say which sessions count at each place. Curvature is minus the Hessian."""

    def __init__(self, model: Likelihood, study: Study) -> None:
        self.model, self.scale = model, Scale(model.parameters)
        self.size, self._shape = len(model.box), study.shape[::2]
        self.clusters = study.clusters
        self.sessions = int(self.clusters.max()) + 1
        # Folds start from the same places, and so share the first looks at a costly likelihood.
        self._remembered: dict[bytes, NDArray] = {}
        self.cheap_curvature = bool(model.derivatives) if self.size > FEW else not model.rough

    def by_session(self, points: NDArray) -> NDArray:
        """(point, session), for points and not places."""
        if len(self._remembered) * (self.sessions + self.size) > MOST_REMEMBERED:
            self._remembered.clear()
        keys = list(map(np.ndarray.tobytes, points))
        if new := {key: row for row, key in enumerate(keys) if key not in self._remembered}:
            found = self._worked_out(points[list(new.values())])
            self._remembered.update(zip(new, found, strict=True))
            if len(new) == len(keys):
                return found.copy()
        return np.array([self._remembered[key] for key in keys])

    def _worked_out(self, points: NDArray) -> NDArray:
        if (self.model.batches or self.model.stacks) and self.size:
            least = LEAST_BATCH if self.model.batches else 1
            step = max(1, LARGEST_BATCH // prod(self._shape) // least) * least
            by_group = np.concatenate(
                [self._batch(points[k : k + step]) for k in range(0, len(points), step)]
            )
        else:
            by_group = np.array([self._or_impossible(point) for point in points])
        return self._summed(by_group)

    def _summed(self, by_group: NDArray) -> NDArray:
        """(row, session), from (row, group)."""
        return by_group if self.sessions == self._shape[0] else (self._membership @ by_group.T).T

    @cached_property
    def _membership(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(self._shape[0]), (self.clusters, np.arange(self._shape[0]))))

    def heights(self, places: NDArray) -> NDArray:
        """(..., session) for places (..., coordinate)."""
        points = self.scale.points(places).reshape(prod(places.shape[:-1]), self.size)
        return self.by_session(points).reshape(*places.shape[:-1], -1)

    def scores(self, places: NDArray, heights: NDArray, still: NDArray | None = None) -> NDArray:
        """Each session's slope (place, coordinate, session), where its `heights` are known.

        Nobody needs the slopes along the coordinates that are `still` (place, coordinate), and they may be given as 0.
        """
        if self.model.derivatives:
            return self._exactly(places, [None] * len(places))[0]
        step = ROUGH_SLOPE_STEP if self.model.rough else SLOPE_STEP
        steps = np.where(places + step > self.scale.upper, -step, step)[..., None]
        return (self.heights(places[:, None] + steps * self._axes(still)) - heights[:, None]) / steps

    def slopes(self, places: NDArray, heights: NDArray, weights: NDArray, still: NDArray) -> NDArray:
        """(place, coordinate): the weighted sum of the `scores`."""
        if self.model.slopes:
            points, rates = self.scale.with_rates(places)
            return rates * self.model.slopes(points, weights[:, self.clusters])
        return (self.scores(places, heights, still) @ weights[..., None])[..., 0]

    def measured(
        self, places: NDArray, heights: NDArray, weights: NDArray, still: NDArray | None = None
    ) -> tuple[NDArray, NDArray]:
        """The scores, and the curvature (place, coordinate, coordinate)."""
        if self.model.derivatives:
            return self._exactly(places, weights[:, self.clusters])
        (first, second), axes, ways = self._pairs, self._axes(still), 1 + self.model.rough
        steps = self._steps_along(places)
        # A wide step goes to the corners both ways, or else the third derivative would swamp a ridge's curvature.
        along = steps[..., None] * axes
        moves = np.concatenate([*along, *(along[:ways, :, first] + along[:ways, :, second])], axis=1)
        found = self.heights(places[:, None] + moves) - heights[:, None]
        rises = found[:, : 2 * self.size].reshape(len(places), 2, self.size, -1).swapaxes(0, 1)
        chords = rises / steps[..., None]
        bends = 2 * (chords[1] - chords[0]) / (steps[0] - steps[1])[..., None]
        scores = chords[0] + bends * steps[0, ..., None] / 2
        curvature = (bends @ weights[..., None]) * np.eye(self.size)
        if len(first):
            corners = (
                (found[:, 2 * self.size :] @ weights[..., None]).reshape(len(places), ways, -1).swapaxes(0, 1)
            )
            steps, rises = steps[:ways], (rises[:ways] @ weights[..., None])[..., 0]
            twists = (rises[..., first] + rises[..., second] - corners) / (
                steps[..., first] * steps[..., second]
            )
            curvature[:, first, second] = curvature[:, second, first] = twists.sum(axis=0) / ways
        return scores, curvature

    def _exactly(self, places: NDArray, weights: Iterable[NDArray | None]) -> tuple[NDArray, NDArray]:
        """From the model's own derivatives. The scale's own bend is left out, since it vanishes at a peak."""
        assert self.model.derivatives
        points, rates = self.scale.with_rates(places)
        rates = rates[..., None]
        slopes, curvature = zip(*map(self.model.derivatives, points, weights), strict=True)
        return rates * [self._summed(each.T) for each in slopes], rates * curvature * rates.mT

    def _axes(self, still: NDArray | None) -> NDArray:
        """(place, axis, coordinate). A step along a still axis goes nowhere, so its height is remembered."""
        axes = np.eye(self.size)[None]
        return axes if still is None else axes * ~still[:, None]

    @cached_property
    def _pairs(self) -> tuple[NDArray, ...]:
        return np.triu_indices(self.size, 1)

    def _steps_along(self, places: NDArray) -> NDArray:
        """(2, place, coordinate): a step each way or, near a bound, both inwards."""
        lower, upper = self.scale.lower, self.scale.upper
        step = np.minimum(ROUGH_STEP if self.model.rough else BEND_STEP, (upper - lower) / 3)
        one = np.where(places + step > upper, -step, step)
        return np.array([one, np.where((places - one < lower) | (places - one > upper), 2 * one, -one)])

    def _batch(self, points: NDArray) -> NDArray:
        stop_if_abandoned()
        with suppress(InputError):
            if np.isfinite(by_group := self.model.at(points).sum(axis=-1)).all():
                return by_group
        return np.array([self._or_impossible(point) for point in points])

    def _or_impossible(self, point: NDArray) -> NDArray:
        """Beyond the typical ranges a chance may round to 0. That is no mistake in the model, but a step too far."""
        stop_if_abandoned()
        try:
            return self._by_group(point)
        except InputError:
            low, high = self.model.box.T[2:]
            if ((low <= point) & (point <= high)).all():
                raise
            return np.full(self._shape[0], IMPOSSIBLE)

    def _by_group(self, point: NDArray) -> NDArray:
        each = self.model.at(point)
        if np.shape(each) != self._shape:
            raise InputError(
                f"The log-likelihood of {self.model.name} must be shaped (group, player), here {self._shape}, "
                f"not {np.shape(each)}."
            )
        if not np.isfinite(totals := each.sum(axis=1)).all():
            raise InputError(
                f"The log-likelihood of {self.model.name} is not finite at {self.model.values(point)}. "
                "Narrow the bounds, or give every choice some chance."
            )
        return totals
