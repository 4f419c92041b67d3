"""Maximum likelihood, on all sessions and with each fold of sessions held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.likelihood import Likelihood
from rpslab.analysis.fitting.search import Search
from rpslab.analysis.fitting.uncertainty import parameter_table
from rpslab.errors import InputError
from rpslab.study import Study

FOLDS, MOST_ATTEMPTS = 5, 4


@dataclass(frozen=True)
class ModelFit:
    name: str
    #: The maximum, as coordinates of the search: `Likelihood.values` turns it into parameters.
    point: NDArray
    #: (fold, coordinate): the maximum without each fold.
    fold_points: NDArray
    #: Each session's log-likelihood at the maximum, and when it was held out (NaN if it is the only one).
    log_likelihoods: NDArray
    held_out: NDArray
    #: `parameter, estimate, se, lower, upper, uncertainty, identified, at_bound`, and why an interval is `withheld`.
    parameters: pd.DataFrame
    converged: bool

    @property
    def score(self) -> float:
        """Held-out log-likelihood or, where one session leaves nothing to hold out, Akaike's estimate of it."""
        if len(self.held_out) > 1:
            return float(self.held_out.sum())
        return float(self.log_likelihoods.sum() - len(self.point))


def cross_validate(
    model: Likelihood,
    study: Study,
    folds: int = FOLDS,
    *,
    like: ModelFit | None = None,
    tabulate: bool = True,
) -> ModelFit:
    """Fit `model` to all sessions, and again without each fold.

    `like` is a fit of nearly the same likelihood, whose maxima are then the only starts. Without
    `tabulate` the table of parameters is left empty, which is quicker if only the score is wanted.
    """
    return fit_with_folds(Search(model, study), held_out_groups(study, folds), like, tabulate)


def estimate(model: Likelihood, study: Study) -> pd.DataFrame:
    """The table of parameters alone, with no folds."""
    return fit_with_folds(Search(model, study), [], None, True).parameters


def fit_with_folds(
    search: Search, held_out: list[NDArray], like: ModelFit | None, tabulate: bool
) -> ModelFit:
    """As `cross_validate`, for the folds whose groups the `held_out` masks mark."""
    model, table = search.model, dict[str, Any]()
    peaks, converged = search.peaks(like.point if like else None)
    for attempt in range(MOST_ATTEMPTS):
        seen, heights = peaks.places, peaks.heights
        if tabulate:
            table, seen, heights = parameter_table(search.surface, peaks)
        in_folds = search.without(
            held_out, peaks, (seen, heights), like.fold_points if like and not attempt else None
        )
        # The intervals and the folds wander far, and may come upon a higher peak.
        higher = seen[heights.sum(axis=1) > peaks.totals[0]]
        worth_a_climb = (in_folds.heights.sum(axis=1) > peaks.totals[0]) | (not model.rough)
        leads = np.concatenate([higher, in_folds.places[worth_a_climb]])
        top, peaks = peaks.take([0]), search.improved(peaks, leads)
        if settled := peaks.totals[0] == top.totals[0]:
            break
    converged = bool(converged and settled and top.arrived[0] and in_folds.arrived.all())
    if tabulate:
        table["withheld"] = model.doubt or ("" if converged else "the search did not converge")
        table |= dict.fromkeys(("se", "lower", "upper") if table["withheld"] else (), np.nan)
    point, fold_points = map(search.surface.scale.points, (top.places[0], in_folds.places))
    return ModelFit(
        model.name,
        point,
        fold_points,
        top.heights[0],
        search.held_out(held_out, fold_points),
        pd.DataFrame(table),
        converged,
    )


def maximise(model: Likelihood, study: Study) -> dict[str, float]:
    """The estimates alone, by name: much quicker than `cross_validate`."""
    search = Search(model, study)
    point = search.surface.scale.points(search.peaks()[0].places[0])
    return {p.name: float(value) for p, value in zip(model.reported(), model.estimates(point), strict=True)}


def held_out_groups(study: Study, folds: int) -> list[NDArray]:
    """A mask of groups for each fold. Sessions are dealt out in order of treatment, to balance the folds."""
    if folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}.")
    by_treatment = np.argsort(
        study.labels.groupby(study.treatment_columns, dropna=False).ngroup().to_numpy(), kind="stable"
    )
    clusters = study.clusters
    sessions = pd.unique(clusters[by_treatment])
    folds = min(folds, len(sessions))
    return [np.isin(clusters, sessions[fold::folds]) for fold in range(folds)] if folds > 1 else []
