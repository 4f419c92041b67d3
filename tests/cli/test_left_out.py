import pytest

from tests.commands import invoke
from tests.sessions.writers import sessions

COMMANDS = [
    "check",
    "analyse --out out",
    "fit --model nash --out out",
    "animate --session s1 --out out",
    "power rlf2-exp --experiments 100 --sessions 4 --players 4 --rounds 8 --most-sessions 10 --json --fit",
]


@pytest.mark.slow_except("check", "analyse", "animate")
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_every_command_says_what_was_left_out_and_that_a_file_stops_short(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = sessions([(4, 8)] * 6).drop(columns="payoff")
    table.loc[len(table)] = ["s1", 1, 9, "", 1.1, "payoff"]
    table.drop([190, 191]).to_csv("cut.csv", index=False)
    result = invoke(*command.split(), "cut.csv")
    assert result.exit_code == 0, result.output
    assert "1 row of 1 person who never chose" in result.output
    assert "2 choices are missing and 1 period is short" in result.output


def test_a_whole_study_needs_no_such_word(tmp_path):
    sessions().assign(remark="unused").to_csv(tmp_path / "whole.csv", index=False)
    result = invoke("animate", str(tmp_path / "whole.csv"), "--out", str(tmp_path / "out"))
    assert (result.exit_code, result.stderr) == (0, "")
