"""Learning curves with their trends, and response times."""

from contextlib import suppress

import pandas as pd

from rpslab.analysis.conditions import comparison, learning
from rpslab.analysis.conditions import response_times as timing
from rpslab.analysis.conditions.measures import STRETCH
from rpslab.analysis.conditions.rounds import BREAK
from rpslab.errors import Unsupported
from rpslab.exhibits.conditions.answer import MOST_DRAWN
from rpslab.exhibits.conditions.wording import Wording, clear, selected, sentence
from rpslab.exhibits.formats import quoted
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit, study_figure, study_table
from rpslab.report.text import Markdown
from rpslab.study import Study
from rpslab.words import counted, series

MOST_ROWS, MOST_CURVES_A_PAGE = 16, 20


@study_table
def learning_curves(study: Study) -> Parts:
    yield Table(learning.learning_curves(study), study.basis)


@study_figure
def figure_learning(study: Study, measure: str = "") -> Parts:
    """One `measure`, such as "payoff", or by default those that the design is usually about."""
    from rpslab.plots.conditions import MOST_OVERLAID, curves

    words, rows = Wording(study), learning.learning_curves(study)
    order, known = words.design.names[:MOST_CURVES_A_PAGE], list(rows["measure"].unique())
    if measure and measure not in known:
        raise Unsupported(f"There is no curve of {measure!r}. This study has {series(known)}.")
    usual = [name for name in dict.fromkeys([*words.usual, "stay", "response_time"]) if name in known]
    usual = [name for name in usual if name != "payoff" or "win_rate" not in known]
    drawn = [measure] if measure else usual[: 1 if len(order) > MOST_OVERLAID else 3]
    rows = rows[rows["measure"].isin(drawn) & rows["condition"].isin(order)]
    nash = comparison.condition_means(study)[["measure", "condition", "nash"]]
    rows = rows.merge(nash, how="left").assign(round=lambda t: (t["first_round"] + t["last_round"]) / 2)
    width = int((rows["last_round"] - rows["first_round"]).max()) + 1
    caption = (
        f"{sentence(words.labels(drawn))} over the periods of each condition. A point is the mean of "
        f"{counted(width, 'period')}, and a band its 95% interval over {words.units()}."
        + " Dashes mark Nash play." * bool(rows["nash"].notna().any())
        + f" Only {len(order)} conditions are drawn." * (len(order) < len(words.design.names))
    )
    levels = words.design.levels.head(len(order))
    wins = list(map(float, levels["a"])) if list(levels) == ["a"] else []
    titles = {name: words.axis(name) for name in drawn}
    yield Picture(curves(words.scaled(rows), titles, order, wins), study.basis, caption, numbers=rows)


@study_table
def trends(study: Study) -> Parts:
    rows, words = learning.trends(study), Wording(study)
    shown, remark = selected(rows, MOST_ROWS, "trends")
    several = len(words.design.names) > 1
    caption = f"The change from a condition's first period to its last, along a straight line.{remark}"
    labels = {"Condition": shown["condition"]} if several else {}
    yield Table(rows, study.basis, caption, shown=words.tests(shown, "change", labels))
    if rows["p"].isna().all():
        yield Text(words.why_untested(rows) or "No trend can be tested, since nothing varies.")
        return
    pieces = []
    found = clear(rows).sort_index()
    if "win_rate" in set(found["measure"]):  # the payoff follows it
        found = found[found["measure"] != "payoff"]
    for measure, own in found.groupby("measure", sort=False):
        for rose, alike in own.groupby(own["change"] > 0):
            row = next(alike.sort_values("change", key=abs, ascending=False).itertuples())
            where = f" in {quoted(row.condition)}" * several
            others = [quoted(name) for name in alike["condition"] if name != row.condition]
            pieces.append(
                f"Over {row.rounds} periods{where}, {words.label(str(measure))} {'rose' if rose else 'fell'} by "
                f"{words.gap(row, 'change')}." + f" It also did in {series(others, most=4)}." * bool(others)
            )
    none = f"No measure showed a clear trend, after the correction for {counted(int(rows['p'].count()), 'test')}."
    yield Text(*pieces[:3] or [none], finding="result")
    if pieces[3:]:
        yield Text(*pieces[3:])


@study_table
def trend_differences(study: Study) -> Parts:
    rows, words = learning.trend_differences(study), Wording(study)
    found = clear(rows).head(MOST_ROWS).sort_index()
    caption = f"The clearest differences between trends, over {rows['rounds'][0]} periods." * bool(len(found))
    labels = {"Pair": found["first"] + " − " + found["second"]}
    yield Table(
        rows, study.basis, caption, shown=words.tests(found, "difference", labels) if len(found) else None
    )
    if len(found):
        yield Text(
            f"The conditions differ in the trend of {words.labels(found['measure'])}.", finding="result"
        )
    elif rows["p"].count():
        yield Text(
            f"No two conditions clearly differ in a trend ({counted(int(rows['p'].count()), 'test')}, in "
            "tables/trend_differences.csv). A trend that is clear in one condition and not in another is not by itself "
            "a difference between them."
        )


@study_table
def response_times(study: Study) -> Parts:
    rows, words = timing.response_times(study), Wording(study)
    cells = rows.assign(cell=words.with_interval(rows.assign(measure="response_time"), "mean"))
    cells = cells.pivot(index="condition", columns="after", values="cell")
    cells = cells.reindex(index=rows["condition"].unique(), columns=rows["after"].unique()).fillna("–")
    shown = cells.rename(columns=lambda after: "All choices" if after == "any" else f"After a {after}")
    (breaks, logged), used = timing.breaks(study), comparison.covariates_used(words.design)
    caption = (
        f"Mean response times in ms [95% interval over {words.units()}]. A time over {BREAK} times the person's "
        f"median is taken for a break and left out: {breaks:,} of {logged:,} are."
        + " The conditions' means are adjusted for the covariates."
        * bool(used)
    )
    yield Table(
        rows, study.basis, caption, shown=shown.rename_axis(columns=None).reset_index(names="Condition")
    )


@study_figure
def figure_response_times(study: Study) -> Parts:
    from rpslab.plots.conditions import times_by_outcome

    rows = timing.response_times(study)
    order = list(rows["condition"].unique())[:MOST_DRAWN]
    if (rows["after"] != "any").any():
        rows = rows[rows["after"] != "any"]
    rows = rows[rows["condition"].isin(order)]
    caption = (
        "Mean response times, with 95% intervals. These are wide because people differ in speed, which "
        "a comparison within each person leaves out."
    )
    yield Picture(times_by_outcome(rows, order), study.basis, caption, numbers=rows)


@study_table
def slowing(study: Study) -> Parts:
    rows, words = timing.slowing(study), Wording(study)
    named = rows.assign(measure="slowing_after_loss")
    shown = words.tests(
        named, "difference", {"Condition": rows["condition"], "Than after": "a " + rows["than"]}
    )
    kept = (
        (rows["than"] == rows["than"][0])
        | (rows["condition"] == rows["condition"][0])
        | (len(rows) <= MOST_ROWS)
    )
    caption = (
        "How many ms longer a person took after a loss; below 0 she was quicker. Times are compared within stretches "
        f"of {STRETCH} periods, so that speeding up with practice plays no part."
        + " `tables/slowing.csv` has every condition against a tie too."
        * (not kept.all())
    )
    yield Table(rows, study.basis, caption, shown=shown[kept].drop(columns="Measure"))
    overall = next(named.itertuples())
    way = "slower" if overall.difference > 0 else "quicker"
    if len(clear(named.head(1))):
        told = f"{sentence(words.people)} were {way} after a loss than after a {overall.than}, by {words.gap(overall)}."
    else:
        told = (
            f"Overall, {words.people} were not clearly slower or quicker after a loss than after a {overall.than}: "
            f"they were {way} by {words.gap(overall)}."
        )
    yield Text(told, *_by_condition(clear(named[named["than"] == overall.than].iloc[1:])), finding="result")


def _by_condition(found: pd.DataFrame) -> list[str]:
    return [
        f"Taken singly, they were clearly {'slower' if slower else 'quicker'} in "
        f"{series(map(quoted, own['condition']), most=4)}."
        for slower, own in found.groupby(found["difference"] > 0)
    ]


@exhibit
def over_time(study: Study, measure: str = "") -> Parts:
    """The curves and their tests, as far as the design has them."""
    yield from learning_curves.parts(study)
    yield from figure_learning.parts(study, measure)
    yield from trends.parts(study)
    with suppress(Unsupported):
        yield from trend_differences.parts(study)


@exhibit
def speed(study: Study) -> Parts:
    """Nothing for a study without response times."""
    if study.has_times:
        yield Text(Markdown("## How long did choices take?"))
        yield from response_times.parts(study)
        yield from figure_response_times.parts(study)
        with suppress(Unsupported):
            yield from slowing.parts(study)
