"""The best parameters of a model that has too many for a grid, by Gauss-Newton steps from several starts.

A *place* is a point of the unit cube, whose sides span the parameters' typical ranges.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from rpslab.analysis.moments.laws import Effort, Law, Stream, Weights, by_cell, is_hopeless, simulate_laws
from rpslab.analysis.moments.sample import Sample
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.play_kernel import LANES
from rpslab.models.setting import Setting
from rpslab.stats.small_systems import bounded_descent

#: Random places from which the starts are picked, for each side of the cube and each start.
TRIALS = 6
#: The part of the starts, the best so far, that takes each of the first steps.
STILL_CLIMBING = 1, 1, 1 / 2, 1 / 2, 1 / 3, 1 / 3
SETTLING_STEPS, POLISHING_STEPS = 4, 6
#: Streams of random numbers. Each settling and each polishing step has its own.
CLIMBING, FINAL, SETTLING, CHOICE, POLISHING = 0, 1, 2, 2 + SETTLING_STEPS, 3 + SETTLING_STEPS
#: The most that a step or a refit moves along a side.
REACH = 0.25
#: A slope is measured over a stretch that moves the moments by about so many standard deviations, above the noise.
SIGNAL = 8
#: The criterion is probed so many standard deviations to each side.
PROBE = 3


class Tangent(NamedTuple):
    """The model near one place, where its moments are taken to be linear in the parameters."""

    place: NDArray
    weights: Weights
    #: (cell, moment, side): the whitened moments' slopes.
    slopes: NDArray
    #: (cell,): those that are fitted.
    used: NDArray

    @property
    def spans(self) -> NDArray:
        """How far to go each way along each side, to measure its slope."""
        steepness = np.sqrt(np.square(self.slopes).sum(axis=(0, 1)))
        return np.clip(SIGNAL / 2 / (steepness + 1e-9), 0.01, REACH / 2)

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


class Climb(NamedTuple):
    criterion: float
    place: NDArray
    weights: Weights
    spans: NDArray
    stuck: bool = False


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
        place, spans = self._of_cells(np.flatnonzero(self.used).tolist())._found()
        return self._tangent(place, self._weights(place, 4, FINAL), spans, 1, FINAL)

    def _of_cells(self, cells: list[int]) -> "Search":
        design = dict(list(self.sample.design.items())[cell] for cell in cells)
        sample = replace(self.sample, design=design, moments=self.sample.moments[cells])
        return replace(
            self, settings=[self.settings[cell] for cell in cells], sample=sample, used=self.used[cells]
        )

    def _found(self) -> tuple[NDArray, NDArray]:
        """The best place, and the spans there. Only a model that may fit is polished.

        One that would be rejected, but not by much, may have stopped on a lower peak, and gets as many starts again.
        """
        first, spare = np.split(self._starts(), 2)
        climbs = self._race(first)
        far, misfit = self._is_far(climbs[0].weights), climbs[0].weights.misfit(self.sample.moments).sum()
        if not far and misfit > chdtri(self.sample.defined.sum(), 0.05):
            climbs = sorted(climbs + self._race(spare), key=lambda climb: climb.criterion)[: len(climbs)]
        ends = [(climb.place, climb.spans) for climb in climbs[: 1 if far else None]]
        ends += [self._settle(*end) for end in ends]
        weights = self._laws([place for place, _ in ends], 3, CHOICE).weighed(self.sample)
        best = weights.criterion(self.sample.moments).sum(axis=-1).argmin()
        (place, spans), own = ends[best], Weights(*(each[best] for each in weights))
        return place if self._is_far(own) else self._polish(
            self._tangent(place, own, spans, 0.5, CHOICE)
        ), spans

    def _race(self, starts: NDArray) -> list[Climb]:
        """Those that are still climbing at the end, the best first."""
        climbs = [self._judged(place, np.full(len(place), REACH / 3)) for place in starts]
        for part in STILL_CLIMBING:
            climbs = sorted(
                map(self._step, climbs[: ceil(part * len(starts))]), key=lambda climb: climb.criterion
            )
        return climbs

    def _is_far(self, weights: Weights) -> bool:
        """A coarse search has too few starts to give up on their word."""
        misfit = weights.misfit(self.sample.moments).sum()
        return self.effort.wide and is_hopeless(misfit, self.sample.defined.sum())

    def _laws(self, places: Iterable[NDArray], share: float, stream: int = CLIMBING) -> Law:
        """From this `share` of the effort's runs."""
        points, laws = [values_at(self.parameters, place) for place in places], []
        for setting, groups in zip(self.settings, self.sample.design.values(), strict=True):
            runs, seed = max(LANES, int(share * self.effort.runs(groups))), (self.seed, Stream.SEARCH, stream)
            laws.append(simulate_laws(setting, points, groups, runs, self.sample.as_printed, seed))
        return by_cell(laws)

    def _weights(self, place: NDArray, share: float, stream: int = CLIMBING) -> Weights:
        (mean,), (covariance,) = self._laws([place], share, stream)
        return Law(mean, covariance).weighed(self.sample)

    def _starts(self) -> NDArray:
        """Twice the effort's starts, the best first.

        They are judged on so few runs that only the variances are known, and the worst drop out after each cell.
        """
        sides, random = free_numbers(self.parameters), np.random.default_rng((self.seed, Stream.SEARCH))
        places = random.random((TRIALS * sides * max(2, self.effort.starts), sides))
        misfits = np.zeros(len(places))
        for cell in range(len(self.settings)):
            one = self._of_cells([cell])
            mean, covariance = one._laws(places, 0)
            typical = np.median(covariance, axis=0) * np.eye(mean.shape[-1])
            misfits += Law(mean, typical).weighed(one.sample).misfit(one.sample.moments)[:, 0]
            kept = np.argsort(misfits)[: max(3 * self.effort.starts, len(places) // 3)]
            places, misfits = places[kept], misfits[kept]
        return places[: 2 * self.effort.starts]

    def _judged(self, place: NDArray, spans: NDArray) -> Climb:
        weights = self._weights(place, 0.75)
        return Climb(float(weights.criterion(self.sample.moments).sum()), place, weights, spans)

    def _step(self, climb: Climb) -> Climb:
        """The longest of three steps that lowers the criterion."""
        if climb.stuck:
            return climb
        tangent = self._tangent(climb.place, climb.weights, climb.spans, 0.25)
        for reach in REACH, REACH / 3, REACH / 9:
            moved = self._judged(
                climb.place + tangent.steps(self.sample.moments[None], reach)[0], tangent.spans
            )
            if moved.criterion < climb.criterion:
                return moved
        return climb._replace(spans=tangent.spans, stuck=True)

    def _settle(self, place: NDArray, spans: NDArray) -> tuple[NDArray, NDArray]:
        """Near the best place, noise would decide which step is better. So ever shorter steps are all taken, each
        with fresh random numbers, which averages the noise away."""
        for step in range(SETTLING_STEPS):
            weights = self._weights(place, 1.5, SETTLING + step)
            tangent = self._tangent(place, weights, spans, 0.5, SETTLING + step)
            spans, move = tangent.spans, tangent.steps(self.sample.moments[None], REACH / 2)[0]
            place = place + move * min(0.8, 2 * (1 - step / SETTLING_STEPS))
        return place, spans

    def _polish(self, tangent: Tangent) -> NDArray:
        """Newton steps on the criterion itself, since those of least squares miss that the covariance moves too.

        Its slope is measured along the tangent's principal axes, in whose units its curvature is known.
        """
        place, slopes = tangent.place, tangent.slopes.reshape(-1, len(tangent.place))
        curvatures, axes = np.linalg.eigh(slopes.T @ slopes)
        axes = (axes * PROBE / np.sqrt(np.maximum(curvatures, (1.5 * PROBE / REACH) ** 2))).T
        for step in range(POLISHING_STEPS):
            weights = self._laws([*(place + axes), *(place - axes)], 1, POLISHING + step).weighed(self.sample)
            ahead, behind = np.split(weights.criterion(self.sample.moments).sum(axis=-1), 2)
            moves = np.clip((behind - ahead) / (4 * PROBE**2), -1, 1) * min(
                1, 1.5 * (1 - step / POLISHING_STEPS)
            )
            place = (place + moves @ axes).clip(0, 1)
        return place

    def _tangent(
        self, place: NDArray, weights: Weights, spans: NDArray, share: float, stream: int = CLIMBING
    ) -> Tangent:
        below, above = ((place + sign * np.diag(spans)).clip(0, 1) for sign in (-1, 1))
        low, high = np.split(self._laws(np.vstack([below, above]), share, stream).mean, 2)
        slopes = np.moveaxis(high - low, 0, -1) / np.diagonal(above - below)
        return Tangent(place, weights, weights.whitening @ slopes, self.used)
