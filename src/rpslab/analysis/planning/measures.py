"""The one number that each session gives to a test between treatments."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.nash import nash_moments
from rpslab.analysis.population.dynamics import can_turn
from rpslab.errors import InputError, Unsupported
from rpslab.game import Game
from rpslab.models.runs import Seed
from rpslab.models.setting import Setting
from rpslab.models.simulate import distances_by_length, simulate_play, simulate_rosters
from rpslab.states import all_states, count_choices, l1_distance, turning_angle

CHOICES_AT_ONCE = 2**24
#: A period's rosters take as much memory as so many players' choices, however few play.
ROSTER_BYTES = 12
#: Groups up to this size have few enough states for a table of the turns between them.
MOST_PLAYERS_LOOKED_UP = 32
#: Each kind of measure, with its name and what it means.
MEASURES = {
    "distance": (
        "L1 distance",
        "how many players would have to switch for the group to be at the equilibrium",
    ),
    "cycling": ("cycling frequency", "the group's net turns about the equilibrium in a period"),
    "repeat-rate": ("repeat rate", "the share of choices that repeat the player's last one"),
    "stay-after-win": (
        "rate of staying after a win",
        "the share of wins after which the player repeats her choice",
    ),
    "win-rate": ("win rate", "the share of periods that the person wins"),
}


class Measure(NamedTuple):
    kind: str = "distance"
    #: Less its mean under Nash play, and divided by its standard deviation for one round.
    standardised: bool = False

    @property
    def name(self) -> str:
        return "standardised " * self.standardised + MEASURES[self.kind][0]

    def require(self, game: Game, alone: bool, one_opponent: bool) -> None:
        """Refuses a design that does not have this measure."""
        lacking = {
            "a group": self.kind in ("distance", "cycling") and alone,
            "a computer, since in a group one's win is another's loss": self.kind == "win-rate" and not alone,
            "one opponent a period": self.kind == "stay-after-win" and not one_opponent,
            "three actions that beat one another in a cycle": "win" in self.kind and not game.cycle,
            "a cycle of three actions, all used in the equilibrium": self.kind == "cycling"
            and not can_turn(game),
        }
        for need in filter(lacking.get, lacking):
            raise Unsupported(f"The {self.name} needs {need}. Choose another measure.")

    def tally(self, choices: NDArray, opponents: NDArray | None, game: Game) -> NDArray:
        """(group, 2): a sum, and how many things were summed, from choices (group, period, player)."""
        if self.kind in ("distance", "cycling"):
            return self._of_states(count_choices(choices, game.size), game)
        chose = choices >= 0
        repeated, counted = choices[:, 1:] == choices[:, :-1], chose[:, 1:] & chose[:, :-1]
        if self.kind == "repeat-rate":
            return _totals(repeated, counted)
        assert opponents is not None and game.cycle
        ahead = (choices - opponents) * np.int8(1 if game.cycle == (0, 1, 2) else -1)
        won, played = (ahead == 1) | (ahead == -2), chose & (opponents >= 0)
        if self.kind == "win-rate":
            return _totals(won, played)
        return _totals(repeated, counted & (won & played)[:, :-1])

    def _of_states(self, states: NDArray, game: Game) -> NDArray:
        met = states.sum(axis=-1) > 1
        if self.kind == "distance":
            return _totals(l1_distance(states, game), met)
        return _totals(_turns(states[:, :-1], states[:, 1:], game), met[:, :-1] & met[:, 1:])

    def of_runs(self, setting: Setting, runs: int, seed: Seed, lengths: Sequence[int] = ()) -> NDArray:
        """(length, run), for increasing `lengths` or the setting's own. More runs leave the first as they were."""
        settings = [setting.replace(rounds=rounds) for rounds in lengths] or [setting]
        if self.kind == "distance":
            values = distances_by_length(setting, [each.rounds for each in settings], runs, seed)
        else:
            values = np.array([self.rates(each, runs, seed) for each in settings])
        if not self.standardised:
            return values
        mean, variance = np.transpose([self.under_nash(each) for each in settings])[..., None]
        return (values - mean) / np.sqrt(variance)

    def under_nash(self, setting: Setting) -> tuple[float, float]:
        """The mean, and the variance of a session's value times the rounds that it averages."""
        if self.kind == "distance":
            mean, variance = nash_moments(setting.players, "l1", setting.game)
            return float(mean), float(variance)
        shares = setting.game.equilibrium
        twice, thrice, steps = np.sum(shares**2), np.sum(shares**3), setting.rounds - 1
        # Two repeats in a row share a choice, so they are correlated.
        return twice, (twice * (1 - twice) + 2 * (steps - 1) / steps * (thrice - twice**2)) / setting.players

    def rates(self, setting: Setting, runs: int, seed: Seed) -> NDArray:
        """From the same runs whatever the kind, and in parts to bound the memory.

        A session with no win to stay after counts as chance, 1/3.
        """
        step = max(1, CHOICES_AT_ONCE // (setting.rounds * max(setting.players, ROSTER_BYTES)))
        stream = seed if isinstance(seed, tuple) else (seed,)
        parts = [self._played(setting, min(step, runs - at), (*stream, at)) for at in range(0, runs, step)]
        total, count = np.concatenate(parts).T
        return np.divide(total, count, out=np.full(runs, 1 / 3), where=count > 0)

    def _played(self, setting: Setting, runs: int, seed: Seed) -> NDArray:
        """The `tally` of simulated runs. Rosters are much quicker than choices, but do not say who met whom."""
        if "win" in self.kind:
            return self.tally(*simulate_play(setting, runs, seed), setting.game)
        (rosters,) = simulate_rosters(setting, runs, seed)
        if self.kind == "repeat-rate":
            repeated = np.bitwise_count(rosters[:, 1:] & rosters[:, :-1]).sum(axis=(1, 2, 3), dtype=np.int32)
            return np.column_stack(
                [repeated.ravel()[:runs], np.full(runs, setting.decisions - setting.players)]
            )
        counts = np.bitwise_count(rosters).sum(axis=2, dtype=np.int32)
        if self.kind == "cycling" and setting.players <= MOST_PLAYERS_LOOKED_UP:
            state = counts[:, :, 0] * (setting.players + 1) + counts[:, :, 1]
            turns = _turns_between(setting.players, setting.game)[state[:, :-1], state[:, 1:]].sum(axis=1)
            return np.column_stack([turns.ravel()[:runs], np.full(runs, setting.rounds - 1)])
        states = np.moveaxis(counts, -1, 1)
        return self._of_states(states.reshape(-1, *states.shape[2:])[:runs], setting.game)


def _turns(before: NDArray, after: NDArray, game: Game) -> NDArray:
    """Positive towards the action that beats."""
    return turning_angle(before, after, game) / (2 * np.pi if game.cycle == (0, 1, 2) else -2 * np.pi)


@lru_cache(maxsize=8)
def _turns_between(players: int, game: Game) -> NDArray:
    """For every two states, each numbered by its first two counts as digits."""
    states, table = all_states(players), np.zeros(2 * [(players + 1) ** 2])
    numbers = states[:, 0] * (players + 1) + states[:, 1]
    table[np.ix_(numbers, numbers)] = _turns(states[:, None], states, game)
    return table


def _totals(values: NDArray, counted: NDArray) -> NDArray:
    sums = [each.reshape(len(each), -1).sum(axis=1) for each in (values * counted, counted)]
    return np.stack(sums, axis=1).astype(float)


def fair_measure(treatments: Sequence[Setting], kind: str = "") -> Measure:
    """A measure by which Nash players look alike in all the treatments, so that only other play shows.

    By default it suits the design. Where people do not all meet, they form no group that could have a distance.
    """
    first, games = treatments[0], {setting.game for setting in treatments}
    alone = first.matching == "computer"
    if alone and first.players > 1:
        raise InputError(
            "Against a computer a session is one person. Leave out the players, and give the people as sessions."
        )
    if not kind and len(games) == 1 < len({setting.bot for setting in treatments}) and first.game.cycle:
        kind = "win-rate"
    kind = kind or ("repeat-rate" if alone or first.matching == "fixed-pairs" else "distance")
    for game in games:
        Measure(kind).require(game, alone, first.opponents == 1)
    if first.rounds < 2 and kind not in ("distance", "win-rate"):
        raise InputError(f"The {Measure(kind).name} needs at least 2 periods.")
    laws = {tuple(sorted(share for share in game.equilibrium.round(9) if share)) for game in games}
    if len(laws) > 1 and (1,) in laws:
        raise Unsupported(
            "Nash players all choose one action in one of these games and mix in the other, so no measure puts "
            "the two on one scale. Compare two games of the same kind."
        )
    if len(laws) > 1 and kind not in ("distance", "repeat-rate"):
        raise Unsupported(
            f"These games' equilibria differ, so even Nash players could differ in the {Measure(kind).name}. "
            "Measure the distance or the repeat rate, which can be put on one scale."
        )
    return Measure(kind, standardised=len(laws) > 1)
