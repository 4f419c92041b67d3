from dataclasses import replace
from math import comb, inf

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rpslab.analysis.planning.designs import designs_around, next_payoffs
from rpslab.analysis.planning.plan import Plan
from rpslab.analysis.planning.power import power_and_needs, power_curve, sessions_needed
from rpslab.errors import InputError
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_choices
from rpslab.states import count_choices, l1_distance

MODEL = Setting("rlf2-exp")


@pytest.mark.slow_except("rank")
@pytest.mark.parametrize("test", ["rank", "welch"])
def test_power_matches_scipy_on_whole_simulated_sessions(test):
    choices = (simulate_choices(MODEL.replace(a=a), 8000, seed) for seed, a in enumerate((2, 4), 50))
    x, y = (l1_distance(count_choices(c)).mean(axis=1).reshape(1000, 8) for c in choices)
    if test == "rank":
        p = stats.mannwhitneyu(x, y, axis=1, method="exact").pvalue
    else:
        p = stats.ttest_ind(x, y, axis=1, equal_var=False).pvalue
    row = power_curve([MODEL], Plan(test=test, experiments=4000), [8]).iloc[0]
    assert row["power"] == pytest.approx(np.mean(p <= 0.05), abs=0.055)
    wilson = stats.binomtest(round(4000 * row["power"]), 4000).proportion_ci(method="wilson")
    assert [row["power_low"], row["power_high"]] == pytest.approx(wilson, abs=1e-5)


@pytest.mark.slow_except("symmetric-welch", "many ties-rank")
@pytest.mark.parametrize("test", ["rank", "welch"])
@pytest.mark.parametrize(
    "setting",
    [Setting("rlf1-exp", rounds=40, w=0.15), Setting("wright-fisher", rounds=20), Setting("nash", 2, 3, 5)],
    ids=["skewed", "symmetric", "many ties"],
)
def test_both_tests_keep_their_size(setting, test):
    curve = power_curve([setting], Plan((1.1, 1.1), test, experiments=5000), [2, 4, 5, 10, 30, 60])
    rates = curve[["power", "size"]]
    assert rates.to_numpy().max() <= 0.05 + 3.5 * np.sqrt(0.05 * 0.95 / 5000)
    assert rates.iloc[-1].min() > 0.035


def test_three_sessions_can_never_reject():
    curve = power_curve([Setting("rlf1-linear")], Plan((1.1, 4), experiments=200), [5, 3, 4, 4])
    assert list(curve["smallest_p"]) == pytest.approx([2 / comb(2 * n, n) for n in (3, 4, 5)])
    assert curve["power"][0] == 0 and curve["power"][1] > 0.9


def test_payments_follow_the_exchange_rate_and_the_fee():
    plan = Plan((2, 5), experiments=100, points_per_dollar=50, fee=7)
    row = power_curve([Setting("nash")], plan, [5]).iloc[0]
    assert [row["payment_first"], row["payment_second"]] == pytest.approx(
        [22 + 7, 44 + 7], abs=4 * row["payment_se"]
    )
    assert (row["participants"], row["cost"]) == (120, pytest.approx(60 * 80, rel=0.002))


@pytest.mark.slow_except("welch")
@pytest.mark.parametrize("test", ["rank", "welch"])
def test_the_sessions_needed_give_the_target_in_fresh_experiments(test):
    row = sessions_needed([MODEL], Plan(test=test)).iloc[0]
    assert row["simulated"] and row["sessions_low"] <= row["sessions"] <= row["sessions_high"]
    fresh = power_curve([MODEL], Plan(test=test, seed=1), [row["sessions"] - 3, row["sessions"]])["power"]
    assert fresh[0] < 0.8 and fresh[1] == pytest.approx(0.81, abs=0.04)


def test_extrapolating_agrees_with_simulating():
    weak = [Setting("wright-fisher", rounds=50, mutation=0.3)]
    simulated = sessions_needed(weak, Plan((1.1, 4))).iloc[0]
    extrapolated = sessions_needed(weak, Plan((1.1, 4), most_sessions=2)).iloc[0]
    assert simulated["simulated"] and not extrapolated["simulated"]
    assert extrapolated["sessions"] == pytest.approx(simulated["sessions"], rel=0.15)


def test_both_tables_together_are_those_of_each_alone():
    designs, plan = [MODEL.replace(players=n, rounds=40, w=0.2) for n in (3, 6, 12)], Plan(experiments=257)
    curve, needs = power_and_needs(designs, plan, [4, 33])
    pd.testing.assert_frame_equal(curve, power_curve(designs, plan, [4, 33]))
    pd.testing.assert_frame_equal(needs, sessions_needed(designs, plan))
    assert needs["sessions"].min() < 33 < needs["sessions"].max()


def test_no_effect_gives_a_bound_and_no_number():
    row = sessions_needed([Setting("nash")], Plan()).iloc[0]
    assert row["sessions"] == row["sessions_high"] == inf
    assert 5000 < row["sessions_low"] < inf


def test_a_result_depends_on_the_seed_and_not_on_workers_or_company():
    plan = Plan(experiments=600)
    alone = power_curve([MODEL], plan, [5], workers=1)
    among = power_curve([Setting("nash"), MODEL], plan, [4, 5, 9], workers=3)
    pd.testing.assert_frame_equal(alone, among.iloc[[4]].reset_index(drop=True))
    assert not alone.equals(power_curve([MODEL], replace(plan, seed=1), [5]))


@pytest.mark.parametrize(
    "bad",
    [
        {"a": (2,)},
        {"test": "z"},
        {"level": 0},
        {"target": 1},
        {"experiments": 5},
        {"fee": np.nan},
        {"seed": -1},
    ],
)
def test_bad_plans_are_refused(bad):
    with pytest.raises(InputError):
        Plan(**bad)


def test_oversized_plans_are_refused():
    with pytest.raises(InputError, match="limit"):
        power_curve([MODEL], Plan(experiments=100_000), [10_000])
    with pytest.raises(InputError, match="players times rounds"):
        sessions_needed([MODEL.replace(players=10_000, rounds=10_000)], Plan())
    with pytest.raises(InputError, match="designs"):
        designs_around(MODEL, range(2, 50), range(1, 50))


def test_default_designs_and_payoffs():
    designs = designs_around(Setting("nash", players=2, rounds=1))
    assert [(d.players, d.rounds) for d in designs] == [(2, 1), (2, 2), (4, 1), (4, 2)]
    in_pairs = designs_around(Setting("nash", players=6, matching="random-pairs"), rounds=[10])
    assert [design.players for design in in_pairs] == [4, 6, 12]
    assert [next_payoffs(a) for a in ([4, 1.1, 2], [3], [0])] == [(2, 4), (3, 6), (0, 2)]
