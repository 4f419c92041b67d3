"""What each step of a build depends on, as checksums of content."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions, requires
from pathlib import Path

from rpslab.paths import DATA, HELPERS, PACKAGE
from rpslab.report.manifest import Manifest, Notebook
from rpslab.sessions.locate import input_files

BINDING = PACKAGE / "report" / "binding"
#: Folders whose files only present results. No cached result depends on them.
PRESENTING = {PACKAGE / folder for folder in ("plots", "atlas/plots", "exhibits", "explorer")}
MOST_BYTES_READ = 2**20


def of_values(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def of_files(files: Iterable[Path]) -> str:
    return of_values(*((file.name, _sha256(file)) for file in files))


def of_source(files: Iterable[Path]) -> str:
    """Text files, alike whichever line ends a checkout or an editor gave them."""
    texts = ((file.name, file.read_bytes().replace(b"\r\n", b"\n")) for file in files)
    return of_values(*((name, hashlib.sha256(text).hexdigest()) for name, text in texts))


def of_inputs(out: Path, study: str | None = None) -> dict[str, str]:
    """What results in `out` rest on, for `publish`. `study` is "" for the paper's, and None for no study."""
    inputs = {"library": of_library()}
    if study is not None:
        files = input_files(study) if study else []
        inputs["study"] = of_files(files)
        # Sessions that were simulated into the same folder may be simulated anew.
        for file in map(Path.resolve, files):
            if file.is_relative_to(out.resolve()):
                inputs[f"./{file.relative_to(out.resolve()).as_posix()}"] = _sha256(file)
    return inputs


def of_library() -> str:
    """All that a notebook can import or read from the project."""
    return of_source(_library())


def of_science() -> str:
    """The library without what only presents results."""
    return of_source(_outside(_library(), *PRESENTING))


def of_presentation() -> dict[str, str]:
    """The rest, by module. A script or style sheet counts with the module of its name."""
    files: dict[str, list[Path]] = {}
    for file in (file for folder in sorted(PRESENTING) for file in _files(folder)):
        module = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        files.setdefault(module.removesuffix(".__init__"), []).append(file)
    return {module: of_source(own) for module, own in files.items()}


def _library() -> list[Path]:
    source = _outside(_files(PACKAGE), BINDING, PACKAGE / "cli", PACKAGE / "notebooks", DATA)
    return [HELPERS, *source, *_outside(_files(DATA), DATA / "downloads")]


def _outside(files: Iterable[Path], *folders: Path) -> list[Path]:
    beginnings = tuple(f"{folder}{os.sep}" for folder in folders)
    return [file for file in files if not str(file).startswith(beginnings)]


def of_environment() -> str:
    """Python, and the installed versions of the library's own dependencies."""
    needed = [re.split(r"[^\w-]", line)[0] for line in requires("rpslab") or () if "extra ==" not in line]
    return of_values(sys.version, [found.version for name in needed for found in distributions(name=name)])


def of_code(notebook: Notebook, nearby: Mapping[str, Path]) -> str:
    """A notebook without its prose, and those of the build's own files that it names, as in `%run shared.ipynb`."""
    own = [file for file in nearby.values() if _is_the_builds(file) and file != notebook.path]
    texts, reached = ["\n".join(cell.source for cell in notebook.code).encode()], []
    for text in texts:
        named = [file for file in own if file not in reached and file.name.encode() in text]
        reached += named
        texts += [file.read_bytes() for file in named if file.suffix == ".ipynb"]
    return of_values(notebook.code, of_source(reached))


def of_neighbours(nearby: Mapping[str, Path]) -> str:
    """The files that any notebook might read or import. A large one goes by its size and dates, unread."""

    def state(file: Path) -> object:
        status = file.stat()
        if status.st_size > MOST_BYTES_READ or not os.access(file, os.R_OK):
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _sha256(file)

    return of_values(*((name, state(file)) for name, file in nearby.items() if not _is_the_builds(file)))


def _is_the_builds(file: Path) -> bool:
    return file.suffix == ".ipynb" or file.name == "manifest.toml" or file.match("references/*.bib")


def of_binding(manifest: Manifest) -> str:
    """What the binding reads beside the notebooks' results: its own code, their prose and the references."""
    notebooks = (notebook.path for notebook in manifest.notebooks)
    return of_source([*_files(BINDING), *notebooks, *bibliographies(manifest.folder)])


def bibliographies(notebooks: Path) -> list[Path]:
    """A report in a subfolder, such as the atlas, shares its parent's references."""
    return [
        file for folder in (notebooks, notebooks.parent) for file in sorted(folder.glob("references/*.bib"))
    ]


def _files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("[!.]*") if "__pycache__" not in path.parts)
    return sorted((path for path in found if path.is_file()), key=lambda path: path.parts)  # alike on Windows


def _sha256(file: Path) -> str:
    if not file.is_file():
        return "absent"
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
