"""The table of estimates: intervals, standard errors by session, and whether the data pin a parameter down at all."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.climb import Peaks
from rpslab.analysis.fitting.likelihood import box
from rpslab.analysis.fitting.profile import LEAST_SESSIONS, STEP, Profile
from rpslab.analysis.fitting.surface import Surface

#: Within this part of its range from a bound, a parameter is at the bound.
NEAR = 1e-4
#: A parameter is not identified if its interval is wider than half its range or, on a log scale, this ratio.
WIDEST_RATIO = 100.0


def parameter_table(surface: Surface, peaks: Peaks) -> tuple[dict[str, Any], NDArray, NDArray]:
    """Columns of estimates and 95% intervals, then the places seen on the way, and each session's heights there.

    An interval is given however wide it is: to give only the narrow ones would be to give the lucky ones.
    """
    model, top = surface.model, peaks.take([0])
    reported, estimates = model.reported(), model.estimates(surface.scale.points(top.places[0]))
    logged = np.array([parameter.log for parameter in reported], bool)
    ranges = np.array([box(parameter)[0, :2] for parameter in reported]).reshape(-1, 2).T
    ends, se, seen = np.empty((2, 0)), np.empty(0), [(top.places, top.heights)]
    if surface.size:
        (scores,), (curvature,) = surface.measured(top.places, top.heights, np.ones((1, surface.sessions)))
        profile = Profile(surface, peaks, scores, curvature)
        limits = np.transpose([model.limits.get(p.name, (p.lower, p.upper)) for p in reported])
        ends, seen = np.clip(profile.ends(), *limits), profile.seen
        ends = np.array([np.minimum(ends[0], estimates), np.maximum(ends[1], estimates)])
        se = _standard_errors(surface, top.places[0], scores, curvature)

    def scaled(values: NDArray) -> NDArray:
        return np.where(logged, np.log(np.maximum(values, 1e-300)), values)

    width = ranges[1] - ranges[0]
    at_bound = abs(scaled(estimates) - ranges).min(axis=0) < NEAR * width
    identified = scaled(ends[1]) - scaled(ends[0]) < np.where(logged, np.log(WIDEST_RATIO), width / 2)
    table = {
        "parameter": pd.array([parameter.name for parameter in reported], dtype="str"),
        "estimate": estimates,
        "se": np.where(identified & ~at_bound, se, np.nan),
        "lower": ends[0],
        "upper": ends[1],
        "uncertainty": "by session" if surface.sessions >= LEAST_SESSIONS else "by the model",
        "identified": identified,
        "at_bound": at_bound,
    }
    places, heights = map(np.concatenate, zip(*seen, strict=True))
    return table, places, heights


def _standard_errors(surface: Surface, place: NDArray, scores: NDArray, curvature: NDArray) -> NDArray:
    """With curvature H and session scores s, the covariance is G/(G-1) H^-1 (sum s s') H^-1.

    With fewer than three sessions it is H^-1, which takes the model to be true. A coordinate at a bound stays there.
    """
    scale, sessions = surface.scale, surface.sessions
    free = scale.inside(place)
    values, axes = np.linalg.eigh(curvature[np.ix_(free, free)])
    inverse = axes / np.maximum(values, 1e-4) @ axes.T
    moved = surface.model.estimates(scale.points(place + STEP * np.eye(len(place) + 1, len(place), k=-1)))
    jacobian = ((moved[1:] - moved[0]) / STEP)[free]
    if sessions < LEAST_SESSIONS:
        return np.sqrt(np.einsum("ir,ij,jr->r", jacobian, inverse, jacobian))
    return np.sqrt(sessions * (scores[free].T @ inverse @ jacobian).var(axis=0, ddof=1))
