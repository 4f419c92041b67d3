"""The account of how a study was read, which `rpslab check` and the report's first chapter give."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rpslab.errors import InputError
from rpslab.study import Study
from rpslab.words import counted

READ = "What was read"
CODED = "How choices were coded"
LEFT_OUT = "What was left out"
MISSING_CHOICES = "Missing choices"
WARNINGS = "Worth a second look"
NONE_MISSING = "No choice is missing"
FIXED_ORDER = (
    "Everyone who played several conditions met them in the same order, so a difference between those could "
    "also be one of practice or tiredness."
)


def cautions(study: Study) -> list[str]:
    """What every command that reads a study says: rows and people left out, missing choices, and warnings."""
    said = study.reading
    # Sentences on rows start with their number. The others are on columns, which change no result.
    rows = [f"Left out {sentence}" for sentence in said.get(LEFT_OUT, []) if sentence[0].isdigit()]
    missing = [sentence for sentence in said.get(MISSING_CHOICES, []) if sentence != f"{NONE_MISSING}."]
    return [*rows, *missing, *said.get(WARNINGS, [])]


class Reading:
    def __init__(self, study: str) -> None:
        #: The name of the study file or table, for messages.
        self.study = study
        self._said: dict[str, list[str]] = {
            heading: [] for heading in (READ, CODED, LEFT_OUT, MISSING_CHOICES, WARNINGS)
        }

    def say(self, heading: str, sentence: str, *, first: bool = False) -> None:
        self._said[heading].insert(0 if first else len(self._said[heading]), sentence)

    def leave_out(self, rows: pd.DataFrame, unwanted: ArrayLike, why: str) -> pd.DataFrame:
        """`why` continues a sentence that starts with the number of rows."""
        unwanted = np.asarray(unwanted)
        self.count_out(int(unwanted.sum()), len(rows), why)
        return rows[~unwanted] if unwanted.any() else rows

    def count_out(self, count: int, rows: int, why: str) -> None:
        """Say that `count` of so many `rows` are left out, and refuse if that is all of them."""
        if not count:
            return
        self.say(LEFT_OUT, f"{counted(count, 'row')} {why}")
        if count == rows:
            raise InputError(
                f"{self.study}: no choices remain to analyse. Left out were: {' '.join(self._said[LEFT_OUT])} "
                "Check that these are the right files, and that `choice` names the right column."
            )

    def sections(self) -> dict[str, list[str]]:
        said = self._said | {LEFT_OUT: self._said[LEFT_OUT] or ["Nothing."]}
        return {heading: sentences for heading, sentences in said.items() if sentences}
