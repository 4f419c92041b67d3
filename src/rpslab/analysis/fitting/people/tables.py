"""The tables of a fit to everyone: each person's estimates, the population's, and facts about the chains."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rpslab.analysis.fitting.people import intervals
from rpslab.analysis.fitting.people.likelihood import PersonalLikelihood
from rpslab.analysis.fitting.people.posterior import Posterior
from rpslab.study import Study

#: Steps of the chains over which a person's chance of each type is averaged, and that are converted at a time.
TYPE_STEPS, AT_ONCE = 40, 8


def tabulated(
    study: Study, likelihood: PersonalLikelihood, posterior: Posterior
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    count, personal = study.headcount, posterior.moving.any(axis=1)
    units = intervals.Units(study.person_sessions, np.zeros(count, int), np.arange(count))
    population = intervals.population_table(posterior, likelihood.reported, units)
    found = _own_estimates(study, likelihood, posterior, population)
    estimate, lower, upper, effective = np.transpose(list(found.values()), (1, 2, 0)).reshape(4, -1)
    seats = np.unique(study.people, return_index=True)[1]
    whose = pd.DataFrame(
        {"session": study.labels["session"].to_numpy()[study.seats[0][seats]], "player": study.player_numbers}
    )
    people = whose.merge(pd.DataFrame({"parameter": list(found)}), how="cross")
    people = people.assign(estimate=estimate, lower=lower, upper=upper)
    order = np.lexsort([people["player"], pd.factorize(people["session"])[0]])
    facts = {
        "varying": "; ".join(dict.fromkeys(np.array(likelihood.owners)[personal])),
        "approximate": likelihood.approximate,
        "unchecked": likelihood.unchecked,
        "converged": bool(population["converged"].all()),
        "effective_draws": population["effective_draws"].min(),
        "r_hat": population["r_hat"].max(),
        "own_effective_draws": pd.Series(effective).median(),
        "own_widened": int((effective < intervals.LEAST_OWN_DRAWS).sum()),
    }
    return people.iloc[order], population, facts


def _own_estimates(
    study: Study, likelihood: PersonalLikelihood, posterior: Posterior, population: pd.DataFrame
) -> dict[str, tuple[NDArray, ...]]:
    """For each number in which people differ, what `intervals.own_intervals` gives."""
    draws, personal = posterior.draws, np.flatnonzero(posterior.moving.any(axis=1))
    together, found = np.zeros(study.headcount, int), {}
    if likelihood.type_shares.any():
        chances = likelihood.type_chances(study.people, draws.at_most(TYPE_STEPS).places(together))
        # The shares come first among a mixture's numbers.
        for number, own in zip(likelihood.reported, chances, strict=False):
            found[number.name] = own, *np.full((3, len(own)), np.nan)
    some = (draws.at(slice(k, k + AT_ONCE)).places(together) for k in range(0, len(draws.own), AT_ONCE))
    numbers = np.concatenate(
        [likelihood.scale.numbers(each.swapaxes(0, 1))[personal] for each in some], axis=1
    )
    edges = intervals.edges_of(posterior, likelihood.reported)
    for k, own in zip(personal, numbers.transpose(0, 2, 3, 1), strict=True):
        number = likelihood.reported[k]
        rows = population[population["parameter"] == number.name]
        found[number.name] = intervals.own_intervals(own, number, rows, edges)
    return found
