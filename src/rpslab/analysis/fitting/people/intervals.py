"""From a posterior's draws to 95% intervals that also hold in repeated experiments.

Three things are done to the central 95% of the draws. It is widened to what the sessions' own differences call for,
since people who met are not independent. It reaches further on the side from which the prior has pulled it, since
that pull is a bias in repeated experiments. And an end near a bound is moved onto it, since no draw is ever exactly
at one, though the truth may be: people may not differ at all.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from rpslab.analysis.fitting.people.posterior import QUANTITIES, Posterior, settled
from rpslab.analysis.fitting.people.priors import log_prior_of_centre
from rpslab.models.parameters import Parameter
from rpslab.stats.chains import diagnose, normal_scores
from rpslab.stats.means import holm

Z = special.ndtri(0.975)
#: An end is near a bound within this part of the median's distance. A normal likelihood that just excludes the
#: bound, at 1.96 standard errors, has its end at 0.17.
NEAR = 0.2
#: A person whose chains give fewer effective draws gets an interval that takes in the population's.
LEAST_OWN_DRAWS = 50
#: So many evenly spaced steps are enough to tell.
DIAGNOSED_STEPS = 48
#: Pairing narrows an interval to no less than this part.
NARROWEST = 0.3
LEAST_SESSIONS = 3


class Units(NamedTuple):
    """For each place that was sampled: its session, its treatment and whose it is, all numbered from 0."""

    sessions: NDArray
    treatments: NDArray
    people: NDArray


def edges_of(posterior: Posterior, numbers: Sequence[Parameter]) -> list[NDArray]:
    """For each bound that the median person may be at, the draws (chain, step) that come nearest to it."""
    edges = []
    for number, draws in zip(numbers, posterior.figures[QUANTITIES.index("median"), :, 0], strict=True):
        low, median, high = np.quantile(draws, [0.025, 0.5, 0.975])
        lower, upper = _reaching(median, low, high, number.lower, number.upper)
        # If it is barely identified, neither bound is ruled out.
        vague = not number.log and 2 * (high - low) > number.upper - number.lower
        edges += [draws <= low] * int(vague or lower == number.lower)
        edges += [draws >= high] * int(vague or upper == number.upper)
    return edges


def population_table(posterior: Posterior, numbers: Sequence[Parameter], units: Units) -> pd.DataFrame:
    """A row for each of the model's numbers and each of `QUANTITIES`."""
    figures = posterior.figures[:, :, 0].swapaxes(0, 1)
    figures = figures.reshape(-1, *figures.shape[2:])
    ratios = np.array([each.log and quantity != "spread" for each in numbers for quantity in QUANTITIES])
    table = _summary(
        figures, posterior, units, units.sessions.max() + 1 >= LEAST_SESSIONS, ratios, undo_prior=True
    )
    table.insert(0, "parameter", np.repeat([each.name for each in numbers], len(QUANTITIES)))
    table.insert(1, "quantity", QUANTITIES * len(numbers))
    bounds = np.repeat([(each.lower, each.upper) for each in numbers], len(QUANTITIES), axis=0).T
    spreads = (table["quantity"] == "spread").to_numpy()
    least, most = np.where(spreads, [0 * bounds[0], np.ptp(bounds, axis=0) / 2], bounds)
    ends = _taking_in(
        figures, edges_of(posterior, numbers), table["lower"].to_numpy(), table["upper"].to_numpy()
    )
    lower, upper = _reaching(table["estimate"].to_numpy(), *ends, least, most)
    lower[spreads] *= [
        _clearly_differ(posterior.draws.deviations[:, np.flatnonzero(own)]) for own in posterior.moving
    ]
    table = table.assign(lower=lower, upper=upper).drop(columns="p")
    return table[table["effective_draws"].notna()].reset_index(drop=True)


def _clearly_differ(deviations: NDArray) -> bool:
    """Whether any of these (step, coordinate, chain) is clearly above 0.

    The spread of a share sums several. It is then never near 0 in any draw, even if each of them may be.
    """
    if not deviations.size:
        return False
    low, median = np.quantile(deviations, [0.025 / deviations.shape[1], 0.5], axis=(0, 2))
    return bool((low > NEAR * median).any())


def difference_table(
    posterior: Posterior, numbers: Sequence[Parameter], units: Units, names: Sequence[str]
) -> pd.DataFrame:
    """The first treatment's mean less the second's, or its median for a number on a log scale."""
    sessions = pd.Series(units.sessions).groupby(units.treatments).nunique().to_numpy()
    pairs, tables = np.transpose(list(combinations(range(len(names)), 2))), []
    for k, number in enumerate(numbers):
        quantity = "median" if number.log else "mean"
        figures = posterior.figures[QUANTITIES.index(quantity), k]
        table = _summary(figures[pairs[0]] - figures[pairs[1]], posterior, units, respect_sessions=True)
        table.loc[sessions[pairs].min(axis=0) < 2, ["lower", "upper", "p"]] = np.nan
        widest = number.upper - number.lower
        table[["lower", "upper"]] = table[["lower", "upper"]].clip(-widest, widest)
        labels = {
            "parameter": number.name,
            "quantity": quantity,
            "first": np.take(names, pairs[0]),
            "second": np.take(names, pairs[1]),
        }
        tables.append(pd.concat([pd.DataFrame(labels), table], axis=1))
    table = pd.concat(tables, ignore_index=True).rename(columns={"estimate": "difference"})
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return table


def own_intervals(
    draws: NDArray, number: Parameter, population: pd.DataFrame, edges: Sequence[NDArray]
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Each person's estimate, its two ends and her effective draws, from `draws` (person, chain, step).

    `population` has the number's rows of `population_table`.
    """
    low, median, high = np.quantile(draws, [0.025, 0.5, 0.975], axis=(1, 2))
    estimate = median if number.log else draws.mean(axis=(1, 2), dtype=float)
    effective = diagnose(normal_scores(draws[..., :: -(-draws.shape[-1] // DIAGNOSED_STEPS)]))[1]
    if (few := effective < LEAST_OWN_DRAWS).any():
        widest = np.quantile(draws, [0.025, 0.975])
        low, high = np.where(few, [np.minimum(low, widest[0]), np.maximum(high, widest[1])], [low, high])
    low, high = _taking_in(draws, edges, low, high)
    # A person can be at a bound only if the median one can.
    typical = population.set_index("quantity").loc["median"]
    reached = _reaching(median, low, high, number.lower, number.upper)
    low = np.where(typical["lower"] > number.lower, low, reached[0])
    high = np.where(typical["upper"] < number.upper, high, reached[1])
    sure = 1 if population["converged"].all() else np.nan
    return estimate, sure * np.minimum(low, estimate), sure * np.maximum(high, estimate), effective


def _taking_in(
    draws: NDArray, edges: Sequence[NDArray], low: NDArray, high: NDArray
) -> tuple[NDArray, NDArray]:
    """Where one parameter trades off against another, its interval must reach as far as the other's bound does."""
    if not edges:
        return low, high
    usual = np.quantile(draws, special.ndtr([-1, 1]), axis=(1, 2))
    for edge in edges:
        under, middle, over = np.quantile(draws[:, edge], [0.01, 0.5, 0.99], axis=1)
        low = np.where(middle < usual[0], np.minimum(low, under), low)
        high = np.where(middle > usual[1], np.maximum(high, over), high)
    return low, high


def _reaching(
    median: NDArray, low: NDArray, high: NDArray, least: NDArray | float, most: NDArray | float
) -> tuple[NDArray, NDArray]:
    return (
        np.where(low - least <= NEAR * (median - least), least, low),
        np.where(most - high <= NEAR * (most - median), most, high),
    )


def _summary(
    figures: NDArray,
    posterior: Posterior,
    units: Units,
    respect_sessions: bool,
    in_ratio: NDArray | bool = False,
    undo_prior: bool = False,
) -> pd.DataFrame:
    """Of `figures` (figure, chain, step). One whose chains have not settled gets no interval and no p."""
    scores = normal_scores(figures)
    r_hat, effective = diagnose(scores)
    low, under, median, over, high = np.quantile(figures, special.ndtr([-Z, -1, 0, 1, Z]), axis=(1, 2))
    least, error, freedom = np.ones(len(figures)), np.zeros(len(figures)), np.ones(len(figures))
    if respect_sessions:
        least, error, freedom = _sandwich(_influences(scores, posterior, units), units)
    widening = np.maximum(least, error * special.stdtrit(freedom, 0.975) / Z)
    if undo_prior:
        widening = widening + np.maximum(np.outer([1, -1], _prior_pulls(scores, posterior)), 0) / Z
    with np.errstate(divide="ignore", invalid="ignore"):
        z = Z * abs(median) / np.where(median > 0, median - low, high - median)
        p = 2 * np.maximum(special.ndtr(-z / least), special.stdtr(freedom, -z / error))
        ends = np.array([low, high])
        ends = np.where(in_ratio, median * (ends / median) ** widening, median + widening * (ends - median))
    sure = np.where(settled(r_hat, effective), 1, np.nan)
    return pd.DataFrame(
        {
            "estimate": median,
            "lower": sure * ends[0],
            "upper": sure * ends[1],
            "p": sure * p,
            # That of a median, for draws about normal.
            "monte_carlo_error": (over - under) / 2 * np.sqrt(np.pi / 2 / effective),
            "effective_draws": effective.round(),
            "r_hat": r_hat,
            "converged": settled(r_hat, effective),
        }
    )


def _prior_pulls(scores: NDArray, posterior: Posterior) -> NDArray:
    """How far the centres' prior has raised each figure, to first order, in its posterior standard deviations."""
    prior = log_prior_of_centre(posterior.draws.centres.astype(float)).sum(axis=(1, 2)).T
    return (scores * (prior - prior.mean())).mean(axis=(1, 2))


def _influences(scores: NDArray, posterior: Posterior, units: Units) -> NDArray:
    """(unit, figure): how far a unit's choices move each figure, in its posterior standard deviations."""
    size, draws = len(posterior.centre_slopes), posterior.draws
    scores = (scores - scores.mean(axis=(1, 2), keepdims=True)) / scores[0].size
    with_centres = np.einsum("fls,sctl->tcf", scores, draws.centres[:, :size], optimize=True)
    with_variances = np.einsum("fls,scl->cf", scores, draws.deviations[:, :size] ** 2, optimize=True)
    influences = posterior.variance_slopes.T @ with_variances
    for treatment, covariances in enumerate(with_centres):
        own = units.treatments == treatment
        influences[own] += posterior.centre_slopes.T[own] @ covariances
    return influences


def _sandwich(influences: NDArray, units: Units) -> tuple[NDArray, NDArray, NDArray]:
    """Two standard errors, in posterior standard deviations, and the second one's degrees of freedom.

    The first is 1, less what is gained by meeting the same people in several treatments. The second is clustered
    by session. Sessions with the same treatments are compared with each other, and combined as in Welch's test.
    """
    each = pd.DataFrame(influences)
    paired = (each.groupby(units.people).sum() ** 2).sum() - (each**2).sum()
    kinds = pd.Series(units.treatments).groupby(units.sessions).agg(frozenset).factorize()[0]
    by_kind = each.groupby(units.sessions).sum().groupby(kinds)
    counts = by_kind.size().to_numpy()[:, None]
    variances = np.where(counts > 1, counts * by_kind.var(), by_kind.sum() ** 2) + 1e-30
    freedom = variances.sum(axis=0) ** 2 / (variances**2 / np.maximum(counts - 1, 1)).sum(axis=0)
    return np.sqrt(np.maximum(1 + paired.to_numpy(), NARROWEST**2)), np.sqrt(variances.sum(axis=0)), freedom
