"""From a study's files to one table of text under our column names."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rpslab.errors import InputError
from rpslab.sessions import cells
from rpslab.sessions.arrange import naturally_sorted
from rpslab.sessions.columns import (
    CONFIG,
    ONLY,
    OTHER_NAMES,
    PLAIN_TABLE,
    SETTINGS,
    find_columns,
    format_of,
    no_column,
    open_sheets,
    their_names,
)
from rpslab.sessions.formats import psychopy
from rpslab.sessions.formats.sheet import MOST_ROWS, Sheet, filled_rows
from rpslab.sessions.layouts.bot_rows import of_people
from rpslab.sessions.locate import MOST_BYTES
from rpslab.sessions.own_experiment import refuse_last_period_only
from rpslab.sessions.per_file import settings_by_file
from rpslab.sessions.personal import PERSONAL, any_identifies, labels_identify
from rpslab.sessions.reading import LEFT_OUT, READ, WARNINGS, Reading
from rpslab.sessions.study_file import FileSettings, StudyFile
from rpslab.study import COVARIATE, FACTOR
from rpslab.words import counted, series

#: For each format, its name and the key that picks a part of a file.
FORMATS = {
    "table": ("table", "sheet"),
    "ztree": ("z-Tree file", "treatment"),
    "otree": ("oTree export", "app"),
}
#: Columns that tell rows apart, so that two numbers must not become one label.
KEYS = ("session", "group", "population", "block", "subject", "period")


class Gathered(NamedTuple):
    rows: pd.DataFrame
    #: Whether sessions and groups are to be numbered.
    anonymous: bool
    #: Whether the names of the files could identify people.
    personal_files: bool


def gather(files: dict[str, Path], plan: StudyFile, reading: Reading, *, plain: bool) -> Gathered:
    """The rows of all files, and which of their names to keep back.

    `plain` is for a table that came without a study file, which must have all the columns of one.
    """
    if (size := sum(path.stat().st_size for path in files.values())) > MOST_BYTES:
        raise _too_large(reading, f"{size:,} bytes", MOST_BYTES)
    settings = settings_by_file(list(files), plan, reading)
    session_names = _session_names(list(files))
    tables: list[pa.Table] = []
    sources: dict[str, str] = {}
    used: list[tuple[Sheet, dict[str, int]]] = []
    count = 0
    for name in naturally_sorted(files):
        sheets = open_sheets(files[name], name, plan)
        refuse_last_period_only(sheets, plan)
        chosen = _game_sheets(sheets, plan, settings[name], files[name])
        for order, sheet in enumerate(chosen, start=1):
            positions = find_columns(sheet, plan, set(PLAIN_TABLE) if plain else _required(plan))
            positions = _with_marked_columns(sheet, positions)
            is_worksheet = plan.format == "table" and len(sheets) > 1
            source = f"{name}, sheet {sheet.part}" if is_worksheet else name
            own_session = session_names[name] + (f" {sheet.part}" if len(chosen) > 1 else "")
            sources.setdefault(source, name)
            implied = {"session": own_session, "subject": source}
            if plan.format != "table" and len(chosen) > 1:
                implied["block"] = str(order)
            constants = {ours: text for ours, text in implied.items() if ours not in positions}
            constants |= {"app": sheet.part} if plan.format == "otree" else {}
            constants |= {"session": session} if (session := settings[name].session or plan.session) else {}
            tables.append(_fetch(sheet, positions, constants, len(sources) - 1, plan))
            used.append((sheet, positions))
            count += len(tables[-1])
        if count > MOST_ROWS:
            raise _too_large(reading, f"over {count:,} rows", MOST_ROWS)
    for ours in ("a", "game", "feedback"):
        if getattr(plan.columns, ours) and not any(ours in positions for _, positions in used):
            raise no_column(used[0][0], plan, [ours])
    stated = {name for each in plan.treatments for name in each.levels or {}}
    for ours, theirs in their_names(plan).items():
        is_needed = ours.startswith((FACTOR, COVARIATE)) and ours.removeprefix(FACTOR) not in stated
        if is_needed and all(sheet.find(theirs) is None for sheet, _ in used):
            raise no_column(used[0][0], plan, [ours])

    if plan.format == "otree":
        _keep_only_settings(tables, used)

    table = pa.concat_tables(tables, promote_options="default")
    del tables
    rows = pd.DataFrame({name: cells.categorical(table[name]) for name in table.column_names[3:]})
    rows["source"] = pd.Categorical.from_codes(table["source"].to_numpy(), list(sources))
    rows["row"] = table["row"].to_numpy()
    rows["file"] = cells.relabel(rows["source"], lambda _: list(sources.values()))
    rows = rows.assign(
        **{ours: cells.constant("", rows) for ours in ("group", "a", "game", "feedback") if ours not in rows}
    )
    if not (filled := table["filled"].to_numpy()).all():
        rows = rows[filled]
    for ours in {"subject", "group", "population", "block"} & set(rows):
        rows[ours] = cells.relabel(
            rows[ours], lambda values: values.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
        )

    people = of_people(rows, plan)
    one_person_each = len(cells.numbered(people, "source", "subject")[1]) == len(sources)
    sheet, positions = used[0]
    columns = {ours: sheet.header[position] for ours, position in positions.items()}
    named_by_study = bool(plan.session or settings[sheet.file].session)
    anonymous = plan.anonymous
    if anonymous is None:
        named_after_people = one_person_each and "session" not in columns and not named_by_study
        by_program = plan.format != "table" and not plan.columns.session
        anonymous = named_after_people or labels_identify(people, columns, named_by_program=by_program)
    personal_files = one_person_each or any_identifies(sources, rows["subject"].cat.categories)
    _describe(used, len(rows), plan, reading, name_files=not (anonymous or personal_files))
    return Gathered(rows, anonymous, personal_files)


def _keep_only_settings(tables: list[pa.Table], used: list[tuple[Sheet, dict[str, int]]]) -> None:
    """Once one export has a session's setting, a field of that name in an export without it is something else."""
    for ours in SETTINGS:
        is_setting = {
            n: sheet.header[positions[ours]].lower().startswith(CONFIG)
            for n, (sheet, positions) in enumerate(used)
            if ours in positions
        }
        for n in [n for n in is_setting if not is_setting[n] and any(is_setting.values())]:
            tables[n] = tables[n].drop_columns(ours)
            del used[n][1][ours]


def _required(plan: StudyFile) -> set[str]:
    # oTree's per-app exports lack the session's settings, which another export may have.
    stated = {ours for ours, theirs in plan.columns if theirs} - {"a", "game", "feedback"}
    of_format = {"session", "subject"} if plan.format != "table" else set()
    return {"choice", "period"} | stated | of_format | {ONLY + theirs for theirs in plan.only}


def _with_marked_columns(sheet: Sheet, positions: dict[str, int]) -> dict[str, int]:
    """Adds columns headed as factors or covariates, and drops a factor that is read as the treatment anyway."""
    parts = [name.partition(":") for name in sheet.header]
    marked = {
        mark + name.strip(): at
        for at, (kind, _, name) in enumerate(parts)
        if name.strip() and (mark := f"{kind.strip().casefold()}: ") in (FACTOR, COVARIATE)
    }
    taken = {positions.get(ours) for ours in ("a", "game", "feedback")}
    return {ours: at for ours, at in marked.items() if at not in positions.values()} | {
        ours: at for ours, at in positions.items() if not (ours.startswith(FACTOR) and at in taken)
    }


def _session_names(names: list[str]) -> dict[str, str]:
    """What to call the session of a file that has no such column: as little of its path as is distinct."""
    for shorten in (lambda path: path.stem, lambda path: str(path.with_suffix(""))):
        short = {name: shorten(PurePosixPath(name)) for name in names}
        if len(set(short.values())) == len(names):
            return short
    return {name: name for name in names}


def _game_sheets(sheets: list[Sheet], plan: StudyFile, settings: FileSettings, path: Path) -> list[Sheet]:
    """The parts of a file that the study file picks, or else the only one with a choice in it."""
    key = FORMATS[plan.format][1]
    parts = {sheet.part.casefold(): sheet for sheet in sheets}
    if "" not in parts and (picked := settings.treatment or getattr(plan, key)):
        for part in picked:
            if part.casefold() not in parts:
                raise InputError(
                    f"{sheets[0].file} has no {key} {part}; it has {series(sheet.part for sheet in sheets)}. "
                    f"Correct `{key}` in the study file."
                )
        return [parts[part] for part in dict.fromkeys(part.casefold() for part in picked)]
    games = [sheet for sheet in sheets if sheet.find(their_names(plan).get("choice", [])) is not None]
    if len(games) > 1:
        raise InputError(
            f"{sheets[0].file}: the {key}s {series(sheet.part for sheet in games)} all have the column of choices. "
            f'Say in a study file which is the game, as in {key} = "{games[-1].part}", or list several.'
        )
    if not games and plan.format == "table" and (actual := format_of(path)) != "table":
        raise InputError(
            f"{sheets[0].file} is {'a' if actual == 'ztree' else 'an'} {FORMATS[actual][0]}, which needs a study "
            f'file with format = "{actual}". `rpslab init FILES` drafts one.'
        )
    return games or [max(sheets, key=lambda sheet: len(sheet.header))]


def _fetch(
    sheet: Sheet, positions: dict[str, int], constants: dict[str, str], source: int, plan: StudyFile
) -> pa.Table:
    counters = psychopy.loop_counters(sheet)
    distinct = sorted({*positions.values(), *(counters if plan.periods_in_row_order else [])})
    fetched, row_numbers = sheet.fetch(distinct)
    filled = filled_rows(fetched)
    if not filled.any():
        raise InputError(
            f"{sheet.file} has a header but no rows. Export it again, or take it out of the study."
        )
    columns = {ours: fetched[distinct.index(position)] for ours, position in positions.items()}
    if sheet.fetch_codes:
        for ours in set(KEYS) & set(columns):
            columns[ours] = _key(ours, columns[ours], sheet.fetch_codes([positions[ours]])[0][0])
    if counters and "block" in columns:
        columns["block"] = psychopy.blocks_of_trials(columns["choice"], columns["block"])
    if counters and plan.periods_in_row_order:
        outside = psychopy.outside_trials(columns["choice"], [fetched[distinct.index(at)] for at in counters])
        columns["outside_trials"] = pa.array(outside).cast(pa.string())
    return pa.table(
        {
            "source": np.full(len(filled), source, np.int32),
            "row": row_numbers.astype(np.int32),
            "filled": filled,
        }
        | columns
        | {ours: pa.repeat(text, len(filled)) for ours, text in constants.items()}
    )


def _key(ours: str, labels: pa.ChunkedArray, codes: pa.ChunkedArray) -> pa.ChunkedArray:
    """Stata's labels, unless two numbers share one, or they are remarks on a few periods, such as "first"."""
    pairs = pa.table([labels, codes], ["label", "code"]).drop_null().to_pandas().drop_duplicates()
    pairs = pairs[~cells.spelling(pd.Index(pairs["label"], dtype=str)).isin(cells.BLANKS)]
    is_number = pd.to_numeric(pairs["label"], errors="coerce").notna()
    are_remarks = is_number.any() and (pairs["label"] == pairs["code"])[is_number].all()
    if are_remarks if ours == "period" else pairs["label"].duplicated().any():
        return pc.if_else(pc.is_in(codes, pa.array(pairs["code"].tolist(), pa.string())), codes, labels)
    return labels


def _too_large(reading: Reading, size: str, limit: int) -> InputError:
    return InputError(
        f"{reading.study}: the files hold {size}, and the limit is {limit:,}. Split the study by treatment, "
        "or drop unused columns from a copy."
    )


def _describe(
    used: list[tuple[Sheet, dict[str, int]]],
    rows: int,
    plan: StudyFile,
    reading: Reading,
    *,
    name_files: bool,
) -> None:
    kind, key = FORMATS[plan.format]
    files = list(dict.fromkeys(sheet.file for sheet, _ in used))
    parts = naturally_sorted({sheet.part for sheet, _ in used} - {""})
    name_parts = name_files if plan.format == "table" else not plan.anonymous
    of_parts = f" of {key}{'s' * (len(parts) > 1)} {series(parts)}" if parts and name_parts else ""
    listed = f": {series(files, most=6)}" if name_files else ""
    reading.say(READ, f"{counted(rows, 'row')}{of_parts} from {counted(len(files), kind)}{listed}.")
    if assumed := list(dict.fromkeys(sheet.file for sheet, _ in used if sheet.encoding_is_assumed)):
        which = f" ({series(assumed, most=6)})" if name_files else ""
        reading.say(
            READ,
            f"{counted(len(assumed), 'file is', 'files are')} not UTF-8{which}, so the code page Windows-1252 was "
            'assumed. If a label looks wrong, give the right one in a study file, as in encoding = "cp1251".',
        )
    sheet, positions = used[0]
    ours = [name for name, _ in plan.columns if name in positions]
    theirs = {name: sheet.header[positions[name]].strip() for name in ours}
    described = [
        name
        if theirs[name].strip("()").casefold() == name or PERSONAL.search(theirs[name])
        else f"{name} (from {theirs[name]})"
        for name in ours
    ]
    reading.say(READ, f"Columns: {series(described, most=99)}.")
    if "session" not in positions and not plan.session and not any(s.session for s in plan.per_file.values()):
        reading.say(READ, "There is no session column, so each file is one session.")
    if "subject" not in positions:
        reading.say(READ, "There is no subject column, so each file is one person.")
    if len(sheet.header) > len(set(positions.values())):
        reading.say(LEFT_OUT, "All other columns, of which nothing reaches any output.")
    for name in ("opponent_choice", "feedback") if plan.format == "table" else ():
        other = sheet.find(OTHER_NAMES[name])
        settled = name in positions or getattr(plan.columns, name) is not None or getattr(plan, name, None)
        if not settled and other is not None and other not in positions.values():
            reading.say(
                WARNINGS,
                f"The column {sheet.header[other]} was not read. If it holds the {name}, a study file should say "
                "so among its columns.",
            )
