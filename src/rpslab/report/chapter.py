"""What a notebook contributes to the report: prose, figures, tables, checks and findings.

Each is displayed once in Jupyter, and carries what the report needs in the output's metadata.
"""

import base64
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import publish_display_data

from rpslab.basis import meaning
from rpslab.errors import Unsupported
from rpslab.report import tables
from rpslab.report.exhibit import Bases, Checks, Exhibit, Picture, Table, Text, bases_of
from rpslab.report.text import Markdown, escape, fill
from rpslab.runtime.files import write_atomically
from rpslab.study import Study
from rpslab.words import counted, series

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chapter:
    """Captions, like all prose here, are Markdown: put users' text into them with `fill`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._reasons: set[str] = set()

    def show(self, exhibit: Exhibit) -> None:
        """What ending a cell with an exhibit does."""
        captioned = (part for part in exhibit.parts if isinstance(part, Table | Picture) and part.caption)
        evidence = next((part.name for part in captioned), None)
        for part in exhibit.parts:
            if isinstance(part, Table):
                self._table(part)
            elif isinstance(part, Picture):
                self._picture(part)
            elif isinstance(part, Checks):
                self.checks(part.checks)
            elif part.markdown:
                self._text(part, evidence)
        if exhibit.left_out:
            self._leave_out(f"`{exhibit.name}`", exhibit.left_out)

    def say(self, template: str, **values: object) -> None:
        """A paragraph, or a heading, with computed values filled in as text."""
        self._text(Text(fill(template, **values)))

    def finding(self, kind: str, template: str, **values: object) -> None:
        """A sentence for the first page, under the manifest's heading of that kind. Jupyter does not repeat it."""
        _publish(None, kind="finding", heading=kind, text=fill(template, **values))

    @contextmanager
    def if_supported(self, what: str) -> Iterator[None]:
        """Replace the rest of the block by a sentence if the study's design cannot support it."""
        try:
            yield
        except Unsupported as reason:
            self._leave_out(escape(what), reason)

    def figure(self, name: str, figure: "Figure", caption: str, basis: Bases, **options: Any) -> None:
        """Show a `Picture`."""
        self._picture(Picture(figure, basis, caption, name=name, **options))

    def table(self, name: str, table: pd.DataFrame, caption: str, basis: Bases, **options: Any) -> None:
        """Show a `Table`."""
        self._table(Table(table, basis, caption, name=name, **options))

    def save_table(self, name: str, table: pd.DataFrame, basis: Bases, **options: Any) -> None:
        """Write a `Table` without showing it."""
        self.table(name, table, "", basis, **options)

    def save_sessions(self, name: str, sessions: Study) -> None:
        """Write sessions beside the report, as a plain table that any command reads."""
        write_atomically(self.folder / f"{name}.csv", tables.as_csv(sessions.to_frame()))

    def save_stand_in(self, sessions: Study) -> None:
        """Write `stand_in.csv`, if these are it. Nobody else's sessions are ever published unasked."""
        if sessions.built_to_match:
            self.save_sessions("stand_in", sessions)

    def checks(self, checks: Iterable[Any]) -> None:
        """Enter verdicts in the scorecard."""
        if rows := [asdict(check) for check in checks]:
            verdicts = Counter(row["verdict"].replace("-", " ") for row in rows)
            tally = series(f"{count} {verdict}" for verdict, count in verdicts.most_common())
            seen = f"*{counted(len(rows), 'entry', 'entries')} for the scorecard: {tally}.*"
            _publish(seen, kind="checks", rows=json.dumps(rows), text=seen)

    def parts(self, rows: Iterable[dict[str, str]]) -> None:
        """Enter the parts of an atlas entry in `verdicts.csv` and the first page's tally."""
        _publish(None, kind="parts", rows=json.dumps(list(rows)))

    def ranges(self, table: pd.DataFrame) -> None:
        """Give scorecard rows, from any chapter, the `low` and `high` that other numbers predict for their `id`."""
        _publish(None, kind="ranges", rows=table[["id", "low", "high"]].to_json(orient="records"))

    def _text(self, text: Text, evidence: str | None = None) -> None:
        _publish(text.markdown, kind="prose", text=text.markdown, opening=text.opening)
        if text.finding:
            _publish(None, kind="finding", heading=text.finding, text=text.markdown, evidence=evidence)

    def _leave_out(self, what: str, reason: Unsupported) -> None:
        if str(reason) not in self._reasons:
            self._reasons.add(str(reason))
            text = f"*Left out: {what}.* {escape(reason)}"
            _publish(text, kind="prose", text=text, reason=escape(reason))

    def _table(self, table: Table) -> None:
        shown, file = table.for_readers(), self.folder / "tables" / table.name
        rows = tables.with_basis(table.rows, *bases_of(table.basis))
        write_atomically(Path(f"{file}.csv"), tables.as_csv(rows))
        write_atomically(Path(f"{file}.tex"), tables.as_latex(shown, _rests_on(table.basis)))
        if table.caption:
            top, rest = tables.top_of(shown)
            caption = table.caption + (f" {rest} `tables/{table.name}.csv` has them all." if rest else "")
            seen, body = tables.as_markdown(top), tables.as_markdown(top, spanning=True)
            self._captioned("table", table, caption, seen, body=body)

    def _picture(self, picture: Picture) -> None:
        from rpslab.plots.saving import figure_files
        from rpslab.report.plotted import plotted_numbers

        figure, name = picture.marked(), picture.name
        files = figure_files(name, figure)
        for path, content in files.items():
            write_atomically(self.folder / path, content)
        numbers = plotted_numbers(figure) if picture.numbers is None else picture.numbers
        if len(numbers):
            numbers = tables.with_basis(numbers, *bases_of(picture.basis))
            if picture.mark and "caveat" not in numbers:
                numbers = numbers.assign(caveat=picture.mark)
            write_atomically(self.folder / "plotted" / f"{name}.csv", tables.as_csv(numbers))
        if picture.animation:
            write_atomically(self.folder / "animations" / f"{name}.html", picture.animation)
            _display({"text/html": picture.animation})
        else:
            _display({"image/png": base64.b64encode(files[f"figures/{name}.png"]).decode()}, figure)
        self._captioned("figure", picture, picture.caption, "", body="", inches=float(figure.get_figwidth()))

    def _captioned(self, kind: str, part: Table | Picture, caption: str, seen: str, **more: object) -> None:
        caption = Markdown(f"{' '.join(caption.split())} *{_rests_on(part.basis)}*")
        label = f"{kind.capitalize()} {part.number}" if part.number else kind.capitalize()
        item = {"name": part.name, "number": part.number, "opening": part.opening, **more}
        _publish(
            f"**{label}.** {caption}\n\n{seen}",
            kind=kind,
            caption=caption,
            basis=bases_of(part.basis),
            **item,
        )


def _rests_on(basis: Bases) -> str:
    return "Basis: " + "; ".join(f"{name} ({meaning(name)})" for name in bases_of(basis)) + "."


def _display(data: dict[str, str], figure: "Figure | None" = None) -> None:
    """For Jupyter alone. An image is shown at the size of the text around it, not pixel for pixel."""
    size = {"image/png": {"width": round(110 * figure.get_figwidth())}} if figure else {}
    publish_display_data(data, metadata={"rpslab": {"kind": "display"}, **size})


def _publish(markdown: str | None, **item: object) -> None:
    data = {"text/markdown": markdown} if markdown else {"text/plain": ""}
    publish_display_data(data, metadata={"rpslab": item})
