"""Sentences give win payoffs on the study's own scale, although the models play a rescaled game."""

import re

import pandas as pd
import pytest

from tests.commands import succeed


@pytest.mark.slow
def test_a_zero_sum_games_orbits_close_where_its_growth_rate_is_zero(tmp_path):
    rows = pd.MultiIndex.from_product(
        [[1, 2], range(1, 6), [1, 2, 3]], names=["session", "period", "subject"]
    )
    rows.to_frame().assign(choice=["rock", "paper", "scissors"] * 10).to_csv(
        tmp_path / "rows.csv", index=False
    )
    (tmp_path / "study.toml").write_text('files = ["rows.csv"]\na = 1\ntie = 0\nloss = -1\n')
    arguments = [str(tmp_path / "study.toml"), "--chapter", "07_models", "--out", str(tmp_path / "out")]
    succeed("report", *arguments)
    page = " ".join((tmp_path / "out/report.html").read_text(encoding="utf-8").split())
    assert re.search(r"at the rate \(1 − .*?\)/6\. Its paths, or .*? are closed at a = 1\.", page)
