import numpy as np
import pytest

from rpslab import Game, InputError, logit_flow, replicator_flow, rest_points
from tests.games import LOPSIDED, SAFE


@pytest.mark.parametrize(("a", "centre"), [(1.1, "unstable"), (2, "neutral"), (4, "stable")])
def test_the_usual_games_centre(a, centre):
    assert rest_points(Game.rps(a)).stability.tolist() == ["saddle"] * 3 + [centre]


@pytest.mark.parametrize(("dynamic", "precision"), [("replicator", None), ("logit", 10), ("logit", 1e6)])
def test_coordination_has_seven(dynamic, precision):
    points = rest_points(Game(np.diag([3, 4, 5])), dynamic, precision=precision)
    assert points.stability.value_counts().to_dict() == {"stable": 3, "saddle": 3, "unstable": 1}


@pytest.mark.parametrize("game", [LOPSIDED, SAFE, Game(np.random.default_rng(0).normal(size=(6, 6)))])
@pytest.mark.parametrize("precision", [None, 0.3])
def test_the_flow_rests_there_with_that_stability(game, precision):
    flow = logit_flow(game, precision) if precision else replicator_flow(game)
    points = rest_points(game, "logit" if precision else "replicator", precision=precision)
    assert np.abs(points.iloc[:, :-1].to_numpy().sum(axis=1) - 1).max() < 1e-9
    for *shares, stability in points.itertuples(index=False):
        assert flow.rule(np.array(shares)) == pytest.approx(0, abs=1e-9)
        assert (flow.growth_rate(shares) > 1e-6) == (stability in ("saddle", "unstable"))


@pytest.mark.parametrize(("dynamic", "precision"), [("logit", None), ("replicator", 1), ("smith", None)])
def test_only_logit_has_a_precision(dynamic, precision):
    with pytest.raises(InputError, match="precision"):
        rest_points(LOPSIDED, dynamic, precision=precision)
