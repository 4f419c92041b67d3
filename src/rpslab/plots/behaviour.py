"""A study's own play beside that of fitted models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rpslab.analysis.fitting.behaviour import EVERYONE
from rpslab.plots.style import INK, PALETTE, WIDTH, SteadyLayout, plain, shortened, styled

MOST_TREATMENTS = 8
#: Each measure that has a panel of its own: its axis's label, and its multiple there.
AXES = {
    "stay": ("Stay, %", 100),
    "distance": ("L1 distance", 1),
    "cycling": ("Turns per 100 periods", 100),
    "win": ("Periods won, %", 100),
}
VALUES = ["people", "simulated", "lower", "upper"]


@styled
def behaviour_figure(table: pd.DataFrame, responses: Mapping[str, str], who: str) -> Figure:
    """`behaviour`'s table. `responses` labels the measures of the first panel, and `who` the study's players."""
    colours = dict(zip(table["model"].unique(), PALETTE, strict=False))
    pooled, whole = table[table["treatment"] == EVERYONE], table[table["stretch"] == 0]
    names = list(whole["treatment"].unique())
    names = names if len(names) <= 1 + MOST_TREATMENTS else [EVERYONE]
    one_game = len({name.rpartition(", ")[2] for name in names[1:]}) == 1
    labels = {name: shortened((one_game and name.rpartition(", ")[0]) or name, 28) for name in names}
    figure = Figure(figsize=(WIDTH, max(2.6, 2.1 + 0.13 * len(names))), layout=SteadyLayout())
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[5, 6]).flat
    top, bottom = right.subfigures(2, squeeze=False, height_ratios=[1.45, 0.55 + 0.13 * len(names)]).flat

    axis = left.subplots()
    wrapped = {measure: plain(label) for measure, label in responses.items()}
    _rows(axis, pooled[pooled["stretch"] == 0], "measure", wrapped, colours, 100)
    axis.set_xlabel("% of choices")
    in_time = pooled[pooled["stretch"] > 0].groupby("measure")
    for axis, (measure, own) in zip(
        top.subplots(1, max(1, len(in_time)), squeeze=False)[0], in_time, strict=False
    ):
        label, times = AXES[str(measure)]
        for model, colour in colours.items():
            rows = own[own["model"] == model]
            axis.fill_between(
                rows["stretch"], times * rows["lower"], times * rows["upper"], color=colour, alpha=0.3, lw=0
            )
        axis.plot(rows["stretch"], times * rows["people"], "o-", color=INK, linewidth=0.8)
        axis.set(xlabel="Sixth of the session", ylabel=label, xticks=rows["stretch"])
    measures = [name for name in AXES if name != "stay" and name in set(whole["measure"])] or ["stay"]
    for axis, measure in zip(
        bottom.subplots(1, len(measures), squeeze=False, sharey=True)[0], measures, strict=True
    ):
        _rows(axis, whole[whole["measure"] == measure], "treatment", labels, colours, AXES[measure][1])
        axis.set_xlabel(AXES[measure][0])
    handles = [Line2D([], [], color=INK, marker="o", linestyle="", label=who)]
    handles += [
        Line2D([], [], color=each, linewidth=3, label=shortened(name, 32)) for name, each in colours.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))
    return figure


def _rows(
    axis: Axes,
    table: pd.DataFrame,
    by: str,
    labels: Mapping[str, str],
    colours: Mapping[str, str],
    times: float,
) -> None:
    rows = np.arange(len(labels))
    for number, (model, colour) in enumerate(colours.items()):
        own = times * table[table["model"] == model].set_index(by).reindex(list(labels))[VALUES]
        # A lone range lies below the dot, which would hide a short one.
        shift = 0.36 * (number / (len(colours) - 1) - 0.5) if len(colours) > 1 else 0.25
        axis.hlines(rows + shift, own["lower"], own["upper"], color=colour, linewidth=2.2)
    axis.plot(own["people"], rows, "o", color=INK)
    axis.set_yticks(rows, list(labels.values()))
    axis.set_ylim(max(1, len(rows)) - 0.5, -0.5)
