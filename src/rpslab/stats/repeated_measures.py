"""Repeated-measures ANOVA and Tukey's test, for factors of three levels.

Scores are shaped (..., unit, 3, ..., 3): one for each unit (a person or a session) and cell.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rpslab.stats.means import LEVEL, NO_VARIANCE

# Orthonormal columns: the two contrasts among three levels, and their mean.
CONTRASTS = np.array([[1, 1], [-1, 1], [0, -2]]) / np.sqrt([2, 6])
MEAN = np.ones((3, 1)) / np.sqrt(3)


@dataclass(frozen=True)
class FTest:
    """All but the degrees of freedom are NaN where the units do not differ in the effect."""

    f: NDArray
    df1: int
    df2: int
    mse: NDArray
    p: NDArray
    epsilon: NDArray
    p_corrected: NDArray
    partial_eta_squared: NDArray


def f_test(scores: NDArray, term: tuple[bool, ...]) -> FTest:
    """Test the effect of the factors marked in `term` against its interaction with units.

    Project each unit's cells on the effect's df1 orthonormal contrasts, and let m and S be the mean and
    covariance of the n projections. Then MSE = tr S / df1, F = n |m|^2 / tr S, and the factor by which
    Greenhouse and Geisser shrink both degrees of freedom is (tr S)^2 / (df1 tr S^2).
    """
    *batch, units = scores.shape[: -len(term)]
    if units < 2:
        raise ValueError("An F test needs at least two units.")
    basis = reduce(np.kron, [CONTRASTS if involved else MEAN for involved in term])
    projected = scores.reshape(*batch, units, -1) @ basis
    mean = projected.mean(axis=-2)
    residuals = projected - mean[..., None, :]
    covariance = residuals.mT @ residuals / (units - 1)
    df1 = basis.shape[1]
    df2 = df1 * (units - 1)
    mse = np.trace(covariance, axis1=-2, axis2=-1) / df1
    mse = np.where(mse > NO_VARIANCE, mse, np.nan)
    f = units * np.square(mean).sum(axis=-1) / (df1 * mse)
    epsilon = df1 * mse**2 / np.square(covariance).sum(axis=(-2, -1))
    p, corrected = special.fdtrc(df1, df2, f), special.fdtrc(epsilon * df1, epsilon * df2, f)
    return FTest(f, df1, df2, mse, p, epsilon, corrected, partial_eta_squared(f, df1, df2))


def partial_eta_squared(f: NDArray, df1: int, df2: int) -> NDArray:
    return f * df1 / (f * df1 + df2)


def arcsine(counts: NDArray) -> NDArray:
    """2 asin sqrt(share) along the last axis, a zero share of y observations being taken as 1 / (2y)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 2 * np.arcsin(np.sqrt(np.maximum(counts, 0.5) / counts.sum(axis=-1, keepdims=True)))


def tukey_p(difference: NDArray, test: FTest, scores_per_mean: int, means: int = 9) -> NDArray:
    """Tukey's HSD for differences (..., pair) between an effect's means, with the effect's own error term."""
    standard_error = np.sqrt(test.mse / scores_per_mean)[..., None]
    return studentized_range_tail(np.abs(difference) / standard_error, means, test.df2)


def studentized_range_tail(q: NDArray, means: int, freedom: int) -> NDArray:
    """The chance that the range of so many normal `means` exceeds `q` times an independent estimate s of their SD.

    It is a double integral over log s and the largest mean z, in which the trapezoid rule converges exponentially.
    SciPy's adaptive one agrees to 1e-9, but takes 30 times as long and warns far out in the tail.
    """
    spread = (2 * freedom) ** -0.5
    log_s = np.arange(-9 * spread - 30 / freedom, 9 * spread, min(0.1, 0.6 * spread))
    weights = np.exp(freedom * (log_s - np.expm1(2 * log_s) / 2))
    z = np.arange(-7, 11, 0.25)
    below = special.ndtr(z)
    largest = np.exp(-z * z / 2) * below ** (means - 1)
    # Given z, each other mean is too far below it with this chance.
    too_far = special.ndtr(z - np.multiply.outer(q, np.exp(log_s))[..., None]) / below
    with np.errstate(divide="ignore"):
        some = -np.expm1((means - 1) * np.log1p(-np.minimum(too_far, 1)))
    return np.minimum(some @ (largest / largest.sum()) @ (weights / weights.sum()), 1)


def tukey_margin(test: FTest, scores_per_mean: int, means: int = 9) -> NDArray:
    """The difference beyond which `tukey_p` is under 5%. It is far quicker for many tests of one design."""
    from scipy.stats import studentized_range  # slow to import

    return studentized_range.isf(LEVEL, means, test.df2) * np.sqrt(test.mse / scores_per_mean)
