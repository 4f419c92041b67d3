import numpy as np
import pytest

from rpslab.analysis.planning import measures
from rpslab.analysis.planning.measures import Measure, fair_measure
from rpslab.analysis.planning.plan import Plan
from rpslab.analysis.planning.power import power_curve
from rpslab.errors import InputError
from rpslab.game import Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_play
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE


@pytest.mark.slow_except("game0-field", "game1-computer")
@pytest.mark.parametrize("matching", ["field", "fixed-pairs", "computer"])
@pytest.mark.parametrize("game", [LOPSIDED, FIVE])
def test_nash_players_have_mean_zero_and_unit_variance_in_any_game(game, matching):
    setting = Setting("nash", game, rounds=26, matching=matching)
    alone = matching == "computer"
    values = Measure("repeat-rate" if alone else "distance", standardised=True).of_runs(
        setting, 40_000, 1
    ) * np.sqrt(26 - alone)
    assert values.mean() == pytest.approx(0, abs=0.02) and values.var() == pytest.approx(1, abs=0.025)


@pytest.mark.slow_except("field")
@pytest.mark.parametrize("matching", ["field", "computer"])
def test_different_equilibria_are_not_mistaken_for_an_effect(matching):
    plan = Plan(games=(LOPSIDED, FIVE), experiments=2000)
    row = power_curve([Setting("nash", matching=matching)], plan, [20]).iloc[0]
    assert row["measure"].startswith("standardised") and row["power"] < 0.07


def test_games_with_the_same_shares_in_another_order_need_no_standardising():
    assert not fair_measure(
        [Setting("ewa", g) for g in (LOPSIDED, LOPSIDED.reordered([2, 0, 1]))]
    ).standardised
    assert not fair_measure([Setting("ewa", g) for g in (DILEMMA, Game([[9, 0], [10, 1]]))]).standardised


def test_the_repeat_rate_is_the_chance_of_staying_and_extends_in_parts(monkeypatch):
    monkeypatch.setattr(measures, "CHOICES_AT_ONCE", 120_000)
    moves = dict.fromkeys(("after_win", "after_tie", "after_loss"), (0.7, 0.2, 0.1))
    setting = Setting("conditional-response", matching="computer", **moves)
    short, long = (Measure("repeat-rate").of_runs(setting, runs, 0)[0] for runs in (150, 1000))
    assert long.mean() == pytest.approx(0.7, abs=0.006)
    assert np.array_equal(short, long[:150]) and not np.array_equal(long[:100], long[100:200])


@pytest.mark.parametrize(
    ("setting", "games", "reason"),
    [
        (Setting("ewa"), (DILEMMA, FIVE), "one scale"),
        (Setting("mixed"), (LOPSIDED, SAFE), "name actions"),
        (Setting("ewa", matching="computer", bot="rock,paper"), (LOPSIDED, SAFE), "pattern names"),
        (Setting("ewa", players=2, matching="computer"), (), "one person"),
    ],
)
def test_what_cannot_be_compared_says_why(setting, games, reason):
    with pytest.raises(InputError, match=reason):
        power_curve([setting], Plan(games=games))


def test_each_rate_by_hand_in_either_order_of_the_actions():
    own, other = np.array([[1, 1, 2, -1, 0, 0], [0, 0, 2, 1, 2, 1]], np.int8)[:, None, :, None]
    swapped = np.array([0, 2, 1, -1], np.int8)
    for game, x, y in (
        (Game.rps(), own, other),
        (Game.rps().reordered([0, 2, 1]), swapped[own], swapped[other]),
    ):
        tallies = {
            kind: Measure(kind).tally(x, y, game)[0].tolist()
            for kind in ("win-rate", "stay-after-win", "repeat-rate")
        }
        assert tallies == {"win-rate": [3, 5], "stay-after-win": [2, 3], "repeat-rate": [2, 3]}
    circling = (np.arange(4, dtype=np.int8) % 3)[None, :, None].repeat(2, axis=2)
    assert Measure("cycling").tally(circling, None, Game.rps())[0] == pytest.approx([1, 3])


def test_the_default_measure_suits_the_design():
    kinds = [
        Plan().measure(Setting("ewa", matching=m)).kind
        for m in ("field", "random-pairs", "fixed-pairs", "computer")
    ]
    assert kinds == ["distance", "distance", "repeat-rate", "repeat-rate"]


@pytest.mark.slow
def test_two_bots_are_told_apart_by_the_win_rate_unless_people_play_at_random():
    plan = Plan(second_bot="rock", experiments=500)
    rows = power_curve([Setting(model, matching="computer") for model in ("ewa", "nash")], plan, [10])
    assert rows[["measure", "bot_first", "bot_second", "a_second"]].iloc[0].tolist() == [
        "win rate",
        "random",
        "rock",
        2,
    ]
    assert rows["power"][0] > 0.95 and rows["power"][1] < 0.08


@pytest.mark.parametrize(
    ("kind", "matching"), [("win-rate", "random-pairs"), ("stay-after-win", "field"), ("cycling", "computer")]
)
def test_a_measure_that_the_design_lacks_is_refused(kind, matching):
    with pytest.raises(InputError, match="Choose another measure"):
        Plan(compare=kind).measure(Setting("ewa", matching=matching))


@pytest.mark.slow_except("game0-*")
@pytest.mark.parametrize("kind", ["repeat-rate", "cycling", "distance"])
@pytest.mark.parametrize(("game", "players"), [(LOPSIDED.reordered([0, 2, 1]), 6), (Game.rps(), 40)])
def test_simulated_sessions_are_measured_as_peoples_are(kind, game, players):
    setting = Setting("ewa", game, players, 9, matching="random-pairs")
    total, count = Measure(kind).tally(*simulate_play(setting, 40, (5, 0)), game).T
    assert Measure(kind).rates(setting, 40, 5) == pytest.approx(total / count)
