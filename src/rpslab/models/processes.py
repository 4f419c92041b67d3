"""Exact results for evolution in a finite population: the Wright-Fisher, Moran and pairwise processes."""

from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, gammaln, logsumexp

from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models import stationary
from rpslab.models.long_run import next_chances
from rpslab.models.recording import record
from rpslab.models.rules import wright_fisher
from rpslab.states import all_states
from rpslab.words import series

PROCESSES = ("wright-fisher", "moran", "pairwise")
LEAST_MUTATION = 1e-50
MOST_SELECTION = 1e100
#: For the law of a process in which one player changes at a time.
MOST_PLAYERS = 300
#: For a Wright-Fisher law that rests on chances too small for `stationary.solve_chain`.
MOST_PLAYERS_NEARLY_SPLIT = 80
MOST_PLAYERS_TO_FIX = {"wright-fisher": 1_000, "moran": 1_000_000, "pairwise": 1_000_000}


def stationary_law(
    game: Game, players: int, process: str = "moran", *, selection: float = 0.5, mutation: float = 0.01
) -> pd.DataFrame:
    """The share of time that an evolving population spends in each state, in the long run.

    `game` has three actions, and each of the `players` meets all the others. `process` is one of:

    - "moran": a random player is replaced by the offspring of one drawn in proportion to fitness, which is
      1 - `selection` + `selection` x her mean payoff. Up to 300 players.
    - "pairwise": a random player copies a random other with chance 1 / (1 + exp(-`selection` x d)), where d
      is how much more the other's mean payoff is (Fermi's rule). Up to 300 players.
    - "wright-fisher": all are replaced at once, and fitness counts the total payoff, not the mean. Up to 120
      players, or 200 if `game.rotates`.

    With chance `mutation`, a newborn or reviser picks among all three actions at random instead. The result
    has a row for each state: how many play each action, and the state's `chance`.

    >>> law = stationary_law(Game.rps(a=4), players=12, process="wright-fisher", mutation=0.5)
    >>> law.nlargest(1, "chance").round(4).to_dict("records")
    [{'rock': 4, 'paper': 4, 'scissors': 4, 'chance': 0.0461}]
    """
    _check_process(game, process, selection)
    if game.size != 3:
        raise Unsupported(
            f"The stationary law is solved for three actions, and this game has {game.size}. "
            "`fixation_probability` takes any game."
        )
    dense = stationary.MOST_PLAYERS if game.rotates else stationary.MOST_PLAYERS_UNFOLDED
    _check_players(players, dense if process == "wright-fisher" else MOST_PLAYERS, "stationary law")
    if not (isinstance(mutation, int | float | np.number) and LEAST_MUTATION <= mutation <= 1):
        raise InputError(
            f"`mutation` must be from {LEAST_MUTATION:g} to 1, not {mutation!r}. Without mutation the group ends "
            "up on one action for good, so there is no unique stationary law."
        )
    states = all_states(players)
    if process == "wright-fisher":
        chances = _wright_fisher_law(game, states, selection, mutation)
    else:
        chances = _one_at_a_time_law(game, states, process, selection, mutation)
    return pd.concat([pd.DataFrame(states, columns=game.actions), pd.Series(chances, name="chance")], axis=1)


def fixation_probability(
    game: Game,
    mutant: str | int,
    resident: str | int,
    players: int,
    process: str = "moran",
    *,
    selection: float = 0.5,
) -> float:
    """The chance that one `mutant` takes over a population of `resident`s, with no further mutation.

    Both are actions of `game`, by name or by number from 0. `players` includes the mutant, so without
    selection the chance is 1 / `players`. `process` and `selection` are as in `stationary_law`. There may be
    up to 1,000,000 players, or 1,000 for "wright-fisher". A chance below about 1e-300 comes out as 0.

    >>> round(fixation_probability(Game.rps(), "paper", "rock", players=50), 4)
    0.3446
    """
    _check_process(game, process, selection)
    _check_players(players, MOST_PLAYERS_TO_FIX[process], "chance of fixation")
    pair = [_action(game, mutant), _action(game, resident)]
    if pair[0] == pair[1]:
        raise InputError(f"The mutant and the resident are both {game.actions[pair[0]]}. Name two actions.")
    mutants = np.arange(players + 1)
    counts = np.stack([mutants, players - mutants], axis=-1)
    mixed = np.zeros((players - 1, game.size), int)
    mixed[:, pair] = counts[1:-1]
    if process == "wright-fisher":
        _fitness(game.field_payoffs(mixed), mixed, selection)
        return _wright_fisher_fixation(_offspring_shares(game, mixed, selection, 0.0)[:, pair], counts)
    payoffs = game.field_payoffs(mixed) / (players - 1)
    if process == "pairwise":
        log_odds = selection * (payoffs[:, pair[1]] - payoffs[:, pair[0]])
    else:
        own, others = _fitness(payoffs, mixed, selection)[:, pair].T
        if not own.all():
            return 0.0
        with np.errstate(divide="ignore"):
            log_odds = np.log(others / own)
    # 1 / (1 + the sum over k of the product, up to k mutants, of the odds of losing one against gaining one)
    return float(np.exp(-logsumexp(np.append(0.0, log_odds.cumsum()))))


def _offspring_shares(game: Game, states: NDArray, selection: float, mutation: float) -> NDArray:
    """Wright-Fisher: the chance (state, action) that a newborn plays each action."""
    values = {"selection": selection, "mutation": mutation}
    return next_chances(record(wright_fisher.model, game), values, game, states)


def _wright_fisher_law(game: Game, states: NDArray, selection: float, mutation: float) -> NDArray:
    players = int(states[0].sum())
    _fitness(game.field_payoffs(states), states, selection)
    shares = _offspring_shares(game, states, selection, mutation)
    draw = stationary.multinomial_transitions(players)
    law = stationary.solve_chain(
        players, lambda some: draw(shares[stationary.position(some)]), rotates=game.rotates
    )
    if not np.isnan(law).any():
        return law
    if players > MOST_PLAYERS_NEARLY_SPLIT:
        raise Unsupported(
            "This population almost never passes between the states in which it settles, and such a "
            f"Wright-Fisher law is solved for up to {MOST_PLAYERS_NEARLY_SPLIT} players. Use fewer players, more "
            'mutation, or process="moran".'
        )
    numbers = np.arange(len(states))
    return _solved(numbers[:, None], numbers, _log_multinomial(shares, states))


def _wright_fisher_fixation(shares: NDArray, counts: NDArray) -> float:
    """Start afresh from one mutant whenever either action has won, and see how often each does."""
    if shares[0, 0] == 0:
        return 0.0
    numbers = np.arange(len(counts))
    sources = np.append(np.repeat(numbers[1:-1], len(numbers)), numbers[[0, -1]])
    targets = np.append(np.tile(numbers, len(shares)), [1, 1])
    law = _solved(sources, targets, np.append(_log_multinomial(shares, counts), [0, 0]))
    return float(law[-1] / (law[0] + law[-1]))


def _solved(sources: NDArray, targets: NDArray, log_chances: NDArray) -> NDArray:
    from rpslab.models.banded_chain import solve_banded_chain  # Numba is slow to import, and seldom needed

    return solve_banded_chain(sources, targets, log_chances)


def _log_multinomial(shares: NDArray, counts: NDArray) -> NDArray:
    ways = gammaln(counts[0].sum() + 1) - gammaln(counts + 1).sum(axis=-1)
    return np.log(np.maximum(shares, np.finfo(float).tiny)) @ counts.T + ways


def _one_at_a_time_law(
    game: Game, states: NDArray, process: str, selection: float, mutation: float
) -> NDArray:
    players = states[0].sum()
    payoffs = game.field_payoffs(states) / (players - 1)
    old, new = np.transpose(list(permutations(range(3), 2)))
    if process == "moran":
        weights = states * _fitness(payoffs, states, selection)
        copied = weights[:, new] / weights.sum(axis=-1, keepdims=True)
    else:
        copied = states[:, new] / (players - 1) * expit(selection * (payoffs[:, new] - payoffs[:, old]))
    chances = states[:, old] / players * (mutation / 3 + (1 - mutation) * copied)
    sources, moves = np.nonzero(states[:, old])
    unit = np.eye(3, dtype=int)
    targets = stationary.position(states[sources] + (unit[new] - unit[old])[moves])
    return _solved(sources, targets, np.log(chances[sources, moves]))


def _fitness(payoffs: NDArray, states: NDArray, selection: float) -> NDArray:
    """(state, action), and 0 for an action that nobody plays. Refuses what cannot be a chance of breeding."""
    fitness = np.where(states > 0, 1 - selection + selection * payoffs, 0.0)
    if fitness.min() < 0 or not fitness.any(axis=-1).all():
        worst = payoffs[states > 0].min()
        fault = "her fitness is negative" if fitness.min() < 0 else "a whole group can have no fitness"
        raise InputError(
            f"A player's payoff can be {worst:g}, so at selection {selection:g} {fault}. Keep `selection` below "
            f'{1 / (1 - worst):.6g}, add a constant to every payoff, or use process="pairwise".'
        )
    return fitness


def _check_process(game: Game, process: str, selection: float) -> None:
    if not isinstance(game, Game):
        raise InputError("`game` must be a Game, such as Game(payoffs) or Game.rps(a=2).")
    if process not in PROCESSES:
        raise InputError(f"There is no process {process!r}. The processes are {series(PROCESSES)}.")
    most = MOST_SELECTION if process == "pairwise" else 1
    if not (isinstance(selection, int | float | np.number) and 0 <= selection <= most):
        raise InputError(
            f"`selection` must be from 0 to {most:g} in the {process} process, not {selection!r}."
        )


def _check_players(players: int, most: int, result: str) -> None:
    if not isinstance(players, int | np.integer) or players < 2:
        raise InputError(f"`players` must be a whole number of at least 2, not {players!r}.")
    if players > most:
        raise Unsupported(f"This {result} is solved for up to {most:,} players, not {players:,}.")


def _action(game: Game, action: str | int) -> int:
    if action in game.actions:
        return game.actions.index(action)
    if isinstance(action, int | np.integer) and 0 <= action < game.size:
        return int(action)
    raise InputError(f"The game has no action {action!r}. Its actions are {series(game.actions)}.")
