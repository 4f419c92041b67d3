import numpy as np
import pytest

from rpslab.analysis.moments.reversal import reversal_map, reversal_table
from rpslab.errors import Unsupported
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance


@pytest.fixture(scope="module")
def effects():
    return reversal_map([4, 1.1], points=(4, 3))


def test_weak_learning_reverses_the_effect_as_independent_runs_confirm(effects):
    row = reversal_table(effects).set_index("model").loc["rlf2-exp"]
    assert row["reversed"] > 0 and row["usual"] > 0
    assert row["first"] == pytest.approx(0.01)
    smaller, larger = (
        mean_distance(Setting("rlf2-exp", a, w=row["first"], prior=row["second"]), 40_000, seed)
        for seed, a in enumerate((1.1, 4))
    )
    error = np.linalg.norm([row["se"], smaller.se, larger.se])
    assert row["difference"] == pytest.approx(smaller.mean_distance - larger.mean_distance, abs=4 * error)


def test_no_sign_is_called_where_payoffs_cannot_matter(effects):
    assert set(effects.query("model == 'wright-fisher' and second == 1")["sign"]) == {0}
    assert not reversal_map([1.1, 4], rounds=1, runs=64, points=(4, 3))["sign"].any()


def test_one_payoff_has_no_map():
    with pytest.raises(Unsupported, match="one win payoff"):
        reversal_map([2, 2.0])
