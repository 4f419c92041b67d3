"""Each design's download, read without a study file."""

import numpy as np
import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.game import Game
from rpslab.sessions.draft import draft_study
from rpslab.sessions.load import load_study
from rpslab.sessions.reading import cautions
from tests.commands import succeed
from tests.experiment.serving import begin, play

pytestmark = pytest.mark.slow

LOPSIDED = Game([[6, 0, -6.6], [7.25, 6, 3], [0, 7.2, 6]], ["Stein", "Papier ä", "none"])
MATRIX = {"actions": ", ".join(LOPSIDED.actions), "payoffs": "6 0 -6.6; 7.25 6 3; 0 7.2 6"}


@pytest.mark.parametrize(
    ("config", "players", "settings", "game", "saw"),
    [
        ("random_pairs", 6, {}, Game.rps(2), {"opponent"}),
        ("random_pairs", 5, {"a": 9, "group_size": 5}, Game.rps(9), {"opponent"}),
        ("fixed_pairs", 2, {}, Game.rps(2), {"opponent"}),
        ("matrix", 3, MATRIX | {"group_size": 3, "feedback": "payoff"}, LOPSIDED, {"average"}),
        (
            "matrix",
            4,
            MATRIX | {"group_size": 4, "matching": "random-pairs"},
            LOPSIDED,
            {"opponent", "counts"},
        ),
    ],
)
def test_the_download_gives_the_game_the_opponents_and_the_feedback(
    server, tmp_path, config, players, settings, game, saw
):
    choices = np.random.default_rng(0).integers(3, size=(12, players))
    code, bots = server.gather(config, players, **settings)
    begin(server, code, bots)
    screens = play(bots, np.array(game.actions)[choices].tolist())
    export = server.download(tmp_path, f"session={code}")
    succeed("check", export)
    study = load_study(export)
    assert (study.game, study.design) == (game, "pairs" if "opponent" in saw else "field")
    assert study.screen(study.labels["feedback"][0]) == {"payoff", *saw}
    assert cautions(study) == []
    np.testing.assert_array_equal(study.choices[0], choices)

    if "opponent" in saw:
        met = np.array([[game.actions.index(shown["opponent"]) for shown in row] for row in screens])
        np.testing.assert_array_equal(study.opponents[0], met)
        earned = game.payoffs[choices, met]
    else:
        earned = (
            game.payoffs[choices[:, :, None], choices[:, None, :]].sum(-1) - game.payoffs[choices, choices]
        )
    np.testing.assert_allclose([[shown["points"] for shown in row] for row in screens], earned, atol=1e-9)
    assert saw == {"opponent", "counts", "average"} & set(screens[0][0])


def test_random_pairs_are_drawn_anew(server):
    settings = {"actions": "a, b, c, d", "payoffs": "; ".join(["1 2 3 4"] * 4), "matching": "random-pairs"}
    code, bots = server.gather("matrix", 4, group_size=4, **settings)
    begin(server, code, bots)
    drawn = {"".join(shown["opponent"] for shown in row) for row in play(bots, ["abcd"] * 40)}
    assert drawn == {"badc", "cdab", "dcba"}  # one is missing by chance in 3 of ten million runs


def test_each_design_has_a_file_and_otrees_own_tables_are_refused(server, tmp_path):
    for config, settings in [("payoff_a4", {}), ("matrix", {"actions": "rock, dove"}), ("fixed_pairs", {})]:
        code, bots = server.gather(config, 3, group_size=3, **settings)
        begin(server, code, bots)
        play(bots, [["rock"] * 3])
    table = pd.read_csv(server.download(tmp_path, "design=Population game"))
    assert "opponent_choice" not in table
    study = load_study(tmp_path / "download.csv")
    assert {Game.rps(4), Game([[0, 4], [1, 2]], ["rock", "dove"])} <= set(study.games.values())
    assert load_study(server.download(tmp_path, "design=Fixed pairs")).design == "pairs"

    for path in ["export_wide?", "export_app?app=population&"]:
        wrong = tmp_path / "wrong.csv"
        wrong.write_bytes(server.admin.get(f"{server.url}/api/{path}session_code={code}").content)
        for read in (load_study, lambda path: draft_study([path], tmp_path)):
            with pytest.raises(InputError, match=r"wrong\.csv is .* last period only"):
                read(wrong)
