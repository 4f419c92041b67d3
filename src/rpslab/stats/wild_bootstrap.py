"""The wild cluster bootstrap with Webb's six-point weights, for least squares."""

from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from rpslab.stats.ols import invert, ols, session_scores

WEBB_WEIGHTS = np.array([1.0, np.sqrt(0.5), np.sqrt(1.5), -1.0, -np.sqrt(0.5), -np.sqrt(1.5)])
DRAWS = 9_999
CHUNK, WEIGHTS_AT_ONCE = 1 << 15, 1 << 18


def wild_bootstrap(products: NDArray, *, draws: int = DRAWS, seed: int = 0) -> NDArray:
    """The p-value (..., term) of each regressor in `ols(products)`.

    The model is fitted without the regressor, each session's residuals are multiplied by one weight, and
    the full model is fitted again. The p-value is the share of clustered |t| at least as large as the
    observed one. All 6^G sets of weights are used if there are at most `draws` (up to five sessions by
    default); otherwise `draws` are sampled and the observed data counts as one more.
    """
    testable = np.isfinite(ols(products).p)
    picks = _picks(products.shape[-3], draws, seed)
    flat = products.reshape(-1, *products.shape[-3:])
    step = max(1, CHUNK // picks.shape[1])
    p = [_p_values(flat[start : start + step], picks) for start in range(0, len(flat), step)]
    return np.where(testable, np.concatenate(p).reshape(testable.shape), np.nan)


@lru_cache(maxsize=1)
def _picks(sessions: int, draws: int, seed: int) -> NDArray:
    """(session, draw): which of the weights. The first draw is all ones, which gives the observed data back."""
    if 6**sessions <= draws:
        return np.indices((6,) * sessions).reshape(sessions, -1)
    random, picks = np.random.default_rng(seed), np.empty((sessions, draws + 1), np.int8)
    for row in picks:
        row[:] = random.integers(6, size=len(row))
    picks[:, 0] = 0
    return picks


def _weighted(terms: NDArray, weights: NDArray, picks: NDArray) -> NDArray:
    """(..., draw): the sum of `terms` (..., session), each times its session's pick of the `weights`."""
    step = max(1, WEIGHTS_AT_ONCE // picks.shape[1])
    some = (slice(start, start + step) for start in range(0, len(picks), step))
    return reduce(np.add, (np.tensordot(terms[..., own], weights.take(picks[own]), 1) for own in some))


def _p_values(products: NDArray, picks: NDArray) -> NDArray:
    """Every refit is linear in the weights, so all its t statistics take two passes over them and no rows.

    With weights v the coefficients move by sum_g v[g] influence[g]. Session g's score for the tested term is
    then v[g] own[g] - leverage[g] · move, and the variance is the sum of the squared scores.
    """
    total = products.sum(axis=1)
    k = total.shape[-1] - 1
    terms = np.arange(1, k)
    restricted = np.zeros((len(total), len(terms), k, 1))
    for term in terms:
        kept = np.delete(np.arange(k), term)
        restricted[:, term - 1, kept] = invert(total[:, kept[:, None], kept])[0] @ total[:, kept, k:]
    inverse = invert(total[:, :k, :k])[0]
    # From here the axes are (batch, term, coefficient, session or draw).
    influence = inverse[:, None] @ session_scores(products[:, None], restricted).mT
    leverage = np.einsum("btk,bgkl->btlg", inverse[:, terms], products[..., :k, :k])
    own = influence[:, terms - 1, terms]
    linear = np.concatenate(
        [influence, leverage @ leverage.mT @ influence - 2 * own[:, :, None] * leverage], axis=2
    )
    moves, cross = np.split(_weighted(linear, WEBB_WEIGHTS, picks), 2, axis=2)
    variance = _weighted(own**2, WEBB_WEIGHTS**2, picks) + np.einsum("btkd,btkd->btd", cross, moves)
    with np.errstate(divide="ignore", invalid="ignore"):
        t_squared = moves[:, terms - 1, terms] ** 2 / np.abs(variance)
    return np.mean(~(t_squared < t_squared[..., :1] * (1 - 1e-9) - 1e-18), axis=-1)
