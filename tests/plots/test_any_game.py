import numpy as np
import pytest
from matplotlib.text import Text

import rpslab
from rpslab.game import Game
from rpslab.plots.simplex import CORNERS
from tests.designs import AWKWARD, nash_play, study_in
from tests.games import DILEMMA, LOPSIDED, SAFE

NAMES = ["2", "4a", "s2", "s3", "s4", "s5", "s6", "3", "4b", "s7"]
ODD = Game(SAFE.payoffs, ["a", "_share", "$^$", AWKWARD], name="$^$ " + AWKWARD)


def played(*games):
    random = np.random.default_rng(0)
    choices = [random.integers(game.size, size=(30, 6)) for game in games for _ in range(2)]
    return study_in(choices, np.repeat(games, 2), "full")


@pytest.mark.slow_except("2", "4a", "s5")
@pytest.mark.parametrize("name", NAMES)
def test_games_of_different_sizes_share_a_figure_and_names_stay_text(name):
    figure = rpslab.figure(played(ODD, DILEMMA, LOPSIDED), f"figure_{name}")
    figure.draw_without_rendering()
    words = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "lopsided" in words
    assert r"\$^\$" in words
    assert "nan" not in words


@pytest.mark.slow_except("2", "s6")
@pytest.mark.parametrize("name", ["2", "s3", "s6", "3"])
def test_the_triangle_runs_counterclockwise_and_marks_the_equilibrium(name):
    game = Game(LOPSIDED.reordered([0, 2, 1]).payoffs, ["stone", "shears", "sheet"])
    axes = rpslab.figure(played(game), f"figure_{name}").axes[0]
    assert [text.get_text() for text in axes.texts if text.get_text().isalpha()] == [
        "stone",
        "sheet",
        "shears",
    ]
    cross, *_ = [line for line in axes.lines if line.get_marker() in ("+", "P")]
    assert cross.get_xydata()[0] == pytest.approx([0.25, 0.25, 0.5] @ CORNERS)


def test_every_action_has_a_curve_and_a_line_at_its_count_in_the_equilibrium():
    study = study_in(nash_play(np.random.default_rng(0), SAFE, (1, 30, 12)), SAFE)
    levels, _, curves = rpslab.figure(study, "figure_s4").axes[0].collections
    heights = np.array([line[0, 1] for line in levels.get_segments()])
    assert heights / heights.sum() == pytest.approx([1 / 6, 1 / 6, 1 / 6, 1 / 2])
    assert len(np.unique(curves.get_colors(), axis=0)) == 4


def test_beside_a_pure_equilibrium_each_bar_has_its_own_nash_mean():
    hawk_dove = Game([[0, 3], [1, 2]], name="hawks")
    axes = rpslab.figure(played(DILEMMA, hawk_dove), "figure_4a").axes[0]
    assert len(axes.patches) == 2
    # Six fair coins are 15/16 from three heads on average.
    assert [line[0, 1] for line in axes.collections[-1].get_segments()] == pytest.approx([0, 15 / 16])
