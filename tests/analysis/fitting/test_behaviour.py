"""Fitted models left to play a study by themselves, and what the players of a study do."""

from dataclasses import replace

import numpy as np
import pytest

import rpslab
from rpslab.analysis.fitting import behaviour_words
from rpslab.analysis.fitting.computers import computers
from rpslab.analysis.fitting.following import habits_followed
from rpslab.analysis.fitting.replicas import keeps_partners, replicas
from rpslab.analysis.individuals.cycling import turns
from rpslab.analysis.individuals.responses import responses
from tests.analysis.fitting.test_of_model import untidy
from tests.games import LOPSIDED
from tests.models.test_play_kernel import Copier


def overall(study, fitted, simulated=None):
    table = rpslab.behaviour(rpslab.fit(study, fitted, only_scored=fitted), simulated)
    return behaviour_words.overall(table).set_index("measure")


@pytest.mark.parametrize("design", ["field", "pairs", "computer"])
def test_a_replica_misses_the_choices_that_the_study_missed(ragged, design):
    study = ragged(design).select([0, 2])
    choices, opponents = replicas(rpslab.find_model("nash"), study, 3, (0,))
    assert ((choices >= 0) == (study.choices >= 0)).all()
    assert (choices[0] != choices[1]).any()
    if design != "field":
        assert ((opponents >= 0) == ((study.choices >= 0) & (study.opponents >= 0))).all()


def test_a_recorded_computer_makes_the_same_moves_and_a_missed_round_teaches_nothing(ragged):
    study = ragged("computer", sessions=40).select(range(0, 40, 2))
    choices, opponents = replicas(Copier(), study, 2, (0,))
    for own, met, real in zip(choices[1], opponents[1], study.opponents, strict=True):
        assert (met[own >= 0] == real[own >= 0]).all()
        assert (own[own >= 0][1:] == real[own >= 0][:-1]).all()


@pytest.mark.parametrize("matching", ["fixed-pairs", "random-pairs"])
def test_pairs_are_fixed_only_if_they_were(matching):
    study = rpslab.simulate("nash", players=6, rounds=40, matching=matching, runs=2)
    choices, opponents = replicas(rpslab.find_model("nash"), study, 1, (0,))
    assert (keeps_partners(study) == (matching == "fixed-pairs")).all()
    assert (opponents[..., 0] == choices[..., 1]).all() == (matching == "fixed-pairs")


def test_the_measures_are_those_of_the_other_analyses_and_the_true_model_matches_them():
    study = rpslab.simulate("conditional-response", players=6, matching="random-pairs", rounds=60, runs=8)
    found = overall(study, ["conditional-response", "nash"])
    for row in responses(study).itertuples():
        assert found["people"][f"{row.move}_after_{row.outcome}"] == pytest.approx(row.share)
    distances = np.abs(study.states - 2).sum(axis=-1) / 2
    expected = {
        "distance": distances.mean(),
        "distance_change": distances[:, 30:].mean() - distances[:, :30].mean(),
        "cycling": turns(study.states).mean(),
        "stay_spread": (study.choices[:, 1:] == study.choices[:, :-1]).mean(axis=1).std(),
    }
    assert found["people"][list(expected)].to_dict() == pytest.approx(expected)
    assert found["within"].mean() > 0.8
    wrong = overall(study, ["conditional-response", "nash"], "nash")
    assert wrong["simulated"]["stay_after_win"] == pytest.approx(1 / 3, abs=0.005)
    assert not wrong["within"]["stay_after_win"]


def test_the_order_in_which_actions_are_listed_changes_no_measure():
    study = rpslab.simulate("nash", LOPSIDED, players=4, rounds=30, runs=3)
    backwards = study.reordered({"lopsided": (0, 2, 1)})
    assert overall(backwards, ["nash"])["people"].to_dict() == pytest.approx(
        overall(study, ["nash"])["people"].to_dict()
    )


@pytest.mark.slow
def test_each_game_has_the_measures_that_it_allows():
    table = rpslab.behaviour(rpslab.fit(untidy("field"), "nash"))
    assert set(table.query("measure == 'cycling'")["treatment"].str.split().str[-1]) == {"all", "lopsided"}
    assert table.query("measure == 'stay_after_above_average'")["treatment"].nunique() == 4


@pytest.mark.slow
def test_a_computer_is_fitted_only_if_it_reacted():
    bots = {"copier": Copier, "pattern": "rock,rock,paper,scissors,paper", "random": "random"}
    settings = [rpslab.Setting("nash", matching="computer", bot=bot) for bot in bots.values()]
    study = rpslab.simulate_study(settings, 6, feedback=list(bots))
    copier, pattern, random = computers(study).values()
    assert (pattern.bot, random.bot) == (None, None)
    assert random.foretold == pytest.approx(1 / 3, abs=0.02)
    choices, opponents = replicas(rpslab.find_model("nash"), study.select([0]), 4, (0,), copier.bot)
    assert (opponents[:, :, 1:] == choices[:, :, :-1]).mean() > 0.97
    assert "in 1 of the 3 treatments" in behaviour_words.opponents(study)


def test_someone_who_always_upgrades_follows_her_moves_and_avoids_her_recent_action():
    study = rpslab.simulate("nash", matching="computer", rounds=30, runs=3)
    study = replace(study, choices=np.resize(np.int8([0, 1, 2]), study.shape))
    followed = habits_followed(study).set_index(["habit", "tally"])
    assert followed.loc[("move", "lasting"), ["choices", "followed"]].tolist() == [3 * 28, 1]
    assert followed.loc[("item", "recent"), "excess"] == pytest.approx(-1 / 3)


def test_nash_players_follow_no_habit_even_where_the_equilibrium_is_uneven():
    followed = habits_followed(rpslab.simulate("nash", LOPSIDED, players=4, rounds=20, runs=400))
    assert followed["followed"].max() > 0.37
    assert followed["p"].min() > 0.05 / len(followed)


@pytest.mark.parametrize(("model", "heeds_payoffs"), [("repeat", False), ("q-learning", True)])
def test_repeating_is_not_taken_for_returning_to_what_paid(model, heeds_payoffs):
    values = {"beta": 3} if heeds_payoffs else {"tremble": 0.1}
    study = rpslab.simulate(model, matching="computer", runs=100, **values)
    paid = habits_followed(study).set_index(["habit", "tally"]).loc["item", "paid"]
    assert paid["followed"] > 0.45
    assert (paid["p"] < 0.01) == heeds_payoffs


@pytest.mark.slow
def test_a_computer_that_learns_for_itself_reacts():
    study = rpslab.simulate("nash", LOPSIDED, matching="computer", bot="fictitious-play", runs=6)
    (found,) = computers(study).values()
    assert found.bot.belief > 0
