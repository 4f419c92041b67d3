from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

import rpslab
from benchmarks.conditions import DESIGNS, error_rates
from rpslab.analysis.conditions import comparison
from rpslab.basis import MATCHED
from rpslab.errors import Unsupported

X, Y = {"feedback": "x"}, {"feedback": "y"}


def row(table, measure):
    return table[table["measure"] == measure].iloc[0]


def test_between_people(trials, read):
    rows = trials([[X]] * 6 + [[Y]] * 6)
    table = rpslab.table(read(rows), "conditions")
    assert list(table)[:8] == ["measure", "first", "second", "difference", "lower", "upper", "p", "p_holm"]
    x, y = (rows["outcome"] == 1).groupby(rows["session"]).mean().to_numpy().reshape(2, 6)
    welch, wins = stats.ttest_ind(x, y, equal_var=False), row(table, "win_rate")
    assert wins[["first", "second", "unit"]].tolist() == ["x", "y", "person"]
    expected = [x.mean() - y.mean(), *welch.confidence_interval(), welch.pvalue]
    assert wins[["difference", "lower", "upper", "p"]].tolist() == pytest.approx(expected)
    assert table["p_holm"].to_numpy() == pytest.approx(multipletests(table["p"], method="holm")[1])
    assert ((table["lower"] * table["upper"] > 0) == (table["p"] < 0.05)).all()

    steps = rows.assign(stayed=1.0 * (rows["own"].diff() == 0)).query("after == 1")
    fit = smf.ols("stayed ~ feedback", steps).fit(cov_type="cluster", cov_kwds={"groups": steps["session"]})
    stays = row(table, "stay_after_win")
    assert stays["difference"] == pytest.approx(-fit.params.iloc[1])
    assert stays["se"] == pytest.approx(fit.bse.iloc[1], rel=0.1)  # their small-sample correction is another


def test_within_people_and_one_who_left(trials, read):
    rows = trials([[X, Y], [Y, X]] * 3 + [[X]])
    x, y = rows.groupby(["session", "feedback"])["response_ms"].mean().unstack().dropna().to_numpy().T
    times = row(comparison.conditions(read(rows)), "response_time")
    expected = [x.mean(), y.mean(), stats.ttest_rel(x, y).pvalue, 6]
    assert times[["mean_first", "mean_second", "p", "units_both"]].tolist() == pytest.approx(expected)
    assert times["note"] == comparison.DROPPED


def test_partly_overlapping_conditions_use_everyone(trials, read):
    rows = trials([[X, Y]] * 3 + [[X]] * 3 + [[Y]] * 2)
    times = row(comparison.conditions(read(rows)), "response_time")
    assert times["difference"] == pytest.approx(
        -rows.groupby("feedback")["response_ms"].mean().diff().iloc[1]
    )
    assert times[["units_first", "units_second", "units_both"]].tolist() == [6, 5, 3]


def test_factors_agree_with_a_repeated_measures_anova(trials, read):
    rows = trials([[{"bot": bot, "stakes": stakes} for bot in ("easy", "hard") for stakes in (1, 5)]] * 6)
    effects = comparison.factor_effects(read(rows, 'factors = ["bot", "stakes"]')).query(
        "measure == 'response_time'"
    )
    anova = (
        AnovaRM(rows, "response_ms", "session", ["bot", "stakes"], aggregate_func="mean").fit().anova_table
    )
    assert effects["contrast"].tolist() == ["easy − hard", "1 − 5", "(easy − hard) × (1 − 5)"]
    assert effects["p"].tolist() == pytest.approx(anova["Pr > F"].tolist())


def test_a_factor_is_compared_only_where_both_levels_were_run(trials, read):
    rows = trials([[X | {"a": 2}], [X | {"a": 4}], [Y | {"a": 4}]] * 2)
    study = read(rows)
    effects = comparison.factor_effects(study).query("measure == 'response_time'")
    means = rows.groupby(["feedback", "a"])["response_ms"].mean()
    expected = {"feedback": means["x", 4] - means["y", 4], "a": means["x", 2] - means["x", 4]}
    assert effects.set_index("effect")["difference"].to_dict() == pytest.approx(expected)
    with pytest.raises(Unsupported, match="cannot be told apart"):
        comparison.factor_effects(read(trials([[X | {"a": 2}], [Y | {"a": 4}]] * 2)))


def test_covariates_agree_with_statsmodels(trials, read):
    rows = trials([[X]] * 7 + [[Y]] * 7).assign(
        age=lambda t: 20 + t["session"] ** 2 % 17, hand=lambda t: np.where(t["session"] % 3, "right", "left")
    )
    study = read(rows, 'covariates = ["age", "hand"]')
    people = rows.groupby(["session", "feedback", "hand"], as_index=False)[["age", "response_ms"]].mean()
    fit = smf.ols("response_ms ~ feedback + hand + age", people).fit(cov_type="HC2")
    times, slope = (
        row(make(study), "response_time") for make in (comparison.conditions, comparison.covariate_slopes)
    )
    assert times["adjusted_for"] == "age and hand"
    assert (-times["difference"], times["se"]) == pytest.approx((fit.params.iloc[1], fit.bse.iloc[1]))
    assert (slope["slope"], slope["se"]) == pytest.approx((fit.params["age"], fit.bse["age"]))
    few = read(rows[rows["session"].isin([1, 2, 8, 9])], 'covariates = ["age"]')
    assert set(comparison.conditions(few)["adjusted_for"]) == {""}


def test_the_field_by_hand(read):
    choices = {
        "session": 1,
        "a": 4,
        "period": np.repeat([1, 2], 4),
        "subject": [1, 2, 3, 4] * 2,
        "choice": list("RRPSRPPP"),
    }
    means = comparison.condition_means(read(pd.DataFrame(choices))).set_index("measure")["mean"]
    # Of 12 meetings a round, 5 and then 3 are won and 2 and then 6 tied. In round 1 paper wins and scissors loses.
    assert means["win_rate"] == pytest.approx(8 / 24)
    assert means["payoff"] == pytest.approx((8 * 4 + 8) / 24)
    assert means["distance"] == pytest.approx((2 / 3 + 5 / 3) / 2)
    assert means[["stay_after_win", "stay_after_tie", "downgrade_after_loss"]].tolist() == [1, 0.5, 1]


def test_means_agree_with_the_other_tables_however_the_game_is_listed():
    game = rpslab.Game([[60, 150, 0], [0, 60, 150], [150, 0, 60]], actions=["rock", "scissors", "paper"])
    random = np.random.default_rng(0)
    choices = random.integers(3, size=(3, 30, 4), dtype=np.int8)
    labels = pd.DataFrame({"session": list("123"), "group": "", "feedback": "", "a": np.nan, "game": "g"})
    study = rpslab.Study(choices, labels, "stand-in", "pairs", choices[..., ::-1], games={"g": game})
    means = comparison.condition_means(study).set_index("measure")["mean"]
    responses = rpslab.table(study, "responses")
    assert means[responses["move"] + "_after_" + responses["outcome"]].tolist() == pytest.approx(
        responses["share"].tolist()
    )
    assert means["cycling"] == pytest.approx(rpslab.table(study, "cycling")["frequency"].mean())
    assert means["distance"] == pytest.approx(rpslab.table(study, "table_s1")["l1"].iloc[-1])
    assert means["exploitability"] == pytest.approx(rpslab.table(study, "predictors")["net"].iloc[-1])


def test_a_smaller_groups_distance_is_converted_to_the_usual_size(read):
    def law(size):
        counts = [np.bincount(each, minlength=3) for each in product(range(3), repeat=size)]
        return np.abs(np.array(counts) - size / 3).sum(axis=1) / 2

    choices = {
        "session": 1,
        "a": 2,
        "period": [1] * 4 + [2] * 4 + [3] * 3,
        "subject": [1, 2, 3, 4] * 2 + [1, 2, 3],
    }
    means = comparison.condition_means(read(pd.DataFrame(choices).assign(choice="R"))).set_index("measure")
    converted = law(4).mean() + law(4).std() * (2 - law(3).mean()) / law(3).std()
    expected = [(2 * 8 / 3 + converted) / 3, law(4).mean()]
    assert means.loc["distance", ["mean", "nash"]].tolist() == pytest.approx(expected)


def test_a_zero_sum_groups_payoff_is_not_tested_when_choices_are_missing(trials, read):
    rows = trials([[X]] * 9 + [[Y]] * 9).drop(columns="opponent_choice").sample(frac=0.9, random_state=0)
    study = read(rows.assign(subject=rows["session"], session=(rows["session"] - 1) // 3))
    assert row(comparison.conditions(study), "payoff")["note"] == comparison.NO_SPREAD


def test_one_session_a_condition_is_described_and_not_tested(trials, read):
    table = comparison.conditions(read(trials([[X], [Y]])))
    assert table["difference"].notna().all() and table["p"].isna().all()
    assert set(table["note"]) == {"no test: a condition has only one person"}


def test_the_stand_in_gets_none_of_it(trials, read):
    study = replace(read(trials([[X], [Y]] * 2)), basis=MATCHED)
    for name in ("conditions", "condition_means", "trends", "learning_curves", "slowing", "factor_effects"):
        with pytest.raises(Unsupported, match="built to match"):
            rpslab.table(study, name)


@pytest.mark.slow
def test_the_bots_differ_after_the_correction(public_data):
    table = comparison.conditions(rpslab.load_study("brockbank2024"))
    assert len(table) == 28 * 14
    assert (table.query("measure == 'win_rate'")["p_holm"] < 0.05).any()


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_size_and_coverage_with_few_sessions(name):
    studies = 500
    limit = 0.05 + 3 * np.sqrt(0.05 * 0.95 / studies)
    rates = error_rates(DESIGNS[name], studies, seed=1)
    assert max(rates["average"], rates["any"], rates["trend"], 1 - rates["coverage"]) < limit
    assert rates["average"] > 0.01
