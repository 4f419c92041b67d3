"""Fitted models: how they rank, and what their players do."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rpslab.plots.style import BLUE, GREY, INK, PALE, panels, shortened, styled


@styled
def ranking_figure(ranking: pd.DataFrame) -> Figure:
    """Each model's held-out gain over Nash play, best first, with its completeness if it has one."""
    figure, ((axis,),) = panels(height=0.55 + 0.115 * len(ranking))
    rows, gains = np.arange(len(ranking)), 100 * ranking["gain"]
    bars = axis.barh(rows, gains, 0.7, color=np.where(ranking["clearly_behind"], PALE, BLUE))
    shares = [
        "" if pd.isna(share) else f"{share:z.0%}".replace("-", "−") for share in ranking["completeness"]
    ]
    axis.bar_label(bars, shares, padding=3, size=7)
    axis.axvline(0, color=INK, linewidth=0.6)
    names = [f"{shortened(row.model, 32)} ({row.parameters})" for row in ranking.itertuples()]
    axis.set_yticks(rows, names)
    axis.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Held-out gain over Nash play, per 100 choices")
    axis.margins(x=0.08)
    return figure


@styled
def habits_figure(followed: pd.DataFrame, habits: Mapping[str, str], tallies: Mapping[str, str]) -> Figure:
    """`habits_followed`, a panel for each tally. The mappings give the words for each name."""
    figure, (axes,) = panels(1, len(tallies), height=0.7 + 0.15 * len(habits), sharex=True, sharey=True)
    rows = np.arange(len(habits))
    for axis, (tally, title) in zip(axes, tallies.items(), strict=True):
        own = (
            100
            * followed[followed["tally"] == tally]
            .set_index("habit")
            .loc[list(habits), ["excess", "lower", "upper"]]
        )
        axis.axvline(0, color=GREY, linewidth=0.6)
        axis.hlines(rows, own["lower"], own["upper"], color=BLUE)
        axis.plot(own["excess"], rows, "o", color=BLUE)
        axis.set_title(title)
    axes[0].set_yticks(rows, list(habits.values()))
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.axes[len(figure.axes) // 2].set_xlabel("Percentage points more often")
    return figure
