import json
import re
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.papers.scorecard import Source
from rpslab.report import atlas
from rpslab.report.atlas import VERDICTS, Atlas, Part, scored, untested, verdict_of
from rpslab.report.binding.entries import tally_entries
from rpslab.report.fingerprints import bibliographies
from rpslab.report.manifest import read_manifest

MANIFEST = read_manifest(Path(__file__).parents[2] / "notebooks/atlas")


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        (["held", "held"], "holds"),
        (["held", "not tested"], "so-far"),
        (["held", "not held"], "partly"),
        (["held", "undecided"], "partly"),
        (["held", "not held", "not tested"], "partly"),
        (["not held", "undecided", "not tested"], "fails"),
        (["undecided", "not tested"], "undecided"),
        (["not tested"], "unchecked"),
    ],
)
def test_a_verdict_follows_from_its_parts(statuses, verdict):
    assert verdict_of([Part("claim", status, "") for status in statuses]) == verdict


def judged(size, *parts, entry="Entry"):
    chapter = Mock()
    Atlas(chapter, size).judge(entry, *parts)
    said = " ".join(call.args[0] for call in chapter.say.call_args_list)
    return said, chapter.finding.call_args.args, list(chapter.parts.call_args.args[0])


@pytest.mark.parametrize("size", ["full", "small"])
def test_the_entry_the_first_page_and_the_table_all_say_what_held_and_what_did_not(size):
    said, (heading, finding), rows = judged(
        size,
        atlas.tested("on a small lattice", False, "In {share:.1%} of runs.", share=0.125),
        atlas.tested("on a large one", True, ""),
        atlas.tested("on a ring", None, ""),
        untested("in nature", "No data."),
    )
    assert (
        heading == "partly" and "claim holds in part" in said and "**Not held:** on a small lattice" in said
    )
    assert (
        "*Held:* on a large one. *Not held:* on a small lattice. *Undecided:* on a ring. *Not tested:* in nature."
        in finding
    )
    assert [row["status"] for row in rows] == ["not held", "held", "undecided", "not tested"]
    assert rows[0]["evidence"] == "In 12.5% of runs." and rows[0]["size"] == size
    assert ("do not rely" in said) == ("unreliable" in finding) == (size == "small")


@pytest.mark.parametrize(
    ("computed", "basis", "status", "word"),
    [
        (0.029, "real", "held", "Reproduced"),
        (0.027, "real", "not held", "Differs"),
        (0.029, "stand-in", "not tested", "Needs raw data"),
    ],
)
def test_a_part_from_the_scorecard_keeps_the_scorecards_word(computed, basis, status, word):
    check = Source("Paper", "Abstract").number("f", "frequency", "0.029", computed, basis)
    said, (_, finding), (row,) = judged("full", scored("they turn", check))
    assert (row["status"], row["scorecard"]) == (status, check.verdict)
    assert f"**{word}:** they turn" in said and f"*{word}:* they turn" in finding


def test_the_tally_counts_an_entry_once_and_each_of_its_parts():
    results = {"A": [True, False, False], "B": [True], "C": [None, True]}
    rows = [
        row
        for entry, held in results.items()
        for row in judged("full", *(atlas.tested("claim", each, "") for each in held), entry=entry)[2]
    ]
    assert tally_entries(pd.DataFrame(rows)).to_numpy().tolist() == [
        ["Claim holds", 1, 1, 0, 0, 0],
        ["Claim holds in part", 2, 2, 2, 1, 0],
    ]


def test_every_verdict_has_a_heading_on_the_first_page():
    assert list(MANIFEST.headings) == list(VERDICTS)


def test_each_of_the_twenty_entries_cites_its_own_source_in_the_bibliography():
    known = re.findall(
        r"@\w+\{(\w+),", "".join(file.read_text("utf-8") for file in bibliographies(MANIFEST.folder))
    )
    cells = [
        "".join(cell["source"])
        for notebook in MANIFEST.notebooks
        for cell in json.loads(notebook.path.read_bytes())["cells"]
    ]
    cited = {
        re.search(r'\*\*Source\.\*\* <cite data-cite="(\w+)">', cell)[1]
        for cell in cells
        if cell.startswith("## ")
    }
    assert len(cited) == 20 and cited <= set(known)


def test_an_unknown_size_is_refused():
    with pytest.raises(InputError, match="size"):
        Atlas(Mock(), "tiny")
