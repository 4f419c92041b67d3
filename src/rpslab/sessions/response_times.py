"""How long each choice took, in milliseconds."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.game import MISSING
from rpslab.sessions import cells
from rpslab.sessions.reading import READ, WARNINGS, Reading
from rpslab.sessions.study_file import StudyFile
from rpslab.words import counted

#: Times that are mostly outside these milliseconds are more likely in another unit than a person's speed.
PLAUSIBLE_MS = 30, 120_000
SHORTEST_MS, LONGEST_MS = 1, 86_400_000


def with_response_times(rows: pd.DataFrame, plan: StudyFile, reading: Reading) -> pd.DataFrame:
    """The rows with `response_ms` as numbers, NaN where unknown, or without it if no time is known."""
    if plan.columns.response_ms and plan.columns.response_seconds:
        raise InputError(
            f"{reading.study} names both `response_ms` and `response_seconds`. Keep one of the two."
        )
    column, scale = ("response_seconds", 1000) if "response_seconds" in rows else ("response_ms", 1)
    if column not in rows:
        return rows
    chose, without = (rows["choice"] != MISSING).to_numpy(), rows.drop(columns="response_ms", errors="ignore")
    times = np.full(len(rows), np.nan)
    try:
        if scale == 1:
            _refuse_thousands(rows[chose])
        times[chose] = scale * cells.numbers(
            rows[chose], column, f'Correct it in a copy, or write {column} = "" under [columns] to ignore it.'
        )
    except InputError:
        if getattr(plan.columns, column):
            raise
        # Nobody asked for this column, so it must not keep the choices from being analysed.
        reading.say(
            WARNINGS,
            "The column response_ms holds something other than plain numbers of milliseconds, and is not used. "
            "Name it among the columns of a study file to be told the row.",
        )
        return without
    mistaken = _in_another_unit(rows, times)
    known = ~mistaken & (times >= SHORTEST_MS) & (times <= LONGEST_MS)
    if mistaken.any():
        reading.say(
            WARNINGS,
            f"{counted(int(mistaken.sum()), 'response time is', 'response times are')} not used: most of that "
            f"person's times in the block are under {PLAUSIBLE_MS[0]} ms, or over {PLAUSIBLE_MS[1] // 1000} "
            "seconds, which suggests another unit. Among the columns of a study file, name it as response_ms or as "
            "response_seconds, whichever it holds. If the unit changes, convert those times in a copy of the file.",
        )
    if lacking := int((chose & ~known & ~mistaken).sum()):
        reading.say(
            READ, f"{counted(lacking, 'choice has', 'choices have')} no response time between 1 ms and a day."
        )
    if not known.any():
        return without
    reading.say(READ, f"The median response time is {np.median(times[known]):,.0f} ms.")
    return without.assign(response_ms=np.where(known, times, np.nan).astype(np.float32))


def _in_another_unit(rows: pd.DataFrame, times: NDArray) -> NDArray[np.bool_]:
    """The unit can change with the person, the block or the file, so each is judged by itself."""
    run, timed = cells.numbered(rows, "session", "subject", "block", "source")[0], times > 0
    quick, slow = (
        np.bincount(run, timed & odd) for odd in (times < PLAUSIBLE_MS[0], times > PLAUSIBLE_MS[1])
    )
    return timed & (2 * np.maximum(quick, slow) > np.bincount(run, timed))[run]


def _refuse_thousands(rows: pd.DataFrame) -> None:
    """1.400 is seconds or has a mark of thousands, unless the clock gives other times to such decimals."""

    def written_as(pattern: str) -> NDArray:
        return cells.each(
            rows["response_ms"], lambda values: values.str.normalize("NFKC").str.fullmatch(pattern)
        )

    unclear = written_as(r"[1-9]\d?[.,]\d{3}")
    if unclear.sum() >= written_as(r"\d{3,}[.,]\d{3,}").sum():
        cells.refuse_any(
            rows,
            unclear,
            lambda row: (
                f"`response_ms` is {cells.quoted(row['response_ms'])}, which is too few milliseconds for a choice. "
                "If the column holds seconds, name it as response_seconds under [columns]. Otherwise write it "
                "without a thousands separator, in a copy of the file."
            ),
        )
