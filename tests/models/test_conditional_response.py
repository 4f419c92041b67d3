from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.conditional_response import _transitions, predict, response_long_run, search_rules
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.models.stationary import position
from rpslab.states import all_states, turning_angle
from tests.games import LOPSIDED, SAFE

RULES = arrays(float, (3, 3), elements=st.floats(0.01, 1), fill=st.nothing()).map(
    lambda weights: weights / weights.sum(axis=1, keepdims=True)
)


def rule_from(win, tie, loss):
    return [[1 - down - up, up, down] for down, up in (tie, win, loss)]


@pytest.mark.parametrize(
    ("rule", "frequency", "gain"),
    [
        (rule_from((0.002, 0), (0.067, 0.110), (0.003, 0.003)), 0.00314, 0.03490),
        (rule_from((0.995, 0.001), (0.800, 0.058), (0.988, 0.012)), -0.18974, 0.03401),
    ],
)
def test_the_reference_rules(rule, frequency, gain):
    found = predict(rule, 6)
    assert (found.frequency, found.gain) == pytest.approx((frequency, gain), abs=5e-6)


def test_the_chain_matches_a_list_of_every_matching_and_every_move():
    rule = np.random.default_rng(0).dirichlet(np.ones(3), 3)
    states = all_states(4)
    index = {tuple(state): i for i, state in enumerate(states)}
    chain = np.zeros((15, 15))
    for i, state in enumerate(states):
        for seats, moves in product(permutations(np.repeat(range(3), state)), product(range(3), repeat=4)):
            outcomes = np.subtract(seats, seats[::-1]) % 3
            chain[i, index[tuple(np.bincount(np.add(seats, moves) % 3, minlength=3))]] += (
                rule[outcomes, moves].prod() / 24
            )
    law = np.linalg.matrix_power(chain, 4096)[0]
    turns = turning_angle(states[:, None], states) / (2 * np.pi)
    found = predict(rule, 4)
    assert found.frequency == pytest.approx(law @ (chain * turns).sum(axis=1), abs=1e-11)
    assert found.ties == pytest.approx(law @ (states * (states - 1)).sum(axis=1) / 12, abs=1e-11)


@given(RULES, st.sampled_from([2, 6, 8]))
def test_adding_an_upgrade_to_every_move_keeps_the_payoff(rule, players):
    first, second = predict([rule, np.roll(rule, 1, axis=1)], players).gain
    assert first == pytest.approx(second, abs=1e-12)


def test_nash_play_neither_cycles_nor_gains():
    found = predict(np.full((3, 3), 1 / 3), 30)
    assert (found.frequency, found.gain) == pytest.approx((0, 0), abs=1e-12)


def test_a_rule_of_always_staying_has_no_one_long_run():
    assert np.isnan(predict([[1, 0, 0]] * 3, 6).frequency)


def test_bad_rules_and_sizes_are_refused():
    with pytest.raises(InputError, match="sum to 1"):
        predict(np.ones((3, 3)), 6)
    with pytest.raises(Unsupported, match="2 to 60 players"):
        predict(np.eye(3), 1000)
    with pytest.raises(Unsupported, match="up to 12"):
        search_rules(20)


def test_the_search_does_at_least_as_well_as_the_reference_rules():
    search = search_rules(6)
    assert search.best.gain[0] > max(0.0349, search.sample.gain.max())
    assert search.best.gain[1] < search.sample.gain.min() < 0


SHARED_RULES = [
    rule_from((0.002, 0), (0.067, 0.110), (0.003, 0.003)),
    rule_from((0.995, 0.001), (0.800, 0.058), (0.988, 0.012)),
    [
        np.divide(counts, sum(counts))
        for counts in ([3128, 2420, 1684], [3765, 1613, 1770], [2571, 1967, 2610])
    ],
]


@pytest.mark.slow
@pytest.mark.parametrize("game", [Game.rps(4), LOPSIDED.reordered((2, 1, 0))], ids=["usual", "lopsided"])
@pytest.mark.parametrize("rule", SHARED_RULES, ids=["staying", "downgrading", "people"])
def test_simulated_random_pairs_agree_with_the_exact_chain(rule, game):
    """Runs are independent, so a mean over them misses by 4.5 standard errors about once in 100,000 times."""
    moves = dict(zip(("after_tie", "after_win", "after_loss"), map(tuple, rule), strict=True))
    setting = Setting("conditional-response", game, players=6, rounds=2500, matching="random-pairs", **moves)
    study = simulate_study([setting], 400).in_cycle_order("The chain")
    choices, opponents, states = (each[:, 1000:] for each in (study.choices, study.opponents, study.states))
    exact = response_long_run(**moves, players=6, game=game)
    law = np.linalg.matrix_power(_transitions(np.array(rule), 6), 2**20)[0]
    by_run = {
        "law": ([np.bincount(run, minlength=28) / len(run) for run in position(states)], law),
        "ties": ((choices == opponents).mean(axis=(1, 2)), exact.ties),
        "payoff": (study.game.payoffs[choices, opponents].mean(axis=(1, 2)), exact.payoff),
        "frequency": (
            turning_angle(states[:, :-1], states[:, 1:], study.game).mean(axis=1) / (2 * np.pi),
            exact.frequency,
        ),
    }
    for name, (simulated, expected) in by_run.items():
        se = np.std(simulated, axis=0, ddof=1) / np.sqrt(400)
        unseen = 10 / states[..., 0].size  # a state too rare to be visited has no spread
        assert (np.abs(np.mean(simulated, axis=0) - expected) < 4.5 * se + unseen).all(), name


@given(RULES, st.floats(1.1, 100))
def test_the_usual_games_payoff_follows_from_the_ties(rule, a):
    found = predict(rule, 6, Game.rps(a))
    assert found.payoff == pytest.approx((1 + a) / 3 + (a - 2) * found.gain)


def test_the_chain_needs_a_cycle_and_three_chances():
    with pytest.raises(Unsupported, match="in a cycle"):
        predict(np.eye(3), 6, SAFE)
    with pytest.raises(InputError, match="three chances"):
        response_long_run(after_win=(1, 0), after_tie=(1, 0, 0), after_loss=(1, 0, 0), players=6)
