"""The engine against a plain simulator, in any game and matching."""

import os
import platform
import subprocess
import sys
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features
from scipy import stats

import rpslab
from rpslab.game import Game
from rpslab.models.matching import MATCHINGS
from rpslab.models.outcomes import outcomes
from rpslab.models.setting import Setting
from rpslab.models.simulate import run_distances, simulate_choices, simulate_play
from rpslab.states import count_choices
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE

EIGHT = Game(np.random.default_rng(3).integers(9, size=(8, 8)), name="eight")
BACKWARDS = LOPSIDED.reordered([0, 2, 1])


def drawn(logits, random):
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=-1)


def plainly_met(choices, setting, random):
    """(run, player, action): how many of her opponents played each."""
    one_hot = np.eye(setting.game.size)
    if setting.matching == "field":
        return one_hot[choices].sum(axis=1, keepdims=True) - one_hot[choices]
    if setting.matching == "computer":
        return one_hot[random.integers(setting.game.size, size=choices.shape)]
    order = np.broadcast_to(np.arange(setting.players), choices.shape)
    order = random.permuted(order, axis=1) if setting.matching == "random-pairs" else order
    others = np.empty_like(choices)
    np.put_along_axis(others, order, np.take_along_axis(choices, order[:, ::-1], 1), 1)
    return one_hot[others]


def plain_ewa(setting, runs):
    """Camerer and Ho's equations, word for word."""
    random, history, experience = np.random.default_rng(1), [], 1
    attractions = np.zeros((runs, setting.players, setting.game.size))
    for _ in range(setting.rounds):
        history.append(choices := drawn(setting.beta * attractions, random))
        would_earn = plainly_met(choices, setting, random) @ setting.game.payoffs.T
        weight = setting.delta + (1 - setting.delta) * np.eye(setting.game.size)[choices]
        more = setting.phi * (1 - setting.kappa) * experience + 1
        attractions, experience = (setting.phi * experience * attractions + weight * would_earn) / more, more
    return np.stack(history, axis=1)


def plain_levels(setting, runs):
    """`rlf1-exp`, with a mode drawn every round and choices turned back into actions."""
    random, history, earned = np.random.default_rng(1), [], []
    cycle, mode = np.array(setting.game.cycle), random.integers(3, size=(runs, 1))
    propensities = random.uniform(0, setting.prior, (runs, setting.players, 3))
    for _ in range(setting.rounds):
        levels = drawn(setting.w * propensities, random)
        history.append(choices := cycle[(levels + mode) % 3])
        payoffs = (plainly_met(choices, setting, random) * setting.game.payoffs[choices]).sum(axis=-1)
        propensities += np.eye(3)[levels] * (payoffs - np.mean(earned or [payoffs], axis=0))[..., None]
        earned.append(payoffs)
        mode = (count_choices(choices)[:, cycle] + random.random((runs, 3))).argmax(axis=1, keepdims=True)
    return np.stack(history, axis=1)


def assert_alike(setting, plain):
    """In each action's share, how often it is repeated, and how much the group crowds on it."""

    def summaries(choices):
        each = choices[..., None] == np.arange(setting.game.size)
        kinds = each, each[:, 1:] & each[:, :-1], each.mean(axis=2, keepdims=True) ** 2
        return np.hstack([kind.mean(axis=(1, 2)) for kind in kinds])

    ours, theirs = summaries(simulate_choices(setting, 6000)), summaries(plain(setting, 3000))
    se = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    assert np.abs((ours.mean(axis=0) - theirs.mean(axis=0)) / se).max() < 4.5


@pytest.mark.slow_except("lopsided-*", "dilemma-field")
@pytest.mark.parametrize("matching", MATCHINGS)
@pytest.mark.parametrize("game", [DILEMMA, LOPSIDED, SAFE, FIVE, EIGHT], ids=lambda game: game.label)
def test_ewa_plays_as_its_equations_say(game, matching):
    beta = (2 if matching == "field" else 4) / game.spread
    assert_alike(
        Setting("ewa", game, 4, 12, matching=matching, phi=0.8, delta=0.4, kappa=0.3, beta=beta), plain_ewa
    )


@pytest.mark.slow_except("backwards-field")
@pytest.mark.parametrize("matching", ["field", "random-pairs"])
@pytest.mark.parametrize("game", [LOPSIDED, BACKWARDS], ids=["forwards", "backwards"])
def test_levels_follow_the_games_own_cycle(game, matching):
    setting = Setting("rlf1-exp", game, 4, 12, matching=matching, w=0.03)
    assert_alike(setting, plain_levels)
    distances = np.abs(count_choices(simulate_choices(setting, 50)) - 4 * game.equilibrium).sum(axis=-1) / 2
    assert run_distances(setting, 50) == pytest.approx(distances.mean(axis=1))


def test_every_pairing_is_equally_likely():
    """For each state of six players, the chance of each list of opponents is its share of the 15 pairings."""
    choices, opponents = (
        each.reshape(-1, 6)
        for each in simulate_play(Setting("nash", None, 6, 300, matching="random-pairs"), 2000)
    )
    pairings = [p for p in permutations(range(6)) if all(p[k] != k and p[p[k]] == k for k in range(6))]
    for state in [0, 1, 2, 0, 1, 2], [2, 2, 0, 2, 1, 0], [1, 1, 1, 1, 0, 0], [0, 2, 2, 2, 2, 1]:
        expected = Counter(tuple(state[k] for k in pairing) for pairing in pairings)
        found = Counter(map(tuple, opponents[(choices == state).all(axis=1)].tolist()))
        assert found.keys() == expected.keys()
        shares = np.array(list(expected.values())) / 15
        assert stats.chisquare([found[key] for key in expected], shares * found.total()).pvalue > 1e-3


@pytest.mark.parametrize("matching", ["random-pairs", "fixed-pairs"])
def test_whoever_i_meet_meets_me(matching):
    choices, opponents = simulate_play(Setting("ewa", EIGHT, 30, 40, matching=matching), 40)
    assert (np.sort(8 * choices + opponents) == np.sort(8 * opponents + choices)).all()
    assert (opponents[..., 0] == choices[..., 1]).all() == (matching == "fixed-pairs")


class Copier(rpslab.Model):
    def start(self):
        return np.ones(self.game.size)

    def chances(self, last):
        return last

    def update(self, last, seen):
        return seen.met


def test_a_bot_plays_its_pattern_or_its_model():
    choices, bots = simulate_play(Setting(Copier, SAFE, 3, 7, matching="computer", bot="safe, Rock,rock"), 40)
    assert (bots == np.array([3, 0, 0, 3, 0, 0, 3])[:, None]).all()
    assert (choices[:, 1:] == bots[:, :-1]).all()
    choices, bots = simulate_play(Setting("ewa", SAFE, 3, 7, matching="computer", bot=Copier), 40)
    assert (bots[:, 1:] == choices[:, :-1]).all()
    biased = rpslab.find_model("mixed", mix=(0, 0.25, 0.75))
    _, bots = simulate_play(Setting("ewa", matching="computer", bot=biased), 1000)
    assert np.bincount(bots.ravel()) / bots.size == pytest.approx([0, 0.25, 0.75], abs=0.006)


@pytest.mark.slow_except("ewa-*-random-pairs", "ewa-*-computer", "rlf1-exp-*-field")
@pytest.mark.parametrize("matching", MATCHINGS)
@pytest.mark.parametrize(
    ("model", "game"), [("ewa", SAFE), ("rlf1-stm", BACKWARDS), ("rlf1-exp", Game.rps(3, 0, -1))]
)
def test_the_summaries_are_those_of_the_same_runs(model, game, matching):
    setting = Setting("ewa" if matching == "computer" else model, game, 6, 20, matching=matching)
    (choices, opponents), (found,) = simulate_play(setting, 70), outcomes([setting], 70, tallies=True)
    states = count_choices(choices, game.size)
    assert found.shares == pytest.approx(states.mean(axis=(0, 1)) / 6)
    assert found.mean_payoff == pytest.approx(
        game.player_payoffs(choices, states, opponents).mean(), abs=1e-5
    )
    assert found.mean_distance == pytest.approx(np.abs(states - 6 * game.equilibrium).sum(axis=-1).mean() / 2)


@pytest.mark.parametrize("game", [LOPSIDED, SAFE, DILEMMA], ids=lambda game: game.label)
def test_nash_players_draw_from_the_equilibrium(game):
    (found,) = outcomes([Setting("nash", game)], 20_000, tallies=True)
    assert found.shares == pytest.approx(game.equilibrium, abs=4e-4)
    assert (found.mean_distance == 0) == (game == DILEMMA)


def test_each_player_of_a_mixture_keeps_her_type():
    types = {action: rpslab.find_model("mixed", mix=np.eye(3)[k]) for k, action in enumerate("rps")}
    choices = simulate_choices(Setting(rpslab.mixture("three", types, (0.5, 0.2, 0.3))), 3000)
    assert (choices == choices[:, :1]).all()
    assert np.bincount(choices.ravel()) / choices.size == pytest.approx([0.5, 0.2, 0.3], abs=0.01)


PROGRAM = """
import rpslab
for model in rpslab.model_names():
    print(rpslab.run_distances(rpslab.Setting(model, matching="random-pairs"), 500).sum())
"""


@pytest.mark.slow
@pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64") or not get_host_cpu_features().get("avx2"),
    reason="needs a processor with AVX2",
)
def test_narrower_vectors_give_the_same_bits():
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    wide, narrower = (
        subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | more).split()
        for more in ({}, narrow)
    )
    assert len(wide) == len(rpslab.model_names())
    assert wide == narrower


@pytest.mark.parametrize("players", [32_766, 70_000])
def test_pairs_mirror_in_groups_on_both_sides_of_what_a_short_integer_counts(players):
    setting = Setting("mixed", None, players, 2, matching="random-pairs", mix=(0.8, 0.15, 0.05))
    own, other = (each.ravel() for each in simulate_play(setting, 1))
    meetings = np.bincount(3 * own + other).reshape(3, 3)
    assert (meetings == meetings.T).all()
    assert meetings / meetings.sum() == pytest.approx(np.outer(*[setting.values["mix"]] * 2), abs=0.01)
