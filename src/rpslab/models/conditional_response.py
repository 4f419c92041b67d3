"""Conditional response (Wang, Xu and Zhou 2014): each move depends only on the player's last outcome.

A *rule* is an array (..., outcome, move) of probabilities, indexed as `OUTCOMES` and `MOVES`. When
all follow one rule and are paired afresh at random each round, the group's state is a Markov chain.
The chain needs only the game's cycle, and plays each action a third of the time whatever the payoffs.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.circulation import long_run, require_orbit, require_size
from rpslab.models.stationary import position
from rpslab.runtime.cache import cached
from rpslab.states import all_states

#: The least probability of any move in the search. At 0 a chain can fall apart, and have no one long run.
LEAST_PROBABILITY = 0.001
MOST_PLAYERS_SEARCHED = 12
RULES_AT_ONCE = 256


@dataclass(frozen=True)
class ResponseLongRun:
    """Long-run means; NaN for a rule whose long run depends on the first round."""

    #: Turns a round about the game's equilibrium.
    frequency: NDArray
    #: The share of pairs that tie; 1/3 under Nash play in the usual game.
    ties: NDArray
    #: A player's points in a round.
    payoff: NDArray

    @property
    def gain(self) -> NDArray:
        """Where a tie pays 1 and a loss 0: the mean payoff above Nash play's (1 + a) / 3, for each unit of a - 2."""
        return 1 / 6 - self.ties / 2


def response_long_run(
    *,
    after_win: ArrayLike,
    after_tie: ArrayLike,
    after_loss: ArrayLike,
    players: int,
    game: Game | None = None,
) -> ResponseLongRun:
    """The exact `frequency` of cycling, share of `ties` and mean `payoff` of random pairs under conditional response.

    `after_win`, `after_tie` and `after_loss` each give the chances to stay, upgrade and downgrade, as in the model
    "conditional-response". `players` is the size of the group, an even number up to 60. `game` is any with a
    cycle, by default the usual one with a = 2. Results are NaN if the long run depends on the first round.

    >>> found = response_long_run(
    ...     after_win=(0.53, 0.22, 0.25), after_tie=(0.43, 0.34, 0.23), after_loss=(0.36, 0.28, 0.36), players=6
    ... )
    >>> print(f"{found.frequency:.3f} turns a round")
    0.028 turns a round
    """
    rule = [np.asarray(chances, dtype=float) for chances in (after_tie, after_win, after_loss)]
    if any(chances.shape != (3,) for chances in rule):
        raise InputError("After each outcome, give three chances: to stay, to upgrade and to downgrade.")
    return predict(rule, players, game)


def predict(rule: ArrayLike, players: int, game: Game | None = None) -> ResponseLongRun:
    """The same for any number of rules at once."""
    game = require_orbit(game or Game.rps())
    rule = np.asarray(rule, dtype=float)
    if rule.shape[-2:] != (3, 3) or not ((rule >= 0).all() and np.allclose(rule.sum(axis=-1), 1)):
        raise InputError("A rule gives, for each of the three outcomes, three probabilities that sum to 1.")
    require_size(players)
    if players % 2:
        raise Unsupported(f"A group of {players} cannot be split into pairs.")
    law, frequency = long_run(players, _transitions(rule, players), game)
    states = all_states(players)
    pairs = players * (players - 1)
    ties = law @ (states * (states - 1)).sum(axis=-1) / pairs
    return ResponseLongRun(frequency, ties, law @ (states * game.field_payoffs(states)).sum(axis=-1) / pairs)


def _transitions(rule: NDArray, players: int) -> NDArray:
    """(..., state, next state), built up a pair at a time and so without listing the matchings.

    Take any one player. The partner is drawn evenly from the rest, and the others form a random matching of
    a group two smaller, whose transitions are known. The next state is theirs plus this pair's.
    """
    pair_states, one = all_states(2), np.eye(3, dtype=int)
    own, other, reply = np.indices((3, 3, 3))
    # The rules go on the last axis, along which NumPy is quick.
    replies = rule.reshape(-1, 3, 3).transpose(1, 2, 0)[(own - other) % 3, (reply - own) % 3]
    as_state = np.eye(len(pair_states))[position(one[:, None] + one)]
    pair = np.einsum("ijkr,jilr,kls->sijr", replies, replies, as_state)
    chain = np.ones((1, 1, pair.shape[-1]))
    for size in range(2, players + 1, 2):
        states, smaller = all_states(size), all_states(size - 2)
        first = states.argmax(axis=-1)
        partners = states - one[first]
        rest = np.where(partners > 0, position(partners[:, None] - one), 0)
        before, chain = chain[rest], np.zeros((len(states), len(states), pair.shape[-1]))
        for weights, added in zip(
            pair[:, first] * (partners / (size - 1))[..., None], pair_states, strict=True
        ):
            chain[:, position(smaller + added)] += np.einsum("ijr,ijkr->ikr", weights, before)
    return chain.transpose(2, 0, 1).reshape(*rule.shape[:-2], *chain.shape[:2])


@dataclass(frozen=True)
class RuleSearch:
    #: The rules drawn evenly at random.
    sample: ResponseLongRun
    #: (2, outcome, move): the rules found with the fewest ties, best for a > 2, and with the most.
    rules: NDArray
    best: ResponseLongRun


@cached
def search_rules(players: int = 6, draws: int = 4000, seed: int = 0) -> RuleSearch:
    """Look for the rules of conditional response that earn most in the usual game when everyone follows them.

    `players` is the size of the group, an even number up to 12. `draws` random rules, which depend on `seed`, show
    what is typical, and their long runs are the result's `sample`. The cross-entropy method then climbs from the
    27 nearly certain rules. It gives good `rules`, for a above and below 2, and no proof that none is better.
    `best` holds their long runs. A rule's rows are for a tie, a win and a loss.

    >>> search_rules(players=2, draws=10).best.ties.round(1)  # one rule avoids ties, and the other seeks them
    array([0., 1.])
    """
    if players > MOST_PLAYERS_SEARCHED:
        raise Unsupported(f"Rules are searched for up to {MOST_PLAYERS_SEARCHED} players, not {players:,}.")
    random = np.random.default_rng(seed)
    drawn = random.dirichlet(np.ones(3), (draws, 3))
    parts = [
        predict(drawn[start : start + RULES_AT_ONCE], players) for start in range(0, draws, RULES_AT_ONCE)
    ]
    sample = ResponseLongRun(
        *(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0]))
    )
    rules = np.stack([_climb(players, sign, random) for sign in (1, -1)])
    return RuleSearch(sample, rules, predict(rules, players))


def _climb(players: int, sign: int, random: np.random.Generator) -> NDArray:
    """Refit a normal law of log-odds to the best tenth of its own draws, which are kept, until it narrows."""
    elite = 5 * np.eye(3)[list(product(range(3), repeat=3))]
    for _ in range(30):
        drawn = random.normal(elite.mean(axis=0), elite.std(axis=0), (RULES_AT_ONCE, 3, 3))
        candidates = np.concatenate([elite, drawn])
        ranking = np.argsort(-sign * predict(_as_rule(candidates), players).gain, kind="stable")
        elite = candidates[ranking[: RULES_AT_ONCE // 10]]
    return _as_rule(elite[0])


def _as_rule(log_odds: NDArray) -> NDArray:
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return LEAST_PROBABILITY + (1 - 3 * LEAST_PROBABILITY) * odds / odds.sum(axis=-1, keepdims=True)
