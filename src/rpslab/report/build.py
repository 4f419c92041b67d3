"""What one build is made of: the pipeline fills these in, and the binding reads them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rpslab.report.manifest import Manifest, Notebook

#: In a step's folder: the library's `modules` that its notebook imported, and the `mark` of its plain outputs.
RECORD = "kernel.json"
#: The first of a build's `sources`.
LIBRARY = "Library and printed values"


def read_record(folder: Path) -> dict[str, Any]:
    """Empty if the notebook opened no chapter."""
    return json.loads((folder / RECORD).read_bytes()) if (folder / RECORD).exists() else {}


@dataclass(frozen=True)
class Subject:
    """What the first page must know about a user's study."""

    title: str
    basis: str
    original: bool
    built_to_match: bool
    #: What was left out or is missing, to be said on every build, whether or not the study is read again.
    cautions: list[str]


@dataclass(frozen=True)
class Step:
    notebook: Notebook
    parameters: Mapping[str, object]
    folder: Path
    #: The public data set, if the notebook is run once for each.
    data_set: str = ""


@dataclass(frozen=True)
class Build:
    manifest: Manifest
    subject: Subject | None
    steps: list[Step]
    settings: Mapping[str, str]
    public: list[str]
    #: From what was used, in words, to its fingerprint.
    sources: Mapping[str, str]
