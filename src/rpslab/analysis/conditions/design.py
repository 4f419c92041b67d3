"""A study's conditions, the independent units that played them, and the contrasts between them."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.population.comparisons import in_pairs
from rpslab.errors import Unsupported
from rpslab.sessions.arrange import natural_key, number
from rpslab.stats.means import cluster_means
from rpslab.study import FACTOR, Study
from rpslab.treatments import condition_names, treatment_name

MOST_CONDITIONS = 200
#: Among more conditions than this, or more levels in an interaction, each is compared with the first only.
MOST_IN_PAIRS, MOST_IN_INTERACTING_PAIRS = 20, 4
HIGHEST_INTERACTION = 3


class Effect(NamedTuple):
    """A factor's or an interaction's name, its contrast in words, and that contrast's weight for each condition."""

    name: str
    contrast: str
    weights: NDArray


@dataclass(frozen=True)
class Conditions:
    """An *entry* is one unit in one condition. A unit is a session or, in a study of one session, a group."""

    names: list[str]
    #: A row for each condition, and a column for each factor that varies.
    levels: pd.DataFrame
    #: "session", "group" or "person".
    unit: str
    #: The entry of each of the study's `seats`.
    entry: NDArray
    #: These are for each entry.
    condition: NDArray
    cluster: NDArray
    #: Each covariate's columns (entry, column): its people's mean, less the study's.
    covariates: dict[str, NDArray]

    def of_entries(self, values: NDArray) -> NDArray:
        """The mean of `values` (seat, ...) over each entry's people."""
        return cluster_means(values, self.entry)

    @property
    def is_within(self) -> bool:
        """Whether some unit played several conditions."""
        return len(self.cluster) > int(self.cluster.max()) + 1

    def pairs(self) -> list[tuple[int, int]]:
        if len(self.names) < 2:
            raise Unsupported("There is one treatment, so there is nothing to compare it with.")
        return in_pairs(range(len(self.names)), MOST_IN_PAIRS)

    def effects(self) -> list[Effect]:
        """Each factor and interaction, averaged equally over the levels of the others at which all of it was run."""
        factors, effects = list(self.levels), []
        if len(factors) < 2:
            raise Unsupported("The conditions do not differ in several factors.")
        for size in range(1, HIGHEST_INTERACTION + 1):
            for chosen in map(list, combinations(factors, size)):
                others = self.levels.drop(columns=chosen).assign(all="")
                stratum = others.groupby(list(others)).ngroup().to_numpy()
                most = MOST_IN_PAIRS if size == 1 else MOST_IN_INTERACTING_PAIRS
                for pairs in product(*(self._level_pairs(name, most) for name in chosen)):
                    signs = np.prod(
                        [
                            1 * (self.levels[name] == first) - (self.levels[name] == second)
                            for name, (first, second) in zip(chosen, pairs, strict=True)
                        ],
                        axis=0,
                    )
                    is_whole = np.bincount(stratum, signs != 0) == 2**size
                    if is_whole.any():
                        gaps = [f"{first} − {second}" for first, second in pairs]
                        words = gaps[0] if size == 1 else " × ".join(f"({gap})" for gap in gaps)
                        effects.append(
                            Effect(" × ".join(chosen), words, signs * is_whole[stratum] / is_whole.sum())
                        )
        if not effects:
            raise Unsupported(
                "No two conditions differ in one factor alone, so the factors cannot be told apart."
            )
        return effects

    def _level_pairs(self, factor: str, most: int) -> list[tuple[str, str]]:
        return in_pairs(sorted(self.levels[factor].unique(), key=_order), most)


def _order(level: str) -> tuple:
    try:
        return 0, float(level), level
    except ValueError:
        return 1, *natural_key(level)


@lru_cache(maxsize=1)  # several tables in a row are made from one study
def conditions_of(study: Study) -> Conditions:
    study.require_untuned()
    labels = study.labels
    factors = [name for name in labels if name.startswith(FACTOR)] or ["feedback"]
    game = {"game": labels["game"]} if study.games else {"a": labels["a"].map("{:.7g}".format)}
    own = (
        labels[factors]
        .replace("", "no label")
        .rename(columns=lambda name: name.removeprefix(FACTOR))
        .assign(**game)
    )
    own = own.loc[:, own.nunique() > 1]
    keys = list(map(tuple, own.to_numpy()))
    distinct = sorted(set(keys), key=lambda key: [*map(_order, key)])
    if len(distinct) > MOST_CONDITIONS:
        raise Unsupported(
            f"The study has {len(distinct):,} conditions, and at most {MOST_CONDITIONS} are compared."
        )
    levels = pd.DataFrame(distinct, columns=own.columns, dtype=str)
    place = {key: position for position, key in enumerate(distinct)}
    condition = np.array([place[key] for key in keys]).repeat(study.sizes)

    has_sessions = study.clusters.any()
    cluster = (study.clusters if has_sessions else pd.factorize(labels["group"])[0]).repeat(study.sizes)
    cluster = pd.factorize(cluster)[0]
    unit = (
        "person"
        if cluster.max() + 1 == study.headcount
        else "group"
        if cluster.any() and not has_sessions
        else "session"
    )
    entry, first = number(condition, cluster)
    covariates = {
        str(name): cluster_means(_centred(values), entry) for name, values in study.seat_covariates.items()
    }
    names = condition_names(levels) if len(distinct) > 1 else [treatment_name(**study.treatment)]
    return Conditions(names, levels, unit, entry, condition[first], cluster[first], covariates)


def _centred(values: pd.Series) -> NDArray:
    """A number, or an indicator of each category but the commonest. Who lacks a value is given the mean."""
    if values.dtype == float:
        columns = values.to_frame()
    else:
        values = values.astype(object)
        columns = pd.get_dummies(values, dtype=float)[values.value_counts().index[1:]].where(
            values.notna(), axis=0
        )
    return (columns - columns.mean()).fillna(0).to_numpy()
