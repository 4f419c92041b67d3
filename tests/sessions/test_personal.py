import io

import pandas as pd
import pytest

from tests.sessions.writers import CODES, SECRET, otree_per_app, otree_wide, said, sessions

TABLE = sessions().drop(columns="payoff")
IDENTIFIERS = [SECRET, "A2XK91QZP0LM3B", "5f3c9a1be4d07c0012ab34cd", "192.0.2.17", "+44 20 7946 0000"]
OTREE = 'format = "otree"\nno_timeouts = true\n{}\n[columns]\nchoice = "move"\n' + CODES


def solo(*names):
    trials = [(name, period, 1, "R", "P", 2) for name in names for period in (1, 2)]
    return pd.DataFrame(trials, columns=["session", "period", "subject", "choice", "opponent_choice", "a"])


@pytest.mark.slow_except("ada@example.org")
@pytest.mark.parametrize("name", IDENTIFIERS)
def test_an_identifier_is_kept_back_wherever_it_stands(load, name):
    in_two = TABLE["subject"] > 2
    exclusion = '[[exclude]]\nblock = "{}"\nreason = "Practice"'
    for files, keys in [
        (TABLE.replace({"s1": name}), None),
        (TABLE.assign(group=in_two.map({True: name, False: "B"})), None),
        (TABLE.assign(block=TABLE["period"].map({1: name}).fillna("B")), exclusion.format(name)),
        (TABLE.assign(host=TABLE["session"].replace({"s1": name})), f'[only]\nhost = "{name}"'),
        ({f"from {name}.csv": TABLE}, None),
        ({f"from {name}.csv": TABLE}, ""),
    ]:
        study = load(files, keys)
        assert name not in f"{study.title} {study.labels.to_csv()} {said(study)}"


@pytest.mark.parametrize("names", [("Ada", "Grace"), ("ada1815", "grace06"), ("20231187", "20230042")])
def test_the_session_of_one_person_is_numbered(load, names):
    assert load(solo(*names)).labels["session"].tolist() == ["1", "2"]
    assert set(load(solo(*names), "anonymous = false").labels["session"]) == set(names)


@pytest.mark.parametrize(
    "names", [["007", "12"], ["A1", "B1"], ["pilot_3", "pilot_14"], ["k3v9x2ab-01", "p7d4m1zq-01"]]
)
def test_serial_numbers_stay(load, names):
    assert load(solo(*names)).labels["session"].tolist() == names


def test_a_session_named_after_its_players(load):
    table = sessions([(2, 3)]).assign(session="Ada v Grace").replace({"subject": {1: "ada", 2: "grace"}})
    assert load(table).labels["session"].tolist() == ["1"]


def test_one_persons_file_or_sheet(load):
    study = load({"Ada.csv": solo("1")})
    assert "Ada" not in study.title + said(study)
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name in ("Ada", "Grace"):
            solo("1").drop(columns=["session", "subject"]).to_excel(book, sheet_name=name, index=False)
    assert "Ada" not in repr(load({"d.xlsx": file.getvalue()}, 'sheet = ["Ada", "Grace"]'))


@pytest.mark.slow_except("player.feedback", "player.simulated")
@pytest.mark.parametrize("field", ["player.feedback", "group.feedback", "player.a", "player.simulated"])
def test_a_field_of_the_app_does_not_hide_the_sessions_setting(load, field):
    table = sessions().assign(feedback=lambda rows: rows["session"].map({"s1": "x", "s2": "y"}))
    wide = otree_wide(table).assign(**{"session.config.simulated": 0, f"rps.2.{field}": ["fun"] + [""] * 8})
    per_app = otree_per_app(table).assign(**{field: "fun"})
    study = load({"app.csv": per_app, "wide.csv": wide}, OTREE.format(""))
    assert study.labels[["feedback", "a"]].to_numpy().tolist() == [["x", 1.1], ["y", 4]]


def test_a_comment_never_names_a_treatment(load, refusal):
    typed = otree_per_app(sessions()).assign(**{"player.feedback": ["fun"] + [""] * 43})
    for files, keys in [
        (typed, OTREE.format("a = 2")),
        (TABLE.assign(feedback=[""] * 43 + ["fun"]), None),
        (solo(1, 2).assign(feedback=["this was great fun"] * 2 + [""] * 2), None),
    ]:
        message = refusal(files, keys)
        assert "something that a person typed" in message and "fun" not in message
    at_the_top = TABLE.assign(feedback=TABLE["session"].mask(TABLE["session"].duplicated(), ""))
    assert load(at_the_top).labels["feedback"].tolist() == ["s1", "s2"]
    at_the_end = TABLE.assign(feedback=[""] * 43 + ["high"])
    assert load(at_the_end, '[columns]\nfeedback = "feedback"').labels["feedback"].tolist() == ["", "high"]
