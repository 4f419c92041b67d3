import numpy as np
import pytest

from rpslab.analysis.population.exploration import Scale, explore_model, summarise
from rpslab.game import Game
from rpslab.models.setting import Setting
from tests.games import DILEMMA, FIVE, LOPSIDED


def test_the_curve_meets_the_reference_distances():
    for a, reference in [(1.1, 2.6732), (4, 2.0665)]:
        model = explore_model(Setting("rlf2-exp", a=a), largest_a=5)
        assert abs(model.mean - reference) < 4 * model.se
        assert model.by_payoff[model.payoffs == a] == pytest.approx(model.mean / 1.907568)
        assert model.play.by_period.mean() == pytest.approx(model.mean / 1.907568)


@pytest.mark.parametrize("players", [2, 7, 100])
def test_nash_players_of_any_number_are_at_one(players):
    model = explore_model(Setting("nash", players=players), largest_a=5)
    np.testing.assert_allclose(model.by_payoff, 1, atol=4 * model.se / model.nash)


def test_a_summary_skips_empty_periods():
    choices = [[[0, 0, 0], [-1, -1, -1], [0, 1, 2]], [[0, 0, 0], [-1, -1, -1], [-1, -1, -1]]]
    play = summarise(np.array(choices), Scale(Game.rps()))
    np.testing.assert_allclose(play.cells, [[1 / 3] * 3, [1, 0, 0]])
    np.testing.assert_allclose(play.time_spent, [1 / 3, 2 / 3])
    # Three Nash players are at distance 2 with chance 3/27 and at 1 with chance 18/27.
    np.testing.assert_allclose(play.by_period, [2 / (24 / 27), np.nan, 0])


@pytest.mark.slow_except("game0-*")
@pytest.mark.parametrize(("game", "repeats"), [(LOPSIDED, 3 / 8), (FIVE, 1 / 5)])
def test_nash_players_are_on_the_nash_line_in_any_game_at_any_stakes(game, repeats):
    group, alone = (explore_model(Setting("nash", game, matching=m), 5) for m in ("random-pairs", "computer"))
    np.testing.assert_allclose(group.by_payoff, 1, atol=4 * group.se / group.nash)
    np.testing.assert_allclose([*alone.by_payoff, alone.nash], repeats, atol=4 * alone.se)
    np.testing.assert_allclose(group.play.shares, game.equilibrium, atol=0.003)


def test_with_a_pure_equilibrium_the_scale_is_the_share_of_players_off_it():
    model = explore_model(Setting("mixed", DILEMMA, mix=(0.3, 0.7)), 5)
    np.testing.assert_allclose(model.by_payoff, 0.3, atol=0.003)


@pytest.mark.slow
def test_multiplying_payoffs_is_multiplying_precision_and_a_refused_point_is_a_gap():
    plain, sharp = (explore_model(Setting("ewa", LOPSIDED, beta=beta), 5) for beta in (0.002, 0.008))
    assert plain.by_payoff[-1] == pytest.approx(sharp.mean / sharp.nash, rel=1e-3)
    gaps = np.isnan(explore_model(Setting("wright-fisher", FIVE, selection=0.05), 5).by_payoff)
    assert gaps[-1] and not gaps[0]
