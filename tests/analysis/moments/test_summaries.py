import numpy as np
import pytest

from rpslab.analysis.moments.summaries import group_sums, moments_of
from rpslab.analysis.regressions import ROWS, STATA_ROWS
from rpslab.game import MISSING, Game
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_choices, simulate_rosters
from tests.games import FIVE
from tests.row_fits import fit_rows


def moments(choices, game, as_printed=False):
    players = choices.shape[-1]
    return moments_of(
        group_sums(choices, game, players, as_printed), np.arange(len(choices))[None], game, players
    )[0]


def estimates(choices, game, rows=ROWS):
    return np.hstack([fit.estimate for fit in fit_rows(choices, game, rows).values()])


@pytest.mark.parametrize(
    ("game", "players"),
    [(Game.rps(1.1), 12), (Game.rps(4), 5), (Game.rps(2), 60), (Game.rps(3).reordered([0, 2, 1]), 9)],
)
@pytest.mark.parametrize("as_printed", [False, True])
def test_coefficients_are_those_of_the_tables(game, players, as_printed):
    choices = simulate_choices(Setting("rlf2-exp", game, players, 61), 5)
    rows = [*STATA_ROWS, *ROWS[2:]] if as_printed else ROWS
    assert moments(choices, game, as_printed)[3:] == pytest.approx(estimates(choices, game, rows), abs=5e-5)


def test_absentees_and_gaps_are_left_out_as_in_the_tables():
    game, choices = Game.rps(2), simulate_choices(Setting("rlf2-exp"), 4)
    choices[np.random.default_rng(0).random(choices.shape) < 0.2] = MISSING
    choices[:, 40], choices[0, 70, 1:] = MISSING, MISSING
    assert moments(choices, game)[3:] == pytest.approx(estimates(choices, game), abs=5e-5)


def test_distances_their_spread_and_their_change():
    choices = simulate_choices(Setting("rlf2-exp", 1.1, 12, 61), 5)
    distances = sum(np.abs((choices == action).sum(axis=-1) - 4) for action in range(3)) / 2
    plain = (
        distances.mean(),
        distances.mean(axis=1).std(ddof=1),
        distances[:, 30:].mean() - distances[:, :30].mean(),
    )
    assert moments(choices, Game.rps(1.1))[:3] == pytest.approx(plain)


def test_a_group_that_never_moves_has_finite_moments():
    assert moments(np.zeros((2, 10, 6), np.int8), Game.rps(2)) == pytest.approx(
        [4, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0]
    )


@pytest.mark.slow_except("setting0")
@pytest.mark.parametrize(
    "setting",
    [
        Setting("rlf1-exp", Game.rps(3).reordered([0, 2, 1]), 70, 9),
        Setting("rlf2-exp", FIVE, 5, 7),
        Setting("ewa", players=3, rounds=5, matching="computer", bot="ewa"),
    ],
)
def test_each_variants_rosters_list_the_players_of_each_action(setting):
    first, second, *_ = setting.values
    variants = [{first: 0.5}, {}, {first: 0.001, second: 0.3}]
    for rosters, variant in zip(simulate_rosters(setting, 40, 3, variants), variants, strict=True):
        bits = rosters.transpose(0, 4, 1, 3, 2)[..., None] >> np.arange(32) & 1
        listed = bits.reshape(64, setting.rounds, setting.game.size, -1)[:40, ..., : setting.players]
        choices = simulate_choices(setting.replace(**variant), 40, 3)
        assert np.array_equal(listed, choices[:, :, None] == np.arange(setting.game.size)[:, None])
