"""How a study's moments vary under a model, and how far some moments are from that law."""

from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from rpslab.analysis.moments.sample import Cell, Sample
from rpslab.analysis.moments.summaries import MOMENTS, moments_of, roster_sums
from rpslab.models.catalogue import ModelName
from rpslab.models.play_kernel import LANES, WORD
from rpslab.models.setting import Rule, Setting
from rpslab.models.simulate import simulate_rosters
from rpslab.runtime.parallel import stop_if_abandoned
from rpslab.stats.small_systems import inverse_root

#: About 6 MB, which stays in the processor's cache from playing to counting.
GROUP_PERIODS_AT_ONCE = 2**19
FEWEST_RUNS, MOST_RUNS, MOST_STUDIES = 64, 8192, 1024
#: Added to every moment, so that one which a model never varies can still be weighed.
LEAST_SD = 1e-3


class Effort(NamedTuple):
    """How much to simulate."""

    #: Values of the first and second parameter at which a model with no more than two is simulated.
    points: tuple[int, ...]
    #: Runs at each point, for each observed group.
    runs_a_group: int
    #: Simulated studies behind a test of fit and an interval.
    draws: int
    #: The searches for the parameters of a larger model.
    starts: int
    #: Whether the models of other work on learning are fitted too, unless models are named.
    wide: bool = False

    def runs(self, groups: int) -> int:
        return min(max(self.runs_a_group * groups, FEWEST_RUNS), MOST_RUNS)


#: With no points to search, a model is judged at its defaults.
UNFITTED = Effort((), 19, 199, 0)


class Stream(IntEnum):
    """What random numbers are for, so that no two uses share them."""

    SURFACE = auto()
    BOOTSTRAP = auto()
    PREDICTION = auto()
    RECOVERY = auto()
    REVERSAL = auto()
    SEARCH = auto()


class Law(NamedTuple):
    """Of one study's moments: the mean (..., cell, moment) and covariance (..., cell, moment, moment)."""

    mean: NDArray
    covariance: NDArray

    def weighed(self, sample: Sample) -> "Weights":
        """Rounding is uniform noise. It matters where one printed number nearly follows from others."""
        slopes = np.array([moment.startswith("s3") for moment in MOMENTS])
        points = np.array([[cell.game.spread * cell.players] for cell in sample.design])
        noise = sample.rounding**2 / 3 + (LEAST_SD / np.where(slopes, points, 1)) ** 2
        covariance = self.covariance.copy(order="K")
        np.einsum("...ii->...i", covariance)[:] += noise
        whitening = inverse_root(covariance)
        vagueness = -2 * np.log(np.diagonal(whitening, axis1=-2, axis2=-1)).sum(axis=-1, where=sample.defined)
        return Weights(self.mean, whitening, vagueness)


class Weights(NamedTuple):
    mean: NDArray
    #: The inverse of the covariance's Cholesky factor.
    whitening: NDArray
    #: (..., cell): the logarithm of the covariance's determinant.
    vagueness: NDArray

    def gaps(self, moments: NDArray) -> NDArray:
        """(..., cell, moment): uncorrelated, and each of variance 1 if the model is true."""
        return (self.whitening @ (moments - self.mean)[..., None])[..., 0]

    def misfit(self, moments: NDArray) -> NDArray:
        """(..., cell): the squared Mahalanobis distance, in which numbers that say the same count once."""
        return np.square(self.gaps(moments)).sum(axis=-1)

    def criterion(self, moments: NDArray) -> NDArray:
        """(..., cell): minus twice the synthetic log-likelihood (Wood 2010), so no model fits by being vague."""
        return self.misfit(moments) + self.vagueness


def is_hopeless(misfit: float, numbers: int) -> bool:
    """Whether a true model would miss so many numbers by as much less than once in ten million studies."""
    return bool(misfit > chdtri(numbers, 1e-7))


def setting_of(model: ModelName | Rule, cell: Cell, parameters: Mapping[str, Any]) -> Setting:
    return Setting(model, *cell, **parameters)


def simulate_studies(
    settings: Sequence[Setting], sample: Sample, studies: int, seed: tuple[int, ...]
) -> NDArray:
    """(study, cell, moment): studies of the sample's design, with its rounding, from a setting for each cell.

    They are independent, unless that would take over 4 * `MOST_RUNS` runs of a cell; then they share runs.
    """
    cells = [
        _moments(
            setting, [{}], groups, min(studies * groups, 4 * MOST_RUNS), studies, sample.as_printed, seed
        )[0]
        for setting, groups in zip(settings, sample.design.values(), strict=True)
    ]
    moments = np.stack(cells, axis=1)
    return (
        moments + np.random.default_rng(seed).uniform(-1, 1, moments.shape) * sample.rounding * sample.defined
    )


def simulate_laws(
    setting: Setting,
    points: Sequence[Mapping[str, Any]],
    groups: int,
    runs: int,
    as_printed: bool,
    seed: tuple[int, ...],
) -> Law:
    """For one cell, at each of the `points` of the parameters, from studies of so many `groups` drawn from the `runs`.

    The covariance is the model's own, for a study of this size, since a handful of sessions could not estimate
    it. It is widened by the Monte Carlo error of the mean.
    """
    studies, together = (
        min(runs, MOST_STUDIES),
        max(1, GROUP_PERIODS_AT_ONCE // (runs * _periods_worth(setting))),
    )
    moments = np.concatenate(
        [
            _moments(setting, points[at : at + together], groups, runs, studies, as_printed, seed)
            for at in range(0, len(points), together)
        ]
    )
    mean = moments.mean(axis=1)
    moments -= mean[:, None]
    return Law(mean, moments.mT @ moments * ((1 + groups / runs) / (studies - 1)))


def by_cell(laws: Sequence[Law]) -> Law:
    """(point, cell, ...) from each cell's."""
    return Law(*(np.stack(parts, axis=1) for parts in zip(*laws, strict=True)))


def _moments(
    setting: Setting,
    points: Sequence[Mapping[str, Any]],
    groups: int,
    runs: int,
    studies: int,
    as_printed: bool,
    seed: tuple[int, ...],
) -> NDArray:
    """(point, study, moment). One seed gives the same random numbers at all parameters, and others in each cell."""
    game, players, parts = setting.game, setting.players, []
    step = LANES * max(1, GROUP_PERIODS_AT_ONCE // (LANES * _periods_worth(setting)))
    seed = (*seed, players, setting.rounds, crc32(game.payoffs.tobytes() + str(game.name).encode()))
    for at in range(0, runs, step):
        stop_if_abandoned()
        rosters = simulate_rosters(setting, min(step, runs - at), (*seed, at), points)
        parts.append(roster_sums(rosters, game, players, as_printed))
    sums = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
    return moments_of(sums, _members(runs, studies, groups), game, players)


def _periods_worth(setting: Setting) -> int:
    """The memory that one run takes, in periods of a small group. Its sums take about a hundred."""
    return 100 + setting.rounds * -(-setting.players // WORD)


@lru_cache(maxsize=64)
def _members(runs: int, studies: int, groups: int) -> NDArray:
    """(study, group): runs that are used equally often, so that drawing them adds no error to a mean."""
    random = np.random.default_rng(0)
    turns = [random.permutation(runs) for _ in range(-(-studies * groups // runs))]
    return np.concatenate(turns)[: studies * groups].reshape(studies, groups)
