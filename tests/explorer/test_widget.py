import io
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from rpslab.basis import MATCHED, MATCHED_MARK
from rpslab.errors import InputError
from rpslab.explorer.widget import Explorer
from rpslab.game import Game
from rpslab.models.catalogue import model_names
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance, simulate_study
from rpslab.papers.hoffman2015.learners import learner_sessions
from rpslab.paths import NOTEBOOKS
from rpslab.plots.style import BLUE, ORANGE, mark_simulated
from tests.commands import MY_MODEL
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE
from tests.live import PATIENCE_SECONDS, chromium, free_port, wait_until_serving
from tests.outputs import colours_in

NO_NEWS = ".Toastify { display: none }"
#: What a browser's own bars leave of 1366 x 768.
SMALL_SCREEN = {"width": 1366, "height": 650}
DESIGN = {"model", "game", "a", "matching", "bot", "players", "rounds", "seed"}


def legend(explorer):
    return [" ".join(text.get_text().split()) for text in explorer.figure().legends[0].texts]


@pytest.mark.slow
def test_every_control_changes_the_picture_and_leaves_no_trace():
    explorer = Explorer(learner_sessions())
    start = explorer.picture.value
    mark_simulated(explorer.figure()).savefig(io.BytesIO(), dpi=50)
    explorer.redraw()
    assert explorer.picture.value == start
    changes = {
        "a": 3,
        "players": 30,
        "rounds": 50,
        "w": 1,
        "prior": 100,
        "seed": 1,
        "model": "rlf1-stm",
        "matching": "fixed-pairs",
    }
    moves = [(explorer.controls[name], value) for name, value in changes.items()]
    for control, value in [*moves, (explorer.treatment, 2)]:
        before, control.value = control.value, value
        assert explorer.picture.value != start
        control.value = before
        assert np.array_equal(*(Image.open(io.BytesIO(png)) for png in (explorer.picture.value, start)))


def choose(explorer, **values):
    for name, value in values.items():
        explorer.controls[name].value = value


def slider(explorer, name):
    def find(row):
        parts = getattr(row, "children", ())
        return parts[1] if explorer.controls[name] in parts else next(filter(None, map(find, parts)), None)

    return find(explorer.view)


def reach(explorer, name):
    handle, ends = slider(explorer, name), []
    for end in (handle.min, handle.max):
        handle.value = end
        ends.append(explorer.controls[name].value)
    return ends


def written(explorer):
    return " ".join(explorer.figure().legends[1].get_title().get_text().split())


def test_sliders_come_from_the_models_parameters():
    explorer = Explorer(models=[MY_MODEL])
    assert explorer.summary.startswith("learner,") and reach(explorer, "beta")[1] == 20
    choose(explorer, model="rlf2-exp", w=0.2)
    choose(explorer, model="rlf1-exp")
    assert explorer.controls.keys() - DESIGN == {"w", "prior"} and explorer.controls["w"].value == 0.2
    assert reach(explorer, "w") == pytest.approx([0.001, 1])
    choose(explorer, model="nash")
    assert explorer.controls.keys() == DESIGN


@pytest.mark.slow
def test_shares_keep_summing_to_one():
    explorer = Explorer(games=SAFE)
    choose(explorer, model="mixed", matching="computer")
    explorer.controls["mix: safe"].value = 1
    assert "repeat rate 1.000" in explorer.summary
    explorer.controls["mix: safe"].value = 0.4
    assert [explorer.controls[f"mix: {action}"].value for action in SAFE.actions] == pytest.approx(
        [0.2] * 3 + [0.4]
    )


@pytest.mark.slow
def test_typed_numbers_are_played_as_typed():
    explorer = Explorer()
    assert explorer.settings["controls"]["w"] == 0.05
    typed = {"w": 0.0213, "prior": 5000, "a": 7.125, "rounds": 7, "seed": 2015}
    choose(explorer, **typed)
    assert typed.items() <= explorer.settings["controls"].items()
    assert slider(explorer, "prior").value == slider(explorer, "prior").max
    expected = mean_distance(
        Setting("rlf2-exp", a=7.125, rounds=7, w=0.0213, prior=5000), runs=512, seed=2015
    )
    assert f"mean L1 {expected.mean_distance:.2f} " in explorer.summary
    assert explorer.figure().axes[3].get_xlim()[1] > 7.125
    choose(explorer, model="mixed")
    choose(explorer, **{"mix: rock": 0.125, "mix: paper": 0.333})
    assert "mix = (0.125, 0.333, 0.542)" in written(explorer)


@pytest.mark.slow_except("players-*")
@pytest.mark.parametrize(
    ("name", "wrong", "reason"),
    [
        ("mix: rock", 1.5, "from 0 to 1"),
        ("mix: rock", -1, "from 0 to 1"),
        ("a", -1, "a must be"),
        ("seed", -1, "seed must be"),
        ("players", 101, "2 to 100 players"),
        ("rounds", 1, "2 to 300"),
    ],
)
def test_a_number_out_of_bounds_is_refused_and_not_changed(name, wrong, reason):
    explorer = Explorer(settings={"controls": {"model": "mixed", "rounds": 10}})
    right = explorer.controls[name].value
    choose(explorer, **{name: wrong})
    assert reason in explorer.summary and not explorer.picture.value
    assert explorer.controls[name].value == wrong
    choose(explorer, **{name: right})
    assert explorer.picture.value


@pytest.mark.slow
def test_saved_settings_draw_the_same_picture_or_say_what_is_missing(tmp_path):
    study, path = learner_sessions(), tmp_path / "settings.json"
    explorer = Explorer(study)
    explorer.treatment.value = 2
    choose(explorer, rounds=20, matching="random-pairs", model="nash+repeat+logit", a=2.5, seed=4)
    choose(explorer, **{"share: nash": 0.1, "logit: beta": -0.0123})
    for words in (
        "seed = 4;",
        "logit: beta = -0.0123;",
        f"sessions = {explorer.treatment.label};",
        study.title,
    ):
        assert words in written(explorer)
    explorer.save_settings(path)
    again = Explorer(study, settings=path)
    assert again.picture.value == explorer.picture.value and again.settings == explorer.settings
    for other, settings, reason in [
        (None, path, "settings.json: The menu `sessions` has no"),
        (replace(study, title="Another"), path, "made with study = 'Simulated learners', not 'Another'"),
        (replace(study, tie=0.5), path, "made with payoffs"),
        (None, tmp_path / "absent.json", "cannot be read"),
        (None, {"w": 1}, "not an explorer's settings"),
        (None, {"controls": {"priors": 1}}, "no control 'priors'"),
        (None, {"controls": {"w": "much"}}, "w must be a number"),
    ]:
        with pytest.raises(InputError, match=reason):
            Explorer(other, settings=settings)


@pytest.mark.slow
def test_a_picture_rests_on_people_only_while_they_are_in_it():
    people = replace(simulate_study(Setting("ewa", matching="computer", rounds=10), 5), basis="real")
    explorer = Explorer(people)
    assert explorer.basis == ("theory", "real") and explorer.caption.startswith("Simulated play of ewa")
    assert explorer.caption.endswith(f"in orange: {people.title} (people's sessions).")
    assert ORANGE not in [line.get_color() for line in explorer.figure().axes[1].lines]
    choose(explorer, matching="field")
    assert explorer.basis == ("theory",) and "people" not in explorer.caption
    assert people.title not in written(explorer)


@pytest.mark.slow
def test_the_stand_in_says_in_full_that_it_was_built_to_match():
    explorer = Explorer(replace(learner_sessions(), basis=MATCHED))
    assert MATCHED_MARK in legend(explorer)[1] and MATCHED_MARK in explorer.caption
    assert explorer.basis[1] is MATCHED
    figure = explorer.figure()
    figure.draw_without_rendering()
    for text in (text for key in figure.legends for text in key.findobj(Text) if text.get_text()):
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())


@pytest.mark.slow
def test_every_model_is_drawn_in_every_matching_or_says_why():
    explorer, refused = Explorer(games=[DILEMMA]), set()
    choose(explorer, rounds=10, players=4)
    for game, matching in [("usual game", "random-pairs"), ("dilemma", "field"), ("dilemma", "computer")]:
        choose(explorer, model="nash", game=game, matching=matching)
        for model in model_names():
            choose(explorer, model=model)
            assert bool(explorer.picture.value) == ("standard error" in explorer.summary)
            assert "nan" not in explorer.summary
            refused |= set() if explorer.picture.value else {(game, model)}
    assert ("dilemma", "rlf1-exp") in refused and ("dilemma", "ewa") not in refused
    assert {game for game, _ in refused} == {"dilemma"}


@pytest.mark.slow
def test_a_setting_that_is_not_allowed_shows_its_reason_and_can_be_mended():
    explorer = Explorer(models=["ewa", "<b>absent.py"], games=[FIVE, Game(np.eye(2), name="two")])
    for wrong, reason, right in [
        ({"model": "wright-fisher"}, "Keep selection under", {"selection": 0.01}),
        ({"matching": "fixed-pairs", "players": 5}, "even number", {"players": 6}),
        ({"model": "<b>absent.py"}, "no such file", {"model": "ewa (2)"}),
        ({"game": "two"}, "several symmetric equilibria", {"matching": "computer"}),
    ]:
        choose(explorer, **wrong)
        assert reason in explorer.summary and not explorer.picture.value
        assert "<" not in explorer.view.children[1].children[1].value
        choose(explorer, **right)
        assert reason not in explorer.summary and BLUE in colours_in(explorer.picture.value)


@pytest.mark.slow
def test_choosing_sessions_chooses_their_game():
    settings = [Setting("ewa", game, 6, 20, matching="random-pairs") for game in (LOPSIDED, SAFE)]
    explorer = Explorer(simulate_study(settings, 2))
    assert "lopsided, 6 players in random pairs" in explorer.summary
    explorer.treatment.value = 1
    assert "safe" in explorer.summary and len(legend(explorer)) == 2
    choose(explorer, game="usual game")
    assert legend(explorer) == ["model: simulated"]


@pytest.mark.slow
def test_sessions_are_labelled_for_what_they_are():
    assert "not people" in legend(Explorer(learner_sessions()))[1]
    people = replace(
        learner_sessions(), choices=learner_sessions().choices[:, :20, :5], basis="real", title="$\\x$"
    )
    explorer = Explorer(people)
    assert legend(explorer) == ["model: simulated", r"people's sessions: \$\x\$"]
    assert (explorer.controls["players"].value, explorer.controls["rounds"].value) == (5, 20)
    alone = Explorer(simulate_study(Setting("ewa", matching="computer"), 5))
    assert "repeat rate" in alone.summary and len(legend(alone)) == 2
    choose(alone, matching="field")
    assert legend(alone) == ["model: simulated"]


@pytest.mark.slow
def test_the_notebook_runs_under_papermill_on_a_users_table(tmp_path):
    import papermill  # which takes a second, and no quick test needs it

    rows = [
        f"s,{period},{subject},{'RPS'[period % subject]},3" for period in range(1, 9) for subject in (1, 2, 3)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["session,period,subject,choice,a", *rows, ""]))
    parameters = {"study": str(tmp_path / "t.csv"), "models": [MY_MODEL], "out": str(tmp_path)}
    papermill.execute_notebook(NOTEBOOKS / "explorer.ipynb", None, parameters, progress_bar=False)
    assert {BLUE, ORANGE} <= colours_in(tmp_path / "figures" / "explorer.png")  # the model, and the table
    saved = json.loads((tmp_path / "figures" / "explorer.json").read_text())
    assert saved["controls"].items() >= {"model": "learner", "a": 3, "players": 3}.items()


@pytest.fixture
def jupyterlab(tmp_path):
    for name in ("explorer", "05_motion"):
        shutil.copy(NOTEBOOKS / f"{name}.ipynb", tmp_path)
    port, token, log = free_port(), secrets.token_hex(), tmp_path / "jupyter.log"
    folders = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--no-browser",
        *offline,
    ]
    with log.open("w") as output:
        environment = os.environ | folders | {"JUPYTER_TOKEN": token}
        process = subprocess.Popen([*command, "--allow-root"], cwd=tmp_path, env=environment, stderr=output)
    wait_until_serving(process, port, log)
    # Each has its own workspace, or the second would reopen the first.
    yield lambda name: f"http://127.0.0.1:{port}/lab/workspaces/{name}/tree/{name}.ipynb?token={token}"
    process.terminate()
    process.wait()


def run_all(browser, address):
    page = browser.new_page(viewport=SMALL_SCREEN, reduced_motion="reduce")
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    page.goto(address)
    started = page.locator(".jp-InputPrompt", has_text=re.compile(r"\[\d+\]")).first
    # JupyterLab silently drops the command until the notebook is attached to its kernel.
    for _ in range(5):
        page.get_by_text("(ipykernel) | Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        with suppress(BrowserTimeout):
            started.wait_for(timeout=15_000)
            return page
    pytest.fail("JupyterLab never ran the notebook")


def handle(page, name):
    return page.locator(f".widget-text:has(label:text-is('{name}')) + .widget-slider").get_by_role("slider")


def assert_all_in_view(page):
    page.locator(".rps").evaluate("view => view.scrollIntoView({block: 'center'})")
    for part in (".rps-result", ".rps-controls > :last-child"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.999)


@pytest.mark.slow
def test_sliders_redraw_and_animations_play_in_jupyterlab(jupyterlab):
    with chromium() as browser:
        page = run_all(browser, jupyterlab("explorer"))
        picture = page.locator("img.widget-image")
        summary = page.locator("img.widget-image + .widget-html")
        summary.wait_for()
        expect(summary).to_contain_text("rlf2-exp, a = 1.1, 12 players")
        before = picture.screenshot()
        assert_all_in_view(page)
        if folder := os.environ.get("SCREENSHOTS"):
            page.locator(".widget-hbox").first.screenshot(path=f"{folder}/explorer.png", style=NO_NEWS)
        for name, typed in [("w", "0.02"), ("w", "3"), ("w", "0.05"), ("win payoff a", "1.234")]:
            said, box = summary.inner_text(), page.get_by_label(name, exact=True)
            box.fill(typed)
            box.press("Enter")
            expect(summary).not_to_have_text(said)
            expect(box).to_have_value(typed)
        handle(page, "group size").press("ArrowRight")
        expect(summary).to_contain_text("a = 1.234, 13 players")
        expect(page.get_by_label("w", exact=True)).to_have_value("0.05")
        assert picture.screenshot() != before
        page.get_by_label("model", exact=True).select_option("wright-fisher")
        expect(page.get_by_label("mutation", exact=True)).to_have_value("0.5")
        expect(page.get_by_text("strength of learning")).to_be_hidden()
        expect(summary).to_contain_text("wright-fisher", timeout=1000 * PATIENCE_SECONDS)
        page.get_by_label("model", exact=True).select_option("conditional-response")
        expect(summary).to_contain_text("no period has a single win")
        expect(picture).to_be_hidden()
        page.get_by_label("matching", exact=True).select_option("computer")
        expect(summary).to_contain_text("repeat rate", timeout=1000 * PATIENCE_SECONDS)
        handle(page, "after_win: stay").press("End")
        expect(page.get_by_label("after_win: upgrade", exact=True)).to_have_value("0")
        page.get_by_label("matching", exact=True).select_option("field")
        page.get_by_label("model", exact=True).select_option("nash+repeat+logit")
        expect(summary).to_contain_text("nash+repeat+logit")
        assert_all_in_view(page)
        page.get_by_label("matching", exact=True).select_option("computer")
        page.get_by_label("model", exact=True).select_option("3-response-types")  # it has the most sliders
        expect(summary).to_contain_text("3-response-types")
        assert_all_in_view(page)
        if folder:
            page.locator(".widget-hbox").first.screenshot(
                path=f"{folder}/explorer_computer.png", style=NO_NEWS
            )
        page.close()

        player = run_all(browser, jupyterlab("05_motion")).locator("rps-motion").first
        player.get_by_label("Period", exact=True).fill("95")
        expect(player.locator(".readout")).to_contain_text("Period 95:")
        player.get_by_role("button").click()
        expect(player.locator(".readout")).to_contain_text("Period 100:")
