"""A group's last states, one by one on the simplex or, where a game has none, as each action's share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rpslab.analysis.population.dynamics import Trajectory
from rpslab.analysis.population.occupancy import action_columns
from rpslab.plots.actions import action_keys, add_keys, draw_actions
from rpslab.plots.numbers import STATED
from rpslab.plots.simplex import CORNERS, corner_order, project
from rpslab.plots.style import GREY, INK, game_colours, panels, plain, shortened, styled, treatment_label

LATE_PERIODS = 10
#: From one triangle of a strip to the next, in sides.
SPACING = 1.08


@styled
def late_paths(groups: Sequence[Trajectory], labels: pd.DataFrame) -> Figure:
    """Each group's last ten periods, in the colour that its game has among the study's `labels`."""
    heights = [1 if group.game.size == 3 else 1.5 for group in groups]
    figure, axes = panels(len(groups), height=0.15 + sum(heights), height_ratios=heights)
    colours = game_colours(labels)
    for panel, group in zip(axes.flat, groups, strict=True):
        if group.game.size == 3:
            _draw_strip(panel, group, GREY if group.is_nash else colours[group.treatment[1]])
        else:
            _draw_shares(panel, group, max(_reach(each) for each in groups if each.game == group.game))
        panel.set_title(
            trajectory_title(group).replace("\nsession", ", session").replace("\n", " "),
            loc="left",
            y=1,
            pad=2,
        )
    add_keys(figure, action_keys((group.game_name, group.game) for group in groups if group.game.size != 3))
    STATED[figure] = pd.concat(map(_numbers, groups), ignore_index=True)
    return figure


def _numbers(group: Trajectory) -> pd.DataFrame:
    counts = pd.DataFrame(group.states, columns=action_columns(group.game, "count"))
    where = {
        "players": "Nash" if group.is_nash else "the study's",
        "session": group.name,
        "period": counts.index + 1,
    }
    return counts.assign(**where, l1=group.distances)[[*where, *counts, "l1"]].tail(LATE_PERIODS)


def trajectory_title(group: Trajectory) -> str:
    if group.is_nash:
        return (
            "Nash players" + f", {shortened(group.game_name, 13)}" * bool(group.game_name) + "\n(simulated)"
        )
    name = treatment_label(group.feedback, group.game.a, group.game_name, 19)
    if group.game_name and len(name) > 26:
        name = "\n".join(plain(part, 26, 1) for part in group.treatment if part)
    return f"{name}\nsession {plain(group.name, 22, 1)}"


def _late_shares(group: Trajectory) -> NDArray:
    players = group.states[-LATE_PERIODS:].sum(axis=-1, keepdims=True)
    return group.states[-LATE_PERIODS:] / np.where(players > 0, players, np.nan)


def _reach(group: Trajectory) -> float:
    return max(np.nanmax(_late_shares(group)), group.game.equilibrium.max())


def _draw_shares(axes: Axes, group: Trajectory, top: float) -> None:
    periods = np.arange(len(group.states))[-LATE_PERIODS:] + 1
    draw_actions(axes, periods, _late_shares(group), group.game, 1, marker="o", markersize=2.5, linewidth=1)
    axes.set(xlabel="period", ylabel="share of players", ylim=(-0.04 * top, 1.06 * top))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))


def _draw_strip(axes: Axes, group: Trajectory, colour: str) -> None:
    """A small triangle for each period, with the step that led to it. One in which nobody chose stays empty."""
    game, played = group.game, group.states.sum(axis=-1) > 0
    x, y = project(np.where(played[:, None], group.states, np.nan), game)
    centre_x, centre_y = project(game.equilibrium, game)
    periods = np.arange(len(x))[-LATE_PERIODS:]
    lefts, steps = SPACING * np.arange(len(periods)), [np.maximum(periods - 1, 0), periods]
    triangles = CORNERS + np.multiply.outer(lefts, [[1, 0]])
    axes.add_collection(
        PolyCollection(list(triangles), facecolor="none", edgecolor=GREY, linewidth=0.5, zorder=1)
    )
    axes.plot(lefts + centre_x, 0 * lefts + centre_y, "+", color=INK, mew=0.5, markersize=3.5, zorder=4)
    axes.add_collection(
        LineCollection(list(np.array([lefts + x[steps], y[steps]]).T), color=colour, linewidth=1)
    )
    axes.plot(lefts + x[periods], y[periods], "o", color=colour, markersize=4)
    shown = played[periods]
    for left, distance in zip(lefts[shown], group.distances[periods][shown], strict=True):
        axes.text(left + 0.5, -0.07, f"{distance:.2g}", ha="center", va="top", size=7)
    first, second, third = (
        "RPS"[k] if game.is_usual else shortened(game.actions[k], 8) for k in corner_order(game)
    )
    for name, x_at, y_at, align in (
        (first, 0.12, -0.07, "right"),
        (second, 0.88, -0.07, "left"),
        (third, 0.42, 0.88, "right"),
    ):
        axes.text(x_at, y_at, name, ha=align, va="top", size=6, color=GREY)
    axes.set(aspect="equal", xlim=(-0.1, SPACING * LATE_PERIODS - 0.05), ylim=(-0.3, 0.92))
    axes.set_axis_off()
