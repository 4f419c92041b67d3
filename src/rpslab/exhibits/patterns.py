"""Which patterns of Dyson et al. (2016) show in a study, and their account of the bias to Rock."""

from collections.abc import Iterator

import pandas as pd

from rpslab.analysis.individuals import carry_over as claims
from rpslab.analysis.individuals.cyclic_games import (
    Requirement,
    games_left_out,
    has_moves_throughout,
    in_cycle,
    require_moves,
    require_rock,
)
from rpslab.analysis.individuals.responses import pooled_counts, shares
from rpslab.exhibits.formats import MOST_NAMED, interval, points, treatments, whose
from rpslab.game import MOVES, OUTCOMES
from rpslab.report.exhibit import Parts, Table, Text, exhibit, first, study_table
from rpslab.report.text import Markdown
from rpslab.stats.means import LEVEL
from rpslab.study import Study
from rpslab.words import counted, p_value, series

WHY_ROCK = Markdown(
    "## Why Rock?\n\nIn Dyson et al., the favoured moves all give Rock after the opponent's Scissors, which "
    "they suggest might explain a bias to Rock. But those moves amount to one rule, to beat the opponent's last item, "
    "and that favours no item. The account needs a *special* reply: Rock must follow Scissors more often than this "
    "rule and a general taste for Rock imply."
)


@study_table
def rock_account(study: Study) -> Parts:
    study.require_untuned()
    caption = "The strict tests behind that account. Estimates and intervals are in percentage points."
    yield Table(claims.rock_account(study), study.basis, caption, shown=_rock_layout)


def _rock_layout(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Share of": table["claim"],
            "Estimate": table["estimate"].map(points),
            "95% interval": interval(table["low"], table["high"], points),
            "Holm p": table["p_holm"].map(p_value),
        }
    )


@study_table
def rock_account_by_treatment(study: Study) -> Parts:
    study.require_untuned()
    yield Table(claims.rock_account_by_treatment(study), study.basis)


@exhibit
def why_rock(study: Study) -> Parts:
    """What `rock_account` says, then each treatment that shows something which the pooled tests do not."""
    pooled = first(Table, rock_account.parts(study)).rows
    yield Text(WHY_ROCK)
    if not _has_several_treatments(study, require_rock):
        yield Text(_rock_verdict(pooled), games_left_out(study, require_rock))
        return
    yield Text("With treatments pooled:", _rock_verdict(pooled), games_left_out(study, require_rock))
    yield (singly := first(Table, rock_account_by_treatment.parts(study)))
    overall = _signs(pooled)
    for name, rows in singly.rows.groupby(treatments(singly.rows), sort=False):
        if any(sign and sign != overall[test] for test, sign in _signs(rows).items()):
            yield Text(f"In the treatment {name}:", _rock_verdict(rows))


def _has_several_treatments(study: Study, requirement: Requirement) -> bool:
    return treatments(in_cycle(study, requirement).labels).nunique() > 1


def _signs(tests: pd.DataFrame) -> dict[str, int | None]:
    """Each test's significant direction: 1, -1, 0 for neither, or None if it could not be made."""
    return {
        row.test: None if pd.isna(row.p_holm) else int(row.p_holm < LEVEL) * (1 if row.estimate > 0 else -1)
        for row in tests.itertuples()
    }


def _rock_verdict(table: pd.DataFrame) -> str:
    sign = _signs(table)
    third = "a third of the time" if "a third" in table["claim"].iloc[0] else "in Nash play"
    if all(each is None for each in sign.values()):
        return "The account cannot be tested: there are too few players or periods, or all play alike."
    observation = {
        1: "Rock does follow the opponent's Scissors.",
        -1: "Rock is significantly rarer after the opponent's Scissors than after the other items.",
        0: "Rock is not detectably commoner or rarer after the opponent's Scissors.",
        None: "Whether Rock follows the opponent's Scissors cannot be tested.",
    }[sign["after_scissors"]]
    rule = {
        1: "Players tend to beat the opponent's last item, averaged over all three.",
        -1: "Players beat the opponent's last item significantly less often than chance.",
        0: "Players beat the opponent's last item neither clearly more nor clearly less often than chance.",
        None: "Whether players tend to beat the opponent's last item cannot be tested.",
    }[sign["symmetric"]]
    if sign["bias"] != 1:
        account = {
            -1: f"Rock is played less than {third}, so there is no bias to Rock to explain.",
            0: "There is no clear bias to Rock for the account to explain.",
            None: "Whether there is a bias to Rock cannot be tested.",
        }[sign["bias"]]
    elif sign["special"] != 1:
        account = {
            -1: "There is a bias to Rock, but the reply to Scissors works against it.",
            0: "There is a bias to Rock, but no sign that a special reply to Scissors is what makes it.",
            None: "There is a bias to Rock, but whether a special reply to Scissors makes it cannot be tested.",
        }[sign["special"]]
    else:
        account = {
            1: "A special reply to Scissors explains part of the bias to Rock: it shows in other periods too.",
            -1: "A special reply to Scissors can explain the bias to Rock: after other items, Rock is avoided.",
            0: "A special reply to Scissors can explain the bias to Rock, which is not detected after other items.",
            None: "A special reply to Scissors explains at least part of the bias to Rock.",
        }[sign["elsewhere"]]
    return f"{observation} {rule} {account}"


@study_table
def carry_over(study: Study) -> Parts:
    study.require_untuned()
    rows = claims.carry_over(study)
    caption = (
        "The patterns of Dyson et al. An estimate is in percentage points, and positive in their direction."
    )
    yield Table(rows, study.basis, caption, shown=_patterns_layout)
    is_finding = rows["p_holm"].notna().any() and has_moves_throughout(study)
    yield Text(_stays(study), _tally(study, rows), finding="result" if is_finding else None)
    yield Text(_dependence(study), *_own_results(study, rows))


def _patterns_layout(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Pattern": table["claim"],
            "In Dyson et al.": table["in_dyson"],
            "Estimate": table["estimate"].map(points),
            "Holm p": table["p_holm"].map(p_value),
            "Verdict": table["verdict"],
        }
    )


def _stays(study: Study) -> str:
    if not study.has_opponents:
        return ""
    stays = dict(zip(OUTCOMES, shares(pooled_counts(study))[:, MOVES.index("stay")], strict=True))
    if pd.isna(stays["win"] + stays["loss"]):
        return ""
    return (
        f"{whose(study, 'players').capitalize()} repeated their choice after {stays['win']:.0%} of wins and "
        f"{stays['loss']:.0%} of losses."
    )


def _tally(study: Study, table: pd.DataFrame) -> str:
    counts = table["verdict"].value_counts()
    wordings = {
        "carries over": ("carries over", "carry over"),
        "reversed": ("is reversed", "are reversed"),
        claims.IN_SOME: ("has its own result in some treatments", "have their own result in some treatments"),
        "not detected": ("is not detected", "are not detected"),
        "not testable": ("cannot be tested", "cannot be tested"),
    }
    tally = series(counted(counts[each], *words) for each, words in wordings.items() if each in counts)
    if set(counts.index) == {"not detected"}:
        tally = "none is detected"
    among = "" if study.basis == "real" else " among simulated players"
    return f"Of {len(table)} patterns of play that Dyson et al. describe, {tally}{among}."


def _own_results(study: Study, pooled: pd.DataFrame) -> Iterator[str]:
    """For each pattern that pooling would misreport, where it was found."""
    for claim in pooled.loc[pooled["verdict"] == claims.IN_SOME, "claim"]:
        singly = claims.carry_over_by_treatment(study)
        rows = singly[singly["claim"] == claim]
        found = [
            f"{words} in {series((f'“{name}”' for name in names), MOST_NAMED)}"
            for verdict, words in (("carries over", "carries over"), ("reversed", "is reversed"))
            if len(names := treatments(rows[rows["verdict"] == verdict]))
        ]
        yield f"“{claim}” {', and '.join(found)}."


@study_table
def carry_over_by_treatment(study: Study) -> Parts:
    study.require_untuned()
    rows = claims.carry_over_by_treatment(study)
    if (rows["p_holm"] < LEVEL).any():
        caption = "The patterns that are significant in single treatments, in percentage points."
        yield Table(rows, study.basis, caption, shown=_significant_layout)
    else:
        yield Table(rows, study.basis)
        yield Text("No pattern is significant in a single treatment.")


@exhibit
def single_treatments(study: Study) -> Parts:
    """`carry_over_by_treatment`, or nothing at all if there is one treatment."""
    study.require_untuned()
    if _has_several_treatments(study, require_moves):
        yield from carry_over_by_treatment.parts(study)


def _significant_layout(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["p_holm"] < LEVEL].sort_values("claim", kind="stable")
    shown = _patterns_layout(table).drop(columns="In Dyson et al.")
    shown.insert(1, "Treatment", treatments(table))
    return shown


def _dependence(study: Study) -> str:
    """What the strict tests count as independent here."""
    sessions = study.labels["session"].nunique()
    if sessions == study.headcount:
        return "Each player has a session of her own, so the players are independent."
    if sessions == 1:
        return (
            "There is one session, so even the strict tests must treat its players as independent. "
            "Players who meet are not, and these p-values may be too small."
        )
    by_treatment = study.labels.groupby(study.treatment_columns, dropna=False)["session"].nunique()
    lone = " A treatment with one session can only be tested on its players, whose p-values may be too small."
    return f"The tests rest on {sessions:,} sessions." + lone * bool((by_treatment == 1).any())
