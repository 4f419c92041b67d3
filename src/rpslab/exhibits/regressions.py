"""Tables S2 to S4 and the pooled estimates: sections 2.3.2 to 2.3.4 of the supplement to Hoffman et al. (2015)."""

from collections.abc import Callable, Iterator
from functools import partial, wraps

import numpy as np
import pandas as pd

from rpslab.analysis.population.formulas import FORMULAS, fit_if_possible, formula_table, is_the_papers
from rpslab.analysis.population.play_counts import actions_are_alike
from rpslab.analysis.population.regression_tables import NO_CYCLE, pooled_table, regression_table
from rpslab.errors import Unsupported
from rpslab.exhibits import printed_tests
from rpslab.exhibits.formats import (
    ROUNDING,
    as_printed,
    decimals,
    in_games,
    listed,
    p_is,
    treatments,
    which_treatments,
)
from rpslab.papers.hoffman2015.regressions import stars
from rpslab.report.exhibit import Exhibit, Parts, Table, Text, exhibit, study_table
from rpslab.report.text import fill
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, out_of, p_value

CAPTIONS = {
    "s2": "Win-stay, lose-shift: the change in the probability of staying, from probits.",
    "s3": "Monotonicity: the change in the probability of a choice for one more point of payoff, from probits.",
    "s4": "Autocorrelation: a count's dependence on the last period's counts, by least squares.",
}
PAPER_STYLE = "The paper-style p clusters errors by session"
TESTS = """The jackknife leaves out one session at a time, and Holm's correction of its p allows for the number of
treatments. We call an effect significant if that last p is at most .05."""
BOOTSTRAP = "The bootstrap's p comes from reweighting whole sessions at random."
#: The lines of the paper's own layout.
LINES = {
    ("s2", 1, "effect"): "(1) Strategy, after at least the average",
    ("s2", 2, "effect"): "(2) Level, after a rise in payoff",
    ("s3", 1, "effect"): "(1) Strategy's lead in payoff",
    ("s3", 2, "effect"): "(2) Level's gain in payoff",
    ("s4", 1, "own"): "(1) Strategy's own count",
    ("s4", 1, "beaten"): "Count of the one it beats",
    ("s4", 2, "own"): "(2) Level's own count",
    ("s4", 2, "beaten"): "Count of the one it beats",
}
#: For each table, the terms of row 1 that can speak for it, with the factor and the sentence that give their size.
SIZES = {
    "s2": {
        "effect": (
            100,
            "After earning at least the average, the chance of repeating a choice changes by {} percentage points",
        )
    },
    "s3": {
        "effect": (
            100,
            "Each point of a strategy's lead changes its chance of being chosen next by {} percentage points",
        )
    },
    "s4": {
        "beaten": (
            1,
            "Each extra player on one strategy changes the next count of the strategy that beats it by {} players",
        ),
        "own": (1, "Each extra player on a strategy changes its own next count by {} players"),
    },
}


@exhibit
def cautions(study: Study) -> Parts:
    """How the regressions differ from the paper's in this study's games."""
    study.require_groups()
    yield Text(_without_cycle(study), _base_rates(study), _two_strategies(study))


def _without_cycle(study: Study) -> str:
    """What the regressions leave out for want of a cycle; empty if nothing."""
    acyclic = [name for name, game in study.games.items() if not game.cycle]
    return bool(acyclic) * (
        f"{in_games(study, acyclic)} the strategies are not three that beat one another in a cycle. Levels (row 2) and "
        "Table S4's term “beaten” need that, and are left out."
    )


def _base_rates(study: Study) -> str:
    """Where the probits differ from the paper's; empty if nowhere."""
    unequal = [name for name, game in study.games.items() if not actions_are_alike(game)]
    return bool(unequal) * (
        f"{in_games(study, unequal)} the strategies are not alike, so some are chosen more often and paid differently "
        "even if nobody learns. The paper's probits, which pool the strategies, could take that for an effect. Here "
        "each strategy has its own constant, so an effect compares periods in which the same strategy did better "
        "or worse."
    )


def _two_strategies(study: Study) -> str:
    """Why Table S3 is hard to read with two strategies against the field; empty for other designs."""
    binary = [name for name, game in study.games.items() if game.size == 2 and not study.has_opponents]
    return bool(binary) * (
        f"{in_games(study, binary)} a strategy's lead depends only on how many chose it, so Table S3 cannot tell "
        "following payoffs from mere inertia."
    )


def or_why_not(fit: Callable[[str, pd.DataFrame], object]) -> Callable[[str, pd.DataFrame], object]:
    """For a notebook's own regression of a formula on rows: where it has no estimate, a sentence that says why."""

    @wraps(fit)
    def fitting(formula: str, rows: pd.DataFrame) -> object:
        try:
            return fit_if_possible(fit, formula, rows)
        except Unsupported as reason:
            return Exhibit("note", [Text(f"“{formula}” cannot be estimated here: {reason}.")])

    return fitting


@study_table
def table_s2(study: Study, strategies: str = FORMULAS["s2", 1], levels: str = FORMULAS["s2", 2]) -> Parts:
    yield from _regressions(study, "s2", strategies, levels)


@study_table
def table_s3(study: Study, strategies: str = FORMULAS["s3", 1], levels: str = FORMULAS["s3", 2]) -> Parts:
    yield from _regressions(study, "s3", strategies, levels)


@study_table
def table_s4(study: Study, strategies: str = FORMULAS["s4", 1], levels: str = FORMULAS["s4", 2]) -> Parts:
    yield from _regressions(study, "s4", strategies, levels)


def _regressions(study: Study, name: str, *formulas: str) -> Parts:
    """The paper's own formulas go to the batched fits, which give statsmodels' numbers far sooner."""
    number = name.upper()
    tests = f"{PAPER_STYLE}{', and with few sessions is too small' * (name != 's4')}. {TESTS}"
    if not is_the_papers(name, formulas):
        rows = formula_table(study, name, formulas)
        caption: str = fill(
            "Row 1 is “{first}” and row 2 is “{second}”, which are not the paper's formulas. {kind}",
            first=formulas[0],
            second=formulas[1],
            kind="Estimates are by least squares."
            if name == "s4"
            else "Estimates are a probit's marginal effects.",
        )
        yield Table(rows, study.basis, f"{caption} {tests}", shown=layout, number=number)
        yield Text(*_each_term(rows), finding="result")
    elif study.built_to_match or study.original:
        rows = printed_tests.cells(study, regression_table(study, name))
        caption = (
            f"{CAPTIONS[name]} One, two and three stars mark p below .10, .05 and .01, clustered by session."
        )
        caption += printed_tests.footnote(study, name)
        yield Table(rows, study.basis, caption, shown=partial(_papers_layout, study, name), number=number)
    else:
        rows = regression_table(study, name)
        yield Table(
            rows,
            study.basis,
            f"{CAPTIONS[name]} {tests} {BOOTSTRAP * (name == 's4')}",
            shown=layout,
            number=number,
        )
    if is_the_papers(name, formulas):
        findings = _first_row(study, name, rows)
        yield Text(*findings, finding=None if study.built_to_match else "result")
    yield Text(*_remarks(rows))


@study_table
def pooled_regressions(study: Study) -> Parts:
    rows = printed_tests.pools(study, pooled_table(study))
    caption = "The probits of Tables S2 and S3, with the paper's formulas, over several win payoffs at once."
    yield Table(rows, study.basis, caption, shown=lambda rows: printed_tests.layout(study, rows, _pooled))
    yield Text(*_remarks(rows))


def estimates(table: pd.DataFrame) -> pd.Series:
    """Enough decimals to show the errors, which are tiny where payoffs are large."""
    scale = table["se"] if table["se"].notna().any() else table["estimate"].abs() / 2
    finest = scale[scale > 1e-9].min()
    return table["estimate"].map(
        decimals(3 if np.isnan(finest) else int(np.clip(-np.floor(np.log10(finest / 2)), 3, 8)))
    )


def row_names(table: pd.DataFrame) -> pd.Series:
    return table["row"].astype(str) + (", " + table["term"]).where(table["term"] != "effect", "")


def p_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    names = {
        "p_jackknife": "Jackknife p",
        "p_holm": "Holm p",
        "p_bootstrap": "Bootstrap p",
        "p": "Paper-style p",
    }
    return {name: table[column].map(p_value) for column, name in names.items() if column in table}


def layout(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["note"] != NO_CYCLE]
    columns = {"Row": row_names(table), "Treatment": treatments(table), "Estimate": estimates(table)}
    if "r2" not in table:
        columns["Jackknife SE"] = estimates(table.assign(estimate=table["se_jackknife"]))
    columns |= p_columns(table)
    if "r2" in table:
        columns["R²"] = table["r2"].map(decimals(3))
    return pd.DataFrame(columns | {"Observations": table["n"].map("{:,}".format)})


def _papers_layout(study: Study, name: str, table: pd.DataFrame) -> pd.DataFrame:
    """A column for each treatment. People's sessions also get the jackknife's p."""
    lines = []
    for row, cells in table.groupby("row"):
        for term, own in cells.groupby("term", sort=False):
            starred = own["estimate"].map(as_printed(3 if name == "s3" else 2)) + own["p"].map(stars)
            lines.append([LINES[name, int(str(row)), str(term)], *starred])
            if not study.built_to_match:
                lines.append(["Jackknife p", *own["p_jackknife"].map(p_value)])
        ids = f"table-{name}-{row}-" + own["feedback"] + own["a"].map("-{:g}-".format)
        if "r2" in own:
            lines.append(["R²", *own["r2"].map(as_printed(2)) + printed_tests.daggers(study, ids + "r2")])
        lines.append(["Observations", *own["n"].astype(str) + printed_tests.daggers(study, ids + "n")])
    columns = zip(
        own["feedback"].str.capitalize() + " feedback", own["a"].map("a = {:g}".format), strict=True
    )
    return pd.DataFrame(lines, columns=pd.MultiIndex.from_tuples([("", ""), *columns]))


def pool_names(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "Regression": table["table"].str.upper() + ", row " + table["row"].astype(str),
        "Feedback": table["feedback"],
        "Win payoffs": table["a"],
    }


def _pooled(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Estimate": table["estimate"].map(decimals(5)),
        **p_columns(table),
        "Sessions": table["sessions"],
    }
    return pd.DataFrame(pool_names(table) | columns)


def _first_row(study: Study, name: str, table: pd.DataFrame) -> Iterator[str]:
    """The size of row 1's effect and the `evidence` for it, for each treatment by the first term that its game has."""
    lines = table[(table["row"] == 1) & (table["note"] != NO_CYCLE)]
    among = treatments(lines).nunique()
    for term, (factor, sentence) in SIZES[name].items():
        if len(own := lines[lines["term"] == term]):
            where = "" if len(own) == among else f"In these treatments: {listed(treatments(own))}. "
            if own["estimate"].notna().any():
                ends = _ends(factor * own["estimate"])
                size = (
                    sentence.format(" to ".join(ends))
                    + ", depending on the treatment" * (len(ends) > 1)
                    + "."
                )
                yield where + (
                    f"In the stand-in, {size[0].lower()}{size[1:]}" if study.built_to_match else size
                )
            if not study.built_to_match:
                yield evidence(
                    own, "That effect" if own["estimate"].notna().any() else f"{where}Row 1's effect"
                )
            lines = lines[~treatments(lines).isin(treatments(own))]


def _ends(values: pd.Series) -> list[str]:
    """The least and the greatest, to two digits of the larger, or one if they read alike."""
    if (largest := values.abs().max()) < ROUNDING:
        return ["0"]
    places = int(np.clip(1 - np.floor(np.log10(largest)), 0, 6))
    return list(
        dict.fromkeys(f"{end:+z.{places}f}".replace("-", "−") for end in (values.min(), values.max()))
    )


def _each_term(table: pd.DataFrame) -> Iterator[str]:
    """For a reader's own formulas."""
    for term, lines in table[(table["row"] == 1) & (table["note"] != NO_CYCLE)].groupby("term", sort=False):
        yield evidence(lines, f"The effect of “{term}”")


def evidence(lines: pd.DataFrame, effect: str) -> str:
    """What the jackknife says about one term of a regression table, over the treatments."""
    tested = lines[lines["p_holm"].notna()]
    reasons = "; or ".join(lines["note"].unique())
    if lines["estimate"].isna().all():
        return f"{effect} cannot be estimated: {reasons}."
    if len(lines) == 1:
        line = lines.iloc[0]
        return f"{effect} is {_verdict(line)}."
    if tested.empty:
        signs = {"positive": lines["estimate"] > ROUNDING, "negative": lines["estimate"] < -ROUNDING}
        seen = [
            f"{sign} in {out_of(rows.sum(), len(lines), 'treatment')}"
            for sign, rows in signs.items()
            if rows.any()
        ]
        where = " and ".join(seen) or "zero wherever it has an estimate"
        return f"{effect} is {where}, but cannot be tested: {reasons}."
    found = tested[tested["p_holm"] <= LEVEL]
    parts = [
        f"{sign} in {which_treatments(rows, len(tested))}"
        for sign, rows in (
            ("positive", found[found["estimate"] > 0]),
            ("negative", found[found["estimate"] < 0]),
        )
        if len(rows)
    ]
    result = f"significantly {' and '.join(parts)}" if parts else "not significant in any treatment"
    untested = len(lines) - len(tested)
    return (
        f"{effect} is {result}."
        + f" That leaves out {counted(untested, 'treatment')} that cannot be tested." * bool(untested)
    )


def _verdict(line: pd.Series) -> str:
    if not np.isfinite(line["p_jackknife"]):
        return f"untested: {line['note']}"
    sign = "positive" if line["estimate"] > 0 else "negative"
    result = f"significantly {sign}" if line["p_jackknife"] <= LEVEL else "not significant"
    return f"{result} (jackknife {p_is(line['p_jackknife'])})"


def _remarks(table: pd.DataFrame) -> Iterator[str]:
    """Why estimates or p-values are missing, with the raw shares where a probit has no estimate."""
    table = table[(table["term"] != "beaten") & (table["note"] != NO_CYCLE)]
    where = table["table"].str.upper() + ", " + table["feedback"] if "table" in table else treatments(table)
    places = where.str.rstrip(", ") + ", row " + table["row"].astype(str)
    if "share_high" in table:
        places += table.apply(_raw_shares, axis=1)
    for note, lines in places.groupby(table["note"], sort=False):
        if note:
            everywhere = len(lines) == len(table) and table["estimate"].notna().all()
            yield f"{note.capitalize()}." if everywhere else f"{note.capitalize()}: {listed(lines)}."


def _raw_shares(line: pd.Series) -> str:
    shares = [
        f"{line[column]:.1%} of cases where the regressor is {sign}"
        for column, sign in (("share_high", "positive"), ("share_low", "not positive"))
        if np.isnan(line["estimate"]) and np.isfinite(line[column])
    ]
    return f" (the outcome occurs in {' and '.join(shares)})" if shares else ""
