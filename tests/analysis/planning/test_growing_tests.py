import numpy as np
import pytest

from rpslab.analysis.planning.growing_tests import rank_tests
from rpslab.stats.two_sample import rank_test


@pytest.mark.parametrize("grain", [1e-9, 0.3, 100], ids=["no ties", "many ties", "all tied"])
def test_p_values_are_scipys_at_every_number_of_sessions(grain):
    random, counts = np.random.default_rng(0), np.array([2, 3, 7, 50, 51, 90])
    x, y = np.round(random.normal([[[0.3]], [[0]]], size=(2, 40, 95)) / grain) * grain
    x += 1e-14  # a tie to rounding
    expected = [rank_test(x[:, :count], y[:, :count]) for count in counts]
    np.testing.assert_allclose(rank_tests(x, y, counts), expected, rtol=1e-9)
