import io

import numpy as np
import pandas as pd
import pytest

from tests.sessions.writers import CODES, assert_same, said, sessions, ztree_text

TABLE = sessions([(4, 6)]).drop(columns="feedback")
TEXT = ztree_text(TABLE)
KEYS = 'format = "ztree"\n[columns]\nchoice = "Action"\na = "WinPays"\n' + CODES
ROWS = [line.rstrip("\t").split("\t") for line in TEXT.splitlines()]


def joined(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def as_workbook():
    file = io.BytesIO()
    pd.DataFrame(map(pd.Series, ROWS)).to_excel(file, header=False, index=False)
    return file.getvalue()


def with_a_variable_added_midway():
    half = next(n for n, row in enumerate(ROWS) if row[2:4] == ["globals", "3"])
    later = [[*row[:5], "Extra" if row[3] == "Period" else "1", *row[5:]] for row in ROWS[half + 1 :]]
    return joined(ROWS[: half + 1] + later)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        with_a_variable_added_midway(),
        joined([*row, *[""] * (12 - len(row))] for row in ROWS),
        joined(ROWS, ";").replace("1.1", "1,1"),
        as_workbook(),
        TEXT
        + 's1\t2\tchat\tPeriod\tWords\ns1\t2\tchat\t6\t"a "lone quote"\ns1\t2\t<<  end\ns1\t-1\tsessionglobals',
    ],
    ids=["raw", "changing header", "padded", "as CSV", "as a workbook", "version 5"],
)
def test_the_same_session(load, plain_study, content):
    study = load({"s1.xls": content}, KEYS)
    assert_same(study, plain_study)
    assert "4 rows of practice periods" in said(study)


def test_truncation(refusal):
    assert f"row {len(ROWS) - 5}: the file stops" in refusal({"s1.xls": joined(ROWS[:-5])[:-6]}, KEYS)
    assert f"row {len(ROWS) - 7}: the file stops" in refusal({"s1.xls": joined(ROWS[:-7])}, KEYS)
    assert "the file stops" in refusal({"s1.xls": joined(ROWS[:-4])[:-20]}, KEYS)


def test_two_games_in_a_file_must_be_told_apart(load, plain_study, refusal):
    files = {"s1.xls": TEXT + joined([row[0], "3", *row[2:]] for row in ROWS if row[1] == "2")}
    assert "the treatments 2 and 3 all have" in refusal(files, KEYS)
    assert "has no treatment 4; it has 1, 2 and 3" in refusal(files, "treatment = 4\n" + KEYS)
    assert_same(load(files, KEYS + '[per_file."s1.xls"]\ntreatment = 3'), plain_study)
    assert load(files, "treatment = [2, 3]\n" + KEYS).blocks.tolist() == [[0] * 6 + [-1] + [1] * 6]


def test_it_needs_a_study_file_and_is_no_other_table(refusal):
    assert 'is a z-Tree file, which needs a study file with format = "ztree"' in refusal({"s1.xls": TEXT})
    assert "has no subjects table" in refusal(TABLE, KEYS)
    assert "Did you mean `Action`?" in refusal(
        {"s1.xls": TEXT}, "treatment = 2\n" + KEYS.replace("Action", "Acton")
    )


def test_a_real_file(load, refusal, lab_files):
    keys = (
        f"files = '{lab_files / 'ztree/170518_1343.xls'}'\nformat = 'ztree'\na = 2\ntreatment = 2\n"
        "[columns]\nchoice = 'Action'\n[choices]\n0 = 'rock'\n50 = 'paper'\n100 = 'scissors'"
    )
    assert "has several groups" in refusal({}, keys)
    study = load({}, "groups = 'pairs'\n" + keys)
    assert study.choices.shape == (1, 14, 20)
    assert study.states.sum(axis=(0, 1)).tolist() == [117, 85, 78]
    logged = load(
        {}, "groups = 'ignore'\n" + keys.replace("[choices]", "opponent_choice = 'oAction'\n[choices]")
    )
    # The file logs the partner's action too, once its four training periods are over.
    np.testing.assert_array_equal(study.opponents[:, 4:], logged.opponents[:, 4:])


def test_a_real_file_of_version_5(load, lab_files):
    keys = (
        f"files = '{lab_files / 'ztree/221215_1449.xls'}'\nformat = 'ztree'\ngroups = 'ignore'\n[columns]\n"
        "choice = 'ClientNumber'\na = 'EfficiencyFactor'\n[choices]\n1 = 'rock'\n2 = 'paper'\n"
        "3 = 'scissors'\n4 = 'rock'"
    )
    study = load({}, keys)
    assert study.choices.tolist() == [[[0, 1, 2, 0]] * 5]
    assert study.labels.to_numpy().tolist() == [["221215_1449", "", "", 1.6]]
