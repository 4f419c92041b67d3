import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rpslab.analysis.population.occupancy import count_laws, occupancy
from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.plots.bubbles import bubble_plot
from rpslab.plots.simplex import CORNERS
from rpslab.states import l1_distance
from tests.designs import nash_play, study_in, study_of
from tests.games import DILEMMA, LOPSIDED, SAFE


def test_exactly_nine_tenths_is_enough_for_the_ring_and_empty_periods_do_not_count():
    choices = np.array([[[0, 1, 2]] * 4 + [[0, 0, 1]] * 5 + [[2, 2, 2], [-1, -1, -1]]], np.int8)
    table = occupancy(study_of(choices))
    assert table[["rock", "paper", "scissors", "share"]].to_numpy().tolist() == [
        [0, 0, 3, 0.1],
        [1, 1, 1, 0.4],
        [2, 1, 0, 0.5],
    ]
    assert table["ring"].iloc[0] == pytest.approx(1 / 3)


@pytest.mark.slow
@given(
    st.integers(2, 30),
    st.sampled_from(["nash", "rlf1-linear"]),
    st.sampled_from([Game.rps(1.1), LOPSIDED, Game([[0, 0, 0], [1, 1, 3], [1, 2, 1]])]),
)
def test_the_drawn_ring_is_the_smallest_that_holds_90_percent(players, model, game):
    study = simulate_study(Setting(model if game.cycle else "ewa", game, players, 40), 2)
    outline = bubble_plot(occupancy(study), study.games).axes[0].patches[-1].get_xy()
    shares = np.linalg.solve(
        np.vstack([CORNERS.T, np.ones(3)]), np.vstack([outline.T, np.ones(len(outline))])
    ).T
    radii, distances = (
        players * abs(shares - game.equilibrium).sum(axis=-1) / 2,
        l1_distance(study.states, game),
    )
    assert shares.min() > -1e-9
    # Only a corner of the simplex itself can lie inside the ring.
    assert radii[shares.max(axis=-1) < 1 - 1e-9] == pytest.approx(radii.max())
    assert (distances < radii.max() - 1e-9).mean() < 0.9 <= (distances < radii.max() + 1e-9).mean()


def test_counts_are_set_beside_the_binomial_even_if_an_action_is_named_like_a_column():
    game = Game([[0, 3], [1, 0]], ["a", "share"])
    laws = count_laws(occupancy(study_in([[[0, 0], [0, 1], [0, 1], [0, 1]]], game)), game)
    assert laws["observed"].tolist() == [0, 0.75, 0.25, 0.25, 0.75, 0]
    assert laws["nash"].tolist() == pytest.approx(np.array([1, 6, 9, 9, 6, 1]) / 16)


@pytest.mark.parametrize("game", [SAFE, DILEMMA])
def test_large_and_unequal_groups_are_merged_as_nash_players_are(game):
    choices = nash_play(np.random.default_rng(0), game, (2, 10_000, 61))
    choices[0, :, 37:] = -1
    laws = count_laws(occupancy(study_in(choices, game)), game)
    np.testing.assert_allclose(laws.groupby("action")[["observed", "nash"]].sum(), 1)
    np.testing.assert_allclose(laws["observed"], laws["nash"], atol=4 * 0.5 / np.sqrt(20_000))
