"""Orbits whose shares fall below 1e-308 and return, against the same dynamics written in logarithms."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import log_softmax, softmax

from rpslab import Game, replicator_flow
from rpslab.atlas.well_mixed import Metacommunity, lizards
from tests.games import LOPSIDED


def in_logarithms(growth, start, times):
    solution = solve_ivp(
        growth, times[[0, -1]], np.log(start).ravel(), "DOP853", times, rtol=1e-12, atol=1e-12
    )
    return log_softmax(solution.y.T.reshape(len(times), *np.shape(start)), axis=-1)


def assert_same(orbit, logs):
    assert ((np.minimum.accumulate(logs) < -745) & (logs > -1)).any(), "no share vanishes and returns"
    np.testing.assert_allclose(orbit, np.exp(logs), rtol=1e-2, atol=1e-300)


def test_the_lopsided_orbit_is_at_scissors_at_time_100():
    assert replicator_flow(LOPSIDED).orbit([0.3, 0.3, 0.4], [0, 100])[-1] == pytest.approx([0, 0, 1])


@pytest.mark.slow
def test_replicator_orbits_keep_cycling():
    starts, times = [[0.3, 0.3, 0.4], [0.6, 0.1, 0.3]], np.linspace(0, 1000, 200)
    logs = in_logarithms(
        lambda _, y: (softmax(y.reshape(2, 3), axis=-1) @ LOPSIDED.payoffs.T).ravel(), starts, times
    )
    assert_same(replicator_flow(LOPSIDED).orbit(starts, times), logs)


def test_an_absent_action_stays_absent_and_a_faint_one_invades():
    ends = replicator_flow(Game.rps(2)).orbit([[1, 0, 0], [1, 1e-300, 0]], [5, 1000])[-1]
    assert ends == pytest.approx(np.eye(3)[:2])


@pytest.mark.slow
def test_faint_shares_that_feed_each_other_keep_their_ratio():
    start, times = [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]], np.linspace(0, 8000, 100)
    games = 3 + np.stack([Game.rps(gain, 0, -2.5).payoffs for gain in (0.2, 1.8)])

    def growth(_, flat):
        logs = log_softmax(flat.reshape(2, 3), axis=-1)
        born = logs + np.log(np.einsum("pij,pj->pi", games, np.exp(logs)))
        landed = np.logaddexp.reduce(born + np.log([[0.7, 0.3], [0.3, 0.7]])[..., None], axis=1)
        return np.expm1(log_softmax(landed, axis=-1) - logs).ravel()

    orbit = Metacommunity([0.2, 1.8], 2.5, death=1).flow(0.3).orbit(start, times)
    assert_same(orbit, in_logarithms(growth, start, times))


def test_a_map_keeps_cycling():
    logs = [np.log([0.5, 0.3, 0.2])]
    for _ in range(3000):
        logs.append(log_softmax(logs[-1] + 40 * Game.rps(1, 0, -1).payoffs @ np.exp(logs[-1])))
    assert_same(lizards(0, 1, strength=40).orbit([0.5, 0.3, 0.2], 3000), np.array(logs))
