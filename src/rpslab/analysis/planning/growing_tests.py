"""Tests between two treatments as their sessions accumulate, for thousands of experiments at once.

Each takes two arrays (experiment, session) and increasing numbers of sessions, and gives p-values (number, experiment).
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from rpslab.stats.two_sample import MOST_RANKED_EXACTLY, SAME, welch


def rank_tests(x: NDArray, y: NDArray, counts: NDArray) -> NDArray:
    """Those of `rank_test`, but the sessions are ranked only once."""
    values, experiments = np.hstack([x[:, : counts[-1]], y[:, : counts[-1]]]), len(x)
    order, ranks = np.argsort(values, axis=1), np.empty(values.shape, int)
    steps_up = np.diff(np.take_along_axis(values, order, axis=1), prepend=-np.inf) > SAME
    np.put_along_axis(ranks, order, steps_up.cumsum(axis=1) - 1, axis=1)
    x_ranks, y_ranks = np.split(ranks.T, 2)
    # How many of each side's sessions so far have each rank.
    shape, each = (experiments, ranks.max() + 1), np.arange(experiments)
    in_x, in_y, p, taken = np.zeros(shape, np.int32), np.zeros(shape, np.int32), [], 0
    for count in counts.tolist():
        for session in range(taken, count):
            in_x[each, x_ranks[session]] += 1
            in_y[each, y_ranks[session]] += 1
        taken, twice_beaten = count, 2 * in_y.cumsum(axis=1, dtype=np.int32) - in_y
        lead = np.abs(np.einsum("er,er->e", in_x, twice_beaten) - count**2) / 2
        if 2 * count <= MOST_RANKED_EXACTLY:
            p.append(_exact_tails()[count][(count**2 / 2 + lead).astype(int)])
        else:
            tied, total = (in_x + in_y).astype(float), 2 * count
            variance = (total**3 - np.einsum("er,er,er->e", tied, tied, tied)) * count / (24 * (total - 1))
            with np.errstate(divide="ignore"):
                p.append(ndtr((0.5 - lead) / np.sqrt(variance)))
    return np.minimum(2 * np.array(p), 1)


@cache
def _exact_tails() -> list[NDArray]:
    """For each number of sessions a side, the chance that Mann and Whitney's U is at least 0, 1, 2 and so on."""
    most, tails = MOST_RANKED_EXACTLY // 2, [np.ones(1)]
    orders = [np.ones(1)] * (most + 1)
    for m in range(1, most + 1):
        for n in range(1, most + 1):
            # The largest of m + n sessions is either one of the m, which beats all n, or one of the n.
            ways = np.concatenate([np.zeros(n), orders[n]])
            ways[: len(orders[n - 1])] += orders[n - 1]
            orders[n] = ways
        tails.append(orders[m][::-1].cumsum()[::-1] / orders[m].sum())
    return tails


def welch_tests(x: NDArray, y: NDArray, counts: NDArray) -> NDArray:
    return np.array([welch(x[:, :count], y[:, :count]) for count in counts])


TESTS: dict[str, Callable[[NDArray, NDArray, NDArray], NDArray]] = {"rank": rank_tests, "welch": welch_tests}
