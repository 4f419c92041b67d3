"""The pages that go from nothing to a result, followed with an installed copy in an empty folder."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.game import STRATEGIES
from rpslab.paths import cache_folder
from tests.live import chromium
from tests.manual.following import INSTALL, ROOT, follow, named_files, shell, steps, text_of, words_of

pytestmark = pytest.mark.slow

# pip installs with no network, and Python borrows the libraries of an environment that has them.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
PROJECT_ALONE = {"PIP_NO_DEPS": "1", "PIP_IGNORE_INSTALLED": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # 0 means on
PYTHON_FIRST = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
AUDIT_ALONE = "--chapter 17_audit"
TWENTY_POINTS = re.compile(r"^(\S+ ){19}\S+$")
WINDOW = {"viewport": {"width": 900, "height": 700}}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a shell in which the pages' commands have installed rpslab."""
    copy = tmp_path_factory.mktemp("manual") / "project"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "downloads", "__pycache__"))
    environment = {
        "PATH": PYTHON_FIRST,
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "JUPYTER_PATH": f"{sys.prefix}/share/jupyter",  # where nbconvert keeps its templates
        "RPSLAB_CACHE": str(cache_folder()),
    }
    path = shell(f"{INSTALL}echo $PATH", copy, os.environ | environment | OFFLINE | PROJECT_ALONE)
    environment["PATH"] = path.splitlines()[-1]
    assert shell("python -c 'import rpslab; print(rpslab)'", copy, environment).count(f"{copy}/.venv/") == 1
    return environment


@pytest.fixture
def read(installed, tmp_path):
    return lambda text, **options: follow(text, tmp_path, os.environ | installed, **options)


def picture(name):
    """Where a picture of the manual is kept, if docs/pictures/remake.py asks for them."""
    return Path(folder) / f"{name}.png" if (folder := os.environ.get("SCREENSHOTS")) else None


@pytest.mark.parametrize("page", ["referee", "experimenter", "modeller", "teacher"])
def test_every_page_installs_in_the_way_that_is_tested(page):
    assert ("sh", INSTALL) in steps(text_of(page))


def test_the_referee_builds_the_paper_and_looks_up_two_numbers(read, tmp_path):
    text, _ = text_of("referee").split("## If you have the original sessions")
    read(text, report_options=AUDIT_ALONE)
    assert all((tmp_path / name).is_file() for name in named_files(text, "paper"))
    with chromium() as browser:
        page = browser.new_page(**WINDOW)
        page.goto((tmp_path / "paper/report.html").as_uri())
        for number, verdict in (".047", "reproduced"), ("5171", "erratum"):
            assert f"`{number}`" in text
            page.get_by_label("Search").fill(number)
            assert page.locator("td.verdict:visible").all_inner_texts() == [verdict]
        assert "a multiple of 12" in page.locator("#entry-list").inner_text()
        if path := picture("scorecard"):
            page.locator("form").evaluate("form => form.scrollIntoView({block: 'center'})")
            top, bottom = (page.locator(part).bounding_box() for part in ("form", "#entry-list"))
            box = bottom | {"y": top["y"], "height": bottom["y"] + bottom["height"] - top["y"]}
            page.screenshot(path=path, clip=box)


def test_the_referee_checks_sessions_that_claim_to_be_the_originals(read, tmp_path):
    columns = ["session", "period", "subject"]
    rows = pd.MultiIndex.from_product([range(30), range(1, 101), range(12)], names=columns).to_frame()
    rows["choice"] = np.random.default_rng(0).choice(STRATEGIES, len(rows))
    rows["a"] = np.take([1.1, 2, 4], rows["session"] % 3)
    rows["feedback"] = np.where(rows["session"] < 15, "frequency", "payoff")
    rows.to_csv(tmp_path / "sessions.csv", index=False)
    _, text = text_of("referee").split("## If you have the original sessions")
    assert "36,000 choices in 30 sessions" in read(text, report_options=AUDIT_ALONE)
    scorecard = pd.read_csv(tmp_path / "checked/scorecard.csv")
    assert set(scorecard.query("basis == 'real' and kind == 'number'")["verdict"]) == {
        "reproduced",
        "differs",
    }
    assert "stand-in" not in set(scorecard["basis"])


def test_the_experimenter_gets_an_answer_tables_and_a_methods_text(read, tmp_path):
    read(text := text_of("experimenter"))
    names = named_files(text, "results")
    assert len(names) == 5 and all((tmp_path / name).is_file() for name in names)
    assert "3 choices are missing" in words_of(tmp_path / "results/report.html")
    if path := picture("conditions"):
        with chromium() as browser:
            page = browser.new_page(**WINDOW)
            page.goto((tmp_path / "results/report.html").as_uri())
            figure = page.locator("#figure_conditions img").bounding_box()
            page.screenshot(
                path=path, clip={"x": 0, "y": 0, "width": 900, "height": figure["y"] + figure["height"]}
            )


def test_a_z_tree_file_and_a_plain_table_are_read_as_the_reference_shows(read, tmp_path):
    read(text_of("formats").split("## oTree")[0])
    read(text_of("session-files").split("## The study file")[0])
    assert len(pd.read_csv(tmp_path / "plain/tables/table_s1.csv")) == 6 + 2  # sessions and treatments


def test_the_modeller_simulates_her_rule_and_plans_with_it(read, tmp_path):
    text = text_of("modeller")
    read(text[: text.index("## Fit it")] + text[text.index("## Plan") :])
    assert ("python", (tmp_path / "examples/my_model.py").read_text(encoding="utf-8")) in steps(text)
    assert f"average {np.mean(rpslab.nash_interval(players=12, periods=100)):.2f}" in " ".join(text.split())
    [figure] = named_files(text, "plan")
    shutil.copy(tmp_path / figure, picture("power") or tmp_path)


def test_the_modeller_fits_her_rule_to_people(read, tmp_path, public_data):
    if not (public_data / "rps_v3_data.RData").exists():
        pytest.skip("`rpslab data` would download the second data set")
    text = text_of("modeller")
    read(text[: text.index("## Simulate")] + text[text.index("## Fit it") : text.index("## Plan")])
    [estimates] = named_files(text, "fits")
    assert list(pd.read_csv(tmp_path / estimates).query("model == 'learner'")["parameter"]) == [
        "rate",
        "beta",
    ]


def test_the_teacher_runs_a_class_and_gets_its_report(read, tmp_path):
    from playwright.sync_api import expect

    from tests.experiment.pages import press
    from tests.experiment.serving import PROGRAMS, Server, play

    text = text_of("teacher")
    (_, set_up), (_, serve), *_ = steps(text)
    server = Server(tmp_path)
    [libraries] = PROGRAMS.parent.glob("lib/*/site-packages")
    server.environment |= {"PATH": PYTHON_FIRST, "PYTHONPATH": str(libraries)}
    shell(set_up, tmp_path, server.environment | OFFLINE)

    def bold(name):
        assert f"**{name}**" in " ".join(text.split())
        return name

    # A test must not open a server to the network.
    server.start(
        [tmp_path / word if "/" in word else word for word in serve.replace("0.0.0.0", "127.0.0.1").split()]
    )
    try:
        with chromium() as browser:
            admin = browser.new_context(viewport={"width": 1024, "height": 768}).new_page()
            admin.goto(server.url)
            admin.fill("[name=username]", "admin")
            admin.fill("[name=password]", server.password)
            admin.keyboard.press("Enter")
            for name in "Rooms", "Lab or classroom":
                admin.get_by_role("link", name=bold(name)).click()
            admin.select_option(
                "[name=session_config]", label=bold("Population game: frequency feedback, a = 2")
            )
            admin.fill("[name=num_participants]", "12")
            admin.locator("#config-frequency_a2").get_by_text(bold("Configure session")).click()
            admin.fill("[name='frequency_a2.periods']", "20")
            admin.check("[name='frequency_a2.simulated']")
            press(admin, bold("Create")).click()
            admin.get_by_role("link", name=bold("Monitor the session")).click()
            with admin.expect_popup() as opened:
                admin.get_by_role("link", name=bold("Projector view")).click()
            expect(opened.value.locator("#join")).to_contain_text(f"{server.url}/room/lab")

            students = [server.newcomer() for _ in range(12)]
            for student in students:
                student.ask()
            press(admin, bold("Start")).click()
            for student in students:
                student.until("choice", 1)
            play(students, np.random.default_rng(0).choice(STRATEGIES, (20, 12)).tolist())
            expect(opened.value.locator("#path polyline").first).to_have_attribute("points", TWENTY_POINTS)
            if path := picture("projector"):
                opened.value.screenshot(path=path)

            admin.locator(".nav-tabs").get_by_role("link", name=bold("Data")).click()
            with admin.expect_download() as download:
                admin.get_by_role("link", name=bold("Download every period (CSV)")).click()
            download.value.save_as(tmp_path / download.value.suggested_filename)
    finally:
        server.kill()

    read(text[text.index("## Get the class's report") :])
    report = words_of(tmp_path / "class/report.html")
    assert "12 simulated players made 240 choices" in report and bold("Findings") in report
