import numpy as np
import pytest

from rpslab.analysis.fitting.estimate import maximise
from rpslab.analysis.fitting.synthetic import study_of
from rpslab.atlas import belief, matching, prediction
from rpslab.atlas.social_search import social_search


@pytest.mark.parametrize("s", [0.4, 1.0])
def test_matching_gives_s_on_rates_and_s_over_one_plus_s_on_wins(s):
    study = matching.matching_players(s, 300, seed=0)
    chosen, offered, obtained = matching.block_counts(study)
    assert maximise(matching.matching_law(study), study)["sensitivity"] == pytest.approx(s, abs=0.02)
    assert matching.pairwise_slope(chosen, offered) == pytest.approx(s, abs=0.02)
    assert matching.pairwise_slope(chosen, obtained) == pytest.approx(s / (1 + s), abs=0.02)


def test_block_counts_skip_what_is_missing():
    own, other = np.array([[1, 1, -1, 0, 2], [0, 2, 0, -1, 1]], np.int8)[:, None, :, None]
    chosen, offered, obtained = (n[0, :, 0].tolist() for n in matching.block_counts(study_of(own, other), 4))
    assert chosen == [[1, 2, 0], [0, 0, 1]]
    assert offered == [[1, 2, 0], [0, 0, 1]]
    assert obtained == [[0, 1, 0], [0, 0, 1]]


def test_belief_and_confidence_use_only_the_past():
    own, other = np.array([[1, 2, 0], [0, 0, 1]], np.int8)[:, None, :, None]
    assert belief.expected_scores(other, 0.5)[0, :, 0].tolist() == [
        [0, 0, 0],
        [0, 0.5, -0.5],
        [0, 0.75, -0.75],
    ]
    assert belief.confidence(study_of(own, other), 0.5).ravel().tolist() == [0, 0.5, -0.25]


def test_long_games_give_back_a_players_values():
    found = belief.recover_players(3, rounds=10_000, seed=0)
    np.testing.assert_allclose(found["estimate"], found["true"], rtol=0.15)


def test_social_search_finds_a_peak():
    peak = np.array([2.0, -1, 0.5])
    found = social_search(lambda points: -np.square(points - peak).sum(axis=1), 3, np.random.default_rng(0))
    np.testing.assert_allclose(found, peak, atol=1e-3)


def test_features_do_not_see_the_round_they_predict():
    own, other = np.random.default_rng(0).integers(3, size=(2, 30), dtype=np.int8)
    later = (np.arange(30) >= 20).astype(np.int8)
    changed = prediction.features((own + later) % 3, (other + 2 * later) % 3)
    same = (prediction.features(own, other) == changed).all(axis=(1, 2))
    assert same.tolist() == [True] * 21 + [False] * 9


@pytest.mark.slow
@pytest.mark.parametrize(("habit", "softmax"), [(0, 1 / 3), (0.6, 0.6 + 0.4 / 3)])
def test_accuracy_is_what_the_players_allow(habit, softmax):
    found = prediction.predict_players(prediction.habitual_players(habit, 12, rounds=600, seed=2))
    assert found[list(prediction.METHODS)].mean().tolist() == pytest.approx(
        [softmax, softmax, 1 / 3], abs=0.03
    )
    assert (found["shortfall"] > -1e-4).all()
