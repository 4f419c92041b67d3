import numpy as np
import pytest

from rpslab.analysis.planning.experiments import expected_points, predicts_no_difference, simulate_experiments
from rpslab.analysis.planning.measures import Measure
from rpslab.models.setting import Setting
from tests.games import DILEMMA, LOPSIDED


def test_treatments_are_independent_and_more_sessions_extend_the_same_experiments():
    same = [Setting("rlf2-exp")] * 2
    short, long = simulate_experiments(same, 3, 1000), simulate_experiments(same, 5, 1000)
    assert np.array_equal(short, long[..., :3])
    assert abs(np.corrcoef(long[0].ravel(), long[1].ravel())[0, 1]) < 0.06
    assert long.mean() == pytest.approx(2.2869, abs=0.012)


@pytest.mark.parametrize("a", [1.1, 4])
def test_nash_players_earn_a_third_of_a_win_and_a_tie_in_each_match(a):
    points, se = expected_points(Setting("nash", a))
    assert points == pytest.approx(100 * 11 * (a + 1) / 3, abs=4 * se)
    assert 0 < se < 2


def test_at_a_of_two_every_match_pays_two_points_whatever_is_played():
    assert expected_points(Setting("rlf1-linear", 2, 7, 30)) == pytest.approx((6 * 30, 0))


@pytest.mark.parametrize(("matching", "matches"), [("field", 11), ("random-pairs", 1), ("fixed-pairs", 1)])
def test_payments_follow_the_matrix_and_the_matching(matching, matches):
    points, se = expected_points(Setting("mixed", DILEMMA, matching=matching, mix=(0.25, 0.75)))
    assert points == pytest.approx(100 * matches * (3 + 3 * 5 + 9 * 1) / 16, abs=4 * se)


def test_payment_against_a_bot_is_the_persons_and_not_the_bots():
    assert expected_points(Setting("mixed", DILEMMA, matching="computer", bot="cooperate", mix=(0, 1))) == (
        500,
        0,
    )


@pytest.mark.parametrize(
    ("setting", "other", "expected"),
    [
        (Setting("conditional-response", matching="random-pairs"), {"a": 4}, True),
        (Setting("conditional-response", matching="random-pairs"), {"game": LOPSIDED}, False),
        (Setting("nash"), {"game": LOPSIDED}, True),
        (Setting("ewa", beta=0), {"a": 4}, True),
        (Setting("ewa", beta=0.001), {"a": 4}, False),
    ],
)
def test_no_difference_is_told_from_a_small_one(setting, other, expected):
    assert predicts_no_difference([setting, setting.replace(**other)]) == expected


@pytest.mark.parametrize("kind", ["distance", "repeat-rate"])
def test_several_lengths_at_once_are_each_by_itself(kind):
    treatments, measure = [Setting("ewa", game) for game in (2, LOPSIDED)], Measure(kind, standardised=True)
    together = simulate_experiments(treatments, 3, 20, measure=measure, lengths=[2, 3, 11])
    for rounds, values in zip((2, 3, 11), together, strict=True):
        alone = simulate_experiments(
            [each.replace(rounds=rounds) for each in treatments], 3, 20, measure=measure
        )
        assert np.array_equal(values, alone)
