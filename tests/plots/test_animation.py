import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from rpslab.analysis.motion import example_motions, motions
from rpslab.game import Game
from rpslab.papers.hoffman2015.learners import learner_sessions
from rpslab.plots.animation import animate, animation_html, animation_page, animation_still
from rpslab.study import Study
from tests.designs import study_in
from tests.games import LOPSIDED, SAFE
from tests.live import chromium

LABEL = '</script><img src=x onerror="boom()"> $\\bad$ &amp;'
CHOICES = [[0, 0, 0], [0, 1, 2], [-1, -1, -1], [1, 1, -1], [2, 2, 2]]


def small_study(basis="real", choices=CHOICES):
    labels = pd.DataFrame({"session": [LABEL], "group": "1", "feedback": LABEL, "a": 3.0})
    return Study(np.array([choices], np.int8), labels, basis)


def test_the_papers_examples_are_its_three_videos_and_are_small():
    examples = example_motions(learner_sessions())
    shown = [(motion.group.treatment, motion.group.is_nash) for motion in examples]
    assert shown[:2] == [(("payoff", "a = 1.1"), False), (("payoff", "a = 4"), False)]
    assert [is_nash for _, is_nash in shown[2:]] == [True]
    assert all(len(animation_html(motion)) < 20_000 for motion in examples)


def test_only_what_is_simulated_says_so():
    person, nash = map(animation_html, example_motions(small_study()))
    [bots] = map(animation_html, motions(small_study("stand-in")))
    assert ["simulated" in html for html in (person, nash, bots)] == [False, True, True]


@pytest.mark.parametrize(
    ("choices", "distances"),
    [(CHOICES, [2, 0, np.nan, 4 / 3, 2]), ([[0, 1]], [2 / 3])],
    ids=["gap", "one period"],
)
def test_odd_sessions_can_be_drawn(choices, distances):
    [motion] = motions(small_study(choices=choices))
    assert "nan" not in animation_html(motion)
    figure = animation_still(motion)
    figure.draw_without_rendering()
    np.testing.assert_allclose(figure.axes[2].lines[0].get_ydata(), distances, atol=1e-12)


@pytest.mark.slow
def test_several_play_pause_and_scrub_offline_and_labels_stay_text(tmp_path):
    file = tmp_path / "page.html"
    shown = [*motions(small_study()), *example_motions(learner_sessions())]
    file.write_text(animation_page(LABEL, shown, [LABEL]), encoding="utf-8")
    with chromium() as browser:
        page = browser.new_page(offline=True, reduced_motion="reduce", viewport={"width": 320, "height": 700})
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri())
        first, second = (page.locator("rps-motion").nth(at) for at in (0, 1))
        expect(first.locator(".heading")).to_contain_text(f"Session {LABEL}")
        page.wait_for_timeout(400)
        assert page.get_by_role("button").all_inner_texts() == 4 * ["Play"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 320

        for period, words in [
            (1, "3 rock, 0 paper, 0 scissors. Distance 2, mean so far 2.00."),
            (3, "nobody chose."),
            (4, "0 rock, 2 paper, 0 scissors. Distance 1.33, mean so far 1.11."),
        ]:
            first.get_by_label("Period", exact=True).fill(str(period))
            expect(first.locator(".readout")).to_have_text(f"Period {period}: {words}")
        dot, corner = first.locator(".now"), first.locator(".simplex text", has_text="paper")
        assert np.hypot(*(dot.bounding_box()[axis] - corner.bounding_box()[axis] for axis in "xy")) < 30
        assert first.locator(".past").get_attribute("d").count("M") == 2

        second.get_by_role("button").click()
        page.wait_for_function("document.querySelectorAll('input')[1].value > 2")
        second.get_by_role("button", name="Pause").click()
        paused = second.locator(".readout").inner_text()
        page.wait_for_timeout(600)
        assert second.locator(".readout").inner_text() == paused
        expect(first.locator(".readout")).to_contain_text("Period 4")

        page.emulate_media(reduced_motion="no-preference")
        last = page.locator("rps-motion").last
        last.scroll_into_view_if_needed()
        expect(last.get_by_role("button")).to_have_text("Pause")
        assert (requests, errors) == ([file.as_uri()], [])


@pytest.mark.slow
def test_other_games_play_under_their_own_names(tmp_path):
    four = Game(SAFE.payoffs, ["rock", "paper", "scissors", LABEL], name=LABEL)
    backwards = LOPSIDED.reordered([0, 2, 1])
    choices = [[[3, 3, 3, 0], [-1] * 4, [0, 1, 2, 3]], [[1, 1, 1, 1], [0, 1, 1, 2], [0, 0, 0, 0]]]
    file = tmp_path / "page.html"
    file.write_text(animate(study_in(choices, [four, backwards])), encoding="utf-8")
    with chromium() as browser:
        page, errors = browser.new_page(offline=True, reduced_motion="reduce"), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri())
        bars, triangle = (page.locator("rps-motion").nth(at) for at in (0, 1))

        def widths(period):
            bars.get_by_label("Period", exact=True).fill(str(period))
            return [float(bar.get_attribute("width")) for bar in bars.locator(".bar").all()]

        assert widths(2) == [0, 0, 0, 0]
        assert widths(1) == [40, 0, 0, 120]
        # Of four players, the equilibrium has 2/3 on each of the first three actions, and 2 on the last.
        expect(bars.locator(".readout")).to_contain_text(
            f"1 rock, 0 paper, 0 scissors, 3 {LABEL}. Distance 1.33"
        )

        def gap(mark):
            boxes = triangle.locator(".now").bounding_box(), mark.bounding_box()
            return np.hypot(
                *np.subtract(*([b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes))
            )

        triangle.get_by_label("Period", exact=True).fill("1")
        assert gap(triangle.locator(".simplex text", has_text="scissors")) < 30
        triangle.get_by_label("Period", exact=True).fill("2")
        expect(triangle.locator(".readout")).to_contain_text("1 rock, 2 scissors, 1 paper. Distance 0,")
        assert gap(triangle.locator(".simplex path[d*='h10']")) < 1
        assert (errors, page.locator("img").count()) == ([], 0)
