"""Sessions in memory: one type for people's and for simulated ones."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rpslab.basis import is_matched
from rpslab.errors import InputError, Unsupported
from rpslab.game import MISSING, MOST_ACTIONS, STRATEGIES, Game
from rpslab.states import count_choices
from rpslab.treatments import treatment_name

Design = Literal["field", "pairs", "computer"]
#: How the name of a factor's column, and of a covariate's, starts in `labels` and in the plain table.
FACTOR, COVARIATE = "factor: ", "covariate: "
#: What a screen can show after a round.
SHOWN = {
    "payoff": "their own payoff",
    "opponent": "the opponent's action",
    "counts": "the group's counts",
    "average": "the group's average payoff",
}
#: The two screens of Hoffman et al. (2015), which our own experiment has too.
USUAL_SCREENS = {"frequency": frozenset({"payoff", "counts"}), "payoff": frozenset({"payoff", "average"})}
#: A fit asks a study for its games a thousand times.
_usual_game = lru_cache(maxsize=256)(Game.rps)


@dataclass(frozen=True, eq=False)
class Study:
    """Choices shaped (group, period, player), with one row of labels for each group.

    A *group* is a population that plays together, or one person against a computer. A *session* is the
    independent unit, and usually holds one group. Arrays are padded with -1 to the longest and largest
    group. A gap in the period numbers or a new block is one empty period, so a lag never crosses either.

    A group that plays several treatments has a row for each, in which a person keeps her place. `labels` then
    has `stage`, which counts a group's rows from 1 in order of play, and `people` says which seats are one person.

    Padding can far outweigh the choices, so estimators read them through `parts` and the methods built on it.

    `load_study` and `simulate` make a study, and `to_frame` gives its plain table. Its fields are:

    - `choices`: each an action's position in the group's game, so rock, paper and scissors are 0, 1 and 2.
    - `labels`: `session`, `group`, `feedback` (text, "" if none) and the win payoff `a`. A study's own factors
      have a column each, such as `factor: stakes`, and `feedback` then joins their levels.
    - `basis`: "real" for people, "stand-in" for simulated players. See also `built_to_match`.
    - `design`: everyone plays the whole group ("field"), one other member ("pairs") or a "computer".
    - `opponents`: their choices, shaped like `choices`; None in the field.
    - `blocks`: (group, period), counted from 0, and -1 where empty; None if there is one block.
    - `response_ms`: how long each choice took, shaped like `choices` and NaN where unknown; None if not logged.
    - `covariates`: a row for each person, indexed by session, group and place; None if there are none.
    - `label_ranks`: the order of people's labels, indexed likewise; None if it is that of their groups and places.
    - `tie`, `loss`: each group plays `Game.rps(a, tie, loss)`, unless there are `games`.
    - `games`: by key. `labels` then has each group's key as `game`, and `a` is NaN for any but the usual game.
    - `shown`: for some feedback labels, which of "payoff", "opponent", "counts" and "average" players saw.
    - `title`, and `notes`: sentences that go wherever the data is used, such as credit.
    - `original`: whether the study declares itself to be the raw data of Hoffman et al. (2015).
    - `reading`: sentences under a heading each, on what was read, how it was coded and what was left out.

    >>> import rpslab
    >>> study = rpslab.simulate("ewa", rpslab.Game.rps(a=4), players=6, rounds=20, runs=3)
    >>> study.shape, study.game
    ((3, 20, 6), Game.rps(a=4, tie=1, loss=0))
    >>> len(study.select([0]).to_frame())  # the first group's choices
    120
    """

    choices: NDArray[np.int8]
    labels: pd.DataFrame
    basis: Literal["stand-in", "real"]
    design: Design = "field"
    opponents: NDArray[np.int8] | None = None
    blocks: NDArray[np.int16] | None = None
    tie: float = 1.0
    loss: float = 0.0
    title: str = "Sessions"
    original: bool = False
    notes: tuple[str, ...] = ()
    reading: dict[str, list[str]] = field(default_factory=dict)
    games: Mapping[str, Game] = field(default_factory=dict)
    shown: Mapping[str, frozenset[str]] = field(default_factory=dict)
    response_ms: NDArray[np.float32] | None = field(default=None, repr=False)
    covariates: pd.DataFrame | None = field(default=None, repr=False)
    label_ranks: pd.Series | None = field(default=None, repr=False)

    @property
    def built_to_match(self) -> bool:
        """Whether these are the paper's stand-in: sessions that were searched for to give its printed numbers."""
        return is_matched(self.basis)

    def by_game(self) -> list[tuple[Game, NDArray]]:
        """Each game that was played, with the positions of its groups."""
        codes, keys = pd.factorize(self.labels["game" if self.games else "a"].to_numpy(), sort=True)
        games = [self.games[key] if self.games else _usual_game(key, self.tie, self.loss) for key in keys]
        return [(game, np.flatnonzero(codes == k)) for k, game in enumerate(games)]

    @property
    def game(self) -> Game:
        """The one game that everybody played, as in a treatment."""
        (first, _), *others = self.by_game()
        if others:
            raise Unsupported(
                "These sessions played different games. Take them by treatment, or with `by_game`."
            )
        return first

    @property
    def treatment_columns(self) -> list[str]:
        """The labels that name a treatment, which start every table. `game` is one only if there are `games`."""
        return ["feedback", "a", *["game"] * bool(self.games)]

    @property
    def treatment(self) -> dict[str, Any]:
        """Those labels' values, for sessions of one treatment."""
        return self.labels[self.treatment_columns].iloc[0].to_dict()

    def screen(self, feedback: str) -> frozenset[str] | None:
        """Which of `SHOWN` players saw under this label, as stated or as is usual in the design; None if unknown."""
        usual = (
            USUAL_SCREENS.get(feedback.casefold())
            if self.design == "field"
            else frozenset({"payoff", "opponent"})
        )
        return self.shown.get(feedback, usual)

    def in_cycle_order(self, needed_for: str) -> "Study":
        """The same sessions with each game's actions renumbered so that k + 1 beats k (mod 3).

        Raises `Unsupported`, with `needed_for` as the subject of its sentence, if a game has no such cycle.
        """
        return self.reordered({name: played.require_cycle(needed_for) for name, played in self.games.items()})

    def reordered(self, cycles: Mapping[str, tuple[int, ...]]) -> "Study":
        """The same sessions with the three actions of each of `games` in a new order, as in `Game.reordered`."""
        if all(cycle == (0, 1, 2) for cycle in cycles.values()):
            return self
        positions = np.array([[*np.argsort(cycles[name]), MISSING] for name in self.labels["game"]], np.int8)
        pieces = []
        for groups, part in self.parts():
            choices, opponents = (
                None if each is None else positions[groups[:, None, None], each]
                for each in (part.choices, part.opponents)
            )
            pieces.append(Piece(groups, choices, opponents, part.blocks, part.response_ms))  # type: ignore[arg-type]
        games = {name: played.reordered(cycles[name]) for name, played in self.games.items()}
        return self._with_pieces(pieces, games=games)

    def to_frame(self, *, covariates: bool = False) -> pd.DataFrame:
        """The plain table: a row for each choice. Players are numbered from 1 in each session, and so are periods.

        A gap, or the step to a new block, takes one period's number. The `covariates` describe single people, and
        are added only on request.
        """
        sizes = pd.Series(
            self.per_group(lambda part: (part._seated * np.arange(1, part.shape[2] + 1)).max(axis=1))
        )
        sizes = sizes.groupby(self._populations).max()
        before = sizes.groupby(pd.Series(self.clusters).groupby(self._populations).first()).cumsum() - sizes
        names = {name: played.actions for name, played in self.games.items()} or {"": STRATEGIES}
        actions = pd.Index(dict.fromkeys(action for each in names.values() for action in each))
        codes = np.full((len(self.labels), MOST_ACTIONS + 1), MISSING, np.int8)
        for name, own in names.items():
            codes[(self.labels["game"] == name).to_numpy() if self.games else ..., : len(own)] = (
                actions.get_indexer(own)
            )
        frames, offsets = [], before.to_numpy()[self._populations]
        for groups, part in self.parts():
            cells = group, period, seat = np.nonzero(part.choices >= 0)
            columns = {"period": period + 1, "subject": offsets[groups[group]] + seat + 1}
            if part.blocks is not None:
                columns["block"] = part.blocks[group, period] + 1
            for column, each in {"choice": part.choices, "opponent_choice": part.opponents}.items():
                if each is not None:
                    columns[column] = pd.Categorical.from_codes(codes[groups[group], each[cells]], actions)
            if part.response_ms is not None:
                columns["response_ms"] = part.response_ms[cells]
            if covariates and self.covariates is not None:
                own = self._covariates_at(groups[group], seat).add_prefix(COVARIATE)
                columns |= {name: own[name].to_numpy() for name in own}
            frames.append(pd.DataFrame(columns, index=groups[group]))
        rows = pd.concat(frames).sort_index(kind="stable")
        labels, factors = self.labels, [name for name in self.labels if name.startswith(FACTOR)]
        if factors:  # reading the table joins them again
            labels = labels.assign(feedback=labels.get(f"{FACTOR}feedback", ""))
        shown = [
            "session",
            *["group"] * (len(sizes) > labels["session"].nunique()),
            "feedback",
            "game" if self.games else "a",
            *(name for name in factors if name != f"{FACTOR}feedback"),
        ]
        frame = pd.concat(
            [each.reset_index(drop=True) for each in (labels[shown].iloc[rows.index], rows)], axis=1
        )
        marks = {"simulated": self.basis == "stand-in", "built_to_match": self.built_to_match}
        return frame.assign(**{name: True for name, applies in marks.items() if applies})

    def _with_pieces(self, pieces: list["Piece"], **changes: Any) -> "Study":
        """The same study with other arrays, given as a piece for each of its `parts`."""
        return replace(self, **cut(pieces[0], ...), **changes)

    def _description(self) -> dict[str, Any]:
        return {
            each.name: getattr(self, each.name) for each in fields(Study) if each.name not in Piece._fields
        }

    def _of_rows(self, rows: NDArray) -> dict[str, Any]:
        labels = self.labels.iloc[rows].reset_index(drop=True)
        played = set(labels["game"]) if self.games else ()
        return {
            "labels": labels,
            "games": {name: each for name, each in self.games.items() if name in played},
        }

    @cached_property
    def states(self) -> NDArray:
        """(group, period, action) counts of those who chose, padded with 0 to the game with most actions."""
        return count_choices(self.choices, max((each.size for each in self.games.values()), default=3))

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `choices`."""
        return self.choices.shape

    @property
    def has_opponents(self) -> bool:
        return self.opponents is not None

    def parts(self) -> list[tuple[NDArray, "Study"]]:
        """Sets of groups of like shape, each with their positions in the study. Usually there is one."""
        return [(np.arange(len(self.labels)), self)]

    def per_group(self, measure: Callable[["Study"], NDArray]) -> NDArray:
        """The (group, ...) that `measure` makes of each part, in the study's order."""
        groups, values = zip(*((groups, measure(part)) for groups, part in self.parts()), strict=True)
        return values[0] if len(values) == 1 else np.concatenate(values)[np.argsort(np.concatenate(groups))]

    def per_player(self, measure: Callable[["Study"], NDArray]) -> NDArray:
        """The (group, player, ...) that `measure` makes of each part, as a row for each of `seats`."""
        return self._flat(measure, lambda part: part._seated)

    def per_period(self, measure: Callable[["Study"], NDArray]) -> NDArray:
        """The (group, period, ...) that `measure` makes of each part, as a row for each period played."""
        return self._flat(measure, lambda part: part.states.sum(axis=-1) > 0)

    def _flat(self, measure: Callable[["Study"], NDArray], wanted: Callable[["Study"], NDArray]) -> NDArray:
        masks = [(groups, part, wanted(part)) for groups, part in self.parts()]
        values = [measure(part)[mask] for _, part, mask in masks]
        if len(values) == 1:
            return values[0]
        owners = np.concatenate([groups.repeat(mask.sum(axis=1)) for groups, _, mask in masks])
        return np.concatenate(values)[np.argsort(owners, kind="stable")]

    @cached_property
    def _seated(self) -> NDArray:
        return self.choices.max(axis=1) >= 0

    @property
    def seats(self) -> tuple[NDArray, NDArray]:
        """The group of each player who chose, and her place in it."""
        places = self.per_player(lambda part: np.indices(part.shape[::2])[1])
        return np.arange(len(self.labels)).repeat(self.sizes), places

    @cached_property
    def _populations(self) -> NDArray:
        """A number for each row of `labels`, which the stages of one group share."""
        if "stage" not in self.labels:
            return np.arange(len(self.labels))
        return self.labels.groupby(["session", "group"], sort=False).ngroup().to_numpy()

    @cached_property
    def people(self) -> NDArray:
        """Who sits in each of `seats`, numbered from 0. Somebody who played several treatments has several."""
        group, place = self.seats
        return pd.factorize(self._populations[group] * self.shape[2] + place)[0]

    @property
    def headcount(self) -> int:
        """How many different people chose."""
        return int(self.people.max(initial=-1)) + 1

    def by_person(self, values: NDArray) -> NDArray:
        """The sums (person, ...) of `values` (seat, ...) over each person's treatments."""
        if self.headcount == len(values):
            return values
        sums = np.zeros((self.headcount, *values.shape[1:]), values.dtype)
        np.add.at(sums, self.people, values)
        return sums

    @property
    def person_sessions(self) -> NDArray:
        """Each person's session, numbered as in `clusters`."""
        return self.clusters.repeat(self.sizes)[np.unique(self.people, return_index=True)[1]]

    @property
    def player_numbers(self) -> NDArray:
        """Each person's number in her session, from 1 in the order of the labels in the files."""
        group, place = (each[np.unique(self.people, return_index=True)[1]] for each in self.seats)
        order = self._populations[group] * self.shape[2] + place
        if self.label_ranks is not None:
            keys = [*(self.labels[name].to_numpy()[group] for name in ("session", "group")), place]
            order = self.label_ranks.reindex(pd.MultiIndex.from_arrays(keys)).to_numpy()
        return pd.Series(order).groupby(self.person_sessions).rank(method="first").to_numpy(int)

    @property
    def seat_covariates(self) -> pd.DataFrame:
        """The `covariates` of the person in each of `seats`; no columns if there are none."""
        return self._covariates_at(*self.seats)

    def _covariates_at(self, group: NDArray, place: NDArray) -> pd.DataFrame:
        if self.covariates is None:
            return pd.DataFrame(index=range(len(group)))
        keys = [*(self.labels[name].to_numpy()[group] for name in ("session", "group")), place]
        return self.covariates.reindex(pd.MultiIndex.from_arrays(keys)).reset_index(drop=True)

    @property
    def has_times(self) -> bool:
        return self.parts()[0][1].response_ms is not None

    @property
    def played_states(self) -> NDArray:
        """(period, action): the states of all periods in which somebody chose, group after group."""
        return self.per_period(lambda part: part.states)

    @property
    def sizes(self) -> NDArray:
        """Players in each group."""
        return self.per_group(lambda part: part._seated.sum(axis=-1))

    @property
    def lengths(self) -> NDArray:
        """Periods in which somebody in the group chose."""
        return self.per_group(lambda part: part.states.any(axis=-1).sum(axis=-1))

    @property
    def totals(self) -> NDArray:
        """How often each strategy was chosen."""
        return self.per_group(lambda part: part.states.sum(axis=1)).sum(axis=0)

    @property
    def clusters(self) -> NDArray:
        """Each group's session, numbered from 0 in order of appearance."""
        return pd.factorize(self.labels["session"])[0]

    def select(self, groups: ArrayLike) -> "Study":
        """The groups picked by a mask or by positions."""
        rows = np.arange(len(self.labels))[np.asarray(groups)]
        return replace(self, **self._of_rows(rows), **cut(self, rows))

    def first_periods(self, periods: int) -> "Study":
        """Each group's first so many periods, empty ones included."""
        return replace(self, **cut(self, np.s_[:, :periods]))

    def between_periods(self, first: int = 1, last: int | None = None) -> "Study":
        """Periods `first` to `last`, counted from 1 in each group. The earlier ones stay as empty periods."""
        pieces = []
        for groups, part in self.first_periods(last or self.shape[1]).parts():
            early = (np.arange(part.shape[1]) < first - 1)[:, None]
            played = {name: getattr(part, name) for name in ("choices", "opponents")}
            blank = {
                name: np.where(early, np.int8(MISSING), cells)
                for name, cells in played.items()
                if cells is not None
            }
            pieces.append(Piece(groups, **cut(part, ...) | blank))
        window = self._with_pieces(pieces)
        if not window.lengths.any():
            raise InputError(
                f"Nobody chose in periods {first} to {last or 'the end'}: there are {self.shape[1]}."
            )
        return window.select(window.lengths > 0)

    def one_treatment(self, name: str = "") -> "Study":
        """The groups of the treatment with that name, such as "payoff, a = 2". By default, of the first."""
        parts = {treatment_name(**part.treatment): part for _, _, part in self.treatments()}
        if name and name not in parts:
            raise InputError(f"There is no treatment {name!r}. The treatments are: {'; '.join(parts)}.")
        return parts[name or next(iter(parts))]

    def treatments(self) -> Iterator[tuple[str, float, "Study"]]:
        """Each treatment's feedback label, win payoff and groups, sorted by label and then by payoff or game."""
        for (feedback, _), rows in sorted(
            self.labels.groupby(["feedback", "game" if self.games else "a"]).indices.items()
        ):
            yield str(feedback), float(self.labels["a"].iloc[rows[0]]), self.select(rows)

    def require_untuned(self) -> None:
        if self.built_to_match:
            raise Unsupported(
                "These sessions are simulated and were built to match the print of Hoffman et al. (2015). They are "
                "not the people's data, so no model is fitted to them and they get no test that the paper did not "
                "print. Use people's sessions, or some from `rpslab simulate`."
            )

    def require_groups(self) -> None:
        if self.design == "computer":
            raise Unsupported(
                "Each person played a computer, so there is no group whose state could be measured."
            )

    def require_outcomes(self) -> None:
        if not self.has_opponents:
            raise Unsupported(
                "Everyone played the whole group at once, so no period has a single win, tie or loss."
            )

    def require_opponents(self) -> NDArray[np.int8]:
        self.require_outcomes()
        assert self.opponents is not None
        return self.opponents


class Piece(NamedTuple):
    """Some groups' positions in a study, and their arrays, padded only to the longest and largest of them."""

    groups: NDArray
    choices: NDArray[np.int8]
    opponents: NDArray[np.int8] | None
    blocks: NDArray[np.int16] | None
    response_ms: NDArray[np.float32] | None = None


def cut(owner: Study | Piece, index: Any) -> dict[str, Any]:
    """The same part of each array that starts with the axes (group, period)."""
    arrays = {name: getattr(owner, name) for name in Piece._fields[1:]}
    return {name: None if cells is None else cells[index] for name, cells in arrays.items()}
