import pytest

from tests.commands import invoke


@pytest.fixture
def animate(tmp_path):
    rows = [
        f"{session},{group},{period},{subject},{'RPS'[(period * subject) % 3]},2"
        for session, group in [("007", 1), ("007", 2), ("../up", 1)]
        for period in range(1, 6)
        for subject in range(3 * group, 3 * group + 3)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["session,group,period,subject,choice,a", *rows, ""]))

    def run(*options, study=tmp_path / "t.csv"):
        return invoke("animate", str(study), "--out", str(tmp_path / "out"), *options)

    return run


def test_each_session_gets_a_page_with_all_its_groups_and_earlier_pages_stay(animate, tmp_path):
    for options in [("--session", "007"), ("--session", "../up"), ()]:
        assert animate(*options).exit_code == 0
    pages = {file.name: file.read_text(encoding="utf-8") for file in (tmp_path / "out").glob("*.html")}
    assert {name: page.count("<rps-motion ") for name, page in pages.items()} == {
        "session-007.html": 2,
        "session-..%2Fup.html": 1,
        "examples.html": 2,
    }


def test_an_unknown_session_is_refused_with_the_known_ones_and_nothing_is_written(animate, tmp_path):
    result = animate("--session", "007", "--session", "7")
    assert result.exit_code == 2
    assert "no session '7'" in result.output
    assert "007" in result.output
    assert not (tmp_path / "out").exists()


def test_play_against_a_computer_has_no_path(animate, tmp_path):
    (tmp_path / "solo.csv").write_text(
        "session,period,subject,choice,opponent_choice,a\ns,1,1,R,P,2\ns,2,1,S,P,2\n"
    )
    result = animate(study=tmp_path / "solo.csv")
    assert (result.exit_code, "computer" in result.output) == (2, True)
