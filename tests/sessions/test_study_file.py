import pandas as pd
import pytest

from rpslab.paths import CHECKOUT
from rpslab.sessions.load import load_study
from rpslab.sessions.study_file import Columns, StudyFile
from tests.sessions.writers import SECRET, assert_same, code, said, sessions

TABLE = sessions()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('titel = "x"', "unknown key `titel`. Did you mean `title`?"),
        ('[columns]\nchoise = "x"', "`columns` has the unknown key `choise`. Did you mean `choice`?"),
        ("[columns]\ntreatment = 2", "Move `treatment` above the first [heading]"),
        ('[choices]\n0 = "rock"\na = 2', "Move `a` above the first [heading]"),
        ("[choices]\nrock = 0", "Write their code first"),
        ('a = "2"', "`a` should be a valid number, without quotes"),
        ("a = nan", "`a` should be a finite number"),
        ("a = 1,1", "not valid TOML"),
        ('a = "?"\n[choices]\n0 = "?"', 'still has "?" for `a` and `choices.0`'),
        ('format = "excel"', "`format` should be 'table', 'ztree' or 'otree'"),
        ("treatment = 2", 'needs format = "ztree"'),
        ('encoding = "klingon"', "should name an encoding"),
        ("files = []", "`files`"),
        ('files = "raw/*.csv"', "no file matches 'raw/*.csv'"),
        ('[[exclude]]\nsession = "s1"', "`exclude.1.reason` is missing"),
        ('[[exclude]]\nreason = "x"', "should say what to leave out"),
        ('[exclude]\nsession = "s1"\nreason = "x"', "double brackets"),
        ('[[exclude]]\nsession = "S1"\nreason = "x"', "Did you mean `s1`?"),
        ('[[exclude]]\nperiods = [7, 9]\nreason = "x"', "names periods that none"),
        ('[[exclude]]\nperiods = [1, 9]\nreason = "x"', "no choices remain"),
        ("[per_session.s3]\na = 2", "'s3', which is not a session"),
        ('[per_file."dat.csv"]\na = 2', "Did you mean `data.csv`?"),
        ('[columns]\na = "win"', "no column `win`"),
        ('[columns]\na = ""', "has no win payoff"),
        ("a = 1.1", 'row 26: `a` is "4" here, but the study file says "1.1"'),
        ("original = true", "one group of 12"),
    ],
)
def test_mistakes(refusal, keys, words):
    assert words in refusal(TABLE, keys)


def test_as_notepad_saves_it(load, tmp_path):
    expected = load({"raw/run [1].csv": TABLE})
    (tmp_path / "s.toml").write_bytes("title = 'Été'\r\nfiles = 'raw\\run [1].csv'\r\n".encode("utf-8-sig"))
    assert_same(load_study(tmp_path / "s.toml"), expected)
    assert load_study(tmp_path / "s.toml").title == "Été"


def test_codes_are_never_guessed_and_the_refusal_can_be_pasted(load, refusal):
    coded = TABLE.assign(choice=[50.0 * code(choice, None) for choice in TABLE["choice"]])
    lines = refusal(coded).split("\n\n")[1]
    assert lines == '[choices]\n0 = "?"\n50 = "?"\n100 = "?"'
    assert_same(load(coded, lines.replace("?", "{}").format("rock", "Paper", "scissors")), load(TABLE))


def test_a_column_of_something_else_is_not_quoted(refusal):
    assert SECRET not in refusal(TABLE.assign(choice=[f"{n}{SECRET}" for n in range(len(TABLE))]))


def test_a_changing_within_a_session(refusal):
    table = TABLE.assign(a=TABLE["a"].where(TABLE.index != 9, 2))
    assert 'row 11: `a` changes within a session: it is "2" here and "1.1" in data.csv, row 2' in refusal(
        table
    )


def test_the_nearest_constant_wins(load):
    bare = sessions([(2, 2)] * 3).drop(columns=["a", "feedback", "payoff"])
    files = {"one.csv": bare[:4], "more.csv": bare[4:]}
    keys = 'a = 2\n[per_file."m*"]\na = 3\nfeedback = "x"\n[per_session.s3]\na = 5'
    assert load(files, keys).labels[["feedback", "a"]].to_numpy().tolist() == [["", 2], ["x", 3], ["x", 5]]


def test_exclusions_say_why_and_cure_bad_rows(load):
    table = pd.concat([TABLE, TABLE[:3].assign(session="pilot", choice="lizard", a="many")])
    table = table.astype({"subject": str}).replace({"subject": {"4": SECRET}})
    study = load(
        table,
        '[[exclude]]\nsession = "pilot"\nreason = "Other rules."\n'
        f'[[exclude]]\nsession = "s1"\nsubject = "{SECRET}"\nperiods = [5, 6]\nreason = "Left early"',
    )
    assert study.states.sum(axis=-1)[0].tolist() == [4, 4, 4, 4, 3, 3]
    assert "3 rows of session pilot: Other rules. 2 rows of periods 5 to 6 in 1 subject" in said(study)
    assert SECRET not in repr(study)


@pytest.mark.slow
def test_the_original_data_must_have_the_papers_design(load, refusal):
    index = pd.MultiIndex.from_product(
        [range(30), range(1, 101), range(12)], names=["session", "period", "subject"]
    )
    table = index.to_frame(index=False).assign(choice="rock")
    table["a"] = table["session"].map(lambda session: [1.1, 2, 4][session % 3])
    table["feedback"] = table["session"].map(lambda session: ["Frequency Feedback", "payoff"][session // 15])
    study = load(table, "original = true")
    assert study.original
    assert set(study.labels["feedback"]) == {"frequency", "payoff"}
    assert not load(table).original
    assert "are simulated" in refusal(table.assign(simulated=1), "original = true")
    assert "4 sessions of frequency, a = 1.1" in refusal(table[table["session"] > 0], "original = true")
    assert "100 consecutive periods" in refusal(table[table["period"] != 50], "original = true")


def test_the_reference_has_every_key():
    page = (CHECKOUT / "docs" / "session-files.md").read_text(encoding="utf-8")
    keys = [*StudyFile.model_fields, *Columns.model_fields]
    assert [
        key for key in keys if not any(form in page for form in (f"`{key}`", f"`[{key}", f"`[[{key}"))
    ] == []
