import numpy as np
import pytest

import rpslab
from rpslab.analysis.planning.pilot import check_against, session_means


def test_against_a_computer_each_person_has_a_win_rate():
    study = rpslab.simulate("ewa", matching="computer", bot="rock", rounds=20, runs=4)
    means = session_means(study)
    assert means["value"].to_numpy() == pytest.approx((study.choices == 1).mean(axis=(1, 2)))
    assert set(means["measure"]) == {"win rate"}


@pytest.mark.slow
def test_the_check_keeps_a_true_model_and_rejects_one_whose_people_are_too_alike():
    truth = rpslab.Setting("repeat", matching="computer", rounds=40, tremble=0.4)
    studies = [rpslab.simulate(truth, runs=12, seed=seed) for seed in range(100)]
    assert np.mean([check_against(truth, study, ["repeat-rate"]) <= 0.05 for study in studies]) <= 0.12
    unlike = rpslab.simulate_study([truth.replace(tremble=t) for t in (0.2, 0.6)], 10, feedback=["x", "x"])
    assert check_against(truth, unlike, ["repeat-rate"]) <= 0.01


def test_pairs_who_repeat_too_often_reject_nash_play_though_their_distance_is_right():
    sticky = rpslab.Setting("repeat", players=6, rounds=40, matching="random-pairs", tremble=0.5)
    study, nash = rpslab.simulate(sticky, runs=6), sticky.replace(model="nash")
    assert (
        check_against(nash, study, ["distance", "repeat-rate"])
        <= 0.01
        < check_against(nash, study, ["distance"])
    )
