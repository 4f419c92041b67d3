"""A draft, with only its questions answered, gives the sessions."""

import json
import re

import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.sessions.draft import draft_study
from rpslab.sessions.load import load_study
from tests.sessions.layouts.test_bot_rows import ROWS
from tests.sessions.matches import FIRST, NAMES, SECOND, assert_pairs, assert_solo, by_round, solo

CODES = {"1": "rock", "2": "paper", "3": "scissors"}


@pytest.fixture
def answered(tmp_path):
    def draft_and_load(content, answers, name="data.csv", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False, **options)
        (tmp_path / name).write_text(text)
        draft = draft_study([tmp_path / name], tmp_path)
        answers = {"a": 2} | answers
        asked = re.findall(r'(?m)^"?([^#\n"]*?)"? = "\?"', draft)
        assert set(asked) == set(answers), draft
        for key, value in answers.items():
            draft = re.sub(rf'(?m)^("?{key}"?) = "\?"', rf"\1 = {json.dumps(value)}", draft)
        (tmp_path / "study.toml").write_text(draft)
        return load_study(tmp_path / "study.toml")

    return draft_and_load


def on_a_row(first, second):
    return solo()[["session", "period"]].assign(
        **{first: NAMES[FIRST.ravel()], second: NAMES[SECOND.ravel()]}
    )


@pytest.mark.slow_except("names0-*", "names3-*")
@pytest.mark.parametrize(
    ("names", "players"),
    [
        (("p1", "p2"), ("p1", "p2")),
        (("player1_move", "player2_move"), ("player1", "player2")),
        (("A", "B"), ("A", "B")),
        (("choiceA", "choiceB"), ("A", "B")),
        (("Move 1", "Move 2"), ("1", "2")),
    ],
)
def test_two_columns_of_choices_are_asked_about(answered, names, players):
    assert_pairs(answered(on_a_row(*names), dict.fromkeys(players, "person")))
    assert_solo(answered(on_a_row(*names), dict(zip(players, ["person", "computer"], strict=True))))


def test_the_refusal_repeats_the_question(tmp_path):
    on_a_row("p1", "p2").to_csv(tmp_path / "data.csv")
    (tmp_path / "study.toml").write_text(draft_study([tmp_path / "data.csv"], tmp_path))
    with pytest.raises(InputError, match=r'is p2 a "person" or a "computer"\?'):
        load_study(tmp_path / "study.toml")


def test_ids_and_outcomes_of_each_player(answered):
    table = on_a_row("p1_move", "p2_move").assign(p1_outcome=solo()["outcome"], p1_id="x", p2_id="y")
    table["p2_outcome"] = table["p1_outcome"].replace({"win": "loss", "loss": "win"})
    study = answered(table, {"p1": "person", "p2": "person"})
    assert_pairs(study)
    assert "(30 outcomes)" in str(study.reading)


def test_an_opponent_is_a_computer_only_if_its_name_says_so(answered):
    assert_solo(answered(on_a_row("move", "computerMove").assign(subject=1, prev_move="rock"), {}))
    assert_solo(answered(on_a_row("move", "opp_move").assign(subject=1), {"design": "computer"}))


@pytest.mark.parametrize("own", ["round_{}", "R{:02}", "{}_Q1", "move{}"])
def test_a_column_for_each_round(answered, own):
    assert_solo(answered(by_round(**{own: NAMES[FIRST], "cpu_{}": NAMES[SECOND]}), {}))


def test_rounds_in_codes_with_outcomes_in_codes(answered):
    table = by_round(**{"choice_t{}": FIRST + 1, "result_t{}": (FIRST - SECOND) % 3 + 7}).assign(id=[4, 5, 6])
    answers = CODES | {"7": "tie", "8": "win", "9": "loss", "design": "computer", "session": "id"}
    assert_solo(answered(table, answers))


def test_numbered_columns_may_be_rounds_or_players(answered):
    table = by_round(**{"x{}": NAMES[FIRST]}).assign(session=1)
    assert answered(table, {"choice": "x{round}"}).choices.tolist() == [FIRST.T.tolist()]
    assert answered(table.assign(period=[1, 2, 3]), {}).choices.tolist() == [FIRST.tolist()]


def test_bot_rows_are_asked_about_unless_the_name_is_ours(answered):
    rows = ROWS.drop(columns="a")
    assert_solo(answered(rows, {}))
    roles = rows.assign(role=rows["is_bot"].map({0: "human", 1: "computer"})).drop(columns="is_bot")
    assert_solo(answered(roles, {"is_bot": "role"}))


@pytest.mark.parametrize("separator", [",", " "])
def test_no_header(answered, separator):
    answers = {"3": "person", "4": "person", "session": "1", "period": "2"}
    assert_pairs(answered(on_a_row("x", "y"), answers, header=False, sep=separator))


def test_games_within_json(answered):
    games = [
        {"rounds": [{"first": a, "second": b} for a, b in zip(*game, strict=True)]}
        for game in zip(NAMES[FIRST].tolist(), NAMES[SECOND].tolist(), strict=True)
    ]
    answers = {"first": "person", "second": "person", "session": "games.#", "period": "games.rounds.#"}
    assert_pairs(answered(json.dumps({"games": games}), answers, "data.json"))


def test_the_keys_that_jspsych_allowed_are_no_choices(answered):
    trials = solo().rename(columns={"choice": "response"}).drop(columns="a").to_dict("records")
    assert_solo(answered(json.dumps([each | {"choices": ["r", "p", "s"]} for each in trials]), {}, "d.json"))


def test_an_outcome_in_a_session_of_many_is_asked_about(answered):
    own = solo().drop(columns=["a", "opponent_choice"])
    assert_solo(answered(own, {}))
    study = answered(pd.DataFrame(own).assign(subject=own["session"], session=1), {"design": "computer"})
    assert study.opponents[..., 0].tolist() == SECOND.tolist()


@pytest.mark.parametrize("other", ["computer_choice", "opp_move", "prev_move"])
def test_the_only_column_in_words_need_not_be_the_persons_own(tmp_path, other):
    on_a_row("response", other).assign(response=FIRST.ravel()).to_csv(tmp_path / "data.csv")
    assert re.search(r'(?m)^choice = "\?".*response', draft_study([tmp_path / "data.csv"], tmp_path))


def test_a_survey_with_coded_answers_and_timers(tmp_path):
    columns = {f"{n + 1}_Q5": FIRST[:, n] for n in range(5)} | {
        f"comp{n + 1}": NAMES[SECOND[:, n]] for n in range(5)
    }
    table = pd.DataFrame(columns | {f"{n + 1}_Q6_Page Submit": 1.25 for n in range(5)})
    table.to_csv(tmp_path / "data.csv", index=False)
    draft = draft_study([tmp_path / "data.csv"], tmp_path)
    assert '\nchoice = "?"' in draft
    assert '\nopponent_choice = "comp{round}"' in draft
    draft = draft_study([tmp_path / "data.csv"], tmp_path, "1_Q5")
    assert '\nchoice = "{round}_Q5"' in draft
    assert '# response_seconds = "{round}_Q6_Page Submit"' in draft


@pytest.mark.parametrize(("name", "marks"), [("is_human", [1, 0]), ("kind", ["human", "agent"])])
def test_a_mark_of_people_is_asked_about(answered, name, marks):
    rows = ROWS.assign(**{name: ROWS["is_bot"].map(dict(enumerate(marks)))}).drop(columns=["is_bot", "a"])
    assert_solo(answered(rows, {"is_bot": name}))
    assert answered(rows, {"is_bot": ""}).design == "pairs"


def test_the_columns_of_a_matrix_may_be_rounds_or_people(answered, tmp_path):
    def matrices(turn):
        return json.dumps({"cpuChoice": turn(SECOND + 1).tolist(), "ownChoice": turn(FIRST + 1).tolist()})

    study = answered(matrices(lambda each: each), {"choice": "ownChoice.{round}", **CODES}, "data.json")
    assert study.choices[..., 0].tolist() == FIRST.tolist()
    (tmp_path / "data.json").write_text(matrices(lambda each: each.T))
    keys = (tmp_path / "study.toml").read_text().replace("{round}", "{player}")
    (tmp_path / "study.toml").write_text(keys.replace("# periods_in_row_order", "periods_in_row_order"))
    study = load_study(tmp_path / "study.toml")
    assert (study.choices[..., 0].tolist(), study.opponents[..., 0].tolist()) == (
        FIRST.tolist(),
        SECOND.tolist(),
    )


def test_a_surveys_loop_is_not_taken_for_a_group_of_players(tmp_path):
    pd.DataFrame({f"{n + 1}_Q5": NAMES[FIRST[:, n]] for n in range(5)}).to_csv(tmp_path / "data.csv")
    assert 'rounds or players? Write "{round}_Q5"' in draft_study([tmp_path / "data.csv"], tmp_path)
