import numpy as np
import pytest

from rpslab.analysis.individuals.cycling import cycling, cycling_by_treatment, logit_calibration
from rpslab.sessions.load import load_study
from tests.designs import study_of


def responding(rule, sessions, rounds, players, seed=0):
    """Conditional response, played out round by round in fresh random pairs."""
    random = np.random.default_rng(seed)
    choices, opponents = np.zeros((2, sessions, rounds, players), np.int8)
    current = random.integers(3, size=(sessions, players))
    for period in range(rounds):
        seats = random.permuted(np.tile(np.arange(players), (sessions, 1)), axis=1)
        choices[:, period] = current
        np.put_along_axis(opponents[:, period], seats, np.take_along_axis(current, seats[:, ::-1], 1), 1)
        chances = np.cumsum(rule, axis=1)[(current - opponents[:, period]) % 3]
        current = (current + (random.random((sessions, players, 1)) > chances[..., :2]).sum(axis=-1)) % 3
    return study_of(choices, design="pairs", opponents=opponents)


RULE = [[0.4, 0.4, 0.2], [0.6, 0.2, 0.2], [0.3, 0.25, 0.45]]


def test_the_public_frequency_and_its_prediction(public_data):
    study = load_study("wang2014")
    (row,) = cycling_by_treatment(study).itertuples()
    assert (row.frequency, row.se) == pytest.approx((0.027003, 0.008266), abs=5e-7)
    assert row.predicted == pytest.approx(0.02623, abs=5e-6)
    assert cycling(study)["frequency"].mean() == pytest.approx(row.frequency)
    assert logit_calibration(study)["beta"].item() == pytest.approx(0.2, abs=0.01)


def test_a_marching_group_turns_a_third_a_round_and_no_step_crosses_a_gap():
    forward = np.repeat(np.arange(30)[:, None] % 3, 4, axis=1)
    choices = np.stack([forward, -forward % 3])
    choices[:, 10] = -1
    table = cycling(study_of(choices))
    assert table["frequency"].tolist() == pytest.approx([1 / 3, -1 / 3])
    assert table["steps"].tolist() == [27, 27]
    assert table["se"].isna().all()
    assert cycling(study_of(choices, session="one"))["frequency"].tolist() == pytest.approx([0])


@pytest.mark.parametrize(("rounds", "players"), [(30, 6), (200, 6), (100, 20)])
def test_the_chain_predicts_simulated_play_and_session_intervals_cover_it(rounds, players):
    study = responding(RULE, 1000, rounds, players)
    (row,) = cycling_by_treatment(study).itertuples()
    assert abs(row.predicted - row.frequency) < 3 * row.se
    sessions = cycling(study)
    assert 0.925 < ((sessions["low"] < row.predicted) & (row.predicted < sessions["high"])).mean() < 0.975


def test_an_odd_group_is_measured_and_says_why_it_has_no_prediction():
    choices = np.random.default_rng(0).integers(3, size=(2, 50, 5), dtype=np.int8)
    study = study_of(choices, design="pairs", opponents=np.roll(choices, 1, axis=-1))
    (row,) = cycling_by_treatment(study).itertuples()
    assert np.isfinite(row.frequency) and np.isnan(row.predicted)
    assert "cannot be split into pairs" in row.note
