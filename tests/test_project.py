"""The files that describe the project agree with one another."""

import ast
import json
import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from rpslab.paths import EXAMPLES
from rpslab.report.manifest import read_manifest
from rpslab.report.publish import copy_folders
from tests.outputs import cells_of

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NOTEBOOKS = sorted(
    file for file in (ROOT / "notebooks").rglob("*.ipynb") if ".ipynb_checkpoints" not in file.parts
)
SOURCE = sorted((ROOT / "src/rpslab").rglob("*.py"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_conda_environment_lists_the_same_libraries():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    *from_conda, from_pip = environment["dependencies"]
    listed = {
        line.replace("matplotlib-base", "matplotlib").replace("typst-py", "typst") for line in from_conda
    }
    wanted = {*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["lab"]}
    wanted = {line for line in wanted if not Requirement(line).marker}  # those work around missing wheels
    tools = {f"python{PROJECT['requires-python']}", "make", "pip", "pandoc>=3.6"}
    assert listed | set(from_pip["pip"]) == wanted | tools
    assert environment["channels"] == ["conda-forge", "nodefaults"]


@pytest.mark.parametrize("platform", ["linux x86_64", "darwin x86_64", "darwin arm64", "win32 AMD64"])
def test_every_dependency_is_pinned_within_its_range(platform):
    machine = dict(zip(("sys_platform", "platform_machine"), platform.split(), strict=True))

    def applying(lines):
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(machine)]

    pinned = applying((ROOT / "constraints.txt").read_text().splitlines())
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in pinned}
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    for needed in applying([*PROJECT["dependencies"], *extras]):
        assert needed.name == "rpslab" or needed.specifier.contains(pins[needed.name]), needed


def test_the_manifests_list_every_notebook_and_each_takes_parameters():
    listed = [
        each for folder in ("notebooks", "notebooks/atlas") for each in read_manifest(ROOT / folder).notebooks
    ]
    assert {each.path for each in listed} | {ROOT / "notebooks/explorer.ipynb"} == set(NOTEBOOKS)
    assert all(each.defaults()["out"] == "" for each in listed)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_are_stored_without_outputs(notebook):
    assert not any(cell.get("outputs") for cell in json.loads(notebook.read_bytes())["cells"])


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links_in_the_docs_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [
                re.sub(r"[^a-z0-9 _-]", "", each.lower()).replace(" ", "-") for each in headings
            ]


@pytest.mark.slow_except("fitting", "individuals", "methods", "reference", "simulations")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")],
    ids=lambda path: path.stem,
)
def test_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    copy_folders(EXAMPLES, tmp_path / "examples", "examples")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))
    assert examples
    if any("Explorer(" in example for example in examples):
        pytest.importorskip("ipywidgets", reason="the explorer needs the lab extra")
    exec(compile("\n".join(examples), page.name, "exec"), {"__name__": "__main__"})


def test_imports_run_one_way_down_the_layers():
    layers = [
        "cli",
        "explorer",
        "exhibits",
        "report",
        "papers",
        "atlas",
        "plots",
        "analysis",
        "sessions",
        "models",
    ]
    layers += ["engines", "stats", "runtime"]
    depth = {name: position for position, name in enumerate(layers)}
    for file in (ROOT / "src/rpslab").rglob("[!_]*.py"):
        own = file.relative_to(ROOT / "src/rpslab").parts[0]
        imported = set(re.findall(r"(?m)^ *(?:from|import) rpslab\.(\w+)", file.read_text(encoding="utf-8")))
        above = {name for name in imported - {own} if depth.get(name, 99) <= depth.get(own, len(layers))}
        assert not above, file


def test_no_imports_run_in_a_circle_even_inside_functions():
    modules = {
        ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): file
        for file in SOURCE
    }

    def imported(file):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in modules else node.module for name in names)
            elif isinstance(node, ast.Constant) and node.value != "rpslab":  # for `import_module`
                yield node.value

    graph = {name: (modules.keys() & imported(file)) - {name} for name, file in modules.items()}
    assert "rpslab.report.binding.bind" in graph["rpslab.report.pipeline"]
    TopologicalSorter(graph).prepare()  # raises CycleError, with the circle


def test_text_files_are_read_and_written_alike_on_windows():
    for file in SOURCE:
        for call in (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)):
            called = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
            if called in ("read_text", "write_text", "open"):
                text = ast.unparse(call)
                assert re.search(r"encoding=|'[rwxa]b'|Image\.open", text), f"{file}: {text}"


def test_the_table_of_results_names_the_notebook_that_makes_each_exhibit():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| \[?(Table|Figure) (\w+).*\]\(\.\./(notebooks/\w+\.ipynb)\)", page)
    assert len(rows) == 4 + 9 + 4
    for kind, number, notebook in rows:
        assert re.search(f"(?i){kind}[_ ]{number}", (ROOT / notebook).read_text(encoding="utf-8")), number


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_text_shows_as_raw_markup_in_jupyter(notebook):
    text = "\n".join(cells_of(notebook, "markdown") + cells_of(notebook, "code"))
    assert not re.findall(r"\[\]\(#|(?<![\w`])@[a-z_]+\d{4}", text)
    for other in re.findall(r"\]\((\w+\.ipynb)\)", text):
        assert (notebook.parent / other).exists()


@pytest.mark.parametrize("notebook", read_manifest(ROOT / "notebooks").notebooks, ids=lambda each: each.name)
def test_a_chapter_is_short_cells_that_do_not_ask_whose_study_it_is(notebook):
    _, _, *cells = cells_of(notebook.path, "code")  # after the parameters and the imports
    assert max((len(cell.splitlines()) for cell in cells), default=0) <= 12
    assert not re.findall(r"\bif (not )?study\b|\.original\b|built_to_match", "\n".join(cells))
