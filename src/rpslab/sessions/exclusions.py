"""Leaving out the rows that a study file names under [[exclude]]."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.sessions import cells
from rpslab.sessions.per_file import file_finder
from rpslab.sessions.personal import any_identifies
from rpslab.sessions.reading import Reading
from rpslab.sessions.study_file import Exclusion, StudyFile
from rpslab.words import counted, did_you_mean, series


def without_exclusions(
    rows: pd.DataFrame, plan: StudyFile, reading: Reading, *, anonymous: bool
) -> pd.DataFrame:
    if not plan.exclude:
        return rows
    labels = cache(lambda name: _Labels(rows, name))
    excluded = [_excluded(rows, rule, number, labels, reading) for number, rule in enumerate(plan.exclude, 1)]
    gone, left = np.zeros(len(rows), bool), len(rows)
    for rule, at in zip(plan.exclude, excluded, strict=True):
        count, reason = int((~gone[at]).sum()), rule.reason.strip().removesuffix(".")
        reading.count_out(count, left, f"of {_described(rule, anonymous)}: {reason}.")
        gone[at], left = True, left - count
    if "payoff" in rows:
        # Those who remain were paid for meeting the excluded too, which their choices can no longer explain.
        has_populations = plan.groups != "pairs" and (rows["group"][gone] != "").all()
        meeting = cells.numbered(rows, "session", "block", "period", *["group"] * bool(has_populations))[0]
        rows = rows.assign(met_excluded=np.isin(meeting, meeting[gone]))
    return rows[~gone]


class _Labels:
    """Where each label of a column stands, so that a thousand exclusions need not each look at every row."""

    def __init__(self, rows: pd.DataFrame, name: str) -> None:
        column = rows[name] if name in rows else cells.constant("", rows)
        self.names, self.codes = column.cat.categories, column.cat.codes.to_numpy()
        self.rows = column.groupby(self.codes).indices
        self._find = file_finder(self.names) if name == "file" else lambda value: [value]

    def matching(self, value: str) -> list[int]:
        return [self.names.get_loc(name) for name in self._find(value) if name in self.names]


def _excluded(
    rows: pd.DataFrame, rule: Exclusion, number: int, labels_of: Callable[[str], _Labels], reading: Reading
) -> NDArray:
    """The positions of the rows that meet all of the rule's conditions."""
    at = None
    for name in ("file", "session", "group", "block", "subject"):
        if not (values := getattr(rule, name)):
            continue
        labels, named = labels_of(name), set()
        present = labels.rows if at is None else set(np.unique(labels.codes[at]).tolist())
        for value in values:
            hits = labels.matching(value)
            if not (found := [code for code in hits if code in present]):
                hint = did_you_mean(value, labels.names.delete(hits)) if name != "subject" else ""
                raise InputError(
                    f"{reading.study}: exclusion {number} names {name} {cells.quoted(value)}, which none of its "
                    f"rows has.{hint} Correct it, so that nothing stays in by mistake."
                )
            named.update(found)
        if at is None:
            at = np.concatenate([labels.rows[code] for code in named])
        else:
            at = at[np.isin(labels.codes[at], list(named))]
    at = np.arange(len(rows)) if at is None else at
    if rule.periods:
        period = cells.each(rows["period"].iloc[at], lambda values: pd.to_numeric(values, errors="coerce"))
        if not len(at := at[(period >= rule.periods[0]) & (period <= rule.periods[1])]):
            raise InputError(
                f"{reading.study}: exclusion {number} names periods that none of its rows has. Write "
                "periods = [first, last]."
            )
    return at


def _described(rule: Exclusion, anonymous: bool) -> str:
    """Subjects and files are counted and never named: either name could be a person's."""
    parts = ["periods {} to {}".format(*rule.periods)] if rule.periods else []
    for name in ("subject", "block", "group", "session", "file"):
        if values := getattr(rule, name):
            if name == "file":
                parts.append("excluded files")
            elif name == "subject" or anonymous or any_identifies(values):
                parts.append(counted(len(values), name))
            else:
                parts.append(f"{name}{'s' * (len(values) > 1)} {series(values)}")
    return " in ".join(parts)
