"""The best parameters of a model that has too many for a grid, by Gauss-Newton steps from several starts.

A *place* is a point of the unit cube, whose sides span the parameters' typical ranges.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.moments.laws import Effort, Law, Stream, Weights, by_cell, simulate_laws
from rpslab.analysis.moments.sample import Sample
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.play_kernel import LANES
from rpslab.models.setting import Setting
from rpslab.stats.small_systems import bounded_descent

#: Random places from which the starts are picked, for each side of the cube and each start.
TRIALS = 6
#: Steps from every start, and further steps from the best of them.
FIRST_STEPS, LAST_STEPS = 4, 10
#: The most that a step or a refit moves along a side.
REACH = 0.25
#: A slope is measured over a stretch that moves the moments by about so many standard deviations, above the noise.
SIGNAL = 8


class Tangent(NamedTuple):
    """The model near one place, where its moments are taken to be linear in the parameters."""

    place: NDArray
    weights: Weights
    #: (cell, moment, side): the whitened moments' slopes.
    slopes: NDArray
    #: (cell,): those that are fitted.
    used: NDArray

    def steps(self, moments: NDArray, reach: float = REACH) -> NDArray:
        """(study, side): least squares within the cube and the `reach`."""
        slopes = self.slopes[self.used].reshape(-1, len(self.place))
        pulls = self.weights.gaps(moments)[:, self.used].reshape(len(moments), -1) @ slopes
        low, high = np.maximum(-reach, -self.place), np.minimum(reach, 1 - self.place)
        return bounded_descent(slopes.T @ slopes + 1e-9 * np.eye(len(self.place)), pulls, low, high)

    def misfits(self, moments: NDArray) -> NDArray:
        """(study, cell), once each study is refitted."""
        moved = np.einsum("cms,ts->tcm", self.slopes, self.steps(moments))
        return np.square(self.weights.gaps(moments) - moved).sum(axis=-1)


def values_at(parameters: Sequence[Parameter | Shares], place: NDArray) -> dict[str, Any]:
    """Shares take a side for each but the last, as parts of what the earlier ones leave."""
    values: dict[str, Any] = {}
    sides = iter(place.clip(0, 1).tolist())
    for p in parameters:
        if isinstance(p, Shares):
            left = np.cumprod([1, *(1 - next(sides) for _ in p.labels[1:]), 0])
            values[p.name] = tuple((left[:-1] - left[1:]).tolist())
        else:
            (low, high), part = p.typical, next(sides)
            values[p.name] = min(high, low * (high / low) ** part if p.log else low + (high - low) * part)
    return values


def free_numbers(parameters: Sequence[Parameter | Shares]) -> int:
    return sum(len(p.labels) - 1 if isinstance(p, Shares) else 1 for p in parameters)


@dataclass(frozen=True)
class Search:
    #: One for each of the sample's cells.
    settings: Sequence[Setting]
    parameters: Sequence[Parameter | Shares]
    sample: Sample
    used: NDArray
    effort: Effort
    seed: int

    def best(self) -> Tangent:
        """Measured anew at the end, since a search favours places where its own random numbers flatter the fit."""
        fitted = self._without_held_out()
        climbs = [fitted._climb(start) for start in fitted._starts()]
        _, place, spans = min(climbs, key=lambda climb: climb[0])
        place, spans = fitted._settle(place, spans)
        return self._tangent(place, self._weights(place, 4, stream=1), spans, 1, 1)

    def _without_held_out(self) -> "Search":
        cells = np.flatnonzero(self.used).tolist()
        design = dict(list(self.sample.design.items())[cell] for cell in cells)
        sample = Sample("", design, self.sample.moments[cells], self.sample.rounding, self.sample.as_printed)
        settings = [self.settings[cell] for cell in cells]
        return Search(settings, self.parameters, sample, self.used[cells], self.effort, self.seed)

    def _laws(self, places: NDArray, share: float, stream: int = 0) -> Law:
        """From this `share` of the effort's runs."""
        points, laws = [values_at(self.parameters, place) for place in places], []
        for setting, groups in zip(self.settings, self.sample.design.values(), strict=True):
            runs, seed = max(LANES, int(share * self.effort.runs(groups))), (self.seed, Stream.SEARCH, stream)
            laws.append(simulate_laws(setting, points, groups, runs, self.sample.as_printed, seed))
        return by_cell(laws)

    def _weights(self, place: NDArray, share: float, stream: int = 0) -> Weights:
        (mean,), (covariance,) = self._laws(place[None], share, stream)
        return Law(mean, covariance).weighed(self.sample)

    def _starts(self) -> NDArray:
        """Judged on so few runs that only the variances are known, and not the covariances."""
        sides, random = free_numbers(self.parameters), np.random.default_rng((self.seed, Stream.SEARCH))
        places = random.random((TRIALS * sides * max(2, self.effort.starts), sides))
        mean, covariance = self._laws(places, 0)
        typical = np.median(covariance, axis=0) * np.eye(mean.shape[-1])
        misfits = Law(mean, typical).weighed(self.sample).misfit(self.sample.moments).sum(axis=-1)
        return places[np.argsort(misfits)[: self.effort.starts]]

    def _climb(self, place: NDArray) -> tuple[float, NDArray, NDArray]:
        """Long steps, each taken only if it lowers the criterion. Returns that, the place, and `_spans` there."""

        def judged(place: NDArray) -> tuple[float, NDArray, Weights]:
            weights = self._weights(place, 0.75)
            return float(weights.criterion(self.sample.moments).sum()), place, weights

        (least, place, weights), spans = judged(place), np.full(len(place), REACH / 3)
        for _ in range(FIRST_STEPS):
            tangent = self._tangent(place, weights, spans, 0.25)
            spans = _spans(tangent)
            steps = (tangent.steps(self.sample.moments[None], REACH / part)[0] for part in (1, 3, 9))
            better = next((each for each in map(judged, (place + s for s in steps)) if each[0] < least), None)
            if better is None:
                break
            least, place, weights = better
        return least, place, spans

    def _settle(self, place: NDArray, spans: NDArray) -> tuple[NDArray, NDArray]:
        """Near the best place, noise would decide which step is better. So ever shorter steps are all taken, each
        with fresh random numbers, which averages the noise away."""
        for step in range(LAST_STEPS):
            weights = self._weights(place, 1.5, 2 + step)
            tangent = self._tangent(place, weights, spans, 0.5, 2 + step)
            spans, move = _spans(tangent), tangent.steps(self.sample.moments[None], REACH / 2)[0]
            place = place + move * min(0.8, 2 * (1 - step / LAST_STEPS))
        return place, spans

    def _tangent(
        self, place: NDArray, weights: Weights, spans: NDArray, share: float, stream: int = 0
    ) -> Tangent:
        below, above = ((place + sign * np.diag(spans)).clip(0, 1) for sign in (-1, 1))
        low, high = np.split(self._laws(np.vstack([below, above]), share, stream).mean, 2)
        slopes = np.moveaxis(high - low, 0, -1) / np.diagonal(above - below)
        return Tangent(place, weights, weights.whitening @ slopes, self.used)


def _spans(tangent: Tangent) -> NDArray:
    """How far to go each way along each side, to measure its slope."""
    steepness = np.sqrt(np.square(tangent.slopes).sum(axis=(0, 1)))
    return np.clip(SIGNAL / 2 / (steepness + 1e-9), 0.01, REACH / 2)
