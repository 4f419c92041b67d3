"""The public data sets, and the supplement's own analyses of the one that has groups."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from rpslab.analysis.individuals.label_readings import label_readings
from rpslab.errors import Unsupported
from rpslab.exhibits import distance, motion, regressions
from rpslab.exhibits.formats import decimals, interval, percent
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, first
from rpslab.report.text import Markdown, fill
from rpslab.sessions.locate import PUBLIC_FILES
from rpslab.sessions.public import wang_as_distributed
from rpslab.stats.means import LEVEL, student_margin
from rpslab.study import Study
from rpslab.words import p_value, series

#: By the table that measures it: each mark, what its row 1 estimates, and the factor that gives it that unit.
MARKS = {
    "s2": (
        "Win-stay, lose-shift",
        "More repeats after earning at least the average, in percentage points",
        100,
    ),
    "s3": (
        "Monotonicity",
        "More choices of a strategy for each point of its lead, in percentage points",
        100,
    ),
    "s4": ("Turning", "More players on a strategy for each one on the strategy that it beats", 1),
}


def how_to_prepare(*names: str) -> str:
    return (
        f"The public data of {series(names)} has not been prepared, and we do not redistribute it. Run “make data” in "
        "a checkout, or “rpslab data” with the installed package, and build again."
    )


def prepared(people: Mapping[str, Study], name: str) -> Study:
    """That data set. If it is missing, a chapter ends here and says how to get it."""
    if name not in people:
        raise Unsupported(how_to_prepare(name))
    return people[name]


@exhibit
def data_sets(people: Mapping[str, Study]) -> Parts:
    """`people` has the data sets that are prepared, by name."""
    if not people:
        raise Unsupported(how_to_prepare(*PUBLIC_FILES))
    rows = pd.DataFrame([{"data_set": name, **_design(study)} for name, study in people.items()])
    yield Table(rows, "real", "The public data sets.", shown=_designs_layout)
    for name, study in people.items():
        cited = fill(f'*<cite data-cite="{name}">{{title}}</cite>.*', title=study.title)
        yield Text(cited, *study.notes)


def _design(study: Study) -> dict[str, object]:
    return {
        "title": study.title,
        "people": study.headcount,
        "sessions": study.labels["session"].nunique(),
        "group_size": study.sizes.max(),
        "periods": study.lengths.max(),
        "design": study.design,
        "win": study.labels["a"].iloc[0],
        "tie": study.tie,
        "loss": study.loss,
    }


def _designs_layout(table: pd.DataFrame) -> pd.DataFrame:
    in_pairs = table["group_size"].map("drawn afresh from a group of {}".format)
    return pd.DataFrame(
        {
            "Experiment": table["title"],
            "People": table["people"],
            "Sessions": table["sessions"],
            "Periods": table["periods"],
            "Opponent": in_pairs.where(table["design"] == "pairs", "a computer program (bot)"),
            "Win, tie, loss": table[["win", "tie", "loss"]].map(decimals(0)).agg(", ".join, axis=1),
        }
    )


@exhibit
def wang_label_readings(wang: Study) -> Parts:
    rows = label_readings({"Corrected": wang, "As distributed": wang_as_distributed()})
    shown = pd.DataFrame(
        {
            "Labels": rows["reading"],
            "Repeats after a win": rows["stay_after_win"].map(percent),
            "Repeats after a loss": rows["stay_after_loss"].map(percent),
            "Counterclockwise turns in 100 periods": (100 * rows["turns"]).map(decimals(1)),
        }
    )
    caption = "The people of Wang et al., with paper and scissors swapped back and as the file labels them."
    yield Table(rows, wang.basis, caption, shown=shown)


@exhibit
def wang_marks(wang: Study) -> Parts:
    """The last term of row 1 in each of Tables S2 to S4. The whole tables are only written."""
    tables = {name: first(Table, getattr(regressions, f"table_{name}").parts(wang)) for name in MARKS}
    lines = pd.DataFrame([table.rows.query("row == 1").iloc[-1] for table in tables.values()], list(MARKS))
    margin = student_margin(lines["se_jackknife"].to_numpy(), lines["sessions"].to_numpy() - 1)
    rows = lines[["term", "estimate", "p_jackknife"]].assign(
        low=lines["estimate"] - margin, high=lines["estimate"] + margin
    )
    caption = (
        "The three marks of learning in the people of Wang et al. Intervals and p-values come from leaving out one "
        "group at a time. The whole tables are `tables/wang_table_s2.csv` to `tables/wang_table_s4.csv`."
    )
    yield Table(rows.reset_index(names="table"), wang.basis, caption, shown=_marks_layout)
    yield from (replace(table, name=f"wang_{table.name}", caption="") for table in tables.values())
    found, stay = ((rows["p_jackknife"] <= LEVEL) & (rows["estimate"] > 0)).sum(), rows["estimate"]["s2"]
    yield Text(
        f"{'All three' if found == len(MARKS) else f'{found} of the three'} marks of learning that Hoffman et al. "
        "test for appear in the people of",
        Markdown('<cite data-cite="wang2014">Wang et al. (2014)</cite>,'),
        f"whose groups, labels and payoff we infer. They repeated their choice {100 * abs(stay):.0f} percentage points "
        f"{'more' if stay > 0 else 'less'} often after earning at least their group's average.",
        finding="result",
    )


def _marks_layout(table: pd.DataFrame) -> pd.DataFrame:
    marks = pd.DataFrame(
        [MARKS[name] for name in table["table"]], columns=["Mark", "What is measured", "factor"]
    )
    scaled = table[["estimate", "low", "high"]].mul(marks.pop("factor"), axis=0)
    two_digits = "{:.2g}".format
    columns = {
        "Estimate": scaled["estimate"].map(two_digits),
        "95% interval": interval(scaled["low"], scaled["high"], two_digits),
        "p": table["p_jackknife"].map(p_value),
    }
    return marks.assign(**columns)


@exhibit
def wang_distances(wang: Study) -> Parts:
    """Table S1, of which readers get the gist."""
    whole, later, late = (
        first(Table, each.parts(wang))
        for each in (distance.table_s1, distance.after_centre, distance.last_half)
    )
    yield replace(whole, name="wang_table_s1", caption="")
    cuts = {"Once they have reached the centre": later, "In the last half": late}
    sides = {1: "above", 0: "inside", -1: "below"}
    means = {when: table.rows.query("pooled").iloc[0] for when, table in cuts.items()}
    yield Text(
        distance.against_nash(whole.rows),
        *(
            f"{when} it is {mean['l1']:.3f}, {sides[mean['l1_exact_side']]} the interval for those periods."
            for when, mean in means.items()
        ),
        Markdown("`tables/wang_table_s1.csv` has each group's."),
    )


@exhibit
def wang_flow(wang: Study) -> Parts:
    caption = (
        "How the groups of Wang et al. move. A point of the triangle is how many chose rock (R), paper (P) and "
        "scissors (S). Its arrow is the mean step to the next period, at a third of its length. Nash players' arrows "
        "would point straight at the centre."
    )
    flow = first(Picture, motion.figure_s6.parts(wang))
    yield replace(flow, name="wang_flow", caption=caption, number=None)
