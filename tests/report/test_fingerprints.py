"""Which edits make a step of the build stale."""

import os

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rpslab.report import fingerprints
from rpslab.report.manifest import Notebook
from rpslab.report.neighbours import files_near
from rpslab.report.publish import publish


def write(folder, name, content=b"1"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


@pytest.fixture(autouse=True)
def notebook(tmp_path):
    cells = [new_markdown_cell("See [the next chapter](b.ipynb)."), new_code_cell("%run shared.ipynb")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")


def state(folder, out="results"):
    nearby = files_near(folder, folder / out)
    return fingerprints.of_neighbours(nearby), fingerprints.of_code(Notebook(folder / "a.ipynb"), nearby)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        *(
            (name, True)
            for name in ("x.csv", "deep/er/x.py", ".env", ".data/x", "shared.ipynb", "base.ipynb")
        ),
        *((name, False) for name in ("b.ipynb", "manifest.toml", "references/x.bib", "results/x.csv")),
        *((name, False) for name in (".git/x", ".venv/x", "env/x", "deep/__pycache__/x", "build/lab/x")),
    ],
)
def test_what_counts_as_a_notebooks_input(tmp_path, name, counts):
    write(tmp_path, "shared.ipynb", b"%run base.ipynb")
    write(tmp_path, "env/pyvenv.cfg")
    write(tmp_path, name, b"1")
    before = state(tmp_path)
    write(tmp_path, name, b"2")
    assert (state(tmp_path) != before) == counts


@pytest.mark.parametrize("out", [".", "another"])
def test_a_report_is_no_input_but_another_commands_table_is(tmp_path, out):
    before = state(tmp_path, ".")
    publish(tmp_path / out, "report", {"report.html": "1", "tables/x.csv": "1"}, {})
    assert state(tmp_path, ".") == before
    publish(tmp_path / out, "simulate", {"distances.csv": "1"}, {})
    assert state(tmp_path, ".") != before


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_a_large_file_behind_a_link_is_watched(tmp_path):
    notebooks = tmp_path / "notebooks"
    write(notebooks, "a.ipynb", (tmp_path / "a.ipynb").read_bytes())
    write(tmp_path, "data/large", bytes(fingerprints.MOST_BYTES_READ + 1))
    (notebooks / "data").symlink_to(tmp_path / "data")
    (notebooks / "circle").symlink_to(notebooks)
    (notebooks / "broken").symlink_to(tmp_path / "absent")
    before = state(notebooks)
    assert state(notebooks) == before
    write(tmp_path, "data/large", bytes(fingerprints.MOST_BYTES_READ + 2))
    assert state(notebooks) != before


def test_line_ends_count_in_data_but_not_in_source(tmp_path):
    write(tmp_path, "unix/x", b"a\nb\n")
    write(tmp_path, "windows/x", b"a\r\nb\r\n")
    unix, windows = [tmp_path / "unix/x"], [tmp_path / "windows/x"]
    assert fingerprints.of_source(unix) == fingerprints.of_source(windows)
    assert fingerprints.of_files(unix) != fingerprints.of_files(windows)
