"""An executed notebook's cells and outputs as a list of items: prose, figures, tables, findings, checks and values."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
from bs4 import BeautifulSoup

from rpslab.report import tables
from rpslab.report.build import Step
from rpslab.report.manifest import Cell
from rpslab.report.text import escape

Item = dict[str, Any]
Outputs = list[dict[str, Any]]
INJECTED = "injected-parameters"
AUDIENCES = {"paper", "study", "jupyter"}
EXHIBITS = ("figure", "table")


def read_cells(step: Step) -> list[tuple[Cell, Outputs]]:
    """The notebook's prose as it is now, among its code as it was run. papermill's cell follows the parameters."""
    executed = json.loads((step.folder / "executed.ipynb").read_bytes())["cells"]
    code = [cell for cell in executed if cell["cell_type"] == "code"]
    (injected,) = (cell for cell in code if INJECTED in cell["metadata"].get("tags", ()))
    outputs = (cell["outputs"] for cell in code if cell is not injected)
    cells: list[tuple[Cell, Outputs]] = []
    for cell in (cell for cell in step.notebook.cells if INJECTED not in cell.tags):
        cells.append((cell, next(outputs) if cell.kind == "code" else []))
        if cell.kind == "code" and "parameters" in cell.tags:
            cells.append((Cell("code", "".join(injected["source"]), (INJECTED,)), injected["outputs"]))
    return cells


def read_items(step: Step, cells: list[tuple[Cell, Outputs]], audience: str) -> Iterator[Item]:
    """Each has the position of its `cell`, and says if it is `shown` in the report or only on the notebook's page."""
    for position, (cell, outputs) in enumerate(cells):
        meant_for = AUDIENCES.intersection(cell.tags)
        place = {"cell": position, "step": step, "shown": not meant_for or audience in meant_for}
        if cell.kind == "markdown" and (place["shown"] or "jupyter" in meant_for):
            yield {"kind": "prose", "text": cell.source, "written": True} | place
        for output in outputs:
            if output["output_type"] == "error" and "raises-exception" not in cell.tags:
                reason = escape(output["evalue"])
                text = f"*Left out: the rest of this chapter.* {reason}"
                yield place | {"kind": "prose", "text": text, "reason": reason, "shown": True}
                return
            for item in _items_of(output):
                yield place | item


def _items_of(output: dict[str, Any]) -> Iterator[Item]:
    """Streams give none: warnings and stray prints can hold paths, file names and rows of a lab's files."""
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items() if "text/" in kind}
    if item := output.get("metadata", {}).get("rpslab"):
        yield item
    elif output["output_type"] == "error":
        text = f"*This cell gave no result for these sessions ({escape(output['ename'])}).*"
        yield {"kind": "value", "text": text, "shown": False}
    elif found := BeautifulSoup(data.get("text/html", ""), "html.parser").find_all("table"):
        yield from filter(None, map(_html_table, found))
    elif output["output_type"] == "execute_result" and re.fullmatch(
        r"[^<>/\\`]{1,2000}", data.get("text/plain", "")
    ):
        # That leaves out objects' addresses and anything that could be a path.
        yield {"kind": "value", "text": f"```\n{data['text/plain']}\n```", "shown": False}


def _html_table(table: Any) -> Item | None:
    """A table that is no frame, such as a regression's summary. Only its text is kept."""
    rows = [
        [text for cell in row.find_all(["th", "td"]) for text in _spanned(cell)]
        for row in table.find_all("tr")
    ]
    if not any(rows):
        return None
    cells = pd.DataFrame(rows).fillna("")
    has_header = len(rows) > 1 and not any(cell.get_text().strip() for cell in table.tr.find_all("td"))
    whole = cells[1:].set_axis(cells.iloc[0], axis=1) if has_header else cells.rename(columns=lambda _: "")
    top, rest = tables.top_of(whole)
    title = escape(table.caption.get_text().strip().rstrip(".")) if table.caption else "From the notebook"
    frame = tables.flattened(whole.reset_index(drop=True))
    return {
        "kind": "table",
        "plain": "",
        "caption": f"{title}. {rest}",
        "body": tables.as_markdown(top),
        "frame": frame,
    }


def _spanned(cell: Any) -> list[str]:
    width = str(cell.get("colspan", ""))
    return [cell.get_text().strip(), *[""] * (min(int(width), 100) - 1 if width.isdecimal() else 0)]
