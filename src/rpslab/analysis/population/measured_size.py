"""How often each test rejects at 5% when everyone plays Nash, in a study's own design."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.population.comparisons import marked_if_repeated, treatment_pairs
from rpslab.analysis.population.distances import distance_table, side, standardised_distance
from rpslab.analysis.population.play_counts import PlayCounts, count_play
from rpslab.analysis.regressions import ROWS, regression, terms
from rpslab.errors import Unsupported
from rpslab.runtime.cache import cached
from rpslab.states import is_pure, l1_distance
from rpslab.stats.jackknife import jackknife
from rpslab.stats.means import LEVEL, t_test
from rpslab.stats.probit import against_t
from rpslab.stats.two_sample import mann_whitney, welch
from rpslab.stats.wild_bootstrap import wild_bootstrap
from rpslab.study import Study

# Tests go wrong with few sessions, not with many, so a larger design is measured on a part of it.
MOST_TREATMENTS, MOST_SESSIONS, MOST_CHOICES, FEWEST_PERIODS = 6, 20, 30_000, 10
FEWEST_TREATMENTS_SIMULATED, MOST_RUNS = 300, 2_000
#: Resamples for each simulated test. With 399, rejecting at 5% has exactly that size.
DRAWS = 399
CHUNK = 1 << 19
PAPERS_METHODS = ("normal interval", "Mann-Whitney", "Welch", "clustered, normal")
#: What is tested, by which method, and the p-values (run, test).
Outcomes = Iterator[tuple[str, str, NDArray]]


def simulated_design(study: Study) -> Study:
    """The study, cut to at most six treatments (those with fewest sessions), 20 sessions and 30,000 choices each."""
    study.require_groups()
    labels = study.labels
    treatments = sorted(
        labels.groupby(["feedback", study.treatment_columns[-1]]).indices.values(),
        key=lambda rows: len(set(study.clusters[rows])),
    )
    kept = [
        rows[pd.factorize(study.clusters[rows])[0] < MOST_SESSIONS] for rows in treatments[:MOST_TREATMENTS]
    ]
    part = study.select(np.sort(np.concatenate(kept)))
    return part.first_periods(max(FEWEST_PERIODS, MOST_CHOICES // (max(map(len, kept)) * part.shape[-1])))


def size_table(design: Study, choices: int = 6_000_000, seed: int = 0) -> pd.DataFrame:
    """The `size` of each `test` by each `method`, with its Monte Carlo `se`, from about `choices` draws.

    Who chose in which period, the sessions and the payoffs are those of `design`. Pairs are matched at random.
    Treatments with a pure equilibrium are left out.
    """
    design.require_groups()
    mixed = [rows for game, rows in design.by_game() if not is_pure(game)]
    if not mixed:
        raise Unsupported(
            "The equilibrium is pure: Nash players all choose alike in every period, so no test could reject."
        )
    design = design.select(np.sort(np.concatenate(mixed)))
    treatments = design.labels.groupby(design.treatment_columns, dropna=False).ngroups
    runs = int(
        np.clip(choices // design.choices.size, -(-FEWEST_TREATMENTS_SIMULATED // treatments), MOST_RUNS)
    )
    # Only who took part matters, so studies of one design share a result.
    opponents = None if design.opponents is None else np.minimum(design.opponents, 0)
    blank = Study(np.minimum(design.choices, 0), design.labels, "stand-in", design.design, opponents)
    return _size_table(replace(blank, tie=design.tie, loss=design.loss, games=design.games), runs, seed)


@cached
def _size_table(design: Study, runs: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    p_values: dict[tuple[str, str], list[NDArray]] = defaultdict(list)
    session_means, labels = [], []
    for _, _, treatment in design.treatments():
        if not treatment.states.any():
            continue
        treatment = treatment.select(treatment.states.any(axis=(1, 2)))
        intervals = distance_table(treatment)
        chunks: dict[tuple[str, str], list[NDArray]] = defaultdict(list)
        means = []
        step = max(1, CHUNK // treatment.choices.size)
        for start in range(0, runs, step):
            counts = _play_nash(treatment, min(step, runs - start), random)
            for test, method, p in (
                *_intervals(counts, treatment, intervals),
                *_regressions(counts, treatment, random),
            ):
                chunks[test, method].append(p)
            means.append(_by_session(standardised_distance(counts.states, "l1", counts.game), treatment))
        for key, parts in chunks.items():
            p_values[key].append(np.concatenate(parts))
        session_means.append(np.concatenate(means))
        labels.append(treatment.labels[[*design.treatment_columns, "session"]].drop_duplicates())
    sessions = marked_if_repeated(pd.concat(labels, ignore_index=True))
    for test, method, p in _comparisons(np.hstack(session_means), sessions):
        p_values[test, method].append(p)
    rows = [_size(*key, np.hstack(parts)) for key, parts in p_values.items()]
    table = pd.DataFrame([row for row in rows if row["tests"]]).assign(runs=runs)
    return table.sort_values(
        "test", key=lambda test: test.str.startswith("Table"), kind="stable", ignore_index=True
    )


def _size(test: str, method: str, p: NDArray) -> dict[str, object]:
    """Tests within a run may be dependent, so the error is taken over runs."""
    made = np.isfinite(p).sum(axis=1)
    rate = t_test((p <= LEVEL).sum(axis=1) / np.where(made > 0, made, np.nan))
    of_paper = method in PAPERS_METHODS or (method == "clustered, t" and "S4" in test)
    return {
        "test": test,
        "method": method,
        "of_paper": of_paper,
        "size": float(rate.estimate),
        "se": float(np.nan_to_num(rate.se)),
        "tests": made.sum(),
    }


def _play_nash(design: Study, runs: int, random: np.random.Generator) -> PlayCounts:
    game, shape = design.game, (runs, *design.choices.shape)
    if game.is_usual:
        choices = random.integers(3, size=shape, dtype=np.int8)
    else:
        choices = random.choice(game.size, shape, p=game.equilibrium).astype(np.int8)
    choices |= design.choices  # missing is -1, all ones in binary, so "or" keeps the design's gaps
    opponents = None
    if design.opponents is not None:
        seats = np.argsort(random.random(design.choices.shape) - design.opponents, axis=-1)
        across = np.argsort(seats, axis=-1) ^ 1
        partners = np.take_along_axis(seats, np.minimum(across, seats.shape[-1] - 1), axis=-1)
        unmatched = design.opponents | -(across == seats.shape[-1]).astype(np.int8)
        opponents = np.take_along_axis(choices, partners[None], axis=-1) | unmatched
    return count_play(choices, game, opponents)


def _by_session(values: NDArray, design: Study) -> NDArray:
    """The mean (run, session) of the values (run, group, period) that are not NaN."""
    member = design.clusters[:, None] == np.unique(design.clusters)
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=-1) @ member / (np.isfinite(values).sum(axis=-1) @ member)


def _intervals(counts: PlayCounts, design: Study, intervals: pd.DataFrame) -> Outcomes:
    l1 = np.where(counts.states.any(axis=-1), l1_distance(counts.states, counts.game), np.nan)
    means = {"Session": _by_session(l1, design), "Treatment": np.nanmean(l1, axis=(1, 2))[:, None]}
    for pooled, (unit, mean) in enumerate(means.items()):
        rows = intervals[intervals["pooled"] == pooled]
        for method, ends in (("normal interval", "l1"), ("exact interval", "l1_exact")):
            inside = side(mean, rows[f"{ends}_low"].to_numpy(), rows[f"{ends}_high"].to_numpy()) == 0
            yield f"{unit} against Nash", method, inside.astype(float)


def _regressions(counts: PlayCounts, design: Study, random: np.random.Generator) -> Outcomes:
    sessions = design.clusters
    for table, row in (row for row in ROWS if terms(row, counts.game)):
        data = regression(counts, (table, row), sessions)
        fit, test = data.fit(), f"Table {table.upper()}, row {row}"
        if data.x is None:
            yield test, "clustered, t", fit.p
            yield (
                test,
                "wild bootstrap",
                wild_bootstrap(data.sums, draws=DRAWS, seed=int(random.integers(1 << 31))),
            )
        else:
            yield test, "clustered, normal", fit.p
            yield test, "clustered, t", against_t(fit.p, fit.sessions[:, None])
        yield test, "jackknife", jackknife(data.estimator, data.sums, fit)[1]


def _comparisons(means: NDArray, sessions: pd.DataFrame) -> Outcomes:
    usable = np.isfinite(means).all(axis=0)
    means = means[:, usable]
    for pair in treatment_pairs(sessions[usable]):
        test = "Pooled treatments" if pair.pooled else "Two treatments"
        if not pair.matched:
            yield test, "Mann-Whitney", mann_whitney(*pair.sides(means))[:, None]
            yield test, "Welch", welch(*pair.sides(means))[:, None]
        yield test, "permutation", pair.permutation_test(means, most_enumerated=2_000, draws=1_999).p[:, None]
