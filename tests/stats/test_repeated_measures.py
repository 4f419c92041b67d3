import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from rpslab.analysis.individuals.false_alarms import false_alarms
from rpslab.stats.repeated_measures import arcsine, f_test, studentized_range_tail, tukey_margin, tukey_p


@pytest.mark.parametrize("factors", [1, 2, 3])
def test_every_term_matches_statsmodels(factors):
    scores = np.random.default_rng(factors).gamma(2, size=(7, *[3] * factors))
    names = list("abc"[:factors])
    long = pd.DataFrame(
        [(*cell, scores[cell]) for cell in np.ndindex(scores.shape)], columns=["id", *names, "y"]
    )
    for term, row in AnovaRM(long, "y", "id", within=names).fit().anova_table.iterrows():
        test = f_test(scores, tuple(name in term for name in names))
        assert [test.f, test.df1, test.df2, test.p] == pytest.approx(row.tolist(), rel=1e-9)


def test_correction_and_effect_size_match_the_textbook_sums():
    scores = np.random.default_rng(0).normal(size=(9, 3)) * [1, 2, 6]
    centring = np.eye(3) - 1 / 3
    roots = np.linalg.eigvalsh(centring @ np.cov(scores.T) @ centring)
    epsilon = roots.sum() ** 2 / (2 * np.square(roots).sum())
    effect = 9 * np.square(scores.mean(axis=0) - scores.mean()).sum()
    error = np.square(scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()).sum()
    test = f_test(scores, (True,))
    assert (test.epsilon, test.mse) == pytest.approx((epsilon, error / 16))
    assert test.partial_eta_squared == pytest.approx(effect / (effect + error))
    assert test.p_corrected == pytest.approx(stats.f.sf(test.f, 2 * epsilon, 16 * epsilon))


def test_a_batch_is_its_members():
    scores = np.random.default_rng(1).normal(size=(4, 6, 3, 3))
    assert f_test(scores, (True, True)).p == pytest.approx([f_test(one, (True, True)).p for one in scores])


def test_rounding_noise_is_no_effect():
    shares = np.random.default_rng(2).dirichlet(np.ones(3), (10, 3))
    assert np.isnan(f_test(shares, (True, False)).p)


def test_tukeys_margin_agrees_with_the_printed_tables_and_with_the_p_value():
    test = f_test(np.random.default_rng(3).normal(size=(11, 3)), (True,))
    margin = tukey_margin(test, 11, means=3)
    assert margin / np.sqrt(test.mse / 11) == pytest.approx(3.578, abs=5e-4)  # q(0.05; 3 means, 20 df)
    assert tukey_p(margin[None], test, 11, means=3) == pytest.approx(0.05)


def test_tukey_between_two_means_is_a_t_test():
    test = f_test(np.random.default_rng(3).normal(size=(8, 3)), (True,))
    t = 0.9 / np.sqrt(2 * test.mse / 8)
    assert tukey_p(np.array([0.9]), test, 8, means=2) == pytest.approx(2 * stats.t.sf(t, 14))


def test_arcsine_replaces_a_zero_share_by_half_an_observation():
    assert arcsine(np.array([0, 2, 6])) == pytest.approx(2 * np.arcsin(np.sqrt([1 / 16, 1 / 4, 3 / 4])))


def test_tukey_is_liberal_at_the_papers_error_terms_and_holm_is_not():
    rates = false_alarms(31, 0.183, 0.061)
    assert 0.09 < rates["Tukey"] < 0.15
    assert 0.03 < rates["Holm"] < 0.06


@pytest.mark.parametrize(("means", "freedom"), [(2, 2), (9, 4), (3, 11), (9, 120), (9, 5000)])
def test_the_studentized_range_agrees_with_scipy(means, freedom):
    q = np.array([0, 0.4, 2, 4.5, 7, 30])
    expected = stats.studentized_range.sf(q, means, freedom)
    np.testing.assert_allclose(studentized_range_tail(q, means, freedom), expected, rtol=0, atol=1e-9)


def test_the_range_of_two_means_has_students_tail_however_small():
    q = np.array([1, 6, 10])
    expected = 2 * stats.t.sf(q / np.sqrt(2), 1400)
    np.testing.assert_allclose(studentized_range_tail(q, 2, 1400), expected, rtol=1e-8)
