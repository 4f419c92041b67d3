"""Many transcripts as arrays, so that one line of arithmetic judges a number in thousands of papers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.papers.hoffman2015.transcript import Transcript, printed_range


@dataclass(frozen=True)
class Batch:
    """By id, arrays with an entry for each paper. They are NaN where a cell is absent or is no number."""

    #: The printed value, and the most that rounding can have moved it.
    value: dict[str, NDArray]
    half: dict[str, NDArray]
    #: Where a cell holds text that is no number.
    unreadable: dict[str, NDArray]

    def ends(self, id: str) -> tuple[NDArray, NDArray]:
        return self.value[id] - self.half[id], self.value[id] + self.half[id]


def as_batch(papers: Sequence[Transcript], ids: Sequence[str]) -> Batch:
    batch = Batch({}, {}, {})
    for id in ids:
        places, texts = pd.factorize(np.array([cells.get(id) for cells in papers], object))
        # An absent cell has the place -1.
        ends = [*(printed_range(text, id.endswith("-stars")) for text in texts), (np.nan, np.nan)]
        low, high = np.array(ends)[places].T
        batch.unreadable[id] = np.isinf(low)
        low = np.where(np.isinf(low), np.nan, low)
        batch.value[id], batch.half[id] = np.round((low + high) / 2, 12), (high - low) / 2
    return batch
