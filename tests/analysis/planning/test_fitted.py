import pytest

import rpslab
from rpslab.analysis.planning.fitted import fit_to_choices
from tests.games import SAFE


@pytest.mark.slow
def test_a_fit_plays_in_the_studys_own_game_and_matching():
    study = rpslab.simulate("ewa", SAFE, players=8, rounds=60, matching="fixed-pairs", runs=12, beta=0.03)
    (setting,) = fit_to_choices(study, rpslab.find_model("ewa")).settings
    assert (setting.game, setting.players, setting.rounds, setting.matching) == (SAFE, 8, 60, "random-pairs")
    assert setting.phi == pytest.approx(0.9, abs=0.1) and setting.delta == pytest.approx(0.5, abs=0.15)


def test_searched_coordinates_become_the_parameters_of_each_type_in_a_mixture():
    both = rpslab.mixture(
        "both", {"learner": "rlf2-exp", "fixed": rpslab.find_model("mixed", mix=(0.8, 0.1, 0.1))}
    )
    study = rpslab.simulate(both, players=6, rounds=30, runs=5)
    comparison, (setting,) = fit_to_choices(study, both, draws=32, folds=2)
    estimates = comparison.parameters().set_index("parameter")["estimate"]
    assert setting.values["learner: w"] * setting.values["learner: prior"] == pytest.approx(
        estimates["learner: w × prior"]
    )
    assert setting.values["fixed: mix"][0] == pytest.approx(0.8, abs=0.1)
