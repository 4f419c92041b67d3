from dataclasses import replace

import numpy as np
import pytest

import rpslab
from rpslab.analysis.fitting.likelihood import score
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.analysis.fitting.starting_draws import starting_draws
from tests.games import DILEMMA, LOPSIDED, SAFE

RESPONSES = {"win": [0.5, 0.3, 0.2], "tie": [0.1, 0.6, 0.3], "loss": [0.25, 0.35, 0.4]}


def plain(study, chance):
    """`chance(group, period, player, choice)` for one choice at a time."""
    totals = np.zeros(study.choices.shape[::2])
    for (group, period, player), choice in np.ndenumerate(study.choices):
        if choice >= 0:
            totals[group, player] += np.log(chance(group, period, player, choice))
    return totals


def test_mixed_and_nash(ragged):
    study, shares = ragged(), np.array([0.5, 0.3, 0.2])
    expected = plain(study, lambda g, t, p, choice: shares[choice])
    np.testing.assert_allclose(likelihood_of("mixed", study).log_likelihood(shares), expected)
    np.testing.assert_allclose(score(study.choices, 1000 + np.log(shares)), expected)
    np.testing.assert_allclose(likelihood_of("nash", study).log_likelihood(), plain(study, lambda *_: 1 / 3))


@pytest.mark.parametrize("design", ["pairs", "computer"])
def test_conditional_response(ragged, design):
    study = ragged(design)

    def chance(g, t, p, choice):
        own, other = study.choices[g, t - 1, p], study.opponents[g, t - 1, p]
        if t == 0 or own < 0 or other < 0:
            return 1 / 3
        return RESPONSES[("tie", "win", "loss")[(own - other) % 3]][(choice - own) % 3]

    np.testing.assert_allclose(
        likelihood_of("conditional-response", study).log_likelihood(*RESPONSES.values()), plain(study, chance)
    )


def test_logit(ragged):
    study = ragged()

    def chance(g, t, p, choice):
        last = [k for k in study.choices[g, t - 1] if k >= 0 and t > 0]
        pays = (study.tie, study.labels["a"][g], study.loss)
        weights = [np.exp(0.7 * np.mean([pays[(k - met) % 3] for met in last] or [0])) for k in range(3)]
        return weights[choice] / sum(weights)

    np.testing.assert_allclose(
        likelihood_of("logit", study).log_likelihood(0.7), plain(study, chance), atol=1e-12
    )


def test_a_mixture_mixes_whole_players(ragged):
    study = ragged()

    def repeats(g, t, p, choice):
        last = study.choices[g, t - 1, p]
        return 1 / 3 if t == 0 or last < 0 else 0.6 if choice == last else 0.2

    model = likelihood_of("nash+repeat", study)
    expected = np.log(0.3 * np.exp(plain(study, lambda *_: 1 / 3)) + 0.7 * np.exp(plain(study, repeats)))
    np.testing.assert_allclose(model.log_likelihood(np.array([0.3, 0.7]), 0.4), expected, atol=1e-12)


def untidy(matching):
    """Three games of different sizes, with missing choices."""
    settings = [rpslab.Setting("mixed", game, 4, 15, matching=matching) for game in (SAFE, DILEMMA, LOPSIDED)]
    study, random = rpslab.simulate_study(settings, 2), np.random.default_rng(0)
    for each in study.choices, study.opponents:
        if each is not None:
            each[random.random(each.shape) < 0.15] = -1
    return replace(study)


def rounds_seen(study, group, player):
    """Each choice, with what every action would have earned, or None if she met nobody."""
    payoffs = study.games[study.labels["game"][group]].payoffs
    for period, choice in enumerate(study.choices[group, :, player]):
        row = study.choices[group, period]
        met = np.delete(row, player) if study.opponents is None else study.opponents[group, period, [player]]
        if choice >= 0:
            yield (
                choice,
                len(payoffs),
                payoffs[:, met[met >= 0]].sum(axis=1) if study.opponents is None or met[0] >= 0 else None,
            )


@pytest.mark.slow_except("field")
@pytest.mark.parametrize("matching", ["field", "random-pairs", "computer"])
def test_ewa_in_any_game(matching):
    study, (phi, delta, kappa, beta) = untidy(matching), (0.8, 0.4, 0.3, 0.02)
    expected = np.zeros(study.shape[::2])
    for seat in np.ndindex(expected.shape):
        attractions, experience = 0, 1
        for choice, size, would_earn in rounds_seen(study, *seat):
            weights = np.exp(beta * (attractions + np.zeros(size)))
            expected[seat] += np.log(weights[choice] / weights.sum())
            if would_earn is not None:
                more = phi * (1 - kappa) * experience + 1
                lesson = (delta + (1 - delta) * np.eye(size)[choice]) * would_earn
                attractions, experience = (phi * experience * attractions + lesson) / more, more
    found = likelihood_of("ewa", study).log_likelihood(phi, delta, kappa, beta)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)


class Stubborn(rpslab.Model):
    """A random start that neither factorises nor ignores the game."""

    parameters = (rpslab.Parameter("keep", 0, 1),)

    def start(self):
        return np.ones(self.game.size) * self.uniform() * self.game.payoffs.max()

    def chances(self, values):
        return rpslab.softmax(values / 50)

    def update(self, values, seen):
        return values + (1 - self.keep) * seen.chosen * (seen.payoff - values)


@pytest.mark.slow
def test_any_random_start_is_integrated_out():
    study, (nodes, masses) = untidy("random-pairs"), np.polynomial.legendre.leggauss(30)
    expected = np.zeros(study.shape[::2])
    for seat in np.ndindex(expected.shape):
        game, each = study.games[study.labels["game"][seat[0]]], masses / 2
        values = np.ones((game.size, 1)) * (nodes + 1) / 2 * game.payoffs.max()
        for choice, _, would_earn in rounds_seen(study, *seat):
            each = each * np.exp(values[choice] / 50) / np.exp(values / 50).sum(axis=0)
            if would_earn is not None:
                values[choice] += 0.4 * (would_earn[choice] - values[choice])
        expected[seat] = np.log(each.sum())
    np.testing.assert_allclose(likelihood_of(Stubborn, study).log_likelihood(0.6), expected, atol=1e-5)


def test_shares_of_actions_need_one_set_of_actions():
    with pytest.raises(rpslab.Unsupported, match="different ones"):
        likelihood_of("mixed", untidy("field"))


@pytest.mark.slow_except("rlf2-exp")
@pytest.mark.parametrize("name", ["rlf2-exp", "rlf2-linear", "rlf1-exp", "rlf1-linear"])
def test_points_of_a_random_start_score_together_as_they_do_alone(name):
    likelihood = likelihood_of(name, rpslab.simulate(name, players=4, rounds=37, runs=2), 100)
    # The corners differ in how many of the draws start on the floor.
    points = np.array(np.meshgrid(*likelihood.box[:, 2:])).reshape(2, -1).T
    if likelihood.near:
        likelihood = likelihood.near(points[0])
    np.testing.assert_allclose(likelihood.at(points), [likelihood.at(point) for point in points], rtol=1e-12)


@pytest.mark.slow_except("(0.1, 0.5)")
@pytest.mark.parametrize("floors", [(0.5, 0.5), (0.1, 0.5), (0.5, 0.1), (None, 0.5)], ids=str)
def test_a_floor_binds_on_actions_that_were_not_chosen(floors):
    """Unless she starts above the same one, which lets a round pass over them."""
    at_first, later = floors

    class Floored(rpslab.Model):
        def start(self):
            drawn = self.uniform(self.game.size)
            return drawn if at_first is None else np.maximum(drawn, at_first)

        def chances(self, weights):
            return weights

        def update(self, weights, seen):
            return np.maximum(weights + seen.chosen * (seen.payoff - 1) / 8, later)

    study = rpslab.simulate("nash", players=2, rounds=11, runs=3)
    (points, masses), expected = starting_draws(64, 3), np.zeros(study.shape[::2])
    for seat in np.ndindex(expected.shape):
        weights, each = np.maximum(points, at_first or 0), masses
        for own, other in study.choices[seat[0]][:, [seat[1], 1 - seat[1]]]:
            each = each * weights[own] / weights.sum(axis=0)
            weights[own] += (study.game.payoffs[own, other] - 1) / 8
            weights = np.maximum(weights, later)
        expected[seat] = np.log(each.sum())
    np.testing.assert_allclose(likelihood_of(Floored, study, 64).log_likelihood(), expected, rtol=1e-12)
