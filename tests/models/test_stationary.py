from fractions import Fraction
from math import factorial, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.processes import stationary_law
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance
from rpslab.models.stationary import multinomial_transitions, position, solve_chain
from rpslab.states import all_states


def eliminate(chain):
    """Plain, unfolded, one state at a time. Exact if the entries are fractions."""
    chain = chain.copy()
    for k in range(len(chain) - 1, 0, -1):
        chain[:k, k] /= chain[k, :k].sum()
        chain[:k, :k] += np.outer(chain[:k, k], chain[k, :k])
    law = np.ones_like(chain[0])
    for k in range(1, len(chain)):
        law[k] = law[:k] @ chain[:k, k]
    return (law / law.sum()).astype(float)


def newborn_shares(state, a, selection, mutation):
    fitness = [n * (1 - selection + selection * (n - 1 + a * state[k - 1])) for k, n in enumerate(state)]
    return [mutation / 3 + (1 - mutation) * f / sum(fitness) for f in fitness]


@pytest.mark.parametrize(("a", "expected"), [(1.1, 2.38012612), (2, 2.30937604), (4, 2.27549426)])
def test_wright_fisher_matches_the_reference_values(a, expected):
    assert mean_distance(Setting("wright-fisher", a)) == (pytest.approx(expected, abs=5e-9), 0)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_rare_mutation_matches_exact_arithmetic(players):
    states = all_states(players).tolist()
    shares = [newborn_shares(state, 4, Fraction(1, 2), Fraction(1, 10**12)) for state in states]
    chain = [
        [
            factorial(players) * prod(p**n / factorial(n) for p, n in zip(row, to, strict=True))
            for to in states
        ]
        for row in shares
    ]
    law = stationary_law(Game.rps(4), players, "wright-fisher", selection=0.5, mutation=1e-12)["chance"]
    np.testing.assert_allclose(law, eliminate(np.array(chain)), rtol=1e-12)


@pytest.mark.parametrize(
    ("players", "a", "mutation"), [(12, 2, 1e-6), (29, 1.1, 1e-6), (30, 50, 1e-9), (30, 4, 1)]
)
def test_folded_blocks_match_plain_elimination(players, a, mutation):
    states = all_states(players)
    # Written out, because older SciPy's multinomial rounds a tiny last share to one minus the others.
    orderings = np.array([factorial(players) / prod(map(factorial, state)) for state in states])
    chain = np.array(
        [orderings * np.prod(newborn_shares(s, a, 0.5, mutation) ** states, axis=1) for s in states]
    )
    law = stationary_law(Game.rps(a), players, "wright-fisher", selection=0.5, mutation=mutation)["chance"]
    np.testing.assert_allclose(law, eliminate(chain), rtol=1e-9)


@given(st.integers(1, 14), st.lists(st.floats(-3, 3), min_size=1, max_size=4))
def test_each_chain_of_a_batch_gets_its_own_law(players, precisions):
    draw = multinomial_transitions(players)

    def transitions(states):
        weights = np.exp(np.multiply.outer(precisions, Game.rps().field_payoffs(states) / players))
        return draw(weights / weights.sum(axis=-1, keepdims=True))

    laws = solve_chain(players, transitions, rotates=True)
    assert laws.sum(axis=-1) == pytest.approx(1)
    moved = np.einsum("cs,cst->ct", laws, transitions(all_states(players)))
    np.testing.assert_allclose(moved, laws, rtol=1e-10)


def test_transient_states_get_no_weight_and_a_split_chain_no_law():
    everywhere = all_states(6)

    def transitions(states):
        to_centre = np.broadcast_to((everywhere == 2).all(axis=-1), (len(states), len(everywhere)))
        return np.stack([to_centre, (states[:, None] == everywhere).all(axis=-1)]).astype(float)

    absorbed, frozen = solve_chain(6, transitions, rotates=True)
    assert absorbed == pytest.approx(1.0 * (everywhere == 2).all(axis=-1), abs=1e-100)
    assert np.isnan(frozen).all()


def test_no_mutation_and_huge_groups_are_refused():
    with pytest.raises(InputError, match="no unique"):
        mean_distance(Setting("wright-fisher", mutation=0))
    with pytest.raises(Unsupported, match="--finite"):
        mean_distance(Setting("wright-fisher", players=5000))


@pytest.mark.parametrize("players", [1, 2, 9, 20])
def test_a_chain_that_does_not_rotate_is_solved_whole(players):
    states = all_states(players)
    chain = np.random.default_rng(players).dirichlet(np.full(len(states), 0.2), len(states))
    law = solve_chain(players, lambda some: chain[position(some)], rotates=False)
    np.testing.assert_allclose(law, eliminate(chain), rtol=1e-10)
