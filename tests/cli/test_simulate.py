import json

import numpy as np
import pandas as pd
import pytest

from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance, simulate_choices, simulate_study
from rpslab.sessions.load import load_study
from tests.commands import invoke


def run(line, *more):
    return invoke("simulate", *line.split(), *more)


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        (
            "rlf1-exp --a 3 --players 5 --rounds 20 --w 0.3 --prior 2",
            Setting("rlf1-exp", 3, 5, 20, w=0.3, prior=2),
        ),
        ("rlf2-linear --floor 0.2", Setting("rlf2-linear", floor=0.2)),
        (
            "wright-fisher --selection 0.1 --mutation 0.2",
            Setting("wright-fisher", selection=0.1, mutation=0.2),
        ),
    ],
)
def test_every_option_reaches_the_model(options, setting):
    result = run(f"{options} --runs 50 --seed 9 --workers 2 --json")
    found = json.loads(result.stdout)
    assert (found["mean_distance"], found["se"]) == mean_distance(setting, 50, 9)


@pytest.mark.slow
def test_a_game_a_matching_and_any_parameter(tmp_path):
    (tmp_path / "game.toml").write_text(
        '[game]\nactions = ["stay", "go"]\npayoffs = [[0, 3], [1, 0]]\n', encoding="utf-8"
    )
    game = Game([[0, 3], [1, 0]], ["stay", "go"])
    found = json.loads(
        run(
            "ewa --matching random-pairs --set phi=0.5 --beta 2 --runs 90 --json --game",
            tmp_path / "game.toml",
        ).stdout
    )
    choices = simulate_choices(Setting("ewa", game, matching="random-pairs", phi=0.5, beta=2), 90)
    assert (found["actions"], found["shares"]) == (
        ["stay", "go"],
        pytest.approx([1 - choices.mean(), choices.mean()]),
    )
    rows = json.loads(
        run("nash --sweep players=2,4 --runs 2000 --json --game", tmp_path / "game.toml").stdout
    )
    assert [row["shares"] for row in rows] == [pytest.approx([0.75, 0.25], abs=0.005)] * 2


@pytest.mark.slow
def test_a_bot_and_its_parameters():
    found = json.loads(
        run("mixed --mix 0,1,0 --a 5 --bot mixed --set bot.mix=0.5,0,0.5 --runs 4000 --json").stdout
    )
    assert (found["mean_distance"], found["shares"]) == (None, [0, 1, 0])
    assert found["mean_payoff"] == pytest.approx(2.5, abs=0.02)
    assert (
        "Mean payoff 1.25 "
        in run("mixed --mix 0,1,0 --matching computer --bot rock,rock,paper,scissors").stdout
    )


def test_words_say_whether_the_result_is_exact():
    assert "2.30937604 (exact" in run("wright-fisher").stdout
    assert "over 50 simulated runs" in run("wright-fisher --finite --runs 50").stdout


def test_one_run_has_a_null_standard_error():
    assert json.loads(run("nash --runs 1 --json").stdout)["se"] is None


def test_an_option_without_effect_earns_a_warning():
    assert "--w has no effect" in run("rlf2-linear --w 1 --runs 2").stderr
    assert not run("rlf2-exp --w 1 --runs 2").stderr


def test_a_sweep_is_printed_and_written(tmp_path):
    result = run("rlf2-exp --sweep a=1.1:1.4:4 --sweep players=3,6 --runs 50 --json --out", tmp_path)
    rows, written = json.loads(result.stdout), pd.read_csv(tmp_path / "distances.csv")
    assert [(row["a"], row["players"]) for row in rows] == [
        (a, n) for a in (1.1, 1.2, 1.3, 1.4) for n in (3, 6)
    ]
    assert written["mean_distance"].tolist() == pytest.approx([row["mean_distance"] for row in rows])


def test_written_sessions_are_read_back_as_simulated(tmp_path):
    result = run("rlf1-stm --sweep a=1.1,4 --sessions 6 --players 11 --rounds 12 --seed 4 --out", tmp_path)
    assert "simulated" in result.stdout
    study = load_study(tmp_path / "sessions.csv")
    assert study.basis == "stand-in"
    expected = simulate_study([Setting("rlf1-stm", a, 11, 12) for a in (1.1, 4)], 6, 4)
    assert np.array_equal(study.states, expected.states)
    assert study.labels["a"].tolist() == expected.labels["a"].tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rlf9", "rlf1-exp"),
        ("rlf2-exp --players 1", "players must be"),
        ("rlf2-exp --a nan", "a must be"),
        ("rlf2-exp --runs 0", "runs must be"),
        ("wright-fisher --mutation 0", "no unique"),
        ("rlf2-exp --sweep floor=1,2", "no parameter 'floor'"),
        ("rlf2-exp --sweep q=1", "no parameter 'q'"),
        ("rlf2-exp --sweep a=1:2", "FIRST:LAST:COUNT"),
        ("rlf2-exp --sweep a=", "FIRST:LAST:COUNT"),
        ("ewa --set phy=1", "Did you mean `phi`"),
        ("ewa --set phi", "NAME=VALUE"),
        ("ewa --set phi=high", "must be a number"),
        ("ewa --set phi=1 --phi 1", "twice"),
        ("ewa --set bot.mix=1,0,0", "only when the matching"),
        ("ewa --game absent.toml", "absent.toml"),
        ("rlf2-exp --sessions 3", "--out"),
        ("rlf2-exp --sessions 100000 --out unwritten", "limit"),
    ],
)
def test_a_mistake_gets_status_2_and_a_cure(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
