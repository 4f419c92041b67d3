"""A fingerprint of the code that a result depends on."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from rpslab.paths import PACKAGE

#: The library's imports, as ruff writes them. Parsing the files would add a fifth of a second to every command.
IMPORT = re.compile(rb"^ *(?:from (rpslab[\w.]*) import (\([^)]*|.*)|import (rpslab[\w.]*))", re.MULTILINE)


@cache
def source_hash(module: str) -> str:
    """Hash a library module, every library module that it imports however indirectly, and the numerics."""
    reached: set[str] = set()
    waiting = {module}
    while waiting:
        reached |= waiting
        waiting = {name for importer in waiting for name in _read(importer)[1]} - reached
    parts = [(name, _read(name)[0]) for name in sorted(reached)]
    return hashlib.sha256(repr((parts, _numerics())).encode()).hexdigest()[:16]


@cache
def _numerics() -> list[str]:
    return [version(name) for name in ("llvmlite", "numba", "numpy", "scipy", "pandas")]


@cache
def _read(module: str) -> tuple[bytes, set[str]]:
    """A module's source and the library modules that it imports."""
    file = _modules().get(module)
    if file is None:
        raise ValueError(f"{module} is not a module of rpslab, so changes to its code cannot be tracked")
    source = file.read_bytes().replace(b"\r\n", b"\n")  # Windows and Linux machines can share a cluster
    imported: set[str] = set()
    for origin, listed, whole in IMPORT.findall(source):
        names = [f"{origin.decode()}.{name}" for name in re.findall(r"\w+", listed.decode())]
        imported.update([(origin or whole).decode(), *names])
        # A package that is imported whole, as the built-in models are, may have any of its modules used.
        for name in _modules().keys() & names:
            imported.update(
                each for each in _modules() if each.rpartition(".")[0] == name and "._" not in each
            )
    # The top package only re-exports; following it would tie every result to every file.
    return source, (imported & _modules().keys()) - {"rpslab"}


@cache
def _modules() -> dict[str, Path]:
    names = {
        file: ".".join(file.with_suffix("").parts[len(PACKAGE.parts) - 1 :]) for file in PACKAGE.rglob("*.py")
    }
    return {name.removesuffix(".__init__"): file for file, name in names.items()}
