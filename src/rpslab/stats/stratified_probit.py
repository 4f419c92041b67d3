"""The probit on one regressor with a constant for each stratum, batched. The conventions are those of `probit`."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from rpslab.stats.clustered import Fit, Problem, checked_fit
from rpslab.stats.probit import MOST_STEPS, SAME, mills_ratios, normal_density


def stratified_probit(counts: NDArray, x: NDArray, strata: NDArray, *, binary: bool = False) -> Fit:
    """Fit P(yes) = Φ(constant of the stratum + b x) to `counts` (..., session, cell, 2) of no and yes.

    `x` and `strata` give each cell's regressor and stratum. A stratum whose outcome never varies says nothing
    about b, and its rows are left out, as Stata does. The effect is taken at the means of x and the dummies.
    """
    member = strata[:, None] == np.unique(strata)
    problem, varies = _find_problem(counts.sum(axis=-3), x, member)
    counts = counts * (varies @ member.T)[..., None, :, None]
    total, rows = counts.sum(axis=-3), counts.sum(axis=(-2, -1))
    scale = float(np.abs(x).max(initial=0)) or 1.0
    design = np.column_stack([member, x / scale])
    unused = np.concatenate([~varies, np.zeros((*varies.shape[:-1], 1), bool)], axis=-1)
    # Degenerate members of the batch compute NaNs, which `checked_fit` then blanks.
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        b, converged = _maximise(total, design, unused, problem == Problem.NONE)
        pulls, inverse_hessian = _derivatives(b, total, design, unused)
        influence = np.einsum("...gvk,...vk->...gv", counts, pulls) @ design @ inverse_hessian
        means = total.sum(axis=-1) @ design / rows.sum(axis=-1, keepdims=True)
        effect, gradient = (_discrete_change if binary else _slope_at_mean)(b, means, scale)
        sessions = (rows > 0).sum(axis=-1)
        factor = sessions / (sessions - 1)
        se = np.sqrt(factor * ((influence * gradient[..., None, :]).sum(axis=-1) ** 2).sum(axis=-1))
        p = 2 * ndtr(-np.abs(b[..., -1]) / np.sqrt(factor * (influence[..., -1] ** 2).sum(axis=-1)))
    problem = np.where((problem == Problem.NONE) & ~converged, Problem.NO_CONVERGENCE, problem)
    return checked_fit(
        effect[..., None], se[..., None], p[..., None], rows, problem, np.full(p.shape, np.nan)
    )


def _find_problem(total: NDArray, x: NDArray, member: NDArray) -> tuple[NDArray, NDArray]:
    """Why there is no estimate, and in which strata the outcome varies.

    b is finite exactly when, within strata, some yes has a larger x than a no, and some no than a yes.
    """
    ranges = [
        [extreme(np.where(total[..., own, :] > 0, x[own, None], far), axis=-2) for own in member.T]
        for extreme, far in ((np.min, np.inf), (np.max, -np.inf))
    ]
    least, most = np.moveaxis(np.reshape(ranges, (2, member.shape[1], *total.shape[:-2], 2)), 1, -2)
    varies = np.isfinite(least).all(axis=-1)
    overlaps = (most > least[..., ::-1] + SAME).any(axis=-2)
    problem = np.select(
        [~total.any(axis=(-2, -1)), ~varies.any(axis=-1), ~overlaps.any(axis=-1), ~overlaps.all(axis=-1)],
        [Problem.NO_ROWS, Problem.CONSTANT_OUTCOME, Problem.CONSTANT_REGRESSOR, Problem.SEPARATION],
        Problem.NONE,
    )
    return problem, varies


def _maximise(
    total: NDArray, design: NDArray, unused: NDArray, estimable: NDArray
) -> tuple[NDArray, NDArray]:
    """Newton's method, from the fit with no slope."""
    b = np.where(unused, 0, ndtri(total[..., 1] @ design / (total.sum(axis=-1) @ design)))
    b[..., -1] = 0
    b = np.where(estimable[..., None], b, np.nan)
    for _ in range(MOST_STEPS):
        pulls, inverse_hessian = _derivatives(b, total, design, unused)
        step = (inverse_hessian @ ((total * pulls).sum(axis=-1) @ design)[..., None])[..., 0]
        b = b + step
        settled = np.abs(step).max(axis=-1) < 1e-7
        if (settled | np.isnan(b[..., -1])).all():
            break
    return b, settled


def _derivatives(b: NDArray, total: NDArray, design: NDArray, unused: NDArray) -> tuple[NDArray, NDArray]:
    """How one no and one yes pull on the index in each cell, and the inverse of minus the Hessian."""
    index = b @ design.T
    down, up = mills_ratios(index)
    curvature = total[..., 0] * down * (down - index) + total[..., 1] * up * (up + index)
    # The constants do not meet one another, so the Hessian is a diagonal with a border, and inverts by hand.
    diagonal = (curvature @ design + unused)[..., :-1]
    border = (curvature * design[:, -1]) @ design
    means = border[..., :-1] / diagonal
    within = border[..., -1] - (means * border[..., :-1]).sum(axis=-1)
    direction = np.concatenate([-means, np.ones_like(border[..., -1:])], axis=-1)
    inverse = direction[..., :, None] * direction[..., None, :] / within[..., None, None]
    constants = np.arange(diagonal.shape[-1])
    inverse[..., constants, constants] += 1 / diagonal
    return np.stack([-down, up], axis=-1), inverse


def _slope_at_mean(b: NDArray, means: NDArray, scale: float) -> tuple[NDArray, NDArray]:
    index = (b * means).sum(axis=-1, keepdims=True)
    height = normal_density(index) / scale
    gradient = height * (np.eye(b.shape[-1])[-1] - index * b[..., -1:] * means)
    return height[..., 0] * b[..., -1], gradient


def _discrete_change(b: NDArray, means: NDArray, scale: float) -> tuple[NDArray, NDArray]:
    ends = np.stack([means, means], axis=-2)
    ends[..., -1] = 0, 1 / scale
    index = (ends * b[..., None, :]).sum(axis=-1)
    return np.diff(ndtr(index))[..., 0], ((normal_density(index) * [-1, 1])[..., None] * ends).sum(axis=-2)
