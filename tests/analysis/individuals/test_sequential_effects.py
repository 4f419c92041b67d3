from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from rpslab.analysis.individuals import responses
from rpslab.analysis.individuals.carry_over import (
    IN_SOME,
    carry_over,
    carry_over_by_treatment,
    rock_account,
)
from rpslab.analysis.individuals.sequential_effects import FIXED_BY_DESIGN, NO_SPREAD, anovas, contrasts
from rpslab.errors import Unsupported
from rpslab.exhibits import patterns
from rpslab.sessions.load import load_study
from tests.designs import study_of
from tests.said import INDIVIDUAL_TABLES, paragraphs, said


def solo(choices, opponents, sessions=None):
    return study_of(
        choices[..., None],
        session=sessions,
        design="computer",
        opponents=opponents[..., None].astype(np.int8),
    )


def random_play(people=40, rounds=200, seed=0):
    return np.random.default_rng(seed).integers(3, size=(2, people, rounds))


def replying(when):
    """Players who, a third of the time, beat the opponent's last item if that is one of `when`."""
    choices, opponents = random_play()
    follows = np.isin(opponents[:, :-1], when) & (np.random.default_rng(1).random((40, 199)) < 1 / 3)
    choices[:, 1:] = np.where(follows, (opponents[:, :-1] + 1) % 3, choices[:, 1:])
    return solo(choices, opponents)


def raw(table):
    return table[table["scale"] == "raw"].set_index(["analysis", "term"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wang2014", [3765, 1613, 1770, 3128, 2420, 1684, 2571, 1967, 2610]),
        ("brockbank2024", [8378, 6755, 6087, 4756, 5229, 5295, 5090, 7311, 8187]),
    ],
)
def test_the_public_counts(public_data, name, expected):
    table = responses.responses(load_study(name))
    counts = table.groupby(["outcome", "move"], sort=False)["count"].sum()
    assert counts.tolist() == expected
    assert counts.index[0] == ("win", "stay")


def test_the_public_interactions(public_data):
    table = raw(anovas(load_study("wang2014"))).loc["first order"].loc[["outcome x move", "item x move"]]
    assert table["f"].tolist() == pytest.approx([22.9838, 5.9406], abs=5e-5)
    assert table[["df1", "df2"]].to_numpy().tolist() == [[4, 284]] * 2


def test_terms_without_the_move_are_not_testable_on_either_scale():
    table = anovas(solo(*random_play()))
    fixed = table[table["note"] == FIXED_BY_DESIGN]
    assert fixed["term"].value_counts().to_dict() == dict.fromkeys(
        ["item", "outcome", "item x outcome", "previous move"], 2
    )
    assert fixed["p"].isna().all()
    assert table.drop(fixed.index)["p"].notna().all()


def test_a_player_with_an_empty_cell_is_left_out_and_counted():
    choices, opponents = random_play()
    choices[0] = 0
    table, without = raw(anovas(solo(choices, opponents))), raw(anovas(solo(choices[1:], opponents[1:])))
    assert table["left_out"].groupby("analysis").max().to_dict() == {
        "items": 0,
        "outcomes": 0,
        "first order": 1,
        "second order": 1,
    }
    np.testing.assert_allclose(table.loc["first order", "f"], without.loc["first order", "f"])


def test_identical_players_give_no_f():
    choices, opponents = (np.repeat(values, 5, axis=0) for values in random_play(people=1))
    assert set(anovas(solo(choices, opponents))["note"]) == {FIXED_BY_DESIGN, NO_SPREAD}


def test_contrasts_match_scipy():
    study = replying([0, 1, 2])
    shares = responses.shares(responses.first_order_counts(study.choices, study.opponents)[:, 0]).mean(axis=1)
    table = contrasts(study).query("factor == 'outcome' and scale == 'raw' and compares == 'moves'")
    pairs = [(shares[:, row, i], shares[:, row, j]) for row in range(3) for i, j in ((0, 1), (0, 2), (1, 2))]
    p = [stats.ttest_rel(*pair).pvalue for pair in pairs]
    assert table["p_holm"].tolist() == pytest.approx(multipletests(p, method="holm")[1])
    assert table.iloc[5][["within", "first", "second"]].tolist() == ["win", "upgrade", "downgrade"]
    mse = raw(anovas(study)).loc[("first order", "outcome x move"), "mse"]
    q = abs(table["difference"].iloc[5]) / np.sqrt(mse / (3 * 40))
    assert table["p_tukey"].iloc[5] == pytest.approx(stats.studentized_range.sf(q, 9, 4 * 39))


def test_copying_players_within_a_session_adds_nothing_to_the_strict_test():
    choices, opponents = random_play(people=10)
    once = raw(anovas(solo(choices, opponents)))
    twice = raw(anovas(solo(np.tile(choices, (2, 1)), np.tile(opponents, (2, 1)), [*range(10)] * 2)))
    np.testing.assert_allclose(twice["p_strict"], once["p_strict"])
    assert (twice["f"].dropna() > 2 * once["f"].dropna()).all()


@pytest.mark.slow
def test_short_random_games_fool_the_papers_test_and_not_the_strict_one():
    studies = [solo(*random_play(360, 100, seed)) for seed in range(60)]
    tests = pd.DataFrame([raw(anovas(study)).iloc[-1] for study in studies])
    assert (tests["p"] < 0.05).mean() > 0.35
    assert (tests["p_strict"] < 0.05).mean() < 0.15
    assert np.mean([(carry_over(study)["verdict"] != "not detected").any() for study in studies]) < 0.15


def test_planted_habits_carry_over_and_their_opposites_are_reversed():
    verdicts = carry_over(replying([0, 1, 2])).set_index("claim")["verdict"]
    assert set(verdicts.filter(regex="After a |outcome|Rock follows")) == {"carries over"}
    assert verdicts["Rock is played more than a third of the time"] == "not detected"
    choices, opponents = random_play()
    choices[:, 1::2] = choices[:, ::2]
    assert (
        carry_over(solo(choices, opponents))
        .set_index("claim")["verdict"]
        .filter(like="stay less")
        .eq("reversed")
        .all()
    )


def test_the_rock_account_tells_a_reply_to_scissors_from_the_symmetric_rule():
    special, symmetric = rock_account(replying([2])), rock_account(replying([0, 1, 2]))
    # A third of the replies after Scissors are Rock for certain: 2/9 more Rock there, and 2/27 overall.
    assert special["estimate"].tolist() == pytest.approx([2 / 27, 2 / 9, 2 / 27, 2 / 27, 0], abs=0.025)
    assert symmetric["estimate"].tolist() == pytest.approx([0, 1 / 3, 2 / 9, 0, -1 / 9], abs=0.025)
    assert "can explain the bias" in said(patterns.why_rock, replying([2]))
    assert "no clear bias" in said(patterns.why_rock, replying([0, 1, 2]))


def test_an_aversion_to_rock_is_not_called_unclear():
    choices, opponents = random_play()
    choices[:, ::3] = 1
    assert "less than a third" in said(patterns.why_rock, solo(choices, opponents))


def test_no_term_is_both_shown_with_a_test_and_called_untestable():
    study = solo(*random_play())
    shown = INDIVIDUAL_TABLES["anovas"](study).parts[0].for_readers()
    assert shown["Term"].tolist()[:3] == [
        "item totals",
        "outcome totals",
        "move",
    ]
    assert "not testable" not in said(INDIVIDUAL_TABLES["anovas"], study)


def test_the_remarks_name_a_term_that_only_the_bias_of_short_games_makes_significant():
    choices = np.random.default_rng(0).integers(3, size=(200, 15, 4), dtype=np.int8)
    study = study_of(choices)
    assert "the strict test changes the verdict on move" in said(INDIVIDUAL_TABLES["anovas"], study)


def test_the_field_design_keeps_what_needs_no_opponent():
    choices = np.random.default_rng(0).integers(3, size=(3, 80, 5), dtype=np.int8)
    study = study_of(choices)
    tested = raw(anovas(study)).dropna(subset="p").index.get_level_values("term")
    assert tested.tolist() == ["item", "move", "item x move", "next move", "previous move x next move"]
    with pytest.raises(Unsupported, match="whole group"):
        rock_account(study)


@pytest.mark.parametrize("chances", [[1 / 3] * 3, [0.6, 0.3, 0.1]])
def test_the_excess_has_mean_zero_over_all_short_games_whatever_the_taste(chances):
    games = np.array(list(product(range(3), repeat=6)), np.int8)
    weights = np.prod(np.take(chances, games), axis=1)
    moves = np.insert(games, 3, -1, axis=1).T
    excess = responses.excess_over_later(responses.now(moves), responses.following(moves))
    assert np.tensordot(weights, excess, 1) == pytest.approx(np.zeros((3, 3)), abs=1e-15)


def test_the_excess_by_hand():
    cues, moves = np.int8([[0, 1, -1, 0], [2, 0, 1, 2]])[..., None]
    assert responses.excess_over_later(cues, moves)[0].tolist() == [[-0.5, 0, 0.5], [1, 0, -1], [0, 0, 0]]


def test_a_habit_is_found_in_games_of_four_rounds():
    choices, opponents = random_play(1000, 4)
    for period in range(3):
        stays = ((choices - opponents)[:, period] % 3 == 1) & (np.arange(1000) % 2 == 0)
        choices[stays, period + 1] = choices[stays, period]
    found = carry_over(solo(choices, opponents)).set_index("claim").filter(like="After a win", axis=0).iloc[0]
    assert found["verdict"] == "carries over"
    assert found["estimate"] == pytest.approx(1 / 3, abs=0.06)


def test_opposite_treatments_each_get_their_own_result():
    random, (choices, opponents) = np.random.default_rng(1), random_play(60, 150)
    for period in range(149):
        won = (choices - opponents)[:, period] % 3 == 1
        move = random.integers(1, 3, 60) * (random.random(60) > np.resize([1 / 2, 1 / 6], 60))
        choices[won, period + 1] = (choices[:, period] + move)[won] % 3
    study = solo(choices, opponents)
    study.labels["feedback"] = np.resize(["A", "B"], 60)
    pooled, singly = carry_over(study), carry_over_by_treatment(study)
    claim = "After a win, players stay more than a third"
    assert pooled.set_index("claim")["verdict"][claim] == IN_SOME
    assert singly[singly["claim"] == claim]["estimate"].tolist() == pytest.approx([1 / 6, -1 / 6], abs=0.03)
    assert f"“{claim}” carries over in “A, a = 2”, and is reversed in “B, a = 2”." in said(
        patterns.carry_over, study
    )
    _, _, first, second = paragraphs(patterns.why_rock, study)
    assert "tend to beat" in first and "less often than chance" in second


def test_avoiding_the_winning_reply_is_said_to_be_significant():
    choices, opponents = random_play()
    choices[:, 1::2] = opponents[:, ::2]
    words = said(patterns.why_rock, solo(choices, opponents))
    assert "significantly less often than chance" in words and "significantly rarer" in words


def test_players_who_all_choose_rock_are_biased_to_it():
    rocks = np.zeros((6, 30), int)
    words = said(patterns.why_rock, solo(rocks, rocks))
    assert "There is a bias to Rock" in words and "cannot be tested" in words
