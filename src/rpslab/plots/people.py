"""Each person's own parameters."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rpslab.plots.style import INK, SKY, panels, plain, styled

MOST_COLUMNS = 6


@styled
def people_figure(people: pd.DataFrame, logged: Collection[str] = ()) -> Figure:
    """A panel for each parameter of one model, with people in order. Those `logged` have a log scale."""
    groups = list(people.groupby("parameter", sort=False))
    rows = -(-len(groups) // MOST_COLUMNS)
    figure, axes = panels(rows, -(-len(groups) // rows), height=0.2 + 1.25 * rows, sharey=True)
    for axis, (name, own) in zip(axes.flat, groups, strict=False):
        own = own.sort_values("estimate")
        heights = np.arange(len(own)) + 1
        axis.hlines(heights, own["lower"], own["upper"], colors=SKY, linewidth=min(1.5, 45 / len(own)))
        axis.plot(own["estimate"], heights, ".", color=INK, markersize=2)
        axis.set_xlabel(plain(name, 16))
        # Within a factor of ten a log scale may have no tick, and looks like a plain one anyway.
        if name in logged and np.divide(*axis.dataLim.intervalx[::-1]) >= 10:
            axis.set_xscale("log")
            axis.xaxis.set_major_formatter("{x:g}")
            axis.minorticks_off()
    for axis in axes.flat[len(groups) :]:
        axis.set_visible(False)
    for axis in axes[:, 0]:
        axis.set_ylabel("Players, in order")
    return figure
