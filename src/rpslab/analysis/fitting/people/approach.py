"""Bringing the chains near the population's peak, by steps that no Markov chain may take.

The pooled estimate can lie far down a narrow, bent ridge, up which random steps would crawl for thousands of sweeps.
"""

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.people.moves import CHAINS, People
from rpslab.analysis.fitting.people.priors import (
    CENTRE_PRECISION,
    USUAL_DEVIATION,
    log_prior_of_centre,
    log_prior_of_deviation,
)
from rpslab.analysis.fitting.people.quadratics import Quadratics, by_differences
from rpslab.runtime.parallel import stop_if_abandoned

MOST_STEPS = 60
#: Each chain tries one of these multiples of Newton's step.
LENGTHS = np.geomspace(1 / 32, 4, CHAINS)
#: The approach ends when so many steps in a row raise the log-density by less than this.
PATIENCE, LEAST_RISE = 2, 2.0
SCATTER = 1.5


def approach(people: People, size: int, varying: NDArray) -> None:
    """Moves the first `size` coordinates of all centres together, and the deviations of those `varying`.

    The chains end scattered about the peak, more widely than its curvature suggests.
    """
    people.follow(0)
    idle = 0
    for _ in range(MOST_STEPS):
        stop_if_abandoned()
        quadratics = by_differences(people.likelihood, people.places.mean(axis=-1))
        people.guide(quadratics)
        slopes, curvature = _derivatives(quadratics, people, size, varying)
        centres, deviations = _moved(people, varying, np.linalg.solve(curvature, slopes)[:, None] * LENGTHS)
        rises = people.carry(centres, deviations).sum(axis=0) + _log_prior(centres, deviations[varying])
        rises -= _log_prior(people.centres, people.deviations[varying])
        if rises.max() > 0:
            people.settle(rises[None] > 0)
            people.follow(int(rises.argmax()))
        for move in people.turn, people.redraw, people.turn:
            move()
        idle = idle + 1 if rises.max() < LEAST_RISE else 0
        if idle == PATIENCE:
            break
    noise = people.random.standard_normal((len(slopes), CHAINS))
    people.carry(*_moved(people, varying, SCATTER * np.linalg.cholesky(np.linalg.inv(curvature)) @ noise))
    people.settle(np.ones((1, CHAINS), bool))


def _moved(people: People, varying: NDArray, steps: NDArray) -> tuple[NDArray, NDArray]:
    centres, deviations, size = people.centres.copy(), people.deviations.copy(), len(steps) - len(varying)
    centres[:size] += steps[:size, None]
    deviations[varying] *= np.exp(steps[size:].clip(-1, 1))
    return centres, deviations


def _derivatives(
    quadratics: Quadratics, people: People, size: int, varying: NDArray
) -> tuple[NDArray, NDArray]:
    """In the centres and then the logs of the deviations. The scatter of people's slopes stands for the curvature."""
    anchors, slopes, bends = quadratics
    centres, variances = people.centres[..., 0], people.deviations[:, 0] ** 2
    at_centre = slopes[..., None] + bends @ (anchors - centres.T[people.treatments])[..., None]
    marginal = np.linalg.solve(
        np.eye(len(variances)) + bends * variances, np.concatenate([bends, at_centre], -1)
    )
    in_centre, curvatures = marginal[..., -1], np.einsum("pcc->pc", marginal[..., :-1])
    each = np.column_stack([in_centre[:, :size], (variances * (in_centre**2 - curvatures))[:, varying]])
    prior = np.append(-np.tanh(centres[:size] / 2).sum(axis=1), 1 - variances[varying] / USUAL_DEVIATION**2)
    precisions = np.append(np.full(size, CENTRE_PRECISION), np.ones(len(varying)))
    return each.sum(axis=0) + prior, each.T @ each + np.diag(precisions)


def _log_prior(centres: NDArray, deviations: NDArray) -> NDArray:
    """As a density of the deviations' logs."""
    own = log_prior_of_deviation(deviations) + np.log(deviations)
    return log_prior_of_centre(centres).sum(axis=(0, 1)) + own.sum(axis=0)
