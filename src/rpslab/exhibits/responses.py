"""What players choose, and how they move from one period to the next: the analyses of Dyson et al. (2016)."""

import pandas as pd

from rpslab.analysis.individuals import responses as counts
from rpslab.analysis.individuals import sequential_effects
from rpslab.analysis.individuals import shares_and_repeats as habits
from rpslab.analysis.individuals.cyclic_games import games_left_out, has_moves_throughout
from rpslab.analysis.individuals.sequential_effects import FIXED_BY_DESIGN, UNEQUAL_SHARES
from rpslab.exhibits.formats import decimals, interval, people, percent, points, treatments, whose
from rpslab.game import MOVES, OUTCOMES
from rpslab.report.exhibit import Parts, Picture, Table, Text, first, study_figure, study_table
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, p_value, series


@study_table
def shares_and_repeats(study: Study) -> Parts:
    """The one analysis that every game allows, so it speaks for a study in which some game has no moves."""
    study.require_untuned()
    rows = habits.shares_and_repeats(study)
    caption = (
        "How often each action is chosen, and a choice repeated, beside Nash play. The difference and its interval "
        "are in percentage points. Holm's correction allows for the number of rows."
    )
    yield Table(rows, study.basis, caption, shown=_shares_layout)
    is_finding = rows["p_holm"].notna().any() and not has_moves_throughout(study)
    yield Text(_shares_verdict(study, rows), finding="result" if is_finding else None)


def _shares_layout(table: pd.DataFrame) -> pd.DataFrame:
    named = {"Treatment": treatments(table)} if treatments(table).nunique() > 1 else {}
    return pd.DataFrame(
        {
            **named,
            "Share of": table["action"].where(table["measure"] == "share", "repeated choices"),
            "Observed": table["observed"].map(percent),
            "Nash play": table["nash"].map(percent),
            "Difference": table["difference"].map(points),
            "95% interval": interval(table["low"], table["high"], points),
            "Holm p": table["p_holm"].map(p_value),
        }
    )


def _shares_verdict(study: Study, table: pd.DataFrame) -> str:
    if table["p_holm"].isna().all():
        return "Shares and repeats cannot be tested: there are too few players, or all play alike."
    found = table[table["p_holm"] < LEVEL]
    if found.empty:
        return "No action's share, nor the share of repeated choices, differs clearly from Nash play."
    (name, rows), *others = found.groupby(treatments(found), sort=False)
    differences = series(
        (f"choose {row.action}" if row.measure == "share" else "repeat their last choice")
        + f" in {row.observed:.1%} of periods (Nash play: {row.nash:.1%})"
        for row in rows.itertuples()
    )
    who = whose(study, "players")
    subject = f"In “{name}”, {who}" if treatments(table).nunique() > 1 else who.capitalize()
    rest = f" There are differences in {counted(len(others), 'more treatment')}." * bool(others)
    return f"{subject} differ significantly from Nash play: they {differences}.{rest}"


@study_table
def responses(study: Study) -> Parts:
    study.require_untuned()
    caption = "How many times each move followed each outcome, over all players."
    yield Table(counts.responses(study), study.basis, caption, shown=_responses_layout)


def _responses_layout(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.iloc[:: len(MOVES)].reset_index(drop=True)
    cells = [f"{row.count:,} ({row.share:.1%})" if pd.notna(row.share) else "0" for row in table.itertuples()]
    moves = {move.capitalize(): cells[k :: len(MOVES)] for k, move in enumerate(MOVES)}
    named = {"Treatment": treatments(rows)} if len(rows) > len(OUTCOMES) else {}
    return pd.DataFrame({**named, "After a": rows["outcome"], **moves})


@study_table
def response_totals(study: Study) -> Parts:
    study.require_untuned()
    rows = sequential_effects.totals(study)
    yield Table(rows, study.basis)
    if some := games_left_out(study):
        yield Text(some, "That holds for the rest of this chapter.")
    yield Text(*(_mean_shares(str(factor), own) for factor, own in rows.dropna().groupby("factor")))


def _mean_shares(factor: str, rows: pd.DataFrame) -> str:
    shares = series(
        f"{'a ' * (factor == 'outcome')}{row['level']} in {row['share']:.1%}"
        + " of periods" * (position == 0)
        + (f" (Nash play: {row['nash']:.1%})" if "nash" in row else "")
        for position, (_, row) in enumerate(rows.iterrows())
    )
    if factor == "item":
        return f"The average player chooses {shares}."
    return f"She gets {shares}." + " Nash play's outcomes are against the same opponents." * ("nash" in rows)


@study_table
def move_shares(study: Study) -> Parts:
    study.require_untuned()
    yield Table(sequential_effects.move_shares(study), study.basis)


@study_figure
def figure_moves(study: Study) -> Parts:
    from rpslab.plots.moves import draw_moves

    shares = first(Table, move_shares.parts(study))
    caption = (
        "The moves (a), and how often the average player makes each (b to d), with 95% intervals that treat players "
        f"as independent. The {'diamonds are' if 'nash' in shares.rows else 'dotted line is'} Nash play."
    )
    yield Picture(draw_moves(shares.rows), study.basis, caption, numbers=shares.rows)
    yield shares


@study_table
def anovas(study: Study) -> Parts:
    study.require_untuned()
    rows = sequential_effects.anovas(study)
    caption = (
        "Repeated-measures analyses of variance. “Item × move” asks whether the move depends on the last item, and "
        "“item totals” whether some items are commoner. Partial η² is the share of the variation that a term explains."
    )
    yield Table(rows, study.basis, caption if rows["f"].notna().any() else "", shown=_anova_layout)
    yield Text(*_anova_remarks(study, rows))


def _scales_side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    raw, arcsine = (table[table["scale"] == scale].reset_index(drop=True) for scale in ("raw", "arcsine"))
    return raw.join(arcsine.add_prefix("arcsine_"))


def _terms(rows: pd.DataFrame) -> pd.Series:
    """Item and outcome are terms of two ANOVAs each, so the one-way tests get names of their own."""
    names = rows["term"].str.replace(" x ", " × ")
    return names.mask(rows["analysis"].isin(["items", "outcomes"]), names + " totals")


def _anova_layout(table: pd.DataFrame) -> pd.DataFrame:
    """The terms that could be tested."""
    rows = _scales_side_by_side(table).dropna(subset="f")
    freedom = zip(rows["df1"], rows["df2"], strict=True)
    return pd.DataFrame(
        {
            "Term": _terms(rows),
            "F": rows["f"].map(decimals(2)),
            "df": [f"{effect},\N{NO-BREAK SPACE}{error}" for effect, error in freedom],
            "Partial η²": rows["partial_eta_squared"].map(decimals(3)),
            "Plain p": rows["p"].map(p_value),
            "Corrected p": rows["p_corrected"].map(p_value),
            "Arcsine p": rows["arcsine_p"].map(p_value),
            "Strict p": rows["p_strict"].map(p_value),
        }
    ).drop(columns=["Arcsine p"] * bool((table["note"] == UNEQUAL_SHARES).any()))


def _anova_remarks(study: Study, table: pd.DataFrame) -> list[str]:
    """Who was left out, what could not be tested, and where the other tests disagree with the plain one."""
    rows, remarks = _scales_side_by_side(table), []
    if (table["note"] == UNEQUAL_SHARES).any():
        remarks.append(
            "Where the equilibrium's shares are unequal, even a Nash player's move depends on the last period. So "
            "each test is of the players' shares less those that Nash players would have in their place. Such a "
            "difference has no arcsine."
        )
    subjects = {"first order": "moves after items", "second order": "moves after moves"}
    for analysis, left_out in rows.groupby("analysis", sort=False)["left_out"].first().items():
        if left_out:
            remarks.append(
                f"The analysis of {subjects.get(str(analysis), analysis)} leaves out {people(study, left_out)} who "
                "never met one of its cases."
            )
    if (rows["left_out"] > rows["players"] / 4).any():
        remarks.append(
            "That is many, and those who remain varied their play most, which biases all but the strict tests."
        )
    for note, untested in rows[~rows["note"].isin(["", FIXED_BY_DESIGN])].groupby("note"):
        remarks.append(f"For {series(_terms(untested))}, the term is {note}.")
    changes = []
    for column, test in (("p_strict", "the strict test"), ("arcsine_p", "the arcsine")):
        both = rows.dropna(subset=["p", column])
        if len(both):
            changed = _terms(both[(both["p"] < LEVEL) != (both[column] < LEVEL)])
            changes.append(f"{test} changes the verdict on {series(changed) or 'no term'}")
    if changes:
        remarks.append(f"At the 5% level, and against the plain test, {'; '.join(changes)}.")
    return remarks


@study_table
def contrasts(study: Study) -> Parts:
    study.require_untuned()
    rows = sequential_effects.contrasts(study)
    if rows["p"].isna().all():
        yield Table(rows, study.basis)
        yield Text("No two moves can be compared: that needs two players who differ, and who met every case.")
        return
    caption = (
        "How much commoner one move is than another, in percentage points, with the p-value of each test. The CSV "
        "file also compares each move across items, outcomes and previous moves."
    )
    caption += " Nash play's difference is taken off each." * bool((rows["scale"] == "raw").all())
    yield Table(rows, study.basis, caption, shown=_contrasts_layout)


def _contrasts_layout(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's comparisons: of two moves after one item, outcome or move."""
    rows = _scales_side_by_side(table[table["compares"] == "moves"]).dropna(subset="difference")
    return pd.DataFrame(
        {
            "After": rows["within"],
            "Moves": (rows["first"] + " − " + rows["second"]).str.replace("grade", ""),
            "Difference": rows["difference"].map(points),
            "Holm, strict": rows["p_strict"].map(p_value),
            "Holm": rows["p_holm"].map(p_value),
            "Tukey": rows["p_tukey"].map(p_value),
            "Holm, arcsine": rows["arcsine_p_holm"].map(p_value),
            "Tukey, arcsine": rows["arcsine_p_tukey"].map(p_value),
        }
    ).drop(columns=["Holm, arcsine", "Tukey, arcsine"] * bool((table["scale"] == "raw").all()))
