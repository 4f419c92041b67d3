"""A column for each player, for each round, or for both, becomes a row for each person and period."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rpslab.errors import InputError
from rpslab.sessions.cells import ORIGIN
from rpslab.sessions.formats.sheet import MOST_ROWS, Cells, Sheet, filled_rows, plain_name
from rpslab.sessions.study_file import PLAYER, ROUND, StudyFile, listed_columns
from rpslab.words import did_you_mean

#: A player and a round. Either is None where the columns do not differ by it.
Slot = tuple[str | None, int | None]
#: What differs from one person to the next, and from one round to the next.
OF_A_TURN = ("opponent_choice", "outcome", "payoff", "response_ms", "response_seconds")


@dataclass(frozen=True)
class _Column:
    """A column of the plain table, as what each slot takes from a wide row."""

    name: str
    #: For each slot a position in the wide sheet, or None for an empty cell.
    sources: Sequence[int | None] = ()
    #: Or for each slot a text.
    texts: Sequence[str] = ()
    #: Whether the text follows a name of the wide row.
    by_row: bool = False


def reshaped(sheet: Sheet, plan: StudyFile, names: Mapping[str, list[str]]) -> Sheet:
    """The sheet with a row for each slot of each of its rows. `names` gives their names for each of ours."""
    families = {
        ours: next(((name, found) for name in theirs if (found := family(sheet, name, plan.players))), None)
        for ours, theirs in names.items()
    }
    spread = {ours: each for ours, each in families.items() if each}
    if "choice" not in spread:
        return sheet
    template, choices = spread["choice"]
    people, computer = _roles(sheet, plan, template, choices)
    rounds = sorted({number for _, number in choices}, key=lambda number: number or 0)
    slots = [(person, number) for number in rounds for person in people]
    shared = {ours: sheet.find(theirs) for ours, theirs in names.items() if ours not in spread}

    taken = set(choices.values())  # the column of a player A is not the win payoff `a`
    ignored = [ours for ours, at in shared.items() if at in taken and getattr(plan.columns, ours, "") is None]

    def of(ours: str, whose: Sequence[Slot]) -> list[int | None]:
        found = spread[ours][1]
        return [found.get(slot, found.get((slot[0], None), found.get((None, slot[1])))) for slot in whose]

    made = {ours: _Column(name, of(ours, slots)) for ours, (name, _) in spread.items()}
    for ours in {"choice", "opponent_choice", "subject"} & set(made):
        _require_all(sheet, made[ours], slots)
    for ours in [ours for ours, column in made.items() if set(column.sources) == {None}]:
        raise InputError(
            f"{sheet.file}: `{ours}` is {made[ours].name}, which names no column for the players and rounds of "
            f"`choice`, {template}. Correct one of them under [columns]."
        )
    if (computer is not None or len(people) == 2) and not plan.columns.opponent_choice:
        other = dict(zip(people, people[::-1] if computer is None else [computer], strict=True))
        facing = [(other[person], number) for person, number in slots]
        made["opponent_choice"] = _Column("(opponent_choice)", of("choice", facing))
        if "timeout" in spread:
            made["opponent_timeout"] = _Column("(opponent_timeout)", of("timeout", facing))
    ignored += _one_persons(sheet, plan, slots, shared, made)
    _identify(sheet, plan, slots, shared, made)

    about = [
        {
            ours: sheet.header[at].strip()
            for ours, each in made.items()
            if each.sources and (at := each.sources[n]) is not None
        }
        for n in range(len(slots))
    ]
    made[ORIGIN] = _Column(f"({ORIGIN})", texts=[json.dumps(each) for each in about])
    added = list(made.values())
    return Sheet(
        sheet.file,
        [*sheet.header, *_distinct([column.name for column in added])],
        partial(_stacked, sheet, sheet.fetch, added, len(slots)),
        sheet.part,
        sheet.encoding_is_assumed,
        sheet.fetch_codes and partial(_stacked, sheet, sheet.fetch_codes, added, len(slots)),
        settled={
            **sheet.settled,
            **dict.fromkeys(ignored),
            **{ours: len(sheet.header) + n for n, ours in enumerate(made)},
        },
    )


def family(sheet: Sheet, name: str, players: Sequence[str] | Mapping[str, str] = ()) -> dict[Slot, int]:
    """The columns that a name with {player} or {round}, or a list of names, stands for."""
    if listed := listed_columns(name):
        found = [sheet.find([each]) for each in listed]
        if None in found and set(found) != {None}:
            absent = listed[found.index(None)]
            raise InputError(
                f"{sheet.file}: the header row has no column `{absent}`.{did_you_mean(absent, sheet.header)} "
                "Correct the list under [columns]."
            )
        return {(None, number): at for number, at in enumerate(found, start=1) if at is not None}
    if (PLAYER not in name and ROUND not in name) or sheet.find([name]) is not None:
        return {}
    labels = {plain_name(player): player for player in players}
    anyone = "|".join(map(re.escape, labels)) if labels else r"\d+|[a-z]"
    pattern = re.escape(plain_name(name))
    for mark, group, matches in ((PLAYER, "player", anyone), (ROUND, "round", r"-?\d{1,9}?")):
        pattern = pattern.replace(re.escape(mark), f"(?P<{group}>{matches})", 1)
    compiled = re.compile(pattern)
    columns: dict[Slot, int] = {}
    for at, theirs in enumerate(sheet.header):
        if match := compiled.fullmatch(plain_name(theirs)):
            player, number = match.groupdict().get("player"), match.groupdict().get("round")
            slot = (
                None if player is None else labels.get(player, player),
                None if number is None else int(number),
            )
            if (first := columns.setdefault(slot, at)) != at:
                raise InputError(
                    f"{sheet.file}: columns {first + 1} and {at + 1}, `{sheet.header[first]}` and `{theirs}`, are "
                    "of the same player and round. Rename or remove one of them in a copy of the file."
                )
    return columns


def examples(name: str, players: Iterable[str]) -> list[str]:
    """Some of the columns that a name stands for, by which to find the header."""
    named = [name.replace(PLAYER, player) for player in players or "12"] if PLAYER in name else [name]
    return listed_columns(name) or [
        each.replace(ROUND, number) for each in named for number in ("1", "01", "2", "02")
    ]


def _roles(
    sheet: Sheet, plan: StudyFile, template: str, choices: dict[Slot, int]
) -> tuple[list[str | None], str | None]:
    """The people, and the computer if there is one."""
    found = list(dict.fromkeys(player for player, _ in choices))
    if not plan.players:
        if len(found) == 2 and not (plan.design or plan.columns.opponent_choice):
            raise InputError(
                f"{sheet.file}: {template} stands for two players, and either could be a computer. Say in the "
                f'study file what each is, "person" or "computer":\n\n[players]\n'
                + "\n".join(f'{player} = "?"' for player in found)
            )
        return found, None
    for player in plan.players:
        if player not in found:
            sought = template.replace(PLAYER, player)
            raise InputError(
                f"{sheet.file}: the header row has no column `{sought}`.{did_you_mean(sought, sheet.header)} "
                "Correct the name under [players]."
            )
    people: list[str | None] = [player for player, role in plan.players.items() if role == "person"]
    return people, next((player for player in plan.players if player not in people), None)


def _require_all(sheet: Sheet, column: _Column, slots: list[Slot]) -> None:
    if None in column.sources:
        player, number = slots[column.sources.index(None)]
        sought = column.name.replace(PLAYER, str(player)).replace(ROUND, str(number))
        raise InputError(
            f"{sheet.file}: the header row has no column `{sought}`, though it has others like it. Add it to a "
            "copy of the file, empty if need be, or correct the name under [columns]."
        )


def _one_persons(
    sheet: Sheet, plan: StudyFile, slots: list[Slot], shared: dict[str, int | None], made: dict[str, _Column]
) -> list[str]:
    """Settles whose a lone payoff or outcome is: the first person's. Returns those that are nobody's."""
    ignored = []
    (first, number), (last, _) = slots[0], slots[-1]
    for ours in OF_A_TURN:
        if ours in made and last != first and PLAYER not in made[ours].name and ours != "opponent_choice":
            own = [
                at if slot[0] == first else None for at, slot in zip(made[ours].sources, slots, strict=True)
            ]
            made[ours] = _Column(made[ours].name, own)
        if ours in made or (at := shared.get(ours)) is None or len(slots) == 1:
            continue
        if not getattr(plan.columns, ours):
            ignored.append(ours)
        elif number is not None:
            raise InputError(
                f"{sheet.file}: each round has its own `{ours}`, and `{sheet.header[at]}` is one column. Under "
                f'[columns], name them all, as in {ours} = "{sheet.header[at]}_{ROUND}", or remove the line.'
            )
        elif ours != "opponent_choice":  # several people may face one computer
            made[ours] = _Column(f"{sheet.header[at]} of the first player", [at, *[None] * (len(slots) - 1)])
    return ignored


def _identify(
    sheet: Sheet, plan: StudyFile, slots: list[Slot], shared: dict[str, int | None], made: dict[str, _Column]
) -> None:
    """Adds the period, subject and session that the layout implies."""
    by_round, together = slots[0][1] is not None, slots[0][0] != slots[-1][0]
    nothing = [""] * len(slots)
    if by_round and "period" not in made:
        made["period"] = _Column("(period)", texts=[str(number) for _, number in slots])
    if together and "subject" not in made:
        if plan.columns.subject:
            raise InputError(
                f"{sheet.file}: a row holds several people, so `subject` needs a column for each, as in "
                f'subject = "{PLAYER}_id". Or remove it from [columns], to tell them apart by their columns.'
            )
        made["subject"] = _Column("(subject)", texts=[str(player) or "first" for player, _ in slots])
    elif by_round and "subject" not in made and shared.get("subject") is None:
        made["subject"] = _Column("(subject)", texts=nothing, by_row=True)
    if "session" in made or shared.get("session") is not None or plan.session or plan.columns.session:
        return
    if plan.design == "computer" and "subject" in made and (by_round or not together):
        made["session"] = _Column(
            "(session)", made["subject"].sources, made["subject"].texts, made["subject"].by_row or together
        )
    elif plan.design == "computer" and not together and shared.get("subject") is not None:
        made["session"] = _Column("(session)", [shared["subject"]] * len(slots))
    elif by_round and together:
        made["session"] = _Column("(session)", texts=nothing, by_row=True)
    elif by_round and not plan.design and ("opponent_choice" in made or "outcome" in made):
        raise InputError(
            f"{sheet.file}: did each row's person play a computer, or another of them? Write design = "
            '"computer" in the study file, or else "pairs", and name the `session` under [columns].'
        )


def _distinct(names: list[str]) -> list[str]:
    """One of their families may serve as two of our columns."""
    return [name if name not in names[:n] else f"{name} again" + "'" * n for n, name in enumerate(names)]


def _stacked(
    sheet: Sheet, read: Callable[[list[int]], Cells], added: list[_Column], slots: int, positions: list[int]
) -> Cells:
    """Each wide row's slots, one below the other, under that row's number."""
    width = len(sheet.header)
    wanted = [added[at - width] if at >= width else _Column("", [at]) for at in positions]
    # The choices decide which rows are blank, whatever else is asked for.
    always = [column for column in added if column.sources]
    needed = sorted({at for column in (*wanted, *always) for at in column.sources if at is not None})
    columns, rows = read(needed)
    fetched = dict(zip(needed, columns, strict=True))
    deciding = {at for each in always for at in each.sources if at is not None}
    kept = np.flatnonzero(filled_rows([fetched[at] for at in deciding]))
    if len(kept) * slots > MOST_ROWS:
        raise InputError(
            f"{sheet.file} holds {len(kept) * slots:,} choices, and the limit is {MOST_ROWS:,}. Split the study by "
            "treatment."
        )
    row, slot = np.repeat(kept, slots), np.tile(np.arange(slots), len(kept))
    empty = pa.chunked_array([pa.nulls(len(rows), pa.string())])

    def stacked(column: _Column) -> pa.ChunkedArray:
        if len(column.sources) == 1 and column.sources[0] is not None:
            return fetched[column.sources[0]].take(row)
        if column.sources:
            chunks = [
                chunk for at in column.sources for chunk in (empty if at is None else fetched[at]).chunks
            ]
            return pa.chunked_array(chunks, pa.string()).take(slot * len(rows) + row)
        if column.name == f"({ORIGIN})":  # long, and the same in many rows
            return pa.chunked_array([pa.DictionaryArray.from_arrays(slot.astype(np.int32), column.texts)])
        texts = pa.chunked_array([column.texts], pa.string()).take(slot)
        if not column.by_row:
            return texts
        labels = pa.array(
            [f"{sheet.file} {sheet.part} row {number}" for number in rows.tolist()], pa.string()
        )
        return pc.binary_join_element_wise(labels.take(row), texts, " ")

    return [stacked(column) for column in wanted], rows[row]
