"""The conditions' means and differences in full."""

from contextlib import suppress
from functools import partial

import pandas as pd

from rpslab.analysis.conditions import comparison
from rpslab.analysis.conditions.measures import RESPONSES
from rpslab.errors import Unsupported
from rpslab.exhibits.conditions.answer import MOST_DRAWN
from rpslab.exhibits.conditions.wording import Wording, clear, selected, sentence
from rpslab.exhibits.formats import decimals
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, study_figure, study_table
from rpslab.report.text import Markdown, fill
from rpslab.study import Study
from rpslab.words import counted, p_value, series

MOST_SIDE_BY_SIDE, MOST_ROWS = 3, 16
HOW_TO_READ = (
    "A difference's 95% interval leaves out 0 exactly when its p is below .05. Among many tests some get there by "
    "luck, so a difference is *clear* only if its p stays below .05 after Holm's correction for their number."
)


@exhibit
def measures(study: Study) -> Parts:
    words = Wording(study)
    yield Text(Markdown(words.definitions(words.values)))


@study_table
def condition_means(study: Study) -> Parts:
    rows, words = comparison.condition_means(study), Wording(study)
    used = comparison.covariates_used(words.design)
    caption = fill(
        "Means [95% interval over {units}]{adjusted}.",
        units=words.units(),
        adjusted=f", adjusted for {series(used)}" * bool(used),
    )
    if len(words.design.names) > MOST_SIDE_BY_SIDE:
        caption = Markdown(caption + " `tables/condition_means.csv` has the other measures too.")
    yield Table(rows, study.basis, caption, shown=partial(_means_layout, words))


def _means_layout(words: Wording, rows: pd.DataFrame) -> pd.DataFrame:
    names = words.design.names
    if len(names) == 1:
        return words.tests(rows, "mean", {"Nash play": words.numbers(rows, "nash")})
    cells = rows.assign(cell=words.with_interval(rows, "mean")).pivot(
        index="measure", columns="condition", values="cell"
    )
    cells = cells.reindex(index=rows["measure"].unique(), columns=names).fillna("–")
    if len(names) <= MOST_SIDE_BY_SIDE:
        return cells.rename(index=words.title).reset_index(names=" ").rename_axis(columns=None)
    wanted = ("distance", "cycling") * (words.study.design != "computer") + (
        "win_rate",
        "payoff",
        "exploitability",
    )
    main = [name for name in wanted if name in cells.index][:3]
    units = rows.groupby("condition")["units"].max()
    shown = cells.loc[main].rename(index=words.title).T.rename_axis(columns=None)
    shown.insert(0, sentence(words.units()), units)
    return shown.reset_index(names="Condition")


@study_figure
def figure_responses(study: Study) -> Parts:
    from rpslab.plots.conditions import moves_by_outcome

    words = Wording(study)
    order = words.design.names[:MOST_DRAWN]
    rows = comparison.condition_means(study)
    rows = rows[rows["measure"].isin(RESPONSES) & rows["condition"].isin(order)]
    if rows.empty:
        raise Unsupported(
            "Moves after a win, tie or loss need two periods in a row of a game with a cycle of three."
        )
    move, outcome = (rows["measure"].str.split("_after_").str[side] for side in (0, 1))
    rows = rows[["measure", "condition", "mean", "lower", "upper", "nash"]].assign(outcome=outcome, move=move)
    caption = f"What {words.people} did after each outcome, with 95% intervals." + (
        " Random play makes each move a third of the time (dashes)." * bool(rows["nash"].notna().all())
    )
    yield Picture(moves_by_outcome(words.scaled(rows), order), study.basis, caption, numbers=rows)


@study_table
def conditions(study: Study) -> Parts:
    rows, words = comparison.conditions(study), Wording(study)
    corrected = f" Holm's correction is for all {counted(int(rows['p'].count()), 'test')}." * bool(
        rows["p"].count()
    )
    if len(words.design.names) == 2:
        caption = fill(
            "“{first}” less “{second}”." + corrected, first=rows["first"][0], second=rows["second"][0]
        )
        yield Table(rows, study.basis, caption, shown=words.tests(rows, "difference", {}))
    else:
        caption = Markdown(
            "For each measure, how many pairs of conditions clearly differ, and the pair with the smallest p."
            f"{corrected} `tables/conditions.csv` has every pair."
        )
        yield Table(rows, study.basis, caption, shown=partial(_by_measure, words))
    flat = rows[rows["note"] == comparison.NO_SPREAD]["measure"]
    if remarks := [
        *filter(None, [words.why_untested(rows)]),
        *[
            f"Some comparisons leave out the few {words.units()} that lack the measure in one of the two conditions."
        ]
        * bool((rows["note"] == comparison.DROPPED).any()),
        *[f"Where {words.labels(flat)} did not vary between {words.units()}, there is no test."]
        * bool(len(flat)),
    ]:
        yield Text(*remarks)


def _by_measure(words: Wording, rows: pd.DataFrame) -> pd.DataFrame:
    best = rows.sort_values("p", kind="stable").drop_duplicates("measure").sort_index()
    counts = best["measure"].map(clear(rows)["measure"].value_counts()).fillna(0).astype(int).astype(str)
    labels = {
        "Differ": counts + " of " + best["measure"].map(rows["measure"].value_counts()).astype(str),
        "Clearest pair": (best["first"] + " − " + best["second"]).str.replace("_", " "),
    }
    return words.tests(best, "difference", labels).drop(columns="p")


@study_table
def factor_effects(study: Study) -> Parts:
    rows, words = comparison.factor_effects(study), Wording(study)
    shown, remark = selected(rows, MOST_ROWS, "factor_effects")
    caption = (
        "Each factor's effect, averaged equally over the levels of the others. An interaction, marked ×, is how much "
        f"one factor's effect changes with another's level.{remark}"
    )
    labels = {"Effect": shown["effect"], "Contrast": shown["contrast"]}
    yield Table(rows, study.basis, caption, shown=words.tests(shown, "difference", labels))


@study_table
def covariate_slopes(study: Study) -> Parts:
    rows, words = comparison.covariate_slopes(study), Wording(study)
    shown, remark = selected(rows, MOST_ROWS // 2, "covariate_slopes")
    scale = shown["measure"].map(lambda name: words.measures[name].scale)
    slope, lower, upper = (
        (scale * shown[name]).map("{:.3g}".format).str.replace("-", "−")
        for name in ("slope", "lower", "upper")
    )
    layout = {
        "Measure": shown["measure"].map(words.title),
        "Covariate": shown["covariate"],
        "Slope [95% interval]": slope + (" [" + lower + ", " + upper + "]").where(shown["lower"].notna(), ""),
        "df": shown["df"].map(decimals(1)),
        "Corrected p": shown["p_holm"].map(p_value),
    }
    caption = f"How much a measure rises with one unit of a covariate, within conditions.{remark}"
    yield Table(rows, study.basis, caption, shown=pd.DataFrame(layout))


@exhibit
def comparisons(study: Study) -> Parts:
    """Those of the three tables that the design has. A study is not told about factors that it never had."""
    design = Wording(study).design
    if len(design.names) > 1:
        yield Text(Markdown("## The differences"))
        yield Text(Markdown(HOW_TO_READ))
    for table in (conditions, factor_effects, covariate_slopes):
        with suppress(Unsupported):
            yield from table.parts(study)
    if unused := [name for name in design.covariates if name not in comparison.covariates_used(design)]:
        yield Text(
            f"Nothing is adjusted for {series(unused)}: there are too few independent units, or too little variation "
            "between those of one condition."
        )
