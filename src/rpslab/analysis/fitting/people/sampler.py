"""Markov chains for a population and its people, one chain in each lane of the likelihood.

Person i's place is normal about her treatment's centre, with a standard deviation for each coordinate.

Given the population, people are independent, so one pass over the choices tries a move for everyone. The
population moves in turn with people held still, which is quick where their choices say much, and carrying them
along, which is quick where they say little or do not differ.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.people import move_kernels as kernels
from rpslab.analysis.fitting.people.approach import approach
from rpslab.analysis.fitting.people.bell import Bell
from rpslab.analysis.fitting.people.moves import CHAINS, REAL, People, by_person
from rpslab.analysis.fitting.people.priors import (
    CENTRE_PRECISION,
    log_prior_of_centre,
    log_prior_of_deviation,
)
from rpslab.analysis.fitting.people.quadratics import Quadratics, by_differences, by_regression, moments
from rpslab.runtime.parallel import stop_if_abandoned

#: Chains start so far apart.
START_APART = 0.3
#: More coordinates than these are too many to learn a posterior's shape from its draws.
FEW_COORDINATES = 12
#: Tuning looks at no more steps than these. A regression needs fewer than a sketch.
SKETCH_STEPS, REGRESSION_STEPS = 40, 12
#: People's posteriors are nearly normal if this share of their turns land.
NEARLY_NORMAL = 0.8
#: Choices say little of a coordinate if they leave this share of the population's variance in it.
MOSTLY_UNKNOWN = 0.75


class Draws(NamedTuple):
    #: (step, coordinate, treatment, chain) and (step, coordinate, chain).
    centres: NDArray
    deviations: NDArray
    #: People's personal coordinates (step, coordinate, person, chain) and log-likelihoods (step, person, chain).
    own: NDArray
    heights: NDArray

    def at(self, steps: slice) -> "Draws":
        return Draws(*(each[steps] for each in self))

    def at_most(self, steps: int) -> "Draws":
        """Evenly spaced, and ending with the last."""
        every = -(-len(self.centres) // steps)
        return self.at(slice((len(self.centres) - 1) % every, None, every))

    def places(self, treatments: NDArray) -> NDArray:
        """(step, coordinate, person, chain)."""
        places = self.centres[:, :, treatments]
        places[:, self.deviations[0, :, 0] > 0] = self.own
        return places


class Sampler:
    """`varying` marks the coordinates in which people differ. `draws` more are those of a random start."""

    def __init__(
        self,
        likelihood: Callable[[NDArray], NDArray],
        start: NDArray,
        varying: NDArray,
        draws: int,
        treatments: NDArray,
        random: np.random.Generator,
    ) -> None:
        self.random, self.size, self._varying = random, len(start), np.flatnonzero(varying)
        self._members = np.eye(treatments.max() + 1)[treatments].T
        groups, count = len(self._members), len(self._varying)
        apart = np.where(varying, START_APART, START_APART / 10)[:, None, None]
        centres = start[:, None, None] + apart * random.standard_normal((self.size, groups, CHAINS))
        deviations = varying[:, None] * random.uniform(0.3, 1.5, (self.size, CHAINS))
        self.people = people = People(
            likelihood,
            np.pad(centres, [(0, draws), (0, 0), (0, 0)]),
            np.pad(deviations, [(0, draws), (0, 0)], constant_values=1),
            treatments,
            random,
        )
        noise, self._chi = np.zeros((5 * count * groups + 1, CHAINS), REAL), np.zeros((count, CHAINS), REAL)
        self._fill = people.filler(noise)
        self._population_given_people = people.bound(
            kernels.population_given_people(),
            varying=count,
            sizes=self._members.sum(axis=1).astype(REAL),
            sums=np.zeros((groups, CHAINS), REAL),
            noise=noise,
            chi=self._chi,
        )
        self._large = self.size + draws > FEW_COORDINATES
        if count and not self._large:
            approach(people, self.size, self._varying)
        first, usual = by_differences(likelihood, people.places.mean(axis=-1)), people.deviations.mean(axis=1)
        people.guide(first)
        # Deviations swing as their square roots, whose posterior is a bell even when people may not differ.
        self._of_centres, self._of_roots = Bell(groups, random), Bell(1, random)
        self._of_centres.shape(people.centres[: self.size].mean(axis=-1).T, self._covariances(first, usual))
        self._of_roots.shape(np.sqrt(usual[None, self._varying]), np.diag(usual[self._varying] / 25)[None])
        #: (treatment, coordinate, varying coordinate): how far a centre follows those roots.
        self._leans = np.zeros((groups, self.size, count))
        #: Whether people's posteriors are nearly normal, and whether the population must often carry them along.
        self.normal, self._carrying = True, True

    def warm_up(self, stretches: tuple[int, ...]) -> None:
        """Tune the moves after each stretch of so many sweeps."""
        for sweeps in stretches:
            draws = self.run(sweeps, gain=1)
            self.people.gather_stragglers()
            self.tune(draws.at(slice(sweeps // 4, None)))

    def tune(self, draws: Draws) -> None:
        people, size, few = self.people, self.size, draws.at_most(REGRESSION_STEPS)
        centres, usual = draws.centres.mean(axis=(0, 3)), np.sqrt((draws.deviations**2).mean(axis=(0, 2)))
        roots = by_person(np.sqrt(draws.deviations[:, self._varying, None]))
        middle, covariance = moments(roots)
        self._of_roots.shape(middle, covariance)
        places = few.places(people.treatments)
        if self._large:
            people.guide(quadratics := by_differences(people.likelihood, places.mean(axis=(0, -1))))
            self._of_centres.shape(centres[:size].T, self._covariances(quadratics, usual))
        else:
            own_centres = centres.T[people.treatments]
            people.guide(by_regression(by_person(places), by_person(few.heights), own_centres, usual))
            each = by_person(draws.centres[:, :size])
            together = each @ (roots - middle[..., None]).swapaxes(1, 2) / each.shape[-1]
            self._leans = together @ np.linalg.inv(covariance)
            self._of_centres.shape(*moments(each - self._leans @ roots))
        if not len(people.personal):
            return
        own = by_person(draws.at_most(SKETCH_STEPS).own)
        unknown = people.tune_redraws(own, usual)[:, : len(self._varying)].mean(axis=0)
        self._carrying = len(self._varying) < size or unknown.max() > MOSTLY_UNKNOWN
        self.normal = people.turn().mean() > NEARLY_NORMAL
        if not self.normal:
            people.sketch(own)

    def run(self, sweeps: int, every: int = 1, gain: float = 0) -> Draws:
        """The state after one sweep in `every`. The moves tune themselves by the `gain`."""
        people, states = self.people, []
        with np.errstate(invalid="ignore"):  # an impossible place beside another
            for sweep in range(sweeps):
                stop_if_abandoned()
                self._sweep(sweep, gain)
                if sweep % every == every - 1:
                    own = people.places[people.personal]
                    states.append(
                        (people.centres.copy(), people.deviations.copy(), own, people.heights.copy())
                    )
        return Draws(*map(np.array, zip(*states, strict=True)))

    def _sweep(self, number: int, gain: float) -> None:
        """The moves that are of little use here are made only now and then."""
        people, now_and_then = self.people, number % 4 == 0
        self._move_people(partial(people.turn, gain))
        if self._carrying or self.normal or now_and_then:
            self._swing_centres(gain)
        if not self.normal:
            self._move_people(people.jump)
        if not self.normal or now_and_then:
            self._move_people(people.redraw)
        if not self.normal:
            self._move_people(people.jump)
        if self._carrying or self.normal or now_and_then:
            self._swing_deviations(gain)

    def _move_people(self, move: Callable[[], object]) -> None:
        if len(self.people.personal):
            move()
            self._fill()
            self._chi[:] = self.random.chisquare(self._members.shape[1] - 1, self._chi.shape)
            self._population_given_people()

    def _swing_centres(self, gain: float) -> None:
        """Each treatment's centre moves, or stays, by itself."""
        people, bell = self.people, self._of_centres
        leaning = self._leans @ np.sqrt(people.deviations[self._varying])
        steps, hastings = bell.swing(people.centres[: self.size].swapaxes(0, 1) - leaning)
        centres, priors = self._shifted(steps)
        accepted = self._accept(self._members @ people.carry(centres, people.deviations) + priors + hastings)
        people.settle(accepted)
        bell.adapt(accepted, gain)

    def _swing_deviations(self, gain: float) -> None:
        if not len(self._varying):
            return
        people, bell = self.people, self._of_roots
        roots = np.sqrt(old := people.deviations[self._varying])
        (steps,), hastings = bell.swing(roots[None])
        centres, priors = self._shifted(self._leans @ steps)
        deviations = people.deviations.copy()
        deviations[self._varying] = new = (roots + steps) ** 2
        # The logarithm is the Jacobian's. It is NaN for a negative root, which is thus refused.
        own = log_prior_of_deviation(new) - log_prior_of_deviation(old) + np.log(1 + steps / roots)
        gains = people.carry(centres, deviations)
        accepted = self._accept(gains.sum(axis=0) + priors.sum(axis=0) + own.sum(axis=0) + hastings)
        people.settle(accepted)
        bell.adapt(accepted, gain)

    def _shifted(self, steps: NDArray) -> tuple[NDArray, NDArray]:
        """The centres after `steps` (treatment, coordinate, chain), and the rise of each one's log prior."""
        both = np.array([self.people.centres] * 2)
        both[1, : self.size] += steps.swapaxes(0, 1)
        old, new = log_prior_of_centre(both).sum(axis=1)
        return both[1], new - old

    def _accept(self, log_ratio: NDArray) -> NDArray:
        return log_ratio > -self.random.standard_exponential(log_ratio.shape)

    def _covariances(self, quadratics: Quadratics, deviations: NDArray) -> NDArray:
        """Of each treatment's centre, if people's log-likelihoods were these and the deviations were known."""
        bends, size = quadratics.bends, self.size
        marginal = np.linalg.solve(np.eye(len(deviations)) + bends * deviations**2, bends)[:, :size, :size]
        return np.linalg.inv(np.tensordot(self._members, marginal, 1) + CENTRE_PRECISION * np.eye(size))
