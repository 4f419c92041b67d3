"""A study is read once, and what is stored says nothing of anybody."""

import subprocess
import sys

import pytest
import rdata

from rpslab.errors import InputError
from rpslab.sessions.load import load_study
from tests.sessions.matches import assert_solo, solo


@pytest.fixture
def study_file(tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path / "cache"))
    table = solo().assign(session=lambda rows: "ada" + rows["session"].astype(str) + "@uni.edu", age=31)
    rdata.write_rds(tmp_path / "data.rds", table.assign(subject=table["session"]).astype(str).astype(object))
    (tmp_path / "study.toml").write_text("files = ['data.rds']\n")
    return tmp_path / "study.toml"


def stored(study_file):
    return b"".join(file.read_bytes() for file in (study_file.parent / "cache").rglob("*") if file.is_file())


def test_it_is_parsed_once_and_no_identifier_is_stored(study_file, monkeypatch):
    load_study(study_file)
    monkeypatch.delattr(rdata.parser, "parse_data")
    assert_solo(load_study(study_file), times=True)
    assert b"uni.edu" not in stored(study_file)


def test_a_change_of_either_file_is_seen(study_file):
    load_study(study_file)
    study_file.write_text("files = ['data.rds']\ntie = 0.5")
    assert load_study(study_file).tie == 0.5
    rdata.write_rds(study_file.parent / "data.rds", solo()[:5].astype(str).astype(object))
    assert load_study(study_file).headcount == 1


def test_covariates_are_not_stored(study_file):
    study_file.write_text("files = ['data.rds']\ncovariates = ['age']")
    assert load_study(study_file).covariates["age"].tolist() == [31] * 3
    assert not stored(study_file)


def test_a_file_that_joins_a_wildcard_is_seen_and_its_name_is_not_stored(study_file):
    study_file.write_text("files = '*.csv'")
    for people, (_, rows) in enumerate(solo().groupby("session"), start=1):
        rows.drop(columns="session").to_csv(study_file.parent / f"ada{people}@uni.edu.csv", index=False)
        assert load_study(study_file).headcount == people
    assert b"uni.edu" not in stored(study_file)


def test_a_file_whose_name_is_a_number_is_watched_too(study_file):
    study_file.write_text("files = 2024")
    for rows, people in (15, 3), (5, 1):
        solo()[:rows].to_csv(study_file.parent / "2024", index=False)
        assert load_study(study_file).headcount == people


def test_the_copy_of_a_study_that_has_changed_is_removed(study_file):
    load_study(study_file)
    assert stored(study_file)
    study_file.write_text("files = ['absent.csv']\ntei = 1")
    with pytest.raises(InputError, match="unknown key `tei`"):
        load_study(study_file)
    assert not stored(study_file)


@pytest.mark.slow
def test_a_kept_study_needs_no_reader(study_file):
    load_study(study_file)
    code = "import rpslab, sys; print(rpslab.load_study(sys.argv[1]).headcount, 'pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, study_file], text=True).split() == [
        "3",
        "False",
    ]
