"""A sketch of each person's posterior from which to propose places: a mixture of Student's t laws.

A learner's posterior is often bent, or has several peaks, such as a brief strong memory and a long weak one.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rpslab.analysis.fitting.people.quadratics import moments, multiply_pairs
from rpslab.stats.small_systems import inverse_root

PARTS, FREEDOM, EM_STEPS = 6, 4, 4
#: No part's weight is much under this, so that a peak that was seldom seen is still tried.
LEAST_WEIGHT = 0.03


def sketched(draws: NDArray, random: np.random.Generator) -> dict[str, NDArray]:
    """The kernels' arrays for float32 `draws` (person, coordinate, draw).

    A part's density at its mean is its `heights_of_parts` times exp(`top`). Its weight lies between two `edges`.
    """
    size, (middles, covariances) = draws.shape[1], moments(draws)
    whitened = inverse_root(covariances).astype(np.float32) @ (draws - middles[..., None].astype(np.float32))
    weights, means, scatters = _mixture(whitened, random)
    shapes = np.linalg.cholesky(covariances)[:, None]
    roots = shapes @ np.linalg.cholesky(scatters)
    levels = np.log(weights) - _log_determinants(roots) - size / 2 * np.log(FREEDOM * np.pi)
    levels += math.lgamma((FREEDOM + size) / 2) - math.lgamma(FREEDOM / 2)
    arrays = {
        "edges": weights.cumsum(axis=1)[:, :-1],
        "means": middles[:, None] + (shapes @ means)[..., 0],
        "roots": roots,
        "inverses": inverse_root(scatters) @ inverse_root(covariances)[:, None],
        "top": levels.max(axis=1),
        "heights_of_parts": np.exp(levels - levels.max(axis=1, keepdims=True)),
    }
    return {name: each.astype(np.float32, order="C") for name, each in arrays.items()}


def _mixture(draws: NDArray, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """Each part's weight, mean and covariance, by expectation-maximisation.

    With the products of the draws' coordinates at hand, each step is two products of matrices.
    """
    people, size, count = draws.shape
    j, k = np.tril_indices(size + 1)
    points = np.concatenate([np.ones_like(draws[:, :1]), draws], axis=1)
    products = multiply_pairs(points, j, k, out=np.empty((people, len(j), count), draws.dtype))
    sums = np.empty((people, PARTS, size + 1, size + 1))

    def parts(belonging: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        sums[..., j, k] = sums[..., k, j] = belonging @ products.swapaxes(1, 2)
        counts = sums[..., :1, :1] + 1e-6
        means, weights = sums[..., 1:, :1] / counts, counts[..., 0, 0] / count + LEAST_WEIGHT
        scatters = (sums[..., 1:, 1:] - means * sums[..., :1, 1:] + np.eye(size) / 2) / (counts + 1)
        return weights / weights.sum(axis=1, keepdims=True), means, scatters

    weights, means, scatters = parts(_clusters(draws, random))
    for _ in range(EM_STEPS):
        inverses = inverse_root(scatters)
        standardising = np.concatenate([-inverses @ means, inverses], axis=-1)
        forms = (standardising.swapaxes(2, 3) @ standardising)[..., j, k] * (2 - (j == k)) / FREEDOM
        logs = np.log(1 + abs(forms.astype(np.float32) @ products)) * (-(FREEDOM + size) / 2)
        logs += (np.log(weights) + _log_determinants(inverses))[..., None].astype(np.float32)
        weights, means, scatters = parts(special.softmax(logs, axis=1))
    return weights, means, scatters


def _log_determinants(roots: NDArray) -> NDArray:
    return np.log(np.einsum("...cc->...c", roots)).sum(axis=-1)


def _clusters(draws: NDArray, random: np.random.Generator) -> NDArray:
    """(person, part, draw): 1 for the nearest of some draws, each picked the likelier the further from the others."""
    people, distances = np.arange(len(draws)), np.empty((len(draws), PARTS, draws.shape[-1]), draws.dtype)
    nearest = np.ones_like(distances[:, 0])
    for part in range(PARTS):
        edges = nearest.cumsum(axis=1)
        picked = (edges[:, :-1] < random.random((len(draws), 1), draws.dtype) * edges[:, -1:]).sum(axis=1)
        gaps = draws - draws[people, :, picked][..., None]
        distances[:, part] = np.einsum("pcd,pcd->pd", gaps, gaps)
        nearest = distances[:, : part + 1].min(axis=1)
    return (distances == nearest[:, None]).astype(draws.dtype)
