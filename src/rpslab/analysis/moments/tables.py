"""Fits by simulated moments as tidy tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.moments.fit import LEVEL, MomentFit
from rpslab.analysis.moments.summaries import MOMENTS


def fit_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """A row for each fit, best first. `behind` is the criterion above that of the label's best.

    `misfit` is over so many `numbers`, of which the model's `free` parameters can absorb as many. Only a model of
    one or two parameters has them here, with their intervals; `parameter_table` has every model's.
    """
    rows = []
    for fit in fits:
        estimate, region = fit.estimate, fit.estimate.region
        row: dict[str, object] = {"feedback": fit.sample.feedback, "model": fit.model}
        row |= {"criterion": estimate.criterion, "misfit": fit.misfit, "p": fit.p}
        row |= {"rejected": fit.rejected, "numbers": fit.sample.defined[fit.used].sum(), "shown": fit.shown}
        row["free"] = fit.free
        if not fit.used.all():
            row |= dict(zip(("held_out_misfit", "held_out_p"), estimate.test(~fit.used), strict=True))
            row["held_out_numbers"] = fit.sample.defined[~fit.used].sum()
        for place, (name, values) in zip(
            ("first", "second"), region.axes.items() if region else (), strict=False
        ):
            assert region
            low, high = region.interval(name)
            row |= {f"{place}_parameter": name, place: fit.parameters[name], f"{place}_low": low}
            row |= {f"{place}_high": high, f"{place}_open_below": low == values[0]}
            row |= {f"{place}_open_above": high == values[-1]}
        rows.append(row)
    table = pd.DataFrame(rows).sort_values(["feedback", "criterion"], ignore_index=True)
    table.insert(3, "behind", table["criterion"] - table.groupby("feedback")["criterion"].transform("min"))
    return table


def parameter_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """Each fit's `estimate` of each `parameter`, with its `meaning`. Shares have a row each."""
    rows = []
    for fit in fits:
        for p in (p for p in fit.setting.parameters if p.name in fit.parameters):
            names = [f"{p.name} {label}" for label in getattr(p, "labels", ())] or [p.name]
            for name, value in zip(names, np.atleast_1d(fit.parameters[p.name]), strict=True):
                rows.append((fit.sample.feedback, fit.model, name, value, p.label))
    return pd.DataFrame(rows, columns=["feedback", "model", "parameter", "estimate", "meaning"])


def moment_table(fits: Iterable[MomentFit]) -> pd.DataFrame:
    """Each cell's moments as `observed` and `predicted`, with the range that holds 95% of simulated studies.

    `gap` is observed less predicted, in those studies' standard deviations `sd`.
    """
    return pd.concat([beside(fit, fit.estimate.simulated) for fit in fits], ignore_index=True)


def beside(fit: MomentFit, simulated: NDArray) -> pd.DataFrame:
    """`moment_table` for one fit, from these studies."""
    sample, mean, sd = fit.sample, simulated.mean(axis=0), simulated.std(axis=0, ddof=1)
    low, high = np.quantile(simulated, [LEVEL / 2, 1 - LEVEL / 2], axis=0, method="weibull")
    cells, moments = np.nonzero(sample.defined)
    labels = [{"feedback": sample.feedback, **cell.labels, "groups": n} for cell, n in sample.design.items()]
    columns = {"observed": sample.moments, "predicted": mean, "low": low, "high": high}
    columns |= {"gap": (sample.moments - mean) / np.where(sd > 1e-12, sd, np.nan), "sd": sd}
    table = pd.DataFrame(labels).iloc[cells].assign(model=fit.model, moment=np.array(MOMENTS)[moments])
    table = table.assign(**{name: values[sample.defined] for name, values in columns.items()})
    return table.assign(held_out=~fit.used[cells])
