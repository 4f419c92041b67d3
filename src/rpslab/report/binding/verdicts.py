"""The scorecard's chapter."""

import json
from dataclasses import fields

import pandas as pd

from rpslab.errors import NotebookFailed
from rpslab.papers.scorecard import Check, Kind, Verdict
from rpslab.report.binding.chapters import BoundChapter, Medium, table_block
from rpslab.report.binding.entry_list import Selections, entry_list
from rpslab.report.tables import as_markdown
from rpslab.report.text import escape
from rpslab.words import counted

MEANINGS: dict[Verdict, str] = {
    "reproduced": "follows from the definitions, from other printed numbers or from people's sessions",
    "consistent": "simulated sessions that were built to match give it, so it can be true along with the rest; "
    "that is no evidence that it is",
    "holds-in-part": "a claim of which one part is borne out and another is not",
    "remark": "we find something else, for a reason that implies no error",
    "not-met": "the search for matching sessions missed it, which proves nothing",
    "differs": "people's sessions give something else",
    "erratum": "a slip in our copy, shown to contradict the source's own definitions or numbers",
    "needs-raw-data": "only sessions that we do not have could decide",
}
KINDS: dict[Kind, str] = {
    "number": "numbers",
    "star": "stars",
    "claim": "verbal claims",
    "absent-star": "absent stars",
    "design": "design and row counts",
}
#: Matches that are too easy to count with the rest, and what each is counted as if it fails.
EASY: dict[Kind, Kind] = {"absent-star": "star", "design": "number"}
DOUBTS = ("erratum", "differs", "not-met", "holds-in-part", "remark")
INTRODUCTION = """
# Scorecard {#scorecard}

Each printed number, significance star and verbal claim has one of the verdicts that the first page defines. A number
agrees with ours if it is within half its last printed digit, plus the rounding of the inputs carried through the
computation. Easy matches are counted apart: a star that is absent, a constant of the design, a count
of a table's rows. We worked from text extractions without figures, so what we call a slip may not be in the published
version. `scorecard.csv` has every entry, and so does the HTML report, where they can be searched.
"""


def gather_checks(chapters: list[BoundChapter]) -> pd.DataFrame:
    rows = [
        row | {"notebook": chapter.name}
        for chapter in chapters
        for item in chapter.of_kind("checks")
        for row in json.loads(item["rows"])
    ]
    checks = pd.DataFrame(rows, columns=[*(field.name for field in fields(Check)), "notebook"])
    for repeated in checks["id"][checks["id"].duplicated()]:
        raise NotebookFailed(f"Two checks have the id {repeated!r}. Give each its own.")
    ranges = {
        row["id"]: row
        for chapter in chapters
        for item in chapter.of_kind("ranges")
        for row in json.loads(item["rows"])
    }
    for end in ("low", "high"):
        checks[f"predicted_{end}"] = (
            checks["id"].map({id: row[end] for id, row in ranges.items()}).astype(float)
        )
    return checks


def name_of(verdict: str) -> str:
    return verdict.replace("-", " ").capitalize()


def tally(checks: pd.DataFrame, by: str) -> pd.DataFrame:
    """Verdicts for each value of `by` and each kind of entry. Rows that share a cause count once."""
    once = checks[(checks["cause"] == "") | ~checks.duplicated(["cause", "verdict"])]
    rows = [
        once[by].astype(pd.CategoricalDtype(once[by].unique())).rename(by.capitalize()),
        once["kind"].map(KINDS).astype(pd.CategoricalDtype(list(KINDS.values()))).rename("Entries"),
    ]
    table = pd.concat([*rows, pd.get_dummies(once["verdict"])], axis=1)
    counts = table.groupby([each.name for each in rows], observed=True).sum()
    counts = counts[[verdict for verdict in MEANINGS if verdict in counts]].rename(columns=name_of)
    return counts.reset_index().astype(dict.fromkeys(counts.index.names, str))


def with_doubts_in_full(checks: pd.DataFrame) -> pd.DataFrame:
    """An absent star or a design constant that is in doubt counts like any star or number."""
    agrees = checks["verdict"].isin(["reproduced", "consistent"])
    return checks.assign(kind=checks["kind"].where(agrees, checks["kind"].replace(EASY)))


def as_tally(table: str) -> str:
    """Marked so that a narrow screen turns the verdicts' names and shows every count."""
    return f"::: tally\n{table}\n:::"


def scorecard_chapter(
    checks: pd.DataFrame, number: int, medium: Medium, selections: Selections, files: str, said: str
) -> str:
    """It lists every doubt, except those whose cause the chapters have `said`."""
    caption = (
        f"**Table {number}.1.** All verdicts. A slip or a remark counts once, however many entries show it."
    )
    if medium == "html":
        caption += f" [[CSV]({files}scorecard.csv).]{{.source}}"
    blocks = [INTRODUCTION, as_tally(table_block("verdicts", caption, as_markdown(by_paper(checks))))]
    unsaid = checks[[not cause or escape(cause) not in said for cause in checks["cause"]]]
    for paper, own in unsaid.groupby("paper", sort=False):
        for verdict in DOUBTS:
            if len(rows := own[own["verdict"] == verdict]):
                shared = rows.groupby(rows["cause"].where(rows["cause"] != "", rows["id"]), sort=False)
                entries = "\n".join(_entry(same) for _, same in shared)
                blocks += [f"**{escape(paper)}: {name_of(verdict).lower()}**", entries]
    if medium == "html":
        blocks += ["## Every entry {#every-entry}", entry_list(checks, selections, KINDS)]
    return "\n\n".join(blocks)


def by_paper(checks: pd.DataFrame) -> pd.DataFrame:
    table = tally(with_doubts_in_full(checks), "paper")
    return table.assign(Paper=table["Paper"].mask(table["Paper"].duplicated(), ""))


def _entry(rows: pd.DataFrame) -> str:
    """One item for rows that share a cause. A cause already says what was printed, and where."""
    row = rows.iloc[0]
    source = f"*({counted(len(rows), 'entry', 'entries')}; basis: {row['basis']})*"
    if row["cause"]:
        return f"- {escape(row['cause'])} {escape(row['note'].removeprefix(row['cause']))} {source}"
    computed = "nothing" if pd.isna(row["computed"]) else row["computed"]
    computed = f"{computed:.5g}" if isinstance(computed, float) else computed
    claim = row["claim"][:1].upper() + row["claim"][1:].rstrip(".")
    return (
        f"- {escape(row['place'])}: {escape(claim)}. Printed: {escape(row['published'])}. "
        f"Found: {escape(computed)}. {escape(row['note'])} {source}"
    )
