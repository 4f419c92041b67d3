import numpy as np
import pytest

from rpslab import Game, phase_portrait
from rpslab.plots.saving import figure_files
from rpslab.plots.simplex import project
from tests.games import DILEMMA, LOPSIDED, SAFE
from tests.outputs import pdf_text


def marked(figure, kind):
    (line,) = (line for line in figure.axes[0].lines if line.get_label() == kind)
    return line.get_xydata()


def test_rest_points_are_marked_where_they_are():
    assert marked(phase_portrait(LOPSIDED), "unstable")[0] == pytest.approx(np.array(project([1, 1, 2])))
    assert marked(phase_portrait(DILEMMA), "stable").tolist() == [[0, 0]]


def test_a_larger_game_shows_its_equilibrium_as_a_bar():
    bars = phase_portrait(SAFE).axes[-1].patches
    assert [bar.get_width() for bar in bars] == pytest.approx([1 / 6, 1 / 6, 1 / 6, 1 / 2])


@pytest.mark.slow_except("options0-3", "options1-2")
@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("options", [{}, {"dynamic": "logit", "precision": 5}])
def test_a_game_of_ties_with_awkward_names_is_drawn(size, options):
    game = Game(np.zeros((size, size)), [f"$\\no{k}$" for k in range(size)], name="$\\no$")
    words = pdf_text(figure_files("x", phase_portrait(game, **options))["figures/x.pdf"])
    assert game.name in words
    # A line needs the name of only one of its two actions.
    assert all(action in words for action in game.actions[: 1 if size == 2 else size])
