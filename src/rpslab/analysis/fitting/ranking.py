"""Fitted models, ranked by the likelihood of sessions that they were not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.estimate import ModelFit
from rpslab.analysis.fitting.of_model import likelihood_of, with_estimates
from rpslab.analysis.fitting.people.results import PerPerson
from rpslab.analysis.fitting.profile import LEAST_SESSIONS
from rpslab.errors import InputError, Unsupported
from rpslab.models.catalogue import find_model
from rpslab.models.model import Model
from rpslab.stats.means import t_test
from rpslab.study import Study

#: Log-likelihoods closer than this are tied, and may come in either order.
TIED = 0.05
#: A model that has shrunk to a simpler one, to within the precision of its search, ranks after it.
TIE_BREAK = 1e-3
#: A few short sessions can agree by luck, so a clear lead also makes the held-out choices 20 times as likely.
LEAST_CLEAR_GAP = np.log(20)
#: Nash players give no model such a lead on held-out choices, however much the sessions differ from one another.
DECISIVE_LEAD = 50.0
#: The most flexible built-in model, and the most choices to which it is fitted without being asked for.
YARDSTICK, MOST_CHOICES_UNASKED = "habits", 1_000_000


@dataclass(frozen=True)
class Comparison:
    study: Study
    #: Best first.
    fits: list[ModelFit]
    #: Fits `YARDSTICK` to the same study, with the same folds.
    yardstick: Callable[[], "Comparison"] = field(repr=False)
    #: Why the design rules out each of the other models.
    left_out: dict[str, str] = field(default_factory=dict)
    #: How far twice the draws move each session's score, for each model with a random start.
    draw_changes: dict[str, NDArray] = field(default_factory=dict)
    #: What each model reads of a round, by the names of `Seen`.
    sees: dict[str, frozenset[str]] = field(default_factory=dict)
    #: The definition of each that is a rule of play.
    models: dict[str, Model] = field(default_factory=dict)
    #: Each person's own parameters, if they were asked for.
    per_person: PerPerson | None = None
    #: The comparison again within each treatment that some model can be fitted to, if that was asked for.
    treatments: list["Comparison"] = field(default_factory=list)

    @property
    def sessions(self) -> int:
        return len(self.fits[0].held_out)

    @cached_property
    def nash(self) -> float:
        """The log-likelihood of Nash play, and NaN if a game has no one equilibrium."""
        return float(self._nash_by_session.sum())

    @cached_property
    def _nash_by_session(self) -> NDArray:
        try:
            by_group = likelihood_of("nash", self.study).log_likelihood().sum(axis=1)
        except Unsupported:
            return np.full(self.sessions, np.nan)
        return np.bincount(self.study.clusters, by_group)

    @property
    def lead_over_nash(self) -> float:
        """The best model's, in held-out log-likelihood or, with one session, in Akaike's estimate of that."""
        return self.fits[0].score - self.nash

    @property
    def beats_nash(self) -> bool:
        """Whether the best model is clearly ahead of Nash play."""
        _, (low,), _ = _spread(self.fits[0].held_out[None] - self._nash_by_session) * self.sessions
        noise = self._noise[0]
        return bool(self.lead_over_nash - noise > (LEAST_CLEAR_GAP if low > noise else DECISIVE_LEAD))

    @property
    def unsure(self) -> list[str]:
        """The models whose order among their neighbours is within the error of a numerical integral."""
        rows = within_noise(self.fits, self._noise)
        return [each.name for each, close in zip(self.fits, rows, strict=True) if close.any()]

    @property
    def _noise(self) -> NDArray:
        """Each score's numerical error. The sessions' changes may cancel by luck, so their spread counts too."""
        changes = [self.draw_changes.get(each.name, np.zeros(1)) for each in self.fits]
        return np.array([max(abs(each.sum()), 2 * np.linalg.norm(each)) for each in changes])

    def ranking(self) -> pd.DataFrame:
        """One row for each model, best first.

        `behind` is the best model's held-out log-likelihood less this one's; its standard error and 95%
        interval come from the sessions' own differences. `gain` is the held-out gain over Nash, a choice.
        A model is `clearly_behind` only if it would still be so with both scores moved by their numerical error.
        """
        return self._ranking.copy()

    @cached_property
    def _ranking(self) -> pd.DataFrame:
        held_out = np.array([each.held_out for each in self.fits])
        behind = held_out[0] - held_out
        se, low, high = _spread(behind) * self.sessions
        noise = self._noise + self._noise[0]
        outplayed = np.array(
            [each.name == "nash" and self.sessions > 1 and self.beats_nash for each in self.fits]
        )
        choices = int(self.study.totals.sum())
        return pd.DataFrame(
            {
                "model": [each.name for each in self.fits],
                "log_likelihood": [each.log_likelihoods.sum() for each in self.fits],
                "held_out_log_likelihood": held_out.sum(axis=1),
                "rank": np.arange(len(self.fits)) + 1,
                "parameters": [len(each.point) for each in self.fits],
                "behind": behind.sum(axis=1),
                "behind_se": se,
                "behind_lower": low,
                "behind_upper": high,
                "gain": ((held_out.sum(axis=1) - self.nash) / choices).round(12) + 0,
                "aic": [2 * (len(each.point) - each.log_likelihoods.sum()) for each in self.fits],
                "choices": choices,
                "sessions": self.sessions,
                "draw_change": [np.sum(self.draw_changes.get(each.name, np.nan)) for each in self.fits],
                "converged": [each.converged for each in self.fits],
                "clearly_behind": (low > noise) & (behind.sum(axis=1) > LEAST_CLEAR_GAP + noise) | outplayed,
            }
        )

    def completeness(self) -> pd.Series:
        """Each model's held-out gain over Nash play, as a share of the best that is known to be attainable.

        That is the best of these models and of `habits`, which is fitted for the purpose if need be. Some model
        may do better still, so the shares are upper bounds. They are NaN unless the best is clearly ahead of Nash play.
        """
        gains, best = self.ranking().set_index("model")["gain"], self.most_complete
        attainable = best.ranking()["gain"][0] if best and best.beats_nash else np.nan
        return (gains / attainable).rename("completeness")

    @cached_property
    def most_complete(self) -> "Comparison | None":
        """A comparison whose first model sets the best attainable gain, unless the study is too large to find it."""
        if self.models.get(YARDSTICK) is find_model(YARDSTICK) or self.sessions == 1:
            return self
        if self.study.totals.sum() > MOST_CHOICES_UNASKED:
            return None
        return max(self, self.yardstick(), key=lambda each: each.fits[0].score)

    def fitted(self, name: str | None = None) -> Model:
        """The model of this `name`, or else the best, with its estimates as its values. It can be simulated."""
        name = name or self.fits[0].name
        if name not in self.models:
            raise InputError(
                f"{name} is not a rule of play that was fitted here. These are: {', '.join(self.models)}."
            )
        point = next(each.point for each in self.fits if each.name == name)
        return with_estimates(self.models[name], self.study, point)

    def parameters(self) -> pd.DataFrame:
        tables = pd.concat({each.name: each.parameters for each in self.fits}, names=["model", None])
        return tables.reset_index("model").reset_index(drop=True)

    def by_session(self) -> pd.DataFrame:
        """Each session's log-likelihood under each model, from which any two can be compared."""
        sessions = self.study.labels["session"].unique()
        return pd.concat(
            pd.DataFrame(
                {
                    "model": each.name,
                    "session": sessions,
                    "log_likelihood": each.log_likelihoods,
                    "held_out_log_likelihood": each.held_out,
                }
            )
            for each in self.fits
        ).reset_index(drop=True)

    def contenders(self) -> list[str]:
        """The best model, and those that the sessions do not clearly place behind it."""
        ranking = self.ranking()
        return list(ranking["model"][~ranking["clearly_behind"]])


def best_first(fits: list[ModelFit]) -> list[ModelFit]:
    return sorted(fits, key=lambda each: TIE_BREAK * len(each.point) - each.score)


def within_noise(fits: list[ModelFit], noise: NDArray) -> NDArray:
    """(fit, fit): whether two scores are closer than their `noise` together, where that is more than a tie."""
    scores, together = np.array([each.score for each in fits]), noise[:, None] + noise
    return (abs(scores[:, None] - scores) < together) & (together > TIED) & ~np.eye(len(fits), dtype=bool)


def _spread(gaps: NDArray) -> NDArray:
    """The standard error and 95% limits of the mean of each row of gaps (row, session)."""
    sessions = gaps.shape[1]
    spread = t_test(gaps if sessions >= LEAST_SESSIONS else gaps * np.nan, axis=1)
    # A gap that is the same in every session has a standard error of 0, not an unknown one.
    steady = np.isnan(spread.se) & (spread.estimate * sessions > TIED)
    return np.where(
        steady, [0 * spread.estimate, spread.estimate, spread.estimate], [spread.se, spread.low, spread.high]
    )
