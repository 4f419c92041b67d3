from math import ceil, inf

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.power import TTestIndPower

from rpslab.analysis.planning.observed import (
    detectable_differences,
    implied_sessions,
    observed_plan,
    t_power,
    t_sessions,
)
from rpslab.analysis.planning.pilot import session_means
from rpslab.analysis.planning.plan import Plan
from rpslab.errors import Unsupported
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.papers.hoffman2015.moments import printed_means
from tests.games import FIVE, LOPSIDED


def test_textbook_sample_sizes():
    assert [t_sessions(effect) for effect in (0.2, 0.5, 0.8, 100, 0)] == [394, 64, 26, 2, inf]


@given(st.floats(0.005, 30), st.floats(0.5, 0.99))
def test_sessions_are_the_fewest_that_reach_the_target(effect, target):
    sessions = int(t_sessions(effect, target))
    assert t_power(effect, sessions) >= target
    assert sessions == 2 or t_power(effect, sessions - 1) < target


def test_the_printed_difference_against_scipy_and_statsmodels():
    sessions = printed_means()
    row = (
        implied_sessions(sessions)
        .query("within == 'payoff' and first == 'a = 1.1' and second == 'a = 2'")
        .iloc[0]
    )
    x, y = (sessions.query(f"feedback == 'payoff' and a == {a}")["value"] for a in (1.1, 2))
    assert [row["low"], row["high"]] == pytest.approx(
        stats.ttest_ind(x, y, equal_var=False).confidence_interval()
    )
    effect = (x.mean() - y.mean()) / np.sqrt((x.var() + y.var()) / 2)
    assert row["sessions"] == ceil(TTestIndPower().solve_power(effect, alpha=0.05, power=0.8))


def test_a_noisy_third_treatment_does_not_hide_what_two_quiet_ones_can_detect():
    sessions = printed_means()
    rows = (
        detectable_differences(sessions, [5]).query("within == 'all feedback'").set_index(["first", "second"])
    )
    found = rows.loc[("a = 2", "a = 4"), "difference"]
    assert found == pytest.approx(0.33, abs=0.005) and rows.loc[("a = 1.1", "a = 4"), "difference"] > 0.5
    sd = np.sqrt(sessions.groupby(["a", "feedback"])["value"].var().groupby("a").mean())
    x, y = np.random.default_rng(0).normal(
        [[[found]], [[0]]], sd[[2, 4]].to_numpy()[:, None, None], (2, 20_000, 5)
    )
    assert np.mean(stats.ttest_ind(x, y, axis=1).pvalue < 0.05) == pytest.approx(0.8, abs=0.02)


def test_a_plan_from_what_was_observed_has_a_power_only_if_both_treatments_were_run():
    sessions = printed_means().query("feedback == 'frequency'")
    curve, needs = observed_plan(sessions, Setting("nash"), Plan(a=(1.1, 2)), [5])
    x, y = (sessions.query(f"a == {a}")["value"] for a in (1.1, 2))
    effect = (x.mean() - y.mean()) / np.sqrt((x.var() + y.var()) / 2)
    assert curve["power"][0] == pytest.approx(TTestIndPower().power(effect, 5, 0.05))
    assert needs["difference"][0] == pytest.approx(2.294 - 1.912) and needs["sessions_high"][0] == inf
    curve, needs = observed_plan(sessions, Setting("nash"), Plan(a=(4, 8)), [5])
    assert curve["power"].isna().all() and needs["sessions"].isna().all() and curve["detectable"][0] > 0.3


def test_one_treatment_still_says_what_can_be_detected():
    sessions = pd.DataFrame({"feedback": "", "a": 2.0, "value": [1.0, 1.2, 1.4]})
    row = detectable_differences(sessions, [10]).iloc[0]
    effect = TTestIndPower().solve_power(nobs1=10, alpha=0.05, power=0.8)
    assert row["difference"] == pytest.approx(0.2 * effect, rel=1e-4)
    assert row["high"] == pytest.approx(row["difference"] * np.sqrt(2 / stats.chi2.ppf(0.025, 2)))
    with pytest.raises(Unsupported):
        implied_sessions(sessions)
    with pytest.raises(Unsupported):
        detectable_differences(sessions.head(1))


def test_a_larger_group_is_not_mistaken_for_an_effect():
    study = simulate_study([Setting("nash", 2, 6), Setting("nash", 4, 24)], 20)
    assert abs(implied_sessions(session_means(study))["difference"][0]) < 0.1


def test_another_equilibrium_is_not_mistaken_for_an_effect():
    means = session_means(simulate_study([Setting("nash", LOPSIDED), Setting("nash", FIVE)], 20))
    assert abs(implied_sessions(means)["difference"][0]) < 0.1
    assert detectable_differences(means)["sd"][0] == pytest.approx(0.1, abs=0.03)
