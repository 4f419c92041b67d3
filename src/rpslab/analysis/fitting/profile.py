"""Intervals that follow the likelihood: how far each number can move, with the others refitted, before the data object.

The data object to a place only if both of two tests do. Say that its log-likelihood is D below the peak's.

- By the model: the likelihood-ratio test, 2D > 1.96^2.
- By session: the G sessions' own shares of D vary, and give it a standard error S. On a quadratic hill the
  clustered z-score of the move is 2D / S, which is held against t(G - 1). Where the peak is on a bound, the part L of
  the fall that its slope explains says nothing of the curvature, and the score is 2 sqrt(D (D - L)) / S. It is
  never less than D / S, the paired t of the two places, by which separate peaks are compared.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from rpslab.analysis.fitting.climb import Held, Peaks, climb
from rpslab.analysis.fitting.scale import Scale
from rpslab.analysis.fitting.surface import Surface

LEAST_SESSIONS = 3
Z = ndtri(0.975)
MOST_ROUNDS, MOST_STEPS, LONGEST_MOVE = 10, 15, 3.0
#: An end is found when the objection to it lies in this range, where 1 is the limit. Each round aims just beyond.
NEAR_ENOUGH, AIM = (0.97, 1.15), 1.04
#: The other numbers are refitted to within this much log-likelihood.
PRECISION = 0.05
#: They are left alone after so small a move, or where the fall is within this part of a quadratic hill's.
SMALL_MOVE, AS_EXPECTED = 0.15, 0.1
#: Added to each curvature, so that a first step along a flat direction is not endless.
LEAST_CURVATURE = 0.5
#: A walk starts again, at most so often, if another has passed its end by this much.
MOST_RESTARTS, OVERTAKEN = 2, 0.1
STEP = 1e-6


class Profile:
    """The ends of each reported number's 95% interval. `scores` and `curvature` are those of the highest peak."""

    def __init__(self, surface: Surface, peaks: Peaks, scores: NDArray, curvature: NDArray) -> None:
        self.surface, self.scale, self._curvature = surface, Scale(surface.model.reported()), curvature
        self._t = stdtrit(surface.sessions - 1, 0.975) if surface.sessions >= LEAST_SESSIONS else 0
        falls = peaks.heights[0] - peaks.heights
        self.peaks = peaks.take(self._objection(falls, falls.sum(axis=1)) <= 1)
        self._scores = scores[None]
        if len(self.peaks.places) > 1:
            others = surface.scores(self.peaks.places[1:], self.peaks.heights[1:])
            self._scores = np.concatenate([self._scores, others])
        #: The places on the way, and each session's heights there.
        self.seen = [(peaks.places, peaks.heights)]
        self._accepted = [self.peaks.places]
        # One walk for each end: down for every number, then up. Each leaves from the outermost peak.
        count = len(self.scale.lower)
        self._numbers, self._signs = np.tile(np.arange(count), 2), np.repeat([-1, 1], count)
        self._from = (self._reported(self.peaks.places)[:, self._numbers] * self._signs).argmax(axis=0)

    def ends(self) -> NDArray:
        """(lower or upper, number). An end is infinite if the data do not object before the search's bounds."""
        everyone = np.arange(len(self._signs))
        ends = self._walked(everyone, *self._first_steps(self.peaks.places[self._from]))
        # A walk can miss a ridge that another finds. It then goes on from the outermost place that any has accepted.
        for _ in range(MOST_RESTARTS):
            accepted = np.concatenate(self._accepted)
            reaches = self._reported(accepted)[:, self._numbers] * self._signs
            walks = np.flatnonzero(reaches.max(axis=0) > ends + OVERTAKEN)
            ends = np.maximum(ends, reaches.max(axis=0))
            if not len(walks):
                break
            further = self._walked(walks, accepted[reaches.argmax(axis=0)[walks]], np.array(np.nan))
            ends = np.maximum(ends, further)
        ends = (ends * self._signs).reshape(2, -1)
        values = self.scale.points(np.nan_to_num(ends, posinf=0, neginf=0))
        return np.where(np.isinf(ends), ends, np.exp(values, out=values, where=self.scale.logged))

    def _walked(self, walks: NDArray, tried: NDArray, expected: NDArray) -> NDArray:
        """How far out each end lies, for the `walks` that begin by trying these places."""
        scale, origin = self.surface.scale, self.peaks.places[self._from]
        start = self._outwards(origin, np.arange(len(origin)))
        # The last place on each side of the end, how far out it lies, and the objection to it.
        inner, outer = (np.column_stack([origin, start, np.full(len(origin), k)]) for k in (0, np.nan))
        ends = start.copy()
        settled = np.zeros(len(walks), bool)
        for _ in range(MOST_ROUNDS):
            places, objection = self._refitted(
                np.clip(tried, scale.lower, scale.upper), walks, expected, settled
            )
            reach, before, expected = self._outwards(places, walks), inner[walks], np.array(np.nan)
            now, inside = np.column_stack([places, reach, objection]), objection < 1
            self._accepted.append(places[inside])
            inner[walks[inside]], outer[walks[~inside]] = now[inside], now[~inside]
            low, high = inner[walks], outer[walks]
            found = (NEAR_ENOUGH[0] < objection) & (objection < NEAR_ENOUGH[1])
            part = (1 - low[:, -1]) / (high[:, -1] - low[:, -1])
            between = low[:, -2] + part * (high[:, -2] - low[:, -2])
            beyond = start[walks] + (reach - start[walks]) / np.maximum(objection, NEAR_ENOUGH[0])
            unbounded = np.isnan(part)
            # Until an end is found, it is put at the nearest place that is known to be outside.
            ends[walks] = np.where(
                unbounded, np.where(found, beyond, np.inf), np.where(found, between, high[:, -2])
            )
            if (stopped := inside & self._blocked(places, walks, reach - before[:, -2], unbounded)).any():
                ends[walks[stopped]] = np.inf
            narrow = ~unbounded & (high[:, -2] - low[:, -2] < 0.03 * (high[:, -2] - start[walks]))
            rate = np.maximum(objection - before[:, -1], 1e-9)
            onwards = np.clip((AIM - objection) / rate, 0.2, 3)[:, None] * (places - before[:, :-2])
            onwards = places + onwards / np.maximum(abs(onwards).max(axis=1, keepdims=True) / LONGEST_MOVE, 1)
            part = np.clip((AIM - low[:, -1]) / (high[:, -1] - low[:, -1]), 0.2, 0.9)
            tried = np.where(unbounded[:, None], onwards, (low + part[:, None] * (high - low))[:, :-2])
            going = ~(found | stopped | narrow)
            if not going.any():
                break
            # A small adjustment leaves the other numbers near enough to their best.
            settled = (abs(tried - places).max(axis=1) < SMALL_MOVE)[going]
            walks, tried = walks[going], tried[going]
        return ends

    def _objection(self, falls: NDArray, straight: NDArray) -> NDArray:
        """The lesser of the two tests' scores, each as a multiple of its limit. `straight` is L."""
        fall = np.maximum(falls.sum(axis=1), 0)
        by_the_model = np.sqrt(2 * fall) / Z
        if not self._t:
            return by_the_model
        error = np.sqrt(self.surface.sessions * falls.var(axis=1, ddof=1)) + 1e-12
        by_session = np.sqrt(fall * np.maximum(fall, 4 * (fall - np.maximum(straight, 0)))) / error
        return np.minimum(by_the_model, by_session / self._t)

    def _first_steps(self, origin: NDArray) -> tuple[NDArray, NDArray]:
        """Where each end would be on a quadratic hill, and how far the log-likelihood would have fallen there."""
        curvature = np.concatenate([self._curvature[None], self.peaks.curvature[1:]])
        # Against a bound the likelihood falls like exp(-|slope| x), whose variance is 1 / slope^2.
        curvature = curvature + np.square(self._scores.sum(axis=-1))[..., None] * np.eye(self.surface.size)
        values, axes = np.linalg.eigh(curvature)
        inverse = (axes / (abs(values) + LEAST_CURVATURE)[:, None] @ axes.mT)[self._from]
        normals = self._normals(origin, np.arange(len(origin)))
        steps = np.einsum("wij,wj->wi", inverse, normals)
        steps /= np.sqrt((steps * normals).sum(axis=1, keepdims=True)) + 1e-300
        errors = np.einsum("wc,wcs->ws", steps, self._scores[self._from]).std(axis=1)
        sessions = self.surface.sessions
        lengths = AIM * np.maximum(Z, self._t * errors * sessions / np.sqrt(max(sessions - 1, 1)))
        steps *= lengths[:, None]
        # Weights of either sign usually add up, so their hill is quadratic in the point and not in the place.
        straight = np.arcsinh(np.sinh(origin) + np.cosh(origin) * steps)
        return np.where(self.surface.scale.signed, straight, origin + steps), lengths**2 / 2

    def _refitted(
        self, places: NDArray, walks: NDArray, expected: NDArray, settled: NDArray
    ) -> tuple[NDArray, NDArray]:
        """The best places with the same values of the walks' numbers, and the objections to them."""
        peaks = self.peaks.take(self._from[walks])
        heights = self.surface.heights(places)
        # Where the hill is as quadratic as was expected, the others are already at their best.
        off = ~(abs((peaks.totals - heights.sum(axis=1)) / expected - 1) < AS_EXPECTED) & ~settled
        if off.any() and self.surface.size > 1:
            found = climb(
                self.surface,
                places[off],
                np.ones(self.surface.sessions),
                PRECISION,
                curvature=peaks.curvature[off],
                most_steps=MOST_STEPS,
                held=Held(
                    lambda at, rows: self._outwards(at, walks[off][rows]),
                    lambda at, rows: self._normals(at, walks[off][rows]),
                ),
            )
            places[off], heights[off] = found.places, found.heights
        self.seen.append((places, heights))
        slopes = self._scores.sum(axis=-1)[self._from[walks]]
        return places, self._objection(
            peaks.heights - heights, ((peaks.places - places) * slopes).sum(axis=1)
        )

    def _blocked(self, places: NDArray, walks: NDArray, progress: NDArray, unbounded: NDArray) -> NDArray:
        """Whether a bound of the search, and not the data, keeps a walk from going on."""
        normals, scale = self._normals(places, walks), self.surface.scale
        room = np.where(normals > 0, scale.upper - places, places - scale.lower)
        against = (room < 1e-3) & (abs(normals) > 1e-6) & scale.logged
        # A log scale is cut off somewhere. A number that is derived from it would go on if it did.
        derived = self._numbers[walks] >= len(self.scale.lower) - len(self.surface.model.derived)
        at_limit = np.where(
            self._signs > 0, self.scale.upper[self._numbers], -self.scale.lower[self._numbers]
        )
        return (
            (derived & against.any(axis=1))
            | (self._outwards(places, walks) > at_limit[walks] - 1e-3)
            | (unbounded & (progress < 1e-9))
        )

    def _reported(self, places: NDArray) -> NDArray:
        if len(self.scale.lower) == self.surface.size:  # no shares and nothing derived
            return places
        values = self.surface.model.estimates(self.surface.scale.points(places))
        return self.scale.places(np.log(values, out=values, where=self.scale.logged))

    def _outwards(self, places: NDArray, walks: NDArray) -> NDArray:
        return self._reported(places)[np.arange(len(walks)), self._numbers[walks]] * self._signs[walks]

    def _normals(self, places: NDArray, walks: NDArray) -> NDArray:
        """The slope of each walk's number."""
        size = self.surface.size
        steps = np.where(places + STEP > self.surface.scale.upper, -STEP, STEP)
        moved = (places[:, None] + steps[..., None] * np.eye(size)).reshape(-1, size)
        rises = (
            self._outwards(moved, walks.repeat(size)).reshape(-1, size)
            - self._outwards(places, walks)[:, None]
        )
        return rises / steps
