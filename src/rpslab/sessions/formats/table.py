"""Files of tables, whatever their kind: each goes to the one of `readers/` that takes it."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from rpslab.errors import InputError
from rpslab.sessions.formats import readers
from rpslab.sessions.formats.reader import File, Reader
from rpslab.sessions.formats.readers import delimited, json_text, workbook
from rpslab.sessions.formats.sheet import Sheet
from rpslab.words import series

#: Kinds that are not read, by their first bytes.
OTHER_KINDS = {
    b"%PDF": "a PDF document",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89HDF": "an HDF5 file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x93NUMPY": "a NumPy array",
    b"ARROW1": "a Feather file",
    b"SQLite format": "an SQLite database",
    b"<?xml": "an XML document",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
}
#: Names under which programs write text with separators.
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xls", "")


@cache
def all_readers() -> list[Reader]:
    """Those that know a file by its first bytes come first."""
    modules = [import_module(f"{readers.__name__}.{each.name}") for each in iter_modules(readers.__path__)]
    return sorted((module.READER for module in modules), key=lambda reader: not reader.starts)


def reader_of(path: Path, content: bytes) -> Reader:
    return next((reader for reader in all_readers() if reader.takes(path, content)), delimited.READER)


def holds_grid(path: Path, content: bytes) -> bool:
    """Whether it is text or a workbook, in which nothing marks the header, and which lab programs write."""
    return reader_of(path, content) in (delimited.READER, workbook.READER)


def tables_among(paths: list[Path]) -> list[Path]:
    """A folder's data files, by their names. JSON and the like count only where there are no plainer tables."""
    found: dict[bool, list[Path]] = {False: [], True: []}
    for path in paths:
        for reader in [each for each in all_readers() if path.suffix.lower() in each.suffixes]:
            found[reader.holds_anything].append(path)
    return found[False] or found[True]


def read_tables(
    path: Path, name: str, expected: Collection[str], encoding: str | None = None, *, has_header: bool = True
) -> list[Sheet]:
    """The header is the row with the most of the `expected` plain names, or else with the most words."""
    file = File(path, name, read_content(path, name), expected, encoding, has_header)
    reader, suffix = reader_of(path, file.content), path.suffix.lower()
    if reader is delimited.READER:
        _refuse_other_kinds(name, file.content)
        if json_text.resembles(file.content):
            with suppress(InputError):  # a table may have a line of JSON for its title
                return json_text.read(file)
    if suffix in (*reader.suffixes, *TEXT_SUFFIXES):
        return reader.read(file)
    # Under any other name a file is read only if it proves to be a table.
    with suppress(InputError):
        sheets = reader.read(file)
        if reader is not delimited.READER or _is_table(sheets[0], file):
            return sheets
    if meant := next((each for each in all_readers() if suffix in each.suffixes), None):
        raise InputError(
            f"{name} is damaged, or of another kind than its name says ({meant.kind}). Export or copy it "
            "again, or save it as CSV."
        )
    raise _unsupported(name, f"a {suffix} file")


def read_content(path: Path, name: str) -> bytes:
    content = path.read_bytes()
    if not content or content.isspace():
        raise InputError(f"{name} is empty. Export or copy it again, or take it out of the study.")
    return content


def _refuse_other_kinds(name: str, content: bytes) -> None:
    for start, kind in OTHER_KINDS.items():
        if content.startswith(start):
            raise _unsupported(name, kind)


def _is_table(sheet: Sheet, file: File) -> bool:
    if sheet.find(file.expected) is not None:
        return True
    return len(sheet.header) > 1 and all(map(str.isprintable, sheet.header)) and len(sheet.fetch([0])[1]) > 0


def _unsupported(name: str, kind: str) -> InputError:
    kinds = series((reader.kind for reader in all_readers()), most=99)
    return InputError(
        f"{name} is {kind}, which is an unsupported format. Export its trials as CSV. rpslab reads {kinds}, and "
        "the files of z-Tree and oTree."
    )
