import tomllib
from pathlib import Path

import pytest

from rpslab.sessions.load import load_study
from tests.commands import invoke
from tests.sessions import writers

TABLE = writers.sessions()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drafted(*words):
    result = invoke("init", *words)
    assert result.exit_code == 0, result.output
    assert writers.SECRET not in result.output
    return tomllib.loads(Path("study.toml").read_text(encoding="utf-8"))


def test_plain_tables_leave_nothing_open():
    Path("raw é").mkdir()
    for session, rows in writers.sessions([(2, 2)] * 10).groupby("session"):
        rows.rename(columns={"choice": "Wahl"}).to_csv(f"raw é/{session}.csv")
    keys = drafted("raw é")
    assert (keys["files"], keys["columns"]) == (["raw é/*.csv"], {"choice": "Wahl"})
    assert len(load_study("study.toml").labels) == 10


def test_nothing_is_overwritten():
    TABLE.to_csv("d.csv")
    Path("study.toml").write_text("mine")
    assert invoke("init", "d.csv").exit_code == invoke("init", "d.csv", "--out", "d.csv").exit_code == 2
    assert Path("study.toml").read_text() == "mine"


def test_a_numeric_column_is_only_suggested():
    Path("s1.xls").write_text(writers.ztree_text(TABLE[:24]))
    assert drafted("s1.xls")["columns"] == {"choice": "?"}
    assert "# perhaps Action" in Path("study.toml").read_text()
    assert "`a` and `columns.choice`" in invoke("check", "study.toml").output


def test_otree_filled_in_gives_the_sessions():
    writers.otree_wide(TABLE).to_csv("wide.csv", index=False)
    writers.page_times(TABLE).to_csv("times.csv", index=False)
    TABLE.to_csv("plain.csv")
    keys = drafted("times.csv", "wide.csv", "--choice", "move")
    assert (keys["app"], keys["choice_page"], keys["choices"]) == ("rps", "?", dict.fromkeys("012", "?"))
    text = Path("study.toml").read_text()
    for key, value in zip(["choice_page", 0, 1, 2], ["Choose", *writers.NAMES], strict=True):
        text = text.replace(f'{key} = "?"', f'{key} = "{value}"')
    Path("study.toml").write_text(text)
    writers.assert_same(load_study("study.toml"), load_study("plain.csv"))


def test_other_names_are_suggested_and_left_open():
    TABLE.rename(columns={"period": "round", "subject": "id"}).assign(email=writers.SECRET).to_csv("d.csv")
    assert drafted("d.csv")["columns"] == {"choice": "choice", "period": "?", "subject": "?"}
    assert "perhaps round" in Path("study.toml").read_text()


def test_a_session_that_all_files_share_is_left_open():
    for subject, rows in TABLE[TABLE["session"] == "s1"].groupby("subject"):
        rows.assign(session="001", opponent_choice="rock").drop(columns="payoff").to_csv(f"{subject}.csv")
    assert drafted(*Path().glob("*.csv"))["columns"]["session"] == "?"
    Path("study.toml").write_text(Path("study.toml").read_text().replace('session = "?"', 'session = ""'))
    assert load_study("study.toml").design == "computer"


def test_the_key_s_is_not_taken_for_scissors():
    TABLE.assign(choice=TABLE["choice"].map(dict(zip(writers.NAMES, "asd", strict=True)))).to_csv("d.csv")
    assert drafted("d.csv")["choices"] == dict.fromkeys("asd", "?")
    Path("study.toml").write_text('files = ["d.csv"]\n[choices]\na = "rock"\nd = "scissors"')
    assert '[choices]\ns = "?"' in invoke("check", "study.toml").output


def test_a_real_ztree_file(lab_files):
    keys = drafted(lab_files / "ztree" / "170518_1343.xls", "--choice", "action")
    assert (keys["format"], keys["treatment"], keys["a"], keys["groups"]) == ("ztree", 2, "?", "?")
    assert keys["choices"] == {"0": "?", "50": "?", "100": "?"}


def test_real_otree_exports(lab_files):
    keys = drafted(lab_files / "otree")
    assert (keys["format"], len(keys["files"]), len(keys["page_times"])) == ("otree", 4, 1)
    assert "Person1" not in Path("study.toml").read_text()


def test_files_that_macos_and_excel_leave_beside_the_data(tmp_path):
    for n in range(9):
        TABLE.assign(session=lambda rows, n=n: rows["session"] + str(n)).to_csv(
            tmp_path / f"{n}.csv", index=False
        )
    for name in ("._0.csv", "~$0.csv"):
        (tmp_path / name).write_bytes(b"\x00\x05\x16\x07")
    result = invoke("init", str(tmp_path), "--out", str(tmp_path))
    assert 'files = ["*.csv"]' in result.output
    assert len(load_study(tmp_path / "study.toml").labels) == 18


@pytest.mark.parametrize("styled", [1, 30])
def test_semicolons_within_cells_are_no_separator(tmp_path, styled):
    style = "<p style='width:60em; margin:auto; color:red; top:0; left:0;'>Go</p>"
    rows = [f"400,{style if n < styled else 'Go'},{'rps'[n % 3]}" for n in range(30)]
    (tmp_path / "log.csv").write_text("\n".join(["rt,stimulus,response", *rows]))
    result = invoke("init", str(tmp_path / "log.csv"), "--out", str(tmp_path))
    assert 'choice = "response"' in result.output
