"""Links, the scorecard's search and the narrow layout, on one small report."""

import shutil
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pypdf import PdfReader

from rpslab.report.binding.evidence import mark_evidence
from rpslab.report.manifest import read_manifest
from rpslab.report.pipeline import build_report
from tests.outputs import soup

pytestmark = pytest.mark.slow

LABEL = "<img src=x> [](#wide) $a$"
CELLS = [
    """
import sys, pandas as pd, helpers
from rpslab.papers.scorecard import Source
from rpslab.plots.style import panels
chapter = helpers.open_chapter(out)
print(study), print(out, file=sys.stderr)
study
""",
    f"""
chapter.say("Filler. " * 600)
chapter.say("## Cycles\\n\\nGroups turn counterclockwise in {{label}}.", label={LABEL!r})
chapter.say("Something else. " * 300)
chapter.finding("result", "Groups turn counterclockwise.")
""",
    """
figure, axes = panels(height=2)
axes[0, 0].plot([1, 2], [3, 4])
chapter.figure("line", figure, "Distance rises.", "theory")
wide = pd.DataFrame({"label": ["first"]} | {f"column{n}": [n] for n in range(12)})
chapter.table("wide", wide, "A long caption. " * 9, "theory")
""",
    f"""
chapter.finding("result", "Distance rises.")
table = Source("P", "Table 1")
chapter.checks(table.number(f"t{{n}}", {LABEL!r}, f"{{n}}.047", n + 0.047, "theory") for n in range(1, 60))
chapter.checks([Source("P", "Section 10").number("slip", "a size", "1", 2, "theory").because("One slip.")])
chapter.checks([Source("P", "Section 9").number("p", "the p-value", ".047", 0.047, "theory")])
""",
    'chapter.finding("slip", "One slip.")',
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("found")
    (out / "notebooks/references").mkdir(parents=True)
    (out / "notebooks/references/a.bib").write_text("@misc{hoffman2015, author={A}, title={T}, year={2015}}")
    (out / "notebooks/manifest.toml").write_text(
        'title = "T"\nintroduction = ""\nheadings = {}\nchapter = [{ notebook = "one", inputs = ["study"] }]'
    )
    cells = [
        new_markdown_cell("# One\n\nSee [](#line) and $x^2$."),
        new_code_cell('out = ""\nstudy = ""', metadata={"tags": ["parameters"]}),
        *map(new_code_cell, CELLS),
    ]
    nbformat.write(new_notebook(cells=cells), out / "notebooks/one.ipynb")
    rows = [f"s,{period},{subject},rock,2" for period in (1, 2) for subject in (1, 2, 3)]
    (out / "jane_doe.csv").write_text("\n".join(["session,period,subject,choice,a", *rows]))
    build(out)
    return out


def build(out):
    build_report(read_manifest(out / "notebooks"), out, study=str(out / "jane_doe.csv"))


@pytest.fixture
def visit(browser, out, tmp_path):
    """The page, copied without its folder, on a phone."""
    alone = shutil.copyfile(out / "report.html", tmp_path / "report.html").as_uri()
    requests, errors = [], []

    def visit(**options):
        page = browser.new_page(viewport={"width": 360, "height": 640}, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(alone)
        return page

    yield visit
    assert (set(requests), errors) == ({alone}, [])


def on_screen(locator):
    box = locator.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= 360 and 0 <= box["y"] < 640


def test_no_link_is_dead(out):
    for page in (out / "report.html", out / "notebooks/one.html"):
        for link in soup(page).select("a[href]"):
            file, _, anchor = unquote(link["href"]).partition("#")
            target = page.parent / file if file else page
            assert target.is_file()
            assert not anchor or soup(target).find(id=anchor), link
    sources = [link["href"] for link in soup(out / "report.html").select("#line .source a")]
    assert sources == ["notebooks/one.html#cell-5", "tables/line.csv"]
    assert pd.read_csv(out / "tables/line.csv")[["x", "y"]].to_numpy().tolist() == [[1, 3], [2, 4]]
    links = [
        link.get_object() for page in PdfReader(out / "report.pdf").pages for link in page.get("/Annots", ())
    ]
    assert links and not any("/URI" in link.get("/A", {}) for link in links)


def test_the_notebook_shows_its_code_and_no_path(out):
    page = soup(out / "notebooks/one.html")
    assert "plot([1, 2], [3, 4])" in page.select_one("#cell-5").text
    assert f"counterclockwise in {LABEL}." in page.text
    assert page.math and [each["src"] for each in page.select("script, [src]")] == ["../figures/line.png"]
    assert "jane_doe" not in page.text and out.name not in page.text


def test_pages_among_the_notebooks_do_not_make_them_stale(out, capsys):
    build(out)
    assert "[1/1]" not in capsys.readouterr().err
    (out / "notebooks/input.txt").write_text("Any other file beside them does.")
    build(out)
    assert "[1/1]" in capsys.readouterr().err


@pytest.mark.parametrize("scripts", [True, False])
def test_a_claim_lands_on_its_evidence(visit, scripts):
    page = visit(java_script_enabled=scripts)
    for claim, evidence in (
        ("Groups turn", page.locator("main p", has_text="Groups turn")),
        ("Distance rises", page.locator("#line img")),
        ("One slip", page.locator("#entry-list td", has_text="a size")),
    ):
        page.locator("header li", has_text=claim).locator("a").first.click()
        assert on_screen(evidence)
        page.get_by_text("↑ Top").click()
        assert on_screen(page.locator("header h1"))
    assert page.locator("[data-verdict]:visible").count() == (1 if scripts else 61)


def test_the_scorecard_is_ordered_searched_and_filtered(visit):
    page = visit()
    places = page.locator("td.place:visible")
    assert places.all_inner_texts()[:3] == ["Section 9", "Section 10", "Table 1"]
    assert page.locator("td.claim").last.inner_text() == LABEL
    page.locator("td.place").last.scroll_into_view_if_needed()
    assert (
        page.locator("#entry-list thead").bounding_box()["y"]
        == page.locator("#entry-list").bounding_box()["y"]
    )
    page.get_by_label("Search").fill(".047")
    assert places.all_inner_texts() == ["Section 9"]
    assert on_screen(page.locator("td.verdict:visible"))
    for menu, choice, count in ("verdict", "erratum", 1), ("place", "Table 1", 59), ("kind", "numbers", 61):
        page.get_by_text("Show all").click()
        page.select_option(f"[name={menu}]", label=choice)
        assert places.count() == count
    page.locator("header .tally a", has_text="60").click()
    assert places.count() == 60


def test_a_phone_keeps_captions_and_labels_and_enlarges_figures(visit):
    page = visit()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_text("Tables (1)").click()
    page.locator("nav a", has_text="Table 1.1").click()
    assert (
        page.locator("#wide .scroll").evaluate("box => { box.scrollLeft = 400; return box.scrollLeft }")
        == 400
    )
    assert on_screen(page.locator("#wide .caption")) and on_screen(page.locator("#wide td").first)
    page.locator("#line img").click()
    assert page.locator("dialog img").bounding_box()["width"] > 720
    page.get_by_text("Close").click()
    assert not page.locator("dialog").is_visible()


def test_an_exhibit_that_a_finding_names_is_its_evidence():
    items = [
        {"kind": "table", "name": "spread", "label": "Table 1", "caption": "By feature.", "cell": 0},
        {"kind": "prose", "text": "Four features are free.", "cell": 1},
        {"kind": "finding", "text": "Four features are free ([](#spread)).", "cell": 1},
    ]
    mark_evidence(items, 1)
    assert items[-1]["evidence"] == "spread"


def test_the_pages_are_numbered_in_order(out):
    numbers = [page.extract_text().split()[-1] for page in PdfReader(out / "report.pdf").pages]
    assert len(numbers) > 1
    assert numbers == [str(number + 1) for number in range(len(numbers))]
