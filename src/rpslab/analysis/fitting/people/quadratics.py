"""Each person's log-likelihood as a quadratic in her place. It only guides the moves, so it need not be exact."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.models.person_kernel import LANES
from rpslab.stats.small_systems import inverse_root

STEP = 0.05
#: Where a regression leaves this variance of the log-likelihood unexplained, it and her draws' moments count equally.
POOR_FIT = 0.1


class Quadratics(NamedTuple):
    #: (person, coordinate): a place, and her slopes at it.
    anchors: NDArray
    slopes: NDArray
    #: (person, coordinate, coordinate): minus her Hessian, with no negative eigenvalue.
    bends: NDArray


def differences(
    likelihood: Callable[[NDArray], NDArray], places: NDArray, steps: NDArray
) -> tuple[NDArray, NDArray]:
    """Each person's first difference along each of the `steps` (step, coordinate), and minus her second.

    They are shaped (step, person), and taken at `places` (coordinate, person), which may have more coordinates.
    """
    nudges = np.concatenate([0 * steps[:1], steps, -steps])
    nudges = np.pad(nudges, [(0, -len(nudges) % LANES), (0, len(places) - steps.shape[1])])
    blocks = nudges.reshape(-1, LANES, len(places)).transpose(0, 2, 1)
    heights = np.concatenate([likelihood(places[..., None] + block[:, None]).T for block in blocks])
    here, above, below = heights[0], heights[1 : 1 + len(steps)], heights[1 + len(steps) : 1 + 2 * len(steps)]
    with np.errstate(invalid="ignore"):
        first, second = np.nan_to_num([(above - below) / 2, 2 * here - above - below], posinf=0, neginf=0)
    return first, second


def by_differences(likelihood: Callable[[NDArray], NDArray], places: NDArray) -> Quadratics:
    """At `places` (coordinate, person), by steps of half a usual person's standard error."""
    size, people = places.shape
    first, second = differences(likelihood, places, STEP * np.eye(size))
    units = 0.5 / np.sqrt(abs(second).mean(axis=1) / STEP**2 + 1)
    j, k = np.triu_indices(size)
    sums = np.zeros((people, size, size))
    sums[:, j, k] = sums[:, k, j] = differences(likelihood, places, np.diag(units)[j] + np.diag(units)[k])[
        1
    ].T
    own = np.einsum("pcc->pc", sums) / 4
    bends = _positive((sums - own[:, None] - own[..., None]) / 2) / np.outer(units, units)
    return Quadratics(places.T, first.T / STEP, bends)


def by_moments(places: NDArray, centres: NDArray, deviations: NDArray) -> Quadratics:
    """Those that give her posterior the mean and covariance of its `places` (person, coordinate, draw), in a
    population with these `centres` (person, coordinate) and `deviations`.
    """
    (anchors, covariances), personal = moments(places), np.flatnonzero(deviations)
    block, own = (..., personal[:, None], personal), deviations[personal]
    slopes, bends, units = np.zeros_like(anchors), np.zeros_like(covariances), np.outer(own, own)
    slopes[:, personal] = (anchors - centres)[:, personal] / own**2
    bends[block] = _positive(np.linalg.inv(covariances[block] / units) - np.eye(len(own))) / units
    return Quadratics(anchors, slopes, bends)


def by_regression(places: NDArray, heights: NDArray, centres: NDArray, deviations: NDArray) -> Quadratics:
    """Fitted to the `heights` (person, draw) of the same `places`.

    That is exact for a normal posterior, however little her choices say. The further hers is from normal,
    the more `by_moments` counts.
    """
    people, size, count = places.shape
    anchors, covariances = moments(places)
    whitening = inverse_root(covariances)
    j, k = np.triu_indices(size)
    terms = np.empty((people, size + len(j) + 1, count), np.float32)
    terms[:, :size] = whitening.astype(np.float32) @ (places - anchors[..., None].astype(np.float32))
    multiply_pairs(terms, j, k, out=terms[:, size:-1])
    terms[:, -1] = np.fmax(heights - heights.max(axis=1, keepdims=True), -1e3)
    terms -= terms.mean(axis=-1, keepdims=True)
    products = (terms @ terms.transpose(0, 2, 1)).astype(float) / count
    weights = np.linalg.solve(products[:, :-1, :-1] + 1e-3 * np.eye(size + len(j)), products[:, :-1, -1:])[
        ..., 0
    ]
    unexplained = np.maximum(products[:, -1, -1] - (weights * products[:, -1, :-1]).sum(axis=1), 0)
    poor = (unexplained / (unexplained + POOR_FIT))[:, None]

    upper = np.zeros_like(whitening)
    upper[:, j, k] = -weights[:, size:]
    bends = whitening.swapaxes(1, 2) @ _positive(upper + upper.swapaxes(1, 2)) @ whitening
    slopes, matched = (weights[:, None, :size] @ whitening)[:, 0], by_moments(places, centres, deviations)
    return Quadratics(
        anchors, slopes + poor * (matched.slopes - slopes), bends + poor[..., None] * (matched.bends - bends)
    )


def moments(draws: NDArray) -> tuple[NDArray, NDArray]:
    """The means and covariances of `draws` (..., coordinate, draw)."""
    means, diagonal = draws.mean(axis=-1, dtype=float), np.eye(draws.shape[-2])
    gaps = draws - means[..., None].astype(draws.dtype)
    # Few draws overstate correlations, and a chain that has not moved must still get a step.
    return means, gaps @ gaps.swapaxes(-1, -2) / draws.shape[-1] * (
        0.999 + 0.001 * diagonal
    ) + 1e-10 * diagonal


def multiply_pairs(rows: NDArray, j: NDArray, k: NDArray, out: NDArray) -> NDArray:
    """`rows[:, j] * rows[:, k]`, without copying each row again for every pair."""
    for place, (one, other) in enumerate(zip(j, k, strict=True)):
        np.multiply(rows[:, one], rows[:, other], out=out[:, place])
    return out


def _positive(matrices: NDArray) -> NDArray:
    values, axes = np.linalg.eigh(matrices)
    return (axes * np.maximum(values, 0)[:, None]) @ axes.transpose(0, 2, 1)
