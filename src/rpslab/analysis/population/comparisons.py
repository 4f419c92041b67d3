"""Tests between treatments, with the session as the unit (section 2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from rpslab.analysis.nash import METRICS
from rpslab.analysis.population.distances import comparable_sessions, distance_table
from rpslab.errors import Unsupported
from rpslab.stats.means import holm
from rpslab.stats.permutation import PermutationTest, stratified_permutation_test
from rpslab.stats.two_sample import mann_whitney, midranks, welch
from rpslab.study import Study
from rpslab.treatments import treatment_columns, treatment_name

Level = TypeVar("Level")
#: Among more alternatives than this, each is compared with the first only.
MOST_COMPARED_IN_PAIRS = 8
POOLED = "all feedback"
REPEATED = "session_repeats"


@dataclass(frozen=True)
class Pair:
    """Two sets of sessions. A pair that pools feedback labels has one stratum for each."""

    #: What the two have in common. Holm's correction runs over the pairs that share it.
    within: str
    first: str
    second: str
    #: The positions of the first's and of the second's sessions.
    strata: list[tuple[NDArray, NDArray]]
    #: If some sessions played both, the strata to relabel in: one for each of those, and one for the rest.
    matched: list[tuple[NDArray, NDArray]] | None = None

    @property
    def pooled(self) -> bool:
        return len(self.strata) > 1

    def sides(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """The two samples in `values` (..., session)."""
        first, second = (values[..., np.concatenate(side)] for side in zip(*self.strata, strict=True))
        return first, second

    def permutation_test(self, values: NDArray, **options: Any) -> PermutationTest:
        return stratified_permutation_test(
            [(values[..., x], values[..., y]) for x, y in self.matched or self.strata], **options
        )

    def ranks(self, values: NDArray) -> NDArray:
        """`values` with those of this pair's sessions replaced by their ranks."""
        members = np.concatenate([side for stratum in self.strata for side in stratum])
        ranked = values.copy()
        ranked[..., members] = midranks(values[..., members])
        return ranked


def marked_if_repeated(sessions: pd.DataFrame) -> pd.DataFrame:
    """A study's rows for each session and treatment, with a mark if some session played several treatments.

    Equal names are not enough, since the printed tables number the sessions of each treatment from 1.
    """
    repeats = sessions["session"].duplicated(keep=False)
    return sessions.assign(**{REPEATED: repeats}) if repeats.any() else sessions


def treatment_pairs(sessions: pd.DataFrame) -> list[Pair]:
    """Which treatments to compare: games (or win payoffs) pooled and within each label, then labels in each game.

    A treatment that shares neither with any other is compared with them all the same. In a table that is
    `marked_if_repeated`, a session on both sides is `matched` with itself, and labels that share one are not pooled.
    """
    members = dict(sorted(sessions.groupby(["feedback", treatment_columns(sessions)[-1]]).indices.items()))
    labels, games = (sorted({key[part] for key in members}) for part in (0, 1))
    pairs = []
    for low, high in in_pairs(games):
        strata = [
            (members[f, low], members[f, high]) for f in labels if {(f, low), (f, high)} <= members.keys()
        ]
        if len(strata) > 1:
            pairs.append(Pair(POOLED, _name("", low), _name("", high), strata))
    for label in labels:
        for x, y in in_pairs([key for key in members if key[0] == label]):
            pairs.append(Pair(label, _name("", x[1]), _name("", y[1]), [(members[x], members[y])]))
    for game in games:
        for x, y in in_pairs([key for key in members if key[1] == game]):
            pairs.append(Pair(_name("", game), x[0] or "no label", y[0], [(members[x], members[y])]))
    alone = [x for x in members if not any((x[0] == y[0]) != (x[1] == y[1]) for y in members)]
    for x, y in in_pairs(list(members)):
        if x in alone or y in alone:
            pairs.append(Pair("the study", _name(*x), _name(*y), [(members[x], members[y])]))
    if REPEATED not in sessions:
        return pairs
    return [matched for pair in pairs if (matched := _matched(pair, sessions["session"].to_numpy()))]


def _matched(pair: Pair, names: NDArray) -> Pair | None:
    members = [set(names[np.concatenate(stratum)]) for stratum in pair.strata]
    if sum(map(len, members)) > len(set().union(*members)):
        return None
    strata: list[tuple[NDArray, NDArray]] = []
    for x, y in pair.strata:
        _, in_x, in_y = np.intersect1d(names[x], names[y], return_indices=True)
        strata += [*zip(x[in_x, None], y[in_y, None], strict=True), (np.delete(x, in_x), np.delete(y, in_y))]
    if len(strata) == len(pair.strata):
        return pair
    return replace(pair, matched=[(x, y) for x, y in strata if len(x) and len(y)])


def _name(feedback: str, game: str | float) -> str:
    return treatment_name(feedback, np.nan, game) if isinstance(game, str) else treatment_name(feedback, game)


def in_pairs(levels: Sequence[Level], most: int = MOST_COMPARED_IN_PAIRS) -> list[tuple[Level, Level]]:
    """Every pair or, among more than `most`, the first with each other."""
    return (
        list(combinations(levels, 2)) if len(levels) <= most else [(levels[0], other) for other in levels[1:]]
    )


def compare(sessions: pd.DataFrame, metrics: Sequence[str] = tuple(METRICS)) -> pd.DataFrame:
    """Test each pair of treatments on each metric, from one row for each session.

    `p_permutation` compares means and `p_exact_rank` ranks, both by relabelling sessions (within feedback
    labels, if pooled); `exact` is false where relabellings were sampled. `p_holm` corrects `p_permutation`
    over the pairs that share `within`, and `p_holm_all` over all pairs. A session that played both treatments
    keeps its two values and only swaps them, and the two tests of independent samples are then left out.

    Short sessions vary more than long ones, and so cannot be relabelled freely. If `sessions` gives the standard
    deviation of each mean under Nash play (`l1_noise`, ...) and those differ, `p_holm_all` takes the larger of
    `p_permutation` and the p-value of the difference against that noise. If it gives each session's `scale`, as
    `comparable_sessions` does, treatments on different scales are not compared, and `standardised` is added.
    """
    sessions = sessions.dropna(subset=list(metrics))
    values = sessions[list(metrics)].to_numpy(float).T
    noise = sessions.reindex(columns=[f"{metric}_noise" for metric in metrics]).to_numpy(float).T
    tables, pairs = [], treatment_pairs(sessions)
    if not pairs:
        raise Unsupported("There is one treatment, so there is nothing to compare it with.")
    for pair in pairs:
        scale, *others = (
            set(np.concatenate(pair.sides(sessions["scale"].to_numpy()))) if "scale" in sessions else [""]
        )
        if others:
            continue
        x, y = pair.sides(values)
        test = pair.permutation_test(np.stack([values, pair.ranks(values)]))
        columns = {"within": pair.within, "first": pair.first, "second": pair.second, "metric": metrics}
        numbers = {
            "pooled": pair.pooled,
            "sessions_first": x.shape[-1],
            "sessions_second": y.shape[-1],
            "mean_first": x.mean(axis=-1),
            "mean_second": y.mean(axis=-1),
            "p_mann_whitney": np.nan if pair.matched else mann_whitney(x, y),
            "p_welch": np.nan if pair.matched else welch(x, y),
            "p_permutation": test.p[0],
            "p_exact_rank": test.p[1],
            "smallest_p": test.smallest_p,
            "exact": test.exact,
            "p_guarded": np.maximum(test.p[0], _against_noise(pair, values, noise)),
        }
        table = pd.DataFrame(columns | numbers | {"scale": scale})
        # A state's likelihood cannot be shared out among its players.
        tables.append(table.query("metric != 'likelihood'") if scale == "per player" else table)
    if not tables:
        raise Unsupported(
            "Nash players never stray from a pure equilibrium but do from a mixed one, so these treatments' "
            "distances have no common scale."
        )
    table = pd.concat(tables, ignore_index=True)
    guarded, scales = table.pop("p_guarded"), table.pop("scale")
    table = table.assign(
        p_holm=table.groupby(["pooled", "within", "metric"])["p_permutation"].transform(holm),
        p_holm_all=guarded.groupby(table["metric"]).transform(holm),
    )
    return table.assign(standardised=scales == "standardised") if "scale" in sessions else table


def _against_noise(pair: Pair, values: NDArray, noise: NDArray) -> NDArray:
    """The normal p-value of the permutation test's statistic under Nash play; 0 where sessions are equally noisy."""
    weights = np.zeros(values.shape[-1])
    for x, y in pair.matched or pair.strata:
        weights[x], weights[y] = len(y) / (len(x) + len(y)), -len(x) / (len(x) + len(y))
    unequal = np.ptp(noise[:, weights != 0], axis=-1) > 1e-9 * noise[:, weights != 0].max(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(unequal, 2 * ndtr(-np.abs(values @ weights) / np.sqrt(noise**2 @ weights**2)), 0)


def compare_distances(study: Study, distances: pd.DataFrame | None = None) -> pd.DataFrame:
    """`compare` the sessions of a distance table, by default Table S1, standardised if Nash laws differ."""
    sessions = comparable_sessions(study, distance_table(study) if distances is None else distances)
    return compare(marked_if_repeated(sessions))
