"""A small time series for every session: Figures S4 and S5.

All cells of a page share one pair of axes, since matplotlib takes as long over one as over a page.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rpslab.analysis.population.dynamics import Trajectory
from rpslab.game import STRATEGIES
from rpslab.plots.actions import action_keys, add_keys, tied_dashes
from rpslab.plots.numbers import STATED
from rpslab.plots.style import ACTION_COLOURS, GREY, PALE, WIDTH, game_colours, panels, shortened, styled
from rpslab.treatments import treatment_name

GROUPS_A_PAGE = 48
#: The share of a cell that its curves take, across and up; the rest is its margin and title.
ACROSS, UP = 0.92, 0.64


class Level(NamedTuple):
    """A line across a cell, to judge its curves by."""

    height: float
    colour: str = PALE
    style: Any = "solid"
    width: float = 1


def pages(groups: int) -> list[slice]:
    """The groups on each page, evenly filled."""
    each = 6 * math.ceil(groups / math.ceil(groups / GROUPS_A_PAGE) / 6)
    return [slice(start, min(start + each, groups)) for start in range(0, groups, each)]


@styled
def count_grid(groups: Sequence[Trajectory], curves: Sequence[NDArray], page: slice) -> Figure:
    """The counts in the groups on `page`, with lines where the equilibrium would put them."""
    shown = groups[page]
    colours = [ACTION_COLOURS[: curve.shape[1]] for curve in curves[page]]
    levels = [_equilibrium_counts(group) for group in shown]
    top = max(_top(curves), math.ceil(max(level.height for own in levels for level in own)))
    figure, axes = _page(groups, page)
    _draw_grid(axes, shown, curves[page], colours, levels, top)
    axes.set_ylabel("players")
    STATED[figure] = _numbers(shown, curves[page], [group.game.actions for group in shown], "players")
    if shown[0].game_name:
        add_keys(figure, action_keys((group.game_name, group.game) for group in shown))
    else:
        keys = [Line2D([], [], color=colour) for colour in ACTION_COLOURS[:2]]
        figure.legend(keys, STRATEGIES[:2], loc="outside upper right", ncols=2)
    return figure


def _equilibrium_counts(group: Trajectory) -> list[Level]:
    players = group.states.sum(axis=-1).max()
    if not group.game_name:
        return [Level(players / 3)]
    lines = zip(group.game.equilibrium, ACTION_COLOURS, tied_dashes(group.game), strict=False)
    return [Level(players * share, colour, dashes, 0.6) for share, colour, dashes in lines]


@styled
def distance_grid(
    groups: Sequence[Trajectory],
    curves: Sequence[NDArray],
    nash_means: Sequence[float],
    page: slice,
) -> Figure:
    """L1 in the groups on `page`, with a line at each one's Nash mean."""
    played = {(group.game.a, group.treatment[1]) for group in groups if not group.is_nash}
    colours = game_colours(pd.DataFrame(played, columns=["a", "game"]))
    own = [[GREY if group.is_nash else colours[group.treatment[1]]] for group in groups[page]]
    figure, axes = _page(groups, page)
    _draw_grid(
        axes, groups[page], curves[page], own, [[Level(mean)] for mean in nash_means[page]], _top(curves)
    )
    axes.set_ylabel("L1 distance")
    STATED[figure] = _numbers(groups[page], curves[page], [["L1"]] * len(own), "distance")
    return figure


def _numbers(
    groups: Sequence[Trajectory], curves: Sequence[NDArray], names: Sequence[Sequence[str]], quantity: str
) -> pd.DataFrame:
    drawn = [
        (panel, _title(group, letters=1000).replace("\n", ", "), name, values)
        for panel, (group, curve, own) in enumerate(zip(groups, curves, names, strict=True), 1)
        for name, values in zip(own, curve.T, strict=False)
    ]
    lines = pd.DataFrame(drawn, columns=["panel", "title", "series", quantity])
    values = list(lines.pop(quantity))
    rows = lines.loc[lines.index.repeat(list(map(len, values)))]
    rows = rows.assign(period=rows.groupby(level=0).cumcount() + 1, **{quantity: np.concatenate(values)})
    return rows.reset_index(drop=True)


def _columns(groups: Sequence[Trajectory]) -> int:
    """A treatment to a row where that fits."""
    sizes = set(Counter(group.treatment for group in groups if not group.is_nash).values())
    if len(sizes) == 1 and 3 <= max(sizes) <= 6 and len(groups) <= 8 * max(sizes):
        return max(sizes)
    return min(len(groups), 3 if len(groups) <= 9 else 4 if len(groups) <= 24 else 6)


def _page(groups: Sequence[Trajectory], page: slice) -> tuple[Figure, Axes]:
    shown = groups[page]
    columns = _columns(shown)
    rows = math.ceil(len(shown) / columns)
    figure, axes = panels(
        height=0.7 + rows * (0.72 if rows > 2 else 2.0 - 0.3 * rows), width=WIDTH if columns > 1 else 4.0
    )
    if len(shown) < len(groups):
        axes[0, 0].set_title(f"Panels {page.start + 1} to {page.stop} of {len(groups):,}", loc="left")
    return figure, axes[0, 0]


def _top(curves: Sequence[NDArray]) -> int:
    return max(1, math.ceil(np.nanmax(np.concatenate(curves, axis=None))))


def _draw_grid(
    axes: Axes,
    groups: Sequence[Trajectory],
    curves: Sequence[NDArray],
    colours: Sequence[Sequence[Any]],
    levels: Sequence[Sequence[Level]],
    top: int,
) -> None:
    columns = _columns(groups)
    rows, periods = math.ceil(len(groups) / columns), max(map(len, curves))
    lines, frames, references = [], [], []
    for cell, (group, curve, own) in enumerate(zip(groups, curves, levels, strict=True)):
        left, bottom = cell % columns, -(cell // columns)
        x = left + ACROSS * np.arange(1, len(curve) + 1) / periods
        lines += [np.column_stack([x, bottom + UP * series / top]) for series in curve.T]
        frames.append([(left, bottom + UP), (left, bottom), (left + ACROSS, bottom)])
        references += [
            [(left + end, bottom + UP * level.height / top) for end in (0, ACROSS)] for level in own
        ]
        axes.text(
            left + ACROSS / 2,
            bottom + UP + 0.01,
            _title(group, 120 // columns),
            ha="center",
            va="bottom",
            size=6.2,
            linespacing=1,
        )
    _, shades, styles, widths = zip(*(level for own in levels for level in own), strict=True)
    axes.add_collection(LineCollection(references, colors=shades, linestyles=list(styles), linewidths=widths))
    axes.add_collection(LineCollection(frames, colors=GREY, linewidths=0.5))
    axes.add_collection(
        LineCollection(lines, colors=[colour for own in colours for colour in own], linewidths=0.7)
    )
    # None at a cell's start, where it would run into the last of the cell before.
    ticks = [
        tick for tick in MaxNLocator(2, integer=True).tick_values(0, periods) if 0 < tick <= periods
    ] or [periods]
    places = [column + ACROSS * tick / periods for column in range(columns) for tick in ticks]
    axes.set_xticks(places, [f"{tick:,.0f}" for tick in ticks] * columns)
    axes.set_yticks([-row + end for row in range(rows) for end in (0, UP)], ["0", f"{top}"] * rows)
    axes.set(xlim=(-0.003, columns - 1 + ACROSS + 0.01), ylim=(0.99 - rows, 1), xlabel="period")
    axes.tick_params(length=2, pad=1.5, color=GREY, labelsize=6)
    axes.spines[:].set_visible(False)


def _title(group: Trajectory, letters: int) -> str:
    room = letters // 2 - 1 if group.game_name and (group.feedback or group.is_nash) else letters - 8
    game = shortened(group.game_name, room)
    if group.is_nash:
        return f"Nash{f', {game}' if game else ' players'}\nsimulation {group.name}"
    name = treatment_name(shortened(group.feedback, room), group.game.a, game)
    return f"{name}\nsession {shortened(group.name, letters - 7)}"
