"""A hilltop with ripples: peaks so close together that a search takes them for one hill, and stops on any of them."""

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.climb import SAME_HILL, Peaks, climb
from rpslab.analysis.fitting.surface import Surface

#: A peak is probed where its curvature promises this fall of log-likelihood. A ripple's is far steeper than its hill's,
#: so the fall comes to less than this part of the promise.
PROMISED_FALL, LEAST_PART = 2.0, 0.5
#: Searches that then start around it.
STARTS = 16


def highest_ripples(surface: Surface, peaks: Peaks, weights: NDArray, precision: float) -> Peaks:
    """Each of the `peaks` or, if it is a ripple, the highest nearby. `weights` (peak, session) are as in `climb`."""
    model = surface.model
    if model.rough or model.derivatives or not (model.batches and surface.size and surface.cheap_curvature):
        return peaks
    rows, around = list(range(len(weights))), np.random.default_rng(0).normal(size=(STARTS, surface.size))
    for row in np.flatnonzero(_are_ripples(surface, peaks, weights)):
        found = climb(surface, peaks.places[row] + SAME_HILL / 2 * around, weights[row], precision)
        if found.totals.max() > peaks.totals[row] + precision:
            rows[row], peaks = len(peaks.totals), peaks.joined(found.take([int(found.totals.argmax())]))
    return peaks.take(rows)


def _are_ripples(surface: Surface, peaks: Peaks, weights: NDArray) -> NDArray:
    """Only short probes within the bounds count, since a smooth hill is quadratic only near its top."""
    steepness, axes = np.linalg.eigh(peaks.curvature)
    peak, axis = np.nonzero(steepness > 2 * PROMISED_FALL / SAME_HILL**2)
    steps = axes[peak, :, axis] * np.sqrt(2 * PROMISED_FALL / steepness[peak, axis, None])
    probes = peaks.places[peak] + np.array([steps, -steps])
    inside = surface.scale.inside(probes).all(axis=(0, 2))
    peak, ripples = peak[inside], np.zeros(len(weights), bool)
    if len(peak):
        heights = (surface.heights(probes[:, inside]).mean(axis=0) * weights[peak]).sum(axis=1)
        ripples[peak[peaks.totals[peak] - heights < LEAST_PART * PROMISED_FALL]] = True
    return ripples
