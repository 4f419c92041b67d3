import numpy as np
import pytest

from rpslab.analysis.individuals.cycling import logit_calibration
from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.logit_chain import calibrate_logit, logit_long_run
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from tests.games import LOPSIDED


@pytest.mark.parametrize(("beta", "frequency"), [(0, 0), (0.1, 0.0140), (0.2, 0.0279), (0.5, 0.0698)])
def test_the_reference_frequencies(beta, frequency):
    assert logit_long_run(beta, 6).frequency == pytest.approx(frequency, abs=5e-5)


def test_the_share_of_stays_matches_simulated_play():
    random, payoffs = np.random.default_rng(0), np.array([[0, -1, 4], [4, 0, -1], [-1, 4, 0]])
    choices, stays = random.integers(3, size=(2000, 5)), []
    for _ in range(60):
        utility = 2 * payoffs[:, choices].mean(axis=-1).T
        choices, last = (utility[:, None] + random.gumbel(size=(2000, 5, 3))).argmax(axis=-1), choices
        stays.append((choices == last).mean())
    assert logit_long_run(2, 5, Game.rps(4, tie=0, loss=-1)).stays == pytest.approx(
        np.mean(stays[20:]), abs=0.003
    )


@pytest.mark.parametrize(("players", "a"), [(6, 2), (13, 1.1), (12, 100)])
def test_calibration_returns_the_beta_that_made_the_frequency(players, a):
    game = Game.rps(a)
    assert calibrate_logit(logit_long_run(1 / a, players, game).frequency, players, game) == pytest.approx(
        1 / a, abs=1e-6
    )


@pytest.mark.parametrize("frequency", [-0.02, 0.45, np.nan])
def test_a_frequency_that_no_beta_gives_is_refused(frequency):
    with pytest.raises(Unsupported, match="No positive beta"):
        calibrate_logit(frequency, 6)


def test_a_negative_beta_is_refused():
    with pytest.raises(InputError, match="0 or more"):
        logit_long_run(-1, 6)


@pytest.mark.slow_except("reversed")
@pytest.mark.parametrize("game", [LOPSIDED, LOPSIDED.reordered((2, 1, 0))], ids=["as listed", "reversed"])
def test_the_lopsided_game_matches_simulated_play(game):
    study = simulate_study([Setting("logit", game, players=7, rounds=2000, beta=0.05)], 200)
    exact, measured = logit_long_run(0.05, 7, game), logit_calibration(study).iloc[0]
    assert exact.frequency > 0.02
    assert (measured.frequency, measured.stays) == pytest.approx((exact.frequency, exact.stays), abs=0.002)
    assert calibrate_logit(exact.frequency, 7, game) == pytest.approx(0.05, abs=1e-6)
