"""Conditions that change between blocks, factors, covariates and response times."""

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.sessions.overview import size_sentence
from rpslab.sessions.reading import FIXED_ORDER, WARNINGS
from rpslab.sessions.write import table_and_study_file

ITEMS = np.array(["rock", "paper", "scissors"])


def trials(orders, players=1, periods=6):
    """A session for each order of `feedback` labels, with a block for each label."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"session": s + 1, "block": b + 1, "period": t + 1, "subject": p + 1, "feedback": label, "a": 2}
        for s, order in enumerate(orders)
        for b, label in enumerate(order)
        for t in range(periods)
        for p in range(players)
    )
    columns = ["choice", *["opponent_choice"] * (players == 1)]
    return rows.assign(**{name: random.choice(ITEMS, len(rows)) for name in columns})


def test_one_person_in_two_conditions(load):
    study = load(trials(["xy"]))
    assert size_sentence(study) == "1 person made 12 choices in 1 session and 2 treatments."
    assert study.labels[["feedback", "stage"]].to_numpy().tolist() == [["x", 1], ["y", 2]]
    assert FIXED_ORDER in study.reading[WARNINGS]
    assert WARNINGS not in load(trials(["xy", "yx"])).reading


def test_a_condition_that_returns_is_one_row_and_no_lag_crosses_it(load):
    study = load(trials(["xyx"], periods=2))
    assert study.blocks.tolist() == [[0, 0, -1, 2, 2], [1, 1, -1, -1, -1]]


def test_a_person_keeps_her_place_when_another_leaves(load):
    table = trials(["xy"], players=4).query("not (block == 2 and subject == 1)")
    study = load(table)
    assert study.people.tolist() == [0, 1, 2, 3, 1, 2, 3]
    assert study.by_person(np.ones(7, int)).tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize("keys", ["", "tie = 0\nloss = -1\n"])
def test_everything_is_written_and_read_back(load, keys):
    table = trials(["xyx", "yxy"], players=3).assign(
        a=lambda t: t["block"] + 1,
        stakes=lambda t: t["session"] * 5,
        age=lambda t: (20 + t["subject"] * t["session"]).where(t["subject"] > 1),
        hand=lambda t: np.where(t["subject"] == 2, "left", "right"),
        rt=lambda t: 0.25 * t["period"],
    )
    keys += (
        'factors = ["stakes", "feedback"]\ncovariates = ["age", "hand"]\n[columns]\nresponse_seconds = "rt"'
    )
    study = load(table, keys)
    assert study.labels["feedback"][0] == "x, stakes = 5"
    assert study.response_ms[0, :, 0].tolist() == [250, 500, 750, 1000, 1250, 1500]
    assert not study.to_frame().columns.str.contains("age|hand").any()
    written, study_file = table_and_study_file(study, "again.csv", covariates=True)
    again = load({"again.csv": written}, study_file)
    pd.testing.assert_frame_equal(again.labels, study.labels)
    pd.testing.assert_frame_equal(again.to_frame(covariates=True), study.to_frame(covariates=True))
    assert again.select([4]).seat_covariates["age"].tolist()[1:] == [24, 26]


def test_the_study_file_gives_each_block_its_condition(load, refusal):
    table = trials(["xy", "yx"])
    keys = '[per_block.1]\nfeedback = "x"\n[per_block.2]\nfeedback = "y"\n'
    keys += '[per_session.2.per_block.1]\nfeedback = "y"\n[per_session.2.per_block.2]\nfeedback = "x"\n'
    pd.testing.assert_frame_equal(
        load(table.drop(columns="feedback"), keys).to_frame(), load(table).to_frame()
    )
    assert "'3', which is not a block" in refusal(table, "[per_block.3]\na = 2")
    levels = '[per_session.1]\nlevels = {stakes = "low"}\n'
    assert "no level of the factor `stakes`" in refusal(table, levels)
    assert len(list(load(table, levels + levels.replace("1", "2").replace("low", "high")).treatments())) == 4


def test_marked_headers_match_in_any_case(load):
    study = load(
        trials("xx").assign(**{"Factor:Stakes": lambda t: np.where(t["session"] == 1, "big", "Big")})
    )
    assert study.labels["feedback"].tolist() == ["x, big", "x, Big"]
    assert "levels of Stakes differ only in upper and lower case" in study.reading[WARNINGS][0]


def test_people_of_one_session_may_play_different_computers(load):
    table = trials("xyxy").assign(subject=lambda t: t["session"], session=1)
    assert load(table, 'design = "computer"').labels["feedback"].tolist() == list("xyxy")


def test_a_group_has_one_condition_in_a_block(load, refusal):
    table = trials(["xy"], players=3).assign(period=lambda t: t["period"] + 6 * t["block"])
    assert "row 5: `a` changes within a block" in refusal(table.assign(a=np.where(table.index == 3, 4, 2)))
    assert 'block = "feedback" will do' in refusal(table.drop(columns="block"))
    assert len(load(table.drop(columns="block"), '[columns]\nblock = "feedback"').labels) == 2


def test_nothing_personal_becomes_a_level_or_is_quoted(refusal):
    table = trials("xxxx").assign(note=lambda t: "p" + t["session"].astype(str) + "@example.org")
    for key in ("factors", "covariates"):
        message = refusal(table, f'{key} = ["note"]')
        assert "identif" in message and "@" not in message
    comments = table.assign(subject=table["session"], session=1, feedback=table["note"].str[:2])
    assert "something that a person typed" in refusal(comments, 'design = "computer"')
    message = refusal(table.assign(age=table["period"] + 770), 'covariates = ["age"]')
    assert "row 3" in message and "77" not in message
    assert "Did you mean `note`?" in refusal(table, 'covariates = ["nott"]')


def test_times_that_nobody_named_cannot_refuse_a_table(load, refusal):
    table = trials("x").assign(response_ms=[500, "slow", 400, 300, 0, 200])
    assert not load(table).has_times
    assert "row 3: `response_ms`" in refusal(table, '[columns]\nresponse_ms = "response_ms"')
    seconds = load(table.assign(response_ms=[0.5, None, 0.4, 0.3, -1, 0.2]))
    assert not seconds.has_times
    assert "another unit" in seconds.reading[WARNINGS][0]


def test_pooled_analyses_count_a_person_once(load):
    table = trials(["xy", "yx"] * 3, periods=40)
    split, whole = load(table), load(table.assign(feedback="x"))
    for name in ("anovas", "move_shares", "response_totals"):
        ours, theirs = (
            rpslab.table(each, name).drop(columns="p_strict", errors="ignore") for each in (split, whole)
        )
        pd.testing.assert_frame_equal(ours, theirs)
    assert set(rpslab.table(split, "predictors")["players"]) == {6}
    alone = rpslab.table(load(table.query("feedback == 'y'")), "carry_over")
    by_treatment = rpslab.table(split, "carry_over_by_treatment").query("feedback == 'y'")
    assert by_treatment["estimate"].tolist() == pytest.approx(alone["estimate"].tolist(), nan_ok=True)


def test_treatments_of_the_same_sessions_are_compared_in_pairs(load):
    from scipy.stats import permutation_test

    study = load(trials(["xy", "yx"] * 3, players=5, periods=20))
    distances = rpslab.table(study, "table_s1").query("not pooled")
    x, y = distances.pivot(index="session", columns="feedback", values="l2").to_numpy().T
    paired = permutation_test((x - y,), np.mean, permutation_type="samples").pvalue
    test = rpslab.table(study, "treatment_tests").query("metric == 'l2'").iloc[0]
    assert test["p_permutation"] == pytest.approx(paired)
    assert np.isnan(test["p_welch"])
