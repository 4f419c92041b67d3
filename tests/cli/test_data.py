import pytest

from rpslab.sessions.locate import prepared_public_studies
from tests.commands import invoke


@pytest.mark.slow
def test_both_sets_from_a_folder(public_data, tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_DATA", str(tmp_path))
    result = invoke("data", "--from", str(public_data))
    assert result.exit_code == 0, result.output
    assert "72 people made 21,600 choices" in result.output
    assert prepared_public_studies() == ["wang2014", "brockbank2024"]
