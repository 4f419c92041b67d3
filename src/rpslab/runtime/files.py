"""Writing that an interruption cannot leave half done."""

import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from rpslab.errors import InputError


def write_atomically(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _hidden_beside(path)
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def change_together(changes: Mapping[Path, bytes | None]) -> None:
    """Write these files, and remove those given as None: all of them, or none.

    Every old file steps aside before a new one appears. That is where Windows refuses a file that is open.
    """
    drafts = {path: _hidden_beside(path) for path, content in changes.items() if content is not None}
    earlier = {path: _hidden_beside(path) for path in changes if path.exists()}
    with ExitStack() as undo:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(changes[path] or b"")
        for path, hidden in earlier.items():
            try:
                path.replace(hidden)
            except PermissionError as refusal:
                raise InputError(
                    f"{path} cannot be replaced ({refusal.strerror}). Close it in any program that has it open, "
                    "or choose another folder for the output."
                ) from refusal
            undo.callback(hidden.replace, path)
        for path, draft in drafts.items():
            draft.replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
    for hidden in earlier.values():
        hidden.unlink()


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")
