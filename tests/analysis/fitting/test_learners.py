"""The field's learners against their equations, written out plainly, and against maxima found elsewhere."""

import numpy as np
import pytest
from scipy.special import softmax

import rpslab
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.models.simulate import simulate_choices
from tests.analysis.fitting.test_of_model import untidy

# Each is a generator: it yields her chances, and is sent her choice and how many opponents played each action.


def fictitious_play(payoffs, phi, beta):
    past = []
    while True:
        weights = phi ** np.arange(len(past) + 1)
        total = sum(
            (w * payoffs @ met for w, met in zip(weights, past[::-1], strict=False)), np.zeros(len(payoffs))
        )
        past.append((yield softmax(beta * total / weights.sum()))[1])


def sticky_q(payoffs, alpha, forget, beta, stick=0, eta=0):
    values, trace = np.zeros((2, len(payoffs)))
    while True:
        choice, met = yield softmax(beta * values + stick * trace)
        for k in range(len(payoffs)):
            values[k] += alpha * (payoffs[k] @ met - values[k]) if k == choice else -forget * values[k]
            trace[k] += eta * ((k == choice) - trace[k])


def self_tuning_ewa(payoffs, beta):
    attractions, experience, past = np.zeros(len(payoffs)), 1, []
    while True:
        choice, met = yield softmax(beta * attractions)
        past.append(met / max(met.sum(), 1))
        phi, would_earn = 1 - np.square(np.mean(past, axis=0) - past[-1]).sum() / 2, payoffs @ met
        attractions = phi * experience * attractions + (would_earn >= would_earn[choice]) * would_earn
        attractions /= (experience := phi * experience + 1)


def erev_roth(payoffs, strength, epsilon, forget):
    rewards, size = payoffs - payoffs.min(), len(payoffs)
    propensities = np.full(size, strength * rewards.mean() / size)
    while True:
        choice, met = yield propensities / propensities.sum()
        shares = np.where(np.arange(size) == choice, 1 - epsilon, epsilon / (size - 1))
        propensities = (1 - forget) * propensities + shares * (rewards[choice] @ met) / max(met.sum(), 1)


def level_k(payoffs, depth, phi, beta):
    past = [np.full(len(payoffs), 1 / len(payoffs))]
    while True:
        belief = np.average(past[::-1], axis=0, weights=phi ** np.arange(len(past)))
        first = softmax(beta * payoffs @ belief)
        second = softmax(beta * payoffs @ first)
        chances = np.dot(depth, [first, second, softmax(beta * payoffs @ second)]) + 1e-9
        _, met = yield chances / chances.sum()
        past.append(met / met.sum() if met.any() else belief)


PLAIN = {
    "fictitious-play": (fictitious_play, (0.7, 0.02)),
    "q-learning": (sticky_q, (0.4, 0.2, 0.02)),
    "sticky-q": (sticky_q, (0.4, 0.2, 0.02, -0.8, 0.6)),
    "self-tuning-ewa": (self_tuning_ewa, (0.02,)),
    "erev-roth": (erev_roth, (3.0, 0.25, 0.15)),
    "level-k": (level_k, (np.array([0.2, 0.5, 0.3]), 0.6, 0.08)),
}


def plainly_scored(study, player):
    """`player(game)` is one of the generators."""
    totals = np.zeros(study.shape[::2])
    for group, seat in np.ndindex(totals.shape):
        game = study.games[study.labels["game"][group]] if study.games else next(iter(study.by_game()))[0]
        chances = next(playing := player(game))
        for period, row in enumerate(study.choices[group]):
            met = np.delete(row, seat) if study.opponents is None else study.opponents[group, period, [seat]]
            if row[seat] >= 0:
                totals[group, seat] += np.log(chances[row[seat]])
                if study.opponents is None or met[0] >= 0:
                    chances = playing.send((row[seat], np.bincount(met[met >= 0], minlength=game.size)))
    return totals


@pytest.mark.slow_except("fictitious-play-field", "level-k-field", "q-learning-computer")
@pytest.mark.parametrize("matching", ["field", "computer"])
@pytest.mark.parametrize("name", PLAIN)
def test_a_learner_is_scored_as_its_equations_say(name, matching):
    study, (rule, values) = untidy(matching), PLAIN[name]
    expected = plainly_scored(study, lambda game: rule(game.payoffs, *values))
    np.testing.assert_allclose(likelihood_of(name, study).log_likelihood(*values), expected, rtol=1e-10)


@pytest.mark.parametrize(("depth", "step"), [((1, 0, 0), 1), ((0, 1, 0), 2), ((0, 0, 1), 0)])
def test_each_level_turns_a_group_its_own_way(depth, step):
    setting = rpslab.Setting("level-k", None, 3, 20, matching="computer", bot="rock", depth=depth, beta=50)
    assert (simulate_choices(setting, 5)[:, 1:] == step).all()


def test_a_player_knows_how_many_she_met():
    class Counting(rpslab.Model):
        def start(self):
            return 0

        def chances(self, met):
            return met == np.array([0, 1, 3])

        def update(self, met, seen):
            return seen.matches

    for matching, action in ("field", 2), ("random-pairs", 1):
        assert (
            simulate_choices(rpslab.Setting(Counting, None, 4, 2, matching=matching), 3)[:, 1] == action
        ).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "maximum"), [("fictitious-play", -23300.2), ("q-learning", -22483.6), ("sticky-q", -22391.4)]
)
def test_the_maxima_on_wang2014_are_those_of_another_implementation(public_data, name, maximum):
    found = rpslab.fit(rpslab.load_study("wang2014"), name, folds=2, only_scored=[name])
    assert found.ranking()["log_likelihood"][0] == pytest.approx(maximum, abs=0.06)


class NearlySoftmaxes(rpslab.Model):
    """It has a softmax written by hand, a ratio that only looks like one, and one with a term twice."""

    parameters = (rpslab.Parameter("pull", 0, 1000),)

    def start(self):
        return np.zeros(self.game.size)

    def chances(self, counts):
        return ratios(self.pull * counts)

    def update(self, counts, seen):
        return counts / 2 + seen.chosen


def ratios(values):
    weights = np.exp(values - values.max())
    total = weights.sum()
    return weights / total + weights / (total + 1) + weights / (total + weights[0]) + 0.01


@pytest.mark.parametrize("pull", [0.7, 900])
def test_ratios_of_exponentials_within_a_rule_keep_their_values(pull):
    study, counts, expected = rpslab.simulate("nash", players=2, rounds=20), np.zeros((2, 3)), np.zeros(2)
    for choices in study.choices[0]:
        for seat, choice in enumerate(choices):
            weights = ratios(pull * counts[seat])
            expected[seat] += np.log(weights[choice] / weights.sum())
        counts = counts / 2 + np.eye(3)[choices]
    found = likelihood_of(NearlySoftmaxes(), study).log_likelihood(pull)
    np.testing.assert_allclose(found, [expected], rtol=1e-10)
