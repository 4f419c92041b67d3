from dataclasses import replace

import numpy as np
import pytest

from rpslab.analysis.population import measured_size
from rpslab.analysis.population.measured_size import simulated_design, size_table
from rpslab.papers.hoffman2015.surviving_stars import surviving_pooled, surviving_stars
from tests.designs import crowded, in_pairs, ragged, roughly_nash, sticky, study_of
from tests.games import DILEMMA, SAFE


@pytest.mark.slow
def test_five_sessions_mislead_the_normal_test_only():
    sizes = (
        size_table(study_of(sticky(10, 40, 12), np.repeat([2, 4], 5)), 4_000_000)
        .groupby("method")["size"]
        .mean()
    )
    assert sizes.pop("clustered, normal") == pytest.approx(0.12, abs=0.02)
    assert sizes.tolist() == pytest.approx([0.05] * len(sizes), abs=0.025)


def test_simulated_play_keeps_the_gaps_and_pairs_people_off():
    design = in_pairs(replace(ragged(), choices=np.minimum(ragged().choices, 0))).select(range(6))
    counts = measured_size._play_nash(design, 3, np.random.default_rng(0))
    assert (counts.states.sum(axis=-1) == design.states.sum(axis=-1)).all()
    # Every match pays 2 or a in all, so a period's average lies between 1 and a / 2.
    assert (np.nanmin(counts.average), np.nanmax(counts.average)) == pytest.approx((0.55, 1))


@pytest.mark.slow
def test_nash_players_play_the_studys_own_game():
    sizes = size_table(roughly_nash([DILEMMA, SAFE], players=8), 600_000).set_index(["test", "method"])[
        "size"
    ]
    assert not any("row 2" in test for test, _ in sizes.index)
    assert sizes["Session against Nash"].tolist() == pytest.approx([0.05] * 2, abs=0.015)
    assert sizes[:, "jackknife"].tolist() == pytest.approx([0.05] * 3, abs=0.025)


def test_a_large_design_is_cut():
    design = simulated_design(crowded(400))
    assert design.labels.groupby(["feedback", "a"]).size().tolist() == [20] * 6


def test_what_stars_imply():
    cells = surviving_stars().set_index(["table", "row", "feedback", "a", "term"])
    # 1.96 and 2.576 against t(4), from tables.
    assert cells.loc[("s2", 1, "payoff", 4, "effect"), ["p_low", "p_high"]].tolist() == pytest.approx(
        [0.0616, 0.1216], abs=1e-4
    )
    probits = cells.loc[["s2", "s3"]].groupby("stars")["fate"].agg(set).to_dict()
    assert probits == {0: {"not claimed"}, 2: {"lost"}, 3: {"open"}}
    pooled = surviving_pooled()
    assert pooled["sessions"].tolist() == [15, 15, 15, 15, 10]
    assert pooled["fate"].tolist() == ["not claimed", "survives", "survives", "survives", "not claimed"]
