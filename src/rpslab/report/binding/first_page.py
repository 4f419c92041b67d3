"""The first page: what the report rests on, and what it found."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rpslab.basis import MATCHED_NOTE
from rpslab.report.binding.chapters import BoundChapter, Medium
from rpslab.report.binding.entries import gather_parts, tally_entries
from rpslab.report.binding.entry_list import Selections
from rpslab.report.binding.verdicts import (
    EASY,
    KINDS,
    MEANINGS,
    as_tally,
    name_of,
    tally,
    with_doubts_in_full,
)
from rpslab.report.build import Build
from rpslab.report.tables import as_markdown
from rpslab.report.text import Markdown, unescape

LinkToRows = Callable[[object, Iterable[str]], str]
ORIGINAL = (
    "The study file declares these sessions to be the original data of @hoffman2015, so every printed number is "
    "judged against them. The declaration is the file's author's: this report cannot confirm it."
)
SIMULATED = "**These sessions are simulated. Nothing in this report is evidence about people.**"
REAL = (
    "These sessions are analysed with the methods of @hoffman2015 and related work. Each caption says whether it "
    "rests on the sessions or on theory and simulation."
)


@dataclass(frozen=True)
class Document:
    name: str
    title: str
    introduction: str
    chapters: list[BoundChapter]
    #: How many of each chapter's findings its first page has; None for all.
    most_findings: int | None = None

    @property
    def kept(self) -> list[BoundChapter]:
        return [chapter for chapter in self.chapters if not chapter.reasons_left_out]


def first_page(
    build: Build, document: Document, checks: pd.DataFrame, medium: Medium, files: str
) -> tuple[str, Selections]:
    """The page, and the sets of the scorecard's rows that it links to. Only HTML lists those rows."""
    selections: Selections = {}

    def link_to_rows(text: object, ids: Iterable[str]) -> str:
        anchor = f"rows-{len(selections) + 1}"
        selections[anchor] = list(ids)
        return Markdown(f"[{text}](#{anchor})")

    link = link_to_rows if medium == "html" else None
    chapters = document.kept
    opening = [text for chapter in chapters if (text := chapter.markdown(medium, files, opening=True))]
    blocks = [_introduction(build, document), *opening]
    if len(parts := gather_parts(chapters)):
        blocks.append(as_tally(as_markdown(tally_entries(parts))))
    findings: dict[str, list[str]] = {kind: [] for kind in build.manifest.headings}
    has_abstract = opening and build.subject is None
    for chapter in [] if has_abstract else chapters:
        for item in chapter.of_kind("finding")[: document.most_findings]:
            pointer = _pointer(item, chapter, checks, link)
            findings.setdefault(item["heading"], []).append(f"- {' '.join(item['text'].split())} {pointer}")
    for kind, sentences in findings.items():
        if sentences:
            heading = build.manifest.headings.get(kind, kind.capitalize())
            blocks += [f"## {heading} {{.unnumbered .unlisted}}", "\n".join(sentences)]
    if len(checks):
        blocks += _verdicts(checks, link)
    if build.subject and build.subject.basis == "real" and not build.subject.original:
        blocks.append(REAL)
    return "\n\n".join(["::: {#summary}", *blocks, *_left_out(document), ":::"]), selections


def _left_out(document: Document) -> list[str]:
    """One line for each reason."""
    titles: dict[str, list[str]] = {}
    for chapter in document.chapters:
        for reason in chapter.reasons_left_out[:1]:
            titles.setdefault(reason, []).append(f"“{chapter.title}”")
    return [f"*Left out:* {' '.join(own)} {reason}" for reason, own in titles.items()]


def _pointer(
    finding: dict[str, Any], chapter: BoundChapter, checks: pd.DataFrame, link: LinkToRows | None
) -> str:
    """A slip leads to the rows that show it. Another finding leads to its evidence, and to its cell's checks."""
    # With a title, the link keeps its words where others would get the exhibit's label.
    evidence = (
        f"[ch.\u00a0{chapter.number}](#{finding.get('evidence') or f'chapter-{chapter.name}'} 'The evidence')"
    )
    if link is None or checks.empty:
        return f"({evidence})"
    said = unescape(finding["text"])
    causes = [cause for cause in checks["cause"].unique() if cause and " ".join(cause.split()) in said]
    if causes:
        return f"({link('scorecard', checks['id'][checks['cause'].isin(causes)])})"
    judged = [
        row["id"]
        for item in chapter.of_kind("checks")
        if item["cell"] == finding["cell"]
        for row in json.loads(item["rows"])
    ]
    return f"({evidence}, {link('scorecard', judged)})" if judged else f"({evidence})"


def _verdicts(checks: pd.DataFrame, link: LinkToRows | None) -> list[str]:
    counted_as = with_doubts_in_full(checks)
    if (kept := counted_as[~counted_as["kind"].isin(EASY)]).empty:
        return []
    table = tally(kept, "paper")
    if link:
        groups = kept.groupby(["paper", kept["kind"].map(KINDS), kept["verdict"].map(name_of)])["id"]
        for verdict in table.columns[2:]:
            counts = [
                link(count, groups.get_group((paper, kind, verdict))) if count else "0"
                for paper, kind, count in table[["Paper", "Entries", verdict]].itertuples(index=False)
            ]
            table[verdict] = pd.Series(counts, dtype=object)  # a column of strings would forget Markdown
    table["Paper"] = table["Paper"].mask(table["Paper"].duplicated(), "")
    meanings = [
        f"**{name_of(verdict)}**: {meaning}."
        for verdict, meaning in MEANINGS.items()
        if name_of(verdict) in table
    ]
    counting = (
        "A slip or a remark counts once, however many entries show it. Absent stars, design constants and row counts "
        "that agree are left to the [scorecard](#scorecard)."
    )
    return [as_tally(as_markdown(table)), " ".join([*meanings, counting])]


def _introduction(build: Build, document: Document) -> str:
    if build.subject is None:
        return document.introduction
    if build.subject.built_to_match:
        return f"**{MATCHED_NOTE}** The chapters that fit models or add tests of our own are left out."
    if build.subject.basis == "stand-in":
        return SIMULATED
    return ORIGINAL * build.subject.original
