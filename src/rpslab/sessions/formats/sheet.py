"""What every reader gives: a header, and the means to fetch some of the columns under it."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rpslab.errors import InputError

MOST_ROWS = 20_000_000
#: Columns of text, and the row numbers that the user's own program shows for them.
Cells = tuple[list[pa.ChunkedArray], NDArray[np.integer]]


@dataclass(frozen=True)
class Sheet:
    """A whole table, or one `part` of a file: a worksheet, a z-Tree treatment or an oTree app.

    Only the columns that are asked for are fetched, so personal ones go no further than the reader.
    """

    file: str
    header: Sequence[str]
    fetch: Callable[[list[int]], Cells]
    part: str = ""
    #: Whether the file is not Unicode, and was read as Windows-1252 for want of a stated encoding.
    encoding_is_assumed: bool = False
    #: Where numbers have labels, as in Stata, `fetch` gives the labels and this the numbers.
    fetch_codes: Callable[[list[int]], Cells] | None = None
    #: In nested data, how many columns are the table's own. The others belong to the records around it.
    own_columns: int | None = None
    #: Our columns whose position follows from the layout, whatever their name. None is for one that it lacks.
    settled: Mapping[str, int | None] = field(default_factory=dict)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.header):
            positions.setdefault(plain_name(name), []).append(position)
        return positions

    def find(self, names: Iterable[str]) -> int | None:
        """The position of the first of `names` that is there, in any case unless the case decides."""
        for name in filter(None, names):
            similar = self._positions.get(plain_name(name), [])
            found = [position for position in similar if self.header[position].strip() == name] or similar
            if len(found) > 1:
                raise InputError(
                    f"{self.file}: columns {found[0] + 1} and {found[1] + 1} are both called `{name}`. "
                    "Rename one of them in a copy of the file."
                )
            if found:
                return found[0]
        return None

    def is_own(self, position: int) -> bool:
        return self.own_columns is None or position < self.own_columns


def plain_name(name: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", name).casefold().strip(' "').split())


def filled_rows(columns: Sequence[pa.ChunkedArray]) -> NDArray[np.bool_]:
    """Whether each row has anything but spaces in one of these columns."""
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").fill_null(False).to_numpy()
    return filled


def text_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    return [pa.chunked_array([[row[position] for row in rows]], pa.string()) for position in range(width)]
