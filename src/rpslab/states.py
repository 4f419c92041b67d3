"""States, their distances from the centre, and the turning angle.

A *state* is how many players chose each action, on the last axis of an array. Every function takes any leading axes.
The *centre* of N players is N times the game's equilibrium. Without a `game`, it is that of the usual one, N / 3 each.
States may be padded with zeros past the game's actions.
"""

from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations
from math import lcm, lgamma
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rpslab.game import MISSING, Game

LARGEST_DENOMINATOR = 10_000


class Centre(NamedTuple):
    """An equilibrium as `parts` of a `whole`: whole numbers if its shares are simple fractions, else parts of 1.

    That makes ties between distances exact, and games with the same equilibrium equal.
    """

    parts: tuple[float, ...]
    whole: int

    @property
    def shares(self) -> NDArray:
        return np.array(self.parts) / self.whole

    @property
    def is_fraction(self) -> bool:
        return all(part == int(part) for part in self.parts)

    def counts(self, players: ArrayLike) -> NDArray:
        """(..., action): the centre of so many players (...)."""
        return np.multiply.outer(players, self.parts) / self.whole


@lru_cache(maxsize=1024)
def centre_of(game: Game | None) -> Centre:
    if game is None:
        return Centre((1, 1, 1), 3)
    shares = game.equilibrium
    fractions = [Fraction(share).limit_denominator(LARGEST_DENOMINATOR) for share in shares]
    whole = lcm(*(each.denominator for each in fractions))
    if whole <= LARGEST_DENOMINATOR and np.allclose(np.array(fractions, float), shares, rtol=1e-11, atol=0):
        return Centre(tuple(int(each * whole) for each in fractions), whole)
    return Centre(tuple(shares.tolist()), 1)


def is_pure(game: Game | None) -> bool:
    """Whether everyone chooses the same action in the equilibrium, so that Nash play never varies."""
    return bool(np.count_nonzero(centre_of(game).parts) == 1)


def count_choices(choices: NDArray, actions: int = 3) -> NDArray:
    """States (..., action) from choices (..., player). Missing choices are not counted."""
    # einsum is quicker than `sum` along a short last axis.
    return np.stack([np.einsum("...i->...", choices == k, dtype=np.int32) for k in range(actions)], axis=-1)


def all_states(players: int, actions: int = 3) -> NDArray:
    """Every state of N players, ordered by the first action, then the second: (N + 1)(N + 2) / 2 for three."""
    if actions == 3:
        running = np.stack(np.triu_indices(players + 1), axis=-1)
    else:
        running = np.array(list(combinations(range(players + actions - 1), actions - 1))) - range(actions - 1)
    return np.diff(running, axis=-1, prepend=0, append=players)


def mode(states: NDArray) -> NDArray:
    """The most played strategy, missing in a tie."""
    # An action at a time, since NumPy is slow along a short last axis.
    counts = np.moveaxis(states, -1, 0)
    most = reduce(np.maximum, counts)
    on_top = [(count == most).astype(np.int8) for count in counts]
    action = sum(k * each for k, each in enumerate(on_top))
    return np.where(sum(on_top) == 1, action, np.int8(MISSING))


def _unpadded(states: NDArray, centre: Centre) -> NDArray:
    actions = len(centre.parts)
    if states.shape[-1] < actions or states[..., actions:].any():
        raise ValueError(f"These states are not those of a game of {actions} actions. Pass their game.")
    return states[..., :actions]


def from_centre(states: NDArray, game: Game | None = None) -> NDArray:
    """Each action's count less its count at the centre."""
    centre = centre_of(game)
    return _unpadded(states, centre) - centre.counts(states.sum(axis=-1))


def l1_distance(states: NDArray, game: Game | None = None) -> NDArray:
    """sum |n - centre| / 2: how many players would have to switch to reach the centre."""
    return np.abs(from_centre(states, game)).sum(axis=-1) / 2


def l2_distance(states: NDArray, game: Game | None = None) -> NDArray:
    """sqrt(sum (n - centre)^2) / 2, halved as in Hoffman et al. (2015)."""
    return np.sqrt(np.square(from_centre(states, game)).sum(axis=-1)) / 2


def smallest_l1(players: ArrayLike, game: Game | None = None) -> NDArray:
    """The L1 of the nearest state that so many players can form: the centre, with its largest fractions rounded up."""
    sizes, places = np.unique(players, return_inverse=True)
    fractions = np.sort(centre_of(game).counts(sizes) % 1, axis=-1)[..., ::-1]
    rounded_down = np.arange(fractions.shape[-1]) >= np.rint(fractions.sum(axis=-1, keepdims=True))
    return (fractions * rounded_down).sum(axis=-1)[places.reshape(np.shape(players))]


def nash_probability(states: NDArray, game: Game | None = None) -> NDArray:
    """The multinomial probability of a state when all play the equilibrium: the paper's likelihood metric."""
    centre = centre_of(game)
    states, players, parts = _unpadded(states, centre), states.sum(axis=-1), np.array(centre.parts)
    log_factorial = np.array([lgamma(n + 1) for n in range(int(np.max(players, initial=0)) + 1)])
    log = log_factorial[players] - log_factorial[states].sum(axis=-1) - players * np.log(centre.whole)
    log = log + states @ np.log(np.where(parts > 0, parts, 1))
    return np.exp(log) * ~states[..., parts == 0].any(axis=-1)


def turning_angle(before: NDArray, after: NDArray, game: Game | None = None) -> NDArray:
    """Radians turned about the centre of a game of three actions; positive is first to second to third.

    A step along a line through the centre has no direction, and counts as 0.
    """
    centre = centre_of(game)
    # These multiples of the offset are integers if the shares are fractions, so the test for zero is exact.
    start, end = (
        centre.whole * _unpadded(s, centre).astype(np.int64) - np.multiply.outer(s.sum(axis=-1), centre.parts)
        for s in (before, after)
    )
    cross = np.cross(start, end).sum(axis=-1)
    return np.where(cross == 0, 0.0, np.arctan2(cross / np.sqrt(3), (start * end).sum(axis=-1)))
