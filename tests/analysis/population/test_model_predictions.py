from dataclasses import replace

import numpy as np
import pytest

import rpslab
from rpslab.analysis.population.model_predictions import (
    against_observed,
    design_of,
    model_distances,
    model_sessions,
    observed_distances,
)
from rpslab.analysis.population.replicator import replicator_orbits
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE


def design_in(*games):
    return design_of(simulate_study([Setting("nash", game, 6, 20) for game in games], 1))


@pytest.fixture
def study():
    return simulate_study([Setting("nash", a, players=5, rounds=30) for a in (3, 4, 5, 6, 9)], 1)


def test_the_models_play_the_studys_own_game_under_its_own_labels(study):
    design = design_of(replace(study, tie=1, loss=-1))
    assert (design.players, design.rounds) == (5, 30)
    sessions = model_sessions(design, ["rlf2-exp", "rlf1-stm"])
    assert sessions.choices.shape == (30, 30, 5)
    assert sessions.labels["a"].tolist() == np.repeat([3, 5, 9] * 2, 5).tolist()
    assert model_distances(design)[["win", "a"]].to_numpy().tolist() == [[3, 2], [5, 3], [9, 5]] * 6


def test_only_groups_of_the_usual_size_are_compared():
    study = simulate_study(
        [Setting("nash", 2, 3, 50), Setting("nash", 2, 90, 9), Setting("nash", 4, 90, 9)], 2
    )
    design = design_of(study)
    assert (design.players, design.rounds, list(design.games)) == (3, 50, ["a = 2"])
    assert observed_distances(study, design)["periods"].tolist() == [100]


@pytest.mark.parametrize("changes", [{"design": "computer"}, {"tie": 0}, {"tie": 5, "loss": 4}])
def test_a_design_outside_the_models_is_explained(study, changes):
    with pytest.raises(Unsupported, match="models"):
        design_of(replace(study, **changes))


@pytest.mark.parametrize("name", ["figure_3", "figure_4b", "figure_s7"])
def test_the_figures_say_simulated_even_beside_peoples_sessions(study, name):
    figure = rpslab.figure(replace(study, basis="real"), name)
    assert any("simulated" in text.get_text() for text in figure.texts)


@pytest.mark.parametrize(
    ("a", "course"), [(0, "outward"), (1.1, "outward"), (2, "neutral"), (4, "inward"), (100, "inward")]
)
def test_orbits_take_the_course_that_they_are_given(a, course):
    orbit = replicator_orbits(design_in(a))
    assert orbit["course"][0] == course
    assert orbit["growth"][0] == pytest.approx((2 - a) / 6)
    product = orbit[["rock", "paper", "scissors"]].prod(
        axis=1
    )  # greatest at the centre, and constant at a = 2
    assert np.sign(round(product.iloc[-1] - product.iloc[0], 7)) == np.sign(a - 2)


@pytest.mark.slow
def test_the_usual_game_written_as_a_matrix_in_other_units_gives_the_same_models():
    written = Game(50 * Game.rps(4).payoffs - 70, ["x", "y", "z"])
    ours, usual = (model_distances(design_in(game)) for game in (written, 4))
    assert (
        abs(ours["mean_distance"] - usual["mean_distance"]) <= 4 * (ours["se"] + usual["se"]) + 1e-9
    ).all()


@pytest.mark.slow
def test_models_of_levels_play_only_the_games_with_a_cycle():
    study = simulate_study([Setting("nash", game, 6, 20) for game in (DILEMMA, LOPSIDED)], 1)
    design = design_of(study)
    by_model, observed, nash = against_observed(
        design, model_distances(design), observed_distances(study, design)
    )
    assert by_model["dilemma"].dropna().index.tolist() == ["rlf2-exp", "rlf2-linear", "wright-fisher"]
    assert by_model["lopsided"].count() == 6
    assert observed.loc["nash", "dilemma"] == nash["dilemma"] == 0


@pytest.mark.parametrize(
    ("game", "course"), [(LOPSIDED, "outward"), (FIVE, "neutral"), (DILEMMA, "inward"), (SAFE, "outward")]
)
def test_orbits_of_other_games_take_their_course(game, course):
    orbit = replicator_orbits(design_in(game))
    assert orbit["course"][0] == course
    # The relative entropy from the equilibrium, up to a constant. A zero-sum game conserves it.
    away = -np.log(orbit.filter(like="share_").to_numpy()) @ game.equilibrium
    assert np.sign(round(away[-1] - away[0], 5)) == {"outward": 1, "neutral": 0, "inward": -1}[course]
