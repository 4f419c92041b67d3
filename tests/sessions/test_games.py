"""People's sessions of other games than the usual one."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.game import Game
from rpslab.sessions.overview import design_for_readers, design_table
from rpslab.sessions.reading import CODED, WARNINGS
from tests.commands import succeed
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE, section

STAG = Game([[4, 0], [3, 3]], ["stag", "hare"])
PENNIES = Game([[1, -1], [-1, 1]], ["heads", "tails"])


def played(game, design="field", session="s1"):
    """Twenty periods of random play, with payoffs added up match by match."""
    random, rows = np.random.default_rng(1), []
    for period in range(1, 21):
        own, bot = random.integers(game.size, size=(2, 1 if design == "computer" else 4))
        for subject, choice in enumerate(own):
            others = np.delete(own, subject) if design == "field" else bot
            met = [own[subject ^ 1]] if design == "pairs" else others
            row = {"session": session, "period": period, "subject": subject, "choice": game.actions[choice]}
            row |= {"opponent_choice": game.actions[met[0]]} if design != "field" else {}
            rows.append(row | {"payoff": sum(game.payoffs[choice, other] for other in met)})
    return pd.DataFrame(rows)


def run(*words):
    return " ".join(succeed(*words).output.split())


@pytest.mark.slow_except("game1-*", "game2-pairs")
@pytest.mark.parametrize("design", ["field", "pairs", "computer"])
@pytest.mark.parametrize("game", [DILEMMA, LOPSIDED, SAFE, FIVE])
def test_choices_and_payoffs_follow_the_game(load, refusal, game, design):
    table = played(game, design)
    study = load(table.assign(choice=table["choice"].str.swapcase()), section(game))
    assert (study.design, study.game) == (design, Game(game.payoffs, game.actions))
    assert [game.actions[k] for k in study.choices.ravel()] == list(table["choice"])
    assert f"({len(table)} payoffs). That rules out a swap" in study.reading[CODED][-1]
    assert WARNINGS not in study.reading
    table.loc[5, "payoff"] += 1
    assert "row 7: the logged payoff" in refusal(table, section(game))


def test_a_wrong_payoff_names_its_likely_cause(refusal):
    table = played(SAFE)
    assert "rows and columns" in refusal(table, section(Game(SAFE.payoffs.T, SAFE.actions)))
    swapped = table.replace({"safe": "paper", "paper": "safe"})
    assert "with paper and safe swapped" in refusal(swapped, section(SAFE))


def test_matching_pennies_needs_no_equilibrium_and_its_payoffs_confirm_no_coding(load):
    study = load(played(PENNIES, "computer"), section(PENNIES))
    assert WARNINGS not in study.reading
    assert "fit as well with a swap of heads and tails" in study.reading[CODED][-1]


def test_pairs_of_the_later_actions_must_mirror_too(load):
    table = played(SAFE, "pairs").drop(columns="payoff")
    table.loc[:3, ["choice", "opponent_choice"]] = ["rock", "safe"]
    assert "In 1 period the opponents'" in load(table, section(SAFE)).reading[WARNINGS][0]


def test_first_letters_and_codes(load, refusal):
    table = played(SAFE)
    expected = load(table, section(SAFE)).choices
    assert (load(table.replace({"rock": "R", "paper": "p"}), section(SAFE)).choices == expected).all()
    assert "could be scissors or safe" in refusal(table.replace({"safe": "S"}), section(SAFE))
    coded = table.replace({name: str(k) for k, name in enumerate(SAFE.actions)})
    assert "rock, paper, scissors, safe or missing for each ?" in refusal(coded, section(SAFE))
    codes = '[choices]\n0 = "rock"\n1 = "paper"\n2 = "scissors"\n3 = "SAFE"\n'
    assert (load(coded, codes + section(SAFE)).choices == expected).all()
    assert '[game]\nactions = ["rock", "paper", "scissors", "SAFE"]' in refusal(coded, "a = 2\n" + codes)
    tens = Game(DILEMMA.payoffs, ["10", "20"])
    assert "never guessed" in refusal(played(tens).replace({"10": "1"}), section(tens))


def test_a_fourth_choice_is_refused_with_the_lines_to_add(load, refusal):
    lines = "[game]" + refusal(played(SAFE).assign(a=2)).partition("[game]")[2]
    assert 'still has "?" for `game.payoffs`' in refusal(played(SAFE), lines)
    assert load(played(SAFE).drop(columns="payoff"), lines.replace('"?"', "1")).game.actions == SAFE.actions
    assert "[game]" not in refusal(played(LOPSIDED).replace({"rock": "rokc"}).assign(a=2))


@pytest.mark.parametrize("more", ["", "equilibrium = [0.333, 0.333, 0.333]"])
def test_the_usual_game_in_full_is_a_tie_and_loss(load, refusal, more):
    game = Game.rps(3, 0, -1)
    short, full = (load(played(game), keys) for keys in ("a = 3\ntie = 0\nloss = -1", section(game) + more))
    assert (full.games, full.tie, full.loss, full.reading) == ({}, 0, -1, short.reading)
    pd.testing.assert_frame_equal(full.to_frame(), short.to_frame())
    assert 'the study file says "3"' in refusal(played(game).assign(a=2), section(game))


def test_payoffs_in_any_order(load):
    study = load(played(Game.rps(200, 0, 100)), "a = 200\ntie = 0\nloss = 100")
    assert "(80 payoffs)" in study.reading[CODED][-1]
    assert WARNINGS not in study.reading
    assert "a win pays no more than a loss" in load(played(Game.rps(-1)), "a = -1").reading[WARNINGS][0]


def test_a_column_a_beside_a_matrix(load, refusal):
    table = pd.concat([played(SAFE).assign(a=2), played(SAFE, session="s2").assign(a=4)])
    assert "row 82 (and 79 more rows): `a` is" in refusal(table, section(SAFE))
    assert WARNINGS not in load(table, '[columns]\na = ""\n' + section(SAFE)).reading
    assert "column a is not used" in load(table.assign(a=2), section(SAFE)).reading[WARNINGS][0]


TWO = section(SAFE, "games.Safe") + section(DILEMMA, "games.dilemma")
FILES = {"one.csv": played(SAFE), "two.csv": played(DILEMMA, session="s2")}


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("game", ""),
        ("arm", '[columns]\ngame = "arm"\n'),
        ("unread", 'game = "safe"\n[per_session.s2]\ngame = "dilemma"\n'),
        ("unread", '[per_file."one.csv"]\ngame = "Safe"\n[per_file."two.csv"]\ngame = "dilemma"\n'),
    ],
)
def test_each_session_has_its_game(load, column, keys):
    files = {
        name: FILES[name].assign(**{column: game})
        for name, game in zip(FILES, ["SAFE", "dilemma"], strict=True)
    }
    study = load(files, keys + TWO)
    assert list(study.labels["game"]) == ["Safe", "dilemma"]
    assert list(study.to_frame()["choice"]) == list(pd.concat(FILES.values())["choice"])
    design = design_table(study).set_index("game")
    assert design.loc["dilemma", "defect"] == (FILES["two.csv"]["choice"] == "defect").sum()
    assert design["safe"].isna().tolist() == [False, True]


def test_sessions_and_games_that_do_not_match(load, refusal):
    assert "nothing says which of the games" in refusal(FILES, TWO)
    assert "two.csv, row 2 (and 79 more rows): `choice` is" in refusal(FILES, 'game = "safe"\n' + TWO)
    assert "Did you mean `Safe`?" in refusal(played(SAFE).assign(game="saef"), TWO)
    changing = played(SAFE).replace({"safe": "rock"}).assign(game=["safe"] * 40 + ["other"] * 40)
    assert "`game` changes within a session" in refusal(changing, TWO + section(LOPSIDED, "games.other"))
    study = load(played(SAFE).assign(game="safe"), TWO)
    assert list(study.games) == ["Safe"]
    assert study.reading[WARNINGS] == ["No session plays the game under [games.dilemma]."]


def test_a_column_game_means_nothing_without_games(load):
    assert "game" not in load(played(Game.rps()).assign(a=2, game=range(80))).labels


def test_an_action_may_have_the_name_of_a_column(load):
    game = Game(DILEMMA.payoffs, ["a", "players"])
    table = design_table(load(played(game), section(game)))
    assert table["players"].item() == 4
    assert table["a (action)"].item() + table["players (action)"].item() == 80
    assert "nan" not in design_for_readers(table).to_string().lower()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("[game]\npayofs = [[1]]", "Did you mean `payoffs`?"),
        ("[game]\nactions = ['x', 'y']", "`game.payoffs` should be a list of numbers for each action"),
        ("[game]\npayoffs = [1, 2]", "`game.payoffs` should be a list of numbers for each action"),
        ("[game]\npayoffs = [[1, 2], ['3', 4]]", "row 2, column 1, should be a valid number, without quotes"),
        ("[game]\npayoffs = [[1, 2], [true, 4]]", "row 2, column 1, should be a valid number"),
        ("[game]\npayoffs = [[1, 2], [nan, 4]]", "row 2, column 1, should be a finite number"),
        ("[game]\npayoffs = [[1, 2], [3]]", "[game]: `payoffs` must have a row for each action"),
        ("[games.x]\npayoffs = [[1, 2], [3]]", "[games.x]: `payoffs` must have a row for each action"),
        ("[games.x]\npayoffs = [[1, 2], [3, 4]]\nnmae = 'y'", "Did you mean `name`?"),
        ("[games]\npayoffs = [[1, 2], [3, 4]]", "under a heading such as [games.stable]"),
        ("[game.x]\npayoffs = [[1, 2], [3, 4]]", "[games.NAME]"),
        ("[[game]]\npayoffs = [[1, 2], [3, 4]]", "[games.NAME]"),
        ("[gmae]\npayoffs = [[1, 2], [3, 4]]", "Did you mean `game`?"),
        ("payoffs = [[1, 2], [3, 4]]", "under the heading [game]"),
        ("[game]\npayoffs = [[1, 2], [3, 4]]\nactions = ['1', '1.0']", "could not tell"),
        (section(STAG) + "equilibrium = [0.5, 0.5]", "This game has [0.75, 0.25]"),
        ("a = 2\n" + section(SAFE), "has `a` beside a game's `payoffs`"),
        ("[per_session.s1]\na = 2\n" + TWO, "has `a` beside a game's `payoffs`"),
        (section(SAFE) + TWO, "has both [game] and [games]"),
        ('game = "dilema"\n' + TWO, "Did you mean `dilemma`?"),
        ('[columns]\ngame = "arm"', "needs a table [games.NAME]"),
        ('[choices]\n1 = "saef"\n' + section(SAFE), "Did you mean `safe`?"),
        ('shown = ["count"]', "Did you mean `counts`?"),
    ],
)
def test_a_study_file_and_a_game_file_are_refused_alike(refusal, tmp_path, keys, words):
    message = refusal(played(SAFE), keys)
    assert words in message
    with pytest.raises(rpslab.InputError) as refused:
        rpslab.read_game(tmp_path / "study.toml")
    assert str(refused.value) == message


def test_game_files(tmp_path):
    path = tmp_path / "game.toml"
    with pytest.raises(rpslab.InputError, match=r"no such file.*\[game\]"):
        rpslab.read_game(path)
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        path.write_text(section(STAG) + 'name = "Été"', encoding=encoding)
        assert rpslab.read_game(path) == Game(STAG.payoffs, STAG.actions, name="Été")
    path.write_text('files = ["absent.csv"]\na = 3\nloss = -1')
    assert rpslab.read_game(path) == Game.rps(3, 1, -1)
    path.write_text("a = 3\n[per_session.s2]\na = 4")
    with pytest.raises(rpslab.InputError, match="does not give one game"):
        rpslab.read_game(path)
    path.write_text(TWO)
    assert rpslab.read_game(f"{path}:dilemma") == DILEMMA
    with pytest.raises(rpslab.InputError, match=r"Name one, as in game\.toml:Safe"):
        rpslab.read_game(path)


def test_check_describes_the_game_and_asks_for_an_equilibrium(load, tmp_path):
    load(played(SAFE), section(SAFE))
    said = run("check", tmp_path / "study.toml")
    assert "equilibrium are: rock 16.7%, paper 16.7%, scissors 16.7% and safe 50%." in said
    assert "against safe rock 90 0 120 20 paper 120 90 0 20" in said
    load(played(STAG), section(STAG, "games.hunt"))
    said = run("check", tmp_path / "study.toml")
    assert "`equilibrium = [0.75, 0.25]`. That line goes under [games.hunt]" in said
    assert WARNINGS not in load(played(STAG), section(STAG) + "equilibrium = [1, 0]").reading


@pytest.mark.parametrize("game", [SAFE, DILEMMA])
def test_init_drafts_the_game(tmp_path, game):
    played(game).drop(columns="payoff").to_csv(tmp_path / "data.csv", index=False)
    assert 'Replace each "?", then run rpslab check' in run("init", tmp_path / "data.csv", "--out", tmp_path)
    draft = (path := tmp_path / "study.toml").read_text()
    assert tomllib.loads(draft)["game"]["payoffs"] == [["?"] * game.size] * game.size
    path.write_text(draft.replace('"?"', "1"))
    assert rpslab.load_study(path).game.actions == game.actions


def test_shown(load, refusal):
    table = pd.concat(
        [played(Game.rps(), session=name).assign(a=2, feedback=name) for name in ("full", "payoff")]
    )
    assert load(table, 'shown = ["Counts"]').shown == {"full": {"counts"}, "payoff": {"counts"}}
    study = load(table, "[shown]\nfull = []")
    assert (study.screen("full"), study.screen("payoff")) == (set(), {"payoff", "average"})
    assert "Did you mean `full`?" in refusal(table, "[shown]\nful = []")


def test_the_original_needs_the_usual_game(refusal):
    assert "the paper's game is the usual one" in refusal(
        played(LOPSIDED), "original = true\n" + section(LOPSIDED)
    )
