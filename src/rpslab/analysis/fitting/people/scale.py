"""The scale on which people's parameters are normally distributed.

A *place* on it has one coordinate for each parameter, and one fewer than there are shares. Each can be any
number, and 0 is in the middle of the parameter's range.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.likelihood import box, consecutive, share_coordinates
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.person_kernel import LANES
from rpslab.runtime.lane_maths import operations
from rpslab.runtime.lanes import Kernel, compiled_once
from rpslab.runtime.tape import Step, Tape, evaluate

#: A typical range is so many units wide.
TYPICAL_WIDTH = 4
#: No exponential of a place overflows float32.
FURTHEST = 60.0


class Scale:
    """A logarithm for a parameter that asks for one. Otherwise a logit between its bounds or, if its typical
    range is under half of that, the parameter itself. Of shares, each takes a part of what the earlier ones
    left, and the coordinate is that part's logit. Beyond a bound, a parameter stays at the bound.
    """

    def __init__(self, parameters: Sequence[Parameter | Shares]) -> None:
        self.parameters, boxes = parameters, [box(parameter) for parameter in parameters]
        self.slices = consecutive([len(each) for each in boxes])
        self.size = sum(map(len, boxes))
        #: For each coordinate: the search's bounds, whether it is a logit, and the line from places to it.
        self._rows: list[tuple[float, float, bool, float, float]] = []
        for parameter, rows in zip(parameters, boxes, strict=True):
            for k, (lower, upper, low, high) in enumerate(rows.tolist()):
                if isinstance(parameter, Shares):
                    self._rows.append((lower, upper, True, -float(np.log(len(rows) - k)), 1))
                elif not parameter.log and 2 * (high - low) >= upper - lower:
                    self._rows.append((lower, upper, True, 0, 1))
                else:
                    self._rows.append((lower, upper, False, (low + high) / 2, (high - low) / TYPICAL_WIDTH))

    def numbers(self, places: NDArray) -> NDArray:
        """The parameters (number, ...) at places (coordinate, ...), with a row for each of some shares."""
        point = []
        for place, (lower, upper, logit, middle, unit) in zip(places, self._rows, strict=False):
            if logit:
                point.append(lower + (upper - lower) / (1 + np.exp(np.minimum(-middle - place, FURTHEST))))
            else:
                point.append(np.minimum(np.maximum(middle + unit * place, lower), upper))
        rows = []
        for parameter, own in zip(self.parameters, self.slices, strict=True):
            if isinstance(parameter, Shares):
                left: Any = 1
                for part in point[own]:
                    rows.append(left * part)
                    left = left * (1 - part)
                rows.append(left)
            else:
                rows.append(np.exp(point[own.start]) if parameter.log else point[own.start])
        return np.array(rows)

    def place(self, values: Sequence[Any]) -> NDArray:
        """The place of a value of each parameter. A bound of a logit is infinitely far out."""
        lower, upper, logit, middle, unit = np.transpose(self._rows)
        with np.errstate(divide="ignore"):
            point = [
                share_coordinates(value) if isinstance(p, Shares) else np.log(value) if p.log else value
                for p, value in zip(self.parameters, values, strict=True)
            ]
            flat = np.clip(np.hstack(point), lower, upper)
            return (np.where(logit, np.log(flat - lower) - np.log(upper - flat), flat) - middle) / unit


def normal_chances(places: NDArray) -> NDArray:
    """The standard normal distribution function, within 1e-7 (Abramowitz and Stegun 1964, formula 26.2.17)."""
    t, series = 1 / (1 + 0.2316419 * abs(places)), 0
    for coefficient in 1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530:
        series = t * (series + coefficient)
    tail = series * np.exp(-0.5 * places**2) / np.sqrt(2 * np.pi)
    return np.where(places < 0, tail, 1 - tail)


def compiled(function: Callable[[NDArray], NDArray], places: NDArray, numbers: NDArray) -> Callable[[], None]:
    """What fills `numbers` with the `function` of `places`. Both are float32 arrays (row, person, lane)."""
    tape = Tape()
    wanted = tuple(each.at for each in function(tape.inputs("place", len(places))))
    return _compiled(tuple(tape.steps), wanted)(people=places.shape[1], places=places, numbers=numbers)


@compiled_once
def _compiled(steps: tuple[Step, ...], wanted: tuple[int, ...]) -> Callable[..., Callable[[], None]]:
    kernel = Kernel(LANES, np.float32, {"people": int, "places": np.float32, "numbers": np.float32})
    people, places = kernel.integer("people"), kernel.rows("places")
    with kernel.loop(people) as person:
        found = evaluate(steps, wanted, lambda _, k: places[people * k + person], operations(kernel))
        for k, number in enumerate(found):
            kernel.rows("numbers")[people * k + person] = number
    return kernel.compile_to_bind()
