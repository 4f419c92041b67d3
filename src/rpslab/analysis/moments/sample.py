"""What the models are fitted to: the moments of each set of like groups, with the design that they played."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpslab.analysis.moments.sum_kernel import CHANGE, DISTANCE
from rpslab.analysis.moments.summaries import MOMENTS, group_sums, moments_of
from rpslab.analysis.nash import nash_moments
from rpslab.analysis.population.distances import last_half, standardised_distance
from rpslab.basis import Basis
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.study import Study


class Cell(NamedTuple):
    """Groups that a model cannot tell apart."""

    #: In a study with `games` it has its label there as its name.
    game: Game
    players: int
    rounds: int

    @property
    def labels(self) -> dict[str, Any]:
        """As columns of a table."""
        return game_columns(self.game) | {"players": self.players, "rounds": self.rounds}


def game_columns(game: Game) -> dict[str, Any]:
    return {"a": game.a} | ({} if game.is_usual and not game.name else {"game": game.label})


@dataclass(frozen=True, eq=False)
class Sample:
    """The groups of one feedback label."""

    feedback: str
    #: How many groups each cell has.
    design: dict[Cell, int]
    #: (cell, moment), in the order of `MOMENTS`.
    moments: NDArray
    #: (moment,): the most that rounding can have moved each.
    rounding: NDArray = field(default_factory=lambda: np.zeros(len(MOMENTS)))
    #: Whether Table S2 keeps the periods that the paper seems to keep.
    as_printed: bool = False
    #: What players were shown, as in `Study.screen`, in alphabetical order. None if it is unknown.
    screen: tuple[str, ...] | None = None
    basis: Basis = "printed"
    #: Whether `in_model_units` changed the payoffs.
    rescaled: bool = False

    @property
    def usual_cell(self) -> Cell:
        return max(self.design, key=self.design.__getitem__)

    @property
    def games(self) -> list[Game]:
        return list(dict.fromkeys(cell.game for cell in self.design))

    @property
    def middle_game(self) -> Game | None:
        """The one to hold out of a fit, so that those on both sides of it stay in. It takes three."""
        return self.games[len(self.games) // 2] if len(self.games) > 2 else None

    @property
    def defined(self) -> NDArray:
        """(cell, moment): those that the design has. The others are 0, here and in every simulation."""
        return np.array(
            [_defined(cell.rounds, groups, bool(cell.game.cycle)) for cell, groups in self.design.items()]
        )


@lru_cache(maxsize=1024)
def _defined(rounds: int, groups: int, cyclic: bool) -> list[bool]:
    def has(moment: str) -> bool:
        lags = {"mean": 0, "sd": 0, "s2_2": 2, "s3_2": 3, "s4_2_own": 2, "s4_2_beaten": 2}.get(moment, 1)
        needs_cycle = lags > 1 or moment.endswith("beaten")
        return rounds > lags and (groups > 1 or moment != "sd") and (cyclic or not needs_cycle)

    return list(map(has, MOMENTS))


def study_samples(study: Study) -> list[Sample]:
    """A study's groups, by feedback label, in the units of `in_model_units`.

    A period with absentees is standardised by the Nash law of those present, and put back on the scale of the
    whole group. With everyone present that changes nothing.
    """
    study.require_untuned()
    rescaled, study = not study.games and (study.tie, study.loss) != (1, 0), in_model_units(study)
    rounds = study.per_group(lambda part: (part.states.sum(axis=-1) > 1).sum(axis=-1))
    if not rounds.any():
        raise Unsupported("No group has a period in which two or more players chose.")
    players = study.per_group(lambda part: part.states.sum(axis=-1).max(axis=-1))
    games = named_games(study) or {a: Game.rps(a) for a in study.labels["a"].unique()}
    groups = study.labels.reset_index(drop=True).assign(players=players, rounds=rounds)[rounds > 0]
    samples = []
    for feedback, own in groups.groupby("feedback"):
        design, moments = {}, []
        for (game, size, length), rows in own.groupby(["game" if study.games else "a", "players", "rounds"]):
            cell = Cell(games[game], int(size), int(length))
            design[cell] = len(rows)
            moments.append(_observed(study.select(rows.index), cell))
        screen = study.screen(str(feedback))
        shown = None if screen is None else tuple(sorted(screen))
        samples.append(
            Sample(
                str(feedback), design, np.array(moments), screen=shown, basis=study.basis, rescaled=rescaled
            )
        )
    return samples


def _observed(groups: Study, cell: Cell) -> NDArray:
    game, players, _ = cell
    if game.equilibrium.max() == 1:
        raise Unsupported(
            f"Nash players all choose {game.actions[game.equilibrium.argmax()]}, so their distance has no "
            "spread against which a fit could be judged."
        )
    mean, variance = nash_moments(players, game=game)

    def sums_of(part: Study) -> NDArray:
        sums, met = group_sums(part.choices, game, players), part.states.sum(axis=-1) > 1
        distances = mean + np.sqrt(variance) * standardised_distance(part.states, game=game)
        late = last_half(met[..., None]) & met
        sums[:, DISTANCE] = distances.mean(axis=-1, where=met)
        if cell.rounds > 1:
            sums[:, CHANGE] = distances.mean(axis=-1, where=late) - distances.mean(axis=-1, where=met & ~late)
        else:
            sums[:, CHANGE] = 0
        return sums

    sums = groups.per_group(sums_of)
    return moments_of(sums, np.arange(len(sums))[None], game, players)[0]


def named_games(study: Study) -> dict[str, Game]:
    """A study's `games`, each with its label there as its name."""
    return {
        name: Game(game.payoffs, game.actions, None if game.is_usual else game.equilibrium, name)
        for name, game in sorted(study.games.items())
    }


def in_model_units(study: Study) -> Study:
    """The same sessions with the usual game's payoffs shifted and scaled so that a tie pays 1 and a loss 0.

    A study with `games` keeps its payoffs, and the ranges of the parameters are rescaled instead.
    """
    study.require_groups()
    if study.design == "pairs" and study.sizes.max() > 2:  # one of two does meet the whole group
        raise Unsupported(
            "These models are fitted to players who meet the whole group, and here people met in pairs."
        )
    if study.games:
        return study
    if study.tie <= study.loss or (study.labels["a"] < study.loss).any():
        raise Unsupported(
            "A fit by moments needs a tie to pay more than a loss, and a win no less than a loss."
        )
    a = (study.labels["a"] - study.loss) / (study.tie - study.loss)
    return replace(study, labels=study.labels.assign(a=a), tie=1.0, loss=0.0)
