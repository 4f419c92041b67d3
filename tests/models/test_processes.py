"""Against plain dense chains, in decimal arithmetic whose exponents cannot underflow."""

from decimal import Decimal
from itertools import permutations
from math import factorial, prod

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from rpslab import Game, InputError, fixation_probability, stationary_law
from rpslab.models.processes import PROCESSES
from rpslab.models.stationary import position, solve_chain
from rpslab.states import all_states, l1_distance
from tests.games import DILEMMA, LOPSIDED, SAFE

COORDINATION = Game(np.diag([1000, 990, 700]))


def moves(game, state, process, selection, mutation, everywhere):
    """{next state: chance}, leaving out one-at-a-time steps that change nothing."""
    players, selection, mutation = sum(state), Decimal(selection), Decimal(mutation)
    payoffs = [
        sum(Decimal(pay) * (state[j] - (i == j)) for j, pay in enumerate(row))
        / (1 if process == "wright-fisher" else players - 1)
        for i, row in enumerate(game.payoffs.tolist())
    ]
    weights = [n * (1 - selection + selection * pay) for n, pay in zip(state, payoffs, strict=True)]
    if process != "pairwise":
        born = [mutation / 3 + (1 - mutation) * weight / sum(weights) for weight in weights]
    if process == "wright-fisher":
        return {
            to: factorial(players) * prod(p**n / factorial(n) for p, n in zip(born, to, strict=True) if n)
            for to in everywhere
        }
    found = {}
    for old, new in permutations(range(game.size), 2):
        if process == "moran":
            chance = born[new]
        else:
            copied = state[new] / (1 + (selection * (payoffs[old] - payoffs[new])).exp()) / (players - 1)
            chance = mutation / 3 + (1 - mutation) * copied
        found[tuple(n - (k == old) + (k == new) for k, n in enumerate(state))] = chance * state[old] / players
    return found


def dense_chain(game, states, *rule):
    rows = [moves(game, state, *rule, states) for state in states]
    return np.array([[row.get(to, Decimal(0)) for to in states] for row in rows])


def eliminate(chain, keep):
    for k in range(len(chain) - 1, keep - 1, -1):
        chain[:k, k] /= chain[k, :k].sum()
        chain[:k, :k] += np.outer(chain[:k, k], chain[k, :k])
    return chain


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize(
    ("game", "players", "selection", "mutation"),
    [
        (LOPSIDED, 2, 0.5, 0.1),
        (LOPSIDED, 9, 0.3, 0.01),
        (LOPSIDED, 7, 0.99, 1e-12),
        (Game.rps(4), 9, 1, 1e-6),
        (Game.rps(4), 5, 0, 1),
        (COORDINATION, 12, 0.999, 1e-50),
    ],
)
def test_the_law_matches_a_dense_chain(process, game, players, selection, mutation):
    states = list(map(tuple, all_states(players).tolist()))
    chain = eliminate(dense_chain(game, states, process, selection, mutation), 1)
    weights = [Decimal(1)]
    for k in range(1, len(states)):
        weights.append(chain[:k, k] @ weights)
    law = stationary_law(game, players, process, selection=selection, mutation=mutation)
    assert list(map(tuple, law[list(game.actions)].to_numpy())) == states
    np.testing.assert_allclose(law.chance, [float(w / sum(weights)) for w in weights], rtol=1e-9, atol=1e-100)


def test_two_equal_conventions_share_the_time_though_passage_is_rarer_than_any_float():
    game = Game([[900, 0, 5], [0, 900, 5], [0, 0, 1]])
    law = stationary_law(game, 60, "pairwise", selection=1, mutation=1e-40)
    assert law.query("A == 60 or B == 60").chance.tolist() == pytest.approx([0.5, 0.5], rel=1e-9)


@pytest.mark.slow
def test_a_nearly_split_wright_fisher_chain_matches_elimination_in_logarithms():
    states = all_states(28)
    weights = states * COORDINATION.field_payoffs(states)
    shares = 1e-50 / 3 + weights / weights.sum(axis=1, keepdims=True)
    chain = np.log(shares) @ states.T + gammaln(29) - gammaln(states + 1).sum(axis=1)
    assert np.isnan(solve_chain(28, lambda some: np.exp(chain[position(some)]), rotates=False)).all()
    for k in range(len(chain) - 1, 0, -1):
        chain[:k, k] -= np.logaddexp.reduce(chain[k, :k])
        chain[:k, :k] = np.logaddexp(chain[:k, :k], chain[:k, k, None] + chain[k, :k])
    logs = [0.0]
    for k in range(1, len(chain)):
        logs.append(np.logaddexp.reduce(logs + chain[:k, k]))
    law = stationary_law(COORDINATION, 28, "wright-fisher", selection=1, mutation=1e-50)
    np.testing.assert_allclose(law.chance, softmax(logs), rtol=1e-9, atol=1e-300)


def test_the_better_convention_wins_across_a_barrier_deeper_than_floating_point():
    law = stationary_law(COORDINATION, 150, "pairwise", selection=100, mutation=1e-20)
    assert law.query("A == 150").chance.item() == pytest.approx(1)


def test_wright_fisher_matches_the_reference_value():
    law = stationary_law(Game.rps(4), 12, "wright-fisher", selection=0.5, mutation=0.5)
    assert law.chance @ l1_distance(all_states(12)) == pytest.approx(2.27549426, abs=5e-9)


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize("selection", [0, 0.01, 0.999])
@pytest.mark.parametrize(
    ("game", "mutant", "resident", "players"),
    [(DILEMMA, 0, 1, 30), (SAFE, 3, 1, 11), (SAFE, 0, 1, 7), (LOPSIDED, 2, 0, 2)],
)
def test_fixation_matches_an_absorbing_chain(process, selection, game, mutant, resident, players):
    unit = np.eye(game.size, dtype=int)
    order = [0, players, *range(1, players)]
    states = [tuple((k * unit[mutant] + (players - k) * unit[resident]).tolist()) for k in order]
    lost, fixed = eliminate(dense_chain(game, states, process, selection, 0), 3)[2, :2]
    chance = fixation_probability(game, game.actions[mutant], resident, players, process, selection=selection)
    assert chance == pytest.approx(float(fixed / (lost + fixed)), rel=1e-9, abs=1e-300)


def test_fixation_under_overwhelming_selection():
    assert fixation_probability(DILEMMA, "defect", "cooperate", 10**6, "pairwise", selection=1e6) == 1
    assert fixation_probability(DILEMMA, "cooperate", "defect", 10**6, "pairwise", selection=1e6) == 0
    for process in ("moran", "wright-fisher"):
        assert fixation_probability(DILEMMA, "cooperate", "defect", 20, process, selection=1) == 0


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda: stationary_law(Game.rps(1, 0, -3), 10), "negative. Keep `selection` below 0.25"),
        (lambda: stationary_law(Game.rps(1, 0, -1), 10, "wright-fisher"), "below 0.1,"),
        (lambda: stationary_law(Game.rps(1, 0, 0), 10, selection=1), "no fitness"),
        (lambda: fixation_probability(Game.rps(1, 0, -3), 0, 1, 10), "negative"),
        (lambda: stationary_law(SAFE, 10), "three actions"),
        (lambda: stationary_law(np.eye(3), 10), "must be a Game"),
        (lambda: stationary_law(LOPSIDED, 10, "fermi"), "pairwise"),
        (lambda: stationary_law(LOPSIDED, 10, mutation=0), "no unique"),
        (lambda: stationary_law(LOPSIDED, 10, selection=np.nan), "selection"),
        (lambda: stationary_law(LOPSIDED, 10.5), "whole number"),
        (lambda: stationary_law(LOPSIDED, 10**9), "up to 300"),
        (lambda: stationary_law(LOPSIDED, 121, "wright-fisher"), "up to 120"),
        (lambda: fixation_probability(LOPSIDED, "rock", "lizard", 10), "no action 'lizard'"),
        (lambda: fixation_probability(LOPSIDED, "rock", 0, 10), "both rock"),
        (lambda: fixation_probability(LOPSIDED, 0, 1, 5000, "wright-fisher"), "up to 1,000"),
    ],
)
def test_refusals(compute, message):
    with pytest.raises(InputError, match=message):
        compute()
