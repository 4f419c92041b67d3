"""The range that a paper's other printed numbers predict for each of its numbers.

A number that breaks a proof is *impossible*. One outside a calibrated range is only *unexpected*.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from rpslab.errors import InputError
from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.batch import Batch, as_batch
from rpslab.papers.hoffman2015.design import TREATMENTS
from rpslab.papers.hoffman2015.invented import invent
from rpslab.papers.hoffman2015.proofs import SLACK, Proof, limits, means, outside, proofs
from rpslab.papers.hoffman2015.relations import relations
from rpslab.papers.hoffman2015.transcript import READINGS, Transcript, is_p_value, transcript
from rpslab.runtime.cache import cached
from rpslab.stats.surface import Surface, fit_surface

#: The share of honest numbers that lie in their ranges.
LEVEL = 0.99
FEWEST_STUDIES = 200


@dataclass(frozen=True)
class Calibration:
    #: The transcript whose cells and decimals the invented papers have.
    like: Transcript
    surfaces: dict[str, Surface]


class Range(NamedTuple):
    """For the value before rounding, with an entry for each paper; NaN where nothing is predicted."""

    low: NDArray
    high: NDArray
    follows_from: str
    #: The share of calibration cases whose clues are less remote than these. NaN for plain arithmetic.
    remoteness: NDArray


class Audit(NamedTuple):
    batch: Batch
    ranges: dict[str, Range]
    proofs: list[Proof]
    unexpected: dict[str, NDArray[np.bool_]]


def calibrate(studies: int, seed: int) -> Calibration:
    """Half of so many invented papers fit the relations. The others set the width of the ranges."""
    if studies < FEWEST_STUDIES:
        raise InputError(
            f"{studies} studies are too few to calibrate the ranges. Ask for {FEWEST_STUDIES} or more."
        )
    return _calibrate(transcript() | READINGS, studies, seed)


@cached
def _calibrate(like: Transcript, studies: int, seed: int) -> Calibration:
    numbers, papers = invent(studies, "family", like, np.random.default_rng([seed, 0]))
    cases = defaultdict(list)
    for id, kind, _, clues in relations(as_batch(papers, list(like)).value):
        cases[kind].append(np.column_stack([*clues, _to_scale(id, numbers[id].to_numpy())]))
    surfaces = {}
    for kind, cells in cases.items():
        fitted, held_back = (np.concatenate(half) for half in np.array_split(np.stack(cells, axis=1), 2))
        surfaces[kind] = fit_surface(fitted, held_back, LEVEL)
    return Calibration(like, surfaces)


def audit(papers: Sequence[Transcript], calibration: Calibration) -> Audit:
    batch = as_batch(papers, list(calibration.like))
    broken = [proof for proof in proofs(batch) if proof.broken.any()]
    # A number that a proof is about is no clue to the others, so that one slip counts once.
    clues = dict(batch.value)
    for proof in broken:
        clues[proof.id] = np.where(proof.broken, np.nan, clues[proof.id])
    ranges = dict(_calibrated(clues, calibration)) | dict(_exact(batch))
    unexpected = {id: outside(batch, id, each.low, each.high) for id, each in ranges.items()}
    return Audit(batch, ranges, broken, unexpected)


def predictions(cells: Transcript, calibration: Calibration) -> pd.DataFrame:
    """A row for each of a paper's numbers: `id, printed, value, low, high, follows_from, remoteness, finding, reason`.

    The `finding` is unreadable, impossible, unexpected, expected or no range. `low` and `high` are the least and the
    most that we would expect to see printed. For stars they, and `value`, count stars.
    """
    found, rows = audit([cells], calibration), []
    reasons = {proof.id: proof.reason for proof in reversed(found.proofs)}
    nothing = Range(np.array([np.nan]), np.array([np.nan]), "", np.array([np.nan]))
    for id in (id for id in calibration.like if id in cells):
        each = found.ranges.get(id, nothing)
        unreadable = found.batch.unreadable[id][0]
        low, high = _as_printed(
            id, each.low[0], each.high[0], (calibration.like if unreadable else cells)[id]
        )
        if unreadable:
            finding = "unreadable"
        elif id in reasons:
            finding = "impossible"
        elif np.isnan(low):
            finding = "no range"
        else:
            finding = "unexpected" if found.unexpected[id][0] else "expected"
        value = len(cells[id]) if id.endswith("-stars") else found.batch.value[id][0]
        rows.append(
            (
                id,
                cells[id],
                value,
                low,
                high,
                each.follows_from,
                each.remoteness[0],
                finding,
                reasons.get(id, ""),
            )
        )
    columns = ["id", "printed", "value", "low", "high", "follows_from", "remoteness", "finding", "reason"]
    return pd.DataFrame(rows, columns=columns)


def _as_printed(id: str, low: float, high: float, like: str) -> tuple[float, float]:
    """The ends of a range, rounded as the cell is. A range that rules nothing out is none."""
    if id.endswith("-stars"):
        low, high, least, most = _stars(high), _stars(low), 0.0, float(len(printed.STAR_LEVELS))
    else:
        decimals, (least, most) = len(like.partition(".")[2]), limits(id)
        low, high = round(low - SLACK, decimals) + 0.0, round(high + SLACK, decimals) + 0.0
    return (np.nan, np.nan) if low <= least < most <= high else (low, high)


def _calibrated(value: dict[str, NDArray], calibration: Calibration) -> Iterator[tuple[str, Range]]:
    for id, kind, follows_from, clues in relations(value):
        centre, spread, remoteness = calibration.surfaces[kind].predict(np.column_stack(clues))
        ends = [_from_scale(id, centre + side * spread) for side in (-1, 1)]
        low, high = np.clip(np.sort(ends, axis=0), *limits(id))
        yield id, Range(low, high, follows_from, remoteness)


def _exact(batch: Batch) -> Iterator[tuple[str, Range]]:
    for id, (_, low, high) in means(batch).items():
        yield id, Range(low, high, "the mean of its five sessions", np.full(low.shape, np.nan))
    for id, value in batch.value.items():
        least, most = limits(id)
        if least == most:
            same = np.full(value.shape, float(least))
            yield id, Range(same, same, "the design", same * np.nan)
        elif id.startswith("table-s2-1") and id.endswith("-n"):
            # Every treatment has all of its rows, whichever way period 1 is treated.
            others = [f"table-s2-1-{f}-{a:g}-n" for f, a in TREATMENTS]
            same = np.median([batch.value[other] for other in others if other != id], axis=0)
            yield id, Range(same, same, "the other treatments' sample sizes", same * np.nan)


def _to_scale(id: str, values: NDArray) -> NDArray:
    """A p-value is predicted as log(1 + |z|), on which its errors are of like size everywhere."""
    return np.log1p(-ndtri(np.clip(values, 1e-300, 1) / 2)) if is_p_value(id) else values


def _from_scale(id: str, values: NDArray) -> NDArray:
    return 2 * ndtr(-np.expm1(np.clip(values, 0, 10))) if is_p_value(id) else values


def _stars(p: float) -> float:
    return np.nan if np.isnan(p) else printed.count_stars(p)
