"""The stationary law of a Markov chain on the states of N players and three actions.

If rotating rock to paper to scissors leaves the chain unchanged, only a third of the states need be solved
for, at a 27th of the cost.

The solver is that of Grassmann, Taksar and Heyman (1985), in blocks. It never subtracts, so it keeps its
accuracy when the chain almost falls apart, and nearly all its work is matrix products. Nothing is compiled.
"""

from collections.abc import Callable
from math import lgamma

import numpy as np
from numpy.typing import NDArray

from rpslab.errors import Unsupported
from rpslab.states import all_states

#: For a chain that rotates, and for one that does not. Either way about 7,000 states are solved for.
MOST_PLAYERS, MOST_PLAYERS_UNFOLDED = 200, 120
#: Smaller chances are raised to this. Then no pivot is 0, and no product of two is a slow subnormal number.
LEAST_CHANCE = 1e-140
#: A passage at least this likely owes nothing to the chances that were raised.
LEAST_PASSAGE = 1e-115
ENTRIES_AT_ONCE = 2**17


def solve_chain(players: int, transitions: Callable[[NDArray], NDArray], *, rotates: bool) -> NDArray:
    """The long-run chance (..., state) of each state of `all_states(players)`.

    `transitions` takes some states (k, 3) and returns the chances (..., k, state) of moving from each to
    every state. Leading axes hold separate chains. `rotates` promises that they treat the three actions alike,
    as `Game.rotates` does. The law is NaN where the chain falls into parts, not rotations of one another,
    between which it never passes, or too seldom for floating point.
    """
    most = MOST_PLAYERS if rotates else MOST_PLAYERS_UNFOLDED
    if players > most:
        raise Unsupported(
            f"The exact chain of this game is solved for up to {most} players, not {players:,}."
        )
    states = all_states(players)
    orbits = _orbits(states) if rotates else np.arange(len(states))[None]
    folded = _fold(states, orbits, transitions)
    weights = _solve(folded)
    weights[~_all_reach(folded, weights.argmax(axis=-1))] = np.nan
    law = np.zeros((*weights.shape[:-1], len(states)))
    for members in orbits:
        law[..., members] += weights / len(orbits)
    return law


def multinomial_transitions(players: int) -> Callable[[NDArray], NDArray]:
    """A function from shares (..., 3) to the chance (..., state) of each state when all draw from them."""
    states = all_states(players)
    log_factorial = np.array([lgamma(n + 1) for n in range(players + 1)])
    exponents = np.vstack([states.T, log_factorial[players] - log_factorial[states].sum(axis=-1)])

    def chances(shares: NDArray) -> NDArray:
        logs = np.ones((*shares.shape[:-1], 4))
        logs[..., :3] = np.log(np.maximum(shares, np.finfo(float).tiny))
        logs = logs @ exponents
        return np.exp(np.maximum(logs, np.log(LEAST_CHANCE), out=logs), out=logs)

    return chances


def position(states: NDArray) -> NDArray:
    """Where each state stands in `all_states` of its size."""
    rock = states[..., 0]
    return rock * (2 * states.sum(axis=-1) + 3 - rock) // 2 + states[..., 1]


def _orbits(states: NDArray) -> NDArray:
    """(3, orbit): the positions of one state of each orbit, and of its two rotations."""
    rotations = position(np.stack([np.roll(states, -turn, axis=-1) for turn in range(3)]))
    return rotations[:, rotations[0] == rotations.min(axis=0)]


def _fold(states: NDArray, orbits: NDArray, transitions: Callable[[NDArray], NDArray]) -> NDArray:
    """The chain on orbits, built a few rows at a time so that they stay in the processor's cache."""
    size, step = orbits.shape[1], max(1, ENTRIES_AT_ONCE // len(states))
    for start in range(0, size, step):
        rows = transitions(states[orbits[0, start : start + step]])
        if start == 0:
            folded = np.empty((*rows.shape[:-2], size, size))
        if len(orbits) > 1:
            first, second, third = (rows.take(members, axis=-1) for members in orbits)
            rows = first + second + third
        np.maximum(rows, LEAST_CHANCE, out=folded[..., start : start + step, :])
    if len(orbits) > 1:
        folded[..., orbits[0] == orbits[1]] /= 3  # the centre is its own rotation
    return folded


def _solve(chain: NDArray, overwrite: bool = False) -> NDArray:
    """Watch the chain only while it is outside a first block of states, solve that, and fill the block in."""
    size = chain.shape[-1]
    if size == 1:
        return np.ones(chain.shape[:-1])
    block = max(1, size // 5)
    leaving = chain[..., :block, block:]
    visits = chain[..., block:, :block] @ _visits(
        chain[..., :block, :block], leaving.sum(axis=-1, keepdims=True)
    )
    outside = chain[..., block:, block:]
    detours = visits @ leaving
    outside = np.add(outside, detours, out=outside if overwrite else detours)
    del detours
    rest = _solve(outside, overwrite=True)
    law = np.concatenate([(rest[..., None, :] @ visits)[..., 0, :], rest], axis=-1)
    return law / law.sum(axis=-1, keepdims=True)


def _visits(moves: NDArray, exits: NDArray) -> NDArray:
    """(I - moves)^-1, the expected visits to each state before an exit. The diagonal is never read."""
    size = moves.shape[-1]
    if size == 1:
        return 1 / exits
    half = size // 2
    across, back = moves[..., :half, half:], moves[..., half:, :half]
    within = _visits(moves[..., :half, :half], exits[..., :half, :] + across.sum(axis=-1, keepdims=True))
    onward, returning = within @ across, back @ within
    visits = np.empty_like(moves)
    visits[..., half:, half:] = later = _visits(
        moves[..., half:, half:] + back @ onward, exits[..., half:, :] + returning @ exits[..., :half, :]
    )
    visits[..., half:, :half] = later @ returning
    visits[..., :half, half:] = onward @ later
    visits[..., :half, :half] = within + visits[..., :half, half:] @ returning
    return visits


def _all_reach(chain: NDArray, target: NDArray) -> NDArray:
    """Whether every state leads to `target`. If that one is recurrent, this says that the law is unique."""
    passage = 1.0 * (np.arange(chain.shape[-1]) == np.asarray(target)[..., None])
    reached = passage > LEAST_PASSAGE
    while not reached.all():
        passage = np.maximum(passage, (chain @ passage[..., None])[..., 0])
        grown = passage > LEAST_PASSAGE
        if (grown == reached).all():
            break
        reached = grown
    return reached.all(axis=-1)
