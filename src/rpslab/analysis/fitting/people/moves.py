"""Metropolis moves of every person's place at once: within her population, or carried along with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.people import move_kernels as kernels
from rpslab.analysis.fitting.people.quadratics import Quadratics
from rpslab.analysis.fitting.people.sketch import FREEDOM, sketched
from rpslab.models.person_kernel import LANES

CHAINS, REAL = LANES, np.float32
#: The share of turns that tuning aims to have accepted.
ACCEPTING = 0.3
#: In the warm-up, a chain whose log-density is this far under the median one's, per coordinate, is lost.
LOST = 3.0


class People:
    """People start at random in the population of `centres` (coordinate, treatment, chain) and `deviations`
    (coordinate, chain). Those, and their `places` (coordinate, person, chain), are changed in place.

    The `personal` coordinates are those with a deviation.
    """

    def __init__(
        self,
        likelihood: Callable[[NDArray], NDArray],
        centres: NDArray,
        deviations: NDArray,
        treatments: NDArray,
        random: np.random.Generator,
    ) -> None:
        self.likelihood, self.random, self.treatments = likelihood, random, treatments.astype(np.int64)
        self.centres, self.deviations = centres.astype(REAL, order="C"), deviations.astype(REAL, order="C")
        self.personal = np.flatnonzero(deviations[:, 0]).astype(np.int64)
        size, people, count = len(centres), len(treatments), len(self.personal)
        noise = random.standard_normal((size, people, CHAINS), REAL)
        self.places = np.ascontiguousarray(self.centres[:, treatments] + self.deviations[:, None] * noise)
        self.tried, self.heights = self.places.copy(), likelihood(self.places).astype(float)
        self._tried_heights = self.heights.copy()
        self._new_centres, self._new_deviations = self.centres.copy(), self.deviations.copy()
        self._hastings, self._landed, self._excess = np.zeros((3, people, CHAINS), REAL)
        self._noise = np.zeros(((kernels.DECIDING + count + FREEDOM) * people + 1, CHAINS), REAL)
        self._picks, self._chances = np.full((2, people, count), 0.35, REAL)
        self._angles, self._turns = np.full(people, 0.7), np.zeros((people, 2), REAL)
        self._seeds = np.zeros(2 * CHAINS, np.uint64)

        self._fill = self.filler(self._noise[: (kernels.DECIDING + count) * people + 1])
        self._fill_all = self.filler(self._noise)
        self._decide = self.bound(kernels.decide(), tried_heights=self._tried_heights, landed=self._landed)
        self._redraw = self.bound(kernels.redraw(count), chances=self._chances)
        self._turn_by(0)
        flat = np.zeros((people, size))
        self.guide(Quadratics(flat, flat, np.zeros((people, size, size))))

    def bound(self, kernel: kernels.Unbound, **others: Any) -> Callable[[], None]:
        """The kernel on these people's arrays, or on `others` of the same names."""
        arguments = {
            "size": len(self.centres),
            "groups": self.centres.shape[1],
            "people": len(self.treatments),
            "personal": self.personal,
            "treatments": self.treatments,
            "centres": self.centres,
            "deviations": self.deviations,
            "places": self.places,
            "tried": self.tried,
            "heights": self.heights,
            "hastings": self._hastings,
            "noise": self._noise,
            "picks": self._picks,
        }
        return kernel(**arguments | others)

    def filler(self, noise: NDArray) -> Callable[[], None]:
        """What fills `noise` (row, chain) with standard normal numbers, but for an odd last row."""
        run = kernels.normals()(pairs=len(noise) // 2, seeds=self._seeds.view(np.uint32), noise=noise)

        def fill() -> None:
            self._seeds[:] = self.random.bit_generator.random_raw(len(self._seeds))
            run()

        return fill

    def turn(self, gain: float = 0) -> NDArray:
        """Part of the way to a fresh draw from her posterior, were it normal. Gives where that landed."""
        self._fill()
        self._turn()
        self._try()
        if gain:
            self._turn_by(gain * (self._landed.mean(axis=1) - ACCEPTING))
        return self._landed

    def redraw(self) -> None:
        """Some coordinates afresh from the population, above all those that her choices say little of."""
        self._fill()
        self.random.random(dtype=REAL, out=self._picks)
        self._redraw()
        self._hastings.fill(0)
        self._try()

    def jump(self) -> None:
        """To a place drawn from the `sketch` of her posterior."""
        self._excess_here()
        self._hastings -= self.offer_from_sketch()
        self._try()

    def offer_from_sketch(self) -> NDArray:
        """Draws the places to be `tried`. The result is the sketch's log-density there, less the population's."""
        self._fill_all()
        self.random.random(dtype=REAL, out=self._picks)
        self._draw()
        self._excess_there()
        return self._excess

    def offer_from_population(self) -> NDArray:
        """As `offer_from_sketch`."""
        self._fill()
        self._picks.fill(0)
        self._redraw()
        self._excess_there()
        return self._excess

    def carry(self, centres: NDArray, deviations: NDArray) -> NDArray:
        """Tries everyone in another population, and gives each one's part in the log of Metropolis's ratio."""
        self._new_centres[:], self._new_deviations[:] = centres, deviations
        self._carry()
        self._tried_heights[:] = self.likelihood(self.tried)
        gains = self._tried_heights - self.heights + self._hastings
        return np.minimum(np.fmax(gains, -kernels.LARGEST_GAIN), np.sqrt(kernels.LARGEST_GAIN))

    def settle(self, accepted: NDArray) -> None:
        """Keeps the population that was tried in the treatments and chains that are `accepted`."""
        self._hastings[:] = np.where(accepted, np.inf, -np.inf).take(self.treatments, axis=0, mode="clip")
        self._decide()
        np.copyto(self.centres, self._new_centres, where=accepted)
        np.copyto(self.deviations, self._new_deviations, where=accepted[0])

    def follow(self, chain: int) -> None:
        """All chains become copies of one."""
        for each in self.centres, self.deviations, self.places, self.tried, self.heights:
            each[:] = each[..., [chain]]

    def guide(self, quadratics: Quadratics) -> None:
        """Shapes the moves `turn` and `carry`."""
        arrays = {name: each.astype(REAL, order="C") for name, each in quadratics._asdict().items()}
        kernel, still = (
            kernels.carry(len(self.personal)),
            np.tile(np.array([1, 0], REAL), (len(self._turns), 1)),
        )
        self._turn = self.bound(
            kernel, **arrays, turns=self._turns, new_centres=self.centres, new_deviations=self.deviations
        )
        self._carry = self.bound(
            kernel, **arrays, turns=still, new_centres=self._new_centres, new_deviations=self._new_deviations
        )

    def tune_redraws(self, own: NDArray, deviations: NDArray) -> NDArray:
        """From draws (person, personal coordinate, draw), and the population's usual `deviations`.

        Gives each one's variance (person, personal coordinate) as a share of the population's.
        """
        unknown = np.minimum(own.var(axis=-1) / deviations[self.personal] ** 2, 1)
        self._chances[:] = unknown**2 * 0.8 + 0.15
        return unknown

    def sketch(self, own: NDArray) -> None:
        """From the same draws."""
        arrays, count = sketched(own, self.random), len(self.personal)
        self._draw = self.bound(kernels.draw_from_sketch(count), **arrays)
        self._excess_here = self.bound(kernels.sketch_excess(count), **arrays, excess=self._hastings)
        self._excess_there = self.bound(
            kernels.sketch_excess(count), **arrays, excess=self._excess, places=self.tried
        )

    def gather_stragglers(self) -> None:
        """For the warm-up only: a chain on a far lower peak than the others takes the median one's place."""
        at = self.personal
        centres, deviations = self.centres[at][:, self.treatments], self.deviations[at, None]
        own = self.places[at]
        density = self.heights - (((own - centres) / deviations) ** 2).sum(axis=0) / 2
        middle = density.argsort(axis=-1)[:, [CHAINS // 2]]
        lost = density < np.take_along_axis(density, middle, -1) - LOST * (2 + len(at))
        self.places[at] = np.where(lost, np.take_along_axis(own, middle[None], -1), own)
        self.heights[:] = self.likelihood(self.places)

    def _try(self) -> None:
        self._tried_heights[:] = self.likelihood(self.tried)
        self._decide()

    def _turn_by(self, growth: NDArray | float) -> None:
        self._angles = np.minimum(self._angles * np.exp(growth), np.pi / 2)
        self._turns[:, 0], self._turns[:, 1] = np.cos(self._angles), np.sin(self._angles)


def by_person(draws: NDArray) -> NDArray:
    """(step, ..., person, chain) as (person, ..., draw)."""
    draws = np.moveaxis(draws, (-2, 0), (0, -2))
    return draws.reshape(*draws.shape[:-2], draws.shape[-2] * CHAINS)
