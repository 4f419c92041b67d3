import numpy as np
import pytest

import rpslab
from rpslab.analysis.moments.sample import study_samples
from rpslab.game import MISSING
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE

NO_LEVELS = {"rlf2-exp", "rlf2-linear", "nash"}


def imitator(sign):
    class Imitator(rpslab.Model):
        parameters = (rpslab.Parameter("pull", 0, 0.3),)

        def start(self):
            return np.zeros(self.game.size)

        def chances(self, counts):
            return rpslab.softmax(sign * self.pull * counts)

        def update(self, counts, seen):
            return seen.met

    return Imitator()


def test_distances_are_from_each_games_own_equilibrium():
    study = rpslab.simulate_study([rpslab.Setting("ewa", game, 8, 20) for game in (LOPSIDED, FIVE)], 3)
    (sample,) = study_samples(study)
    found = {cell.game.name: values[0] for cell, values in zip(sample.design, sample.moments, strict=True)}
    assert found["lopsided"] == pytest.approx(np.abs(study.states[:3, :, :3] - [2, 2, 4]).sum() / 120)
    assert found["five"] == pytest.approx(np.abs(study.states[3:] - 1.6).sum() / 120)


def test_absentees_are_standardised_by_the_games_own_nash_law():
    study = rpslab.simulate("nash", LOPSIDED, rounds=200, runs=100)
    whole = np.abs(study.states - [3, 3, 6]).sum(axis=-1).mean() / 2
    study.choices[:, 1:, 6:] = MISSING
    assert study_samples(study)[0].moments[0, 0] == pytest.approx(whole, abs=0.04)


@pytest.mark.slow
def test_a_matrix_game_is_searched_on_its_own_scale_and_predicts_its_own_regressions():
    truth = 5e-4  # below the range that is searched in the usual game
    study = rpslab.simulate("rlf2-exp", SAFE, players=8, rounds=40, runs=30, w=truth, prior=500)
    fits = rpslab.fit_moments(study, coarse=True)
    table = fits.table().set_index("model")
    assert set(table.index) == NO_LEVELS and table.loc["nash", "rejected"]
    assert truth / 10 < table.loc["rlf2-exp", "first_low"] <= truth <= table.loc["rlf2-exp", "first_high"]
    scores = fits.predictions(studies=30).set_index("model")
    assert scores.loc["rlf2-exp", "judged"] == 3 and scores.loc["rlf2-exp", "rms_gap"] < 2.5


@pytest.mark.slow
def test_a_users_model_is_fitted_and_never_mistaken_for_another_of_its_name():
    study = rpslab.simulate(imitator(1), rounds=30, runs=30, pull=0.15)
    right, wrong = (rpslab.fit_moments(study, imitator(sign), coarse=True).fits[0] for sign in (1, -1))
    low, high = right.estimate.region.interval("pull")
    assert 0.1 < low <= 0.15 <= high < 0.2
    assert wrong.rejected and right.setting.model == "imitator"


@pytest.mark.parametrize(
    ("game", "model", "reason"),
    [
        (DILEMMA, None, "all choose defect"),
        (FIVE, "rlf1-exp", "cycle"),
        (FIVE, "wright-fisher", "rule out"),
    ],
)
def test_what_cannot_be_fitted_says_why(game, model, reason):
    with pytest.raises(rpslab.Unsupported, match=reason):
        rpslab.fit_moments(rpslab.simulate("ewa", game, rounds=10), model, coarse=True)


def test_a_fit_is_found_in_the_cache_by_fresh_samples_and_by_used_ones(monkeypatch):
    study = rpslab.simulate("nash", players=4, rounds=8, runs=3)
    first = rpslab.fit_moments(study, ["nash", "logit"], coarse=True)
    monkeypatch.setattr("rpslab.analysis.moments.fit.simulate_surface", None)
    for again in study, first.samples:
        assert rpslab.fit_moments(again, ["nash", "logit"], coarse=True).table().equals(first.table())
