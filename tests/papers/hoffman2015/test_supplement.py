"""The verdicts on sections 1 and 2 of the supplement."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.regressions import long_table, plain_tables
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.dynamics import dynamics_checks, judge, printed_estimates
from rpslab.papers.hoffman2015.late_periods import late_period_checks
from rpslab.papers.hoffman2015.learners import learner_sessions
from rpslab.papers.hoffman2015.nash_theory import design_checks, nash_earnings, theory_checks
from rpslab.papers.hoffman2015.regressions import implied_r2, least_r2, regression_checks
from rpslab.papers.hoffman2015.simulations import text_checks
from rpslab.papers.hoffman2015.stand_in import stand_in
from rpslab.papers.hoffman2015.table_s1 import table_s1_checks
from rpslab.report.binding.verdicts import tally
from rpslab.sessions.original import as_original
from rpslab.states import l1_distance, l2_distance, nash_probability
from rpslab.study import Study
from tests.row_fits import fit_rows


def checks_of(study):
    parts = (design_checks, table_s1_checks, late_period_checks, regression_checks, dynamics_checks)
    return theory_checks() + text_checks() + [check for part in parts for check in part(study)]


def scorecard(study):
    return pd.DataFrame(checks_of(study)).set_index("id")


@pytest.fixture(scope="module")
def matched():
    return stand_in()


@pytest.fixture(scope="module")
def default(matched):
    return scorecard(matched)


@pytest.fixture
def original():
    return replace(learner_sessions(), basis="real", original=True)


@pytest.fixture
def reprint(tmp_path, monkeypatch):
    """Replace a file of printed values, in a copy."""
    shutil.copytree(printed.DATA / "hoffman2015", tmp_path / "hoffman2015")
    monkeypatch.setattr(printed, "DATA", tmp_path)
    return lambda name, table: table.to_csv(tmp_path / "hoffman2015" / f"{name}.csv", index=False)


def test_the_errata(default):
    errata = default[default["verdict"] == "erratum"]
    assert errata["computed"].to_dict() == {
        "l1-session-variance": pytest.approx(0.01114, abs=5e-6),
        "l2-100-low": pytest.approx(1.122, abs=5e-4),
        "table-s2-2-frequency-1.1-n": 5172,
        "table-s4-2-payoff-2-r2": pytest.approx(0.012, abs=5e-4),
        "simulations-mode-example": "11 players",
        "simulations-citations": "2, 3 and 4",
    }
    assert errata["cause"].nunique() == len(errata)
    assert nash_earnings() == pytest.approx(12.34, abs=0.005)


def test_what_need_not_be_an_error_is_a_remark_and_counts_once(default):
    remarks = default[default["verdict"] == "remark"]
    assert remarks.groupby("cause")["published"].agg(tuple).sort_values().tolist() == [
        (".03.7",),
        ("1.77", "2.03"),
        ("6000",) * 6,
    ]
    counts = tally(default, "paper").set_index("Entries")
    assert (counts["Remark"].sum(), counts["Erratum"].sum()) == (3, 6)
    doubts = default[default["verdict"].isin(["erratum", "remark", "holds-in-part"])]
    assert doubts["note"].str.contains("text extraction without figures").all()


def test_the_stand_in_meets_every_number_and_reproduces_none(default):
    assert ((default["basis"] == "stand-in") == (default["verdict"] == "consistent")).all()
    assert default.index[default["verdict"] == "needs-raw-data"].tolist() == ["dynamics-spring-back"]
    assert default.loc["table-s1-frequency-2-all-likelihood", "verdict"] == "consistent"
    assert default.index.is_unique
    assert not default["basis"].eq("real").any()


@pytest.mark.slow
def test_other_simulated_sessions_decide_nothing():
    card = scorecard(learner_sessions())
    assert set(card.loc[card["basis"] == "stand-in", "verdict"]) == {"needs-raw-data"}


def test_a_number_that_is_possible_but_missed_is_not_met(matched, reprint):
    changes = {"n": {"5100": "5112"}, "r2": {".001": ".003"}, "estimate": {".23***": ".24***"}}
    reprint("tables_s2_to_s4", printed.as_printed("tables_s2_to_s4").replace(changes))
    missed = {check.id for check in regression_checks(matched) if check.verdict == "not-met"}
    assert missed == {"table-s2-2-frequency-2-n", "table-s4-2-payoff-2-r2", "table-s2-1-payoff-1.1-effect"}


def test_easy_matches_are_told_from_numbers_and_stars(default):
    stars = sum(
        printed.as_printed(name).map(str).map(lambda text: "*" in text).sum(axis=None).sum()
        for name in ("table_s1", "tables_s2_to_s4")
    )
    kinds = default["kind"].value_counts()
    assert (kinds["star"], kinds["absent-star"]) == (stars, 108 + 48 - stars)
    assert set(default.loc[["players", "of-2-4", "table-s4-1-payoff-2-n"], "kind"]) == {"design"}


def test_the_verbal_claims(default):
    claims = default[default.index.str.startswith("dynamics")]
    partly = claims.loc[claims["verdict"] == "holds-in-part", "computed"].to_dict()
    assert partly == {
        "dynamics-turn-frequency-high": "-.07, -.22",
        "dynamics-turn-levels": ".04, .10**, .14**",
    }
    assert claims["verdict"].value_counts()["reproduced"] == 11
    assert claims.loc["dynamics-turn-strongest", "computed"] == "-.07, -.22"


@pytest.mark.parametrize(
    ("id", "estimate", "starred", "verdict"),
    [
        ("turn-frequency-high", -0.2, True, "reproduced"),
        ("turn-frequency-high", 0.2, False, "erratum"),
        ("turn-payoff", -0.2, True, "erratum"),
        ("turn-payoff", 0.2, False, "holds-in-part"),
        ("stay-frequency", 0.2, True, "erratum"),
    ],
)
def test_other_tables_would_give_the_claims_other_verdicts(id, estimate, starred, verdict):
    assert (
        judge(id, printed_estimates().assign(estimate=estimate, starred=starred), "printed").verdict
        == verdict
    )


@pytest.mark.parametrize("step", [1, -1])
def test_beaten_has_the_sign_of_the_turn(step):
    """Most players go from rock to paper to scissors together, or the other way."""
    random = np.random.default_rng(0)
    choices = np.where(
        random.random((5, 100, 12)) < 0.5,
        step * np.arange(100)[:, None] % 3,
        random.integers(3, size=(5, 100, 12)),
    )
    fit = fit_rows(choices.astype(np.int8), 2, [("s4", 1)])["s4", 1]
    assert np.sign(fit.estimate[1]) == step


def test_every_printed_number_has_a_verdict(default):
    for id in printed.text().index.drop("points-per-dollar"):
        assert id in default.index or f"{id}-l1" in default.index
    places = default["place"].value_counts()
    assert places[["Table S1", "Table S2", "Table S3", "Table S4"]].tolist() == [
        2 * 108,
        3 * 12,
        3 * 12,
        6 * 12,
    ]
    assert places[["Figure S1", "Figure S2"]].tolist() == [9, 8]


def test_errata_come_from_the_printed_values(reprint):
    reprint("text", printed.as_printed("text").replace({"printed": {".114": ".0111", "1.908": "1.909"}}))
    reprint("table_s1", printed.as_printed("table_s1").replace({"l1": {"2.16*": "1.16"}}))
    verdicts = scorecard(learner_sessions())["verdict"]
    assert verdicts["l1-session-variance"] == "reproduced"
    wrong = [
        "l1-mean",
        "table-s1-frequency-1.1-all-l1",
        "table-s1-frequency-1.1-1-l1-star",
        "mann-whitney-frequency-2",
    ]
    assert set(verdicts[wrong]) == {"erratum"}


@pytest.mark.slow
def test_other_sessions_declared_original_fail(original, default):
    card = scorecard(original)
    assert set(card["basis"].drop("simulations-citations")) == {"theory", "real"}
    assert set(default.index) == set(card.index)
    assert set(card.query("basis == 'real' and kind != 'claim'")["verdict"]) == {"reproduced", "differs"}
    assert (
        card.loc[
            ["table-s2-1-payoff-1.1-effect", "table-s1-payoff-2-all-l1", "figure-s2-payoff-4"], "verdict"
        ]
        .eq("differs")
        .all()
    )
    assert card.loc["table-s2-1-payoff-2-n", "verdict"] == "reproduced"


@pytest.mark.slow
def test_matching_sessions_declared_original_reproduce_all_that_is_possible(matched, default):
    """Under other names and in another order within each treatment, as people's would be."""
    order = np.arange(30).reshape(6, 5)[:, ::-1].ravel()
    labels = matched.labels.assign(session=[f"lab {number}" for number in range(30)])
    card = scorecard(as_original(Study(matched.choices[order], labels, "real"), "study.toml"))
    assert set(card.loc[default["basis"] == "stand-in", "basis"]) == {"real"}
    decided = card[(card["basis"] == "real") & (card["kind"] != "claim")]
    missed = decided[decided["verdict"] != "reproduced"]
    assert missed["verdict"].to_dict() == dict.fromkeys(
        ["table-s2-2-frequency-1.1-n", "table-s4-2-payoff-2-r2"], "differs"
    )
    assert missed["cause"].equals(default.loc[missed.index, "cause"])
    assert not card["verdict"].isin(["consistent", "not-met", "needs-raw-data"]).any()


@pytest.mark.slow
def test_the_sessions_that_a_paper_printed_pass_until_a_choice_changes(original, reprint):
    sessions = printed.as_printed("table_s1")
    for metric, distance in {
        "l1": l1_distance,
        "l2": l2_distance,
        "likelihood": nash_probability,
    }.items():
        means = distance(original.states).mean(axis=-1).reshape(6, 5)[:, ::-1]  # numbered in another order
        sessions[metric] = [f"{value:.4f}" for value in np.column_stack([means, means.mean(axis=1)]).ravel()]
    reprint("table_s1", sessions)
    fits = plain_tables(long_table(original)).reset_index()
    fits["estimate"] = [
        f"{fit.estimate:.4f}" + "*" * sum(fit.p < level for level in (0.1, 0.05, 0.01))
        for fit in fits.itertuples()
    ]
    reprint("tables_s2_to_s4", fits.drop(columns=["se", "p"]).round(3))

    def cells(study):
        card = scorecard(study)
        return card[card["place"].str.startswith("Table") & ~card.index.str.contains("star$|table-s2")][
            "verdict"
        ]

    assert cells(original).value_counts().to_dict() == {"reproduced": 108 + 108}
    changed = original.choices.copy()
    changed[0, :3] = 0
    failed = cells(replace(original, choices=changed)).loc[lambda verdict: verdict != "reproduced"]
    assert "table-s1-frequency-1.1-5-l1" in failed
    assert failed.index.str.contains("frequency-1.1").all()


@pytest.mark.slow
def test_sessions_that_never_reach_the_centre_differ(original):
    choices = original.choices.copy()
    choices[..., :5] = 0
    card = scorecard(replace(original, choices=choices))
    assert card.loc[["figure-s1-payoff-2", "figure-s1-p-4", "figure-s1-n"], "verdict"].eq("differs").all()


@pytest.mark.parametrize("row", [1, 2])
def test_coefficients_imply_r2(row):
    choices = np.random.default_rng(0).integers(3, size=(50, 5, 100, 12), dtype=np.int8)
    fit = fit_rows(choices, 2, [("s4", row)])["s4", row]
    assert np.mean(implied_r2(*fit.estimate.T, row) / fit.r2) == pytest.approx(1, abs=0.025)


def test_no_sessions_pass_the_bound_on_r2():
    """The worst case: runs of periods next to the centre, each ending as far out as a tie can be."""
    random = np.random.default_rng(0)
    near, tied = np.repeat([0, 1, 2], [5, 4, 3]), np.repeat([0, 1], 6)
    for run in (3, 4, 6, 20):
        choices = np.where((np.arange(100) % run == run - 1)[:, None], tied, near)
        choices = (choices + random.integers(3, size=(20, 5, 100, 1))) % 3
        choices[..., -1, :] = 0
        fit = fit_rows(choices.astype(np.int8), 2, [("s4", 2)])["s4", 2]
        ratio = fit.r2 / [least_r2(*estimate, n) for estimate, n in zip(fit.estimate, fit.n, strict=True)]
        assert ratio.min() >= 1
        assert ratio.max() < 1.5
