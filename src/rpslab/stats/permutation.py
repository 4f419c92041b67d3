"""The two-sided permutation test between two sets of sessions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations
from math import comb, prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_ENUMERATED = 200_000  # ten sessions against ten have 184,756 relabellings
DRAWS = 9_999
CHUNK = 1 << 18
Sizes = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class PermutationTest:
    p: NDArray
    #: No data of this design could give less.
    smallest_p: float
    #: False if the relabellings were sampled.
    exact: bool


def smallest_p(m: int, n: int) -> float:
    """The least p-value of an exact two-sided test of m sessions against n."""
    return _smallest_p(((m, n),))


def _smallest_p(sizes: Sizes) -> float:
    """With equal sides, swapping them is always as extreme as what was seen."""
    return (2 if all(m == n for m, n in sizes) else 1) / prod(comb(m + n, m) for m, n in sizes)


def permutation_test(
    x: ArrayLike, y: ArrayLike, *, most_enumerated: int = MOST_ENUMERATED, draws: int = DRAWS, seed: int = 0
) -> PermutationTest:
    """The share of relabellings of x (..., m) and y (..., n) whose means differ at least as much.

    On `midranks` this is the exact Mann-Whitney test. Past `most_enumerated` relabellings it samples
    `draws` and counts the observed one among them, which keeps the test valid.
    """
    return stratified_permutation_test([(x, y)], most_enumerated=most_enumerated, draws=draws, seed=seed)


def stratified_permutation_test(
    strata: Sequence[tuple[ArrayLike, ArrayLike]],
    *,
    most_enumerated: int = MOST_ENUMERATED,
    draws: int = DRAWS,
    seed: int = 0,
) -> PermutationTest:
    """The same, relabelling within each (x, y) stratum. The statistic sums x's gaps from stratum means."""
    sizes = tuple((np.shape(x)[-1], np.shape(y)[-1]) for x, y in strata)
    joined = [np.concatenate([x, y], axis=-1, dtype=float) for x, y in strata]
    values = np.concatenate([both - both.mean(axis=-1, keepdims=True) for both in joined], axis=-1)
    batch, values = values.shape[:-1], values.reshape(-1, values.shape[-1])
    exact = prod(comb(m + n, m) for m, n in sizes) <= most_enumerated
    labellings = _every_labelling(sizes) if exact else _sampled_labellings(sizes, draws, seed)
    count, sessions = len(labellings), values.shape[-1]
    slack = 1e-12 * sum(np.abs(both).sum(axis=-1) for both in joined)
    threshold = np.abs(values @ np.concatenate(_observed(sizes))) - np.ravel(slack)
    as_extreme = np.zeros(len(values))
    step = max(1, CHUNK // max(values.shape))
    for start in range(0, count, step):
        in_x = np.unpackbits(labellings[start : start + step], axis=1, count=sessions)
        as_extreme += (np.abs(in_x @ values.T) >= threshold).sum(axis=0)
    p = np.where(np.isnan(threshold), np.nan, as_extreme / count).reshape(batch)
    return PermutationTest(p, _smallest_p(sizes) if exact else 1 / count, exact)


def _observed(sizes: Sizes) -> list[NDArray]:
    """For each stratum, whether each session is in x."""
    return [np.arange(m + n) < m for m, n in sizes]


@lru_cache(maxsize=8)
def _every_labelling(sizes: Sizes) -> NDArray:
    """A row for each labelling, with a bit for each session: whether it is in x."""
    labellings = np.ones((1, 0), dtype=bool)
    for m, n in sizes:
        chosen = np.fromiter(chain.from_iterable(combinations(range(m + n), min(m, n))), np.int32)
        stratum = np.zeros((comb(m + n, m), m + n), dtype=bool)
        np.put_along_axis(stratum, chosen.reshape(len(stratum), -1), True, axis=1)
        if n < m:  # the shorter side was listed, and it was y
            stratum = ~stratum[::-1]
        labellings = np.hstack(
            [labellings.repeat(len(stratum), axis=0), np.tile(stratum, (len(labellings), 1))]
        )
    return np.packbits(labellings, axis=1)


@lru_cache(maxsize=16)
def _sampled_labellings(sizes: Sizes, draws: int, seed: int) -> NDArray:
    """The same for the observed labelling and so many `draws`."""
    random, observed = np.random.default_rng(seed), _observed(sizes)
    first = np.packbits(np.concatenate(observed))
    drawn, before = np.zeros((draws, len(first)), np.uint8), 0
    for stratum in observed:
        step, (byte, bit) = max(1, CHUNK // len(stratum)), divmod(before, 8)
        for rows in np.split(drawn, range(step, draws, step)):
            # NumPy shuffles words twice as fast as bytes.
            words = np.tile(np.r_[np.zeros(bit, np.intp), stratum], (len(rows), 1))
            random.permuted(words[:, bit:], axis=1, out=words[:, bit:])
            packed = np.packbits(words.astype(bool), axis=1)
            rows[:, byte : byte + packed.shape[1]] |= packed
        before += len(stratum)
    return np.vstack([first, drawn])
