"""Conditions side by side: means with their intervals, moves after each outcome, learning curves and times.

Tables come scaled for readers, with the columns `condition`, `mean`, `lower` and `upper`.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rpslab.game import MOVES
from rpslab.plots.style import (
    BLUE,
    GREY,
    INK,
    MOVE_COLOURS,
    PALETTE,
    WIDTH,
    a_colours,
    cut,
    panels,
    plain,
    styled,
)

MOST_OVERLAID, FACETS_IN_A_ROW, MOST_DOTS = 4, 4, 200


def _name(condition: str, width: int = 26) -> str:
    return plain(cut(condition.replace("_", " "), 2 * width - 6), width, 3)


def _intervals(axes: Axes, table: pd.DataFrame, order: list[str], hue: str | None = None) -> None:
    """A row for each of `order`, by position, so that two names that shorten alike stay apart."""
    kinds = list(table.groupby(hue, sort=False)) if hue else [("", table)]
    shifts = 0.45 * (np.arange(len(kinds)) - (len(kinds) - 1) / 2) / max(len(kinds) - 1, 1)
    for (label, own), shift, colour, marker in zip(
        kinds, shifts, PALETTE if hue else [INK], "osD", strict=False
    ):
        rows, colour = own["condition"].map(order.index) + shift, MOVE_COLOURS.get(str(label), colour)
        axes.hlines(rows, own["lower"], own["upper"], colour, linewidth=1.1)
        axes.plot(own["mean"], rows, marker, color=colour, markersize=3, label=label)
    axes.set_yticks(range(len(order)), [_name(each) for each in order])
    axes.set_ylim(len(order) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))


@styled
def condition_dots(
    means: pd.DataFrame, units: pd.DataFrame, titles: Mapping[str, str], order: list[str]
) -> Figure:
    """A panel for each measure in `titles`. `units` has single units' `value`s, and `means` that of `nash` play."""
    figure, grid = panels(1, len(titles), height=0.9 + 0.27 * max(len(order), 3), sharey=True)
    for axes, (measure, title) in zip(grid[0], titles.items(), strict=True):
        own, dots = (each[each["measure"] == measure] for each in (means, units))
        if 0 < len(dots) <= MOST_DOTS * len(order):
            rows = dots["condition"].map(order.index) + np.resize([0.2, 0.27, 0.34], len(dots))
            axes.scatter(dots["value"], rows, 7, BLUE, alpha=0.45, linewidth=0)
        rows = own["condition"].map(order.index)
        axes.vlines(own["nash"], rows - 0.5, rows + 0.5, GREY, "--", linewidth=0.7)
        _intervals(axes, own, order)
        axes.set_xlabel(title)
    return figure


@styled
def moves_by_outcome(shares: pd.DataFrame, order: list[str]) -> Figure:
    """A panel for each `outcome`, with each `move`'s percentage. With one condition the moves are bars."""
    outcomes, several = list(shares["outcome"].unique()), len(order) > 1
    figure, grid = panels(1, len(outcomes), height=1.1 + 0.36 * max(len(order), 3), sharey=True, sharex=True)
    for axes, outcome in zip(grid[0], outcomes, strict=True):
        own = shares[shares["outcome"] == outcome]
        if several:
            _intervals(axes, own, order, "move")
        else:
            rows = own["move"].map(MOVES.index)
            axes.barh(rows, own["mean"], color=own["move"].map(MOVE_COLOURS))
            axes.hlines(rows, own["lower"], own["upper"], INK, linewidth=1)
            axes.set(yticks=range(len(MOVES)), yticklabels=MOVES, ylim=(len(MOVES) - 0.5, -0.5))
        if own["nash"].notna().all():
            axes.axvline(own["nash"].iloc[0], color=GREY, linewidth=0.7, linestyle="--")
        axes.set(title=f"After a {outcome}", xlabel="% of moves")
    axes.set_xlim(
        np.clip(axes.get_xlim(), -3, 103)
    )  # with few sessions an interval can run past what is possible
    if several:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def times_by_outcome(times: pd.DataFrame, order: list[str]) -> Figure:
    """The mean time `after` each outcome."""
    figure, grid = panels(height=0.9 + 0.36 * max(len(order), 2), width=0.8 * WIDTH)
    _intervals(axes := grid[0, 0], times, order, "after")
    axes.set_xlabel("response time, ms")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), title="after")
    return figure


@styled
def curves(
    table: pd.DataFrame, titles: Mapping[str, str], order: list[str], wins: Sequence[float] = ()
) -> Figure:
    """Means against the `round`: a panel for each measure or, for many conditions, one for each of a single measure.

    Conditions that differ only in their `wins`, the values of `a`, have those values' colours.
    """
    colours = [a_colours(wins)[a] for a in wins] or list(PALETTE[: len(order)])
    if len(order) > MOST_OVERLAID:
        ((measure, title),), rows = titles.items(), math.ceil(len(order) / FACETS_IN_A_ROW)
        columns = math.ceil(len(order) / rows)
        figure, grid = panels(rows, columns, height=0.4 + 1.35 * rows, sharex=True, sharey=True)
        for axes, condition in zip(grid.flat, order, strict=False):
            _curve(axes, table[(table["condition"] == condition) & (table["measure"] == measure)], BLUE)
            axes.set_title(_name(condition, 24), size=7.5)
        for axes in grid.flat[len(order) :]:
            axes.remove()
        for axes in figure.axes[-columns:]:  # each has no panel below it
            axes.tick_params(labelbottom=True)
        figure.supylabel(title.replace("\n", " "), size=8)
        figure.supxlabel("period", size=8)
        return figure
    figure, grid = panels(1, len(titles), height=2.4, width=min(WIDTH, 1.5 + 2.2 * len(titles)))
    for axes, (measure, title) in zip(grid[0], titles.items(), strict=True):
        for condition, colour in zip(order, colours, strict=True):
            own = table[(table["condition"] == condition) & (table["measure"] == measure)]
            _curve(axes, own, colour)
        axes.set(xlabel="period", ylabel=title)
    if len(order) > 1:
        lines = [axes.plot([], [], color=colour)[0] for colour in colours]
        figure.legend(
            lines,
            [_name(each, 40) for each in order],
            loc="outside lower center",
            ncols=len(order) if max(map(len, order)) < 12 else 2,
        )
    return figure


def _curve(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    if len(rows):
        axes.fill_between(rows["round"], rows["lower"], rows["upper"], color=colour, alpha=0.15, linewidth=0)
        axes.plot(rows["round"], rows["mean"], "o-", color=colour, markersize=3.5, mec="white", mew=0.5)
        if rows["nash"].notna().all():
            axes.axhline(rows["nash"].iloc[0], color=GREY, linewidth=0.7, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
