"""What a search needs to know: a box of parameters, and each player's log-likelihood at a point in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.models.parameters import Parameter, Shares

#: No share is exactly 0, so that a held-out choice is never impossible.
LEAST_SHARE = 1e-7


def box(parameter: Parameter | Shares) -> NDArray:
    """One row for each coordinate of the search: its bounds, then its typical range.

    Each coordinate of some shares takes a part of what the earlier ones left.
    """
    if isinstance(parameter, Shares):
        even = 1 / np.arange(len(parameter.labels), 1, -1)
        return np.array([[LEAST_SHARE, 1 - LEAST_SHARE, part / 2, part * 3 / 2] for part in even])
    if parameter.log and parameter.lower <= 0:
        raise InputError(f"{parameter.name} is searched on a log scale, so its lower bound must be above 0.")
    row = np.array([[parameter.lower, parameter.upper, *parameter.typical]], dtype=float)
    return np.log(row) if parameter.log else row


def value_at(parameter: Parameter | Shares, coordinates: NDArray) -> float | NDArray:
    if isinstance(parameter, Shares):
        shares, left = [], 1.0
        for part in coordinates.T:
            shares.append(left * part)
            left = left * (1 - part)
        return np.array([*shares, left]).T
    value = np.exp(coordinates.T[0]) if parameter.log else coordinates.T[0]
    return value if value.ndim else float(value)


def single_numbers(parameter: Parameter | Shares) -> list[Parameter]:
    """As a table of estimates lists them."""
    if isinstance(parameter, Parameter):
        return [parameter]
    return [Parameter(f"{parameter.label or parameter.name} {label}", 0, 1) for label in parameter.labels]


@dataclass(frozen=True)
class Likelihood:
    """The likelihood of one study, written out directly: for what is fitted but is no rule of play.

    `log_likelihood` takes the `parameters` in order (a float for a `Parameter`, an array for `Shares`) and returns
    each player's log-likelihood, shaped (group, player). `name` is for tables. `searches` is the number of
    starts, and `derived` maps further parameters to report to functions of the others. `rough`, `starts`, `sketch`,
    `batches`, `stacks`, `derivatives`, `slopes` and `near` tune the search, and `limits` and `doubt` the intervals,
    as their comments below say. Unlike a `Model`, nothing keeps it from looking at the future.

    >>> import rpslab
    >>> study = rpslab.simulate("mixed", runs=3, mix=(0.5, 0.25, 0.25))
    >>> rock = np.array([1, 0, 0])
    >>> bias = Likelihood("rock", [Parameter("pull", -5, 5)], lambda pull: score(study.choices, pull * rock))
    >>> rpslab.fit(study, [bias, "nash"]).contenders()
    ['rock']
    """

    name: str
    parameters: Sequence[Parameter | Shares]
    log_likelihood: Callable[..., NDArray]
    #: Local searches from different starts. One is enough if the likelihood has a single peak.
    searches: int = 1
    #: The likelihood is a numerical integral or has kinks: search it less finely, and measure it more widely.
    rough: bool = False
    #: Functions of the parameters to report beside them, with the range that each can take.
    derived: Mapping[Parameter, Callable[..., float]] = field(default_factory=dict)
    #: The model's own starting points for a search on the groups in a mask, in place of the usual ones.
    starts: Callable[[NDArray], list[NDArray]] | None = None
    #: A quicker approximation with the same parameters, on which a search does all but its last steps.
    sketch: "Likelihood | None" = None
    #: `log_likelihood` also takes parameters with a leading axis of points, and gives its result that axis.
    batches: bool = False
    #: Exact, in place of differences. From a point, and a weight for each group or None: each group's slope
    #: (group, coordinate), and minus the Hessian of the weighted sum.
    derivatives: Callable[[NDArray, NDArray | None], tuple[NDArray, NDArray]] | None = None
    #: The likelihood jumps a little from point to point, and this gives a smooth one that agrees with it at a point.
    near: Callable[[NDArray], "Likelihood"] | None = None
    #: By name, the true bounds of reported numbers that the search stops short of. An interval may reach them.
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    #: Why intervals from this likelihood cannot be trusted, if they cannot. They are then withheld.
    doubt: str = ""
    #: It takes points as with `batches`, but each costs as much as it would alone, so a search tries no spare ones.
    stacks: bool = False
    #: With `derivatives`, a quicker way to the slopes (point, coordinate) of weighted sums (point, group).
    slopes: Callable[[NDArray, NDArray], NDArray] | None = None
    box: NDArray = field(init=False, repr=False)
    _places: list[slice] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        boxes = [box(parameter) for parameter in self.parameters]
        object.__setattr__(self, "box", np.concatenate([np.empty((0, 4)), *boxes]))
        object.__setattr__(self, "_places", consecutive([len(box) for box in boxes]))

    @property
    def precision(self) -> float:
        """A search stops when it stands to gain about this much log-likelihood."""
        return 1e-2 if self.rough else 1e-7

    def values(self, point: NDArray) -> list[Any]:
        """The parameters at a point of the search, or at each row of several."""
        return [
            value_at(p, point[..., place]) for p, place in zip(self.parameters, self._places, strict=True)
        ]

    def at(self, point: NDArray) -> NDArray:
        """Each player's log-likelihood."""
        return self.log_likelihood(*self.values(point))

    def reported(self) -> list[Parameter]:
        """One entry for each number of `estimates`."""
        return [each for parameter in self.parameters for each in single_numbers(parameter)] + list(
            self.derived
        )

    def estimates(self, point: NDArray) -> NDArray:
        """The reported numbers at a point, or at each row of several."""
        points = np.atleast_2d(point)
        values = self.values(points)
        derived = [
            function(*values)
            if self.batches or self.stacks
            else [function(*row) for row in zip(*values, strict=True)]
            for function in self.derived.values()
        ]
        return np.column_stack([points[:, :0], *values, *derived]).reshape(*point.shape[:-1], -1)


def share_coordinates(shares: NDArray) -> NDArray:
    """The inverse of `value_at` for shares, along the last axis."""
    left = np.cumsum(shares[..., ::-1], axis=-1)[..., ::-1]
    return np.clip((shares / left)[..., :-1], LEAST_SHARE, 1 - LEAST_SHARE)


def consecutive(lengths: Sequence[int]) -> list[slice]:
    ends = np.cumsum(lengths).tolist()
    return [slice(end - length, end) for length, end in zip(lengths, ends, strict=True)]


def score(choices: NDArray, attractions: NDArray) -> NDArray:
    """The (group, player) log-likelihoods of `choices`, if each is made in proportion to exp(attraction).

    `attractions` broadcasts to (group, period, player, action). Missing choices count for nothing.

    >>> np.exp(score(np.array([[[0], [2], [-1]]]), np.log([0.5, 0.25, 0.25])))
    array([[0.125]])
    """
    each = np.moveaxis(np.asarray(attractions, dtype=float), -1, 0)
    best = reduce(np.maximum, each)
    normaliser = best + np.log(sum(np.exp(own - best) for own in each))
    chosen = reduce(lambda others, k: np.where(choices == k, each[k], others), range(1, len(each)), each[0])
    return np.where(choices >= 0, chosen - normaliser, 0).sum(axis=-2)


def lagged(values: NDArray, periods: int = 1, fill: float = -1) -> NDArray:
    """What `values` (group, period, ...) was so many `periods` before; `fill` where there was no such period.

    >>> lagged(np.array([[0, 1, 2]]))
    array([[-1,  0,  1]])
    """
    earlier = np.full_like(values, fill)
    earlier[:, periods:] = values[:, : max(values.shape[1] - periods, 0)]
    return earlier
