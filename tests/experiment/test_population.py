import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from rpslab.game import STRATEGIES
from rpslab.sessions.load import load_study
from tests.experiment.serving import choose, go_on, start, wait_out_the_clock

pytestmark = pytest.mark.slow


def test_twelve_bots_play_a_hundred_periods_and_the_report_pays_the_same(server, tmp_path):
    choices = np.random.default_rng(0).integers(3, size=(100, 12))
    code, bots = server.play("payoff_a1_1", 12)
    start(bots)
    screens = []
    for period, row in enumerate(choices, 1):
        screens.append(choose(bots, period, [STRATEGIES[choice] for choice in row]))
        go_on(bots, period)
    told = np.array([[screen["points"] for screen in row] for row in screens])
    meetings = (choices[:, :, None] - choices[:, None, :]) % 3
    np.testing.assert_allclose(told, np.array([1, 1.1, 0])[meetings].sum(axis=-1) - 1)
    averages = np.array([row[0]["average"] for row in screens])
    assert np.abs(averages - told.mean(axis=1)).max() <= 0.05 + 1e-9
    assert np.array_equal(averages, averages.round(1))

    export = tmp_path / "population.csv"
    export.write_text(server.export("population", code), newline="")
    assert not any(seat["code"] in export.read_text() for seat in server.seats(code))
    study = load_study(export)
    assert (study.basis, study.design) == ("stand-in", "field")
    assert study.labels[["session", "feedback", "a"]].to_numpy().tolist() == [[code, "payoff", 1.1]]
    np.testing.assert_array_equal(study.choices[0], choices)
    ours = np.take_along_axis(study.game.field_payoffs(study.states[0]), choices, axis=-1)
    np.testing.assert_allclose(pd.read_csv(export).pivot(index="period", columns="subject")["payoff"], ours)
    dollars = [seat["payoff_in_real_world_currency"] for seat in server.seats(code)]
    np.testing.assert_allclose(dollars, ours.sum(axis=0) / 100, atol=0.00501, rtol=0)
    assert f"${dollars[0]:.2f}" in bots[0].finish()

    command = [sys.executable, "-m", "rpslab", "report", export, "--out", tmp_path / "out"]
    subprocess.run([*command, "--chapter", "01_sessions", "--chapter", "05_motion"], check=True)
    report = " ".join((tmp_path / "out" / "report.html").read_text(encoding="utf-8").split())
    assert "explain every logged payoff that could be checked (1,200 payoffs)" in report
    assert "simulated sessions, not people" in report
    assert report.count("<rps-motion ") == 2  # the session, and Nash players
    animated = pd.read_csv(tmp_path / "out/tables/motion_1.csv")[[f"count_{name}" for name in STRATEGIES]]
    np.testing.assert_array_equal(animated, (choices[..., None] == np.arange(3)).sum(axis=1))


@pytest.mark.parametrize(
    ("config", "feedback"),
    [("frequency_a4", {"counts": {"rock": 2, "paper": 1, "scissors": 0}}), ("payoff_a4", {"average": 3.3})],
)
def test_a_player_is_told_only_what_the_treatment_allows(server, config, feedback):
    _, bots = server.play(config, 3, group_size=3)
    start(bots)
    last = bots[-1]
    heard_before = len(last.received)
    for bot, choice in zip(bots, ["rock", "rock", "paper"], strict=True):
        bot.choose(1, choice)
    bots[0].until("feedback", 1)
    # The others' choices sent nothing to the last player, and nothing but their own to themselves.
    assert len(last.received) == heard_before + 1
    waiting, shown = ({**screen, "seconds_left": 0} for screen in bots[0].received[-2:])
    own = {"period": 1, "seconds_left": 0, "away": False, "choice": "rock", "size": 3}
    assert waiting == own | {"phase": "choice", "ready": True}
    assert shown == own | {"phase": "feedback", "ready": False, "points": 1} | feedback
    assert last.web.get(last.page.url).text == last.page.text
    assert ("how many" in last.instructions.text) == ("counts" in feedback)


def test_only_the_first_valid_choice_of_the_current_period_counts(server):
    code, bots = server.play("frequency_a2", 2, group_size=2, periods=2)
    start(bots)
    first, second = bots
    for period, choice in [(1, "lizard"), (1, 0), (1, ""), (1, ["rock"]), (2, "rock"), (None, "rock")]:
        assert not first.choose(period, choice)["ready"]
    assert not first.ask(["rock"])["ready"]
    first.choose(1, "paper")
    first.connect()
    assert first.choose(1, "scissors")["choice"] == "paper"
    assert "not over yet" in first.finish()
    assert server.table("population", code).empty
    second.choose(1, "rock")
    first.until("feedback", 1)
    assert first.choose(1, "rock")["choice"] == "paper"
    assert server.table("population", code)[["choice", "payoff"]].to_numpy().tolist() == [
        ["paper", 2],
        ["rock", 0],
    ]


def test_a_drop_out_is_missing_is_soon_not_awaited_and_can_return(server, tmp_path):
    code, bots = server.play("frequency_a2", 3, group_size=3, periods=4, choice_seconds=3, feedback_seconds=3)
    start(bots)
    *stayers, leaver = bots
    leaver.socket.close()
    for period in (1, 2):
        stayers[0].choose(period, "rock")
        assert stayers[1].choose(period, "paper")["phase"] == "choice"
        shown = wait_out_the_clock(stayers[1])
        assert (shown["points"], shown["counts"]) == (2, {"rock": 1, "paper": 1, "scissors": 0})
        stayers[0].until("feedback", period)
        if period == 1:
            assert wait_out_the_clock(stayers[1])["period"] == 2
            stayers[0].until("choice", 2)
    go_on(stayers, 2)
    assert choose(stayers, 3, ["rock", "rock"])[0]["points"] == 1
    leaver.connect()
    assert leaver.ask()["away"]
    assert not leaver.choose(1, "rock")["away"]
    go_on(bots, 3)
    choose(bots, 4, ["rock", "rock", "paper"])

    table = server.table("population", code)
    rows = table[table["subject"] == 3]
    assert rows["choice"].fillna("").tolist() == ["", "", "", "paper"]
    assert rows["payoff"].fillna(-1).tolist() == [-1, -1, -1, 4]
    (tmp_path / "export.csv").write_text(server.export("population", code), newline="")
    assert load_study(tmp_path / "export.csv").choices[0, :, 2].tolist() == [-1, -1, -1, 1]


def test_a_no_show_delays_only_the_start_and_an_empty_period_is_not_used_up(server):
    code, bots = server.play("payoff_a2", 3, group_size=3, start_seconds=1, choice_seconds=2)
    present = bots[:2]
    present[0].ask()
    present[1].ask()
    assert wait_out_the_clock(present[1])["phase"] == "choice"
    present[0].until("choice", 1)
    again = wait_out_the_clock(present[1])
    assert (again["phase"], again["period"]) == ("choice", 1)
    assert again["seconds_left"] > 1
    present[0].receive()
    assert [shown["average"] for shown in choose(present, 1, ["rock", "paper"])] == [1, 1]
    assert server.table("population", code)["subject"].tolist() == [1, 2]


def test_a_killed_server_resumes_and_its_downtime_is_nobodys_timeout(own_server):
    code, bots = own_server.play("payoff_a4", 2, group_size=2, choice_seconds=3)
    solo_code, [solo] = own_server.play("solo", 1)
    start(bots)
    choose(bots, 1, ["rock", "paper"])
    go_on(bots, 1)
    bots[0].choose(2, "scissors")
    trial = solo.ask({"trial": 1, "choice": "rock", "input": "key", "response_ms": 300})["result"]
    own_server.kill()
    time.sleep(3)
    own_server.start()
    for bot in [*bots, solo]:
        bot.connect()
    resumed = bots[0].ask()
    assert (resumed["phase"], resumed["period"], resumed["choice"]) == ("choice", 2, "scissors")
    assert bots[1].choose(2, "rock")["points"] == 4
    assert own_server.table("population", code)["payoff"].tolist() == [0, 0, 4, 4]
    assert own_server.seats(code)[1]["payoff_in_real_world_currency"] == 0.08
    assert solo.ask()["played"] == 1
    assert own_server.table("solo", solo_code)["opponent_choice"].tolist() == [trial["computer"]]


def test_demos_and_bots_never_mix_with_people(own_server):
    codes = {}
    for name, settings in {"bots": {}, "demo": {"demo": True}, "people": {"simulated": False}}.items():
        codes[name], bots = own_server.play("payoff_a2", 2, group_size=2, **settings)
        start(bots)
        choose(bots, 1, ["rock", "paper"])
        exported = own_server.table("population")[["session", "simulated"]].to_numpy().tolist()
        assert exported == 2 * [[codes["people"], False] if name == "people" else [codes["bots"], True]]
    demos = own_server.table("population", "", "custom_export_demos")
    assert demos[["session", "simulated"]].to_numpy().tolist() == 2 * [[codes["demo"], True]]
