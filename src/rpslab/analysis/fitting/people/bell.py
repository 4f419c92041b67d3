"""Proposals for the population's centres and deviations."""

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.people.moves import ACCEPTING

#: Degrees of freedom.
TAILS = 5


class Bell:
    """Student's t laws, each near the posterior of a set of coordinates.

    A swing goes part of the way to a fresh draw, by an angle that is tuned. Where the law is nearly right, as for
    the weights of a logit, many coordinates cost no more than few. Where it is not, a swing is a random step.
    """

    def __init__(self, sets: int, random: np.random.Generator) -> None:
        self._random, self._angles = random, np.full((sets, 1, 1), 0.5)

    def shape(self, middles: NDArray, covariances: NDArray) -> None:
        self._middles, self._roots = middles[..., None], np.linalg.cholesky(covariances)
        self._inverses = np.linalg.inv(self._roots)

    def swing(self, points: NDArray) -> tuple[NDArray, NDArray]:
        """Steps from `points` (set, coordinate, chain), and what they add to the log of Metropolis's ratio."""
        old, freedom = self._inverses @ (points - self._middles), TAILS + points.shape[1]
        reach = TAILS + (old * old).sum(axis=1, keepdims=True)
        widths = np.sin(self._angles) * np.sqrt(reach / self._random.chisquare(freedom, reach.shape))
        new = np.cos(self._angles) * old + widths * self._random.standard_normal(old.shape)
        return self._roots @ (new - old), freedom / 2 * np.log(
            (TAILS + (new * new).sum(axis=1)) / reach[:, 0]
        )

    def adapt(self, accepted: NDArray, gain: float) -> None:
        if gain:
            growth = np.exp(gain * (accepted.mean(axis=-1) - ACCEPTING))[:, None, None]
            self._angles = np.minimum(self._angles * growth, np.pi / 2)
