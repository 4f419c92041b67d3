import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from rpslab.stats.two_sample import mann_whitney, midranks, rank_test, welch

tied_samples = st.lists(st.integers(0, 6), min_size=2, max_size=9)


@given(tied_samples, tied_samples)
def test_mann_whitney_equals_scipy_without_continuity(x, y):
    assume(len({*x, *y}) > 1)
    assert midranks(x + y).tolist() == stats.rankdata(x + y).tolist()
    expected = stats.mannwhitneyu(x, y, use_continuity=False, method="asymptotic").pvalue
    assert mann_whitney(x, y) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("m", "n", "method"), [(1, 1, "exact"), (5, 5, "exact"), (13, 4, "exact"), (70, 60, "asymptotic")]
)
def test_rank_test_on_batches(m, n, method):
    x, y = np.split(np.random.default_rng(0).normal(size=(3, 7, m + n)), [m], axis=-1)
    assert rank_test(x, y) == pytest.approx(
        stats.mannwhitneyu(x, y, axis=-1, method=method).pvalue, rel=1e-10
    )


def test_rank_test_keeps_its_size_with_ties():
    x, y = np.random.default_rng(0).integers(8, size=(2, 20_000, 6))
    assert 0.02 < np.mean(rank_test(x, y) <= 0.05) <= 0.05


def test_welch_on_batches():
    x, y = np.split(np.random.default_rng(0).normal(size=(4, 11)), [4], axis=-1)
    assert welch(x, 3 * y) == pytest.approx(
        stats.ttest_ind(x, 3 * y, axis=-1, equal_var=False).pvalue, rel=1e-12
    )


def test_rounding_noise_is_a_tie():
    assert midranks([0.1 + 0.2, 0.3, 0.4]).tolist() == [1.5, 1.5, 3]


def test_samples_that_cannot_be_tested():
    assert mann_whitney([1, 1], [1, 1]) == 1
    assert np.isnan(mann_whitney([np.nan, 1, 2], [3, 4]))
    assert np.isnan(welch([1], [2, 3]))
    assert np.isnan(welch([1, 1], [2, 2]))


def test_a_missing_value_blanks_only_its_own_test_of_a_batch():
    x, y = [[1, 2, 3.5], [1, np.nan, 3.5]], [[3, 4, 5], [3, 4, 5]]
    assert mann_whitney(x, y) == pytest.approx([mann_whitney(x[0], y[0]), np.nan], nan_ok=True)
