"""The sampler and the held-out integral, against sums over a grid."""

import numpy as np
import pytest
from scipy import special, stats

import rpslab
from rpslab.analysis.fitting.people.held_out import integrate
from rpslab.analysis.fitting.people.move_kernels import normals
from rpslab.analysis.fitting.people.sampler import Sampler
from rpslab.analysis.fitting.synthetic import study_of

CENTRES, DEVIATIONS = np.meshgrid(np.linspace(-4, 4, 161), np.linspace(0.01, 4.99, 250), indexing="ij")
PRIOR = stats.logistic.logpdf(CENTRES) + stats.halfnorm(scale=2).logpdf(DEVIATIONS)


class Rocky(rpslab.Model):
    parameters = (rpslab.Parameter("rock", 0, 1),)

    def chances(self, state):
        return np.array([2 * self.rock, 1 - self.rock, 1 - self.rock])


def quantiles(values, weights):
    order = np.argsort(values.ravel())
    weights = weights.ravel()[order]
    return np.interp([0.025, 0.5, 0.975], weights.cumsum() - weights / 2, values.ravel()[order])


@pytest.mark.slow
def test_the_tables_of_a_small_model():
    rocks = np.array([2, 5, 8, 9, 11, 14, 15, 19, 22, 26])
    study = study_of((np.arange(30)[:, None] >= rocks).astype(np.int8)[None], None)
    found = rpslab.fit(study, Rocky(), per_person=True).per_person

    nodes = np.linspace(-6, 6, 201)
    weights = special.softmax(-(nodes**2) / 2)
    chances = special.expit(CENTRES[::2, ::3, None] + DEVIATIONS[::2, ::3, None] * nodes)
    each = [chances**k * (1 - chances) ** (30 - k) * weights for k in rocks]
    posterior = special.softmax(PRIOR[::2, ::3] + sum(np.log(own.sum(axis=-1)) for own in each))
    mean = chances @ weights
    spread = np.sqrt((chances - mean[..., None]) ** 2 @ weights)
    population = found.population.set_index("quantity")[["lower", "estimate", "upper"]]
    # The tolerances are about four Monte Carlo errors of a 2.5% quantile.
    assert population.loc["mean"].to_numpy() == pytest.approx(quantiles(mean, posterior), abs=0.025)
    assert population.loc["spread"].to_numpy() == pytest.approx(quantiles(spread, posterior), abs=0.015)
    for row, own in list(zip(found.people.itertuples(), each, strict=True))[::3]:
        own = own / own.sum(axis=-1, keepdims=True) * posterior[..., None]
        assert row.estimate == pytest.approx((own * chances).sum(), abs=0.012)
        assert [row.lower, row.upper] == pytest.approx(quantiles(chances, own)[::2], abs=0.035)
    assert found.scores["converged"].all() and found.scores["held_out_log_likelihood"].isna().all()


class Steep(Rocky):
    """Its typical range is so narrow that the prior pulls hard towards a chance of a third."""

    parameters = (rpslab.Parameter("rock", 0, 1, typical=(0.29, 0.37)),)


@pytest.mark.slow
def test_an_interval_reaches_as_far_as_it_would_without_the_prior():
    """Of 400 choices 200 are rock. The prior's slope of 50 moves that estimate down by over a standard error."""
    study = study_of((np.arange(100)[:, None] % 2).repeat(4, axis=1).astype(np.int8)[None], None)
    found = rpslab.fit(study, Steep(), per_person=True).per_person.population.set_index("quantity")
    assert found.loc["median", "estimate"] < 0.475
    assert found.loc["median", "upper"] > 0.5 + 1.5 * np.sqrt(0.25 / 400)


@pytest.mark.parametrize("shared", [1, 11])
def test_every_move_keeps_a_known_posterior(shared):
    """Normal measurements, in two treatments: of people who differ, who do not, and of what all share."""
    random, treatments = np.random.default_rng(1), np.arange(16) % 2
    errors = random.uniform(0.3, 2, (2 + shared, 16))
    seen = random.normal(1 + treatments, np.hypot(errors, 1.5 * (np.arange(2 + shared) == 0)[:, None]))

    def likelihood(places):
        return (((places - seen[..., None]) / errors[..., None]) ** 2).sum(axis=0) / -2

    sampler = Sampler(likelihood, np.zeros(2 + shared), np.arange(2 + shared) < 2, 0, treatments, random)
    sampler.warm_up((16, 16, 32, 64))
    draws = sampler.run(500)
    for k in range(3):
        each = stats.norm.logpdf(
            seen[k], CENTRES[..., None], np.hypot(errors[k], DEVIATIONS[..., None] * (k < 2))
        )
        own = [stats.logistic.logpdf(CENTRES) + each[..., treatments == t].sum(axis=-1) for t in (0, 1)]
        posterior = special.softmax(own[0] + special.logsumexp(own[1], axis=0) - DEVIATIONS**2 / 8)
        for values, drawn in [(CENTRES, draws.centres[:, k, 0]), (DEVIATIONS, draws.deviations[:, k])][
            : 1 + (k < 2)
        ]:
            mean = (posterior * values).sum()
            deviation = np.sqrt((posterior * (values - mean) ** 2).sum())
            assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.1 * deviation)


def test_every_move_keeps_a_posterior_with_two_peaks():
    """A person's choices tell only how far she is from 0, so that sketches and jumps are needed."""
    distances = np.linspace(0.3, 3, 10)

    def likelihood(places):
        return np.logaddexp(
            *(-(((places[0] - side * distances[:, None]) / 0.15) ** 2) / 2 for side in (1, -1))
        )

    random = np.random.default_rng(0)
    sampler = Sampler(likelihood, np.zeros(1), np.ones(1, bool), 0, np.zeros(10, int), random)
    sampler.warm_up((16, 16, 32, 64))
    draws, widths = sampler.run(600), np.hypot(DEVIATIONS, 0.15)[..., None]
    each = np.logaddexp(
        *(stats.norm.logpdf(side * distances, CENTRES[..., None], widths) for side in (1, -1))
    )
    posterior = special.softmax(PRIOR + each.sum(axis=-1))
    for values, drawn in (abs(CENTRES), abs(draws.centres)), (DEVIATIONS, draws.deviations):
        mean = (posterior * values).sum()
        deviation = np.sqrt((posterior * (values - mean) ** 2).sum())
        assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.15 * deviation)


def test_the_noise_of_the_moves_is_standard_normal():
    noise, seeds = np.zeros((20_000, 16), np.float32), np.random.default_rng(0).integers(2**32, size=64)
    normals()(pairs=10_000, seeds=seeds.astype(np.uint32), noise=noise)()
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    assert stats.kstest((noise[::2] ** 2 + noise[1::2] ** 2).ravel() / 2, "expon").pvalue > 0.001


def test_the_approach_climbs_a_narrow_bent_ridge():
    """Everyone's likelihood peaks near (3, 9) on a parabola, of which the chains start at the far end."""
    random = np.random.default_rng(0)
    along, across = random.normal(size=(2, 200, 1))

    def likelihood(places):
        x, y = places.astype(float)
        return -((x - 3 - along) ** 2 + ((y - x**2) / 0.3 - across) ** 2) / 2

    people = Sampler(likelihood, np.zeros(2), np.array([True, False]), 0, np.zeros(200, int), random).people
    assert people.centres.mean(axis=(1, 2)) == pytest.approx([3, 9], rel=0.2)


def test_the_integral_over_an_unseen_person_with_two_narrow_peaks():
    peaks = np.array([[1.0, -2.0, 0.0], [-1.0, 2.5, 0.3]])

    def likelihood(places):
        return special.logsumexp(
            stats.norm.logpdf(places[:2], peaks[:, None, :, None], 0.1).sum(axis=1), axis=0
        )

    centre, deviation = np.array([0.2, 0, 7]), np.array([1.5, 1, 0])
    heights, variances = integrate(likelihood, 3, centre, deviation, np.random.default_rng(0))
    widths = np.hypot(deviation[:2], 0.1)[:, None]
    exact = special.logsumexp(stats.norm.logpdf(peaks[:, None], centre[:2, None], widths).sum(axis=1), axis=0)
    assert (abs(heights - exact) < 4 * np.sqrt(variances)).all() and (variances < 0.2**2).all()
