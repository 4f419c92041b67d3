from tests.commands import invoke
from tests.sessions.writers import SECRET, sessions


def check(table, folder):
    table.to_csv(folder / "spring.csv", index=False)
    return invoke("check", str(folder / "spring.csv"))


def test_it_says_what_was_read(tmp_path):
    result = check(sessions().assign(email=SECRET), tmp_path)
    assert result.exit_code == 0
    assert result.output.startswith("spring: 9 people made 44 choices in 2 sessions and 2 treatments.")
    for words in (
        "44 rows from 1 table: spring.csv",
        'rock from "rock"',
        "All other columns",
        "No choice is missing",
    ):
        assert words in result.output
    assert SECRET not in result.output


def test_bad_input_is_one_message_and_status_2(tmp_path):
    result = check(sessions().replace({"rock": "rokc"}), tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: spring.csv, row ")
    assert "Did you mean `rock`?" in result.stderr
