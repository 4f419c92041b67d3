"""Means of conditions, their differences and the factors' effects, each with an interval and a test.

Every function takes a `Study`. Those named `..._of` take any values with a row for each entry of its `Conditions`.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.conditions.design import Conditions, conditions_of
from rpslab.analysis.conditions.measures import entry_values, nash_values
from rpslab.errors import Unsupported
from rpslab.stats.cell_means import CellMeans
from rpslab.stats.means import cluster_means, holm, student_p
from rpslab.study import Study
from rpslab.words import series

#: Covariates must leave at least so many degrees of freedom between units.
FEWEST_SPARE = 2
#: A comparison within units leaves out those that lack one of its conditions, if they are at most this share.
MOST_DROPPED = 1 / 3
DROPPED = "leaves out the units that lack one of the conditions"
SIDES = ["mean_first", "mean_second", "units_first", "units_second", "units_both"]
NO_SPREAD = "no test: the values do not vary"


def conditions(study: Study) -> pd.DataFrame:
    """Each pair of conditions on each measure. The `difference` is the `first` less the `second`.

    `lower` and `upper` are its 95% interval, which leaves out 0 exactly when `p` is below 0.05. `p_holm` corrects
    for every test in the table, and `p_holm_measure` for those of one measure.
    """
    return _conditions(study).copy()


@lru_cache(maxsize=1)
def _conditions(study: Study) -> pd.DataFrame:
    design = conditions_of(study)
    design.pairs()  # refuses one condition before anything is measured
    return differences_of(design, entry_values(study))


def differences_of(design: Conditions, values: pd.DataFrame) -> pd.DataFrame:
    first, second = np.transpose(design.pairs())
    names, each = np.array(design.names, object), np.eye(len(design.names))
    labels = pd.DataFrame({"first": names[first], "second": names[second]})
    table = _tested(design, values, each[first] - each[second], labels).rename(
        columns={"estimate": "difference"}
    )
    if table.empty:
        raise Unsupported("No two conditions have a measure in common.")
    return _corrected(table.drop(columns="units"))


def condition_means(study: Study) -> pd.DataFrame:
    """Each measure's mean in each condition with its 95% interval, and a test against the value of `nash` play."""
    return _condition_means(study).copy()


@lru_cache(maxsize=1)
def _condition_means(study: Study) -> pd.DataFrame:
    return means_of(conditions_of(study), entry_values(study), nash_values(study))


def means_of(design: Conditions, values: pd.DataFrame, nash: pd.DataFrame | None = None) -> pd.DataFrame:
    """With no `nash`, the test is against 0."""
    labels = pd.DataFrame({"condition": design.names})
    table = (
        _tested(design, values, np.eye(len(labels)), labels)
        .drop(columns=SIDES)
        .rename(columns={"estimate": "mean"})
    )
    if nash is not None:
        expected = nash.groupby(np.array(design.names, object)[design.condition]).mean()
        table["nash"] = [expected.at[each] for each in zip(table["condition"], table["measure"], strict=True)]
        table["p"] = student_p((table["mean"] - table["nash"]) / table["se"], table["df"])
    return _corrected(table)


def factor_effects(study: Study) -> pd.DataFrame:
    """Each factor's effect averaged over the others, and each interaction as a difference of differences."""
    design = conditions_of(study)
    names, words, weights = zip(*design.effects(), strict=True)
    labels = pd.DataFrame({"effect": names, "contrast": words})
    table = _tested(design, entry_values(study), np.array(weights), labels)
    return _corrected(table.drop(columns=SIDES).rename(columns={"estimate": "difference"}))


def covariate_slopes(study: Study) -> pd.DataFrame:
    """How much each measure rises with one unit of each numerical covariate, within conditions."""
    design, tables = conditions_of(study), []
    for measure, values in entry_values(study).items():
        known = values.notna().to_numpy()
        model, scales = _model(design, known)
        for position, (name, scale) in enumerate(scales, start=model.count):
            if study.covariates is not None and study.covariates[name].dtype == float:
                slope = model.contrasts(values.to_numpy()[known, None], np.eye(position + 1)[-1:] / scale)
                row = {name: value.item() for name, value in vars(slope).items()}
                tables.append({"measure": measure, "covariate": name} | row)
    if not tables:
        raise Unsupported("The study has no numerical covariate, or too few sessions to allow for one.")
    return _corrected(pd.DataFrame(tables).rename(columns={"estimate": "slope", "freedom": "df"}))


def covariates_used(design: Conditions) -> list[str]:
    """Those that vary between the units, as far as there are units enough to allow for them."""
    return list(dict.fromkeys(name for name, _ in _model(design, np.ones(len(design.cluster), bool))[1]))


def _model(design: Conditions, known: NDArray) -> tuple[CellMeans, list[tuple[str, float]]]:
    """For the `known` entries. Also each covariate's column that it has, and what that column was divided by."""
    cells, clusters, count = design.condition[known], design.cluster[known], len(design.names)
    x, scales = np.eye(count)[cells], list[tuple[str, float]]()
    for name, columns in design.covariates.items():
        wider, own = x, list[tuple[str, float]]()
        for column in columns[known].T:
            # A category that one unit alone has would only remove that unit.
            is_lone = len(set(clusters[column != pd.Series(column).mode()[0]])) < 2
            if not is_lone and _rank(more := np.column_stack([wider, column / column.std()])) > _rank(wider):
                wider, own = more, [*own, (name, float(column.std()))]
        if len(set(clusters)) - _rank(cluster_means(wider, clusters)) >= FEWEST_SPARE:
            x, scales = wider, scales + own
    return CellMeans(cells, clusters, count, x[:, count:]), scales


def _rank(x: NDArray) -> int:
    return int(np.linalg.matrix_rank(x, rtol=1e-6))


def _tested(design: Conditions, values: pd.DataFrame, weights: NDArray, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each measure and contrast that has an estimate. Those that rest on the same entries share a fit."""
    alike: dict[bytes, list[str]] = {}
    for measure in values.dropna(axis=1, how="all"):
        alike.setdefault(values[measure].notna().to_numpy().tobytes(), []).append(measure)
    if not alike:
        raise Unsupported("Too few periods were played to measure this.")
    tables = []
    for mask, measures in alike.items():
        samples: dict[bytes, list[int]] = {}
        for row, own in enumerate(weights):
            samples.setdefault(_sample(design, np.frombuffer(mask, bool), own != 0).tobytes(), []).append(row)
        for sample, rows in samples.items():
            known = np.frombuffer(sample, bool)
            found = _fitted(design, known, values[measures].to_numpy(float)[known], weights[rows])
            if sample != mask:
                found["note"] = np.where(found["note"] == "", DROPPED, found["note"])
            cells = {
                name: np.broadcast_to(each, (len(rows), len(measures))).ravel()
                for name, each in found.items()
            }
            table = labels.iloc[np.repeat(rows, len(measures))].assign(**cells)
            tables.append(
                table.set_index(np.tile(values.columns.get_indexer(measures), len(rows)), append=True)
            )
    table = pd.concat(tables).swaplevel().sort_index()
    table.insert(0, "measure", values.columns[table.index.get_level_values(0)])
    return table.dropna(subset="estimate").reset_index(drop=True)


def _sample(design: Conditions, known: NDArray, used: NDArray) -> NDArray:
    """The entries for a contrast of the `used` conditions, without a few units that lack some which others have.

    Their own level, which the others' cancels, would swamp a comparison within units.
    """
    if used.sum() < 2 or not design.is_within:
        return known
    played = np.zeros((design.cluster.max() + 1, len(used)), bool)
    played[design.cluster[known], design.condition[known]] = True
    patterns, kind = np.unique(played[:, used], axis=0, return_inverse=True)
    kind = kind.ravel()  # a column in NumPy 2.0.0
    sizes = patterns.sum(axis=1)
    is_part = ((patterns.astype(int) @ patterns.T == sizes[:, None]) & (sizes > sizes[:, None])).any(axis=1)
    is_involved = sizes[kind] > 0
    lacks = is_part[kind] & is_involved
    return known & ~lacks[design.cluster] if lacks.sum() <= MOST_DROPPED * is_involved.sum() else known


def _fitted(design: Conditions, known: NDArray, values: NDArray, weights: NDArray) -> dict[str, NDArray]:
    """Columns that broadcast to (contrast, measure). A contrast's two sides are those of its weights' signs."""
    model, scales = _model(design, known)
    found = {
        "df" if name == "freedom" else name: each
        for name, each in vars(model.contrasts(values, weights)).items()
    }
    sides = {"first": np.maximum(weights, 0), "second": np.maximum(-weights, 0)}
    first, second = (model.members @ side.T > 0 for side in sides.values())
    means = model.means(values)
    found |= {f"mean_{name}": side @ means for name, side in sides.items()}
    counts = {
        "units": first | second,
        "units_first": first,
        "units_second": second,
        "units_both": first & second,
    }
    is_lone = ((weights != 0) & (model.members.sum(axis=0) < 2)).any(axis=1, keepdims=True)
    why = np.where(is_lone, f"no test: a condition has only one {design.unit}", NO_SPREAD)
    return (
        found
        | {name: each.sum(axis=0)[:, None] for name, each in counts.items()}
        | {
            "unit": np.array(design.unit),
            "adjusted_for": np.array(series(dict.fromkeys(name for name, _ in scales), most=99)),
            "note": np.where(np.isnan(found["p"]), why, ""),
        }
    )


def _corrected(table: pd.DataFrame) -> pd.DataFrame:
    """With Holm's corrections, and what a reader wants first ahead of how it was got."""
    table = table.assign(
        p_holm=holm(table["p"]), p_holm_measure=table.groupby("measure")["p"].transform(holm)
    )
    first = [*table.loc[:, :"se"].columns[:-1], "lower", "upper", "p", "p_holm", "p_holm_measure", "se", "df"]
    last = [name for name in ("unit", "adjusted_for", "note") if name in table]
    return table[[*first, *table.columns.drop(first + last), *last]]
