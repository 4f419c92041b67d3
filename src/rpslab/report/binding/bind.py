"""Everything that a finished build publishes."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from rpslab.errors import NotebookFailed
from rpslab.report import fingerprints
from rpslab.report.binding import render
from rpslab.report.binding.chapters import BoundChapter, Medium, read_chapter
from rpslab.report.binding.entries import gather_parts
from rpslab.report.binding.first_page import Document, first_page
from rpslab.report.binding.notebook_pages import notebook_pages
from rpslab.report.binding.pandoc import Pandoc
from rpslab.report.binding.provenance import exhibits, list_of_exhibits, provenance_chapter
from rpslab.report.binding.references import resolve
from rpslab.report.binding.verdicts import gather_checks, scorecard_chapter
from rpslab.report.build import LIBRARY, Build
from rpslab.report.tables import as_csv
from rpslab.report.text import escape
from rpslab.runtime.files import write_atomically


def bind(build: Build, folder: Path, name: str, store: Path) -> None:
    """Fill `folder`. What the next binding may use again stays in `store`."""
    audience = "study" if build.subject else "paper"
    runs = groupby(build.steps, lambda step: step.notebook.name)
    chapters = [read_chapter(list(steps), audience) for _, steps in runs]
    documents = _documents(build, chapters, name)
    # The atlas shares its folder with the report, so its loose files get a subfolder.
    loose, files, up = (
        (folder, "", "../") if name == "report" else (folder / name, f"{quote(name)}/", "../../")
    )
    _gather_files(chapters, loose)
    if len(checks := gather_checks(chapters)):
        write_atomically(loose / "scorecard.csv", as_csv(checks))
    if len(parts := gather_parts(chapters)):
        write_atomically(loose / "verdicts.csv", as_csv(parts))
    write_atomically(loose / "exhibits.csv", as_csv(exhibits(chapters)))

    references = fingerprints.bibliographies(build.manifest.folder)
    pandoc = Pandoc(loose, references, store, build.sources[LIBRARY])

    def write(document: Document, medium: Medium) -> None:
        markdown = resolve(_markdown(build, document, medium, files), chapters, document.name, medium)
        convert = render.as_html if medium == "html" else render.as_pdf
        content = convert(escape(document.title), markdown, pandoc)
        write_atomically(folder / f"{document.name}.{medium}", content)

    def write_pages() -> None:
        for notebook, content in notebook_pages(chapters, up, pandoc).items():
            write_atomically(loose / "notebooks" / f"{notebook}.html", content)

    # The longest first, each with a core of its own, so that Typst is not left to finish alone.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        written = [pool.submit(write, each, "pdf") for each in documents]
        written += [pool.submit(write_pages), *(pool.submit(write, each, "html") for each in documents)]
    for each in written:
        each.result()
    pandoc.forget_unused()


def _documents(build: Build, chapters: list[BoundChapter], name: str) -> list[Document]:
    """A study's report is one document, and so is a part of the paper's that lies on one side of the divide."""
    manifest, companion = build.manifest, build.manifest.companion
    beyond = [chapter for chapter in chapters if chapter.steps[0].notebook.companion]
    main = [chapter for chapter in chapters if not chapter.steps[0].notebook.companion]
    if build.subject or not companion or not beyond:
        title = build.subject.title if build.subject else manifest.title
        documents = [Document(name, title, manifest.introduction, chapters)]
    else:
        documents = [Document(name, manifest.title, manifest.introduction, main)] * bool(main)
        documents += [
            Document(
                companion.name if main else name,
                companion.title,
                companion.introduction,
                beyond,
                most_findings=1,
            )
        ]
    for document in documents:
        for chapter in document.chapters:
            chapter.document = document.name
        for number, chapter in enumerate(document.kept, 1):
            chapter.place(document.name, number)
    return documents


def _gather_files(chapters: list[BoundChapter], folder: Path) -> None:
    """A table that a notebook gave a figure's name says more than the numbers read off the figure."""
    files = ((chapter, file) for chapter in chapters for file in chapter.files)
    for chapter, (place, source, gives_way) in sorted(files, key=lambda entry: entry[1][2]):
        if not (target := folder / place).exists():
            write_atomically(target, source.read_bytes() if isinstance(source, Path) else source)
        elif not gives_way:
            raise NotebookFailed(
                f"{chapter.name} and an earlier notebook both write {target.name}. Rename one."
            )


def _markdown(build: Build, document: Document, medium: Medium, files: str) -> str:
    checks = gather_checks(document.chapters)
    summary, selections = first_page(build, document, checks, medium, files)
    body = [chapter.markdown(medium, files) for chapter in document.kept]
    if len(checks):
        body.append(scorecard_chapter(checks, len(body) + 1, medium, selections, files, "".join(body)))
    body.append(provenance_chapter(build, document.chapters))
    return "\n\n".join([summary, list_of_exhibits(document.kept) if medium == "html" else "", *body])
