"""The supplement's chapters: on the paper, on awkward designs, and with their parameters changed."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.errors import InputError, Unsupported
from rpslab.exhibits import distance, motion, nash, regressions, treatment_tests
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.learners import learner_sessions
from rpslab.papers.hoffman2015.stand_in import stand_in
from tests.chapters import assert_the_library_gives_the_same
from tests.designs import DESIGNS, GAME_DESIGNS, sticky, study_of

CHAPTERS = ("01_sessions", "02_nash", "03_distance", "04_dynamics", "06_regressions", "10_robust")
DEFINED = {name for topic in (distance, motion, nash, regressions, treatment_tests) for name in vars(topic)}
TABLES, FIGURES = DEFINED & set(rpslab.table_names()), DEFINED & set(rpslab.figure_names())


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_any_design_gets_the_librarys_tables_and_no_checks(design, run, tmp_path):
    study = DESIGNS[design]()
    report = run(study, CHAPTERS, choices=1)
    assert report.checks.empty
    assert {finding["heading"] for finding in report.findings} <= {"data", "result"}
    assert not re.search(r"\bnan\b|\binf\b|Printed|stand-in", report.text)
    assert_the_library_gives_the_same(study, tmp_path, TABLES)
    drawn = set(report.figures) & FIGURES
    for name in FIGURES - drawn:
        with pytest.raises(Unsupported):
            rpslab.figure(study, name)
    # The chapters have drawn the others with the same definitions, so one design is enough for the library's own.
    for name in drawn if design == "two sessions" else ():
        rpslab.figure(study, name).savefig(io.BytesIO(), dpi=30)
    assert bool(drawn) == (design != "computer")


@pytest.mark.slow
@pytest.mark.parametrize("design", GAME_DESIGNS)
def test_any_game_gets_the_librarys_tables_and_true_words(design, run, tmp_path):
    study = GAME_DESIGNS[design]()
    report = run(study, [name for name in CHAPTERS if name != "04_dynamics"], choices=1)
    assert not re.search(r"\bnan\b|\binf\b|N/3|a third|equal (shares|probability)|rock to paper", report.text)
    assert_the_library_gives_the_same(study, tmp_path, TABLES - {"flow"})
    assert (tmp_path / "tables/table_s2.csv").exists() == (design != "computer")


def cells(report, table):
    (body,) = (item["body"] for item in report.items if item.get("name") == table)
    return [line.replace("\\", "").replace("−", "-")[2:-2].split(" | ") for line in body.splitlines()[2:]]


@pytest.mark.slow
def test_the_paper_has_the_supplements_tables_in_its_layouts(run):
    report = run(None, ["03_distance", "06_regressions"], explore=True)
    assert not report.errors
    assert report.checks.empty
    assert "ackknife" not in report.text
    theirs = printed.as_printed("table_s1").set_index("feedback")[["l1", "l2", "likelihood"]]
    theirs["l1"] = theirs["l1"].str.replace(
        r"^2(\.9)?(?=\*?$)", lambda found: f"{float(found[0]):.2f}", regex=True
    )
    side_by_side = np.hstack([theirs.loc["frequency"], theirs.loc["payoff"]])
    assert [row[2:] for row in cells(report, "table_s1")] == [
        [cell.replace(".03.7", ".0337†") for cell in row] for row in side_by_side
    ]
    for table, rows in printed.as_printed("tables_s2_to_s4").groupby("table"):
        lines = []
        for _, row in rows.groupby("row"):
            lines += [list(own["estimate"]) for _, own in row.groupby("term", sort=False)]
            lines += [list(row["r2"][:6].replace(".001", ".01†"))] * (table == "s4")
            lines += [list(row["n"][:6].replace("5171", "5172†"))]
        assert [line[1:] for line in cells(report, f"table_{table}")] == lines


@pytest.mark.slow
def test_the_audit_judges_the_stand_in(run):
    report = run(None, ["17_audit"], runs=2000, calibration_studies=200)
    assert set(report.checks["basis"]) == {"theory", "printed", "stand-in"}
    assert report.checks["id"].is_unique
    (abstract,) = (item["text"] for item in report.items if item.get("opening"))
    assert "7 slips" in abstract
    tallied = sum(int(row[1]) for row in cells(report, "printed_numbers"))
    assert tallied == (report.checks["kind"] == "number").sum()


@pytest.mark.slow
def test_the_original_data_is_judged_beside_the_printed_values(run, tmp_path):
    original = replace(learner_sessions(), basis="real", original=True)
    report = run(original, ["03_distance", "06_regressions", "17_audit"], runs=2000, calibration_studies=200)
    assert set(report.checks["basis"]) == {"theory", "printed", "real"}
    assert "consistent" not in set(report.checks["verdict"])
    assert "Printed L1" in report.text
    sizes = [pd.read_csv(tmp_path / f"tables/{name}.csv")["n"][0] for name in ("table_s2", "table_s2_clean")]
    assert sizes == [6000, 5940]
    assert "stand-in" not in report.text.lower()


@pytest.mark.slow_except("l2")
@pytest.mark.parametrize("metric", ["l1", "l2", "likelihood"])
def test_everything_follows_the_metric(run, metric):
    """Groups at a = 1.1 all choose alike, and the others play Nash."""
    choices = np.random.default_rng(0).integers(3, size=(16, 40, 12))
    choices[:8, 1:] = choices[:8, 1:, :1]
    choices[:, 0] = np.arange(12) % 3
    study = study_of(choices, np.repeat([1.1, 4], 8))
    report, table = (
        run(study, ["03_distance"], metric=metric),
        rpslab.table(study, "table_s1").query("pooled"),
    )
    axes = report.figures["figure_4a"].axes[0]
    nash_mean = np.mean(rpslab.nash_interval(12, 1, metric))
    assert [bar.get_height() for bar in axes.patches] == pytest.approx([*table[metric], nash_mean])
    assert axes.lines[-1].get_ydata()[0] == pytest.approx(nash_mean)
    for name in ("figure_s1", "figure_s2"):
        assert metric in report.figures[name].axes[0].get_xlabel().lower()
    against_nash, between = (finding["text"].replace("\\", "") for finding in report.findings)
    assert "further from the centre than Nash players in 1 of the 2 treatments (a = 1.1)" in against_nash
    assert metric in against_nash.lower()
    assert "a = 1.1 is further out than a = 4" in between


def test_an_unknown_metric_is_refused_by_name():
    with pytest.raises(InputError, match="l1, l2"):
        distance.figure_4a(stand_in(), "l3")


def test_everything_follows_the_periods(run, tmp_path):
    choices = sticky(6, 30, 6)
    report = run(study_of(choices), ["03_distance", "06_regressions"], first_period=11, last_period=25)
    assert "only periods 11 to 25" in report.text
    assert_the_library_gives_the_same(
        study_of(choices[:, 10:25]), tmp_path, ["table_s1", "last_half", "table_s4"]
    )
    with pytest.raises(InputError, match="there are 30"):
        study_of(choices).between_periods(31)


def test_a_table_follows_its_formula(run, tmp_path):
    formula = "stayed ~ above_average + period"
    report = run(study_of(sticky(4, 20, 6)), ["06_regressions"], s2_strategies=formula)
    assert set(pd.read_csv(tmp_path / "tables/table_s2.csv").query("row == 1")["term"]) == {
        "above_average",
        "period",
    }
    assert formula in report.text
    assert regressions.table_s2(stand_in(), formula).left_out


@pytest.mark.slow
def test_the_sweeps_follow_the_payoffs(run, tmp_path):
    report = run(None, ["08_sweeps"], payoffs=[1.5, 1.7], runs=32)
    assert set(pd.read_csv(tmp_path / "tables/figure_s8.csv")["a"]) == {1.5, 1.7}
    assert set(pd.read_csv(tmp_path / "tables/figure_s9.csv")["a"]) == {1.5, 1.6, 1.7}
    assert report.checks.empty
    assert not re.search(r"a = (1\.1|2|4)\b(?!\.)", report.text)
