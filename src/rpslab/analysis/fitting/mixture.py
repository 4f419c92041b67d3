"""The likelihood of a mixture of player types: each person is of one hidden type for the whole session."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.likelihood import LEAST_SHARE, Likelihood, consecutive, share_coordinates
from rpslab.analysis.individuals import responses
from rpslab.models.mixture import of_type
from rpslab.models.parameters import Shares
from rpslab.study import Study

#: Expectation-maximisation: so many runs take so many steps, and the best of them go on to the next stage.
EM_STAGES = ((128, 12), (16, 50))


def mixed_likelihood(name: str, types: Mapping[str, Likelihood]) -> Likelihood:
    """A player's likelihood is the sum over types of the type's share times her likelihood under it."""
    models = list(types.values())
    arguments = consecutive([len(model.parameters) for model in models])

    # A type without parameters is scored once.
    scorers = [model.log_likelihood if model.parameters else cache(model.log_likelihood) for model in models]
    one_rule = all(model is models[0] for model in models) and models[0].batches

    def by_type(values: tuple[Any, ...]) -> NDArray:
        """(type, ..., group, player). Types of one rule are scored in one call."""
        if not one_rule:
            return np.array(
                np.broadcast_arrays(*(f(*values[own]) for f, own in zip(scorers, arguments, strict=True)))
            )
        return models[0].log_likelihood(*map(np.array, zip(*(values[own] for own in arguments), strict=True)))

    def log_likelihood(shares: NDArray, *values: Any) -> NDArray:
        each = by_type(values)
        best = np.maximum(each.max(axis=0), -np.finfo(float).max)
        with np.errstate(divide="ignore"):
            return best + np.log(np.einsum("...t,t...gp->...gp", shares, np.exp(each - best)))

    own = [of_type(label, p) for label, model in types.items() for p in model.parameters]
    return Likelihood(
        name,
        [Shares("share", list(types)), *own],
        log_likelihood,
        searches=max(4, len(models)),
        rough=any(model.rough for model in models),
        batches=all(model.batches for model in models),
        doubt=max(model.doubt for model in models),
        limits={f"{label}: {k}": ends for label, model in types.items() for k, ends in model.limits.items()},
    )


def response_starts(study: Study, types: int) -> Callable[[NDArray], list[NDArray]]:
    """Where to start a search for so many types of conditional response, the commonest first.

    This likelihood has many peaks, so the search starts from the best of many runs of the EM algorithm.
    """
    counts = study.in_cycle_order("A response").per_player(
        lambda part: responses.response_counts(part.choices, part.require_opponents())
    )
    counts, owners = counts[:, responses.WIN_TIE_LOSS].reshape(-1, 9).astype(float), study.seats[0]

    def starts(groups: NDArray) -> list[NDArray]:
        shares, chances = _expectation_maximisation(
            counts[groups[owners]] if groups[owners].any() else counts * 0, types
        )
        order = np.argsort(-shares, kind="stable")
        return [np.concatenate([share_coordinates(shares[order]), share_coordinates(chances[order]).ravel()])]

    return starts


def _expectation_maximisation(counts: NDArray, types: int) -> tuple[NDArray, NDArray]:
    """Shares (type) and chances (type, outcome, move), from each player's nine counts.

    A run starts with each type resembling one player, picked at random.
    """
    runs = EM_STAGES[0][0]
    shares, heights = np.full((runs, types), 1 / types), np.zeros(runs)
    chances = _normalised(counts[np.random.default_rng(0).integers(len(counts), size=(runs, types))] + 3)
    for runs, steps in EM_STAGES:
        kept = np.argsort(-heights, kind="stable")[:runs]
        shares, chances = shares[kept], chances[kept]
        for _ in range(steps):
            joint = np.log(chances).reshape(runs, types, 9) @ counts.T + np.log(shares)[..., None]
            best = joint.max(axis=1, keepdims=True)
            belief = np.exp(joint - best)
            total = belief.sum(axis=1, keepdims=True)
            belief /= total
            heights = (best + np.log(total)).sum(axis=(1, 2))
            shares, chances = belief.mean(axis=-1) + LEAST_SHARE, _normalised(belief @ counts + LEAST_SHARE)
    return shares[heights.argmax()], chances[heights.argmax()]


def _normalised(counts: NDArray) -> NDArray:
    by_outcome = counts.reshape(*counts.shape[:-1], 3, 3)
    return by_outcome / by_outcome.sum(axis=-1, keepdims=True)
