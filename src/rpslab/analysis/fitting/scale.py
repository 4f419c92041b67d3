"""The scale on which a search moves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.likelihood import box
from rpslab.models.parameters import Parameter, Shares

#: A scale is logarithmic until this part of the range from a bound.
NEAREST_BOUND = 0.01
RATE_STEP = 2e-7


class Scale:
    """Turns points into *places*, whose coordinates all change by about 1 when a parameter changes by a factor of e.

    That is the logarithm for a parameter that asks for it, an inverse sinh for one that takes both signs, and
    otherwise a logit that reaches the bounds. A rate of .003 then lies as far from .03 as that does from .3, and
    a ridge on which only a product matters is straight.
    """

    def __init__(self, parameters: Sequence[Parameter | Shares]) -> None:
        boxes = [box(parameter) for parameter in parameters]
        rows = np.concatenate([np.empty((0, 4)), *boxes]).T
        lower, upper, low, high = rows
        self._ends = lower, upper
        logs = [isinstance(parameter, Parameter) and parameter.log for parameter in parameters]
        self.logged = np.repeat(np.array(logs, bool), [len(each) for each in boxes])
        self.signed, self._unit = (lower < 0) & (upper > 0), np.minimum((high - low) / 4, 1)
        self._below = lower - NEAREST_BOUND * np.minimum(high - lower, np.maximum(1, abs(lower)))
        self._above = upper + NEAREST_BOUND * (upper - low)
        self._width, self._any_signed = self._above - self._below, self.signed.any()
        #: The bounds, and the typical range.
        self.lower, self.upper, self.low, self.high = self.places(rows)

    def places(self, points: NDArray) -> NDArray:
        points = np.clip(points, *self._ends)
        logit = np.log((points - self._below) / (self._above - points))
        return np.where(self.logged, points, np.where(self.signed, np.arcsinh(points / self._unit), logit))

    def points(self, places: NDArray) -> NDArray:
        points = self._below + self._width / (1 + np.exp(-places))
        if self._any_signed:
            np.copyto(points, self._unit * np.sinh(places), where=self.signed)
        np.copyto(points, places, where=self.logged)
        return np.minimum(np.maximum(points, self._ends[0]), self._ends[1])

    def inside(self, place: NDArray) -> NDArray:
        """Which coordinates are clear of their bounds."""
        return np.minimum(place - self.lower, self.upper - place) > 1e-3

    def with_rates(self, places: NDArray) -> tuple[NDArray, NDArray]:
        """The points, and how fast each coordinate changes with its place."""
        points, steps = self.points(places), np.where(places > self.low, -RATE_STEP, RATE_STEP)
        return points, (self.points(places + steps) - points) / steps
