"""Invented papers: studies of the paper's design that models played, printed as the paper prints its own."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.models.simulate import simulate_choices
from rpslab.papers.hoffman2015.design import SESSIONS, TREATMENTS
from rpslab.papers.hoffman2015.family import random_rule
from rpslab.papers.hoffman2015.numbers import distances_of, numbers_of
from rpslab.papers.hoffman2015.transcript import Transcript, transcribe
from rpslab.states import count_choices

#: Who plays. The calibration sees only the first. The last is every model, however far its groups stray.
Players = Literal["family", "held-out", "unrestricted"]
HELD_OUT = ("ewa", "wright-fisher")
#: Half way from the centre to a corner, in L1. Groups that sit in a corner say little about groups that wander.
FURTHEST = 4.0
STUDIES_AT_ONCE = 100


class Invented(NamedTuple):
    #: (study, id), before rounding.
    numbers: pd.DataFrame
    papers: list[Transcript]


def invent(studies: int, players: Players, like: Transcript, random: np.random.Generator) -> Invented:
    parts = []
    for done in range(0, studies, STUDIES_AT_ONCE):
        size = min(STUDIES_AT_ONCE, studies - done)
        choices = np.stack([_treatments(size, a, players, random) for _, a in TREATMENTS], axis=1)
        parts.append(pd.DataFrame(numbers_of(choices), dtype=float)[list(like)])
    numbers = pd.concat(parts, ignore_index=True)
    return Invented(numbers, transcribe(numbers, like))


def _treatments(size: int, a: float, players: Players, random: np.random.Generator) -> NDArray:
    """(study, session, period, player). Each treatment has its own setting, and half trade some of their sessions."""
    choices = np.stack([_sessions(a, players, random) for _ in range(size)])
    share = np.maximum(0, random.uniform(-1, 1, (size, 1)))
    traded = random.random((size, SESSIONS)) < share
    choices[traded] = random.permutation(choices[traded])
    return choices


def _sessions(a: float, players: Players, random: np.random.Generator) -> NDArray:
    while True:
        setting, values = random_rule(a, random)
        if players != "unrestricted" and (setting.model in HELD_OUT) != (players == "held-out"):
            continue
        choices = simulate_choices(setting.replace(**values), SESSIONS, int(random.integers(2**32)))
        if players == "unrestricted" or distances_of(count_choices(choices)).mean(axis=-1).max() < FURTHEST:
            return choices
