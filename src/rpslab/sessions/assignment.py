"""Which treatment each row was played under, from its own cell, its neighbours' and the study file."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.errors import InputError
from rpslab.game import MISSING, Game
from rpslab.sessions import cells
from rpslab.sessions.arrange import number, ranks
from rpslab.sessions.per_file import settings_by_file
from rpslab.sessions.reading import FIXED_ORDER, WARNINGS, Reading
from rpslab.sessions.study_file import Schedule, StudyFile, Treatment
from rpslab.study import FACTOR
from rpslab.words import did_you_mean

#: An empty cell takes the value of the first of these sets of rows that has one, and only one.
NEIGHBOURS = (
    ("session", "block", "group", "subject"),
    ("session", "block", "group"),
    ("session", "block"),
    ("session", "group", "subject"),
    ("session", "group"),
    ("session",),
)


def rounded(a: float) -> str:
    """Seven digits, which turns the 1.10000002 of single precision back into 1.1."""
    return "" if np.isnan(a) else f"{a:.7g}"


def check_names(rows: pd.DataFrame, plan: StudyFile, reading: Reading) -> None:
    """Every session and block to which the study file gives a treatment must exist."""
    blocks = [name for each in plan.treatments for name in getattr(each, "per_block", None) or {}]
    for kind, names in {"session": list(plan.per_session), "block": blocks}.items():
        known = rows[kind].cat.categories if kind in rows else []
        for name in names:
            if name not in known:
                raise InputError(
                    f"{reading.study}: `per_{kind}` names {name!r}, which is not a {kind}."
                    f"{did_you_mean(name, known)} Correct or remove it."
                )


def assigned(
    rows: pd.DataFrame, name: str, logged: pd.Series, plan: StudyFile, reading: Reading
) -> pd.Series:
    """Each row's `a`, `game`, `feedback` or level of a factor, or "" if nothing gives one.

    In the study file a session's own value comes before its file's, and that before the study's. In each of
    the three, a block's comes first.
    """
    values = _logged_or_stated(rows, name, logged, plan, reading)
    codes, is_empty = values.cat.codes.to_numpy(), (values == "").to_numpy()
    if is_empty.all():
        return values
    filled, unsettled = codes.copy(), is_empty.copy()
    for keys in NEIGHBOURS:
        if unsettled.any():
            key = cells.numbered(rows, *keys)[0]
            least, most = np.full(key.max() + 1, len(values.cat.categories)), np.full(key.max() + 1, -1)
            np.minimum.at(least, key[~is_empty], codes[~is_empty].astype(int))
            np.maximum.at(most, key[~is_empty], codes[~is_empty].astype(int))
            settled = unsettled & (least == most)[key]
            filled[settled], unsettled = most[key[settled]], unsettled & ~settled
    values = pd.Series(pd.Categorical.from_codes(filled, values.cat.categories), rows.index)
    chose = (rows["choice"] != MISSING).to_numpy()
    if (known := chose & ~unsettled).any():
        alone = plan.design == "computer"
        _refuse_changes(rows[known], name, values[known], ("session", "block", "group", *["subject"] * alone))
    if unsettled.any():
        cells.refuse_any(
            rows,
            chose & unsettled & (most >= 0)[key],
            lambda _: f"{_called(name)} is empty, and this session has several. Fill it in.",
        )
    return values.cat.remove_unused_categories()


def _logged_or_stated(
    rows: pd.DataFrame, name: str, logged: pd.Series, plan: StudyFile, reading: Reading
) -> pd.Series:
    by_block = any(getattr(each, "per_block", None) for each in plan.treatments)
    files = settings_by_file(list(rows["file"].cat.categories), plan, reading)
    # One row stands for all that share its session, file and value.
    key, examples = cells.numbered(
        rows.assign(logged=logged), "session", "file", "logged", *["block"] * by_block
    )
    own = rows.iloc[examples]
    blocks, values = own["block"] if by_block else [""] * len(own), []
    for position, session, file, block, cell in zip(
        examples, own["session"], own["file"], blocks, logged.iloc[examples], strict=True
    ):
        places = _places([plan.per_session.get(session), files[file], plan], block)
        stated = next(filter(None, (_text(each, name) for each in places)), "")
        if cell and stated and cell != stated:
            ignore = f', or write {name} = "" under [columns] to ignore the column' * (
                not name.startswith(FACTOR)
            )
            cells.refuse(
                rows.iloc[position],
                f"{_called(name)} is {cells.quoted(cell)} here, but the study file says {cells.quoted(stated)}. "
                f"Remove it from the study file{ignore}.",
            )
        values.append(cell or stated)
    codes, labels = pd.factorize(pd.Index(values, dtype=str))
    return pd.Series(pd.Categorical.from_codes(codes[key], labels), rows.index)


def _places(schedules: list[Schedule | None], block: str) -> Iterator[Treatment]:
    for schedule in filter(None, schedules):
        if block in (blocks := schedule.per_block or {}):
            yield blocks[block]
        yield schedule


def _text(place: Treatment, name: str) -> str:
    value = (
        (place.levels or {}).get(name.removeprefix(FACTOR))
        if name.startswith(FACTOR)
        else getattr(place, name)
    )
    if value is None or value == "":
        return ""
    if name == "a":
        return rounded(float(value))
    return cells.spelled([str(value)])[0] if name == "game" else str(value)


def _called(name: str) -> str:
    return f"`{name.removeprefix(FACTOR)}`"


def _refuse_changes(rows: pd.DataFrame, name: str, values: pd.Series, within: tuple[str, ...]) -> None:
    key, first = cells.numbered(rows, *within)
    cure = "If it changes between parts of a session, name a column that tells them apart as `block`."
    if "block" not in rows and name != "game":
        cure += f' Under [columns] in a study file, block = "{name.removeprefix(FACTOR)}" will do.'
    cure += ' If people played alone, write design = "computer". If it describes a person, list it under `covariates`.'
    cells.refuse_unlike(
        rows.assign(value=values),
        values.cat.codes.to_numpy(),
        first[key],
        lambda row, earlier: (
            f"{_called(name)} changes within a {'block' if 'block' in rows else 'session'}: it is "
            f"{cells.quoted(row['value'])} here and {cells.quoted(earlier['value'])} in {cells.place(earlier)}. "
            f"A group has one treatment in a block, so correct the value if it is a slip. {cure}"
        ),
    )


def one_for_each_group(rows: pd.DataFrame, games: list[Game]) -> pd.DataFrame:
    """Once the groups are known: each has one treatment in a block, which its rows without a choice take too."""
    within = "session", "group", "block"
    key, first = cells.numbered(rows, *within)
    chose = np.flatnonzero(rows["choice"] != MISSING)
    first[key[chose[::-1]]] = chose[::-1]
    for name in ["game", "feedback", *(name for name in rows if name.startswith(FACTOR))]:
        values = rows[name]
        codes = values.to_numpy() if name == "game" else values.cat.codes.to_numpy()
        if (differs := codes != codes[first[key]]).any():
            if differs[chose].any():
                named = values.map(lambda k: games[k].label).astype("category") if name == "game" else values
                _refuse_changes(rows.iloc[chose], name, named.iloc[chose], within)
            rows = rows.assign(**{name: values.array[first[key]]})
    return rows


def warn_of_fixed_order(rows: pd.DataFrame, reading: Reading) -> None:
    """Blocks that are named in words may not sort in the order of play, which is then taken from the file."""
    if "block" not in rows:
        return
    rows = rows[rows["choice"] != MISSING]
    place = cells.numbered(rows, "session", "group", "block")[1]
    blocks = rows.iloc[place]
    condition: NDArray = number(*(pd.factorize(blocks[name])[0] for name in ("feedback", "a", "game")))[0]
    are_numbers = blocks["block"].astype(str).str.isdigit().all()
    played = pd.DataFrame({"group": cells.numbered(blocks, "session", "group")[0], "condition": condition})
    played = played.iloc[np.argsort(ranks(blocks["block"]) if are_numbers else place, kind="stable")]
    runs = played[played["condition"] != played.groupby("group")["condition"].shift()]
    steps = runs.assign(before=runs.groupby("group")["condition"].shift()).dropna()
    seen = set(zip(steps["before"], steps["condition"], strict=True))
    starts = runs[runs["group"].isin(steps["group"])].groupby("group")["condition"].first()
    if seen and not any((after, before) in seen or after in set(starts) for before, after in seen):
        reading.say(WARNINGS, FIXED_ORDER)
