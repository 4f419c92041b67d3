"""The six models over their parameters and over the win payoff: section 3.2 of the supplement."""

from collections.abc import Sequence

import pandas as pd

from rpslab.analysis.nash import nash_law
from rpslab.analysis.population import effect_of_a
from rpslab.exhibits.formats import decimals
from rpslab.papers.hoffman2015 import simulations
from rpslab.papers.hoffman2015.design import WIN_PAYOFFS
from rpslab.report.exhibit import Checks, Parts, Picture, Table, Text, exhibit
from rpslab.report.text import fill
from rpslab.words import out_of, series

#: Lines that are within this share of the Nash distance have merged.
NEGLIGIBLE = 0.01


def _nash(table: pd.DataFrame) -> float:
    return nash_law(int(table["players"].iloc[0])).mean


def _payoffs(table: pd.DataFrame) -> list[float]:
    return sorted(table["a"].unique())


def _precision(table: pd.DataFrame) -> str:
    return (
        f"A learning model's point is the mean of {table['runs'].max():,} runs, with standard errors up to "
        f"{table['se'].max():.2g}. Wright-Fisher's is its exact long run."
    )


@exhibit
def figure_s8(sweeps: pd.DataFrame) -> Parts:
    from rpslab.plots.model_figures import parameter_curves

    design = f"{sweeps['players'].iloc[0]} players and {sweeps['rounds'].iloc[0]} periods"
    caption = f"Mean L1 distance against each parameter of each model, for {design}. {_precision(sweeps)}"
    yield Picture(parameter_curves(sweeps, _nash(sweeps)), "theory", caption, number="S8", simulated=True)
    yield Table(sweeps, "theory")
    payoffs = _payoffs(sweeps)
    regions = effect_of_a.regions(sweeps, payoffs, NEGLIGIBLE * _nash(sweeps))
    total, steps = regions.sum(), series((f"{a:g}" for a in payoffs[1:]), last="and to")
    yield Text(
        f"At {total['ordered']} of these {total['points']} parameter values, distance falls from a = {payoffs[0]:g} "
        f"to {steps}. At {total['disordered']} it rises somewhere on the way, and the other "
        f"{total['points'] - total['ordered'] - total['disordered']} are too close to call. We count a difference "
        f"only if it exceeds {effect_of_a.STANDARD_ERRORS} times the sum of its two standard errors."
    )
    yield Table(regions.reset_index(), "theory", name="sweep_regions")


@exhibit
def reversals(retested: pd.DataFrame, payoffs: Sequence[float]) -> Parts:
    """`retested` is from `retest_reversals`."""
    from rpslab.plots.model_figures import PARAMETER_NAMES

    low, high = (f"a = {a:g}" for a in (min(payoffs), max(payoffs)))
    numbers = {"low": low, "high": high, "drop": "Drop", "margin": "Margin of error"}
    points = [f"{PARAMETER_NAMES[row.parameter]} = {row.value:g}" for row in retested.itertuples()]
    shown = {"Model": retested["model"], "Point": points}
    shown |= {label: retested[column].map(decimals(3)) for column, label in numbers.items()}
    caption = "Mean L1 distance at each model's point of least drop, on fresh runs. A negative drop beyond the margin"
    yield Table(retested, "theory", f"{caption} is a reversal.", shown=pd.DataFrame(shown))


@exhibit
def figure_s9(curves: pd.DataFrame, payoffs: Sequence[float]) -> Parts:
    from rpslab.plots.model_figures import payoff_curves

    caption = f"Mean L1 distance against the win payoff. {_precision(curves)}"
    yield Picture(
        payoff_curves(curves, payoffs, _nash(curves)), "theory", caption, number="S9", simulated=True
    )
    yield Table(curves, "theory")
    slopes, (low, *_, high) = effect_of_a.slopes(curves, sorted(payoffs)), sorted(payoffs)
    falls = slopes[slopes["sign"] > 0]
    sizes = f", by {falls['drop'].min():.2f} to {falls['drop'].max():.2f} players" if len(falls) else ""
    yield Text(
        f"From a = {low:g} to {high:g}, distance falls in {out_of(len(falls), len(slopes), 'model')}{sizes}.",
        f"It changes more slowly above a = {effect_of_a.middle(sorted(payoffs)):g} than below in "
        f"{out_of(slopes['slows'].sum(), len(slopes), 'model')}.",
    )


@exhibit
def claims(sweeps: pd.DataFrame, retested: pd.DataFrame, curves: pd.DataFrame) -> Parts:
    """Verdicts on what the supplement says of its Figure S8, which is about its own three win payoffs."""
    if _payoffs(sweeps) != list(WIN_PAYOFFS):
        yield Text("These are not the paper's win payoffs, so its claims about Figure S8 are not judged.")
        return
    negligible = NEGLIGIBLE * _nash(sweeps)
    regions = effect_of_a.regions(sweeps, WIN_PAYOFFS, negligible)
    checks = simulations.region_checks(regions, effect_of_a.in_order(curves, WIN_PAYOFFS, ["model"]))
    checks.append(simulations.reversal_check(retested, negligible))
    yield Checks(checks)
    causes = dict.fromkeys(check.cause for check in checks if check.cause)
    yield (
        Text(*causes)
        if causes
        else Text(fill("These sweeps bear out all that the supplement says of its own."))
    )
