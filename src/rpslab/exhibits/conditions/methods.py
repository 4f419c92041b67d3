"""A methods section and tables for a manuscript, computed from the study."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from rpslab.analysis.conditions import comparison
from rpslab.analysis.conditions.measures import STRETCH
from rpslab.analysis.conditions.rounds import BREAK
from rpslab.exhibits.conditions.differences import MOST_SIDE_BY_SIDE
from rpslab.exhibits.conditions.wording import Wording, selected
from rpslab.exhibits.formats import decimals, quoted
from rpslab.report.exhibit import Parts, Table, Text, exhibit
from rpslab.report.text import Markdown, fill
from rpslab.sessions.reading import cautions
from rpslab.study import SHOWN, Study
from rpslab.words import counted, p_value, series

MOST_TESTS_SHOWN, CONDITIONS_A_TABLE = 30, 4


@exhibit
def methods(study: Study) -> Parts:
    words = Wording(study)
    yield Text(fill("**Participants and design.**"), *_participants(words), *_design(words), *cautions(study))
    yield Text(fill("**Measures.**"), Markdown(words.definitions(words.values)), _times(study))
    yield Text(fill("**Analysis.**"), *_analysis(words))


def _span(values: np.ndarray) -> str:
    low, high = int(values.min()), int(values.max())
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _participants(words: Wording) -> list[str]:
    study, sessions = words.study, words.study.labels["session"].nunique()
    who = ("person", "people") if study.basis == "real" else ("simulated player", "simulated players")
    opponents = {
        "computer": "Each played against a computer",
        "pairs": f"They played in groups of {_span(study.sizes)}, each meeting one other member in a period",
        "field": f"They played in groups of {_span(study.sizes)}, each meeting all the others in every period",
    }
    several, rounds = (
        len(words.design.names) > 1,
        _span(study.lengths) + " period" + "s" * bool(study.lengths.max() > 1),
    )
    return [
        f"The data are {counted(int(study.totals.sum()), 'choice')} by {counted(study.headcount, *who)}"
        + f" in {counted(sessions, 'session')}" * (sessions < study.headcount)
        + ".",
        f"{opponents[study.design]}, for {rounds}{' in a condition' * several}.",
        _games(study),
        *(
            f"After each period{f' of {quoted(label)}' * bool(label)} they saw "
            f"{series(text for name, text in SHOWN.items() if name in seen) or 'nothing'}."
            for label, seen in study.shown.items()
        ),
    ]


def _games(study: Study) -> str:
    if study.games:
        games = [f"{quoted(name)} (actions {series(game.actions)})" for name, game in study.games.items()]
        return f"The {'games were' if len(games) > 1 else 'game was'} {series(games)}."
    wins = series((f"{a:g}" for a in sorted(study.labels["a"].unique())), last="or")
    pays = f"a win paid {wins}, a tie {study.tie:g} and a loss {study.loss:g}".replace(" -", " −")
    return f"The game was Rock-Paper-Scissors: {pays}."


def _design(words: Wording) -> list[str]:
    design = words.design
    if len(design.names) == 1:
        return ["There was one condition."]
    # A person's own conditions say whether a factor varied within people, whatever the unit is.
    seats = design.levels.iloc[design.condition[design.entry]].set_axis(words.study.people)
    factors = []
    for name, levels in design.levels.items():
        met = seats[name].groupby(level=0).nunique()
        how = "between" if met.max() == 1 else "within" if (met > 1).mean() > 0.5 else "partly within"
        factors.append(
            f"{words.factor(str(name))} ({series(levels.unique(), most=12)}) varied {how} participants"
        )
    return [f"There were {len(design.names)} conditions: {'; '.join(factors)}."]


def _times(study: Study) -> str:
    return study.has_times * (
        f"Response times over {BREAK} times a person's median in the condition were left out, and times after "
        f"different outcomes were compared within stretches of {STRETCH} periods."
    )


def _analysis(words: Wording) -> list[str]:
    design, study = words.design, words.study
    pieces = [
        f"The unit of analysis was the {design.unit}, with one value of each measure in each condition.",
        "A share of moves after an outcome was the ratio of the mean frequency of that move and outcome to the mean "
        "frequency of the outcome." * ("stay_after_win" in words.values),
    ]
    used = comparison.covariates_used(design)
    tests = comparison.conditions(study) if len(design.names) > 1 else comparison.condition_means(study)
    if not tests["p"].count():
        pieces.append(f"There were too few {words.units()} for any test, so the results are descriptive.")
    elif len(design.names) == 1:
        pieces.append("Each mean was compared with its value under Nash play by a two-sided t test.")
    else:
        pieces.append(
            "Conditions were compared by two-sided t tests on a linear model with a mean for each condition, with "
            f"bias-reduced (CR2) standard errors clustered by {design.unit}, which allow for "
            f"unequal variances{' and repeated measures' * design.is_within}. The degrees of freedom were the smaller "
            "of Welch's and of Bell and McCaffrey's approximation."
        )
    if tests["p"].count():
        pieces += [
            f"The model adjusted for {series(used)}, with a missing value replaced by the mean." * bool(used),
            f"That changes no difference that was taken within {words.units()}."
            * bool(used and design.is_within),
            "Each factor's effect was averaged with equal weights over the levels of the others, and interactions "
            "were tested as differences of differences." * (len(design.levels.columns) > 1),
            f"Where at most a third of the {words.units()} in a comparison lacked the measure on one side, they were "
            "left out." * bool((tests["note"] == comparison.DROPPED).any()),
            "A trend was each person's least-squares slope over the periods, tested in the same way.",
            f"P-values were corrected by Holm's method over all {counted(int(tests['p'].count()), 'test')} of the main "
            "table, and separately within each further table. Intervals are 95% and are not corrected.",
        ]
    return [*pieces, f"The analysis used rpslab {version('rpslab')}."]


@exhibit
def manuscript_tables(study: Study) -> Parts:
    """Their CSV files hold the cells as they are shown."""
    words = Wording(study)
    design, means = words.design, comparison.condition_means(study)
    condition = design.condition[design.entry]
    seats = pd.DataFrame(
        {
            "session": study.clusters.repeat(study.sizes),
            "choices": study.per_player(lambda part: (part.choices >= 0).sum(axis=1)),
        }
    ).groupby(condition)
    sample = {
        "Condition": design.names,
        "Sessions": seats["session"].nunique(),
        "Participants": seats.size(),
        "Choices": seats["choices"].sum().map("{:,}".format),
        "Choices each, median": seats["choices"].median().map("{:g}".format),
    }
    caption = "The sample." + " Some took part in several conditions, and count in each." * (
        study.headcount < len(condition)
    )
    yield Table(pd.DataFrame(sample), study.basis, caption, name="manuscript_sample")

    errors = (" (" + words.numbers(means, "se") + ")").where(means["se"].notna(), "")
    cells = means.assign(cell=words.numbers(means, "mean") + errors).pivot(
        index="measure", columns="condition", values="cell"
    )
    cells = (
        cells.reindex(index=means["measure"].unique(), columns=design.names)
        .fillna("–")
        .rename(index=words.title)
    )
    step = CONDITIONS_A_TABLE if len(design.names) % MOST_SIDE_BY_SIDE else MOST_SIDE_BY_SIDE
    for number, start in enumerate(range(0, len(design.names), step)):
        part = cells.iloc[:, start : start + step].rename_axis(columns=None)
        part = part.rename(columns={name: f"{name} (condition)" for name in ("Measure", "basis")})
        part = part.reset_index(names="Measure")
        caption = f"Means (standard errors over {words.units()}){', continued' * bool(number)}."
        name = "manuscript_means" + f"_{number + 1}" * bool(number)
        yield Table(
            part,
            study.basis,
            caption,
            shown=part.rename(columns=lambda name: name.replace("_", " ")),
            name=name,
        )

    if len(design.names) > 1:
        tests = comparison.conditions(study)
        shown, remark = selected(tests, MOST_TESTS_SHOWN, "manuscript_tests")
        rows = pd.DataFrame(
            {
                "Measure": tests["measure"].map(words.title),
                "Comparison": tests["first"] + " − " + tests["second"],
                "Difference [95% CI]": words.with_interval(tests, "difference"),
                "t": (tests["difference"] / tests["se"]).map(decimals(2)),
                "df": tests["df"].map(decimals(1)),
                "p": tests["p"].map(p_value),
                "Holm p": tests["p_holm"].map(p_value),
            }
        )
        layout = rows.loc[shown.index].assign(
            Comparison=lambda table: table["Comparison"].str.replace("_", " ")
        )
        caption = f"Differences between conditions.{remark}"
        yield Table(rows, study.basis, caption, shown=layout, name="manuscript_tests")
