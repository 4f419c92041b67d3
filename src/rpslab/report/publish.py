"""Putting finished files into a user's folder, without harming other files or mixing old results with new."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from filelock import FileLock

from rpslab.errors import InputError
from rpslab.report import documents
from rpslab.report.ledger import OUTDATED, WORK, LedgerLine, read_ledger, write_ledger
from rpslab.runtime.files import change_together
from rpslab.words import counted, series


def publish(out: Path, command: str, files: Mapping[str, bytes | str], rests_on: Mapping[str, str]) -> None:
    """Write `files`, keyed by path below `out`, in place of what this command wrote there before.

    A ledger holds the checksum of everything we wrote. A file that is not in it, or that was edited since,
    is the user's: it is never removed, and if it is in the way nothing is written at all.

    `rests_on` comes from `fingerprints.of_inputs`, and is empty for files that are not results. Another
    command's results move to `outdated/` if they rest on another study or library, or if one of them is
    about to be replaced by something else, as happens when settings differ.

    The documents that the folder then holds are linked to each other, whichever command wrote them.
    """
    contents = {
        name: content.encode() if isinstance(content, str) else content for name, content in files.items()
    }
    made = _checksums(contents)
    (out / WORK).mkdir(parents=True, exist_ok=True)
    with FileLock(out / WORK / "publish.lock"):
        ledger = read_ledger(out)
        found = {name: _checksum_of(out / name) for name in {*contents, *ledger}}
        ours = {name: entry for name, entry in ledger.items() if found[name] in entry.checksums}
        overtaken = _overtaken(ledger, made, rests_on) - {command}
        after = _ledger_after(ours, {command, *overtaken})
        pages = documents.linked(
            {
                name: contents[name] if name in contents else (out / name).read_bytes()
                for name in filter(documents.is_page, {*after, *contents})
            }
        )
        contents |= pages
        made |= _checksums(pages)
        changed = {name for name in made if found[name] != made[name]}
        for name in sorted(changed - set(ours)):
            if found[name] is not None:
                raise InputError(
                    f"{out / name} is in the way: rpslab did not write it, or it was edited since. "
                    "Move or delete it, or choose another folder for the output."
                )
        set_aside = [name for name, entry in ours.items() if overtaken & set(entry.makers)]
        shelf = _unused_shelf(out) if set_aside else out
        for name, checksum in made.items():
            others = after[name].makers if name in after else {}
            after[name] = LedgerLine([checksum], others | {command: rests_on} if name in files else others)
        removed = set(ours) - set(after)

        changes: dict[Path, bytes | None] = {shelf / name: (out / name).read_bytes() for name in set_aside}
        changes |= {out / name: None for name in removed} | {out / name: contents[name] for name in changed}
        # Both versions count as ours until the end, so that a run that is killed can be repeated.
        both = {
            name: LedgerLine([made[name], *ours[name].checksums], ours[name].makers)
            for name in changed & set(ours)
        }
        write_ledger(out, after | ours | both)
        change_together(changes)
        write_ledger(out, after)

    if set_aside:
        commands = series(f"`rpslab {name}`" for name in sorted({maker.split()[0] for maker in overtaken}))
        _tell(
            f"Moved {counted(len(set_aside), 'file')} to {shelf}: the earlier results of {commands}, "
            "which rest on other data, settings or code."
        )
    if dropped := sorted(removed - set(set_aside)):
        _tell(
            f"Removed from {out} what `rpslab {command}` did not make this time: {series(dropped, most=5)}."
        )


def copy_folders(folders: Iterable[Path], out: Path, command: str) -> None:
    """Publish what `folders` hold, for the user to edit."""
    copies = {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for folder in folders
        for file in folder.rglob("*.*")
        if file.is_file() and file.parent.name not in (".ipynb_checkpoints", "__pycache__")
    }
    publish(out, command, copies, rests_on={})


def _overtaken(
    ledger: Mapping[str, LedgerLine], made: Mapping[str, str], rests_on: Mapping[str, str]
) -> set[str]:
    """The commands whose results cannot stand beside the new ones."""
    new = {**rests_on, **{f"./{name}": checksum for name, checksum in made.items()}}
    return {
        maker
        for name, entry in ledger.items()
        for maker, inputs in entry.makers.items()
        if (name in made and made[name] not in entry.checksums)
        or any(new.get(key, value) != value for key, value in inputs.items())
    }


def _ledger_after(ledger: Mapping[str, LedgerLine], leaving: set[str]) -> dict[str, LedgerLine]:
    """The files that some other command still stands for."""
    staying = {
        name: LedgerLine(
            entry.checksums, {maker: inputs for maker, inputs in entry.makers.items() if maker not in leaving}
        )
        for name, entry in ledger.items()
    }
    return {name: entry for name, entry in staying.items() if entry.makers}


def _unused_shelf(out: Path) -> Path:
    return next(shelf for number in count(1) if not (shelf := out / OUTDATED / str(number)).exists())


def _checksums(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def _checksum_of(path: Path) -> str | None:
    if path.is_dir():
        return "folder"
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def _tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)
