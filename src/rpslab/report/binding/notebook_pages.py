"""Each executed notebook as a page, through nbconvert: its text, its code and its results."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbconvert import TemplateExporter
from nbformat import from_dict
from nbformat.v4 import new_notebook
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from rpslab.report.binding import render
from rpslab.report.binding.chapters import BoundChapter
from rpslab.report.binding.outputs import INJECTED
from rpslab.report.binding.pandoc import TEMPLATES, Pandoc
from rpslab.report.binding.references import resolve
from rpslab.report.manifest import Cell

PATH_PARAMETER = re.compile(r"""(?m)^(study|out) *= *(?!""|'').+$""")


def notebook_pages(chapters: list[BoundChapter], up: str, pandoc: Pandoc) -> dict[str, str]:
    """The pages by notebook. `up` is the address of the documents, seen from them."""
    texts = {
        (chapter.name, position): resolve(text, chapters, chapter.document, "html", up)
        for chapter in chapters
        for position, text in _shown(chapter)
    }
    # pandoc, unlike nbconvert's Markdown, sets formulas without a script and keeps escaped text as text.
    converted = render.as_fragments(list(texts.values()), pandoc)
    fragments = dict(zip(texts, converted, strict=True))
    # nbconvert's own filter would set up Pygments for each cell, and its preprocessors have nothing to remove here.
    lexer, formatter = PythonLexer(), HtmlFormatter(cssclass=" highlight hl-python")
    exporter = TemplateExporter(
        raw_template=(TEMPLATES / "notebook.html.j2").read_text(encoding="utf-8"),
        filters={"coloured": lambda source: highlight(source or " ", lexer, formatter)},
        default_preprocessors=[],
    )
    colours = formatter.get_style_defs(".highlight")
    pages = {}
    for chapter in chapters:
        cells = [
            _cell(cell, position, shown)
            for position, cell in enumerate(chapter.cells)
            if (shown := fragments.get((chapter.name, position), "")) or cell.kind == "code"
        ]
        home = f"{up}{quote(chapter.document)}.html" + f"#chapter-{quote(chapter.name)}" * bool(
            chapter.number
        )
        resources = {"colours": colours, "notebook": chapter.name, "home": home}
        pages[chapter.name] = exporter.from_notebook_node(new_notebook(cells=cells), resources)[0]
    return pages


def _shown(chapter: BoundChapter) -> Iterator[tuple[int, str]]:
    for position in dict.fromkeys(item["cell"] for item in chapter.items):
        yield position, "\n\n".join(_markdown(item) for item in chapter.items if item["cell"] == position)


def _markdown(item: dict[str, Any]) -> str:
    if item["kind"] in ("prose", "value", "checks"):
        return item["text"]
    if item["kind"] not in ("figure", "table"):
        return ""
    unpublished = "plain" in item and not item["shown"]
    body = item["body"] or f"![]({'' if unpublished else '../figures/'}{quote(item['name'])}.png)\\ "
    label = f"**[](#{item['name']}).** " if "label" in item else ""
    needs_caption = not unpublished or item["step"].data_set or "simulated" in item["caption"]
    return f"{label}{item['caption']}\n\n{body}" if needs_caption else body


def _cell(cell: Cell, position: int, shown: str) -> Any:
    """Written out, since nbformat's constructors validate each piece and then the notebook again."""
    common = {"cell_type": cell.kind, "id": f"cell-{position}", "metadata": {}}
    if cell.kind == "markdown":
        return from_dict(common | {"source": shown})
    source = cell.source.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
    if {"parameters", INJECTED}.intersection(cell.tags):
        source = PATH_PARAMETER.sub(r"\1 = ...  # not published", source)
    outputs = [{"output_type": "display_data", "data": {"text/html": shown}, "metadata": {}}] if shown else []
    return from_dict(common | {"source": source, "execution_count": None, "outputs": outputs})
