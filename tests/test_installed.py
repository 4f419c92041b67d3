"""The package as a user gets it: from a wheel or a git URL, away from the checkout, with no make."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.outputs import pdf_text

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *options], check=True)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Empty for the first copy. The second has the same source, and need not search for the stand-in again."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path, cache):
    """Runs Python in an empty folder, with the installed copy first on its path."""
    site, home = tmp_path / "site pàckages", tmp_path / "mes données"
    if request.param == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        pip("install", *tmp_path.glob("rpslab-*.whl"), "--target", site)
    elif (ROOT / ".git").exists():
        pip("install", f"git+{ROOT.as_uri()}", "--target", site)
    else:
        pytest.skip("this copy is not a git repository")
    assert not list(site.rglob("*.rda")), "public data must not be redistributed"
    home.mkdir()
    environment = os.environ | {"PYTHONPATH": str(site), "RPSLAB_CACHE": str(cache)}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=home, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run, site, home


def test_it_reports_on_a_study_from_copied_notebooks_and_on_the_paper(installed):
    run, site, home = installed
    places = run(
        "-c", "import helpers, rpslab.paths as p; print(helpers.__file__, p.DATA, p.HELPERS, sep='\\n')"
    )
    assert all(Path(place).exists() and site in Path(place).parents for place in places.splitlines())

    audit = ["--chapter", "17_audit", "--set", "runs=2000", "--set", "calibration_studies=200"]
    run("-m", "rpslab", "report", *audit, "--chapter", "19_meaning", "--out", "paper")
    verdicts = pd.read_csv(home / "paper/scorecard.csv").set_index("id")["verdict"]
    expected = {
        "l1-mean": "reproduced",
        "l1-session-variance": "erratum",
        "table-s1-payoff-2-1-l1": "consistent",
    }
    assert verdicts[list(expected)].to_dict() == expected
    assert "figure was 2.5 when a win paid 1.1" in (home / "paper/report.html").read_text(encoding="utf-8")

    rows = [f"007,{period},{subject},{'RRP'[subject]},2" for period in range(1, 21) for subject in range(3)]
    (home / "été 1.csv").write_text("\n".join(["session,period,subject,choice,a", *rows]))
    run("-m", "rpslab", "notebooks", "my copy")
    run(
        "-m",
        "rpslab",
        "report",
        "été 1.csv",
        "--notebooks",
        "my copy",
        "--chapter",
        "03_distance",
        "--out",
        "résultat",
    )
    table = pd.read_csv(home / "résultat/tables/table_s1.csv", dtype={"session": str})
    assert dict(zip(table["session"], table["l1"], strict=True)) == {"007": 1, "all": 1}
    assert "Table S1" in (words := pdf_text(home / "résultat/report.pdf")) and "007" in words
