"""Figures of the entries that are flows or maps."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rpslab.atlas.plots.intervals import draw_curves
from rpslab.plots.simplex import draw_simplex, project
from rpslab.plots.style import ACTION_COLOURS, BLUE, GREY, INK, panels, styled
from rpslab.words import counted


def _draw_orbits(axes: Axes, orbits: NDArray, dots: NDArray) -> None:
    axes.plot(*project(orbits), color=BLUE, linewidth=0.7)
    axes.plot(*project(dots), "o", color=INK)


@styled
def reinforcement(orbits: dict[str, NDArray], growth: pd.DataFrame) -> Figure:
    """`growth` has a column for each dynamic, and the loss over the win as its index."""
    figure, (axes,) = panels(1, 3, height=2.2)
    for panel, (title, orbit) in zip(axes, orbits.items(), strict=False):
        draw_simplex(panel)
        _draw_orbits(panel, orbit, orbit[0])
        panel.set_title(title)
    axes[2].axhline(0, color=GREY, linewidth=0.6)
    for name, style in zip(growth, ("--", "-"), strict=True):
        axes[2].plot(growth[name], style, label=name)
    axes[2].set(xlabel="Loss, for a win of 1", ylabel="Growth rate at the centre")
    axes[2].legend(fontsize=7, loc="upper left").set_in_layout(False)
    axes[2].margins(y=0.3)
    return figure


@styled
def repeated_dilemma(orbits: dict[tuple[str, str, str], NDArray], basins: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, len(orbits) + 1, height=2.2, width_ratios=[1] * len(orbits) + [1.35])
    for panel, (names, orbit) in zip(axes, orbits.items(), strict=False):
        draw_simplex(panel, names)
        _draw_orbits(panel, orbit, orbit[-1])
    draw_curves(axes[-1], basins, "precision", "ecology")
    axes[-1].set(xscale="log", xlabel="Precision", ylabel="Share of starts that WSLS wins")
    axes[-1].set_xticks(basins["precision"].unique(), basins["precision"].unique().astype(str))
    axes[-1].minorticks_off()
    return figure


@styled
def metacommunity(rates: pd.DataFrame, critical: float, rarest: pd.DataFrame) -> Figure:
    """`rates` is indexed by dispersal; `rarest` by time, with a column for each dispersal."""
    figure, ((left, right),) = panels(1, 2, height=2.4)
    for name, style in zip(rates, ("-", "--"), strict=True):
        left.plot(rates[name], style, label=name)
    left.axvline(critical, color=GREY, linewidth=0.7, linestyle=":")
    left.set(xlabel="Dispersal", ylabel="Rate")
    left.legend()
    for dispersal, shares in rarest.items():
        right.plot(np.log10(shares), linewidth=0.8, label=f"{dispersal:.3f}")
    right.set(xlabel="Time", ylabel="Rarest strategy's share, log$_{10}$")
    right.legend(title="Dispersal", fontsize=7, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


@styled
def lizard_cycles(orbits: dict[str, NDArray]) -> Figure:
    figure, (axes,) = panels(1, len(orbits), height=2.1)
    for panel, (title, orbit) in zip(axes, orbits.items(), strict=True):
        panel.set_prop_cycle(color=ACTION_COLOURS[:3])
        panel.plot(orbit, marker=".")
        panel.set(title=title, xlabel="Year")
    axes[0].set_ylabel("Share of each morph")
    return figure


@styled
def greenbeard_diversity(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, table["colours"].nunique(), height=2.3, sharey=True)
    for panel, (colours, rows) in zip(axes, table.groupby("colours"), strict=True):
        # Markers of falling size stay visible where the curves coincide.
        for (local, curve), marker, size in zip(rows.groupby("local"), "os^", (9, 5, 3.5), strict=False):
            panel.plot(
                curve["founders"], curve["strains"], marker=marker, markersize=size, label=f"{local:g}"
            )
        panel.set(title=counted(colours, "toxin"), xlabel="Founders of a patch")
    axes[0].set_ylabel("Effective number of strains")
    axes[0].legend(title="Local competition")
    return figure
