"""Linear algebra on thousands of small matrices, where a library call for each would cost more than its arithmetic."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rpslab.runtime.lanes import Kernel, compiled_once, maximum, minimum

LANES, SWEEPS = 8, 60
#: Matrices that are factored together, which stay in the processor's cache.
AT_ONCE = 1024


def inverse_root(covariance: NDArray) -> NDArray:
    """The inverse of the Cholesky factor of each positive definite matrix (..., n, n).

    It is quickest if the first axis varies fastest in memory, and the result's then does too.
    """
    size, count = covariance.shape[-1], covariance[..., 0, 0].size
    if count < 100:
        return np.linalg.inv(np.linalg.cholesky(covariance))
    inverses, step = np.empty_like(covariance), max(1, AT_ONCE * len(covariance) // count)
    for start in range(0, len(covariance), step):
        some = covariance[start : start + step].T
        root = np.array(some, order="C").reshape(size, size, -1)
        inverse = np.zeros_like(root)
        for k in range(size):
            root[k:, k] -= np.einsum("ijn,jn->in", root[k:, :k], root[k, :k])
            inverse[k, k] = 1 / np.sqrt(root[k, k])
            root[k:, k] *= inverse[k, k]
            inverse[k, :k] = -inverse[k, k] * np.einsum("in,ijn->jn", root[k, :k], inverse[:k, :k])
        inverses[start : start + step] = inverse.reshape(some.shape).T.mT
    return inverses


def spline_weights(known: int, wanted: int, degree: int) -> NDArray:
    """(wanted, known): takes evenly spaced values to more of them over the same span, by a not-a-knot spline."""
    knots = np.linspace(0, 1, known)[(degree + 1) // 2 : -(degree + 1) // 2]

    def basis(count: int) -> NDArray:
        x = np.linspace(0, 1, count)[:, None]
        return np.hstack([x ** np.arange(degree + 1), np.maximum(x - knots, 0) ** degree])

    return basis(wanted) @ np.linalg.inv(basis(known))


def bounded_descent(curvature: NDArray, pulls: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """For each row of `pulls`, the x from `low` to `high` with the least x' curvature x / 2 - pulls x.

    It is found by `SWEEPS` of coordinate descent from 0, so it goes only part of the way along a nearly flat valley.
    """
    cases, size = pulls.shape
    left = np.zeros((-(-cases // LANES) * LANES, size))
    left[:cases] = pulls
    left = left.reshape(-1, LANES, size).mT.copy()
    found, bounds = np.zeros_like(left), np.column_stack([low, high])
    _descent()(rows=left.size // LANES, size=size, curvature=curvature, bounds=bounds, left=left, found=found)
    return found.mT.reshape(-1, size)[:cases]


@compiled_once
def _descent() -> Callable[..., None]:
    """`left` has the pulls that the steps `found` so far leave."""
    arrays = dict.fromkeys(("curvature", "bounds", "left", "found"), np.float64)
    kernel = Kernel(LANES, np.float64, {"rows": int, "size": int, **arrays})
    size, curvature, bounds = kernel.integer("size"), kernel.scalars("curvature"), kernel.scalars("bounds")
    left, found = kernel.rows("left"), kernel.rows("found")
    with (
        kernel.loop(kernel.integer("rows") / size) as batch,
        kernel.loop(kernel.constant(SWEEPS, np.int64)),
        kernel.loop(size) as k,
    ):
        own = batch * size + k
        before = found[own]
        free = before + left[own] / curvature[k * size + k]
        found[own] = after = minimum(maximum(free, bounds[k * 2]), bounds[k * 2 + 1])
        with kernel.loop(size) as other:
            left[batch * size + other] += (before - after) * curvature[k * size + other]
    return kernel.compile()
