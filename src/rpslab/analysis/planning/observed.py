"""What an observed difference between two treatments implies for the next study, with no model of play."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri, nctdtr, stdtrit

from rpslab.analysis.planning.plan import Plan, checked_counts, design_labels, payments
from rpslab.analysis.population.comparisons import REPEATED, Pair, treatment_pairs
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.stats.means import student_margin
from rpslab.treatments import treatment_columns

MOST_SESSIONS = 10**7
#: In place of a model's name.
OBSERVED = "observed"


def t_power(effect: float, sessions: int, level: float = 0.05) -> float:
    """The power of the two-sided t-test with `sessions` a side, at a difference of `effect` deviations."""
    freedom, shift = 2 * sessions - 2, abs(effect) * sqrt(sessions / 2)
    critical = stdtrit(freedom, level / 2)
    # SciPy gives NaN for a tail too small to compute.
    missed = np.nan_to_num(nctdtr(freedom, shift, [-critical, critical]))
    return float(1 - missed[0] + missed[1])


def t_sessions(effect: float, target: float = 0.8, level: float = 0.05) -> float:
    """The fewest sessions a side with that power; infinite past `MOST_SESSIONS`."""
    sessions = bisect_left(range(MOST_SESSIONS), target, lo=2, key=lambda n: t_power(effect, n, level))
    return inf if sessions == MOST_SESSIONS else float(sessions)


class Contrast(NamedTuple):
    """Two treatments' sessions. Each treatment keeps its own variance, since those can differ severalfold."""

    #: The first's mean less the second's, and half the width of Welch's 95% interval. NaN if it was not seen.
    difference: float
    reach: float
    #: The root of the two variances' mean, which is what a test with equally many sessions a side depends on.
    sd: float
    #: What that variance is worth, by Satterthwaite's rule.
    freedom: float

    @classmethod
    def of(cls, strata: Sequence[tuple[NDArray, NDArray]]) -> "Contrast | None":
        """From pairs of samples, one for each feedback label. None unless some has two sessions a side that differ."""
        strata = [pair for pair in strata if min(map(len, pair)) > 1]
        sizes = np.array([len(side) for pair in strata for side in pair])
        variances = np.array([side.var(ddof=1) for pair in strata for side in pair])
        if np.isclose(variances.sum(), 0, atol=1e-18):
            return None
        errors = variances / sizes
        freedoms = [each.sum() ** 2 / (each**2 / (sizes - 1)).sum() for each in (errors, variances)]
        reach = float(student_margin(sqrt(errors.sum()) / len(strata), freedoms[0]))
        return cls(
            float(np.mean([x.mean() - y.mean() for x, y in strata])),
            reach,
            sqrt(variances.mean()),
            freedoms[1],
        )

    @classmethod
    def unseen(cls, samples: Sequence[NDArray]) -> "Contrast":
        """Between two new treatments that vary as these do on average."""
        if not (own := cls.of([(each, each) for each in samples])):
            raise Unsupported("No treatment has two differing sessions, so their spread cannot be measured.")
        return cls(nan, nan, own.sd, own.freedom / 2)

    @property
    def effects(self) -> NDArray:
        """The difference in standard deviations: as seen, then the least and the most within its interval."""
        return np.maximum(0, abs(self.difference) + np.array([0, -self.reach, self.reach])) / self.sd

    def needs(self, target: float, level: float) -> dict[str, float]:
        sessions = [t_sessions(effect, target, level) if effect >= 0 else nan for effect in self.effects]
        return {"sessions": sessions[0], "sessions_low": sessions[2], "sessions_high": sessions[1]}

    def detectable(self, counts: Sequence[int], target: float, level: float) -> pd.DataFrame:
        """The least `difference` found with so many sessions a side. `low` and `high` carry the doubt about `sd`."""
        found = np.array([_detectable_effect(count, target, level) for count in counts]) * self.sd
        low, high = np.sqrt(self.freedom / chdtri(self.freedom, [0.025, 0.975]))
        columns = {"sessions": counts, "difference": found, "low": found * low, "high": found * high}
        return pd.DataFrame(columns).assign(sd=self.sd)


@cache
def _detectable_effect(sessions: int, target: float, level: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(lambda effect: t_power(effect, sessions, level) - target, 0, 1e4))


def by_treatment(sessions: pd.DataFrame) -> list[NDArray]:
    groups = sessions.dropna(subset="value").groupby(treatment_columns(sessions), dropna=False)["value"]
    return [values.to_numpy() for _, values in groups]


def _contrasts(sessions: pd.DataFrame) -> Iterator[tuple[Pair, Contrast]]:
    sessions = sessions.dropna(subset="value").reset_index(drop=True)
    values = sessions["value"].to_numpy()
    for pair in treatment_pairs(sessions):
        if contrast := Contrast.of([(values[x], values[y]) for x, y in pair.strata]):
            yield pair, contrast


def detectable_differences(
    sessions: pd.DataFrame,
    counts: Sequence[int] = (3, 5, 10, 20, 50),
    target: float = 0.8,
    level: float = 0.05,
) -> pd.DataFrame:
    """For each pair of treatments, the least difference in `value` that a t-test finds with so many sessions a side.

    `sd` is the spread between those two treatments' sessions, and `low` and `high` carry its 95% interval. A study
    with no such pair has one set of rows, for new treatments that vary as its own do.
    """
    contrasts = [
        ((pair.within, pair.first, pair.second), contrast) for pair, contrast in _contrasts(sessions)
    ]
    # Sessions that played several treatments say no more about the spread than there are sessions.
    most = sessions["session"].nunique() - 1 if REPEATED in sessions else inf
    parts = [
        contrast._replace(freedom=min(contrast.freedom, most))
        .detectable(counts, target, level)
        .assign(**dict(zip(("within", "first", "second"), names, strict=True)))
        for names, contrast in contrasts or [(("", "", ""), Contrast.unseen(by_treatment(sessions)))]
    ]
    return pd.concat(parts, ignore_index=True)


def implied_sessions(sessions: pd.DataFrame, target: float = 0.8, level: float = 0.05) -> pd.DataFrame:
    """For each pair of treatments, the sessions a side that a t-test needs if the difference is as observed.

    `sessions_low` and `sessions_high` take the ends of the difference's 95% interval instead; the second is
    infinite if that holds zero. All three treat the standard deviation `sd` as known.
    """
    rows = []
    for pair, contrast in _contrasts(sessions):
        if not pair.matched:
            (difference, reach, sd, _), sizes = (
                contrast,
                np.sum([list(map(len, each)) for each in pair.strata], axis=0),
            )
            row = {"within": pair.within, "first": pair.first, "second": pair.second, "n_first": sizes[0]}
            row |= {"n_second": sizes[1], "difference": difference, "low": difference - reach}
            rows.append(row | {"high": difference + reach, "sd": sd} | contrast.needs(target, level))
    if not rows:
        raise Unsupported(
            "Comparing treatments needs two of them, each with at least two sessions of its own that differ."
        )
    return pd.DataFrame(rows)


def observed_plan(
    sessions: pd.DataFrame, design: Setting, plan: Plan, counts: Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of `power_curve` and `sessions_needed` with no model, for a t-test in the `design` that was run.

    Intervals carry the doubt about the observed difference. If the `sessions` do not have both of the plan's
    treatments, there is no difference and so no power, only the one that is `detectable`. Payments are those of
    `design`'s model.
    """
    known, strata = sessions.dropna(subset="value"), []
    for _, own in known.groupby("feedback"):
        x, y = (_in_game(own, each.game) for each in plan.treatments(design))
        separate = x["session"].isin(y["session"]).sum() == 0 or REPEATED not in sessions
        if separate and not plan.second_bot:
            strata.append((x["value"].to_numpy(), y["value"].to_numpy()))
    contrast = Contrast.of(strata) or Contrast.unseen(by_treatment(known))
    counts, labels = checked_counts(counts).tolist(), design_labels(design, plan) | {"model": OBSERVED}
    labels |= {"measure": sessions["measure"].iloc[0]} if "measure" in labels else {}
    power, low, high = (
        [t_power(effect, count, plan.level) if effect >= 0 else nan for count in counts]
        for effect in contrast.effects
    )
    columns: dict[str, Any] = {
        "sessions": counts,
        "power": power,
        "se": 0.0,
        "power_low": low,
        "power_high": high,
    }
    columns |= {"size": plan.level, "smallest_p": nan} | payments(design, plan, np.array(counts))
    detectable = contrast.detectable(counts, plan.target, plan.level)[["difference", "low", "high"]]
    curve = pd.DataFrame(labels | columns)
    curve[["detectable", "detectable_low", "detectable_high"]] = detectable.to_numpy()
    sides = (
        [np.concatenate(side) for side in zip(*strata, strict=True)]
        if contrast.reach >= 0
        else [np.full(2, nan)] * 2
    )
    row = {"mean_first": sides[0].mean(), "mean_second": sides[1].mean(), "difference": contrast.difference}
    row |= {"difference_se": sqrt(sum(side.var(ddof=1) / len(side) for side in sides))}
    row |= contrast.needs(plan.target, plan.level) | {"simulated": False}
    return curve, pd.DataFrame([labels | row | payments(design, plan, row["sessions"])])


def _in_game(sessions: pd.DataFrame, game: Game) -> pd.DataFrame:
    return sessions[
        sessions["game"] == game.name if "game" in sessions else np.isclose(sessions["a"], game.a)
    ]
