"""The arithmetic of `moves.People`, compiled, with a chain in each lane. In NumPy it cost more than the likelihood.

Each function gives a kernel to be bound to arrays of these names, which end in an axis of chains if marked *:

    places*, tried* (coordinate, person)     centres*, new_centres* (coordinate, treatment)
    heights*, tried_heights* (person)        deviations*, new_deviations* (coordinate)
    hastings* (person): what a move adds to the log of its likelihood ratio
    noise* (row, person): standard normal; two rows decide a move, and the others make it
    picks (person, personal coordinate): uniform

`personal` lists the `count` coordinates in which people differ, of `size` in all. `treatments` has each person's, of
so many `groups`. Other arrays are the fields of `Quadratics`, and what `sketched` gives.
"""

import math
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np

from rpslab.analysis.fitting.people.priors import log_prior_of_centre, log_prior_of_deviation
from rpslab.analysis.fitting.people.sketch import FREEDOM, PARTS
from rpslab.models.person_kernel import LANES
from rpslab.runtime.lane_maths import Generator, exp, log
from rpslab.runtime.lanes import Kernel, Value, compiled_once, maximum, minimum, where

Unbound = Callable[..., Callable[[], None]]
DECIDING = 2
#: Gains of log-likelihood are kept within this, so that one impossible place spoils no sum.
LARGEST_GAIN = 1e30
KINDS = {
    **dict.fromkeys(("people", "size", "groups", "varying", "pairs"), int),
    **dict.fromkeys(("personal", "treatments"), np.int64),
    **dict.fromkeys(("heights", "tried_heights"), np.float64),
    "seeds": np.uint32,
}


class _Move(Kernel):
    """A kernel with the arguments that all moves have, and those `named`."""

    def __init__(self, count: int, named: str) -> None:
        names = f"people groups personal treatments {named}".split()
        super().__init__(LANES, np.float32, {name: KINDS.get(name, np.float32) for name in names}, light=True)
        self.people, self.groups = self.integer("people"), self.integer("groups")
        self.personal = [self.scalars("personal")[k] for k in range(count)]

    def own(self, name: str, rows: Iterable[Any], person: Value) -> list[Value]:
        return [self.rows(name)[self.people * row + person] for row in rows]

    def population(self, person: Value, prefix: str = "") -> tuple[list[Value], list[Value]]:
        """Her centre and the deviations, in the personal coordinates."""
        treatment = self.scalars("treatments")[person]
        centres = [self.rows(f"{prefix}centres")[self.groups * c + treatment] for c in self.personal]
        return centres, [self.rows(f"{prefix}deviations")[c] for c in self.personal]

    def offer(self, person: Value, place: Iterable[Value]) -> None:
        for c, value in zip(self.personal, place, strict=True):
            self.rows("tried")[self.people * c + person] = value


@compiled_once
def normals() -> Unbound:
    """Fills twice `pairs` rows of `noise` by Box and Muller's method, from four rows of `seeds`."""
    kernel = Kernel(LANES, np.float32, {"pairs": int, "seeds": np.uint32, "noise": np.float32})
    generator = Generator(kernel, kernel.rows("seeds"), kernel.constant(0, np.int64))
    with kernel.loop(kernel.integer("pairs")) as pair:
        radius = kernel.intrinsic("sqrt", log(generator.uniform()) * -2)
        half = generator.uniform(math.pi) - math.pi / 2
        sine = cosine = kernel.vector(1)
        for n in range(12, 0, -2):  # Taylor's series
            sine = half * half * sine * (-1 / (n * n + n)) + 1
            cosine = half * half * cosine * (-1 / (n * n - n)) + 1
        sine = sine * half
        kernel.rows("noise")[pair * 2] = radius * sine * cosine * 2
        kernel.rows("noise")[pair * 2 + 1] = radius * (cosine * cosine - sine * sine)
    return kernel.compile_to_bind()


@compiled_once
def carry(count: int) -> Unbound:
    """Offers each person the place that stands in her posterior under the new population as hers does under the old.

    Her posterior is taken to be normal, by `Quadratics`. Her standing in it is turned towards noise, by an angle
    whose cosine and sine are her `turns`.
    """
    kernel = _Move(
        count,
        "size places tried hastings noise turns anchors slopes bends centres deviations new_centres new_deviations",
    )
    size, axes = kernel.integer("size"), range(count)

    def posterior(prefix: str) -> tuple[list[list[Value]], list[Value]]:
        """R and R⁻¹b, where b'z - z'RR'z / 2 is her log-density in standard units. R's diagonal is inverted."""
        deviations = kernel.population(person, prefix)[1]
        slopes = [
            kernel.variable(kernel.scalars("slopes")[person * size + c].spread()) for c in kernel.personal
        ]
        with kernel.loop(size) as c:
            gap = kernel.rows(f"{prefix}centres")[kernel.groups * c + treatment]
            gap = kernel.scalars("anchors")[person * size + c] - gap
            for k, slope in enumerate(slopes):
                slope.value = gap * bend(k, c) + slope.value
            if prefix:
                kernel.rows("tried")[kernel.people * c + person] = kernel.rows("new_centres")[
                    kernel.groups * c + treatment
                ]
        root: list[list[Value]] = []
        middle: list[Value] = []
        for j in axes:
            row: list[Value] = []
            root.append(row)
            for k in range(j + 1):
                left = deviations[j] * deviations[k] * bend(j, kernel.personal[k]) - _dot(row, root[k])
                row.append(left * root[k][k] if k < j else 1 / kernel.intrinsic("sqrt", maximum(left, 0) + 1))
            middle.append((deviations[j] * slopes[j].value - _dot(middle, row)) * row[j])
        return root, middle

    def bend(k: int, c: Value) -> Value:
        return kernel.scalars("bends")[(person * size + kernel.personal[k]) * size + c]

    with kernel.loop(kernel.people) as person:
        treatment = kernel.scalars("treatments")[person]
        (root, middle), (new_root, new_middle) = posterior(""), posterior("new_")
        own = zip(kernel.own("places", kernel.personal, person), *kernel.population(person), strict=True)
        old = [(x - centre) / deviation for x, centre, deviation in own]
        standing = [
            old[k] / root[k][k] + _dot(old[k + 1 :], (row[k] for row in root[k + 1 :])) - middle[k]
            for k in axes
        ]
        cosine, sine = (kernel.scalars("turns")[person * 2 + k] for k in (0, 1))
        noise = kernel.own("noise", range(DECIDING, DECIDING + count), person)
        turned = [u * cosine + xi * sine for u, xi in zip(standing, noise, strict=True)]
        new: list[Value] = []
        for k in reversed(axes):
            later = _dot(new, (row[k] for row in new_root[k + 1 :]))
            new.insert(0, (turned[k] + new_middle[k] - later) * new_root[k][k])
        kernel.offer(
            person, map(lambda z, mu, sigma: z * sigma + mu, new, *kernel.population(person, "new_"))
        )
        jacobian = reduce(operator.mul, (new_root[k][k] / root[k][k] for k in axes), kernel.vector(1))
        squares = _dot(old, old) - _dot(new, new) + _dot(turned, turned) - _dot(standing, standing)
        kernel.rows("hastings")[person] = log(jacobian) + squares * 0.5
    return kernel.compile_to_bind()


@compiled_once
def redraw(count: int) -> Unbound:
    """Offers coordinates afresh from the population, each with her `chances` of being picked."""
    kernel = _Move(count, "places tried noise picks chances centres deviations")
    with kernel.loop(kernel.people) as person:
        picked = [
            kernel.scalars("picks")[person * count + k] < kernel.scalars("chances")[person * count + k]
            for k in range(count)
        ]
        noise = kernel.own("noise", range(DECIDING, DECIDING + count), person)
        fresh = map(lambda z, mu, sigma: z * sigma + mu, noise, *kernel.population(person))
        kernel.offer(person, map(where, picked, fresh, kernel.own("places", kernel.personal, person)))
    return kernel.compile_to_bind()


@compiled_once
def draw_from_sketch(count: int) -> Unbound:
    """Offers a draw from the sketch of her posterior. All her chains draw from one part."""
    kernel = _Move(count, "tried noise picks edges means roots")
    with kernel.loop(kernel.people) as person:
        pick = kernel.scalars("picks")[person * count]
        passed = [
            (kernel.scalars("edges")[person * (PARTS - 1) + k] < pick).number() for k in range(PARTS - 1)
        ]
        first = (person * PARTS + reduce(operator.add, passed).cast(np.int64)) * count
        noise = kernel.own("noise", range(DECIDING, DECIDING + count + FREEDOM), person)
        widening = kernel.intrinsic("sqrt", FREEDOM / _dot(noise[count:], noise[count:]))
        kernel.offer(
            person,
            (
                _dot(noise[: j + 1], (kernel.scalars("roots")[(first + j) * count + k] for k in range(j + 1)))
                * widening
                + kernel.scalars("means")[first + j]
                for j in range(count)
            ),
        )
    return kernel.compile_to_bind()


@compiled_once
def sketch_excess(count: int) -> Unbound:
    """The `excess`* (person) of the sketch's log-density at `places` over the population's."""
    kernel = _Move(count, "places excess means inverses heights_of_parts top centres deviations")
    with kernel.loop(kernel.people) as person:
        place, density = kernel.own("places", kernel.personal, person), kernel.variable(kernel.vector(1e-37))
        with kernel.loop((person + 1) * PARTS, person * PARTS) as part:
            gaps = [x - kernel.scalars("means")[part * count + k] for k, x in enumerate(place)]
            standard = [
                _dot(gaps, (kernel.scalars("inverses")[(part * count + j) * count + k] for k in range(j + 1)))
                for j in range(count)
            ]
            falling = FREEDOM / (_dot(standard, standard) + FREEDOM)
            factors = [falling] * ((FREEDOM + count) // 2) + [kernel.intrinsic("sqrt", falling)] * (count % 2)
            density.value += reduce(operator.mul, factors, kernel.scalars("heights_of_parts")[part])
        centres, deviations = kernel.population(person)
        standard = list(map(lambda x, mu, sigma: (x - mu) / sigma, place, centres, deviations))
        # In two halves, since the product of many deviations can leave the range of float32.
        widths = sum(log(reduce(operator.mul, deviations[k::2])) for k in range(min(count, 2)))
        level = kernel.scalars("top")[person] + count / 2 * math.log(2 * math.pi)
        kernel.rows("excess")[person] = log(density.value) + widths + _dot(standard, standard) * 0.5 + level
    return kernel.compile_to_bind()


@compiled_once
def decide() -> Unbound:
    """Each person takes the place that she tried, by Metropolis's rule, and `landed`* (person) says if she did."""
    kernel = _Move(0, "size places tried heights tried_heights hastings noise landed")
    with kernel.loop(kernel.people) as person:
        old, new = kernel.rows("heights")[person], kernel.rows("tried_heights")[person]
        luck = kernel.rows("hastings")[person] + _exponential(kernel.own("noise", range(DECIDING), person))
        taken = minimum(maximum(new - old, -LARGEST_GAIN), LARGEST_GAIN) + luck.cast(np.float64) > 0
        kernel.rows("heights")[person], kernel.rows("landed")[person] = where(taken, new, old), taken.number()
        with kernel.loop(kernel.integer("size")) as c:
            at = kernel.people * c + person
            place = where(taken, kernel.rows("tried")[at], kernel.rows("places")[at])
            kernel.rows("places")[at] = kernel.rows("tried")[at] = place
    return kernel.compile_to_bind()


@compiled_once
def population_given_people() -> Unbound:
    """The first so many `varying` personal coordinates get new centres, and then a new deviation.

    Each is proposed from its law under a flat prior, and accepted by the ratio of the real one. `sizes` has each
    treatment's people, and `sums`* is room for as many. `noise`* is (coordinate, treatment, 5), and `chi`* (coordinate)
    is chi-squared with a degree of freedom fewer than there are people.
    """
    kernel = _Move(0, "varying places centres deviations sizes sums noise chi")
    centres, sums, groups = kernel.rows("centres"), kernel.rows("sums"), kernel.groups

    def gap(person: Value) -> Value:
        return (
            kernel.own("places", [c], person)[0] - centres[groups * c + kernel.scalars("treatments")[person]]
        )

    def noise(treatment: Value | int, *rows: int) -> list[Value]:
        return [kernel.rows("noise")[(k * groups + treatment) * 5 + row] for row in rows]

    with kernel.loop(kernel.integer("varying")) as k:
        c = kernel.scalars("personal")[k]
        deviation, squares = kernel.rows("deviations")[c], kernel.variable(kernel.vector(0))
        with kernel.loop(kernel.people) as person:
            sums[kernel.scalars("treatments")[person]] += gap(person)
        with kernel.loop(groups) as treatment:
            old, size = centres[groups * c + treatment], kernel.scalars("sizes")[treatment]
            new = (
                old
                + (sums[treatment] + deviation * kernel.intrinsic("sqrt", size) * noise(treatment, 0)[0])
                / size
            )
            rise = log_prior_of_centre(new, exp, log) - log_prior_of_centre(old, exp, log)
            centres[groups * c + treatment] = where(rise + _exponential(noise(treatment, 1, 2)) > 0, new, old)
            sums[treatment] = kernel.vector(0)
        with kernel.loop(kernel.people) as person:
            squares.value += gap(person) * gap(person)
        new = kernel.intrinsic("sqrt", squares.value / kernel.rows("chi")[k])
        rise = log_prior_of_deviation(new) - log_prior_of_deviation(deviation)
        kernel.rows("deviations")[c] = where(
            (rise + _exponential(noise(0, 3, 4)) > 0) & (new > 0), new, deviation
        )
    return kernel.compile_to_bind()


def _dot(first: Iterable[Value], second: Iterable[Value]) -> Any:
    """As far as the shorter goes."""
    products = list(map(operator.mul, first, second))
    return reduce(operator.add, products) if products else 0


def _exponential(two_normals: list[Value]) -> Value:
    return _dot(two_normals, two_normals) * 0.5
