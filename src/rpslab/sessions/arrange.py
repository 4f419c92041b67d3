"""From one row per person and period to the arrays of a `Study`."""

import re
from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.game import MISSING
from rpslab.study import COVARIATE, FACTOR, Piece, Study
from rpslab.uneven import MOST_CELLS, study_of_pieces
from rpslab.words import counted

#: Padding of fewer cells than this costs less than keeping groups apart.
FREE_CELLS = 200_000
MOST_BLOCKS = 30_000


def arrange(rows: pd.DataFrame, **description: Any) -> Study:
    """The study whose choices are `rows`, in an order that does not depend on theirs.

    `session`, `group`, `subject` and the optional `block` are categorical, `period` is whole numbers, and
    `choice` and the optional `opponent_choice` are int8. A missing choice is the same as no row, so formats
    that differ only in that give the same arrays. `response_ms`, factors and covariates are optional too.
    """
    if (rows["choice"] == MISSING).any():
        rows = rows[rows["choice"] != MISSING]
    group, group_rows = number(ranks(rows["session"]), ranks(rows["group"]))
    person, person_rows = number(group, ranks(rows["subject"]))
    block = ranks(rows["block"]) if "block" in rows else np.zeros(len(rows), np.int8)
    period = rows["period"].to_numpy()
    meeting, meeting_rows = number(group, block, period)
    if block.any() and len((by_period := number(group, period))[1]) == len(meeting_rows):
        meeting, meeting_rows = by_period  # periods run on through the blocks, whose labels need not sort

    owner, block, period = group[meeting_rows], block[meeting_rows], period[meeting_rows]
    new_block = np.diff(block, prepend=block[0]) != 0
    gap = np.diff(period, prepend=period[0]) != 1
    seat = _restarting(np.arange(len(person_rows)), group[person_rows])
    block_in_group = _restarting(np.cumsum(new_block), owner)
    if block_in_group.max() >= MOST_BLOCKS:
        raise InputError(
            f"A group has more than the limit of {MOST_BLOCKS:,} blocks. Check the `block` column."
        )
    kinds: dict[str, type] = {"session": str, "group": str, "feedback": str, "a": float}
    kinds |= {"game": str} if description.get("games") else {}
    kinds |= {name: str for name in rows if name.startswith(FACTOR)}

    # From here on a row of the study is a stage: all that one group played under one treatment.
    stage, first = _stages(owner, rows.iloc[meeting_rows][list(kinds)[2:]])
    by_stage = np.argsort(stage, kind="stable")
    time = np.empty(len(stage), np.int32)
    time[by_stage] = _restarting(np.cumsum(1 + (new_block | gap)[by_stage]), stage[by_stage])
    lengths = time[by_stage[np.cumsum(np.bincount(stage)) - 1]].astype(np.int64) + 1
    sets = _like_shaped(lengths, np.bincount(group[person_rows])[owner[first]])
    labels = rows.iloc[meeting_rows[first]][list(kinds)].reset_index(drop=True).astype(kinds)
    if len(first) > len(group_rows):
        labels["stage"] = _restarting(np.arange(len(first)), owner[first]) + 1
        group = stage[meeting]

    def piece(groups: NDArray, shape: tuple[int, int, int]) -> Piece:
        place = np.full(len(labels), MISSING)
        place[groups] = np.arange(len(groups))
        own, met = (place[whose] >= 0 if len(sets) > 1 else slice(None) for whose in (group, stage))

        def spread(column: str, empty: np.generic) -> Any:
            if column not in rows:
                return None
            cells = np.full(shape, empty)
            cells[place[group[own]], time[meeting[own]], seat[person[own]]] = rows[column].to_numpy()[own]
            return cells

        blocks = np.full(shape[:2], MISSING, np.int16)
        blocks[place[stage[met]], time[met]] = block_in_group[met]
        choices, opponents = (spread(name, np.int8(MISSING)) for name in ("choice", "opponent_choice"))
        times = spread("response_ms", np.float32("nan"))
        return Piece(groups, choices, opponents, blocks if block_in_group.any() else None, times)

    return study_of_pieces(
        [piece(*each) for each in sets],
        labels=labels,
        covariates=_covariates(rows.iloc[person_rows], seat),
        label_ranks=_label_ranks(rows.iloc[person_rows], seat),
        **description,
    )


def _stages(owner: NDArray, treatments: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """For periods in order of group and play: each one's stage, and each stage's first period."""
    stage = pd.factorize(number(owner, *(pd.factorize(treatments[name])[0] for name in treatments))[0])[0]
    return number(stage)


def _covariates(people: pd.DataFrame, seat: NDArray) -> pd.DataFrame | None:
    if not (names := [name for name in people if name.startswith(COVARIATE)]):
        return None
    index = pd.MultiIndex.from_arrays([people["session"].astype(str), people["group"].astype(str), seat])
    return people[names].set_axis(index).rename(columns=lambda name: name.removeprefix(COVARIATE))


def _label_ranks(people: pd.DataFrame, seat: NDArray) -> pd.Series | None:
    """Only where a session's groups are mixed in the order of its labels, and no label serves in two of them."""
    order = pd.MultiIndex.from_arrays([ranks(people["session"]), ranks(people["subject"])])
    if order.is_monotonic_increasing or not order.is_unique:
        return None
    index = pd.MultiIndex.from_arrays([people["session"].astype(str), people["group"].astype(str), seat])
    return pd.Series(order.get_level_values(1), index)


def _like_shaped(lengths: NDArray, sizes: NDArray) -> list[tuple[NDArray, tuple[int, int, int]]]:
    """Sets of groups, each with the shape that holds it: one set, unless that would be mostly padding."""

    def shaped(groups: NDArray) -> tuple[NDArray, tuple[int, int, int]]:
        return groups, (len(groups), int(lengths[groups].max()), int(sizes[groups].max()))

    # Within a set, lengths differ by less than a factor of two, and so do sizes.
    kind, examples = number(np.frexp(lengths)[1], np.frexp(sizes)[1])
    sets = [shaped(np.flatnonzero(kind == each)) for each in range(len(examples))]
    cells, whole = sum(prod(shape) for _, shape in sets), shaped(np.arange(len(lengths)))
    if cells > MOST_CELLS:
        groups, periods, people = max((shape for _, shape in sets), key=prod)
        raise InputError(
            f"With {counted(groups, 'group')} of up to {periods:,} periods and {people:,} people, the study needs "
            f"more than the limit of {MOST_CELLS:,} cells. Check that a subject keeps one number in all periods."
        )
    return [whole] if prod(whole[1]) <= min(2 * cells + FREE_CELLS, MOST_CELLS) else sets


def natural_key(text: str) -> tuple[list, str]:
    """Sorts "s2" before "s10"."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if n % 2 else part for n, part in enumerate(parts)
    ], text


def naturally_sorted(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=natural_key)


def ranks(labels: pd.Series) -> NDArray:
    """Each row's place in the natural order of a categorical column."""
    texts, codes = labels.cat.categories.tolist(), labels.cat.codes.to_numpy()
    places = np.argsort(sorted(range(len(texts)), key=lambda at: natural_key(texts[at])))
    return np.append(places, -1).astype(codes.dtype)[codes]


def number(*keys: NDArray) -> tuple[NDArray, NDArray]:
    """Number the distinct combinations of integer `keys` in sorted order.

    Returns each row's number, and each number's first row.
    """
    size = len(keys[0])
    numbers, count = np.zeros(size, np.int64), 1
    for key in keys:
        lowest = int(key.min())
        base = int(key.max()) - lowest + 1
        if base == 1:
            continue
        if base > size:
            (key, base), lowest = _ranked(key.astype(np.int64) - lowest, base), 0
        if count > size:
            numbers, count = _ranked(numbers, count)
        numbers *= base
        numbers += key
        numbers -= lowest
        count *= base
    numbers, count = _ranked(numbers, count)
    first = np.full(count, size, np.int32)
    np.minimum.at(first, numbers, np.arange(size, dtype=np.int32))
    return numbers, first


def _ranked(values: NDArray, limit: int) -> tuple[NDArray[np.int64], int]:
    """Ranks without holes, of values below `limit`. Where it fits, a table of them is much faster than a sort."""
    if limit > 4 * len(values):
        codes, distinct = pd.factorize(values, sort=True)
        return codes, len(distinct)
    occurs = np.zeros(limit, bool)
    occurs[values] = True
    if occurs.all():
        return values, limit
    rank = np.cumsum(occurs) - 1
    return rank[values], int(rank[-1]) + 1


def _restarting(counter: NDArray, owner: NDArray) -> NDArray:
    """`counter` less its value at the start of each run of the sorted `owner`."""
    return (counter - counter[np.searchsorted(owner, owner)]).astype(np.int32)
