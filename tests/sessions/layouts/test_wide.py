import numpy as np
import pytest

from tests.sessions.matches import FIRST, NAMES, SECOND, TIMES, assert_pairs, assert_solo, by_round, solo

BOTH = solo().rename(
    columns={"choice": "P1 move", "opponent_choice": "P2 move", "response_ms": "p1_rt", "outcome": "result"}
)
BOTH = BOTH.drop(columns="subject").assign(p2_rt=BOTH["p1_rt"] + 1000, p1_age=20, p2_age=30)
MOVES = "[columns]\nchoice = '{player}_move'\n"
PEOPLE = "players = ['p1', 'p2']\n"


ROUNDS = by_round(**{"R{:02}": NAMES[FIRST], "cpu.{}": NAMES[SECOND], "rt{}": TIMES})
EACH_ROUND = "a = 2\ndesign = 'computer'\n[columns]\nchoice = 'r{round}'\nopponent_choice = 'CPU.{round}'\n"


def test_two_people_on_a_row_keep_their_own_times_and_covariates(load):
    study = load(
        BOTH,
        f"covariates = ['{{player}}_age']\n{PEOPLE}{MOVES}response_ms = '{{player}}_rt'\noutcome = 'result'",
    )
    assert_pairs(study)
    assert study.to_frame()["response_ms"].tolist() == np.stack([TIMES, TIMES + 1000], -1).ravel().tolist()
    assert study.covariates["age"].tolist() == [20, 30] * 3
    assert "(15 outcomes)" in str(study.reading)


def test_a_person_and_a_computer_on_a_row(load):
    keys = MOVES + "response_ms = '{player}_rt'\n[players]\np2 = 'Computer'\np1 = 'person'"
    assert_solo(load(BOTH, keys), times=True)
    assert_solo(load(BOTH.rename(columns={"session": "subject"}), keys))


def test_two_players_are_never_taken_for_people(refusal):
    assert '1 = "?"\n2 = "?"' in refusal(BOTH, "[columns]\nchoice = 'p{player}_move'")


def test_people_who_change_seats_and_partners(load):
    rows = "p1_id,p2_id,p1_move,p2_move\nann,bo,R,S\ncy,di,P,P\ncy,ann,S,P\ndi,bo,R,R\n"
    study = load(rows, f"a = 2\nperiods_in_row_order = true\n{PEOPLE}{MOVES}subject = '{{player}}_id'")
    assert study.choices.tolist() == [[[0, 2, 1, 1], [1, 0, 2, 0]]]
    assert study.opponents.tolist() == [[[2, 0, 1, 1], [2, 0, 1, 0]]]
    assert "ann" not in str(study.reading)


def test_a_timeout_voids_the_choice_on_both_sides(load):
    rows = "period,p1_move,p2_move,p1_late,p2_late\n1,R,R,0,1\n2,R,P,0,0\n"
    study = load(rows, f"a = 2\n{PEOPLE}{MOVES}timeout = '{{player}}_late'")
    assert (study.choices.tolist(), study.opponents.tolist()) == ([[[0, -1], [0, 1]]], [[[-1, -1], [1, 0]]])


def test_a_column_for_each_player_of_groups_that_differ_in_size(load):
    rows = "session,Period,P1,P2,P3,P4,Payoff\n1,1,R,P,S,,9\n,,,,,,\n1,2,R,,P,,9\n2,1,S,S,P,R,9\n"
    study = load(rows, "a = 2\n[columns]\nchoice = 'P{player}'")
    assert study.design == "field"
    assert study.choices.tolist() == [[[0, 1, 2, -1], [0, -1, 1, -1]], [[2, 2, 1, 0], [-1] * 4]]


def test_a_column_for_each_round_in_any_order(load):
    shuffled = ROUNDS[sorted(ROUNDS, reverse=True)].assign(payoff=99)
    assert_solo(load(shuffled, EACH_ROUND + "response_ms = 'rt{round}'"), times=True)


def test_rounds_as_a_list(load):
    own, other = (list(ROUNDS.filter(like=stem)) for stem in ("R0", "cpu"))
    assert_solo(
        load(ROUNDS, f"a = 2\ndesign = 'computer'\n[columns]\nchoice = {own}\nopponent_choice = {other}")
    )


def test_a_row_for_each_pair_and_a_column_for_each_player_and_round(load):
    table = by_round(**{"A_r{}": NAMES[FIRST], "B_r{}": NAMES[SECOND]})
    assert_pairs(load(table, "a = 2\nplayers = ['A', 'B']\n[columns]\nchoice = '{player}_r{round}'"))


def test_factors_follow_their_person_into_every_round(load):
    study = load(ROUNDS.assign(bot=["easy", "hard", "easy"]), "factors = ['bot']\n" + EACH_ROUND)
    assert [("easy" in label) for label in study.labels["feedback"]] == [True, False, True]


def test_ids_reach_no_output(load):
    study = load(ROUNDS.assign(id=["Ada", "Ben", "Cy"]), EACH_ROUND + "subject = 'id'")
    assert_solo(study)
    assert "Ada" not in f"{study.labels}{study.reading}{study.to_frame()}"


@pytest.mark.parametrize(
    ("column", "said"),
    [("R03", "`choice` is"), ("cpu.4", "`opponent_choice` is"), ("rt2", "`response_ms` is")],
)
def test_a_bad_cell_is_named_by_its_own_row_and_column(refusal, column, said):
    table = ROUNDS.astype(str)
    table.loc[1, column] = "rok"
    assert refusal(table, EACH_ROUND + "response_ms = 'rt{round}'").startswith(
        f"data.csv, row 3, column {column}: {said}"
    )


@pytest.mark.parametrize(
    ("table", "keys", "said"),
    [
        (ROUNDS.drop(columns="cpu.3"), EACH_ROUND, "no column `CPU.3`"),
        (ROUNDS.assign(R1="rock"), EACH_ROUND, "`R01` and `R1`, are of the same player and round"),
        (ROUNDS.assign(total=3), EACH_ROUND + "payoff = 'total'", "each round has its own `payoff`"),
        (ROUNDS, EACH_ROUND.replace("design = 'computer'", ""), "play a computer, or another of them?"),
        (ROUNDS, EACH_ROUND.replace("'r{", "'move{"), "`move{round}`"),
        (BOTH, PEOPLE.replace("p2", "p3") + MOVES, "no column `p3_move`"),
        (BOTH, PEOPLE + MOVES + "subject = 'session'", "needs a column for each"),
        (BOTH, PEOPLE + "[columns]\nchoice = 'P1 move'", "needs {player}"),
        (BOTH, MOVES + "[players]\np1 = 'computer'\np2 = 'computer'", 'exactly one "person"'),
    ],
)
def test_refusals(refusal, table, keys, said):
    assert said in refusal(table, keys)
