"""The likelihood of a model that weighs cues: a multinomial logit, with one peak and exact derivatives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.fitting.histories import Reduced
from rpslab.analysis.fitting.likelihood import Likelihood
from rpslab.models.cues import cues_of
from rpslab.models.parameters import Parameter, Shares
from rpslab.models.record import Record
from rpslab.models.scoring import LEAST_EXPONENT
from rpslab.runtime.parallel import stop_if_abandoned

#: Numbers in a block, which should stay in the processor's cache, and in all the blocks that are kept.
BLOCK, MOST_KEPT = 2**17, 2**26


class Block(NamedTuple):
    """The choices of some players, one player after another."""

    #: (1 + parameter, other action, choice): how far the cues of each other action lead those of the one `chosen`.
    #: The others are in order, from the next one round to the one before.
    leads: NDArray
    chosen: NDArray
    #: Each player's first choice, and her group and seat.
    firsts: NDArray
    seats: tuple[NDArray, NDArray]

    def odds(self, points: NDArray) -> NDArray:
        """(..., other action, choice): against the action chosen."""
        exponents = points @ self.leads[1:].reshape(points.shape[-1], -1)
        exponents = exponents.reshape(*points.shape[:-1], *self.leads.shape[1:]) + self.leads[0]
        return np.exp(np.clip(exponents, LEAST_EXPONENT, -LEAST_EXPONENT, out=exponents), out=exponents)

    def by_choice(self, by_group: NDArray) -> NDArray:
        return by_group[..., self.seats[0]].repeat(np.diff(self.firsts, append=len(self.chosen)), axis=-1)

    def by_player(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self.firsts, axis=-1)


def cue_likelihood(
    name: str,
    parameters: Sequence[Parameter | Shares],
    reduced: Mapping[Record, Reduced],
    shape: tuple[int, ...],
) -> Likelihood:
    """A search starts with no weight on any cue, and so leaves at 0 those that the choices say nothing about."""
    logit = CueLogit(reduced, shape)
    likelihood = Likelihood(
        name,
        parameters,
        lambda *weights: logit.log_likelihood(np.stack(weights, axis=-1)),
        batches=True,
        derivatives=logit.derivatives,
        slopes=logit.slopes,
    )
    return replace(likelihood, starts=lambda _: [np.clip(0, *likelihood.box.T[:2])])


class CueLogit:
    """`shape` is the study's (group, player). A point holds the model's parameters in order."""

    def __init__(self, reduced: Mapping[Record, Reduced], shape: tuple[int, ...]) -> None:
        self._reduced, self._shape = reduced, shape

    def log_likelihood(self, points: NDArray) -> NDArray:
        """(..., group, player), for one point or for rows of them."""
        whole = np.zeros((*points.shape[:-1], *self._shape))
        for block in self.blocks():
            whole[..., *block.seats] = -block.by_player(np.log1p(block.odds(points).sum(axis=-2)))
        return whole

    def slopes(self, points: NDArray, weights: NDArray) -> NDArray:
        """(point, parameter), of the groups' sum under each point's `weights` (point, group)."""
        slopes = np.zeros(points.shape)
        for block in self.blocks():
            odds = block.odds(points)
            odds *= (block.by_choice(weights) / (1 + odds.sum(axis=1)))[:, None]
            slopes -= odds.reshape(len(points), -1) @ block.leads[1:].reshape(points.shape[1], -1).T
        return slopes

    def derivatives(self, point: NDArray, weights: NDArray | None = None) -> tuple[NDArray, NDArray]:
        """Each group's slope (group, parameter), and minus the Hessian of the groups' sum under `weights`, if given."""
        slopes, curvature = np.zeros((self._shape[0], len(point))), np.zeros((len(point), len(point)))
        for block in self.blocks():
            odds, leads = block.odds(point), block.leads[1:]
            chances = odds / (1 + odds.sum(axis=0))
            expected = np.einsum("pac,ac->pc", leads, chances)
            np.subtract.at(slopes, block.seats[0], block.by_player(expected).T)
            if weights is not None:
                counted = block.by_choice(weights)
                spread = (leads * np.sqrt(chances * counted)).reshape(len(point), -1)
                expected *= np.sqrt(counted)
                curvature += spread @ spread.T - expected @ expected.T
        return slopes, curvature

    def blocks(self) -> Iterator[Block]:
        """A study that is too large for its cues to be kept has them worked out afresh each time."""
        size = sum(len(part.histories.rows) * _width(record) for record, part in self._reduced.items())
        return iter(self._kept) if size <= MOST_KEPT else self._worked_out()

    @cached_property
    def _kept(self) -> list[Block]:
        return list(self._worked_out())

    def _worked_out(self) -> Iterator[Block]:
        for record, (histories, (groups, seats), *_) in self._reduced.items():
            starts, size = histories.starts, len(record.weights)
            cuts = np.unique(starts[:-1] * _width(record) // BLOCK, return_index=True)[1]
            for first, stop in pairwise([*cuts, len(groups)]):
                stop_if_abandoned()
                cues = cues_of(record, histories._replace(starts=starts[first : stop + 1]))
                if not np.isfinite(cues).all():
                    raise record.unsound({})
                chosen = histories.table[histories.rows[starts[first] : starts[stop]], 1 : 1 + size].argmax(
                    axis=1
                )
                turned = cues[np.arange(len(cues)), (chosen + np.arange(size)[:, None]) % size]
                leads = np.ascontiguousarray((turned[1:] - turned[0]).transpose(2, 0, 1))
                yield Block(
                    leads, chosen, starts[first:stop] - starts[first], (groups[first:stop], seats[first:stop])
                )


def _width(record: Record) -> int:
    return (len(record.weights) - 1) * (1 + len(record.parameters))
