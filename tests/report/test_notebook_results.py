"""What a cell shows reaches the right document: plain frames and plots, exhibits, and runs on several data sets."""

import json

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pypdf import PdfReader

from rpslab.report import fingerprints, pipeline
from rpslab.report.manifest import read_manifest
from tests.outputs import soup

pytestmark = pytest.mark.slow

MANIFEST = """
title = "Main"
introduction = "Intro."
headings = {}
companion = { name = "beyond", title = "More", introduction = "Further." }
chapter = [
    { notebook = "mine", inputs = ["study"] },
    { notebook = "ruled_out" },
    { notebook = "people", inputs = ["study"], companion = true, each = ["wang2014", "brockbank2024"] },
]
"""
START = "import helpers, pandas as pd, rpslab\nchapter = helpers.open_chapter(out)"
NOTEBOOKS = {
    "mine": [
        new_markdown_cell(
            '# Mine\n\nAs <cite data-cite="wang2014">W (2014)</cite> saw in [the people](people.ipynb), '
            "[that table](#sizes) and [this one](#table_s1)."
        ),
        new_code_cell(
            "sessions = helpers.load_sessions('sessions.csv')\nrows = rpslab.period_rows(sessions)"
        ),
        new_code_cell("rows.groupby('session')['l1'].mean()"),
        new_code_cell("rows.assign(note='=1+1 <b>')"),
        new_code_cell(
            "import matplotlib.pyplot as plt\nplt.plot([1, 2], [3, 4])\nplt.title('My $^ plot')\nplt.gcf()"
        ),
        new_code_cell(
            "import statsmodels.formula.api as smf\nsmf.ols('l1 ~ period', rows).fit().summary().tables[1]"
        ),
        new_code_cell("rows.head(2).assign(private_look=1)", metadata={"tags": ["jupyter"]}),
        new_code_cell("6 * 7"),
        new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        new_code_cell("from rpslab.exhibits import distance\ndistance.table_s1(sessions)"),
        new_code_cell("distance.figure_2(sessions)", metadata={"tags": ["study"]}),
    ],
    "ruled_out": [
        new_markdown_cell("# Impossible\n\nA long method."),
        new_code_cell("raise rpslab.Unsupported('No <groups>.')"),
    ],
    "people": [
        new_markdown_cell("# People\n\nSaid once."),
        new_code_cell(
            "from rpslab.report.exhibit import Table, Text, exhibit\n"
            "@exhibit\n"
            "def sizes():\n"
            "    yield Table(pd.DataFrame({'letters': [len(study)]}), 'real', 'Sizes.')\n"
            "    yield Text(f'It has {len(study)} letters.', finding='result')\n"
            "sizes()"
        ),
    ],
}


def build(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "prepared_public_studies", lambda: ["wang2014", "brockbank2024"])
        patch.setattr(pipeline, "input_files", lambda name: [])
        pipeline.build_report(read_manifest(folder / "notebooks"), folder / "out")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    import rpslab

    folder = tmp_path_factory.mktemp("results")
    (folder / "notebooks/references").mkdir(parents=True)
    (folder / "notebooks/manifest.toml").write_text(MANIFEST)
    works = (
        f"@misc{{{key}, author={{{key[:-4].title()}}}, year={{{key[-4:]}}}}}"
        for key in ("wang2014", "brockbank2024")
    )
    (folder / "notebooks/references/a.bib").write_text("\n".join(works))
    rpslab.simulate("nash", rounds=40, runs=2).to_frame().to_csv(
        folder / "notebooks/sessions.csv", index=False
    )
    for name, cells in NOTEBOOKS.items():
        start = [
            new_code_cell('study = ""\nout = ""', metadata={"tags": ["parameters"]}),
            new_code_cell(START),
        ]
        nbformat.write(new_notebook(cells=[cells[0], *start, *cells[1:]]), folder / f"notebooks/{name}.ipynb")
    build(folder)
    return folder / "out"


def words(page):
    return " ".join(page.text.split())


def test_a_plain_table_or_plot_reaches_the_report_once_with_its_numbers(out):
    page = soup(out / "report.html")
    shown = [each["id"] for each in page.select("main .table, main figure")]
    assert shown == ["table_mine_1", "table_mine_2", "figure_mine_3", "table_mine_4", "table_s1"]
    assert list(pd.read_csv(out / "tables/table_mine_1.csv")["session"]) == ["sim-1", "sim-2"]
    whole = pd.read_csv(out / "tables/table_mine_2.csv")
    assert (len(whole), set(whole["note"])) == (80, {"'=1+1 <b>"})
    assert "The first 60 of 80 rows" in page.select_one("#table_mine_2").text
    assert pd.read_csv(out / "tables/figure_mine_3.csv")[["x", "y"]].to_numpy().tolist() == [[1, 3], [2, 4]]
    assert "My $^ plot" in page.select_one("#figure_mine_3 figcaption").text
    assert "Intercept" in page.select_one("#table_mine_4").text
    assert "Intercept" in "".join(each.extract_text() for each in PdfReader(out / "report.pdf").pages)


def test_nothing_from_simulated_sessions_goes_unmarked(out):
    assert "simulated" in PdfReader(out / "figures/figure_mine_3.pdf").pages[0].extract_text()
    for name in ("table_mine_1", "figure_mine_3", "table_mine_4"):
        assert "simulated" in soup(out / "report.html").select_one(f"#{name}").text
        assert pd.read_csv(out / f"tables/{name}.csv")["caveat"].str.contains("simulated").all()


def test_tags_keep_results_to_the_notebooks_page(out):
    report, notebook = soup(out / "report.html"), soup(out / "notebooks/mine.html")
    assert "private_look" not in report.text
    assert "private_look" in notebook.select("table")[3].text
    assert "42" in [each.text.strip() for each in notebook.select("pre")]
    assert "gave no result for these sessions (ZeroDivisionError)" in words(notebook)
    assert (out / "figures/figure_2.png").exists() and not report.select("#figure_2")


def test_the_documents_refer_to_each_other(out):
    page = soup(out / "report.html")
    assert (
        "As Wang (2014) saw in the people (chapter 1 of the companion), Table 1.1 of the companion and Table S1."
        in words(page)
    )
    assert {"beyond.html", "beyond.html#chapter-people", "beyond.html#sizes_wang2014"} <= {
        link["href"] for link in page.select("a")
    }
    assert soup(out / "beyond.html").select_one("#documents a")["href"] == "report.html"
    assert "More" in PdfReader(out / "beyond.pdf").pages[0].extract_text()


def test_a_chapter_that_raises_unsupported_is_one_line(out):
    text = words(soup(out / "report.html"))
    assert "Left out: “Impossible” No <groups>." in text
    assert "A long method" not in text


def test_a_notebook_runs_on_each_data_set_and_its_text_comes_once(out):
    page = soup(out / "beyond.html")
    assert page.text.count("Said once.") == 1
    assert "Brockbank (2024). It has 13 letters." in words(page.main)
    assert [link["href"] for link in page.select("header li a[title]")] == ["#sizes_wang2014"]
    assert pd.read_csv(out / "tables/sizes_wang2014.csv")["letters"][0] == 8


def test_an_edit_to_a_plot_reruns_only_the_notebooks_that_drew_it(out, monkeypatch, capsys):
    modules = fingerprints.of_presentation()
    monkeypatch.setattr(fingerprints, "of_library", lambda: "edited")
    monkeypatch.setattr(
        fingerprints,
        "of_presentation",
        lambda: modules | {"rpslab.plots.bubbles": "1", "rpslab.plots.flow": "1"},
    )
    build(out.parent)
    ran = [
        line.split()[1]
        for line in capsys.readouterr().err.replace("\r", "\n").splitlines()
        if line.startswith("[")
    ]
    assert ran == ["mine"]
    (used,) = (out / ".rpslab/report").glob("mine-*/presented.json")
    assert "rpslab.plots.flow" not in json.loads(used.read_bytes())
