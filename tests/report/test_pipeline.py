"""The pipeline, on small notebooks that log each time they run."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pypdf import PdfReader

from rpslab.errors import InputError, NotebookFailed
from rpslab.report import fingerprints
from rpslab.report.manifest import read_manifest
from rpslab.report.pipeline import build_report

HOSTILE = r"<script>x</script> $a$ #let *b* [c](d) @e \input{f} // _g_ | `h` ~ ^ & 100% é"
MANIFEST = """
title = "Trial"
introduction = "After @someone."
headings = { result = "Results" }
chapter = [{ notebook = "first", inputs = ["study"] }, { notebook = "second", paper = true }]
"""
FIRST = f"""
import pandas as pd
from rpslab.plots.style import panels, plain
from rpslab.papers.scorecard import Source
label = {HOSTILE!r}
figure, axes = panels(height=2)
axes[0, 0].set_title(plain(label))
chapter.figure("picture", figure, helpers.fill("Of {{label}}.", label=label), "stand-in", number="S1")
chapter.table("numbers", pd.DataFrame({{"label": [label, "=1+1"], "runs": runs}}), "Counts.", "theory")
chapter.finding("result", "Found {{label}} in {{study}}.", label=label, study=len(study) > 0)
chapter.checks([Source("A paper", "2.1").number("v", "the variance", ".114", 0.01114, "theory")])
chapter.ranges(pd.DataFrame({{"id": ["unjudged", "v"], "low": [0, 0.01], "high": [1, 0.012]}}))
"""


class Project:
    def __init__(self, folder):
        self.notebooks, self.out, self.log = folder / "note böoks", folder / "out dír", folder / "log"
        (self.notebooks / "references").mkdir(parents=True)
        (self.notebooks / "manifest.toml").write_text(MANIFEST)
        (self.notebooks / "references/a.bib").write_text(
            "@misc{someone, author={Author}, title={T}, year={2000}}"
        )
        self.write("first", FIRST, "See [](#picture), [](#numbers) and $x^2$.", 'study = ""\nruns = 3')
        self.write("second", "chapter.say('Two.')")

    def write(self, name, code, prose="Prose.", parameters=""):
        start = "import helpers\nchapter = helpers.open_chapter(out)\n"
        start += f"print({name!r}, file=open({str(self.log)!r}, 'a'), flush=True)"
        cells = [
            new_markdown_cell(f"# The {name} chapter\n\n{prose}"),
            new_markdown_cell("Only for the paper.", metadata={"tags": ["paper"]}),
            new_code_cell(f'out = ""\n{parameters}', metadata={"tags": ["parameters"]}),
            new_code_cell(start),
            new_code_cell(code),
        ]
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(new_notebook(cells=cells, metadata=metadata), self.notebooks / f"{name}.ipynb")

    def build(self, **options):
        """The names of the notebooks that ran."""
        self.log.write_text("")
        build_report(read_manifest(self.notebooks), self.out, **options)
        return sorted(self.log.read_text().split())

    def published(self):
        files = (file for file in self.out.rglob("*") if file.is_file() and ".rpslab" not in file.parts)
        return {file.relative_to(self.out).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built"))
    project.build()
    return project


def write_study(path, choice="rock"):
    rows = [f"s,{period},{subject},{choice},2" for period in (1, 2) for subject in (1, 2, 3)]
    path.write_text("\n".join(["session,period,subject,choice,a", *rows]))
    return str(path)


@pytest.mark.slow
def test_the_page_is_self_contained_numbered_and_cited(built):
    page = (built.out / "report.html").read_text(encoding="utf-8")
    picture = base64.b64encode((built.out / "figures/picture.png").read_bytes()).decode()
    assert picture in page
    assert not re.search(r"""(src|<link[^>]*href)=["'](?!data:)""", page)
    assert '<a href="#picture">Figure S1</a>, <a href="#numbers">Table 1.1</a>' in page
    assert "<math" in page
    assert 'id="ref-someone"' in page
    assert page.index("Results") < page.index("Contents") < page.index("Only for the paper.")
    scorecard = pd.read_csv(built.out / "scorecard.csv")
    assert list(scorecard.columns[:6]) == ["id", "published", "computed", "tolerance", "basis", "verdict"]
    assert list(scorecard["verdict"]) == ["erratum"]
    assert scorecard[["predicted_low", "predicted_high"]].to_numpy().tolist() == [[0.01, 0.012]]
    assert "0.01 to 0.012" in page


@pytest.mark.slow
def test_labels_stay_text_in_every_output(built):
    def squeezed(text):
        return "".join(text.split())

    page = (built.out / "report.html").read_text(encoding="utf-8")
    assert "<script>x" not in page
    assert page.count("&lt;script&gt;x&lt;/script&gt; $a$ #let *b* [c](d) @e") >= 3
    typeset = squeezed("".join(page.extract_text() for page in PdfReader(built.out / "report.pdf").pages))
    assert typeset.count(squeezed(HOSTILE)) == 3
    drawn = PdfReader(built.out / "figures/picture.pdf").pages[0].extract_text()
    assert "$a$" in drawn
    assert "simulated" in drawn
    assert list(pd.read_csv(built.out / "tables/numbers.csv")["label"]) == [HOSTILE, "'=1+1"]
    assert r"\input" not in (built.out / "tables/numbers.tex").read_text(encoding="utf-8")


@pytest.mark.slow
def test_only_what_changed_runs_again_and_builds_are_identical(project, built, monkeypatch):
    assert project.build() == ["first", "second"]
    for name in ("tables/numbers.csv", "figures/picture.png", "figures/picture.pdf"):
        assert project.published()[name] == built.published()[name]
    typeset = project.published()["report.pdf"]
    (project.out / "report.pdf").unlink()
    assert project.build() == []
    assert project.published()["report.pdf"] == typeset
    project.write("second", "chapter.say('Two.')", prose="New words.")
    assert project.build() == []
    assert b"New words." in project.published()["report.html"]
    project.write("second", "chapter.say('Three.')", prose="New words.")
    assert project.build() == ["second"]
    assert project.build(settings={"runs": "7"}) == ["first"]
    assert set(pd.read_csv(project.out / "tables/numbers.csv")["runs"]) == {7}
    for name in ("of_library", "of_science"):
        monkeypatch.setattr(fingerprints, name, lambda: "edited")
    assert project.build(settings={"runs": "7"}) == ["first", "second"]


@pytest.mark.slow
def test_prose_that_is_added_or_removed_takes_its_place_among_the_results_without_a_run(project):
    project.build()
    notebook = nbformat.read(project.notebooks / "second.ipynb", 4)
    del notebook.cells[1]
    notebook.cells[-1:] = [
        new_markdown_cell("Before it."),
        notebook.cells[-1],
        new_markdown_cell("After it."),
    ]
    nbformat.write(notebook, project.notebooks / "second.ipynb")
    assert project.build() == []
    for page in ("report.html", "notebooks/second.html"):
        text = project.published()[page].decode().rpartition("The second chapter")[2]
        assert re.search(r"Before it\..*<p>Two\.</p>.*After it\.", text, re.DOTALL)
        assert "Only for the paper" not in text


@pytest.mark.slow
def test_a_study_gets_its_own_chapters_and_is_watched_by_content(project, tmp_path):
    study = tmp_path / "221215_1449.csv"
    assert project.build(study=write_study(study)) == ["first"]
    assert b"Only for the paper." not in project.published()["report.html"]
    before = study.stat()
    write_study(study, "ROCK")
    os.utime(study, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.build(study=str(study)) == ["first"]
    earlier = project.published()
    with pytest.raises(InputError, match="lizard"):
        project.build(study=write_study(study, "lizard"))
    assert project.published() == earlier


@pytest.mark.slow
def test_kernels_of_a_larger_build_are_fresh_and_can_fail(project, built, tmp_path, monkeypatch):
    """On Linux these are forked."""
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: red")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    (project.notebooks / "manifest.toml").write_text(MANIFEST.replace("}]", '}, { notebook = "third" }]'))
    (project.notebooks / "beside.py").write_text("WORD = 'apple'")
    fresh = "import sys\nassert not {'rpslab.plots', 'rpslab.exhibits'} & set(sys.modules)"
    project.write("third", f"{fresh}\nimport beside\nchapter.say(beside.WORD)")
    project.build(jobs=1)
    assert project.published()["figures/picture.png"] == built.published()["figures/picture.png"]
    assert b"apple" in project.published()["report.html"]
    project.write("third", "import os; os._exit(0)")
    (project.notebooks / "beside.py").write_text("")
    with pytest.raises(NotebookFailed, match=r"third\.ipynb.*process ended"):
        project.build()


@pytest.mark.slow
def test_a_table_taller_than_a_page_keeps_every_row(project):
    rows = "pd.DataFrame({'name': [f'row{n}x ' + 'word ' * 40 for n in range(50)]})"
    project.write(
        "first", f"import pandas as pd\nchapter.table('tall', {rows}, 'Tall.', 'theory')", "", 'study = ""'
    )
    project.build()
    pages = [
        re.findall(r"row\d+x", page.extract_text()) for page in PdfReader(project.out / "report.pdf").pages
    ]
    assert [row for page in pages for row in page] == [f"row{n}x" for n in range(50)]
    assert max(map(len, pages)) < 50


@pytest.mark.slow
def test_a_notebook_does_not_leave_cores_to_those_that_only_wait_their_turn(project):
    code = "from rpslab.runtime import parallel\nchapter.say(f'Beside {parallel._other_notebooks()}.')"
    project.write("first", code, parameters='study = ""')
    project.build(jobs=1)
    assert b"Beside 0." in project.published()["report.html"]


@pytest.mark.slow
def test_a_chapter_that_the_design_rules_out_is_one_sentence(project):
    refusal = "with chapter.if_supported('A test'):\n    raise rpslab.Unsupported('No groups.')\n"
    project.write("second", "import rpslab\n" + refusal * 2, prose="A long method.")
    project.build()
    page = project.published()["report.html"].decode()
    assert "The second chapter" in page
    assert page.count("No groups.") == 1
    assert "A long method." not in page


@pytest.mark.slow
def test_a_failed_notebook_leaves_the_earlier_report_and_is_run_again(project):
    project.build()
    earlier = project.published()
    project.write("second", "1 / 0")
    for _ in range(2):
        with pytest.raises(NotebookFailed, match=r"second\.ipynb failed with ZeroDivisionError"):
            project.build()
    assert project.published() == earlier


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_an_interrupt_stops_the_kernels_and_publishes_nothing(project):
    project.write("second", "import time; time.sleep(3600)")
    project.log.write_text("")
    command = [
        sys.executable,
        "-m",
        "rpslab",
        "report",
        "--chapter",
        "second",
        "--notebooks",
        project.notebooks,
    ]
    with subprocess.Popen(
        [*command, "--out", project.out], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as build:
        while not project.log.read_text() and build.poll() is None:
            time.sleep(0.1)
        build.send_signal(signal.SIGINT)
        assert build.wait(timeout=300) == 1
    assert project.log.read_text() == "second\n"
    assert project.published() == {}


@pytest.mark.slow
def test_one_chapter_leaves_a_finished_report_whole(project):
    project.build()
    earlier = project.published()
    assert project.build(chapters=["second"]) == []
    assert project.published() == earlier
    project.write("second", "chapter.say('Rewritten.')")
    assert project.build(chapters=["second"]) == ["second"]
    assert project.published().keys() == earlier.keys()
    typeset = "".join(page.extract_text() for page in PdfReader(project.out / "report.pdf").pages)
    for text in (typeset, project.published()["report.html"].decode()):
        assert "The first chapter" in text
        assert "Rewritten." in text
    assert project.build() == []


@pytest.mark.slow
def test_chapters_add_up_and_the_stale_ones_run_again(project, capsys):
    assert project.build(chapters=["first"]) == ["first"]
    assert project.build(chapters=["second"]) == ["second"]
    assert "out of date" not in capsys.readouterr().err
    (project.out / ".rpslab/report/chapters.json").unlink()  # as version 0.1.0 leaves a folder
    assert project.build(chapters=["second"], settings={"runs": "7"}) == ["first"]
    assert "out of date, so they run too: first" in capsys.readouterr().err
    assert set(pd.read_csv(project.out / "tables/numbers.csv")["runs"]) == {7}


def test_a_chapter_that_a_study_does_not_have_is_an_error(project, tmp_path):
    with pytest.raises(InputError, match="Only the paper's own report has second"):
        project.build(study=write_study(tmp_path / "study.csv"), chapters=["second"])


@pytest.mark.slow
def test_edits_to_a_table_or_a_module_near_the_notebooks_reach_the_report(project):
    (project.notebooks / "mine").mkdir()
    (project.notebooks / "mine/words.py").write_text("WORD = 'apple'")
    (project.notebooks / "extra.csv").write_text("one")
    code = "from mine.words import WORD\nchapter.say(WORD + open('extra.csv').read())"
    project.write("second", code)
    project.out = project.notebooks / "results"
    project.build(chapters=["second"])
    assert project.build(chapters=["second"]) == []
    for name, text, shown in ("extra.csv", "two", b"appletwo"), ("mine/words.py", "WORD = 'fig'", b"figtwo"):
        (project.notebooks / name).write_text(text)
        project.build(chapters=["second"])
        assert shown in project.published()["report.html"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sys; sys.exit(0)", r"called sys\.exit"),
        ("raise SystemExit", r"called sys\.exit"),
        ("exit()", "process ended"),
        ("import os; os._exit(0)", "process ended"),
    ],
)
def test_a_notebook_that_stops_early_publishes_nothing(project, code, message):
    project.write("second", code)
    notebook = nbformat.read(project.notebooks / "second.ipynb", 4)
    notebook.cells.append(new_code_cell("import time; time.sleep(2); chapter.say('The other half.')"))
    nbformat.write(notebook, project.notebooks / "second.ipynb")
    with pytest.raises(NotebookFailed, match=rf"second\.ipynb.*{message}"):
        project.build(chapters=["second"])
    assert project.published() == {}


@pytest.mark.slow
def test_it_builds_whatever_the_users_settings_and_paths(built, tmp_path, monkeypatch):
    project = Project(tmp_path / "{braces}")
    notebook = json.loads((project.notebooks / "first.ipynb").read_bytes())
    (project.notebooks / "first.ipynb").write_text(json.dumps(notebook | {"metadata": {}}))
    (long := tmp_path / ("t" * 92)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    monkeypatch.setenv("TMPDIR", str(long))
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\naxes.facecolor: red\nsavefig.bbox: tight")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "absent")
    project.build(chapters=["first"])
    assert project.published()["figures/picture.png"] == built.published()["figures/picture.png"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="the stand-in for pandoc is a shell script")
@pytest.mark.parametrize(
    ("tool", "content", "message"),
    [
        (
            "pandoc",
            b"\xcf\xfa\xed\xfe\x07\0\0\x01",
            "none that runs here",
        ),  # how a program for Intel Macs starts
        ("pandoc", b"#!/bin/sh\necho pandoc 2.17.1", "is 2.17.1"),
        ("typst.py", b"raise ImportError('wrong architecture')", "force-reinstall typst"),
    ],
)
def test_an_unusable_tool_is_found_before_any_notebook_runs(project, tmp_path, tool, content, message):
    (tmp_path / tool).write_bytes(content)
    (tmp_path / tool).chmod(0o755)
    broken = {"PYPANDOC_PANDOC": str(tmp_path / tool)} if tool == "pandoc" else {}
    command = [
        sys.executable,
        "-m",
        "rpslab",
        "report",
        "--notebooks",
        project.notebooks,
        "--out",
        project.out,
    ]
    done = subprocess.run(command, env=os.environ | broken, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not project.log.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"rusn": "1"}, "They take: runs"), ({"runs": "many"}, "such as 3"), ({"out": "x"}, "No notebook")],
)
def test_a_wrong_parameter_is_an_error(project, settings, message):
    with pytest.raises(InputError, match=message):
        project.build(settings=settings)


@pytest.mark.parametrize("parameters", ["runs = 1 + 1", "import os"])
def test_parameters_must_be_literals(project, parameters):
    project.write("second", "", parameters=parameters)
    with pytest.raises(InputError, match="name = literal"):
        project.build()


def test_a_notebook_without_a_parameters_tag_is_an_error(project):
    nbformat.write(new_notebook(cells=[new_code_cell('out = ""')]), project.notebooks / "second.ipynb")
    with pytest.raises(InputError, match="tagged `parameters`"):
        project.build()


@pytest.mark.slow
def test_what_was_left_out_is_said_on_a_cached_build_too(project, tmp_path, capsys):
    study = tmp_path / "cut.csv"
    study.write_text("session,period,subject,choice,a\n1,1,1,R,2\n1,1,2,P,2\n1,2,1,S,2\n")
    for ran in (["first"], []):
        assert project.build(study=str(study)) == ran
        assert "1 choice is missing" in capsys.readouterr().err
