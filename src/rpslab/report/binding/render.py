"""Markdown to one self-contained HTML page, and to a typeset PDF."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import typst

from rpslab.errors import NotebookFailed
from rpslab.report import fingerprints
from rpslab.report.binding.pandoc import TEMPLATES, Pandoc

HTML = ("--to=html5", f"--defaults={TEMPLATES / 'html.yaml'}", f"--lua-filter={TEMPLATES / 'tables.lua'}")
FIGURE = re.compile(rb'(?<=<img src=")figures/[\w-]+\.png(?=")')
#: Whatever might make a page load a file. A false alarm costs only time.
RESOURCE = re.compile(rb'(?i)\s(src|srcset|poster|data)\s*=|<(link|image|use)\s(?!rel="icon")|url\(|@import')


def as_html(title: str, markdown: str, pandoc: Pandoc) -> bytes:
    """pandoc takes half as long again to embed files, so it is asked to only if there are more than our figures."""
    options = [*HTML, "--number-sections", "--toc", "--toc-depth=2", "--metadata=link-citations"]
    options += [f"--template={TEMPLATES / 'report.html'}", f"--include-after-body={TEMPLATES / 'report.js'}"]
    text = _titled(title, markdown)
    page = pandoc.convert(text, options)
    figures = [pandoc.folder / path.decode() for path in FIGURE.findall(page)]
    if len(RESOURCE.findall(page)) > sum(map(Path.is_file, figures)):
        return pandoc.run(text, [*options, "--embed-resources"])
    return FIGURE.sub(lambda path: _as_address(pandoc.folder / path[0].decode()), page)


def as_fragments(texts: Sequence[str], pandoc: Pandoc) -> list[str]:
    """Pieces of a page, in one call because pandoc is slow to start."""
    divider = f"<!--{fingerprints.of_values(texts)}-->"  # no text can hold its own fingerprint
    markdown = "".join(f"{text}\n\n```{{=html}}\n{divider}\n```\n\n" for text in texts)
    pieces = pandoc.convert(_titled("", markdown), [*HTML, "--metadata=suppress-bibliography"])
    return pieces.decode().split(divider)[:-1]


def as_pdf(title: str, markdown: str, pandoc: Pandoc) -> bytes:
    options = ["--to=typst-citations", f"--template={TEMPLATES / 'report.typ'}"]
    source = pandoc.convert(_titled(title, markdown), options)
    try:
        return typst.compile(source, root=str(pandoc.folder), timestamp=0)  # type: ignore[type-var]
    except typst.TypstError as fault:
        raise NotebookFailed(f"The notebooks' text could not be typeset: {fault}") from fault


def _titled(title: str, markdown: str) -> str:
    return f"% {title}\n\n{markdown}"


def _as_address(png: Path) -> bytes:
    return b"data:image/png;base64," + base64.b64encode(png.read_bytes())
