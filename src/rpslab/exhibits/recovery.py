"""The fitting, tried on simulated studies whose model and parameters are known."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from rpslab.analysis.fitting.recovery import Recovery, coverage
from rpslab.report.exhibit import Parts, Picture, Table, Text, exhibit
from rpslab.words import counted, series

NOMINAL, LEAST = 0.95, 0.9


@exhibit
def fit_recovery(recovery: Recovery) -> Parts:
    rows = recovery.by_truth()
    yield Table(rows, "theory")
    yield Table(recovery.estimates, "theory", name="fit_recovery_estimates")
    studies, picked, contender = rows[["studies", "picked", "contender"]].sum()
    yield Text(
        f"In simulated studies of {counted(len(rows), 'known model')} ({series(rows['truth'], most=6)}), fitting ranks "
        f"the true one first in {picked} of {studies}, and wrongly rules it out in {studies - contender or 'none'}.",
        finding="result",
    )
    if missed := [f"{row.truth} (by {row.instead})" for row in rows.itertuples() if row.instead]:
        yield Text(
            f"The true model was overtaken for {series(missed)}. A model that can mimic the true one pays little for "
            "its extra parameters and can win by luck, so prefer the simplest that is not clearly behind."
        )


@exhibit
def fit_coverage(estimates: pd.DataFrame) -> Parts:
    """`estimates` are those of `repeated_estimates`."""
    rows, given = coverage(estimates), estimates.dropna(subset="lower")
    yield Table(
        rows,
        "theory",
        "How many 95% intervals each model gave, over all its parameters, and the share that hold the true value."
        + " A blank is a design that it cannot play." * (rows["design"].nunique() > 1)
        + " `tables/fit_coverage.csv` has each parameter.",
        shown=lambda _: _by_model(given),
    )
    short = rows[rows["coverage_upper"] < LEAST]
    named = [f"{row.truth}'s {row.parameter} ({row.design})" for row in short.itertuples()]
    withheld = len(estimates) - len(given)
    yield Text(
        f"Of {len(given):,} intervals, {given['covered'].mean():.1%} hold the true value, with a standard error of "
        f"{100 * _pooled_error(given):.1f} percentage points.",
        f"Another {withheld:,} were withheld." if withheld else "None was withheld.",
        f"Each parameter was tried in {counted(rows['studies'].max(), 'study', 'studies')}"
        f"{' of each design' * (rows['design'].nunique() > 1)}, and {len(short) or 'none'} of these {len(rows)} trials "
        f"{'falls' if len(short) < 2 else 'fall'} below {LEAST:.0%} by more than chance allows"
        f"{': ' + series(named) if named else ''}.",
        f"Holding the truth is easy for a wide interval: {1 - given['identified'].mean():.0%} were too wide to "
        "identify their parameter, and a fit marks those.",
    )


@exhibit
def fit_coverage_parameters(estimates: pd.DataFrame) -> Parts:
    from rpslab.plots.recovery import coverage_figure

    rows = coverage(estimates.drop(columns="design")).query("intervals > 0")
    rows = rows[["truth", "parameter", "intervals", "coverage"]].assign(
        by_chance=binom.ppf(0.01, rows["intervals"], NOMINAL) / rows["intervals"]
    )
    caption = (
        "How often each parameter's interval holds its true value, in all its studies. A dot is a parameter, and the "
        "lines mark 95% and 90%. With this many studies, a true 95% stays in the shaded range 99 times in 100."
    )
    yield Picture(coverage_figure(rows), "theory", caption, numbers=rows, simulated=True)


def _pooled_error(given: pd.DataFrame) -> float:
    """A study's intervals are not independent, so the error comes from whole studies."""
    surplus = given["covered"] - given["covered"].mean()
    by_study = surplus.groupby([given[name] for name in ("design", "truth", "study")]).sum()
    return float(by_study.std() * np.sqrt(len(by_study)) / len(given))


def _by_model(given: pd.DataFrame) -> pd.DataFrame:
    cells = given.groupby(["truth", "design"], sort=False)["covered"]
    written = cells.mean().map("{:.0%}".format) + cells.size().map(" of {:,}".format)
    table = written.unstack(fill_value="")[given["design"].unique()]
    table = table.rename(columns=lambda design: f"{design.capitalize()} design")
    table.insert(0, "Parameters", given.groupby("truth")["parameter"].nunique())
    return table.rename_axis(index="Model", columns=None).reset_index()
