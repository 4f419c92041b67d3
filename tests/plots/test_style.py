import random

import kiwisolver
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from rpslab.plots import style
from rpslab.plots.saving import figure_files
from rpslab.plots.simplex import draw_simplex
from tests.outputs import pdf_text


@style.styled
def triangles():
    """Laid out like Figure S6, whose middle column sits exactly between two pixels."""
    figure, axes = style.panels(2, 3, height=4.72)
    for panel in axes.flat:
        draw_simplex(panel)
        panel.set_title("A treatment", y=1)
    return style.mark_simulated(figure)


def positions(seed):
    """The layout when the solver's variables lie in memory in a random order."""
    variables = [kiwisolver.Variable() for _ in range(100)]
    random.Random(seed).shuffle(variables)
    figure = triangles()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kiwisolver, "Variable", lambda name: variables.pop())
        figure.get_layout_engine().execute(figure)
    return tuple(panel.get_position().bounds for panel in figure.axes)


@pytest.mark.slow
def test_the_layout_does_not_depend_on_addresses_in_memory():
    assert len({positions(seed) for seed in range(40)}) == 1


def test_a_users_matplotlibrc_changes_no_figure():
    usual = figure_files("x", triangles())
    with mpl.rc_context({"text.usetex": True, "savefig.bbox": "tight", "text.color": "red"}):
        assert figure_files("x", triangles()) == usual


@pytest.mark.parametrize("named", [1, 5, 12])
def test_games_differ_in_colour_and_one_known_by_its_win_payoff_keeps_that_colour(named):
    games = pd.DataFrame({"a": [2.0] + [np.nan] * named, "game": ["a = 2", *map(str, range(named))]})
    colours = style.game_colours(games)
    assert len(set(colours.values())) == named + 1
    assert colours["a = 2"] == style.a_colours([2.0])[2.0]
    assert style.game_colours(games[::-1]) == colours


def test_the_name_of_a_game_is_not_read_as_mathematics():
    figure, ((axes,),) = style.panels(height=1)
    axes.set_title(style.treatment_label("", np.nan, "$1 ^^ $2"))
    assert "$1 ^^ $2" in pdf_text(figure_files("x", figure)["figures/x.pdf"])
