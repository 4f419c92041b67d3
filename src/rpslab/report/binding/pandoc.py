"""Calling pandoc, but not for a text that the last build converted."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import pypandoc

from rpslab.errors import NotebookFailed
from rpslab.report import fingerprints
from rpslab.runtime.files import write_atomically

TEMPLATES = Path(__file__).parent / "templates"
# Without these extensions nothing in the text can turn into markup or settings.
DIALECT = (
    "markdown-raw_html-raw_tex-native_divs-native_spans-yaml_metadata_block-simple_tables-multiline_tables"
)
#: pandoc searches its whole heap for garbage only once that is this large.
HEAP = ("+RTS", "-O200m", "-RTS")


class Pandoc:
    """Converts texts whose figures are in `folder`, and keeps the results in `store`.

    Each document states the `library`'s fingerprint. An edit to a plot changes only that, so it is filled in later.
    """

    def __init__(self, folder: Path, references: Sequence[Path], store: Path, library: str) -> None:
        self.folder, self.store, self.library = folder, store, library
        self.command = [
            *(pypandoc.get_pandoc_path(), *HEAP),
            *(f"--from={DIALECT}", "--wrap=none", "--eol=lf", "--columns=100000", "--citeproc"),
            "--metadata=reference-section-title:References",
            *(f"--lua-filter={TEMPLATES / name}" for name in ("headers.lua", "first_page.lua")),
            *(f"--bibliography={file}" for file in references),
        ]
        files = fingerprints.of_source([*sorted(TEMPLATES.glob("*.*")), *references])
        self.setting = pypandoc.get_pandoc_version(), self.command, files
        self.used: set[Path] = set()

    def convert(self, text: str, options: Sequence[str]) -> bytes:
        """For `options` that read no files but the templates."""
        key = fingerprints.of_values(self.setting, options, text.split(self.library))
        self.used.add(kept := self.store / key)
        if not kept.exists():
            write_atomically(kept, self.run(text, options).replace(self.library.encode(), key.encode()))
        return kept.read_bytes().replace(key.encode(), self.library.encode())

    def run(self, text: str, options: Sequence[str]) -> bytes:
        done = subprocess.run(
            [*self.command, *options],
            input=text.encode(),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            check=False,
        )
        if done.returncode:
            raise NotebookFailed("pandoc could not convert the notebooks' text; its message is above.")
        return done.stdout

    def forget_unused(self) -> None:
        for file in set(self.store.iterdir()) - self.used:
            file.unlink()
