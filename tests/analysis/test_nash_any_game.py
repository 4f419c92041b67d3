from itertools import product

import numpy as np
import pytest
from scipy.stats import multinomial

from rpslab.analysis.nash import METRICS, mean_l1_law, nash_law, nash_moments, nash_table
from rpslab.errors import Unsupported
from rpslab.game import Game
from rpslab.states import all_states, count_choices, l1_distance, smallest_l1, turning_angle
from tests.games import DILEMMA, FIVE, LOPSIDED, SAFE


def crowding(shares):
    """Meeting one's own action costs more the rarer it is meant to be, so these shares are the equilibrium."""
    return Game(-np.diag(1 / np.array(shares)))


IRRATIONAL = crowding([1, np.sqrt(2), np.pi])
EIGHT = crowding(np.sqrt(np.arange(1, 9)))
UNUSED = Game([[1, 0, 2, 5], [2, 1, 0, 5], [0, 2, 1, 5], [-1, -1, -1, -1]])
GAMES = [
    LOPSIDED,
    SAFE,
    FIVE,
    DILEMMA,
    IRRATIONAL,
    EIGHT,
    UNUSED,
    crowding([1, 3]),
    crowding([1e-3, 1, 1, 2]),
]


def plain(states, game):
    offsets = states - states.sum(axis=-1, keepdims=True) * game.equilibrium
    chances = multinomial.pmf(states, states.sum(axis=-1), game.equilibrium)
    return {"l1": abs(offsets).sum(-1) / 2, "l2": np.linalg.norm(offsets, axis=-1) / 2, "likelihood": chances}


@pytest.mark.parametrize(("game", "players"), list(product(GAMES, [1, 2, 6, 11])))
def test_laws_equal_a_list_of_all_states(game, players):
    states = all_states(players, game.size)
    expected = plain(states, game)
    chances = expected["likelihood"]
    assert chances.sum() == pytest.approx(1)
    for metric, values in expected.items():
        assert METRICS[metric](np.pad(states, [(0, 0), (0, 1)]), game) == pytest.approx(values, abs=1e-12)
        mean = values @ chances
        moments = mean, (values - mean) ** 2 @ chances
        assert nash_moments(players, metric, game) == pytest.approx(moments, rel=1e-8, abs=1e-14)
    law = nash_law(players, "l1", game)
    for value, below in list(zip(law.values, law.probabilities.cumsum(), strict=True))[:40]:
        assert chances[expected["l1"] <= value + 1e-9].sum() == pytest.approx(below, abs=1e-12)
    assert smallest_l1(players, game) == pytest.approx(expected["l1"].min(), abs=1e-12)


@pytest.mark.slow_except("game0-100")
@pytest.mark.parametrize(("game", "players"), [(EIGHT, 100), (EIGHT, 2000), (SAFE, 2000), (LOPSIDED, 2000)])
def test_large_groups_agree_with_simulation(game, players):
    states = np.random.default_rng(0).multinomial(players, game.equilibrium, 100_000)
    for metric, values in plain(states, game).items():
        mean, variance = nash_moments(players, metric, game)
        for sample, expected in [(values, mean), ((values - mean) ** 2, variance)]:
            assert abs(sample.mean() - expected) < 4 * sample.std() / np.sqrt(len(sample))


@pytest.mark.parametrize("game", [LOPSIDED, SAFE, IRRATIONAL, crowding([1, 2, np.e, 4])])
def test_law_of_a_mean_equals_a_count_of_all_histories(game):
    periods = [plain(all_states(players, game.size), game) for players in (3, 3, 5)]
    means = sum(np.ix_(*(each["l1"] for each in periods))) / 3
    chances = np.einsum("i,j,k", *(each["likelihood"] for each in periods))
    law = mean_l1_law({3: 2, 5: 1}, game)
    assert (law.slack == 0) == (game in (LOPSIDED, SAFE))

    def p_value(observed, slack):
        tails = chances[means <= observed + slack].sum(), chances[means >= observed - slack].sum()
        return min(1, 2 * min(tails))

    for observed in np.unique(means.round(11))[::7]:
        low, high = p_value(observed, 1e-9), p_value(observed, 1e-9 + 2 * law.slack)
        assert low - 1e-9 <= law.p_value(observed) <= high + 1e-9


@pytest.mark.slow_except("game0")
@pytest.mark.parametrize("game", [IRRATIONAL, EIGHT])
def test_a_rounded_law_keeps_its_level(game):
    states = np.random.default_rng(1).multinomial(10, game.equilibrium, (20_000, 50))
    means, law = l1_distance(states, game).mean(axis=1), mean_l1_law({10: 50}, game)
    low, high = law.interval()
    assert ((means < low) | (means > high)).mean() == pytest.approx(0.05, abs=0.006)
    assert 2 * law.slack < 0.02 * np.sqrt(law.variance)


def test_a_pure_equilibrium_does_not_vary():
    table = nash_table([(8, 100)], DILEMMA).set_index("metric")
    assert table[["mean", "variance", "low", "high"]].to_numpy().tolist() == [[0] * 4, [0] * 4, [1, 0, 1, 1]]
    law = mean_l1_law({8: 100}, DILEMMA)
    assert (law.interval(), law.p_value(0), law.p_value(0.01)) == ((0, 0), pytest.approx(1), 0)


def test_angles_are_about_the_equilibrium():
    assert turning_angle(np.array([3, 1, 4]), np.array([1, 3, 4]), LOPSIDED) == 0
    assert turning_angle(np.array([4, 1, 3]), np.array([1, 4, 3]), LOPSIDED) == pytest.approx(2 * np.pi / 3)


def test_refusals():
    with pytest.raises(ValueError, match="Pass their game"):
        l1_distance(count_choices(np.arange(4), 4))
    with pytest.raises(Unsupported, match="too many states"):
        nash_law(100, "l2", EIGHT)
