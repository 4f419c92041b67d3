"""Which of a model's parameters differ between people. Everyone shares the others, which are estimated too."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.people.likelihood import PersonalLikelihood
from rpslab.analysis.fitting.people.quadratics import STEP, differences
from rpslab.errors import InputError
from rpslab.words import series

#: At most so many coordinates vary. Of a model that has more, `PICKED` do unless some are named.
MOST_VARYING, PICKED = 12, 4


def is_large(likelihood: PersonalLikelihood) -> bool:
    return bool((~likelihood.type_shares).sum() > MOST_VARYING)


def named(likelihood: PersonalLikelihood, names: Collection[str], model: str) -> NDArray:
    """The coordinates on which these of the model's parameters depend."""
    numbers = np.isin(likelihood.owners, list(names))
    varying = likelihood.dependence[numbers].any(axis=0) & ~likelihood.type_shares
    if varying.sum() > MOST_VARYING:
        raise InputError(
            f"At most {MOST_VARYING} numbers can differ between people, and {series(names)} of {model} "
            f"make {varying.sum()}. Name fewer."
        )
    return varying


def by_default(likelihood: PersonalLikelihood, people: NDArray, place: NDArray) -> NDArray:
    """All, or those in which these people's slopes at the pooled `place` scatter most beyond chance."""
    free, size = ~likelihood.type_shares, len(place)
    if not is_large(likelihood):
        return free
    places = np.pad(place, (0, likelihood.draws))[:, None].repeat(people.max() + 1, axis=1)
    first, second = differences(likelihood.of(people), places, STEP * np.eye(size))
    # The score test of a variance of 0.
    evidence = (first**2 - second).sum(axis=1) / np.sqrt(2 * (second**2).sum(axis=1) + STEP**4)
    return np.isin(np.arange(size), np.argsort(np.where(free, -evidence, np.inf), kind="stable")[:PICKED])
