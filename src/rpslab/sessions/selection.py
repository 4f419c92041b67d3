"""Which rows count: those of the game, played by real participants, that the study does not exclude."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.sessions import cells
from rpslab.sessions.choices import is_choice
from rpslab.sessions.columns import ONLY
from rpslab.sessions.exclusions import without_exclusions
from rpslab.sessions.formats.formulas import NO_VALUE
from rpslab.sessions.formats.qualtrics import PREVIEW
from rpslab.sessions.personal import any_identifies, is_personal_column
from rpslab.sessions.reading import READ, Reading
from rpslab.sessions.study_file import StudyFile
from rpslab.words import counted

LARGEST_PERIOD = 2**53
#: Excel's errors, in English and German, and LibreOffice's.
FORMULA_ERROR = r"#(?:N/A|NV|NAME\?|GETTING_DATA|[A-Z]+(?:/0)?!)|Err:\d+"
MAY_HAVE_FAILED = re.compile(f"{FORMULA_ERROR}|{re.escape(NO_VALUE)}")


def select(rows: pd.DataFrame, plan: StudyFile, reading: Reading, *, anonymous: bool) -> pd.DataFrame:
    """The rows that count, with `period` as whole numbers."""
    for theirs, values in plan.only.items():
        flag_words = [
            word for value in values if isinstance(value, bool) for word in (cells.NO, cells.YES)[value]
        ]
        _refuse_failed_formulas(rows, [ONLY + theirs], plan)
        wanted = _is_one_of(rows[ONLY + theirs], [*map(str, values), *flag_words])
        labels = [rows[name].cat.categories for name in ("subject", *["session", "group"] * anonymous)]
        is_personal = is_personal_column(theirs) or any_identifies(values)
        is_personal |= any(
            each.isin([str(v) for v in values if not str(v).isdigit()]).any() for each in labels
        )
        listed = "among the values under [only]" if is_personal else " or ".join(map(str, values))
        rows = reading.leave_out(rows, ~wanted, f"in which {theirs} is not {listed}.")
    rows = reading.leave_out(rows, cells.flags(rows, "outside_trials"), "outside PsychoPy's loop of trials.")
    if not plan.keep_previews:
        previews = cells.flags(rows, PREVIEW)
        rows = reading.leave_out(
            rows, previews, "of Qualtrics' previews and tests (keep_previews = true keeps them)."
        )
    if plan.periods_in_row_order:
        sides = ["group"] * plan.subjects_within_groups + ["is_bot"] * bool(plan.columns.is_bot or plan.bots)
        person = cells.numbered(rows, "session", "subject", "block", *sides)[0]
        order = pd.Series(person, rows.index).groupby(person).cumcount() + 1
        rows = rows.assign(period=order.astype("category").cat.rename_categories(str))
        reading.say(READ, "Periods are each person's rows, in order.")
    # Exclusions see every row, so that one may name what would be left out anyway, and cure any bad row.
    rows = without_exclusions(rows, plan, reading, anonymous=anonymous)
    if "payoff" in rows:  # only a check on the choices, which can go without
        rows = rows.assign(payoff=cells.relabel(rows["payoff"], lambda v: v.where(v != NO_VALUE, "")))
    optional = ["response_ms", *(name for name in ("outcome", "is_bot") if not getattr(plan.columns, name))]
    _refuse_failed_formulas(rows, [n for n in rows.select_dtypes("category") if n not in optional], plan)
    if not plan.keep_demo_sessions and (demo := cells.flags(rows, "demo")).any():
        sessions = counted(rows["session"][demo].nunique(), "demo session")
        rows = reading.leave_out(rows, demo, f"of {sessions} (keep_demo_sessions = true keeps them).")
    if "visited" in rows:
        never_came = ~cells.flags(rows, "visited") & ~cells.is_blank(rows["visited"])
        rows = reading.leave_out(rows, never_came, "of participants who never opened their link.")
    return _with_periods(rows, plan, reading)


def _refuse_failed_formulas(rows: pd.DataFrame, names: list[str], plan: StudyFile) -> None:
    """A failed formula is no label, number or missing choice, unless [choices] gives its error a meaning."""
    for name in names:
        values = rows[name].cat.categories
        if not MAY_HAVE_FAILED.search("".join(values.tolist())):
            continue
        failed = values.str.fullmatch(FORMULA_ERROR)
        if name in ("choice", "opponent_choice"):
            failed &= ~values.str.casefold().isin([code.strip().casefold() for code in plan.choices])
        if not (failed := failed | (values == NO_VALUE)).any():
            continue

        def problem(row: pd.Series, name: str = name) -> str:
            column = f"`{name.removeprefix(ONLY)}`"
            if row[name] == NO_VALUE:
                return (
                    f"{column} is a formula with no stored value. Open the file in Excel or LibreOffice, "
                    "recalculate it and save it again."
                )
            meaning = ", or give it a meaning under [choices] in a study file" * name.endswith("choice")
            return f"{column} is {cells.quoted(row[name])}, a formula's error. Correct it in a copy{meaning}."

        cells.refuse_any(rows, failed[rows[name].cat.codes.to_numpy()], problem)


def _is_one_of(column: pd.Series, values: list[str]) -> NDArray[np.bool_]:
    return cells.each(
        column, lambda labels: cells.spelling(labels).isin(cells.spelling(pd.Index(values, dtype=str)))
    )


def _with_periods(rows: pd.DataFrame, plan: StudyFile, reading: Reading) -> pd.DataFrame:
    if (no_period := cells.is_blank(rows["period"])).any():
        cells.refuse_any(
            rows,
            no_period & is_choice(rows["choice"], plan),
            lambda _: (
                "there is a choice but no period. Fill it in, or, if this is not a trial of the game, say "
                "which rows are under [only] in a study file."
            ),
        )
        rows = reading.leave_out(rows, no_period, "with no period and no choice, such as instructions.")
    period = cells.numbers(
        rows,
        "period",
        "If this row holds units, totals or a second header, remove it from a copy of the file.",
    )
    cells.refuse_any(
        rows,
        (period != np.round(period)) | (np.abs(period) > LARGEST_PERIOD),
        lambda row: (
            f"`period` is {cells.quoted(row['period'])}. Periods should be whole numbers, in steps of 1."
        ),
    )
    rows = rows.assign(period=period.astype(np.int64))
    if plan.format == "ztree":
        rows = reading.leave_out(rows, period <= 0, "of practice periods, which z-Tree numbers 0 or less.")
    return rows
