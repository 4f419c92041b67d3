"""The likelihood of people who were not fitted: each one's, averaged over the places that the population gives her.

That is the product of the chances of her choices, each foretold from her own earlier ones.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rpslab.analysis.fitting.people.moves import CHAINS, People, by_person
from rpslab.analysis.fitting.people.quadratics import by_moments

#: Stretches of sweeps that find each person's posterior.
FINDING = 24, 24, 24
#: A batch is a draw for each chain from each of the two proposals. They are made so many at a time, up to a limit.
BATCHES, MOST_BATCHES = 16, 128
#: They end early when a person's log-likelihood has this variance on average. It then errs low by half as much.
PRECISE = 0.005


def integrate(
    likelihood: Callable[[NDArray], NDArray],
    people: int,
    centre: NDArray,
    deviation: NDArray,
    random: np.random.Generator,
) -> tuple[NDArray, NDArray]:
    """Each person's log-likelihood in a normal population, and the variance of its Monte Carlo error.

    By importance sampling, from the population and from near her own posterior in equal parts. Her choices thus
    decide only where the integral is looked at. The likelihood is unbiased, so its logarithm errs low.
    """
    centres, deviations = np.tile(centre[:, None, None], CHAINS), np.tile(deviation[:, None], CHAINS)
    chains = People(likelihood, centres, deviations, np.zeros(people, int), random)
    if not deviation.any():
        return chains.heights[:, 0], np.zeros(people)
    for stretch, sweeps in enumerate(FINDING):
        seen = []
        for _ in range(sweeps):
            chains.turn(gain=1)
            chains.redraw()
            if stretch:
                chains.jump()
            else:
                chains.redraw()
            seen.append(chains.places.copy())
        places = by_person(np.array(seen[sweeps // 3 :]))
        chains.guide(by_moments(places, centre, deviation))
        chains.tune_redraws(places[:, chains.personal], deviation)
        chains.sketch(places[:, chains.personal])
    offers = chains.offer_from_sketch, chains.offer_from_population
    batches: list[NDArray] = []
    while True:
        logs = np.array([_log_weights(chains, offer) for offer in offers * BATCHES])
        batches += list(special.logsumexp(logs.reshape(BATCHES, 2, people, CHAINS), axis=(1, 3)))
        # Draws in one batch share a part of the sketch, so the error comes from the batches.
        variances = special.softmax(batches, axis=0).var(axis=0, ddof=1) * len(batches)
        if variances.mean() < PRECISE or len(batches) >= MOST_BATCHES:
            return special.logsumexp(batches, axis=0) - np.log(2 * CHAINS * len(batches)), variances


def _log_weights(chains: People, offer: Callable[[], NDArray]) -> NDArray:
    excess = offer()
    return (
        chains.likelihood(chains.tried) + np.log(2) - np.maximum(excess, 0) - np.log1p(np.exp(-abs(excess)))
    )
