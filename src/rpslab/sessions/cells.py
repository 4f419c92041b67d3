"""Columns of text, and pointing at the row that is wrong.

Until they are arranged, rows are a DataFrame with our column names, the `source` and `row` that each came
from, and categorical text in between. Text is worked on once for each distinct value, never for each row.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rpslab.errors import InputError
from rpslab.sessions.arrange import number
from rpslab.words import counted

#: How spreadsheets, R, Stata, z-Tree, PsychoPy and jsPsych write "no value". A formula's #N/A is a failed look-up.
BLANKS = ("", "na", "n/a", "nan", "null", "none", "[]", "-", ".")
YES, NO = ("1", "true", "yes", "t", "y", "wahr", "vrai"), ("0", "false", "no", "f", "n", "falsch", "faux")
#: In a reshaped table, the column that says, as JSON, from which of their columns each of ours came.
ORIGIN = "origin"
#: What East Asian keyboards type for ASCII's characters.
NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}
WIDE, CONTROL = re.compile("[\uff01-\uff5e\u3000]"), re.compile("[\x00-\x1f\x7f]")
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0*")


def categorical(column: pa.ChunkedArray) -> pd.Series:
    """Without the differences that nobody sees: spaces, control characters and how accents are stored."""
    text = column.fill_null("").combine_chunks().dictionary_encode()
    values = _in_one_width(list(map(_tidied, text.dictionary.to_pylist())))
    return pd.Series(_coded(text.indices.to_numpy(), values))


def _tidied(text: str) -> str:
    return (
        text if text.isprintable() and text.isascii() else CONTROL.sub(" ", normalize("NFC", text))
    ).strip()


def _in_one_width(values: list[str]) -> list[str]:
    """A label that was typed both in full-width characters and without is one label."""
    if not WIDE.search("".join(values)):
        return values
    narrow = {value: value.translate(NARROW) for value in values}
    ways = Counter(narrow.values())
    return [narrow[value] if ways[narrow[value]] > 1 else value for value in values]


def _coded(positions: NDArray, values: ArrayLike) -> pd.Categorical:
    codes, labels = pd.factorize(pd.Index(values, dtype=str))
    return pd.Categorical.from_codes(codes[positions], labels)


def constant(text: str, rows: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [text]), rows.index)


def relabel(column: pd.Series, change: Callable[[pd.Index], ArrayLike]) -> pd.Series:
    return pd.Series(_coded(_positions(column), change(column.cat.categories)), column.index)


def each(column: pd.Series, compute: Callable[[pd.Index], ArrayLike]) -> NDArray:
    return np.asarray(compute(column.cat.categories))[_positions(column)]


def _positions(column: pd.Series) -> NDArray:
    return column.array.codes


def spelling(values: pd.Index) -> pd.Index:
    """One spelling for codes that mean the same: in any case, and 50.0 as 50."""
    return pd.Index(list(map(_spelt, values.tolist())), dtype=str)


def _spelt(text: str) -> str:
    text = normalize("NFKC", text).casefold()
    return whole[1] if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def spelled(texts: Iterable[str]) -> list[str]:
    """The `spelling` that each text would have as a cell."""
    return [_spelt(_tidied(text)) for text in texts]


def is_blank(column: pd.Series) -> NDArray[np.bool_]:
    return each(column, lambda values: spelling(values).isin(BLANKS))


def numbers(
    rows: pd.DataFrame, name: str, cure: str = "Correct it in a copy of the file."
) -> NDArray[np.float64]:
    """NaN where blank. A decimal comma is read, unless it could as well mark thousands."""
    column = rows[name]
    values = column.cat.categories.str.normalize("NFKC").str.casefold().str.replace("−", "-")
    unclear = np.asarray(values.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}"))
    if unclear.any() and not values[~unclear].str.fullmatch(r"-?\d+,\d+").any():
        refuse_any(
            rows,
            each(column, lambda _: unclear),
            lambda row: (
                f"`{name}` is {quoted(row[name])}, where the comma could mark decimals or thousands. "
                "Write a decimal point, and no thousands separator."
            ),
        )
    parsed = np.asarray(pd.to_numeric(values.str.replace(",", "."), errors="coerce"), dtype=float)
    refuse_any(
        rows,
        each(column, lambda _: ~np.isfinite(parsed) & ~values.isin(BLANKS)),
        lambda row: f"`{name}` is {quoted(row[name])}, which is not a number. {cure}",
    )
    return each(column, lambda _: parsed)


def flags(rows: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    """False where blank, or if there is no such column."""
    if name not in rows:
        return np.zeros(len(rows), bool)
    refuse_any(
        rows,
        ~each(rows[name], lambda values: spelling(values).isin(YES + NO + BLANKS)),
        lambda row: f"`{name}` is {quoted(row[name])}. It should be 1 or 0, or true or false.",
    )
    return each(rows[name], lambda values: spelling(values).isin(YES))


def numbered(rows: pd.DataFrame, *names: str) -> tuple[NDArray, NDArray]:
    """A number for each combination of values in the named columns, and the first row that has each."""
    columns = [rows[name] for name in names if name in rows]
    return number(*[_positions(c) if c.dtype == "category" else c.to_numpy() for c in columns])


def place(row: pd.Series, problem: str = "") -> str:
    """In a reshaped table, with the column of ours that the `problem` starts with, or else that of the choice."""
    origin = json.loads(row.get(ORIGIN) or "{}")
    about = re.match(r"`(\w+)`|the logged (payoff)", problem)
    column = origin.get(about[1] or about[2] if about else "choice")
    return f"{row['source']}, row {row['row']}" + (f", column {column}" if column else "")


def quoted(text: object) -> str:
    return f'"{text}"' if len(str(text)) <= 30 else f'"{str(text)[:27]}..."'


def refuse(row: pd.Series, problem: str) -> NoReturn:
    raise InputError(f"{place(row, problem)}: {problem}")


def refuse_any(rows: pd.DataFrame, wrong: ArrayLike, problem: Callable[[pd.Series], str]) -> None:
    wrong = np.asarray(wrong)
    if count := int(wrong.sum()):
        row = rows.iloc[int(wrong.argmax())]
        more = f" (and {counted(count - 1, 'more row')})" if count > 1 else ""
        said = problem(row)
        raise InputError(f"{place(row, said)}{more}: {said}")


def refuse_unlike(
    rows: pd.DataFrame, values: NDArray, like: NDArray, problem: Callable[[pd.Series, pd.Series], str]
) -> None:
    """Each row's value must equal that of the row at position `like`. `problem` is given both rows."""
    wrong = values != values[like]
    refuse_any(rows, wrong, lambda row: problem(row, rows.iloc[int(like[wrong.argmax()])]))
