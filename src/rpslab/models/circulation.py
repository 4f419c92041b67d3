"""The long run of a chain on the states of N players, and how fast it turns about the equilibrium."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.models.stationary import position, solve_chain
from rpslab.states import all_states, turning_angle
from rpslab.words import series

#: The full transition matrix has about N^4 / 4 entries, and conditional response takes N^5 steps to fill it.
MOST_PLAYERS = 60


def require_size(players: int) -> None:
    if not 2 <= players <= MOST_PLAYERS:
        raise Unsupported(f"The cycling chains are solved for 2 to {MOST_PLAYERS} players, not {players:,}.")


def require_orbit(game: Game) -> Game:
    """The game in the order of its cycle, if a group can circle its equilibrium."""
    cycle = game.require_cycle("A cycling frequency")
    if unplayed := [
        action for action, share in zip(game.actions, game.equilibrium, strict=True) if not share
    ]:
        raise Unsupported(
            f"The equilibrium never plays {series(unplayed)}, so it lies on the edge and no group can circle it."
        )
    return game.reordered(cycle)


def long_run(players: int, chain: NDArray, game: Game) -> tuple[NDArray, NDArray]:
    """The stationary law (..., state) of transition matrices (..., state, state), and the mean turns a round.

    The game is in the order of its cycle, and the chain treats the three actions alike if the game does.
    """
    law = solve_chain(players, lambda states: chain[..., position(states), :], rotates=game.rotates)
    return law, np.einsum("...i,...ij,ij->...", law, chain, _turns(players, game))


@lru_cache(maxsize=2)
def _turns(players: int, game: Game) -> NDArray:
    states = all_states(players)
    return turning_angle(states[:, None], states, game) / (2 * np.pi)
