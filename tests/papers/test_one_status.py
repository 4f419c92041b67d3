"""What the atlas and the chapter on other papers say of a published number is what the scorecard says."""

from unittest.mock import Mock

import helpers
from rpslab.paths import NOTEBOOKS
from tests.outputs import cells_of


def test_the_published_cycles_have_one_status_in_the_scorecard_and_the_atlas(run, monkeypatch):
    checks = run(None, ["13a_other_papers"]).checks
    scorecard = checks[checks["id"].str.match("xu_|wang_")].set_index("id")["verdict"].to_dict()
    assert scorecard["xu_frequency"] == "needs-raw-data"

    atlas = Mock()
    monkeypatch.setattr(helpers, "open_chapter", lambda out: atlas)
    exec("\n".join(cells_of(NOTEBOOKS / "atlas/05_laboratory.ipynb", "code")), {})
    parts = [part for call in atlas.parts.call_args_list for part in call.args[0]]
    (frequency,) = (part for part in parts if "0.029" in part["part"])
    assert (frequency["scorecard"], frequency["status"]) == (scorecard["xu_frequency"], "not tested")
    assert {part["scorecard"] for part in parts} - {""} == set(scorecard.values())
