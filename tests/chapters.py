"""Running notebooks' cells in this process, which is far quicker than a kernel. Figures are drawn but not saved."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd
from matplotlib import pyplot

import helpers
import rpslab
from rpslab.errors import Unsupported
from rpslab.paths import NOTEBOOKS
from rpslab.report import chapter
from rpslab.report.exhibit import DISPLAYS, Exhibit
from rpslab.report.tables import as_csv


@dataclass
class Report:
    items: list = field(default_factory=list)
    #: The last notebook's.
    variables: dict = field(default_factory=dict)
    #: From cells tagged `raises-exception`, which a build passes over.
    errors: list = field(default_factory=list)

    @property
    def text(self):
        shown = (item for item in self.items if item["kind"] != "finding")
        parts = (item.get(part, "") for item in shown for part in ("text", "caption", "body"))
        return "\n".join(parts).replace("\\", "")

    @property
    def figures(self):
        return {item["name"]: item["figure"] for item in self.items if item["kind"] == "figure"}

    @property
    def findings(self):
        return [item for item in self.items if item["kind"] == "finding"]

    @property
    def checks(self):
        rows = (json.loads(item["rows"]) for item in self.items if item["kind"] == "checks")
        return pd.DataFrame([row for own in rows for row in own])


def run_chapters(monkeypatch, out, sessions, names, *, explore=False, **parameters):
    """On `sessions`, or with None on the notebooks' own. Cells tagged `raises-exception` run only with `explore`."""
    report = Report()

    def picture(self, picture):
        report.items.append(
            {"kind": "figure", "name": picture.name, "figure": picture.marked(), "caption": picture.caption}
        )

    monkeypatch.setattr(chapter, "_publish", lambda markdown, **item: report.items.append(item))
    monkeypatch.setattr(chapter.Chapter, "_picture", picture)
    if sessions is not None:
        monkeypatch.setattr(helpers, "load_sessions", lambda _: sessions)
        parameters["study"] = "given"
    for name in names:
        report.variables = {}
        with suppress(Unsupported):
            for cell in json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())["cells"]:
                tags = cell["metadata"].get("tags", ())
                if cell["cell_type"] == "code" and (explore or "raises-exception" not in tags):
                    _run_cell("".join(cell["source"]), report, may_fail="raises-exception" in tags)
                if "parameters" in tags:
                    report.variables |= parameters | {"out": str(out)}
    pyplot.close("all")
    return report


def _run_cell(source, report, may_fail):
    *body, last = ast.parse(source).body
    try:
        exec(
            compile(ast.Module(body if isinstance(last, ast.Expr) else [*body, last], []), "cell", "exec"),
            report.variables,
        )
        value = eval(ast.unparse(last), report.variables) if isinstance(last, ast.Expr) else None
    except Exception as error:
        if not may_fail:
            raise
        report.errors.append(error)
        return
    if isinstance(value, Exhibit):
        DISPLAYS[-1](value)


def assert_the_library_gives_the_same(study, out, names):
    """Each of these tables is in the chapters' folder as `rpslab.table` gives it, or neither makes it."""
    made = {}
    for name in names:
        with suppress(Unsupported):
            made[name] = as_csv(rpslab.table(study, name))
    written = {file.stem: file.read_text(encoding="utf-8") for file in out.glob("tables/*.csv")}
    assert made == {name: text for name, text in written.items() if name in names}
    assert made or study.design == "computer"  # which has no group, and so none of the supplement's tables
