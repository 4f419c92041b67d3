"""The audit's own record: how often it faults honest papers, and how many planted slips it catches."""

import re
from collections.abc import Callable
from itertools import product
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from rpslab.errors import InputError
from rpslab.papers.hoffman2015.invented import Players, invent
from rpslab.papers.hoffman2015.layout import layout, quantity_of
from rpslab.papers.hoffman2015.predictions import Audit, Calibration, audit
from rpslab.papers.hoffman2015.transcript import Transcript
from rpslab.runtime.cache import cached

#: From a paper, the ids of one place and a generator: the cells as miscopied, or none if the place offers no such slip.
Slip = Callable[[Transcript, list[str], np.random.Generator], Transcript]


class Record(NamedTuple):
    #: A row for each honest paper: its `players`, whether it is `accused` by a proof, and how many of its numbers are
    #: `calibrated`, having such a range, and `unexpected`.
    honest: pd.DataFrame
    #: `slip, place, planted, proved, caught`: those that break a proof, and those that either do so or move a
    #: miscopied number out of its range.
    slips: pd.DataFrame


def _digit(last: bool) -> Slip:
    def slip(cells: Transcript, ids: list[str], random: np.random.Generator) -> Transcript:
        for k in random.permutation(len(ids)):
            # The paper prints no zero before a decimal point.
            text = re.sub(r"(?<!\d)0\.", ".", cells[ids[k]])
            digits = [spot for spot, letter in enumerate(text) if letter.isdigit()]
            if spots := digits[-1:] if last else digits[:-1]:
                spot = spots[random.integers(len(spots))]
                other = (int(text[spot]) + random.integers(1, 10)) % 10
                return {ids[k]: f"{text[:spot]}{other}{text[spot + 1 :]}"}
        return {}

    return slip


def _lost_sign(cells: Transcript, ids: list[str], random: np.random.Generator) -> Transcript:
    negative = [id for id in ids if cells[id].startswith("-") and float(cells[id])]
    return {negative[k]: cells[negative[k]][1:] for k in random.permutation(len(negative))[:1]}


def _swap(cells: Transcript, ids: list[str], random: np.random.Generator) -> Transcript:
    """Two cells of one quantity, such as two L2s, that differ. Unlike ones would be too easy."""
    order = [ids[k] for k in random.permutation(len(ids)) if not ids[k].endswith("-stars")]
    for first, second in product(order, order[::-1]):
        if cells[first] != cells[second] and quantity_of(first) == quantity_of(second):
            return {first: cells[second], second: cells[first]}
    return {}


def _star(cells: Transcript, ids: list[str], random: np.random.Generator) -> Transcript:
    stars = [id for id in ids if id.endswith("-stars")]
    picked = [stars[k] for k in random.permutation(len(stars))[:1]]
    return {id: "*" * ((len(cells[id]) + int(random.integers(1, 4))) % 4) for id in picked}


SLIPS: dict[str, Slip] = {
    "last digit changed": _digit(last=True),
    "other digit changed": _digit(last=False),
    "sign lost": _lost_sign,
    "two cells swapped": _swap,
    "stars changed": _star,
}


@cached
def measure(calibration: Calibration, studies: int, planted: int, seed: int) -> Record:
    """Audit so many fresh `studies` of each kind of players, then so many `planted` slips of each kind in each place.

    Slips go, one to a paper, into those that the family played.
    """
    if min(studies, planted) < 1:
        raise InputError("Measuring the audit takes at least one study and one planted slip.")
    honest, papers = [], {}
    for stream, players in enumerate(get_args(Players), 1):
        papers[players] = invent(
            studies, players, calibration.like, np.random.default_rng([seed, stream])
        ).papers
        found = audit(papers[players], calibration)
        counts = {
            "accused": _accused(found, studies),
            "calibrated": sum(np.isfinite(each.low + each.remoteness) for each in found.ranges.values()),
            "unexpected": sum(found.unexpected.values()),
        }
        honest.append(pd.DataFrame({"players": players, **counts}))
    slips = _plant(papers["family"], calibration, planted, np.random.default_rng([seed, len(papers) + 1]))
    return Record(pd.concat(honest, ignore_index=True), slips)


def _accused(found: Audit, papers: int) -> np.ndarray:
    return sum((proof.broken for proof in found.proofs), np.zeros(papers, bool))


def _plant(
    papers: list[Transcript], calibration: Calibration, planted: int, random: np.random.Generator
) -> pd.DataFrame:
    labels, changes, miscopied = [], [], []
    places = layout(calibration.like).groupby("place", sort=False)["id"].agg(list)
    for (name, slip), (place, ids) in product(SLIPS.items(), places.items()):
        for k in random.integers(len(papers), size=planted):
            if change := slip(papers[k], [id for id in ids if id in papers[k]], random):
                labels.append((name, place))
                changes.append((k, change))
                miscopied.append(papers[k] | change)
    before, after = audit(papers, calibration), audit(miscopied, calibration)
    moved_out = [
        any(after.unexpected[id][now] and not before.unexpected[id][k] for id in change if id in after.ranges)
        for now, (k, change) in enumerate(changes)
    ]
    proved = _accused(after, len(miscopied))
    table = pd.DataFrame(labels, columns=["slip", "place"]).assign(
        planted=1, proved=proved, caught=proved | moved_out
    )
    return table.groupby(["slip", "place"], sort=False).sum().reset_index()
