"""Two-sided tests between two sets of sessions, shaped (..., m) and (..., n).

They are SciPy's, which is imported on first use because that takes a third of a second.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: Means of the same distances summed in another order differ by less than this, and are a tie.
SAME = 1e-12
MOST_RANKED_EXACTLY = 100


def midranks(values: ArrayLike) -> NDArray:
    """Ranks from 1 along the last axis, tied values sharing the mean of theirs. SciPy's ties allow no rounding."""
    values = np.asarray(values, dtype=float)
    order = np.argsort(values, axis=-1)
    steps_up = np.diff(np.take_along_axis(values, order, axis=-1), prepend=-np.inf, append=np.inf) > SAME
    position = np.arange(1, values.shape[-1] + 1)
    first = np.maximum.accumulate(np.where(steps_up[..., :-1], position, 0), axis=-1)
    last = np.minimum.accumulate(np.where(steps_up[..., 1:], position, np.inf)[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty_like(values)
    np.put_along_axis(ranks, order, (first + last) / 2, axis=-1)
    return ranks


def mann_whitney(x: ArrayLike, y: ArrayLike) -> NDArray:
    """The p-value of the normal approximation, with the tie correction and no continuity correction."""
    return _on_ranks(x, y, method="asymptotic", use_continuity=False)


def rank_test(x: ArrayLike, y: ArrayLike) -> NDArray:
    """The Mann-Whitney p-value that keeps its size with few sessions, quick enough for large batches.

    Up to 100 sessions in all it uses the exact law of untied ranks, and rounds a tie's half rank towards no
    difference. Past that it is the normal approximation with the continuity correction.
    """
    few = np.shape(x)[-1] + np.shape(y)[-1] <= MOST_RANKED_EXACTLY
    return _on_ranks(x, y, method="exact" if few else "asymptotic")


def _on_ranks(x: ArrayLike, y: ArrayLike, **options: object) -> NDArray:
    """If all values tie, p is 1. If one is NaN, so is p."""
    from scipy.stats import mannwhitneyu

    values = np.concatenate([x, y], axis=-1, dtype=float)
    # A NaN would make SciPy take a whole batch one test at a time.
    ranks = midranks(np.nan_to_num(values, posinf=np.inf, neginf=-np.inf))
    p = mannwhitneyu(*np.split(ranks, [np.shape(x)[-1]], axis=-1), axis=-1, **options).pvalue
    return np.select([np.isnan(values).any(axis=-1), np.ptp(ranks, axis=-1) == 0], [np.nan, 1], p)[()]


def welch(x: ArrayLike, y: ArrayLike) -> NDArray:
    """The p-value of the t-test with unequal variances; NaN if a side has one value or neither varies."""
    from scipy.stats import ttest_ind_from_stats

    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    m, n = x.shape[-1], y.shape[-1]
    if min(m, n) < 2:
        return np.full(x.shape[:-1], np.nan)
    x_sd, y_sd = x.std(axis=-1, ddof=1), y.std(axis=-1, ddof=1)
    x_sd = np.where(x_sd**2 / m + y_sd**2 / n > SAME**2, x_sd, np.nan)
    return ttest_ind_from_stats(x.mean(axis=-1), x_sd, m, y.mean(axis=-1), y_sd, n, equal_var=False).pvalue
