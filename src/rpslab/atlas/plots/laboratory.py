"""The figure of the entry on cycle frequency."""

import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rpslab.plots.style import BLUE, GREY, INK, PALE, panels, styled


@styled
def cycle_frequency(turns: NDArray, logit: pd.DataFrame, measured: pd.Series) -> Figure:
    """`turns` is (group, step); `logit` has beta and frequency; `measured` has frequency, low and high."""
    figure, ((left, right),) = panels(1, 2, height=2.4)
    left.plot(turns.cumsum(axis=1).T, color=GREY, linewidth=0.5)
    left.plot(turns.mean(axis=0).cumsum(), color=BLUE, linewidth=2, label="Mean of the groups")
    left.set(xlabel="Period", ylabel="Turns so far")
    left.legend()
    right.axhspan(measured["low"], measured["high"], color=PALE, linewidth=0)
    right.axhline(measured["frequency"], color=BLUE, label="Measured")
    right.plot(logit["beta"], logit["frequency"], "--", color=INK, label="Logit chain")
    right.set(xlabel="Precision, β", ylabel="Turns a period")
    right.legend()
    return figure
