"""The game: its actions, its payoffs, its equilibrium, and what beats what.

In the usual game rock, paper and scissors are 0, 1 and 2, and k + 1 beats k (mod 3).
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations
from math import nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rpslab.errors import InputError, Unsupported
from rpslab.words import series

STRATEGIES = ("rock", "paper", "scissors")
MISSING = -1
# Both are indexed by a difference mod 3: own choice minus the opponent's, or minus one's previous choice.
OUTCOMES = ("tie", "win", "loss")
MOVES = ("stay", "upgrade", "downgrade")
FEWEST_ACTIONS, MOST_ACTIONS = 2, 8
LARGEST_PAYOFF = 1e12
#: A named equilibrium may be rounded: each share to within this.
ROUNDING = 0.005


class Game:
    """A symmetric game of 2 to 8 actions.

    `payoffs[i][j]` is what action i earns against action j. `actions` names them; by default they are rock,
    paper and scissors if the payoffs have that cycle, and otherwise A, B, C and so on. Distances are measured
    from the symmetric equilibrium, and if there are several, `equilibrium` gives the shares of the one meant.
    `name` labels the game in tables and figures.

    >>> game = Game([[60, 0, 66], [72, 60, 30], [0, 72, 60]], name="lopsided")
    >>> game.actions
    ('rock', 'paper', 'scissors')
    >>> game.equilibrium.round(3)
    array([0.25, 0.25, 0.5 ])
    >>> Game.rps(a=4).payoffs[1]  # what paper earns against rock, paper and scissors
    array([4., 1., 0.])
    """

    __slots__ = ("_named", "_rows", "actions", "name")
    _rows: tuple[tuple[float, ...], ...]
    _named: tuple[float, ...] | None
    actions: tuple[str, ...]
    name: str

    def __init__(
        self,
        payoffs: ArrayLike,
        actions: Sequence[str] | None = None,
        equilibrium: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        self._keep(_rows=_checked_payoffs(payoffs), _named=None, name=str(name))
        if actions is None:
            actions = STRATEGIES if _cycle(self._rows) == (0, 1, 2) else list("ABCDEFGH"[: self.size])
        self._keep(actions=_checked_actions(actions, self.size))
        if equilibrium is not None:
            self._keep(_named=self._checked_equilibrium(equilibrium))

    @classmethod
    def rps(cls, a: float = 2.0, tie: float = 1.0, loss: float = 0.0) -> "Game":
        """The usual game, in which a win pays `a`. The three payoffs may be in any order."""
        return cls([[tie, loss, a], [a, tie, loss], [loss, a, tie]], STRATEGIES)

    @property
    def size(self) -> int:
        """How many actions there are."""
        return len(self._rows)

    @property
    def payoffs(self) -> NDArray:
        return np.array(self._rows)

    @property
    def spread(self) -> float:
        """The most that one match can matter: the largest payoff less the smallest, or 1 if all are equal."""
        return float(np.ptp(self._rows)) or 1.0

    @property
    def rotates(self) -> bool:
        """Whether moving every action on by one, the last to the first, changes no payoff."""
        first = self._rows[0]
        return all(row[k:] + row[:k] == first for k, row in enumerate(self._rows))

    @property
    def is_usual(self) -> bool:
        """Whether `Game.rps` makes this game. Otherwise `a`, `tie` and `loss` are NaN."""
        return self.actions == STRATEGIES and self.rotates and self._named is None

    @property
    def a(self) -> float:
        return self._rows[1][0] if self.is_usual else nan

    @property
    def tie(self) -> float:
        return self._rows[0][0] if self.is_usual else nan

    @property
    def loss(self) -> float:
        return self._rows[0][1] if self.is_usual else nan

    @property
    def label(self) -> str:
        """A few words that tell this game from a study's others."""
        return self.name or (f"a = {self.a:g}" if self.is_usual else f"{self.size}-action game")

    @property
    def cycle(self) -> tuple[int, ...] | None:
        """Three actions in an order in which each beats the one before, or None if the game is not like that.

        One action beats another if it earns more when the two meet.
        """
        return (0, 1, 2) if self.is_usual else _cycle(self._rows)

    def require_cycle(self, needed_for: str) -> tuple[int, ...]:
        """`needed_for` is the subject of the refusal, such as "A level"."""
        if self.cycle is None:
            raise Unsupported(
                f"{needed_for} needs three actions that beat one another in a cycle, and "
                f"{series(self.actions)} do not."
            )
        return self.cycle

    @property
    def names_equilibrium(self) -> bool:
        """Whether the game was made with an `equilibrium`."""
        return self._named is not None

    @property
    def equilibria(self) -> NDArray:
        """(equilibrium, action): the symmetric Nash equilibria. Where they form a continuum, its corners."""
        return np.array(_symmetric_equilibria(self._rows))

    @property
    def equilibrium(self) -> NDArray:
        """Each action's share in the equilibrium that distances are measured from: equal, in the usual game."""
        if self.is_usual:
            return np.full(3, 1 / 3)
        if self._named is not None:
            return np.array(self._named)
        if len(self.equilibria) > 1:
            raise Unsupported(
                f"The game has several symmetric equilibria: {self._listed()}. Say which one is meant, "
                f"for example with `equilibrium = {_written(self.equilibria[0])}`."
            )
        return self.equilibria[0]

    def reordered(self, order: Sequence[int]) -> "Game":
        """The same game with its actions listed in another order, given by their present positions."""
        named = self._named and [self._named[k] for k in order]
        return Game(self.payoffs[np.ix_(order, order)], [self.actions[k] for k in order], named, self.name)

    def field_payoffs(self, states: NDArray) -> NDArray:
        """What a player of each action earns in total from meeting all the others, in states (..., action)."""
        return states @ self.payoffs.T - self.payoffs.diagonal()

    def player_payoffs(self, choices: NDArray, states: NDArray, opponents: NDArray | None = None) -> NDArray:
        """What each player earns (..., player): from her one match, or with no `opponents` from the field.

        `states` counts `choices`. A payoff is NaN if she or her opponent made no choice.
        """
        # A missing choice, -1, points at the padding: its own row's, or that of the row before.
        if opponents is not None:
            return np.pad(self.payoffs, (0, 1), constant_values=nan)[choices, opponents]
        each = np.insert(self.field_payoffs(states[..., : self.size]), self.size, nan, axis=-1)
        return each.take(choices + np.arange(0, each.size, self.size + 1).reshape(*each.shape[:-1], 1))

    def _checked_equilibrium(self, shares: ArrayLike) -> tuple[float, ...]:
        given = _numbers(shares)
        if given is not None and given.shape == (self.size,):
            gaps = np.abs(self.equilibria - given).max(axis=1)
            if gaps.min() <= ROUNDING + 1e-12:
                return tuple(self.equilibria[gaps.argmin()].tolist())
            if given.min() >= 0 and abs(given.sum() - 1) <= self.size * ROUNDING:
                given /= given.sum()  # it may lie inside a continuum
                earned = self.payoffs @ given
                if earned.max() - given @ earned <= 1e-9 * self.spread:
                    return tuple(given.tolist())
        raise InputError(
            f"`equilibrium` must give each action's share in a symmetric equilibrium, and {shares!s} does not. "
            f"This game has {self._listed()}."
        )

    def _listed(self) -> str:
        return series(map(_written, self.equilibria))

    def _keep(self, **fields: object) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A game cannot be changed. Make a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self._rows, list(self.actions), self._named, self.name)

    def _key(self) -> tuple:
        return self._rows, self.actions, self._named, self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        if self.is_usual and not self.name:
            return f"Game.rps(a={self.a:.12g}, tie={self.tie:.12g}, loss={self.loss:.12g})"
        optional = {"equilibrium": self._named and list(self._named), "name": self.name}
        named = "".join(f", {key}={value!r}" for key, value in optional.items() if value)
        return f"Game({self.payoffs.tolist()}, actions={list(self.actions)}{named})"


def _numbers(values: ArrayLike) -> NDArray | None:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None


def _checked_payoffs(payoffs: ArrayLike) -> tuple[tuple[float, ...], ...]:
    matrix = _numbers(payoffs)
    if matrix is None or matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            "`payoffs` must have a row for each action, with a number for each action in every row."
        )
    if not FEWEST_ACTIONS <= len(matrix) <= MOST_ACTIONS:
        raise InputError(f"A game has {FEWEST_ACTIONS} to {MOST_ACTIONS} actions, not {len(matrix):,}.")
    if not (np.abs(matrix) <= LARGEST_PAYOFF).all():
        raise InputError(f"Every payoff must be a number from -{LARGEST_PAYOFF:g} to {LARGEST_PAYOFF:g}.")
    return tuple(map(tuple, (matrix + 0.0).tolist()))


def _checked_actions(actions: Sequence[str], size: int) -> tuple[str, ...]:
    if isinstance(actions, str) or not all(isinstance(name, str) and name.strip() for name in actions):
        raise InputError('`actions` must be a list of names, such as ["rock", "paper", "scissors"].')
    names = tuple(name.strip() for name in actions)
    if len(names) != size:
        raise InputError(f"`actions` has {len(names)} names, but `payoffs` has {size} rows.")
    folded = tuple(name.casefold() for name in names)
    if len(set(folded)) < size:
        raise InputError(f"Two of the actions {series(names)} have the same name.")
    return STRATEGIES if folded == STRATEGIES else names


def _cycle(rows: tuple[tuple[float, ...], ...]) -> tuple[int, ...] | None:
    if len(rows) == 3:
        for j, k in permutations((1, 2)):
            if rows[j][0] > rows[0][j] and rows[k][j] > rows[j][k] and rows[0][k] > rows[k][0]:
                return 0, j, k
    return None


@lru_cache(maxsize=256)
def _symmetric_equilibria(rows: tuple[tuple[float, ...], ...]) -> list[NDArray]:
    """They are the corners of {x >= 0, A x <= 1} at which each action is unplayed or a best reply (A > 0)."""
    from nashpy.polytope import build_halfspaces, non_trivial_vertices

    # A constant added to a column changes no best reply, and Qhull's tolerances suit numbers near 1.
    regrets = np.array(rows) - np.min(rows, axis=0)
    matrix = 1 + regrets / (regrets.max() or 1.0)
    size, found = len(rows), {}
    for corner, labels in non_trivial_vertices(build_halfspaces(matrix)):
        if all(k in labels or size + k in labels for k in range(size)):
            shares = np.where([size + k in labels for k in range(size)], 0, corner)
            shares /= shares.sum()
            found[tuple(shares.round(9))] = shares
    return sorted(found.values(), key=lambda shares: (-np.count_nonzero(shares), *-shares.round(9)))


def _written(shares: NDArray) -> str:
    return f"[{', '.join(f'{share:.4g}' for share in shares)}]"


def steps_ahead(choices: NDArray, reference: NDArray) -> NDArray:
    """(choices - reference) mod 3, missing where either is.

    Against the opponent's choice this is the outcome, against one's previous choice the move, and against
    the previous mode the level.
    """
    difference = choices - reference
    # Shifting by 7 gives all ones, which is `MISSING`, for a negative number and otherwise 0. np.where is far slower.
    return (difference + (difference >> 7 & 3) | (choices | reference) >> 7).astype(np.int8, copy=False)
