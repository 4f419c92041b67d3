"""Setting up a notebook's kernel, so that whatever table or plot a cell shows can reach the report."""

import base64
import json
import sys
import warnings
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython import get_ipython
from IPython.display import publish_display_data

from rpslab.basis import image_mark
from rpslab.report import tables
from rpslab.report.build import RECORD
from rpslab.report.chapter import Chapter
from rpslab.report.exhibit import DISPLAYS
from rpslab.report.text import escape
from rpslab.runtime.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The bases of the studies that this notebook has read.
BASES_READ: list[str] = []


def attach(chapter: Chapter, *, building: bool) -> None:
    """Outside a build, frames and plots are left to Jupyter, but for the mark on simulated play."""
    DISPLAYS[1:] = [chapter.show]
    if (shell := get_ipython()) is None:
        return
    plain, formatters = _PlainOutputs(chapter.folder), shell.display_formatter
    if not building:
        formatters.mimebundle_formatter.for_type_by_name("matplotlib.figure", "Figure", _mark_figure)
        return
    # With few sessions statsmodels says this of a summary's overall F test, once for each notebook that shows one.
    warnings.filterwarnings("ignore", "covariance of constraints does not have full rank")
    formatters.ipython_display_formatter.for_type_by_name("matplotlib.figure", "Figure", plain.figure)
    for kind in (pd.DataFrame, pd.Series):
        formatters.mimebundle_formatter.for_type(kind, plain.table)
    shell.events.register("post_run_cell", lambda _: _record(chapter.folder))


def _mark() -> str:
    return f"from a notebook whose sessions are {image_mark(*BASES_READ)}" * ("stand-in" in BASES_READ)


def _mark_figure(figure: "Figure") -> None:
    from rpslab.plots.saving import mark_below

    mark_below(figure, _mark())


def _record(folder: Path) -> None:
    modules = [name for name in [*sys.modules] if name.startswith("rpslab.")]
    record, file = json.dumps({"modules": modules, "mark": _mark()}).encode(), folder / RECORD
    if not file.exists() or file.read_bytes() != record:
        write_atomically(file, record)


class _PlainOutputs:
    """Keeps each frame and figure in `plain/`. The binding publishes those of cells that are meant for the report.

    Nothing says what they rest on, so each is marked if the notebook has read any simulated sessions.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.numbers = folder / "plain", count(1)

    def table(self, value: pd.DataFrame | pd.Series) -> tuple[dict, dict[str, Any]]:
        rows, name = tables.flattened(value), str(next(self.numbers))
        write_atomically(self.folder / "tables" / f"{name}.csv", tables.as_csv(self._marked(rows)))
        top, rest = tables.top_of(rows)
        return {}, self._item("table", name, f"From the notebook. {rest}", body=tables.as_markdown(top))

    def figure(self, figure: "Figure") -> None:
        from matplotlib import pyplot

        from rpslab.plots.saving import figure_files, mark_below
        from rpslab.report.plotted import plotted_numbers

        pyplot.close(figure)  # or the end of the cell would show it again
        name, titles = (
            str(next(self.numbers)),
            [figure.get_suptitle(), *(each.get_title() for each in figure.axes)],
        )
        files = figure_files(name, mark_below(figure, _mark()), tight=True)
        for path, content in files.items():
            write_atomically(self.folder / path, content)
        if len(numbers := plotted_numbers(figure)):
            write_atomically(self.folder / "tables" / f"{name}.csv", tables.as_csv(self._marked(numbers)))
        title = titles[0] or (titles[1] if len(titles) == 2 else "")
        caption = f"{escape(title.rstrip('.'))}." if title else "From the notebook."
        item = self._item("figure", name, caption, body="", inches=float(figure.get_figwidth()))
        image = base64.b64encode(files[f"figures/{name}.png"]).decode()
        size = {"image/png": {"width": round(110 * figure.get_figwidth())}}
        publish_display_data({"image/png": image}, metadata=item | size)

    def _marked(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(caveat=_mark()) if _mark() else rows

    def _item(self, kind: str, name: str, caption: str, **more: object) -> dict[str, Any]:
        return {"rpslab": {"kind": kind, "plain": name, "caption": caption, **more}}
