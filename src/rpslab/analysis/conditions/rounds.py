"""What each player did in each period, as numbers that can be averaged. NaN is no observation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.individuals.responses import following, now
from rpslab.analysis.nash import nash_moments
from rpslab.analysis.population.distances import has_mixed_equilibria, standardised_distance, usual_size
from rpslab.errors import Unsupported
from rpslab.game import MISSING, OUTCOMES, Game, steps_ahead
from rpslab.models.circulation import require_orbit
from rpslab.states import count_choices, is_pure, l1_distance, turning_angle
from rpslab.study import Study

CHOICES_AT_ONCE = 1_000_000
#: A response that took longer than this many times the person's median is taken for a break.
BREAK = 5
TIE, WIN, LOSS = map(OUTCOMES.index, ("tie", "win", "loss"))


class Rounds:
    """Some groups that played one game. Arrays are (group, period, player), or (group, period, 1) for a whole group.

    If the game has a cycle, its actions are renumbered so that k + 1 beats k (mod 3).
    """

    def __init__(self, part: Study, rows: NDArray, game: Game, usual_size: int | None) -> None:
        order = game.cycle or tuple(range(game.size))
        renumbered = np.array([*np.argsort(order), MISSING], np.int8)
        self.game, self.usual_size = game.reordered(order) if game.cycle else game, usual_size
        self.in_groups = part.design != "computer"
        self.choices = renumbered[part.choices[rows]]
        self.opponents = None if part.opponents is None else renumbered[part.opponents[rows]]
        self.states = count_choices(self.choices, game.size)
        self._blocks = None if part.blocks is None else part.blocks[rows]
        self._logged_ms = None if part.response_ms is None else part.response_ms[rows]

    @cached_property
    def number(self) -> NDArray:
        """(group, period): the period of the condition, from 0. The empty period between two blocks is none."""
        periods = np.broadcast_to(np.arange(self.choices.shape[1]), self.choices.shape[:2])
        if self._blocks is None:
            return periods
        latest = np.maximum.accumulate(self._blocks, axis=1)
        return periods - np.cumsum(np.diff(latest, axis=1, prepend=latest[:, :1]) > 0, axis=1)

    @cached_property
    def _met(self) -> NDArray:
        """How many others each player met, or NaN for none."""
        if self.opponents is not None:
            return np.where((self.choices >= 0) & (self.opponents >= 0), np.float32(1), np.nan)
        others = self.states.sum(axis=-1, keepdims=True) - 1
        return np.where((self.choices >= 0) & (others > 0), others.astype(np.float32), np.nan)

    def _matches(self, outcome: int) -> NDArray:
        """How many of a player's matches ended so."""
        theirs = (self.choices - outcome) % 3
        if self.opponents is not None:
            return self.opponents == theirs
        return np.take_along_axis(self.states, theirs.astype(np.intp), axis=-1)

    @cached_property
    def outcomes(self) -> NDArray:
        """Against a whole group, a win is to beat more of the others than one loses to, and a loss the reverse."""
        lead = self._matches(WIN).astype(np.int32) - self._matches(LOSS)
        return np.where(np.isnan(self._met), MISSING, np.sign(lead) % 3).astype(np.int8)

    @cached_property
    def moves(self) -> NDArray:
        """From each period to the next."""
        return steps_ahead(following(self.choices), now(self.choices))

    @cached_property
    def times(self) -> NDArray | None:
        """Response times without the breaks."""
        if (logged := self._logged_ms) is None:
            return None
        ordered, known = np.sort(logged, axis=1), (~np.isnan(logged)).sum(axis=1, keepdims=True)
        middle = [
            np.take_along_axis(ordered, at, axis=1) for at in (np.maximum(known - 1, 0) // 2, known // 2)
        ]
        return np.where(logged <= BREAK * (middle[0] + middle[1]) / 2, logged, np.nan)

    def measures(self) -> Iterator[tuple[str, NDArray]]:
        """Those that the game and design have. One of a step stands in the period in which the step ends."""
        if self.game.cycle:
            yield "win_rate", self._matches(WIN) / self._met.astype(float)
        yield "payoff", self._payoffs()
        before, after = now(self.choices), following(self.choices)
        yield "stay", _after_first(np.where((before < 0) | (after < 0), np.nan, before == after))
        if self.in_groups:
            with suppress(Unsupported):  # several equilibria, or none that a group can circle
                yield "distance", self._distances()[..., None]
                yield "cycling", self._turns()
        if self.times is not None:
            yield "response_time", self.times

    def _payoffs(self) -> NDArray:
        """In a game of constant sum a group's mean is fixed, and missing choices must not make it seem to vary."""
        sums = self.game.payoffs + self.game.payoffs.T
        if self.in_groups and not np.ptp(sums):
            return np.where(np.isnan(self._met), np.nan, sums[0, 0] / 2)
        return self.game.player_payoffs(self.choices, self.states, self.opponents) / self._met

    def _distances(self) -> NDArray:
        """A period of another size than the usual one counts as that size's distance of equal standard score."""
        players, size = self.states.sum(axis=-1), self.usual_size
        if size is None:
            return standardised_distance(self.states, "l1", self.game)
        distances = np.where(players > 0, l1_distance(self.states, self.game), np.nan)
        if (players[players > 0] == size).all():
            return distances
        if is_pure(self.game):
            return distances * size / players
        mean, variance = nash_moments(size, "l1", self.game)
        return mean + np.sqrt(variance) * standardised_distance(self.states, "l1", self.game)

    def _turns(self) -> NDArray:
        before, after = now(self.states), following(self.states)
        require_orbit(self.game)
        turns = turning_angle(before, after, self.game) / (2 * np.pi)
        return _after_first(np.where(before.any(axis=-1) & after.any(axis=-1), turns, np.nan)[..., None])


def _after_first(steps: NDArray) -> NDArray:
    return np.pad(steps, [(0, 0), (1, 0), (0, 0)], constant_values=np.nan)


@lru_cache(maxsize=1)
def distance_size(study: Study) -> int | None:
    """The size of group for which distances are given; None if equilibria differ, which leaves standard scores."""
    with suppress(Unsupported):
        if study.design != "computer" and not has_mixed_equilibria(study):
            return usual_size(study)
    return None


def by_seat(study: Study, reduce: Callable[[Rounds], dict[str, NDArray]]) -> dict[str, NDArray]:
    """What `reduce` makes of the periods, each (group, player or 1, ...), as a row for each of the study's `seats`."""
    size, sizes = distance_size(study), study.sizes
    starts, found = np.cumsum(sizes) - sizes, dict[str, NDArray]()
    for groups, part in study.parts():
        step = max(1, CHOICES_AT_ONCE // part.choices[0].size)
        for game, players in part.by_game():
            for rows in np.split(players, range(step, len(players), step)):
                rounds = Rounds(part, rows, game, size)
                seated = rounds.choices.max(axis=1) >= 0
                at = (starts[groups[rows], None] + np.cumsum(seated, axis=1) - 1)[seated]
                with np.errstate(divide="ignore", invalid="ignore"):
                    reduced = reduce(rounds)
                for name, values in reduced.items():
                    if name not in found:
                        found[name] = np.full((sizes.sum(), *values.shape[2:]), np.nan)
                    found[name][at] = np.broadcast_to(values, seated.shape + values.shape[2:])[seated]
    return {name: values for name, values in found.items() if not np.isnan(values).all()}


def mean_over_rounds(values: NDArray) -> NDArray:
    return np.nansum(values, axis=1, dtype=float) / (~np.isnan(values)).sum(axis=1)
