from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

import pandas as pd
import pytest

from rpslab.papers.scorecard import Kind, Source, Verdict
from rpslab.report.binding.first_page import Document, first_page
from rpslab.report.binding.verdicts import KINDS, MEANINGS, by_paper, scorecard_chapter, tally

SOURCE = Source("Paper", "Table 1")
RIGHT = SOURCE.number("right", "A mean", "1", 1, "theory")
WRONG = SOURCE.number("wrong", "A size", "1", 2, "theory").because("One slip.")


def test_every_verdict_and_kind_is_explained():
    assert (tuple(MEANINGS), tuple(KINDS)) == (get_args(Verdict), get_args(Kind))


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_slip_counts_once_however_many_rows_show_it(rows):
    checks = pd.DataFrame([replace(WRONG, id=f"wrong-{row}") for row in range(rows)])
    assert tally(checks, "paper").to_dict("records") == [
        {"Paper": "Paper", "Entries": "numbers", "Erratum": 1}
    ]
    assert scorecard_chapter(checks, 1, "pdf", {}, "", "").count("One slip") == 1


def test_the_first_page_counts_an_easy_match_only_if_it_is_in_doubt():
    checks = [
        RIGHT,
        replace(RIGHT, kind="design"),
        replace(RIGHT, kind="absent-star"),
        replace(WRONG, kind="design"),
    ]
    build = SimpleNamespace(subject=None, manifest=SimpleNamespace(introduction="", headings={}))
    page, _ = first_page(build, Document("report", "", "", []), pd.DataFrame(checks), "pdf", "")
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in page.splitlines() if "|" in line
    )
    assert (header[2:], rows) == (["Reproduced", "Erratum"], [["Paper", "numbers", "1", "1"]])
    assert MEANINGS["erratum"] in page and MEANINGS["differs"] not in page


def test_the_scorecard_counts_a_doubt_where_the_first_page_does():
    checks = pd.DataFrame([RIGHT, replace(RIGHT, kind="design"), replace(WRONG, kind="design")])
    assert by_paper(checks)[["Entries", "Reproduced", "Erratum"]].to_numpy().tolist() == [
        ["numbers", 1, 1],
        ["design and row counts", 1, 0],
    ]
