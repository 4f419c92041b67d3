"""The one look that all figures share."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine

from rpslab.basis import SIMULATED_MARK
from rpslab.game import MOVES, Game
from rpslab.treatments import treatment_name

Arguments = ParamSpec("Arguments")

WIDTH = 6.5  # inches: the text width of the PDF, so that type prints at its stated size
MAX_HEIGHT = 8.0  # leaves room for a caption on the page
# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
#: By an action's position in its game. Okabe and Ito's yellow is too faint for a line, so the last is Tol's olive.
ACTION_COLOURS = (INK, ORANGE, SKY, GREEN, PURPLE, BLUE, VERMILION, "#999933")
MOVE_COLOURS = dict(zip(MOVES, ("#AAAAAA", SKY, PURPLE), strict=True))
PAPER_A_COLOURS = {1.1: VERMILION, 2.0: BLUE, 4.0: GREEN}
# For labels in Chinese, Japanese or Korean, which matplotlib's own font lacks.
CJK_FONTS = {"Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"}

SETTINGS: dict[Any, Any] = {
    # Starting from matplotlib's own defaults keeps a user's matplotlibrc out.
    **{
        name: mpl.rcParamsDefault[name]
        for name in mpl.rcParamsDefault
        if name not in ("backend", "interactive")
    },
    "font.family": ["DejaVu Sans", *sorted(CJK_FONTS.intersection(fontManager.get_font_names()))],
    "font.size": 8,
    "text.hinting": "none",  # letters are then as wide in the PNG as in the PDF, and quicker to draw
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # otherwise every drawing measures the ticks again, in search of a height
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "pdf.fonttype": 42,
}
MARK: dict[str, Any] = {"gid": "simulated", "ha": "right", "size": 7, "color": "#555555"}


class SteadyLayout(ConstrainedLayoutEngine):
    """Constrained layout that gives the same positions every time.

    Its solver, kiwisolver, orders variables by their addresses in memory, so the last bit of a position varies
    from run to run. Whatever then sits exactly between two pixels, as the middle of a figure can, jumps by one.
    """

    GRID = 2.0**-30  # of the figure's size: far below a pixel, and far above the solver's rounding error

    def execute(self, fig: Figure) -> None:
        super().execute(fig)
        for axes in fig.axes:
            if axes.get_in_layout():
                solved = np.array(axes.get_position(original=True).bounds)
                axes.set_position(tuple(np.round(solved / self.GRID) * self.GRID))
                axes.set_in_layout(True)  # setting a position takes it out


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the shared style without changing the caller's matplotlib settings."""

    @wraps(draw)
    def drawing(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(SETTINGS):
            return draw(*args, **kwargs)

    return drawing


def panels(
    rows: int = 1, columns: int = 1, *, height: float, width: float = WIDTH, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) array of axes."""
    figure = Figure(figsize=(width, min(height, MAX_HEIGHT)), layout=SteadyLayout())
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def a_colours(values: Iterable[float]) -> dict[float, Any]:
    """One colour for each win payoff in a study. The paper's three always keep theirs."""
    others = sorted(set(values) - set(PAPER_A_COLOURS))
    spare: list[Any] = [PURPLE, ORANGE, SKY]
    if len(others) > len(spare):
        spare = [mpl.colormaps["cividis"](0.9 * rank / len(others)) for rank in range(len(others))]
    return PAPER_A_COLOURS | dict(zip(others, spare, strict=False))


def game_label(a: float, game: str = "") -> str:
    """What tells a treatment's game from the study's others: its name, or "a = 2"."""
    return treatment_name("", a, game)


def game_labels(table: pd.DataFrame) -> pd.Series:
    """The `game_label` of each row of a table with `a`, and perhaps `game`."""
    return table["game"] if "game" in table else table["a"].map(game_label)


def game_colours(table: pd.DataFrame) -> dict[str, Any]:
    """A colour for each of a table's `game_labels`. A game that is known by its `a` has that value's colour."""
    wins = dict(zip(game_labels(table), table["a"], strict=True))
    by_a = {label: a for label, a in wins.items() if label == game_label(a)}
    of_a = a_colours(by_a.values())
    colours = {label: of_a[a] for label, a in by_a.items()}
    named = sorted(set(wins) - set(by_a))
    spare: list[Any] = [colour for colour in PALETTE if colour not in colours.values()]
    if len(named) > len(spare):
        spare = [mpl.colormaps["plasma"](0.9 * rank / len(named)) for rank in range(len(named))]
    return colours | dict(zip(named, spare, strict=False))


def treatment_colours(rows: pd.DataFrame) -> dict[str, Any]:
    """A `palette` for seaborn: each `treatment` of the rows in the colour of its game."""
    rows = rows.drop_duplicates("treatment")
    return dict(zip(rows["treatment"], map(game_colours(rows).get, game_labels(rows)), strict=True))


def games_of(table: pd.DataFrame, games: Mapping[str, Game] | None) -> dict[str, Game]:
    """The game of each of a table's `game_labels`, given its study's `games`. Pictures need no tie or loss."""
    if "game" in table and games is None:
        raise ValueError("This table names its games. Pass the study's `games` with it.")
    return dict(games or {game_label(a): Game.rps(a) for a in table["a"].unique()})


def treatment_label(feedback: str, a: float, game: str = "", width: int = 28, lines: int = 2) -> str:
    """A treatment's name, with the user's words in it made `plain`."""
    return treatment_name(plain(feedback, width, lines), a, plain(game, width, lines))


def plain(label: object, width: int = 28, lines: int = 2) -> str:
    """A user's label, wrapped to fit and safe from being read as mathematics or hidden from a legend."""
    wrapped = textwrap.wrap(str(label), width)
    text = "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def cut(label: str, letters: int) -> str:
    """At most so many letters, cut in the middle since labels often differ only at one end."""
    return label if len(label) <= letters else f"{label[: letters // 2 - 1]}…{label[-(letters // 2) :]}"


def shortened(label: str, letters: int) -> str:
    """A user's label, `cut` to one `plain` line."""
    return plain(cut(label, letters), letters, 1)


@styled
def mark_simulated(figure: Figure, text: str = SIMULATED_MARK) -> Figure:
    """Say inside the image, on a strip of its own, that it does not show people."""
    if not any(existing.get_gid() == "simulated" for existing in figure.texts):
        figure.text(0.995, 0.003, text, va="bottom", **MARK)
        strip = 0.14 / figure.get_figheight()
        layout = SteadyLayout(**layout_options(figure))
        layout.set(rect=(0, strip, 1, 1 - strip))
        figure.set_layout_engine(layout)
    return figure


def layout_options(figure: Figure) -> dict[str, Any]:
    engine = figure.get_layout_engine()
    return engine.get() if isinstance(engine, ConstrainedLayoutEngine) else {}
