"""Figure 1 of Dyson et al. (2016): the three moves, and their shares after each item, outcome and move."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.ticker import PercentFormatter

from rpslab.game import MOVES
from rpslab.plots.simplex import CORNERS
from rpslab.plots.style import GREY, INK, MOVE_COLOURS, panels, plain, styled

PANELS = {
    "item": "b  After each item",
    "outcome": "c  After each outcome",
    "previous move": "d  After each move",
}


@styled
def draw_moves(shares: pd.DataFrame) -> Figure:
    """Panel c stays empty if the shares have no outcomes."""
    items = tuple(shares.loc[shares["factor"] == "item", "after"][::3])
    figure, axes = panels(1, 4, height=2.0, width_ratios=(0.85, 1, 1, 1.15))
    top = np.nanmax([0.5, *shares["high"].clip(upper=1), *shares["share"], *shares.get("nash", [])]) * 1.04
    orders = items, ("win", "tie", "loss"), MOVES
    for panel, (factor, title), levels in zip(axes[0, 1:], PANELS.items(), orders, strict=True):
        panel.set_title(title, loc="left")
        panel.set_ylim(0, top)
        panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        panel.tick_params(labelleft=factor == "item")
        _draw_shares(panel, shares[shares["factor"] == factor], levels)
    axes[0, 1].set_ylabel("share of next moves")
    _draw_cycle(axes[0, 0], items)
    handles = [Patch(color=colour, label=move) for move, colour in MOVE_COLOURS.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


def _draw_cycle(axes: Axes, items: tuple[str, ...]) -> None:
    for item, name in enumerate(items):
        axes.annotate(plain(name, 9), CORNERS[item], ha="center", va="center")
        for step in (1, 2):
            arrow = FancyArrowPatch(
                CORNERS[item],
                CORNERS[(item + step) % 3],
                connectionstyle="arc3,rad=0.2",
                arrowstyle="-|>",
                mutation_scale=8,
                shrinkA=15,
                shrinkB=15,
                color=MOVE_COLOURS[MOVES[step]],
                linewidth=1.3,
            )
            axes.add_patch(arrow)
    axes.set(xlim=(-0.2, 1.25), ylim=(-0.4, 1.25), aspect="equal", anchor="N")
    axes.set_title("a  The moves", loc="left")
    axes.set_axis_off()


def _draw_shares(axes: Axes, shares: pd.DataFrame, levels: tuple[str, ...]) -> None:
    if shares["share"].isna().all():
        reason = "no single opponent,\nso no outcome" if shares.empty else "no player\nmet every case"
        axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center", va="center", color=GREY)
        axes.set_axis_off()
        return
    x = shares["after"].map(levels.index) + 0.27 * (shares["move"].map(MOVES.index) - 1)
    axes.bar(x, shares["share"], 0.25, color=shares["move"].map(MOVE_COLOURS))
    axes.vlines(x, shares["low"], shares["high"], color=INK, linewidth=0.7)
    if "nash" in shares:
        axes.plot(x, shares["nash"], "D", mfc="white", mec=INK, mew=0.6, ms=2.8)
    else:
        axes.axhline(1 / 3, color=INK, linewidth=0.6, linestyle=":")
    axes.set_xticks(
        range(3), ["stay", "up", "down"] if levels == MOVES else [plain(level, 8) for level in levels]
    )
    axes.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
