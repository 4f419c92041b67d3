import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rpslab.errors import InputError
from rpslab.paths import DATA
from rpslab.sessions import gather
from rpslab.sessions.load import load_study
from rpslab.sessions.locate import input_files
from tests.sessions import writers
from tests.sessions.writers import CODES, SECRET, assert_same, said, sessions, with_payoffs

TABLE = sessions()
TABLE.loc[[5, 30], "choice"] = ""
TABLE = with_payoffs(TABLE)


def saved(table, method, **options):
    file = io.BytesIO()
    getattr(table, method)(file, **options)
    return file.getvalue()


def in_every_format(table):
    by_session = dict(list(table.groupby("session")))
    stata = table.assign(
        choice=pd.Categorical(table["choice"].where(table["choice"] != "")),  # codes paper before rock
        a=table["a"].astype("float32"),
        payoff=table["payoff"].astype("float32"),
    )
    otree = 'format = "otree"\npage_times = "times.csv"\nchoice_page = "Choose"\n'
    moves = '[columns]\nchoice = "move"\npayoff = "payoff"\n' + CODES
    times = {"times.csv": writers.page_times(table)}
    return {
        "tsv": ({"d.tsv": table.to_csv(sep="\t", index=False)}, None),
        "xlsx": ({"d.xlsx": saved(table, "to_excel", index=False, startrow=2, startcol=1)}, None),
        "stata": ({"d.dta": saved(stata, "to_stata", write_index=False)}, None),
        "parquet": ({"d.parquet": saved(stata, "to_parquet")}, None),
        "shuffled": (table.sample(frac=1, random_state=0), None),
        "absent rows": (table[table["choice"] != ""], None),
        "a file a session": (
            {f"{s}.csv": rows.drop(columns="session") for s, rows in by_session.items()},
            "",
        ),
        "a file a person": (
            {
                f"{s}_{n}.csv": rows.drop(columns="subject")
                for (s, n), rows in table.groupby(["session", "subject"])
            },
            'files = "s*_*.csv"',
        ),
        "ztree": (
            {f"{s}.xls": writers.ztree_text(rows) for s, rows in by_session.items()},
            'format = "ztree"\nfeedback = "payoff"\n[columns]\nchoice = "Action"\na = "WinPays"\n'
            'payoff = "Profit"\n' + CODES,
        ),
        "otree wide": ({"wide.csv": writers.otree_wide(table)} | times, otree + moves),
        "otree per app": (
            {"rps.csv": writers.otree_per_app(table)} | times,
            otree + 'feedback = "payoff"\na = 4\n[per_session.s1]\na = 1.1\n' + moves,
        ),
        "otree both": (
            {"a.csv": writers.otree_per_app(table), "b.csv": writers.otree_wide(table)} | times,
            otree + moves,
        ),
    }


FORMATS = in_every_format(TABLE)


def test_each_choice_lands_in_its_place(load):
    study = load(TABLE)
    expected = np.full((2, 6, 5), -1)
    for row in TABLE.itertuples():
        expected[int(row.session[1]) - 1, row.period - 1, row.subject - 1] = writers.code(row.choice, -1)
    np.testing.assert_array_equal(study.choices, expected)
    assert study.labels.to_numpy().tolist() == [["s1", "", "payoff", 1.1], ["s2", "", "payoff", 4.0]]
    assert (study.design, study.basis, study.opponents, study.blocks) == ("field", "real", None, None)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_study(load, plain_study, format):
    study = load(*FORMATS[format])
    assert_same(study, plain_study)
    assert "2 choices are missing and 2 periods are short" in said(study)
    assert "(35 payoffs)" in said(study)
    assert SECRET not in repr(study)


def test_files_are_left_as_they_are_and_their_folder_is_not_named(load, tmp_path):
    files, keys = FORMATS["ztree"]
    study = load({f"données brutes/{name}": text for name, text in files.items()}, keys)
    assert {path.name: path.read_bytes().decode() for path in tmp_path.glob("*/*")} == files
    assert "données brutes/s1.xls" in said(study)
    assert str(tmp_path) not in repr(study)
    assert "data.csv" in said(load(TABLE, f"files = ['{tmp_path / 'data.csv'}']"))
    assert tmp_path.name not in said(load(TABLE, f"files = ['{tmp_path / 'data.csv'}']"))


def test_input_files_are_all_that_a_result_depends_on_and_need_no_heavy_import(load, tmp_path):
    load(*FORMATS["otree wide"])
    assert [path.name for path in input_files(tmp_path / "study.toml")] == [
        "study.toml",
        "wide.csv",
        "times.csv",
    ]
    code = (
        "import sys; from rpslab.sessions.locate import input_files; input_files(sys.argv[1]);"
        "sys.exit(bool({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "study.toml"], check=True)


def test_session_names_stay_text(load):
    names = {"s1": "007", "s2": "12345e67"}
    assert load(TABLE.replace({"session": names})).labels["session"].tolist() == ["007", "12345e67"]


@pytest.mark.parametrize("marks", [{"simulated": True}, {"simulated": 1}, {"basis": "stand-in"}])
def test_marked_rows_are_never_people(load, marks):
    study = load(TABLE.assign(**marks), "simulated = false")
    assert study.basis == "stand-in"
    assert "simulated" in study.notes[0]


def test_simulated_and_real_rows_do_not_mix(load, refusal):
    mixed = TABLE.assign(simulated=TABLE["session"] == "s2")
    assert "row 26: this row is simulated" in refusal(mixed)
    assert load(mixed, '[[exclude]]\nsession = "s2"\nreason = "bots"').basis == "real"
    assert load(TABLE, "simulated = true").basis == "stand-in"


def test_a_file_a_person_against_a_computer(load):
    """As jsPsych writes it: other screens among the trials, `null` for no response, a name in the file's name."""

    def log(*keys):
        rows = [("welcome", 0, "f", "", SECRET)]
        for n, key in enumerate(keys):
            rows += [("cross", 2 * n + 1, "null", "", SECRET), ("rps", 2 * n + 2, key, "Paper", SECRET)]
        return pd.DataFrame(rows, columns=["task", "trial_index", "response", "bot", "prolific_pid"])

    study = load(
        {"raw/lovelace.csv": log("f", "g", "null", "h"), "raw/babbage.csv": log("h", "h")},
        'files = "raw/*.csv"\na = 2\nperiods_in_row_order = true\n[only]\ntask = "rps"\n'
        '[columns]\nchoice = "response"\nopponent_choice = "bot"\n[choices]\nf = "rock"\ng = "paper"\nh = "scissors"',
    )
    assert study.design == "computer"
    assert study.choices[..., 0].tolist() == [[2, 2, -1, -1], [0, 1, -1, 2]]
    assert "1 choice is missing and 1 gap interrupts play" in said(study)
    assert not any(word in repr(study) for word in ("lovelace", "babbage", SECRET, "prolific"))


def test_rows_that_are_not_trials_as_psychopy_writes_them(load):
    text = "\ufeffkey.keys,trials.thisN,bot,participant,\n,,,ada,\nr,0,p,ada,\nNone,1,s,ada,\ns,2,s,ada,\n,,,ada,\n"
    study = load(
        text, 'a = 2\n[columns]\nchoice = "key.keys"\nperiod = "trials.thisN"\nopponent_choice = "bot"'
    )
    assert study.choices.ravel().tolist() == [0, -1, 2]


def test_a_personal_column_as_the_session_is_numbered(load):
    table = TABLE.rename(columns={"session": "Worker ID"}).replace({"Worker ID": {"s1": SECRET}})
    study = load(table, '[columns]\nsession = "worker id"')
    assert study.labels["session"].tolist() == ["1", "2"]
    assert SECRET not in repr(study)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS"])
def test_size_limits(refusal, monkeypatch, limit):
    monkeypatch.setattr(gather, limit, 10)
    assert "the limit is 10" in refusal(TABLE)


def test_a_study_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match="Did you mean `wang2014`"):
        load_study("wang2015")
    with pytest.raises(InputError, match="is a folder"):
        load_study(tmp_path)


def test_files_of_the_first_release_still_open():
    folder = Path(__file__).parent / "first_format"
    study = load_study(folder / "study.toml")
    assert study.choices.tolist() == [[[0, 1, 2], [1, 1, -1]]]
    assert (study.title, study.labels.to_numpy().tolist()) == (
        "Spring sessions",
        [["007", "", "payoff", 2.0]],
    )
    assert_same(study, load_study(folder / "table.csv"))


@pytest.mark.parametrize("name", ["sessions.csv", "ztree/study.toml", "otree/study.toml"])
def test_the_examples_are_marked_as_simulated(name):
    study = load_study(DATA / "example" / name)
    assert study.basis == "stand-in"
    assert "The choices explain every logged payoff" in said(study)


@pytest.mark.parametrize(
    ("name", "columns", "keys"),
    [
        ("Jane.csv", {}, ""),
        ("d.csv", {"session": "Jane", "subject": "Jane"}, None),
        ("d.csv", {"participant": "Jane"}, '[columns]\nsession = "participant"'),
    ],
)
def test_a_session_is_not_named_after_its_one_person(load, name, columns, keys):
    trials = pd.DataFrame({"period": [1, 2], "choice": "R", "opponent_choice": "P", "a": 2} | columns)
    study = load({name: trials}, keys)
    assert study.labels["session"].tolist() == ["1"]
    assert "Jane" not in f"{study.title} {study.reading}"
