"""A notebook as a chapter: the items of its runs in order, with named and numbered exhibits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from rpslab.report.binding.evidence import anchored, mark_evidence
from rpslab.report.binding.outputs import EXHIBITS, Item, read_cells, read_items
from rpslab.report.build import Step, read_record
from rpslab.report.manifest import Cell
from rpslab.report.tables import as_csv
from rpslab.report.text import escape

Medium = Literal["html", "pdf"]
#: Its place beside the report, its source or text, and whether it gives way to another there.
File = tuple[str, Path | str, bool]
TEXT_INCHES = 6.5


@dataclass
class BoundChapter:
    steps: Sequence[Step]
    cells: list[Cell]
    #: All that the notebook showed. Its page has these, and the report has those that are `shown`.
    items: list[Item]
    #: The document that holds it, and its place there. One that is left out has no number.
    document: str = ""
    number: int = 0

    @property
    def name(self) -> str:
        return self.steps[0].notebook.name

    @property
    def title(self) -> str:
        headings = (re.search(r"(?m)^# (.*)$", item["text"]) for item in self.of_kind("prose"))
        return next((heading[1] for heading in headings if heading), escape(self.name))

    def of_kind(self, *kinds: str) -> list[Item]:
        """Checks and their like count whether or not their cell is shown."""
        wanted = (item for item in self.items if item["kind"] in kinds)
        return [item for item in wanted if item["shown"] or "rows" in item]

    @property
    def reasons_left_out(self) -> list[str]:
        """A method with no result is not worth reading."""
        if self.of_kind(*EXHIBITS, "checks"):
            return []
        return list(dict.fromkeys(item["reason"] for item in self.items if "reason" in item))

    def place(self, document: str, number: int) -> None:
        self.document, self.number = document, number
        seen: Counter[str] = Counter()
        for item in self.of_kind(*EXHIBITS):
            kind = item["kind"].capitalize()
            seen[kind] += not item.get("number")
            item["label"] = f"{kind} {item.get('number') or f'{number}.{seen[kind]}'}"
        mark_evidence(self.of_kind("prose", "finding", *EXHIBITS), number)

    @cached_property
    def files(self) -> list[File]:
        return list(self._files())

    def _files(self) -> Iterator[File]:
        for step in self.steps:
            for pattern in ("*.csv", "tables/*", "figures/*", "plotted/*"):
                for file in step.folder.glob(pattern):
                    folder = pattern.rpartition("*")[0].replace("plotted", "tables")
                    yield f"{folder}{_named(file.stem, step)}{file.suffix}", file, pattern == "plotted/*"
        for item in (item for item in self.items if "plain" in item):
            folder = item["step"].folder / "plain"
            for file in folder.glob(f"*/{item['plain']}.*" if item["shown"] else f"*/{item['plain']}.png"):
                place = file.parent.name if item["shown"] else "notebooks"
                yield f"{place}/{item['name']}{file.suffix}", file, False
            if item["shown"] and "frame" in item:
                caveat = {"caveat": mark} if (mark := _mark(item["step"])) else {}
                yield f"tables/{item['name']}.csv", as_csv(item["frame"].assign(**caveat)), False

    def markdown(self, medium: Medium, files: str, *, opening: bool = False) -> str:
        """The chapter or, with `opening`, its part of the first page. `files` is the address of the loose files."""
        blocks = []
        for item in self.of_kind("prose", *EXHIBITS):
            if item.get("opening", False) != opening:
                continue
            if item["kind"] == "prose":
                blocks.append(anchored(item))
            elif item["kind"] == "table":
                blocks.append(table_block(item["name"], self._caption(item, medium, files), item["body"]))
            else:
                blocks.append(self._figure(item, medium, files))
        return re.sub(r"(?m)^# (.*)$", rf"# \1 {{#chapter-{self.name}}}", "\n\n".join(blocks), count=1)

    def _caption(self, item: Item, medium: Medium, files: str) -> str:
        source = f"Notebook {escape(self.name)}"
        if medium == "html":  # a PDF travels without its folder
            source = f"[{source}]({files}notebooks/{quote(self.name)}.html#cell-{item['cell']})"
            if (table := f"tables/{item['name']}.csv") in (place for place, _, _ in self.files):
                source += f", [CSV]({files}{quote(table)})"
        return f"**{item['label']}.** {item['caption']} [{source}.]{{.source}}"

    def _figure(self, item: Item, medium: Medium, files: str) -> str:
        name, caption = item["name"], self._caption(item, medium, files)
        animation = item["step"].folder / "animations" / f"{name}.html"
        if medium == "html" and animation.exists():
            fence = "`" * 12
            player = f"{fence}{{=html}}\n{animation.read_text(encoding='utf-8')}\n{fence}"
            return f"::: {{#{name} .animation}}\n{player}\n\n{caption}\n:::"
        width = min(100, round(100 * item["inches"] / TEXT_INCHES))
        return (
            f"![{caption}](figures/{name}.{'png' if medium == 'html' else 'pdf'}){{#{name} width={width}%}}"
        )


def table_block(name: str, caption: str, body: str) -> str:
    return f"::: {{#{name} .table}}\n{body}\n\nTable: {caption}\n:::"


def read_chapter(steps: Sequence[Step], audience: str) -> BoundChapter:
    """Of a notebook that ran on several data sets, each cell's text comes once and then its results for each."""
    cells = [read_cells(step) for step in steps]
    runs = [
        _of_data_set(list(read_items(step, own, audience)), step)
        for step, own in zip(steps, cells, strict=True)
    ]
    if complete := [run for run in runs if any(item["kind"] in EXHIBITS and item["shown"] for item in run)]:
        runs = complete
    items = sorted((item for run in runs for item in run), key=lambda item: item["cell"])
    merged = [
        item for _, cell in groupby(items, lambda item: item["cell"]) for item in _once(list(cell), len(runs))
    ]
    chapter = BoundChapter(steps, [cell for cell, _ in cells[0]], merged)
    stem = re.sub(r"\W", "_", chapter.name)
    for position, item in enumerate((item for item in merged if "plain" in item), 1):
        item["name"] = f"{item['kind']}_{stem}_{position}"
        basis = "; ".join(filter(None, ["not stated", _mark(item["step"])]))
        item |= {"caption": f"{item['caption'].strip()} *Basis: {basis}.*", "basis": ["not stated"]}
    return chapter


def _mark(step: Step) -> str:
    return read_record(step.folder).get("mark", "")


def _named(name: str, step: Step) -> str:
    return f"{name}_{step.data_set}" if step.data_set else name


def _of_data_set(items: list[Item], step: Step) -> list[Item]:
    """With the data set in each exhibit's name and caption. Its name is its key in the bibliography."""
    if not step.data_set:
        return items
    for item in (item for item in items if not item.get("written")):
        for key in filter(item.get, ("name", "evidence")):
            item[key] = _named(item[key], step)
        for key in {"text", "caption"} & item.keys():
            item[key] = re.sub(r"(?<=`tables/)\w+(?=\.csv`)", lambda name: _named(name[0], step), item[key])
        if "caption" in item:
            item |= {"caption": f"Data of @{step.data_set}. {item['caption']}", "number": None}
    return items


def _once(cell: list[Item], runs: int) -> Iterator[Item]:
    """One cell's items. Prose that every run has comes once, and any other begins by naming its data set."""
    texts = Counter((item["kind"], item["text"]) for item in cell if "text" in item and "rows" not in item)
    answered = any("reason" not in item for item in cell)
    said, named = set(), set()
    for item in cell:
        key, data_set = (item["kind"], item.get("text")), item["step"].data_set
        if not data_set or key not in texts:
            yield item
        elif item.get("written") or (runs > 1 and texts[key] >= runs and item["kind"] != "finding"):
            if key not in said:
                said.add(key)
                yield item
        elif "reason" not in item or runs == 1 or not answered:
            is_first = item["kind"] == "finding" or (
                runs > 1 and data_set not in named and item["kind"] == "prose"
            )
            named.add(data_set)
            plain = is_first and not item["text"].startswith(("#", "- "))
            yield item | {"text": f"*@{data_set}.* {item['text']}"} if plain else item
