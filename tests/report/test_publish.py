import hashlib
import json
import re
from pathlib import Path

import pytest

from rpslab.errors import InputError
from rpslab.report.publish import publish
from tests.commands import succeed

SAME = {"library": "1", "study": "a"}


def visible(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".rpslab" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in files}


def test_it_replaces_and_removes_only_its_own_files(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/mine.csv").write_text("the user's")
    publish(tmp_path, "fit", {"tables/fits.csv": "fits"}, SAME)
    publish(tmp_path, "analyse", {"tables/a.csv": "1", "tables/b.csv": "2", "tables/c.csv": "3"}, SAME)
    (tmp_path / "tables/c.csv").write_text("edited")
    publish(tmp_path, "analyse", {"tables/a.csv": "4"}, SAME)
    left = {file.name: file.read_text() for file in (tmp_path / "tables").iterdir()}
    assert left == {"mine.csv": "the user's", "fits.csv": "fits", "a.csv": "4", "c.csv": "edited"}


@pytest.mark.parametrize("written_before", [False, True])
def test_a_users_file_in_the_way_stops_everything(tmp_path, written_before):
    if written_before:
        publish(tmp_path, "report", {"report.pdf": "ours"}, SAME)
    (tmp_path / "report.pdf").write_text("annotated")
    with pytest.raises(InputError, match=r"report\.pdf is in the way"):
        publish(tmp_path, "report", {"first.csv": "new", "report.pdf": "new"}, SAME)
    assert (tmp_path / "report.pdf").read_text() == "annotated"
    assert not (tmp_path / "first.csv").exists()


def test_a_table_that_two_commands_make_alike_belongs_to_both(tmp_path):
    publish(tmp_path, "report", {"report.html": "page", "table.csv": "1"}, SAME)
    publish(tmp_path, "analyse", {"table.csv": "1"}, SAME)
    publish(tmp_path, "analyse", {}, SAME)
    assert visible(tmp_path) == {"report.html": "page", "table.csv": "1"}


@pytest.mark.parametrize(
    ("table", "rests_on"),
    [("1", SAME | {"study": "b"}), ("1", SAME | {"library": "2"}), ("other settings", SAME)],
    ids=["data", "code", "settings"],
)
def test_results_that_new_ones_overtake_are_set_aside_whole(tmp_path, capsys, table, rests_on):
    publish(tmp_path, "simulate --sessions", {"sessions.csv": "data"}, {})
    publish(tmp_path, "report", {"report.html": "page", "table.csv": "1", "notes.csv": "ours"}, SAME)
    (tmp_path / "notes.csv").write_text("edited")
    publish(tmp_path, "analyse", {"table.csv": table}, rests_on)
    assert visible(tmp_path) == {
        "sessions.csv": "data",
        "notes.csv": "edited",
        "table.csv": table,
        "outdated/1/report.html": "page",
        "outdated/1/table.csv": "1",
    }
    assert f"Moved 2 files to {tmp_path / 'outdated' / '1'}" in capsys.readouterr().err
    publish(tmp_path, "fit", {"fits.csv": "2"}, {"study": "c"})
    assert visible(tmp_path / "outdated") == {
        "1/report.html": "page",
        "1/table.csv": "1",
        "2/table.csv": table,
    }


def test_results_of_no_study_stand_beside_any(tmp_path):
    publish(tmp_path, "atlas", {"atlas.html": "page"}, {"library": "1"})
    publish(tmp_path, "analyse", {"table.csv": "1"}, SAME)
    publish(tmp_path, "analyse", {"table.csv": "2"}, SAME | {"study": "b"})
    assert visible(tmp_path) == {"atlas.html": "page", "table.csv": "2"}


def test_a_folder_that_the_first_release_wrote(tmp_path):
    commands = {"table.csv": "analyse", "fits.csv": "fit", "sessions.csv": "simulate --sessions"}
    checksums = [hashlib.sha256(b"old").hexdigest()]
    (tmp_path / ".rpslab").mkdir()
    ledger = {name: {"command": command, "checksums": checksums} for name, command in commands.items()}
    (tmp_path / ".rpslab/written.json").write_text(json.dumps(ledger))
    for name in commands:
        (tmp_path / name).write_text("old")
    publish(tmp_path, "analyse", {"table.csv": "new"}, SAME)
    assert visible(tmp_path) == {"table.csv": "new", "sessions.csv": "old", "outdated/1/fits.csv": "old"}


def test_a_file_that_is_open_on_windows_leaves_all_as_it_was(tmp_path, monkeypatch):
    earlier = {"a.csv": "1", "report.pdf": "1", "z.csv": "1", "dropped.csv": "1"}
    later = {"a.csv": "2", "report.pdf": "2", "z.csv": "2", "added.csv": "2"}
    publish(tmp_path, "report", earlier, SAME)
    replace = Path.replace

    def as_on_windows(source, target):
        if "report.pdf" in (source.name, target.name):
            raise PermissionError(13, "in use")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(InputError, match=r"report\.pdf cannot be replaced.*Close it"):
            publish(tmp_path, "report", later, SAME)
    assert visible(tmp_path) == earlier
    publish(tmp_path, "report", later, SAME)
    assert visible(tmp_path) == later


def test_commands_notice_that_the_sessions_in_their_folder_changed(tmp_path):
    def run(*arguments):
        succeed(*arguments, "--out", tmp_path)
        return {name.removesuffix(".csv") for name in visible(tmp_path)}

    study = tmp_path / "sessions.csv"
    simulate = ("simulate", "rlf2-exp", "--sessions", 3, "--rounds", 20, "--seed")
    run(*simulate, 1)
    run("analyse", study)
    assert {"sessions", "tables/table_s1", "examples.html"} <= run("animate", study)
    study.write_text(study.read_text().replace("rock", "paper", 1))
    left = run("animate", study)
    assert {name for name in left if not name.startswith("outdated/1/")} == {"sessions", "examples.html"}
    assert "outdated/1/tables/table_s1" in left
    study.unlink()
    assert {name for name in run(*simulate, 2) if not name.startswith("outdated/")} == {"sessions"}


def test_documents_link_to_each_other_only_while_both_are_there(tmp_path):
    page = '<p id="documents"></p>'
    publish(tmp_path, "atlas", {"atlas.html": page}, {"library": "1"})
    assert visible(tmp_path) == {"atlas.html": page}
    for _ in range(2):
        publish(tmp_path, "report", {"report.html": page, "film.html": "no document"}, SAME)
        assert re.findall('href="(.*?)"', visible(tmp_path)["atlas.html"]) == ["report.html"]
        assert re.findall('href="(.*?)"', visible(tmp_path)["report.html"]) == ["atlas.html"]
    publish(tmp_path, "analyse", {}, SAME | {"study": "b"})
    assert not (tmp_path / "report.html").exists()
    assert visible(tmp_path)["atlas.html"] == page
    publish(tmp_path, "atlas", {}, {"library": "1"})
    assert not (tmp_path / "atlas.html").exists()
