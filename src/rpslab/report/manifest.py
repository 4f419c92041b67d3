"""The list of a report's notebooks, and the parameters that each one takes."""

import ast
import json
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rpslab.errors import InputError

SET_BY_THE_BUILD = {"study", "out"}


class Cell(NamedTuple):
    kind: str
    source: str
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Notebook:
    path: Path
    inputs: Sequence[str] = ()
    paper: bool = False
    own: bool = False
    companion: bool = False
    each: Sequence[str] = ()
    describes: bool = False
    seconds: float = 0

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def cells(self) -> list[Cell]:
        """What a build uses of them, read once. Results that Jupyter saved in the file play no part."""
        try:
            return [
                Cell(cell["cell_type"], "".join(cell["source"]), tuple(cell["metadata"].get("tags", ())))
                for cell in json.loads(self.path.read_bytes())["cells"]
            ]
        except (ValueError, KeyError, TypeError, AttributeError) as fault:
            raise InputError(f"{self.path} is not a valid notebook. Save it again from Jupyter.") from fault

    @property
    def code(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind == "code"]

    def defaults(self) -> dict[str, object]:
        """The literals in the parameters cell. papermill would only warn about a missing one."""
        code = self.code
        try:
            (cell,) = (cell for cell in code if "parameters" in cell.tags)
            defaults = dict(map(_literal_assignment, ast.parse(cell.source).body))
            if "out" not in defaults or ("study" in self.inputs and "study" not in defaults):
                raise ValueError("a parameter is missing")
        except (ValueError, TypeError, SyntaxError) as fault:
            raise InputError(
                f"{self.path} must be a notebook with one cell tagged `parameters`, which holds only lines of "
                'the form name = literal, among them out = "" and, if it reads a study, study = "".'
            ) from fault
        return defaults


def _literal_assignment(line: ast.stmt) -> tuple[str, object]:
    match line:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return name, ast.literal_eval(value)
    raise ValueError("not an assignment")


@dataclass(frozen=True)
class Companion:
    """The second document of the paper's build, which holds the notebooks marked `companion`."""

    name: str
    title: str
    introduction: str


@dataclass(frozen=True)
class Manifest:
    folder: Path
    title: str
    introduction: str
    #: From a kind of finding to its heading on the first page.
    headings: Mapping[str, str]
    notebooks: Sequence[Notebook]
    companion: Companion | None = None

    def require(self, names: Sequence[str]) -> None:
        known = [notebook.name for notebook in self.notebooks]
        for name in names:
            if name not in known:
                raise InputError(f"There is no chapter {name!r}. The chapters are: {', '.join(known)}.")

    def only(self, names: Collection[str] | None) -> "Manifest":
        """None keeps every chapter."""
        return replace(
            self, notebooks=[each for each in self.notebooks if names is None or each.name in names]
        )

    def parameters(self, settings: Mapping[str, str]) -> dict[str, dict[str, object]]:
        """For each notebook, the settings that it takes, in the type of its own default."""
        defaults = {notebook.name: notebook.defaults() for notebook in self.notebooks}
        known = {name for taken in defaults.values() for name in taken} - SET_BY_THE_BUILD
        for name in settings.keys() - known:
            raise InputError(
                f"No notebook takes a parameter {name!r}. They take: {', '.join(sorted(known)) or 'none'}."
            )
        return {
            notebook: {
                name: _like(taken[name], name, text) for name, text in settings.items() if name in taken
            }
            for notebook, taken in defaults.items()
        }


def _like(default: object, name: str, text: str) -> object:
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval(text)
        if type(value) is type(default) or (type(value), type(default)) == (int, float):
            return value
    except (ValueError, SyntaxError):
        pass
    raise InputError(f"The parameter {name} takes a value such as {default!r}, not {text!r}.")


def read_manifest(folder: Path) -> Manifest:
    path = folder.absolute() / "manifest.toml"
    try:
        listed = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        notebooks = [
            Notebook(path.with_name(entry.pop("notebook") + ".ipynb"), **entry)
            for entry in listed.pop("chapter")
        ]
        companion = Companion(**listed.pop("companion")) if "companion" in listed else None
        return Manifest(path.parent, notebooks=notebooks, companion=companion, **listed)
    except FileNotFoundError:
        raise InputError(
            f"{path} does not exist. `rpslab notebooks DIR` makes a folder that has one."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError) as fault:
        raise InputError(
            f"{path} is not a manifest ({fault}). Compare it with a fresh copy from `rpslab notebooks DIR`."
        ) from fault
