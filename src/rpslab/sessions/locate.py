"""Which files a study is made of. Builds ask this on every run, so it imports nothing heavy."""

import glob
import tomllib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rpslab.errors import InputError
from rpslab.paths import public_data_folder
from rpslab.words import did_you_mean

MOST_BYTES = 1_000_000_000


@dataclass(frozen=True)
class PublicFile:
    name: str
    url: str
    #: SHA-256 of the original, then of any copy known to hold the same choices.
    checksums: tuple[str, ...]


PUBLIC_FILES = {
    "wang2014": PublicFile(
        "WXZ2014.rda",
        "https://raw.githubusercontent.com/fdvorak/stratEst/"
        "c05aae64eadc8f5e2bbf8b98b14b884f5b393be7/data/WXZ2014.rda",
        ("b0a099e7891dc21c2feefe846309c6678a633af6c11d7dab28961f6002a4730f",),
    ),
    "brockbank2024": PublicFile(
        "rps_v3_data.RData",
        "https://raw.githubusercontent.com/erik-brockbank/rps-bot-manuscript-public/"
        "6ea56960b7b228700cec3affcc4eadaf788f73e6/data/rps_v3_data.RData",
        (
            "b9aa2be102f1c04818ec5676b914bf845a7647f472347c255f631e9445eb33dd",
            "9e531be2f106530d1967f3eda62f1fc2ad66d08ff2b6fea10ff204fe8238c383",  # without recruitment codes
        ),
    ),
}


PUBLIC_STUDIES = tuple(PUBLIC_FILES)


def prepared_public_studies() -> list[str]:
    return [name for name, file in PUBLIC_FILES.items() if (public_data_folder() / file.name).is_file()]


def public_file(name: str) -> Path:
    path = public_data_folder() / PUBLIC_FILES[name].name
    if not path.is_file():
        raise InputError(
            f"{name} has not been prepared: {path} is absent. Run `rpslab data` (or `make data`) to download "
            "it, or `rpslab data --from FOLDER` if you have the file."
        )
    return path


def input_files(study: str | Path) -> list[Path]:
    """Every file that the study's results depend on."""
    if str(study) in PUBLIC_FILES:
        return [public_file(str(study))]
    path = existing(study)
    if not is_study_file(path):
        return [path]
    keys = read_toml(path)
    named = [keys.get("files"), keys.get("page_times")]
    patterns = [each for value in named for each in (value if isinstance(value, list) else [value])]
    return [
        path,
        *matching(path, [str(each) for each in patterns if isinstance(each, str | int | float)]).values(),
    ]


def existing(study: str | Path) -> Path:
    path = Path(study)
    if path.is_dir():
        raise InputError(
            f"{study} is a folder. Give a study file or a table; `rpslab init FILES` drafts a study file."
        )
    if not path.is_file():
        raise InputError(
            f"{study}: no such file. Give a study file, a table, or {' or '.join(PUBLIC_FILES)}."
            + did_you_mean(str(study), PUBLIC_FILES)
        )
    return path


def is_study_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def read_toml(path: Path) -> dict[str, Any]:
    from rpslab.sessions.text import decode

    try:
        return tomllib.loads(decode(path.read_bytes(), path.name).text)
    except tomllib.TOMLDecodeError as problem:
        raise InputError(
            f"{path.name} is not valid TOML: {problem}. Put text in straight double quotes, write numbers "
            "with a decimal point and paths with /, and give each key once."
        ) from None


def matching(study_file: Path, patterns: list[str]) -> dict[str, Path]:
    """The files that the patterns name, each once, under a name that does not reveal where the study is kept."""
    folder = study_file.parent
    found: dict[Path, str] = {}
    for pattern in (each.replace("\\", "/") for each in patterns):
        # A name with brackets, such as "run [2].csv", is first of all a name.
        literal = (folder / pattern).is_file()
        names = [pattern] if literal else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        paths = [Path(name) for name in sorted(names) if holds_data(folder / name)]
        if not paths:
            raise InputError(
                f"{study_file.name}: no file matches {pattern!r}. Paths start from the study file's own folder "
                'and use /, as in "raw/*.csv".'
            )
        for path in paths:
            found.setdefault((folder / path).resolve(), path.as_posix())
    return dict(zip(_shown(found.values()), (folder / name for name in found.values()), strict=True))


def holds_data(path: Path) -> bool:
    # Excel's lock on an open file, and macOS's attributes of one.
    is_companion = path.name.startswith(("~$", "._"))
    return path.is_file() and not is_companion and not is_study_file(path)


def _shown(names: Collection[str]) -> list[str]:
    """A path that leaves the study's folder is cut to the end that tells it from the others."""

    def endings(name: str) -> list[str]:
        parts = name.split("/")
        return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]

    uses = Counter(ending for name in names for ending in endings(name))
    return [
        next((ending for ending in endings(name) if uses[ending] == 1), name)
        if Path(name).is_absolute() or ".." in Path(name).parts
        else name
        for name in names
    ]
