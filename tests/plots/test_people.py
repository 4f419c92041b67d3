import numpy as np
import pandas as pd
import pytest

from rpslab.plots.people import people_figure


@pytest.mark.parametrize(("largest", "scale"), [(0.5, "linear"), (300, "log")])
def test_a_logged_parameters_axis_has_numbers_however_narrow_it_is(largest, scale):
    estimates = np.geomspace(0.3, largest, 5)
    people = pd.DataFrame(
        {"parameter": "beta", "estimate": estimates, "lower": 0.9 * estimates, "upper": 1.1 * estimates}
    )
    (axes,) = people_figure(people, ["beta"]).axes
    low, high = axes.get_xlim()
    assert axes.get_xscale() == scale
    assert sum(low <= tick <= high for tick in axes.get_xticks()) >= 2
