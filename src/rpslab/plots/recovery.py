"""How often intervals hold known parameters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from rpslab.plots.style import BLUE, GREY, INK, PALE, panels, styled


@styled
def coverage_figure(rows: pd.DataFrame) -> Figure:
    """From `truth, coverage, by_chance` for each parameter: the least coverage that luck alone often gives."""
    models, names = pd.factorize(rows["truth"])
    within = (rows.groupby("truth").cumcount() + 0.5) / np.bincount(models)[models] - 0.5
    figure, ((axis,),) = panels(height=2.3)
    least = rows.groupby("truth", sort=False)["by_chance"].min()
    axis.bar(range(len(names)), 1 - least, 0.9, least, color=PALE, alpha=0.5, linewidth=0)
    axis.axhline(0.95, color=INK, linewidth=0.6)
    axis.axhline(0.9, color=GREY, linewidth=0.6, linestyle="--")
    axis.plot(models + 0.8 * within, rows["coverage"], "o", color=BLUE, markersize=2.2)
    slanted: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if len(names) > 6 else {}
    axis.set_xticks(range(len(names)), names, **slanted)
    axis.yaxis.set_major_locator(MultipleLocator(0.05))
    axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.set(xlim=(-0.6, len(names) - 0.4), ylabel="Intervals that hold")
    axis.use_sticky_edges = False
    return figure
