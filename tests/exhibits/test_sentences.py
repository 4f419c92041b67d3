import numpy as np
import pandas as pd
import pytest

from rpslab.analysis.population.comparisons import compare
from rpslab.analysis.population.dynamics import flow_table
from rpslab.exhibits import cycles
from rpslab.exhibits.audit.robustness import main_result
from rpslab.exhibits.distance import against_nash
from rpslab.exhibits.motion import turning
from rpslab.exhibits.regressions import evidence
from rpslab.papers.hoffman2015 import printed
from rpslab.words import out_of
from tests.designs import study_of
from tests.said import paragraphs


@pytest.mark.parametrize(
    ("part", "whole", "words"),
    [
        (6, 6, "all 6 models"),
        (2, 2, "both models"),
        (0, 6, "none of the 6 models"),
        (1200, 1500, "1,200 of the 1,500 models"),
        (1, 1, "the one model"),
        (0, 1, "no model"),
    ],
)
def test_counts_in_words(part, whole, words):
    assert out_of(part, whole, "model") == words


def test_a_verdict_that_depends_on_holms_family_is_called_borderline():
    """Under frequency feedback, p is .048 over the paper's four claims but .071 over all three pairs."""
    holds, borderline = main_result(compare(printed.session_distances(), ["l1"])).split("is borderline")
    assert "payoff feedback" in holds and "frequency" not in holds
    assert "frequency feedback (p = .048 or .071" in borderline


def test_treatments_without_a_test_are_counted_apart():
    lines = pd.DataFrame(
        {"feedback": "", "a": [1.1, 2, 4], "estimate": 0.1, "p_holm": [0.01, 0.5, np.nan], "note": ""}
    )
    sentence = evidence(lines, "It")
    assert "positive in 1 of the 2 treatments (a = 1.1)" in sentence
    assert sentence.endswith("That leaves out 1 treatment that cannot be tested.")


@pytest.mark.parametrize(("p", "warned"), [(0.03, True), (0.001, False)])
def test_one_treatment_in_twenty_outside_its_interval_may_be_chance(p, warned):
    exact = {"l1_exact_low": 1, "l1_exact_high": 2, "l1_exact_p": 0.5, "l1_exact_side": 0}
    rows = pd.DataFrame({"feedback": "", "a": np.arange(2, 22), "pooled": True} | exact)
    rows.loc[0, ["l1_exact_side", "l1_exact_p"]] = -1, p
    assert against_nash(rows).endswith("leaves none.") == warned


def test_untestable_effects_are_given_with_either_sign():
    lines = pd.DataFrame({"estimate": [-0.2, 1e-17], "p_holm": np.nan, "note": "too few"})
    assert evidence(lines, "It") == "It is negative in 1 of the 2 treatments, but cannot be tested: too few."


def test_a_group_that_never_moves_turns_neither_way():
    assert "either way" in turning(flow_table(study_of(np.zeros((2, 5, 3)))))


def test_opposite_cycles_do_not_cancel():
    steps = np.random.default_rng(0).choice(3, (12, 60, 1), p=[0.2, 0.7, 0.1]) * np.resize(
        [1, -1], (12, 1, 1)
    )
    study = study_of(steps.cumsum(axis=1).repeat(3, axis=2) % 3, np.resize([2, 4], 12))
    said, tally = paragraphs(cycles.cycling_by_treatment, study)
    assert "Of 2 " in tally and "above 0 in 1 and below it in 1" in tally
    assert "no clear cycle overall" in said
    assert "rock to paper to scissors: a = 2." in said and "rock to scissors to paper: a = 4." in said
