"""Running the chains until they agree, and what their draws imply in the parameters' own units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rpslab.analysis.fitting.people.likelihood import PersonalLikelihood
from rpslab.analysis.fitting.people.sampler import Draws, Sampler
from rpslab.stats.chains import diagnose, normal_scores

#: In sweeps of the moves.
WARM_UP, BLOCK, SETTLING = (6, 10, 16, 24), 48, 4
MOST_BLOCKS, RETUNING = 96, (1, 3, 8, 20)
#: Chains have converged when every figure of the population has so many effective draws, and no higher R-hat.
LEAST_DRAWS, HIGHEST_R_HAT = 400, 1.05
#: Chains that would not get there at their present rate are given up: after so many blocks, least and most, and
#: between those once their sweeps times the study's choices come to this.
PATIENCE, PATIENT_WORK = (10, 48), 2e7
#: No more steps of a chain are kept than these.
MOST_KEPT = 192
SLOPE_STEP = 0.02
QUANTITIES = ("mean", "spread", "median")


@dataclass(frozen=True)
class Posterior:
    draws: Draws
    #: (quantity, number, treatment, chain, step): the population's `QUANTITIES` of each of the model's numbers.
    figures: NDArray
    #: (coordinate, person): the slope of her marginal log-likelihood in her centre, and in the variance.
    centre_slopes: NDArray
    variance_slopes: NDArray
    #: (number, coordinate): whether people differ in the one because they do in the other.
    moving: NDArray


def sample(
    likelihood: PersonalLikelihood,
    people: NDArray,
    treatments: NDArray,
    start: NDArray,
    varying: NDArray,
    random: np.random.Generator,
) -> Posterior:
    sampler = Sampler(likelihood.of(people), start, varying, likelihood.draws, treatments, random)
    sampler.warm_up(WARM_UP)
    blocks: list[tuple[Draws, NDArray]] = []
    every, patience = 1, np.clip(PATIENT_WORK / likelihood.choices / BLOCK, *PATIENCE)
    for done in range(1, MOST_BLOCKS + 1):
        block = sampler.run(BLOCK, every)
        blocks.append((block, _figures(likelihood, block, varying)))
        # The first quarter counts as warm-up too, since a slow drift can outlast any fixed one.
        blocks = blocks[(done + 2) // 4 - done :]
        if len(blocks) * (BLOCK // every) > MOST_KEPT and BLOCK // every % 2 == 0:
            blocks = [(Draws(*(each[1::2].copy() for each in block)), own[1::2]) for block, own in blocks]
            every *= 2
        figures = np.moveaxis(np.concatenate([own for _, own in blocks]), 0, -1)
        if done > 1:
            r_hat, effective = diagnose(normal_scores(figures))
            hopeless = done >= patience and (effective * MOST_BLOCKS / done < LEAST_DRAWS).any()
            if settled(r_hat, effective).all() or hopeless:
                break
        if done in RETUNING:
            sampler.tune(_joined(blocks))
            sampler.run(SETTLING, gain=0.7)
    draws = _joined(blocks)
    slopes = _slopes(sampler.people.likelihood, draws, treatments, varying)
    return Posterior(draws, figures, *slopes, likelihood.dependence & varying)


def _joined(blocks: list[tuple[Draws, NDArray]]) -> Draws:
    return Draws(*map(np.concatenate, zip(*(block for block, _ in blocks), strict=True)))


def settled(r_hat: NDArray, effective: NDArray) -> NDArray:
    """A figure that cannot vary, such as the spread of what everyone shares, has nothing to settle."""
    return ~((r_hat > HIGHEST_R_HAT) | (effective < LEAST_DRAWS))


def _figures(likelihood: PersonalLikelihood, draws: Draws, varying: NDArray) -> NDArray:
    """(step, quantity, number, treatment, chain), by quadrature over the normal population."""
    size, moving = likelihood.scale.size, likelihood.dependence & varying
    # Coordinates that no number has in common can share an axis of the quadrature.
    axes = np.zeros(size, int)
    for k in np.flatnonzero(varying):
        taken = axes[:k][moving[moving[:, k], :k].any(axis=0)]
        axes[k] = np.setdiff1d(np.arange(size), taken)[0]
    nodes, weights = _nodes(axes.max() + 1)
    found, pieces = [], min(len(draws.centres), 1 + draws.centres.size * len(weights) // 200_000)
    for centres, deviations in zip(
        *(np.array_split(each[:, :size], pieces) for each in draws[:2]), strict=True
    ):
        centres, deviations = centres.swapaxes(0, 1), deviations.swapaxes(0, 1)[:, :, None, :, None]
        numbers = likelihood.scale.numbers(centres[..., None] + deviations * nodes[axes, None, None, None])
        mean = numbers @ weights
        spread = np.sqrt((numbers - mean[..., None]) ** 2 @ weights) * moving.any(axis=1)[:, None, None, None]
        found.append(np.moveaxis(np.array([mean, spread, likelihood.scale.numbers(centres)]), 2, 0))
    return np.concatenate(found)


@cache
def _nodes(dimensions: int) -> tuple[NDArray, NDArray]:
    """Evenly spread points (dimension, point) of a wider normal, to reach the tails, and their weights."""
    from scipy.stats import qmc  # slow to import

    count, widening = 64 if dimensions == 1 else 256 if dimensions == 2 else 1024, 1 + 0.9 / dimensions
    wide = special.ndtri(qmc.Sobol(dimensions, scramble=False).random(count).T + 0.5 / count)
    weights = special.softmax((1 - widening**2) * (wide**2).sum(axis=0) / 2)
    return (widening * wide).astype(np.float32), weights


def _slopes(
    likelihood: Callable[[NDArray], NDArray], draws: Draws, treatments: NDArray, varying: NDArray
) -> tuple[NDArray, NDArray]:
    """As `Posterior` has them."""
    in_centre, in_variance = np.zeros((2, len(varying), len(treatments)))
    gaps = draws.own[:, : varying.sum()] - draws.centres[:, np.flatnonzero(varying)][:, :, treatments]
    variances = draws.deviations[:, np.flatnonzero(varying), None].astype(float) ** 2
    usual = variances.mean(axis=(0, 3))
    in_centre[varying] = gaps.mean(axis=(0, 3), dtype=float) / usual
    in_variance[varying] = ((gaps**2).mean(axis=(0, 3), dtype=float) - usual) / (
        2 * (variances**2).mean(axis=(0, 3))
    )
    some = draws.at_most(4).places(treatments)
    for shared in np.flatnonzero(~varying):
        nudge = SLOPE_STEP * (np.arange(some.shape[1]) == shared)[:, None, None].astype(np.float32)
        with np.errstate(invalid="ignore"):
            rises = [likelihood(places + nudge) - likelihood(places - nudge) for places in some]
        in_centre[shared] = np.nan_to_num(rises, posinf=0, neginf=0).mean(axis=(0, -1)) / (2 * SLOPE_STEP)
    return in_centre, in_variance
