"""A study as its players saw it, round by round, reduced to the distinct rounds that a model can tell apart.

A round without a choice or a payoff teaches a learner nothing. A model that looks back one round needs only
what it reads of that round; where that is missing, or there is a gap, it chooses as it did at the start.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from rpslab.analysis.fitting.likelihood import lagged
from rpslab.game import Game
from rpslab.models.record import Record
from rpslab.models.scoring import Histories, columns
from rpslab.study import Study


class Reduced(NamedTuple):
    histories: Histories
    #: The group and the seat of each player who chose.
    seats: tuple[NDArray, NDArray]
    #: (player, history): how often each occurs. None if every player has one history, her own.
    counts: sparse.csr_array | None

    def by_player(self, logs: NDArray) -> NDArray:
        """(..., player), from the log-likelihoods (..., history)."""
        if self.counts is None:
            return logs
        return (self.counts @ logs.reshape(-1, logs.shape[-1]).T).T.reshape(*logs.shape[:-1], -1)


def reduce_study(pieces: Sequence[tuple[NDArray, Game, Study]], record: Record) -> Reduced:
    """Each piece is some groups' positions in the study, their one game, and those groups."""
    tables: list[NDArray] = []
    rows, lengths, seats, counts = [], [], [], []
    for groups, game, piece in pieces:
        rounds = _Rounds(piece, game, record)
        made = rounds.made.transpose(0, 2, 1)
        each = made.sum(axis=-1)
        group, seat = np.nonzero(each)
        seats.append((groups[group], seat))
        now, first = rounds.numbers.transpose(0, 2, 1)[made], sum(map(len, tables))
        if record.remembers:
            tables.append(rounds.table)
            rows.append(now + first)
            lengths.append(each[each > 0])
            continue
        # A history of two rounds for each distinct pair: the one looked back on, which is not scored, and this.
        before = lagged(rounds.numbers).transpose(0, 2, 1)[made]
        looked_back = np.append(rounds.table, rounds.table[:1], axis=0)
        looked_back[:, 1 : 1 + game.size], looked_back[-1, 0] = 1, 0
        scoring = _numbered(*rounds.table[:, 1 : 1 + game.size].T)[0]
        before = np.where(looked_back[before, 0] > 0, before, len(rounds.table))
        pair, examples = _numbered(before, scoring[now])
        tables += [rounds.table, looked_back]
        rows.append(first + np.column_stack([before[examples] + len(rounds.table), now[examples]]).ravel())
        lengths.append(np.full(len(examples), 2))
        counts.append(
            sparse.csr_array((np.ones(len(pair)), (np.arange(len(seat)).repeat(each[each > 0]), pair)))
        )
    starts = np.append(0, np.concatenate(lengths).cumsum()).astype(np.int64)
    histories = Histories(np.concatenate(tables), np.concatenate(rows).astype(np.int32), starts)
    group, seat = map(np.concatenate, zip(*seats, strict=True))
    return Reduced(histories, (group, seat), sparse.csr_array(sparse.block_diag(counts)) if counts else None)


def rounds_by_mode(study: Study, game: Game, record: Record) -> tuple[NDArray, NDArray, NDArray]:
    """For a model of levels: a table with a third for each mode, each round's row (group, player, period) in the
    first third, and which modes are tied (group, period, mode). A round without a choice counts for nothing.
    """
    rounds = [_Rounds(study, game, record, mode) for mode in range(3)]
    table = np.concatenate([each.table for each in rounds])
    table[~table[:, 1:4].any(axis=1), :4] = 0, 1, 1, 1
    return table, rounds[0].numbers.transpose(0, 2, 1).astype(np.int32, order="C"), rounds[0].tied


class _Rounds:
    """`numbers` (group, period, player) gives each round's row in `table`.

    Levels count from one `mode` throughout or, without it, from each of the tied modes in equal parts.
    """

    def __init__(self, study: Study, game: Game, record: Record, mode: int | None = None) -> None:
        self.study, self.game, self.record, self.mode = study, game, record, mode
        self.states, self.made = study.states[..., : game.size], study.choices >= 0
        sees = record.sees
        of_the_period = [np.zeros(self.states.shape[:2], np.int8)]
        if "counts" in record.reads or (sees - {"chosen", "counts"} and study.opponents is None):
            of_the_period += list(np.moveaxis(self.states, -1, 0))
        if sees & {"earnings", "average"}:
            of_the_period += [*np.moveaxis(self.earnings, -1, 0), self.average]
        if record.levels and mode is None:
            of_the_period += list(np.moveaxis(self.tied, -1, 0))
        period = _numbered(*(key.ravel() for key in of_the_period))[0].reshape(*self.states.shape[:2], 1)
        kinds = (period * (game.size + 1) + study.choices + 1) * (game.size + 1)
        numbers, examples = _numbered(
            (kinds if study.opponents is None else kinds + study.opponents + 1).ravel()
        )
        self.numbers = numbers.reshape(study.shape)
        seen = self._seen(*np.unravel_index(examples, study.shape))
        self.table = np.column_stack(
            [seen[name].reshape(len(examples), -1)[:, k] for name, k in columns(record)]
        )

    @cached_property
    def payoffs(self) -> NDArray:
        return self.game.player_payoffs(self.study.choices, self.states, self.study.opponents)

    @cached_property
    def earnings(self) -> NDArray:
        earned = np.nan_to_num(self.payoffs)
        return np.stack(
            [(earned * (self.study.choices == k)).sum(axis=-1) for k in range(self.game.size)], axis=-1
        )

    @cached_property
    def average(self) -> NDArray:
        return self.earnings.sum(axis=-1) / np.maximum((~np.isnan(self.payoffs)).sum(axis=-1), 1)

    @cached_property
    def tied(self) -> NDArray:
        """Which actions were most played in the last period. With no last period, all three are tied."""
        last = lagged(self.states, fill=0)
        return last == last.max(axis=-1, keepdims=True)

    def _seen(self, group: NDArray, period: NDArray, player: NDArray) -> dict[str, NDArray]:
        study, game, record = self.study, self.game, self.record
        one_hot = np.eye(game.size + 1, game.size)
        chosen, counts = one_hot[study.choices[group, period, player]], self.states[group, period]
        met = counts - chosen if study.opponents is None else one_hot[study.opponents[group, period, player]]
        each = {
            "chosen": chosen,
            "met": met,
            "opponent": met,
            "counts": counts,
            "payoffs": met @ game.payoffs.T,
        }
        seen = {"payoff": (chosen * each["payoffs"]).sum(axis=-1), "matches": met.sum(axis=-1)}
        if record.sees & {"earnings", "average"}:
            each["earnings"], seen["average"] = self.earnings[group, period], self.average[group, period]
        if record.levels:
            modes = self.tied[group, period] if self.mode is None else one_hot[[self.mode]]
            modes = modes / modes.sum(axis=-1, keepdims=True)
            each = {
                name: sum(modes[:, [mode]] * np.roll(values, -mode, axis=1) for mode in range(3))
                for name, values in each.items()
            }
        chose, faced = chosen.any(axis=-1), met.any(axis=-1) | (study.opponents is None)
        if record.remembers or record.sees - {"chosen", "counts", "earnings", "average"}:
            teaches = chose & faced
        else:
            teaches = chose if "chosen" in record.sees else counts.any(axis=-1)
        fixed = {"matrix": game.payoffs.ravel()}
        if "equilibrium" in record.reads:
            fixed["equilibrium"] = game.equilibrium
        seen |= {name: np.broadcast_to(values, (len(group), len(values))) for name, values in fixed.items()}
        # Rounds that nobody chose in are never scored, and need not slow the others down.
        return (
            seen | each | {"scored": each["chosen"], "teaches": (teaches | (~chose & record.remembers)) * 1.0}
        )


def _numbered(*keys: NDArray) -> tuple[NDArray, NDArray]:
    """A number from 0 for each distinct combination of the keys, and a position at which each occurs."""

    def combined(numbers: NDArray, key: NDArray) -> NDArray:
        codes, distinct = pd.factorize(key)
        return pd.factorize(numbers * len(distinct) + codes)[0]

    numbers = reduce(combined, keys[1:], pd.factorize(keys[0])[0])
    examples = np.empty(numbers.max() + 1, np.intp)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples
