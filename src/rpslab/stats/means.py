"""Means and shares over independent units, with Student's and Wilson's intervals, and Holm's correction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

LEVEL = 0.05
#: A variance below this is the rounding noise of values that do not vary.
NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Mean:
    """A mean with its 95% interval and the two-sided p-value of its being zero."""

    estimate: NDArray
    se: NDArray
    low: NDArray
    high: NDArray
    p: NDArray
    units: NDArray


def student_margin(se: ArrayLike, freedom: ArrayLike) -> NDArray:
    """Half the width of the 95% interval about an estimate with this standard error."""
    return se * special.stdtrit(freedom, 1 - LEVEL / 2)


def student_p(t: ArrayLike, freedom: ArrayLike) -> NDArray:
    """The two-sided p-value of a t statistic."""
    return 2 * special.stdtr(freedom, -np.abs(t))


def wilson(share: ArrayLike, trials: int) -> tuple[NDArray, NDArray]:
    """The ends of the 95% interval about each share of successes in so many trials."""
    share, weight = np.asarray(share, float), special.ndtri(LEVEL / 2) ** 2 / trials
    centre, reach = share + weight / 2, np.sqrt(weight * (share * (1 - share) + weight / 4))
    low, high = (centre - reach) / (1 + weight), (centre + reach) / (1 + weight)
    return np.where(share > 0, low, 0), np.where(share < 1, high, 1)


def t_test(values: ArrayLike, axis: int = 0, least_variance: ArrayLike = 0.0) -> Mean:
    """One-sample t test of the values that are not NaN. It has no p-value unless they vary.

    `least_variance` is what the hypothesis itself implies. A few coarse values often vary less than that by luck.
    """
    values = np.moveaxis(np.asarray(values, dtype=float), axis, 0)
    units = (~np.isnan(values)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(values, axis=0) / units
        variance = np.nansum(np.square(values - mean), axis=0) / (units - 1)
        variance = np.where(units > 1, np.maximum(variance, least_variance), np.nan)
        se = np.sqrt(np.where(variance > NO_VARIANCE, variance, np.nan) / units)
    margin = student_margin(se, units - 1)
    return Mean(mean, se, mean - margin, mean + margin, student_p(mean / se, units - 1), units)


def cluster_means(values: NDArray, clusters: NDArray) -> NDArray:
    """Average the rows of each cluster, skipping NaN. Clusters with no row are dropped."""
    names, cluster = np.unique(clusters, return_inverse=True)
    totals, counts = np.zeros((2, len(names), *values.shape[1:]))
    np.add.at(totals, cluster, np.nan_to_num(values))
    np.add.at(counts, cluster, ~np.isnan(values))
    with np.errstate(invalid="ignore"):
        return totals / counts


def holm(p: ArrayLike) -> NDArray:
    """Holm's step-down adjustment along the last axis. A NaN is no test, and does not enlarge the family."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(p, axis=-1)
    remaining = (~np.isnan(p)).sum(axis=-1, keepdims=True) - np.arange(p.shape[-1])
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, axis=-1) * remaining, axis=-1)
    return np.take_along_axis(np.minimum(stepped, 1), np.argsort(order, axis=-1), axis=-1)
