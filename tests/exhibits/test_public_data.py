"""The chapters that read the public data: with it, and without."""

import pandas as pd
import pytest

import rpslab
from rpslab.sessions.public import wang_as_distributed


@pytest.fixture
def no_public_data(monkeypatch, tmp_path):
    monkeypatch.setenv("RPSLAB_DATA", str(tmp_path))


@pytest.mark.slow
def test_public_data_chapter(run, public_data, tmp_path):
    report = run(None, ["09_public_data"])
    assert "As distributed" in report.text
    assert report.text.count("inferred") == 3
    assert "Zhijian Wang" in report.text and "Erik Brockbank" in report.text
    (finding,) = report.findings
    assert "All three marks" in finding["text"] and "12 percentage points more" in finding["text"]
    assert {f"wang_table_s{number}.csv" for number in range(1, 5)} <= {
        file.name for file in (tmp_path / "tables").iterdir()
    }
    marks = pd.read_csv(tmp_path / "tables/wang_marks.csv")
    assert list(marks["low"] > 0) == list(marks["p_jackknife"] < 0.05)


def test_the_files_own_labels_reverse_each_mark_and_remove_none(public_data):
    """The chapter says so."""
    mirrored = wang_as_distributed()
    for name in ("table_s2", "table_s3", "table_s4"):
        line = rpslab.table(mirrored, name).query("row == 1").iloc[-1]
        assert line["estimate"] < 0 and line["p_jackknife"] < 0.05


def test_public_data_chapter_without_the_data(run, no_public_data):
    report = run(None, ["09_public_data"])
    assert "make data" in report.text
    assert not report.findings


def test_without_the_data_simulated_learners_show_the_method_and_are_called_so(run, no_public_data):
    report = run(None, ["13_exploitability"])
    assert "They are not people" in report.text
    assert "simulated player" in report.findings[0]["text"]


@pytest.mark.slow
def test_other_papers_have_the_same_entries_with_and_without_the_data(
    run, public_data, monkeypatch, tmp_path
):
    judged = run(None, ["13a_other_papers"]).checks.set_index("id")
    monkeypatch.setenv("RPSLAB_DATA", str(tmp_path))
    waiting = run(None, ["13a_other_papers"], chain_players=4, chain_payoffs=[3]).checks.set_index("id")
    assert judged.index.is_unique and judged.index.equals(waiting.index)
    needs_people = judged["basis"] == "real"
    assert set(waiting["verdict"][needs_people]) == {"needs-raw-data"}
    pd.testing.assert_frame_equal(waiting[~needs_people], judged[~needs_people], check_dtype=False)
