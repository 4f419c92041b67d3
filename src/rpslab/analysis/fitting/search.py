"""A likelihood's peaks on all sessions, and its highest without each fold of them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.climb import SAME_HILL, Peaks, climb
from rpslab.analysis.fitting.likelihood import Likelihood
from rpslab.analysis.fitting.ripples import highest_ripples
from rpslab.analysis.fitting.surface import ROUGH_STEP, Surface
from rpslab.study import Study

#: Places that are looked at for each search that starts, where they come in batches and where they do not.
CANDIDATES_IN_BATCHES, CANDIDATES_SINGLY = 24, 8
#: Searches start from this best part of the candidates.
PROMISING = 0.3
MOST_WAVES, MOST_PEAKS, STARTS_OF_A_FOLD = 5, 4, 2
#: A likelihood that is smooth only near a point is made anew until its peak is less than this above that point.
NEAR_ITS_ANCHOR, MOST_ANCHORS = 1.0, 4
#: Peaks whose log-likelihoods are closer than this are as good as each other.
AS_HIGH, ENOUGH_FOR_A_FOLD = 0.02, 2e-3
#: A peak that is behind by more than this, and by so many standard errors of the gap, is not followed further.
FAR_BEHIND, ERRORS_BEHIND = 5.0, 4.0
#: Curvatures: one that fixes a parameter to within a factor of e, and one that only shows that it matters.
FIRM, NOT_FLAT = 1.0, 0.05


class Search:
    def __init__(self, model: Likelihood, study: Study) -> None:
        self.model, self.study, self.surface = model, study, Surface(model, study)
        self._clusters = self.surface.clusters
        self.everything = np.ones(self.surface.sessions)
        self._enough = AS_HIGH * (5 if model.rough else 1)
        self._none = Peaks.none(self.surface.size)

    def by_session(self, point: NDArray) -> NDArray:
        return self.surface.by_session(point[None])[0]

    def held_out(self, masks: list[NDArray], points: NDArray) -> NDArray:
        """Each session's log-likelihood at the point that was fitted without it. A mask marks a fold's groups."""
        found = np.full(self.surface.sessions, np.nan)
        if masks and self.surface.model.near:
            self._anchor(np.mean(points, axis=0))
        for held, heights in zip(masks, self.surface.by_session(points), strict=True):
            found[self._clusters[held]] = heights[self._clusters[held]]
        return found

    def peaks(self, start: NDArray | None = None) -> tuple[Peaks, bool]:
        """The peaks that are worth knowing, highest first, and whether the search for a higher one gave out.

        Given a point to `start` from, it is the only one.
        """
        if start is not None:
            places, settled = self.surface.scale.places(start[None]), True
        elif self.model.sketch:
            sketched, settled = Search(self.model.sketch, self.study).peaks()
            places = sketched.places
        else:
            found, settled = self._explored()
            top = climb(self.surface, found.places[:1], self.everything, self.model.precision)
            top = highest_ripples(self.surface, top, self.everything[None], self.model.precision)
            return _distinct(top.joined(found)), settled
        for anchor in range(MOST_ANCHORS):
            self._anchor(self.surface.scale.points(places[0]))
            before = self.surface.heights(places[0]).sum() if self.model.near else np.inf
            found = _distinct(
                climb(self.surface, places, self.everything, self.model.precision, known=self._none)
            )
            # Each anchor has noise of its own, so in long sessions there is always a little more to gain.
            came_back = anchor and abs(found.places[0] - places[0]).max() < ROUGH_STEP
            if came_back or found.totals[0] < before + NEAR_ITS_ANCHOR:
                break
            places = found.places
        return found, settled and bool(found.arrived[0])

    def without(
        self, masks: list[NDArray], peaks: Peaks, seen: tuple[NDArray, NDArray], starts: NDArray | None
    ) -> Peaks:
        """The highest peak without each fold, by the other sessions' likelihood alone.

        Each fold climbs from the `peaks` of all sessions and, unless it fixes the highest firmly, from starts of its
        own. Their result stands unless another is higher, so held-out sessions do not settle what the rest leave open.
        `seen` holds other places and their heights. Given a point to start from for each fold, it is the only one.
        """
        if not masks:
            return peaks.take([])
        weights = np.array([np.bincount(self._clusters, ~held) > 0 for held in masks], float)
        if starts is not None:
            return climb(self.surface, self.surface.scale.places(starts), weights, self.model.precision)
        each = np.arange(len(masks))
        folds, places = np.tile(each, len(peaks.places)), peaks.places.repeat(len(masks), axis=0)
        curvature = peaks.curvature[[0] * len(masks)]
        if self.model.sketch:
            # Starts of its own would be too dear, so a fold adds the place that suits it best of those seen.
            folds, places = (
                np.append(folds, each),
                np.concatenate([places, seen[0][(weights @ seen[1].T).argmax(axis=1)]]),
            )
        else:
            curvature, firm = self._firm_without(weights, peaks)
            for fold in each[~firm]:
                own = self._starts(~masks[fold], weights[fold], min(STARTS_OF_A_FOLD, self.model.searches))
                folds, places = np.append([fold] * len(own), folds), np.concatenate([own, places])
        precision = max(self.model.precision, ENOUGH_FOR_A_FOLD)
        found = climb(
            self.surface, places, weights[folds], precision, curvature=curvature[folds], known=self._none
        )
        totals = np.where(folds == each[:, None], found.totals, -np.inf)
        best = found.take((totals >= totals.max(axis=1, keepdims=True) - AS_HIGH).argmax(axis=1))
        return highest_ripples(self.surface, best, weights, precision)

    def _firm_without(self, weights: NDArray, peaks: Peaks) -> tuple[NDArray, NDArray]:
        """Each fold's curvature at the highest peak, and whether its own sessions hold every coordinate there.

        Starts of its own would then only find again what the search on all sessions found.
        """
        surface, top = self.surface, peaks.take([0] * len(weights))
        if not surface.size or len(peaks.places) == MOST_PEAKS or not surface.cheap_curvature:
            return top.curvature, np.full(len(weights), not surface.size)
        scores, curvature = surface.measured(top.places, top.heights, weights)
        free = surface.scale.inside(top.places[0])
        least = np.linalg.eigvalsh(curvature[:, free][..., free]).min(axis=1, initial=np.inf)
        pressed = abs(np.einsum("fcs,fs->fc", scores[:, ~free], weights)).min(axis=1, initial=np.inf)
        return curvature, (least > (FIRM if self.model.searches > 1 else NOT_FLAT)) & (pressed > NOT_FLAT)

    def improved(self, peaks: Peaks, places: NDArray) -> Peaks:
        """With the peaks above any of these places that lie on none of their hills."""
        apart = (abs(places[:, None] - peaks.places).max(axis=-1, initial=0) > SAME_HILL).all(axis=1)
        if not apart.any():
            return peaks
        found = climb(
            self.surface,
            places[apart],
            self.everything,
            self._enough,
            curvature=peaks.curvature[0],
            known=peaks,
        )
        if not (higher := found.totals > peaks.totals[0] + 2 * self._enough).any():
            return peaks
        found = climb(self.surface, found.places[higher], self.everything, self.model.precision)
        return _distinct(peaks.joined(found))

    def _anchor(self, point: NDArray) -> None:
        if self.model.near:
            self.surface = Surface(self.model.near(point), self.study)

    def _explored(self) -> tuple[Peaks, bool]:
        """Searches from far apart, then waves from the best peak with one coordinate changed, until none is higher."""
        everyone = np.ones(len(self._clusters), bool)
        starts = self._starts(everyone, self.everything, self.model.searches)
        found = _distinct(climb(self.surface, starts, self.everything, self._enough, known=self._none))
        if len(starts) == 1 or not self.surface.size:
            return found, True
        for _ in range(MOST_WAVES):
            best = found.totals[0]
            hops = self._hops(found.places[0])
            found = _distinct(
                found.joined(climb(self.surface, hops, self.everything, self._enough, known=found))
            )
            if found.totals[0] < best + 5 * self._enough:
                return found, True
        return found, False

    def _hops(self, peak: NDArray) -> NDArray:
        """The peak with one coordinate moved to an end of its typical range: the farthest such moves."""
        scale, size = self.surface.scale, len(peak)
        ends = np.array([0.9 * scale.low + 0.1 * scale.high, 0.1 * scale.low + 0.9 * scale.high])
        hops = np.where(np.eye(size, dtype=bool), ends[:, None], peak).reshape(-1, size)
        distances = (abs(ends - peak) / (scale.high - scale.low)).ravel()
        return hops[
            np.argsort(-distances, kind="stable")[: min(self.model.searches, (distances > 0.2).sum())]
        ]

    def _starts(self, groups: NDArray, weights: NDArray, count: int) -> NDArray:
        """The best candidate, then the promising ones that are farthest from any better one."""
        scale = self.surface.scale
        if self.model.starts:
            return scale.places(np.array(self.model.starts(groups)))
        spots, heights = self._candidates
        spots = spots[
            np.argsort(-heights @ weights, kind="stable")[: max(count, int(PROMISING * len(spots)))]
        ]
        distances = np.square(spots[:, None] - spots).sum(axis=-1)
        alone = np.where(np.tri(len(spots), k=-1, dtype=bool), distances, np.inf).min(axis=1)
        return scale.low + (scale.high - scale.low) * spots[np.argsort(-alone, kind="stable")[:count]]

    @cached_property
    def _candidates(self) -> tuple[NDArray, NDArray]:
        """A fixed Latin hypercube, and each session's heights where it falls in the typical ranges."""
        scale = self.surface.scale
        count = self.model.searches * (CANDIDATES_IN_BATCHES if self.model.batches else CANDIDATES_SINGLY)
        strata = np.random.default_rng(0).permuted(np.tile(np.arange(count), (self.surface.size, 1)), axis=1)
        spots = (strata.T + 0.5) / count
        return spots, self.surface.heights(scale.low + (scale.high - scale.low) * spots)


def _distinct(found: Peaks) -> Peaks:
    """Highest first, without repeats and those that are far behind."""
    found = found.take(np.argsort(-found.totals, kind="stable")[: np.isfinite(found.totals).sum()])
    gaps, sessions = found.heights[0] - found.heights, found.heights.shape[1]
    close = gaps.sum(axis=1) < FAR_BEHIND + ERRORS_BEHIND * np.sqrt(sessions * gaps.var(axis=1))
    near = abs(found.places[:, None] - found.places).max(axis=-1, initial=0) < SAME_HILL
    repeated = np.tril(near | (abs(found.totals[:, None] - found.totals) < AS_HIGH), -1).any(axis=1)
    return found.take(np.flatnonzero(close & ~repeated)[:MOST_PEAKS])
