"""The projector's own arithmetic, against the library's."""

import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from rpslab.game import Game
from rpslab.states import all_states, l1_distance, nash_probability

OURS = runpy.run_path(Path(__file__).parents[2] / "experiment" / "population" / "equilibrium.py")


@pytest.mark.slow_except("2-*", "3-*")
@pytest.mark.parametrize(("size", "payoffs"), [(2, 3), (3, 2), (3, 3), (4, 3), (5, 50)])
def test_the_only_equilibrium_is_found_even_among_ties(size, payoffs):
    for matrix in np.random.default_rng(size).integers(payoffs, size=(40, size, size)).tolist():
        found = OURS["only_equilibrium"]([list(map(Fraction, row)) for row in matrix])
        equilibria = Game(matrix).equilibria
        assert (found is None) == (len(equilibria) > 1), matrix
        if found:
            np.testing.assert_allclose(np.array(found, float), equilibria[0], atol=1e-9)


@pytest.mark.parametrize("game", [Game.rps(), Game([[60, 0, 66], [72, 60, 30], [0, 72, 60]])])
def test_nash_players_distance(game):
    states = all_states(11)
    expected = nash_probability(states, game) @ l1_distance(states, game)
    assert OURS["nash_distance"](11, tuple(game.equilibrium)) == pytest.approx(expected)
