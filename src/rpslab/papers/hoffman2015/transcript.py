"""A *transcript*: the numbers of `numbers_of` as a paper prints them, by id. It may be an invented paper."""

from functools import cache
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.papers.hoffman2015 import printed
from rpslab.papers.hoffman2015.design import WIN_PAYOFFS
from rpslab.papers.hoffman2015.numbers import POOLED
from rpslab.papers.scorecard import half_last_digit

Transcript = dict[str, str]
#: How we read three cells that no sessions could give as they stand. The scorecard shows why.
READINGS = {
    "table-s1-frequency-2-4-likelihood": printed.DAMAGED_CELL_READING,
    "table-s4-2-payoff-2-r2": ".01",
    "table-s2-2-frequency-1.1-n": "5172",
}


def transcript() -> Transcript:
    """The paper's, with trailing zeros restored and without Table S1's stars, which follow from its cells."""
    cells = {}
    for row in printed.as_printed("table_s1").itertuples():
        for metric, decimals in printed.DECIMALS.items():
            text = getattr(row, metric).rstrip("*")
            cells[f"table-s1-{row.feedback}-{row.a:g}-{row.session}-{metric}"] = _padded(text, decimals)
    for row in printed.as_printed("figures_s1_s2").itertuples():
        cells[f"figure-{row.figure}-{row.feedback}-{row.a:g}"] = _padded(row.l1, printed.DECIMALS["l1"])
    for row in printed.as_printed("tables_s2_to_s4").itertuples():
        cell, estimate = f"table-{row.table}-{row.row}-{row.feedback}-{row.a:g}", row.estimate.rstrip("*")
        cells |= {
            f"{cell}-{row.term}": estimate,
            f"{cell}-{row.term}-stars": row.estimate.removeprefix(estimate),
        }
        cells |= {f"{cell}-n": row.n} | ({f"{cell}-r2": row.r2} if row.r2 else {})
    text = printed.text()["printed"]
    cells |= text[text.index.str.startswith((*POOLED, "earnings", "figure-s1-p", "figure-s2-p"))].to_dict()
    return cells | {
        f"figure-{each}-n-{a:g}": text[f"figure-{each}-n"] for each in ("s1", "s2") for a in WIN_PAYOFFS[1:]
    }


def transcribe(numbers: pd.DataFrame, like: Transcript) -> list[Transcript]:
    """Each row's numbers, rounded as their cells are in another transcript. What has no value is left out."""
    columns = [_as_cells(id, numbers[id].to_numpy(float), text) for id, text in like.items()]
    papers = [dict(zip(like, row, strict=True)) for row in zip(*columns, strict=True)]
    ids = list(like)
    for paper, column in np.argwhere(numbers[ids].isna()):
        del papers[paper][ids[column]]
    return papers


def _as_cells(id: str, values: NDArray, like: str) -> list[str]:
    if id.endswith("-stars"):
        return ["*" * count for count in printed.count_stars(values).tolist()]
    form = f".{len(like.partition('.')[2])}f"
    least = 0.0005 if is_p_value(id) else -inf
    return ["<.001" if value < least else format(value, form) for value in values.tolist()]


def is_p_value(id: str) -> bool:
    return id.endswith(("-stars", "-p")) or "-p-" in id


def ranges(cells: Transcript) -> pd.DataFrame:
    """For each id, the `low` and `high` of the values that would be printed so."""
    ends = [printed_range(text, id.endswith("-stars")) for id, text in cells.items()]
    return pd.DataFrame(ends, index=list(cells), columns=["low", "high"])


@cache
def printed_range(text: str, is_stars: bool) -> tuple[float, float]:
    """Stars give a range of p-values. Text that is no number rules nothing out."""
    if is_stars:
        return printed.STAR_LIMITS[len(text) + 1], printed.STAR_LIMITS[len(text)]
    if text.startswith("<"):
        return 0.0, float(text[1:])
    try:
        return float(text) - half_last_digit(text), float(text) + half_last_digit(text)
    except ValueError:
        return -inf, inf


def _padded(text: str, decimals: int) -> str:
    whole, _, fraction = text.partition(".")
    return f"{whole}.{fraction.ljust(decimals, '0')}"
