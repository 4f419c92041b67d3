"""The search's stages, each of which anneals in passes and asks the ordinary estimators after every pass."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.papers.hoffman2015.design import PERIODS, PLAYERS, SESSIONS, TREATMENTS
from rpslab.papers.hoffman2015.numbers import numbers_of
from rpslab.papers.hoffman2015.search.aims import ALL, aims_for, count_blocks, regression_blocks, unordered
from rpslab.papers.hoffman2015.search.annealing import EXCHANGE, REARRANGE, SWITCH, anneal
from rpslab.papers.hoffman2015.search.approximations import MEAN, Block, Blocks, approximate, on_scale, packed
from rpslab.papers.hoffman2015.search.starting_play import nearest_play
from rpslab.papers.hoffman2015.search.sums import SAME, Tables, numbered, sums_of, tables_for
from rpslab.papers.hoffman2015.transcript import Transcript, ranges
from rpslab.runtime.cache import cached
from rpslab.states import count_choices

SHAPE = (*ALL.shape, PERIODS, PLAYERS)
ROUGH_PASSES, MOST_PASSES, TRIES_A_PASS = 3, 120, 100_000
#: The temperatures of a pass, and the price of each choice that differs from the models' play.
HOTTEST, COLDEST, PRICE = 0.5, 0.1, 0.5
#: The search aims this part of a range inside each end, so that the approximations' errors seldom matter.
MARGIN = 0.1
#: What stands for the width of a range with one end, such as that of three stars, in units of |z|.
OPEN_WIDTH = 0.2
#: A number that is still missed after a pass weighs so many times more in the next.
INSISTENCE = 1.4
TRIAL_CHANGES = 12
#: The tables that the counts decide.
BY_COUNTS = ("s1", "s3", "s4")


class Found(NamedTuple):
    #: (treatment, session, period, player), as found and as the models played them.
    choices: NDArray[np.int8]
    start: NDArray[np.int8]
    #: The ids that the ordinary estimators do not give as printed.
    missed: list[str]


@cached
def search(cells: Transcript, seed: int) -> Found:
    """One thread does all of it, so the same seed gives the same sessions on any number of workers."""
    random, printed = np.random.default_rng(seed), ranges(cells)
    start = nearest_play(printed.mean(axis=1), random)
    tables = tables_for([a for _, a in TREATMENTS for _ in range(SESSIONS)])
    stages, counts = _Stages(aims_for(printed), start, tables, random), list(count_blocks())
    choices = stages.meet(start, counts, SWITCH, ROUGH_PASSES, BY_COUNTS)
    choices = stages.meet(choices, unordered(counts), SWITCH, MOST_PASSES, ())
    choices = stages.meet(choices, counts, REARRANGE, MOST_PASSES, BY_COUNTS)
    choices = stages.meet(choices, list(regression_blocks("s2")), EXCHANGE, MOST_PASSES, ("s2",))
    found = pd.Series(numbers_of(choices.reshape(SHAPE)), dtype=float)[printed.index]
    missed = printed.index[~found.between(printed["low"], printed["high"])]
    return Found(choices.reshape(SHAPE), start.reshape(SHAPE), list(missed))


@dataclass(frozen=True)
class _Stages:
    aims: pd.DataFrame
    #: (session, period, player), like all choices here.
    start: NDArray
    tables: Tables
    random: np.random.Generator

    def meet(
        self, choices: NDArray, blocks: list[Block], kind: int, passes: int, checked: tuple[str, ...]
    ) -> NDArray:
        """Changes of one kind, until the blocks' numbers are met. If the passes run out, the best pass counts.

        The estimators of the `checked` tables correct the approximations. The sums give the other numbers exactly.
        """
        places = {
            id: (b, k)
            for b, block in enumerate(blocks)
            for k, id in enumerate(block.ids)
            if id in self.aims.index
        }
        if not places:
            return choices
        spots = tuple(np.transpose(list(places.values())))
        low, high = np.sort([on_scale(id, self.aims.loc[id].to_numpy(float)) for id in places]).T
        width = np.where(np.isfinite(high - low), high - low, OPEN_WIDTH)
        inset = np.where([blocks[b].kind == MEAN for b in spots[0]], SAME, MARGIN * width)
        bounded, insistence = packed(blocks, ALL.size), np.ones(len(places))
        origins, heat = (numbered(self.start), self.start), (HOTTEST, COLDEST, PRICE, kind)
        states, best, fewest = numbered(choices), choices, np.inf
        for _ in range(passes + 1):
            choices = choices.copy() if kind == EXCHANGE else self._choices_for(states)
            sums = sums_of(self.tables, choices)
            numbers = numbers_of(choices.reshape(SHAPE), checked) if checked else {}
            quick = dict(zip(places, approximate(sums, bounded)[spots], strict=True))
            exact = np.array([on_scale(id, numbers[id]) if id in numbers else quick[id] for id in places])
            missed = ~((low < exact) & (exact < high))
            if missed.sum() < fewest:
                best, fewest = choices.copy(), missed.sum()
            if not missed.any():
                break
            error = np.nan_to_num(exact - list(quick.values()), posinf=0, neginf=0)
            insistence = np.where(
                missed, insistence * INSISTENCE, np.maximum(1, insistence / INSISTENCE**0.25)
            )
            bounded.low[spots], bounded.high[spots] = low + inset - error, high - inset - error
            bounded.weight[spots] = insistence / self._steps(choices, bounded, kind)[spots]
            draws = self.random.random((TRIES_A_PASS, 5))
            anneal((sums, states, choices), origins, self.tables, bounded, draws, heat)
        return best

    def _steps(self, choices: NDArray, blocks: Blocks, kind: int) -> NDArray:
        """(block, value): how far a typical change moves each number, which puts their misses on one scale."""
        here, squares = approximate(sums_of(self.tables, choices), blocks), np.zeros(blocks.low.shape)
        sessions = ALL.ravel()
        for _ in range(TRIAL_CHANGES):
            changed, t = choices.copy(), self.random.integers(PERIODS, size=ALL.size)
            if kind == EXCHANGE:
                changed[sessions, t, :2] = changed[sessions, t, 1::-1]
            else:
                changed[sessions, t, 0] = (changed[sessions, t, 0] + self.random.integers(1, 3, ALL.size)) % 3
            squares += (approximate(sums_of(self.tables, changed), blocks) - here) ** 2
        return np.maximum(np.sqrt(squares / TRIAL_CHANGES / blocks.recipes[:, 3:]), SAME)

    def _choices_for(self, states: NDArray) -> NDArray:
        """The start, with the fewest players switched, picked at random, that give these states."""
        choices = self.start.reshape(-1, PLAYERS).copy()
        excess = (count_choices(self.start) - self.tables.counts[states]).reshape(-1, 3)
        lots = self.random.random(choices.shape)
        while len(rows := np.flatnonzero(excess.any(axis=1))):
            source, target = excess[rows].argmax(axis=1), excess[rows].argmin(axis=1)
            choices[rows, (lots[rows] + (choices[rows] == source[:, None])).argmax(axis=1)] = target
            excess[rows, source] -= 1
            excess[rows, target] += 1
        return choices.reshape(self.start.shape)
