"""Many local searches in step, so that each call of a kernel has its lanes full.

Each takes Newton's steps within a trust region and the bounds. With many coordinates, curvature is measured only
now and then, and between times follows the slopes by symmetric rank-one updates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.surface import FEW, ROUGH_SLOPE_STEP, Surface

MOST_STEPS = 300
FIRST_RADIUS, LARGEST_RADIUS = 1.0, 3.0
#: Multiples of a step that are tried together, where points come cheaper in batches.
LENGTHS = np.array([1, 2.5, 0.35])
#: A search that comes this near a higher rival, in every coordinate, is on the same hill.
SAME_HILL = 0.25
#: Along a ridge that never ends, a search stops when so many steps together have gained less than this.
PATIENCE, WORTH_GAINING = 12, 1e-3
#: How much more stiffly a direction is held than the likelihood itself holds any.
HELD = 1e5


class Peaks(NamedTuple):
    """One row for each search."""

    places: NDArray
    #: Each session's log-likelihood, and the sum over those that counted.
    heights: NDArray
    totals: NDArray
    curvature: NDArray
    #: It did not run out of steps.
    arrived: NDArray

    @classmethod
    def none(cls, size: int) -> "Peaks":
        return cls(np.empty((0, size)), *np.empty((4, 0)))

    def take(self, rows: NDArray | list[int]) -> "Peaks":
        return Peaks(*(each[rows] for each in self))

    def joined(self, others: "Peaks") -> "Peaks":
        return Peaks(*map(np.concatenate, zip(self, others, strict=True)))


class Held(NamedTuple):
    """From places and the searches that they belong to: a number for each, and its slope."""

    values: Callable[[NDArray, NDArray], NDArray]
    normals: Callable[[NDArray, NDArray], NDArray]


def climb(
    surface: Surface,
    starts: NDArray,
    weights: NDArray,
    precision: float,
    *,
    curvature: NDArray | None = None,
    held: Held | None = None,
    known: Peaks | None = None,
    most_steps: int | None = None,
) -> Peaks:
    """Climb from each start, on the sessions that its `weights` count, until it stands to gain under `precision`.

    `curvature` is a first guess, which saves measuring it. `held` keeps some number the same in each.
    With `known` peaks, even none, a search gives up on coming near a higher one of those, or a higher search on the
    same sessions. Its total is then minus infinity.
    """
    count, size, rough = len(starts), surface.size, surface.model.rough
    places = np.clip(starts, surface.scale.lower, surface.scale.upper)
    weights, heights = np.broadcast_to(weights, (count, surface.sessions)), surface.heights(places)
    totals = (heights * weights).sum(axis=1)
    bends = np.zeros((count, size, size)) + (0 if curvature is None else curvature)
    slopes, moves, radius = np.zeros((count, size)), np.zeros((count, size)), np.full(count, FIRST_RADIUS)
    going = np.full(count, size > 0)
    moved, lengths = np.flatnonzero(going), LENGTHS[: None if surface.model.batches else 1]
    cheap = surface.cheap_curvature and (held is None or size <= FEW)
    every = 1 if cheap else max(3, size // 2)
    trail: list[NDArray] = []
    still = np.zeros((count, size), bool)
    if held and not surface.model.batches:
        still = abs(held.normals(places, np.arange(count))) > 1e-6
        still &= still.sum(axis=1, keepdims=True) == 1
    if known is not None:
        rivals = np.ones((count, count + len(known.places)), bool)
        rivals[:, :count] = (weights[:, None] == weights).all(axis=-1)
    for step in range(most_steps or MOST_STEPS):
        if len(moved):
            if step % every == 0 and (step or curvature is None or (held is None and size <= FEW)):
                scores, bends[moved] = surface.measured(
                    places[moved], heights[moved], weights[moved], still[moved]
                )
                slopes[moved] = np.einsum("pcs,ps->pc", scores, weights[moved])
            else:
                new = surface.slopes(places[moved], heights[moved], weights[moved], still[moved])
                bends[moved] += _correction(bends[moved], moves[moved], slopes[moved] - new)
                slopes[moved] = new
        if not len(rows := np.flatnonzero(going)):
            break
        fixed = None if held is None else held.normals(places[rows], rows)
        steps, promised = _steps(surface, places[rows], slopes[rows], bends[rows], radius[rows], fixed)
        going[rows] = promised > precision
        # A last step is still taken where it comes cheap, since near a peak it doubles the correct digits.
        worth = promised > (precision if rough else 1e-9)
        rows, steps, promised = rows[worth], steps[worth], promised[worth]
        if not len(rows):
            break
        tried = places[rows, None] + lengths[:, None] * steps[:, None]
        tried = np.minimum(np.maximum(tried, surface.scale.lower), surface.scale.upper)
        if held and fixed is not None:
            tried = _put_back(surface, held, tried, places[rows], rows, fixed[worth])
        found = surface.heights(tried)
        gains = np.einsum("pls,ps->pl", found - heights[rows, None], weights[rows])
        best, gain = gains.argmax(axis=1), gains.max(axis=1)
        better, taken = gain > 0, np.linalg.norm(steps, axis=1) * lengths[best]
        radius[rows] = np.where(
            gains[:, 0] > promised / 4,
            np.minimum(np.maximum(2 * taken, radius[rows]), LARGEST_RADIUS),
            np.minimum(taken, radius[rows]) * np.where(better, 0.7, 0.2),
        )
        moved, chosen = rows[better], (np.flatnonzero(better), best[better])
        moves[moved] = tried[chosen] - places[moved]
        places[moved], heights[moved] = tried[chosen], found[chosen]
        totals[moved] += gain[better]
        if rough:
            # A short step that gained what it promised has reached the top, and measuring again is dear.
            going[
                rows[better & (taken < FIRST_RADIUS / 2) & ((gain - promised) ** 2 < precision * promised)]
            ] = False
            # Slopes were measured over longer steps than these, which would only climb the integral's own bumps.
            going &= radius > ROUGH_SLOPE_STEP
        trail.append(totals.copy())
        if len(trail) > PATIENCE:
            going &= totals > trail[-1 - PATIENCE] + max(WORTH_GAINING, 10 * precision)
        if known is not None:
            others, theirs = np.concatenate([places, known.places]), np.append(totals, known.totals)
            near = abs(places[:, None] - others).max(axis=-1) < SAME_HILL
            beaten = going & (near & rivals & (theirs > totals[:, None])).any(axis=1)
            going[beaten], totals[beaten] = False, -np.inf
        moved = moved[going[moved]]
    return Peaks(places, heights, totals, bends, ~going)


def _put_back(
    surface: Surface, held: Held, tried: NDArray, places: NDArray, rows: NDArray, normals: NDArray
) -> NDArray:
    """A straight step changes a number that is not linear in the place, so move across until it is as it was."""
    wanted, across = (
        held.values(places, rows)[:, None],
        normals / (np.square(normals).sum(axis=1, keepdims=True) + 1e-12),
    )
    for _ in range(4):
        missed = wanted - held.values(np.concatenate(tried), rows.repeat(tried.shape[1])).reshape(
            len(rows), -1
        )
        if abs(missed).max() < 1e-4:
            break
        tried = np.clip(tried + missed[..., None] * across[:, None], surface.scale.lower, surface.scale.upper)
    return np.where(abs(missed[..., None]) < 1e-2, tried, places[:, None])


def _correction(curvature: NDArray, moves: NDArray, falls: NDArray) -> NDArray:
    """The symmetric rank-one change after which the curvature explains how the slopes fell."""
    missed = falls - np.einsum("pij,pj->pi", curvature, moves)
    along = (missed * moves).sum(axis=1)
    sound = abs(along) > 1e-3 * np.linalg.norm(missed, axis=1) * np.linalg.norm(moves, axis=1)
    return missed[:, :, None] * missed[:, None] / np.where(sound, along, np.inf)[:, None, None]


def _steps(
    surface: Surface,
    places: NDArray,
    slopes: NDArray,
    curvature: NDArray,
    radius: NDArray,
    held: NDArray | None,
) -> tuple[NDArray, NDArray]:
    """Each search's step and the gain that it promises. One that meets a bound goes on along it."""
    room = surface.scale.lower - places, surface.scale.upper - places
    steps, promised, rows = np.zeros(slopes.shape), np.zeros(len(slopes)), np.arange(len(slopes))
    free = ~((room[0] > -1e-9) & (slopes < 0) | (room[1] < 1e-9) & (slopes > 0))
    if held is not None:
        held = held / np.maximum(np.linalg.norm(held, axis=-1, keepdims=True), 1e-300)
        stiffness = HELD * (abs(curvature).max(axis=(1, 2), initial=0) + abs(slopes).max(axis=1) + 1)
        curvature = curvature + stiffness[:, None, None] * held[:, :, None] * held[:, None]
    while len(rows) and free.size:
        loose, bend = free[rows], curvature[rows]
        taken = steps[rows]
        slope = (slopes[rows] - (bend @ taken[..., None])[..., 0]) * loose
        values, axes = np.linalg.eigh(bend * (loose[:, :, None] & loose[:, None]))
        along = (slope[:, None] @ axes)[:, 0]
        # Along an axis that is flat or bends upwards, the radius limits the step.
        lengths = along / np.maximum(abs(values), abs(along) / radius[rows, None] + 1e-6)
        step = (axes @ lengths[..., None])[..., 0] * loose
        left = np.where(step > 0, room[1][rows], room[0][rows]) - taken
        parts = np.divide(left, step, out=np.full(step.shape, np.inf), where=abs(step) > 1e-14)
        part = np.maximum(parts.min(axis=1, initial=1), 0)
        steps[rows] = taken + part[:, None] * step
        promised[rows] += (along * lengths).sum(axis=1) * part * (1 - part / 2)
        free[rows] &= parts > part[:, None]
        rows = rows[part < 1]
    return steps, promised
