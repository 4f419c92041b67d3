"""A study kept in pieces gives the results of the same study in one padded array."""

from copy import deepcopy
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from rpslab.analysis.fitting.comparison import fit
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.errors import Unsupported
from rpslab.exhibits.lookup import table, table_names
from rpslab.models.catalogue import model_names
from rpslab.sessions import arrange
from rpslab.study import Study
from rpslab.uneven import UnevenStudy

SHAPES = [(2, 90), (20, 3), (4, 12), (2, 70), (4, 13), (30, 2), (6, 9), (2, 5)]


def arranged(shapes, design="pairs"):
    """Groups of (players, periods), two to a session, with blocks and missing choices."""
    random, groups = np.random.default_rng(0), []
    for group, (players, periods) in enumerate(shapes):
        choices = random.integers(3, size=(periods, players), dtype=np.int8)
        choices[2:][random.random(choices[2:].shape) < 0.05] = -1
        period, subject = np.indices(choices.shape).reshape(2, -1)
        columns = {"period": period, "subject": subject, "block": period // 40, "choice": choices.ravel()}
        columns |= {"opponent_choice": choices[:, ::-1].ravel()} if design == "pairs" else {}
        groups.append(
            pd.DataFrame(columns).assign(session=group // 2, group=group, a=2 + group // 6, feedback="")
        )
    rows = pd.concat(groups, ignore_index=True)
    names = ["session", "group", "subject", "block"]
    rows[names] = rows[names].astype(str).astype("category")
    return arrange.arrange(rows, basis="real", design=design)


@cache
def arranged_once(design, free_cells):
    with patch.object(arrange, "FREE_CELLS", free_cells):
        return arranged(SHAPES, design)


@pytest.fixture(params=["field", "pairs"])
def both(request, monkeypatch):
    """Copies, so that no test finds what another has had padded."""
    whole, uneven = (deepcopy(arranged_once(request.param, cells)) for cells in (arrange.FREE_CELLS, 0))
    monkeypatch.setattr(arrange, "FREE_CELLS", 0)
    assert (type(whole), type(uneven)) == (Study, UnevenStudy)
    return whole, uneven


def test_the_padded_arrays_are_there_when_asked_for(both):
    for cut in (
        lambda study: study,
        lambda study: study.select([5, 0, 3, 0]),
        lambda study: study.first_periods(7),
    ):
        whole, uneven = (cut(replace(study, title="Another")) for study in both)
        for name in "choices", "opponents", "blocks", "states", "sizes", "lengths", "seats":
            np.testing.assert_array_equal(getattr(uneven, name), getattr(whole, name))


@pytest.mark.slow
def test_every_table_is_the_same(both):
    whole, uneven = both
    compared = set()
    for name in table_names():
        try:
            expected = table(whole, name)
        except Unsupported:
            with pytest.raises(Unsupported):
                table(uneven, name)
        else:
            pd.testing.assert_frame_equal(table(uneven, name), expected, rtol=1e-7, obj=name)
            compared.add(name)
    assert {"table_s1", "table_s2", "anovas", "cycling", "exploitability", "conditions"} <= compared


@pytest.mark.slow_except(
    "ewa-*", "conditional-response-*", "basic-habits-*", "mixed-*", "nash-*", "rlf1-exp-*", "rlf2-exp-*"
)
@pytest.mark.parametrize("both", ["pairs"], indirect=True)
@pytest.mark.parametrize("name", model_names())
def test_every_likelihood_is_the_same(both, name):
    whole, uneven = (likelihood_of(name, study, 32) for study in both)
    point = whole.box[:, 2:].mean(axis=1)
    np.testing.assert_allclose(uneven.at(point), whole.at(point), atol=1e-9)


@pytest.mark.slow
def test_nothing_needs_the_padded_arrays():
    study = arranged([(2, 20_000), (20_000, 2)])
    assert min(study.shape[1:]) >= 20_000
    with pytest.raises(Unsupported, match="part by part"):
        _ = study.choices
    made = []
    for name in table_names():
        try:
            made.append(table(study, name))
        except Unsupported as reason:
            assert "part by part" not in str(reason)
    assert len(made) > 15
    assert fit(study, ["nash", "mixed"]).ranking()["choices"][0] == study.totals.sum() > 75_000
