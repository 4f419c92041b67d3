"""The reductions, the probit, least squares and the few-session tests, against statsmodels on raw rows."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.regressions import long_table, our_tables, plain_fit, plain_tables, raw_rows
from rpslab.analysis import regressions
from rpslab.analysis.population import play_counts
from rpslab.analysis.population.regression_tables import one_mode_table, pooled_table, regression_table
from rpslab.analysis.regressions import ROWS
from rpslab.errors import Unsupported
from rpslab.sessions.load import load_study
from rpslab.stats.clustered import Problem
from rpslab.stats.probit import probit
from tests.designs import DESIGNS, ragged, sticky, study_of
from tests.games import LOPSIDED
from tests.row_fits import fit_rows


@pytest.mark.parametrize(
    "make",
    [
        lambda: study_of(sticky(5, 60, 12), 1.1),
        ragged,
        DESIGNS["pairs"],
        lambda: replace(ragged(), tie=0.5, loss=-2.0),
    ],
)
def test_tables_equal_statsmodels(make):
    study = make()
    expected = plain_tables(long_table(study), study.tie, study.loss)
    pd.testing.assert_frame_equal(our_tables(study)[expected.columns], expected, rtol=1e-7, atol=1e-11)


@pytest.mark.parametrize(("table", "row"), ROWS)
def test_jackknife_equals_refitting(table, row):
    study = ragged(20).select(np.arange(10))
    rows = raw_rows(long_table(study))[table, row]
    full = plain_fit(table, rows)["estimate"].to_numpy()
    refits = np.array([plain_fit(table, rows[rows["cluster"] != out])["estimate"] for out in range(5)])
    se = np.sqrt(4 / 5 * np.square(refits - full).sum(axis=0))
    ours = regression_table(study, table).query("row == @row")
    assert ours["se_jackknife"].tolist() == pytest.approx(se, rel=1e-7)
    assert ours["p_jackknife"].tolist() == pytest.approx(2 * stats.t.sf(np.abs(full / se), 4), rel=1e-6)


@pytest.mark.slow_except("3-*", "4-*")
@pytest.mark.parametrize(("sessions", "tolerance"), [(3, 1e-12), (4, 1e-12), (6, 0.02)])
def test_wild_bootstrap_equals_refitting_rows(sessions, tolerance):
    study = study_of(sticky(sessions, 15, 7))
    rows = raw_rows(long_table(study))["s4", 1]
    x, y = np.column_stack([np.ones(len(rows)), rows[["own", "beaten"]]]), rows["y"].to_numpy()
    member = pd.get_dummies(rows["cluster"]).to_numpy(float)
    weights = np.array(
        list(product(np.sqrt([0.5, 1, 1.5]).tolist() + (-np.sqrt([0.5, 1, 1.5])).tolist(), repeat=sessions))
    )
    solver = np.linalg.pinv(x)

    def t(outcomes, term):
        b = outcomes @ solver.T
        return np.abs(b[..., term]) / np.linalg.norm(((outcomes - b @ x.T) * solver[term]) @ member, axis=-1)

    expected = []
    for term in (1, 2):
        others = np.delete(x, term, axis=1)
        fitted = others @ np.linalg.lstsq(others, y)[0]
        expected.append(np.mean(t(fitted + (y - fitted) * (weights @ member.T), term) >= t(y, term) - 1e-9))
    assert regression_table(study, "s4")["p_bootstrap"][:2].tolist() == pytest.approx(expected, abs=tolerance)


def test_wang(public_data):
    tables = our_tables(load_study("wang2014")).xs(1, level="row")
    assert tables["estimate"].tolist() == pytest.approx([0.119665, 0.025489, 0.141622, 0.191903], abs=5e-7)
    assert tables["n"].tolist() == [21_528, 59_088, 10_764, 10_764]


def test_sample_sizes_under_random_play():
    choices = np.random.default_rng(0).integers(3, size=(200, 5, 100, 12), dtype=np.int8)
    fits = fit_rows(choices, 2, [*ROWS, regressions.ONE_MODE_ROW])
    sizes = [fit.n.mean() for fit in fits.values()]
    assert sizes == pytest.approx([5940, 4070, 17_690, 9900, 1485, 1020, 4900], rel=0.02)


@pytest.mark.parametrize("a", [1.1, LOPSIDED])
def test_batches_and_chunks_change_nothing(monkeypatch, a):
    choices = sticky(24, 20, 6).reshape(2, 3, 4, 20, 6)
    choices[1, 1] = 0
    monkeypatch.setattr(play_counts, "CHUNK", 400)
    together = fit_rows(choices, a)
    for member, row in product(np.ndindex(2, 3), ROWS):
        alone = fit_rows(choices[member], a, [row])[row]
        for name, value in vars(alone).items():
            np.testing.assert_allclose(getattr(together[row], name)[member], value, rtol=1e-9, atol=1e-13)


def test_everyone_earns_the_average_at_the_centre():
    choices = np.repeat([0, 1, 2], 4) * np.ones((1, 2, 1), np.int8)
    assert play_counts.count_play(choices, 1.1).kept_choice.tolist() == [[[0, 0], [0, 12]]]


def test_mixed_sizes_fake_no_cycle():
    choices = np.random.default_rng(0).integers(3, size=(10, 200, 18))
    choices[:5, :, 4:] = -1
    assert regression_table(study_of(choices), "s4")["estimate"].abs().max() < 0.07


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ([[0, 0], [0, 0], [0, 0]], Problem.NO_ROWS),
        ([[0, 0], [3, 4], [0, 0]], Problem.CONSTANT_REGRESSOR),
        ([[0, 2], [0, 4], [0, 1]], Problem.CONSTANT_OUTCOME),
        ([[2, 0], [0, 0], [0, 5]], Problem.SEPARATION),
        ([[0, 2], [3, 3], [5, 0]], Problem.SEPARATION),
        ([[1, 2], [3, 3], [5, 1]], Problem.IDENTICAL_SESSIONS),
    ],
)
def test_degenerate_probits(cells, problem):
    fit = probit(np.array([cells] * 4, dtype=float), np.arange(3.0))
    assert fit.problem == problem
    assert np.isnan(fit.p).all()
    assert np.isnan(fit.estimate).all() == (problem != Problem.IDENTICAL_SESSIONS)


@given(st.lists(st.integers(1, 10**6), min_size=4, max_size=4))
def test_a_binary_probit_is_the_difference_in_shares(cells):
    (a, b), (c, d) = counts = np.reshape(cells, (2, 2)).astype(float)
    assert probit(counts[None], np.arange(2.0), binary=True).estimate == pytest.approx(
        d / (c + d) - b / (a + b), abs=1e-9
    )


def test_separation_gives_shares_and_a_reason():
    choices = sticky(4, 1, 7).repeat(10, axis=1)
    line = regression_table(study_of(choices), "s2").iloc[0]
    assert line[["estimate", "p", "p_jackknife"]].isna().all()
    assert line[["share_high", "share_low", "note"]].tolist() == [1, 1, "the outcome never varies"]


@pytest.mark.parametrize("sessions", [1, 2])
def test_few_sessions_give_estimates_only(sessions):
    tables = our_tables(study_of(sticky(sessions, 50, 9)))
    assert tables["estimate"].notna().all()
    assert tables[["se", "p", "p_jackknife", "p_bootstrap", "p_holm"]].isna().all(axis=None)
    assert tables["note"].str.contains("three sessions").all()


def test_pooling_equals_one_regression_on_all_rows():
    study = study_of(sticky(9, 40, 8), np.repeat([1.1, 2, 4], 3))
    pooled = pooled_table(study).set_index(["table", "row", "a"])
    for pool, groups in (("all", range(9)), ("above 1.1", range(3, 9))):
        expected = plain_fit("s3", raw_rows(long_table(study.select(list(groups))))["s3", 2]).iloc[0]
        assert pooled.loc[("s3", 2, pool), ["estimate", "p", "n"]].tolist() == pytest.approx(
            expected[["estimate", "p", "n"]].tolist()
        )


def test_the_one_mode_variant_keeps_rows_after_a_tie():
    tie, rock = [0, 1, 2], [0, 0, 1]
    study = study_of([[tie, rock, rock]])
    assert (regression_table(study, "s2")["n"][1], one_mode_table(study)["n"][0]) == (0, 3)


def test_a_computer_has_no_group():
    with pytest.raises(Unsupported, match="computer"):
        regression_table(DESIGNS["computer"](), "s2")


def test_too_many_distinct_payoffs_are_refused():
    with pytest.raises(Unsupported, match="too many for one probit"):
        pooled_table(study_of(sticky(1500, 20, 12), 1 + np.random.default_rng(0).random(1500)))
