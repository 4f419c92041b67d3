"""How far groups keep from the centre, beside Nash players: section 2.2 of the supplement to Hoffman et al. (2015)."""

from functools import partial

import numpy as np
import pandas as pd

from rpslab.analysis.nash import METRIC_NAMES, distance_name
from rpslab.analysis.population import distances
from rpslab.analysis.population.occupancy import occupancy
from rpslab.exhibits import printed_tests
from rpslab.exhibits.formats import (
    Games,
    as_printed,
    by_shape,
    decimals,
    in_games,
    interval,
    listed,
    treatments,
    which_treatments,
)
from rpslab.exhibits.nash import small_numbers
from rpslab.report.exhibit import Parts, Picture, Table, Text, first, study_figure, study_table
from rpslab.states import is_pure
from rpslab.stats.means import LEVEL, holm
from rpslab.study import Study
from rpslab.words import counted, p_value

MOST_SESSIONS_SHOWN = 24
DECIMALS = {"l1": 3, "l2": 3, "likelihood": 4}


@study_figure
def figure_2(study: Study) -> Parts:
    from rpslab.plots.bubbles import bubble_plot

    states = occupancy(study)
    caption = _bubbles_caption(study.games)
    yield Picture(bubble_plot(states, study.games), study.basis, caption, numbers=states, number="2")


def _bubbles_caption(games: Games) -> str:
    return by_shape(
        games,
        "Where groups spent their time. A state is a point in a triangle, at whose corners everyone makes the same "
        "choice. A bubble's area is that state's share of the treatment's periods. The "
        + ("outline" if games else "hexagon")
        + " is the smallest ring of equal L1 distance that holds 90% of them."
        + " The cross is the equilibrium." * bool(games),
        "How many players chose each action. A bar's length is the share of the treatment's periods with that count: "
        "as observed to the right, and for Nash players in grey to the left.",
    )


@study_figure
def figure_4a(study: Study, metric: str = "l1") -> Parts:
    from rpslab.plots.distance_bars import distance_bars

    sessions, nash, label = distances.session_bars(study, distances.distance_table(study), metric)
    caption = (
        f"The {label} by treatment. A dot is a session, and a bar is their mean with one standard error either side. "
        f"{nash_marks(nash)}{_which_way(metric)}"
    )
    numbers = sessions[[*study.treatment_columns, "session", metric]]
    figure = distance_bars(sessions, nash, metric, label)
    yield Picture(
        figure,
        study.basis,
        caption,
        numbers=numbers if nash is None else numbers.assign(nash=nash),
        number="4A",
    )


def nash_marks(nash: float | None) -> str:
    """For `distance_bars` with this Nash mean."""
    marks = "dashed line on each bar is" if nash is None else "dashed line and the last bar are"
    return f"The {marks} the exact mean for Nash players."


def _which_way(metric: str) -> str:
    return " A smaller likelihood is further from the centre." * (metric == "likelihood")


@study_table
def table_s1(study: Study, metric: str = "l1") -> Parts:
    """All three distances. The `metric` is the one that is tested and described."""
    rows = printed_tests.cells(study, distances.distance_table(study))
    caption = "Mean distances by session and treatment. A star marks one outside the normal interval of Nash players."
    if study.built_to_match or study.original:
        caption += printed_tests.footnote(study, "s1")
        yield Table(rows, study.basis, caption, shown=partial(_papers_layout, study), number="S1")
    else:
        if (~rows["pooled"]).sum() > MOST_SESSIONS_SHOWN:
            caption = caption.replace("session and ", "") + " `tables/table_s1.csv` has each session's."
        yield Table(rows, study.basis, caption, shown=partial(_layout, metric=metric), number="S1")
    if study.built_to_match:
        yield Text(_as_the_paper_reads(rows, metric))
    else:
        yield Text(against_nash(rows, metric), finding="result")
        yield Text(_sessions_against_nash(rows, metric), _pure_games(study))


def _stars(table: pd.DataFrame, metric: str) -> np.ndarray:
    return np.where(table[f"{metric}_side"].abs() == 1, "*", "")


def _written(table: pd.DataFrame, metric: str) -> pd.Series:
    write = small_numbers(table, 4) if metric == "likelihood" else decimals(3)
    return table[metric].map(write) + _stars(table, metric)


def _layout(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    if (~table["pooled"]).sum() > MOST_SESSIONS_SHOWN:
        table = table[table["pooled"]]
    test = distances.nash_test(table, metric)
    kind = "exact" if metric == "l1" else "normal"
    return pd.DataFrame(
        {
            "Treatment": treatments(table),
            "Session": table["session"].mask(~table["pooled"] & (table["session"] == "all"), "“all”"),
            "Periods": table["periods"].map("{:,}".format),
            **{name[0].upper() + name[1:]: _written(table, each) for each, name in METRIC_NAMES.items()},
            f"Nash {METRIC_NAMES[metric]}, {kind} interval": interval(
                test["low"], test["high"], small_numbers(table, DECIMALS[metric])
            ),
            "p": test["p"].map(p_value),
        }
    )


def _papers_layout(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The two kinds of feedback side by side, with each treatment's sessions numbered in the study's order."""
    numbers = (table.groupby(["feedback", "a"]).cumcount() + 1).astype(str).mask(table["pooled"], "all")
    ids = "table-s1-" + table["feedback"] + "-" + table["a"].map("{:g}-".format) + numbers
    cells = {}
    for metric, name in METRIC_NAMES.items():
        values = table[metric].map(as_printed(DECIMALS[metric]))
        if metric == "l1":  # a session's is a whole number of hundredths
            values = values.where(table["pooled"], table[metric].map(as_printed(2)))
        cells[name] = values + _stars(table, metric) + printed_tests.daggers(study, ids + f"-{metric}")
    keys = [table["feedback"].str.capitalize() + " feedback", table["a"].map("a = {:g}".format), numbers]
    long = pd.DataFrame(cells).set_index(keys)
    wide = pd.concat({label: own.droplevel(0) for label, own in long.groupby(level=0)}, axis=1)
    a, session = (wide.index.get_level_values(level) for level in (0, 1))
    wide.insert(0, ("", "Session"), session)
    wide.insert(0, ("", "Win payoff"), a.where(~a.duplicated(), ""))
    return wide


def against_nash(table: pd.DataFrame, metric: str = "l1") -> str:
    """What the treatments' rows of a distance table say."""
    rows, name = table[table["pooled"]], distance_name(metric)
    test, kind = distances.nash_test(rows, metric), "exact" if metric == "l1" else "normal"
    if len(rows) == 1:
        row, (low, high, _, outward) = rows.iloc[0], test.iloc[0]
        if row["l1_nash"] == 0:
            return (
                f"The mean L1 distance is {row['l1']:.3f}: {row['l1'] / row['players']:.1%} of choices depart from the "
                "pure equilibrium, which Nash players never do."
                if row["l1"]
                else "Every choice is that of the pure equilibrium."
            )
        where = {
            1: "further from the centre than",
            0: "about as far from the centre as",
            -1: "nearer to the centre than",
        }
        write = small_numbers(rows, DECIMALS[metric])
        return (
            f"Groups keep {where[int(outward)]} Nash players would: the mean {name} is {write(row[metric])}, and "
            f"Nash players' {kind} 95% interval is {write(low)} to {write(high)}."
        )
    clear, outside = holm(test["p"]) <= LEVEL, test["outward"] != 0
    parts = [
        f"{words} the centre than Nash players in {which_treatments(found, len(rows))}"
        for side, words in ((1, "further from"), (-1, "nearer to"))
        if len(found := rows[clear & (test["outward"] == side)])
    ]
    if parts:
        return (
            f"Groups keep {', and '.join(parts)}. That is by the {kind} test of the {name}, corrected for the "
            "number of treatments."
        )
    if outside.any():
        return (
            f"The mean {name} is outside the {kind} 95% interval of Nash players in "
            f"{which_treatments(rows[outside], len(rows))}, but correcting for the number of treatments leaves none."
        )
    return f"In every treatment the mean {name} is within the {kind} 95% interval of Nash players."


def _sessions_against_nash(table: pd.DataFrame, metric: str) -> str:
    sessions = table[~table["pooled"]]
    sides = distances.nash_test(sessions[sessions["l1_nash"] > 0], metric)["outward"]
    if len(sides) <= 1:
        return ""
    mixed = " with a mixed equilibrium" * (len(sides) < len(sessions))
    if not sides.any():
        return f"No single session{mixed} fell outside its own interval."
    return (
        f"Of the {len(sides):,} sessions{mixed}, {(sides > 0).sum() or 'none'} were further out than their own "
        f"interval allows, and {(sides < 0).sum() or 'none'} nearer. On average, Nash play would put up to "
        f"{LEVEL * len(sides):.1f} outside."
    )


def _pure_games(study: Study) -> str:
    """What a pure equilibrium means for the tests against Nash play; empty if there is none."""
    pure = [name for name, game in study.games.items() if is_pure(game)]
    return bool(pure) * (
        f"{in_games(study, pure)} the equilibrium is pure, so Nash players never leave it. A single other choice puts "
        "a mean outside their interval: what matters is how large the distance is."
    )


def _as_the_paper_reads(table: pd.DataFrame, metric: str) -> str:
    """The paper's own test is its normal interval."""
    further = table[f"{metric}_side"] == distances.outward_sign(metric)
    rows, name = table[table["pooled"]], distance_name(metric)
    found = which_treatments(rows[further[rows.index]], len(rows))
    single = (
        f", and in {(further & ~table['pooled']).sum()} of the {(~table['pooled']).sum()} single sessions"
    )
    return (
        f"The mean {name} is further out than the normal interval of Nash players in "
        f"{found}{single * (len(rows) < len(table))}."
    )


@study_table
def after_centre(study: Study) -> Parts:
    yield Table(printed_tests.cells(study, distances.distances_after_centre(study)), study.basis)


@study_table
def last_half(study: Study) -> Parts:
    yield Table(printed_tests.cells(study, distances.distances_in_last_half(study)), study.basis)


@study_figure
def figure_s1(study: Study, metric: str = "l1") -> Parts:
    table = first(Table, after_centre.parts(study))
    yield from _later_periods(study, table, metric, "S1", "after a group first reached the centre")


@study_figure
def figure_s2(study: Study, metric: str = "l1") -> Parts:
    table = first(Table, last_half.parts(study))
    yield from _later_periods(study, table, metric, "S2", "in the last half of each group's periods")


def _later_periods(study: Study, table: Table, metric: str, number: str, when: str) -> Parts:
    from rpslab.plots.nash_bars import nash_bars

    rows, bars = table.rows, table.rows.query("pooled")
    caption = (
        f"The mean {distance_name(metric)} {when}. Behind each bar is the normal interval of Nash players for that "
        f"many periods.{_which_way(metric)}"
    )
    numbers = bars[[*study.treatment_columns, "periods", metric, f"{metric}_low", f"{metric}_high"]]
    yield Picture(nash_bars(bars, metric), study.basis, caption, numbers=numbers, number=number)
    yield table
    dropped = study.labels["session"].nunique() - rows.query("not pooled")["session"].nunique()
    lost = study.games and len(bars) < len(list(study.treatments()))
    found = (_as_the_paper_reads if study.built_to_match else against_nash)(bars, metric)
    yield Text(
        f"{when.capitalize()}, {found[0].lower()}{found[1:]}",
        f"That leaves out {counted(dropped, 'session')} with no such period." * bool(dropped),
        f"Only these treatments remain: {listed(treatments(bars))}." * bool(lost),
    )
