"""Responses, cycles and exploitability in games other than the usual one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.analysis.individuals.cyclic_games import partial_tables
from rpslab.analysis.individuals.exploitability import guesses_without_cycle
from rpslab.analysis.individuals.sequential_effects import UNEQUAL_SHARES, layouts
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.study import Study
from rpslab.treatments import describe_games
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE
from tests.said import INDIVIDUAL_FIGURES, INDIVIDUAL_TABLES, said

OF_ANY_GAME = {"shares_and_repeats", "exploitability", "predictors"}


def in_pairs(games, choices):
    """A session for each of the games, in which neighbours meet."""
    choices = np.asarray(choices, np.int8)
    labels, fields = describe_games(games)
    names = [str(session) for session in range(len(games))]
    frame = pd.DataFrame({"session": names, "group": names, "feedback": "", **labels})
    return Study(choices, frame, "real", "pairs", choices[..., np.arange(choices.shape[-1]) ^ 1], **fields)


def play(games, rounds=60, repeating=0.0, seed=0):
    """Nash players, who also repeat themselves with that chance."""
    random = np.random.default_rng(seed)
    choices = np.stack([random.choice(game.size, (rounds, 6), p=game.equilibrium) for game in games])
    for period in range(1, rounds):
        stays = random.random((len(games), 6)) < repeating
        choices[:, period][stays] = choices[:, period - 1][stays]
    choices[random.random(choices.shape) < 0.02] = -1
    return in_pairs(games, choices)


@pytest.mark.slow_except("order0")
@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_the_order_of_listing_changes_no_table(order):
    study = play([LOPSIDED] * 4, repeating=0.3)
    relisted = in_pairs([LOPSIDED.reordered(order)] * 4, np.append(np.argsort(order), -1)[study.choices])
    for name in [
        name for name in INDIVIDUAL_TABLES if name == "cycling_by_treatment" or "by_treatment" not in name
    ]:
        first, second = (rpslab.table(each, name) for each in (study, relisted))
        if name == "shares_and_repeats":
            first, second = (each.sort_values("action", ignore_index=True) for each in (first, second))
        pd.testing.assert_frame_equal(first, second, atol=1e-9, obj=name)


def test_other_names_keep_the_results_but_have_no_rock():
    lizards = Game(Game.rps().payoffs, ["blue", "orange", "yellow"])
    usual = play([Game.rps()] * 4, repeating=0.3)
    renamed = in_pairs([lizards] * 4, usual.choices)
    for name, column in {
        "anovas": "p",
        "cycling": "frequency",
        "exploitability": "p",
        "predictors": "net",
    }.items():
        np.testing.assert_allclose(rpslab.table(renamed, name)[column], rpslab.table(usual, name)[column])
    assert list(rpslab.table(renamed, "response_totals")["level"][:3]) == ["blue", "orange", "yellow"]
    claims = rpslab.table(renamed, "carry_over")
    about_items = claims["claim"].str.contains("Rock|Paper|Scissors")
    assert ((claims["verdict"] == "not testable") == about_items).all()
    with pytest.raises(Unsupported, match="blue, orange and yellow is another"):
        rpslab.table(renamed, "rock_account")


def test_levelled_counts_match_a_loop_over_rounds():
    study = play([LOPSIDED], rounds=30, repeating=0.3)
    own, other, nash = study.choices[0, :, 0], study.opponents[0, :, 0], [0.25, 0.25, 0.5]
    steps = [
        (
            (own[t], (own[t] - other[t]) % 3),
            [(own[t + 1] == k % 3) - nash[k % 3] for k in own[t] + np.arange(3)],
        )
        for t in range(29)
        if min(own[t], own[t + 1], other[t]) >= 0
    ]
    levelled, excess = np.zeros((2, 3, 3, 3))
    for t, (cell, beyond_nash) in enumerate(steps):
        levelled[cell] += np.add(beyond_nash, 1 / 3)
        if later := [each for _, each in steps[t + 1 :]]:
            excess[cell] += beyond_nash - np.mean(later, axis=0)
    layout = layouts(study)["first order"]
    assert layout.levelled[0] == pytest.approx(levelled)
    assert layout.excess[0] == pytest.approx(excess)


def test_many_nash_players_of_the_lopsided_game_show_nothing_and_repeaters_do():
    study = play([LOPSIDED] * 100, rounds=150)
    anovas = rpslab.table(study, "anovas")
    assert anovas["p_strict"].min() > 0.001
    assert set(anovas.loc[anovas["scale"] == "arcsine", "note"]) == {UNEQUAL_SHARES}
    for name in "carry_over", "rock_account", "shares_and_repeats":
        assert rpslab.table(study, name)["p_holm"].min() > 0.01
    assert rpslab.table(study, "predictors")["p"].min() > 0.002
    stays = rpslab.table(study, "move_shares").query("factor == 'item' and move == 'stay'")
    assert list(stays["nash"]) == pytest.approx([0.25, 0.25, 0.5])
    verdicts = rpslab.table(play([LOPSIDED] * 10, repeating=0.3), "carry_over").set_index("claim")["verdict"]
    assert verdicts["After a win, players stay more than in Nash play"] == "carries over"
    assert verdicts["Losers are more predictable than winners"] == "not testable"


def test_turning_is_about_the_equilibrium():
    """These states of 12 players circle (3, 3, 6), and not (4, 4, 4)."""
    lap = [np.repeat(range(3), state) for state in ([4, 2, 6], [3, 4, 5], [2, 3, 7])]
    choices = [lap * 4 + lap[:1]]
    assert rpslab.table(in_pairs([LOPSIDED], choices), "cycling")["frequency"][0] == pytest.approx(1 / 3)
    assert rpslab.table(in_pairs([Game.rps()], choices), "cycling")["frequency"][0] == pytest.approx(0)


def test_an_equilibrium_on_the_edge_cannot_be_circled():
    edge = Game([[5, 0, 2], [2, 1, 0], [0, 2, 1]], equilibrium=[1, 0, 0])
    with pytest.raises(Unsupported, match="never plays paper and scissors"):
        rpslab.table(play([edge] * 2), "cycling")


@pytest.mark.parametrize("game", [SAFE, FIVE, DILEMMA], ids=lambda game: game.name)
def test_without_a_cycle_each_table_works_or_says_why_not(game):
    study = play([game] * 3)
    for name in INDIVIDUAL_TABLES.keys() - OF_ANY_GAME:
        with pytest.raises(Unsupported, match="three actions that beat one another in a cycle"):
            rpslab.table(study, name)
    assert rpslab.table(study, "exploitability")["rounds"].sum() == (study.choices >= 0).sum()
    assert rpslab.table(study, "shares_and_repeats")["observed"][:-1].sum() == pytest.approx(1)
    net_wins = rpslab.figure(study, "figure_exploitability").axes[1].lines[-1].get_xdata()
    assert list(net_wins) == pytest.approx(list(100 * rpslab.table(study, "predictors")["net"]))


def test_shares_and_repeats_by_hand():
    study = in_pairs([SAFE], [[[3, 0], [3, 1], [-1, 1], [3, 1], [0, 2]]])
    table = rpslab.table(study, "shares_and_repeats")
    assert list(table["observed"]) == pytest.approx([(1 / 4 + 1 / 5) / 2, 0.3, 0.1, 3 / 8, 1 / 2])
    nash = SAFE.equilibrium
    assert list(table["nash"]) == pytest.approx([*nash, (nash[3] + (nash[0] + 3 * nash[1]) / 4) / 2])


def test_repeating_is_found_in_a_game_of_four_actions():
    study = play([SAFE] * 8, rounds=200, repeating=0.5)
    assert "repeat their last choice" in said(INDIVIDUAL_TABLES["shares_and_repeats"], study)
    assert "significantly more than the" in said(INDIVIDUAL_TABLES["exploitability"], study)


def test_the_predictors_learn_habits_that_use_every_action():
    theirs = np.random.default_rng(0).integers(5, size=(200, 1), dtype=np.int8)
    round_robin, copying = np.arange(200, dtype=np.int16)[:, None] % 5, np.roll(theirs, 1)
    for habit, own in (2, round_robin.astype(np.int8)), (3, copying):
        assert (guesses_without_cycle(own, theirs, 5)[[habit, -1], 100:] == own[100:]).all()


@pytest.mark.slow
def test_a_study_of_several_games_analyses_those_with_a_cycle_and_says_so():
    games = [SAFE, LOPSIDED.reordered((2, 1, 0)), Game.rps(), DILEMMA] * 3
    study = replace(play(games, repeating=0.2), title="Four games")
    cyclic = study.select([game.size == 3 for game in games])
    for name in INDIVIDUAL_TABLES.keys() - OF_ANY_GAME:
        pd.testing.assert_frame_equal(rpslab.table(study, name), rpslab.table(cyclic, name))
    assert list(rpslab.table(study, "exploitability")["session"].unique()) == list(study.labels["session"])
    assert rpslab.table(study, "predictors")["game"].nunique() == 4
    assert ["“safe” and “dilemma” are left out" in each for each in partial_tables(study)] == [True] * 3
    assert not partial_tables(cyclic)
    figures = {name: rpslab.figure(study, name) for name in INDIVIDUAL_FIGURES}
    for figure in figures.values():
        figure.draw_without_rendering()
    assert len(figures["figure_cycling"].axes[0].get_yticks()) == len(cyclic.labels)
    titles = [axes.get_title("left") for axes in figures["figure_exploitability"].axes[::2]]
    assert {title.partition(": ")[2] for title in titles} == {game.label for game in games}
