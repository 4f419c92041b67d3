"""Figures of the entries that are pair reactions on a graph."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rpslab.atlas.plots.intervals import draw_curves
from rpslab.plots.style import BLUE, GREEN, INK, ORANGE, PURPLE, SKY, VERMILION, panels, styled

SPECIES_COLOURS = (INK, ORANGE, SKY, GREEN, PURPLE)


def _draw_lattice(axes: Axes, sites: NDArray, species: int, title: str) -> None:
    """The state after the last species is empty, and white."""
    side = round(np.sqrt(sites.size))
    colours = ListedColormap([*SPECIES_COLOURS[:species], "white"])
    axes.imshow(sites.reshape(side, side), colours, vmin=-0.5, vmax=species + 0.5, interpolation="none")
    axes.set_title(title)
    axes.set_axis_off()


@styled
def bacteria_on_networks(
    sites: NDArray, strains: Sequence[str], mixed: NDArray, times: NDArray, coexistence: pd.DataFrame
) -> Figure:
    figure, ((picture, history, curve),) = panels(1, 3, height=2.3)
    _draw_lattice(picture, sites, len(strains), "Lattice")
    history.set_prop_cycle(color=SPECIES_COLOURS)
    history.plot(times, mixed[:, : len(strains)], label=strains)
    history.set(title="Random regular graph", xlabel="Time", ylabel="Share of sites", ylim=(0, 1.05))
    history.legend(fontsize=7, loc="upper left", labelspacing=0.2)
    draw_curves(curve, coexistence, "rewired")
    curve.set_xscale("symlog", linthresh=0.01, linscale=0.5)
    curve.set_xticks([0, 0.01, 0.1, 1], ["0", "0.01", "0.1", "1"])
    curve.set(xlabel="Share of links rewired", ylabel="Runs keeping all three")
    return figure


@styled
def synchrony(times: NDArray, histories: dict[str, NDArray], title: str, table: pd.DataFrame) -> Figure:
    figure, ((left, right),) = panels(1, 2, height=2.4)
    for phase, shares in histories.items():
        left.plot(times, shares, linewidth=0.8, label=phase)
    left.legend(fontsize=7, loc="lower left")
    left.set(title=title, xlabel="Time", ylabel="Share of species A")
    draw_curves(right, table, "rewired", "phase")
    right.set(xlabel="Share of links rewired, Q", ylabel="Runs that oscillate globally")
    return figure


@styled
def mobility(pictures: dict[str, NDArray], species: int, coexistence: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, len(pictures) + 1, height=2.3, width_ratios=[1] * len(pictures) + [1.4])
    for panel, (title, sites) in zip(axes, pictures.items(), strict=False):
        _draw_lattice(panel, sites, species, title)
    draw_curves(axes[-1], coexistence, "mobility", "model")
    axes[-1].legend(
        fontsize=7, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), columnspacing=0.8, handlelength=1.2
    )
    axes[-1].set(xscale="log", xlabel="Mobility, M", ylabel="Runs keeping all species")
    return figure


@styled
def stochastic_patterns(
    frequencies: NDArray, wavenumbers: NDArray, simulated: NDArray, predicted: NDArray
) -> Figure:
    """Both spectra are (wave, frequency), the uniform wave first."""
    figure, (axes,) = panels(1, 3, height=2.3)
    scale = LogNorm(predicted.min(), predicted.max())
    for panel, title, power in zip(axes, ("Simulated", "Linear noise"), (simulated, predicted), strict=False):
        mesh = panel.pcolormesh(frequencies, wavenumbers, power, norm=scale, rasterized=True)
        panel.set(title=title, xlabel="Angular frequency")
    axes[0].set_ylabel("Wavenumber")
    figure.colorbar(mesh, ax=axes[1])
    axes[2].plot(frequencies, simulated[0], ".", color=BLUE, label="Simulated")
    axes[2].plot(frequencies, predicted[0], color=VERMILION, label="Linear noise")
    axes[2].set(
        title="Wavenumber 0", ylabel="Power", xlabel="Angular frequency", ylim=(0, 1.4 * predicted.max())
    )
    axes[2].legend(fontsize=7, labelspacing=0.2)
    return figure
