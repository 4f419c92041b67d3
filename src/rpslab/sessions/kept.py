"""Keeping a study in the cache, since each command and each chapter of a report loads it.

A study holds nobody's identifier, as its tables may. Covariates describe single people, and are never stored.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from rpslab.errors import InputError
from rpslab.paths import PACKAGE
from rpslab.runtime.cache import Entry, cached
from rpslab.sessions.locate import MOST_BYTES, input_files
from rpslab.study import Study


def kept(read: Callable[[Path], Study], path: Path) -> Study:
    """`read(path)`, until one of the study's files changes.

    A path has one entry, so the choices of somebody who is taken out of the files leave the cache too.
    """
    entry, fingerprint = Entry(kept, str(path.absolute())), _fingerprint(path)
    with suppress(KeyError):
        made_from, stored = entry.load()  # pickled apart, since other code may not be able to open it
        if made_from == fingerprint:
            return pickle.loads(stored)
        with suppress(OSError):
            entry.path.unlink()
    study = read(path)
    # A lab program may still be writing to the files.
    if study.covariates is None and fingerprint and fingerprint == _fingerprint(path):
        entry.save((fingerprint, pickle.dumps(study)))
    return study


def kept_public(make: Callable[[str, bytes], Study], name: str, content: bytes) -> Study:
    """`make(name, content)`. Chapters that start together wait for the one that reads it."""
    return _made(make, name, content, reading_code())


@cached
def _made(make: Callable[[str, bytes], Study], name: str, content: bytes, code: list[bytes]) -> Study:
    return make(name, content)


def _fingerprint(path: Path) -> bytes:
    """Empty if the files are wrong or too large, which the reader will explain. Their names may be people's."""
    with suppress(InputError, OSError):
        files = input_files(path.absolute())
        if sum(file.stat().st_size for file in files) <= MOST_BYTES:
            return hashlib.sha256(repr([reading_code(), files, *map(_digest, files)]).encode()).digest()
    return b""


def _digest(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


@cache
def reading_code() -> list[bytes]:
    """It is hashed as it is, since following its imports takes longer than loading the study."""
    return [_digest(file) for file in sorted([*PACKAGE.glob("*.py"), *(PACKAGE / "sessions").rglob("*.py")])]
