"""The probit on one regressor, batched, with the conventions of Stata's `dprobit, cluster()`."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, ndtr, ndtri

from rpslab.stats.clustered import Fit, Problem, checked_fit
from rpslab.stats.means import student_p

SAME = 1e-9
MOST_STEPS = 100


def probit(counts: NDArray, x: NDArray, *, binary: bool = False) -> Fit:
    """Fit P(yes) = Φ(b0 + b1 x) to `counts` (..., session, value, 2) of no and yes at each value in `x`.

    The estimate is the slope of P at the mean of x or, if x is `binary`, the change in P from 0 to 1. Its
    error is by the delta method from the sandwich clustered by session, with the observed Hessian and the
    factor G / (G - 1). The p-value is that of b1, from the normal law. Separation and constant variables
    are found before fitting.
    """
    total = counts.sum(axis=-3)
    problem = _find_problem(total, x)
    # Degenerate members of the batch compute NaNs, which `checked_fit` then blanks.
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        weights = (total[..., 0] + total[..., 1]) / total.sum(axis=(-2, -1))[..., None]
        centre = (weights * x).sum(axis=-1, keepdims=True)
        scale = np.sqrt((weights * (x - centre) ** 2).sum(axis=-1, keepdims=True))
        standard_x = (x - centre) / scale
        b, converged = _maximise(total, standard_x, problem == Problem.NONE)
        pulls, inverse_hessian = _derivatives(b, total, standard_x)
        residuals = _pulled(counts, pulls[..., None, :, :])
        influence = _with_and_without(residuals, standard_x[..., None, :]) @ inverse_hessian
        if binary:
            effect, gradient = _discrete_change(b, (np.arange(2) - centre) / scale)
        else:
            effect, gradient = _slope_at_mean(b, scale[..., 0])
        rows = counts.sum(axis=(-2, -1))
        sessions = (rows > 0).sum(axis=-1)
        factor = sessions / (sessions - 1)
        se = np.sqrt(factor * ((influence * gradient[..., None, :]).sum(axis=-1) ** 2).sum(axis=-1))
        p = 2 * ndtr(-np.abs(b[..., 1]) / np.sqrt(factor * (influence[..., 1] ** 2).sum(axis=-1)))
    problem = np.where((problem == Problem.NONE) & ~converged, Problem.NO_CONVERGENCE, problem)
    return checked_fit(
        effect[..., None], se[..., None], p[..., None], rows, problem, np.full(p.shape, np.nan)
    )


def against_t(p: NDArray, sessions: NDArray) -> NDArray:
    """The p-value that a z statistic with normal p-value `p` has against t(sessions - 1)."""
    return student_p(ndtri(p / 2), sessions - 1)


def _find_problem(total: NDArray, x: NDArray) -> NDArray:
    """With one regressor, the estimate exists exactly when the ranges of x for no and for yes overlap."""
    occurs = np.ascontiguousarray(total.mT > 0)
    least = np.where(occurs, x, np.inf).min(axis=-1, initial=np.inf)
    most = np.where(occurs, x, -np.inf).max(axis=-1, initial=-np.inf)
    seen = np.isfinite(least)
    return np.select(
        [
            ~seen.any(axis=-1),
            most.max(axis=-1) <= least.min(axis=-1) + SAME,
            ~seen.all(axis=-1),
            most.min(axis=-1) <= least.max(axis=-1) + SAME,
        ],
        [Problem.NO_ROWS, Problem.CONSTANT_REGRESSOR, Problem.CONSTANT_OUTCOME, Problem.SEPARATION],
        Problem.NONE,
    )


def _maximise(total: NDArray, x: NDArray, estimable: NDArray) -> tuple[NDArray, NDArray]:
    """Newton's method, from the fit with no slope."""
    share = total[..., 1].sum(axis=-1) / total.sum(axis=(-2, -1))
    b = np.where(estimable[..., None], np.stack([ndtri(share), np.zeros_like(share)], axis=-1), np.nan)
    for _ in range(MOST_STEPS):
        pulls, inverse_hessian = _derivatives(b, total, x)
        score = _with_and_without(_pulled(total, pulls), x)
        step = (inverse_hessian @ score[..., None])[..., 0]
        b = b + step
        # Convergence is quadratic, so the step after one of 1e-7 would be lost in rounding.
        settled = np.abs(step).max(axis=-1) < 1e-7
        if (settled | np.isnan(b[..., 0])).all():
            break
    return b, settled


def _derivatives(b: NDArray, total: NDArray, x: NDArray) -> tuple[NDArray, NDArray]:
    """How one no and one yes pull on the index at each x, and the inverse of minus the Hessian."""
    index = b[..., :1] + b[..., 1:] * x
    down, up = mills_ratios(index)
    curvature = total[..., 0] * down * (down - index) + total[..., 1] * up * (up + index)
    h00, h01, h11 = curvature.sum(axis=-1), (curvature * x).sum(axis=-1), (curvature * x * x).sum(axis=-1)
    inverse = np.stack([h11, -h01, -h01, h00], axis=-1) / (h00 * h11 - h01**2)[..., None]
    return np.stack([-down, up], axis=-1), inverse.reshape(*b.shape[:-1], 2, 2)


def _pulled(counts: NDArray, pulls: NDArray) -> NDArray:
    """The total pull of each value's no and yes. NumPy is slow to sum over an axis of two."""
    return counts[..., 0] * pulls[..., 0] + counts[..., 1] * pulls[..., 1]


def _with_and_without(values: NDArray, x: NDArray) -> NDArray:
    """Sums of the values against the constant and against x."""
    return np.stack([values.sum(axis=-1), (values * x).sum(axis=-1)], axis=-1)


def mills_ratios(z: NDArray) -> tuple[NDArray, NDArray]:
    """φ(z) / Φ(-z) and φ(z) / Φ(z), accurate far into both tails."""
    density, of_tail = normal_density(z), np.sqrt(2 / np.pi) / erfcx(np.abs(z) / np.sqrt(2))
    of_rest = density / (1 - density / of_tail)
    return np.where(z > 0, of_tail, of_rest), np.where(z > 0, of_rest, of_tail)


def normal_density(z: NDArray) -> NDArray:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def _slope_at_mean(b: NDArray, scale: NDArray) -> tuple[NDArray, NDArray]:
    height = normal_density(b[..., 0]) / scale
    return height * b[..., 1], np.stack([-b[..., 0] * b[..., 1] * height, height], axis=-1)


def _discrete_change(b: NDArray, ends: NDArray) -> tuple[NDArray, NDArray]:
    index = b[..., :1] + b[..., 1:] * ends
    return np.diff(ndtr(index))[..., 0], _with_and_without(normal_density(index) * [-1, 1], ends)
