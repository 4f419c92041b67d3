"""The habit models against a plain implementation, and the engine's short cut for models that weigh cues."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

import rpslab
from rpslab.analysis.fitting import cue_logit
from rpslab.analysis.fitting.histories import reduce_study
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.models.cues import cues_of, weighs_cues
from rpslab.models.likelihood_kernel import Scorer
from rpslab.models.recording import record
from tests.analysis.fitting.test_learners import plainly_scored
from tests.analysis.fitting.test_of_model import untidy
from tests.games import FIVE

MOVES, OUTCOMES = ("stay", "upgrade", "downgrade"), ("tie", "win", "loss")


def plain_habits(game, weights, kept):
    """Against one opponent, with a dictionary of counts. A weight that is not given is 0."""
    payoffs, actions, past = game.payoffs, range(game.size), []
    tallies, own, forgone = defaultdict(float), defaultdict(float), np.zeros(game.size)

    def step(origin, to):
        return 0 if to == origin else 1 if payoffs[to, origin] > payoffs[origin, to] else 2

    def keys(action):
        found = {"item": action}
        if past:
            mine, his = past[-1]
            move, reply, outcome = step(mine, action), step(his, action), step(his, mine)
            found |= {"move": move, "reply": reply, "move_after_outcome": (outcome, move)}
            found["item_after_item"] = mine, action
        if past[1:]:
            before = step(past[-2][0], mine)
            found |= {"move_after_move": (before, move), "move_after_both": (before, outcome, move)}
            found["reply_after_move"] = step(past[-2][1], his), reply
        return found

    while True:
        cues = defaultdict(lambda: np.zeros(game.size))
        for action in actions:
            for habit, key in keys(action).items():
                alike = sum(keys(other)[habit] == key for other in actions)
                for kind in kept:
                    count = tallies[habit, kind, key] / alike
                    cues[habit, kind][action] = count if kind == "paid" else np.log(1 + count)
        logits = weights.get("belief", 0) * forgone
        for (habit, kind), cue in cues.items():
            logits += (
                weights.get(f"{habit}_{kind}", 0) + weights.get(f"own_{kind}", 0) * own[habit, kind]
            ) * cue
        for mine, his in past[-1:]:
            logits += [weights.get(f"{OUTCOMES[step(his, mine)]}_{MOVES[step(mine, k)]}", 0) for k in actions]
        choice, met = yield softmax(logits)
        expected = softmax(sum(own[name] * cue for name, cue in cues.items()))
        for name, cue in cues.items():
            own[name] = 0.99 * own[name] + 0.05 * (cue[choice] - expected @ cue)
        rewards = (payoffs @ met - payoffs.mean()) / (np.ptp(payoffs) / 2)
        forgone = 0.6 * forgone + rewards
        for name in tallies:
            tallies[name] *= kept[name[1]]
        for habit, key in keys(choice).items():
            for kind in kept:
                tallies[habit, kind, key] += rewards[choice] if kind == "paid" else 1
        past.append((choice, met.argmax()))


KEPT = {
    "basic-habits": {"recent": 0.7, "lasting": 0.98},
    "habits": {"recent": 0.6, "lasting": 0.98, "paid": 0.6},
}


def some_weights(name):
    names = [parameter.name for parameter in rpslab.find_model(name).parameters]
    return dict(zip(names, np.random.default_rng(0).uniform(-1, 1, len(names)), strict=True))


@pytest.mark.slow_except("basic-habits")
@pytest.mark.parametrize("name", KEPT)
def test_habits_are_scored_as_described_in_any_game(name):
    study, weights = untidy("computer"), some_weights(name)
    expected = plainly_scored(study, lambda game: plain_habits(game, weights, KEPT[name]))
    np.testing.assert_allclose(likelihood_of(name, study).log_likelihood(*weights.values()), expected)


def test_the_target_has_at_most_forty_numbers():
    """Its weights, and five constants: two rates of forgetting, the smoothing, and two for a player's own weights."""
    assert len(rpslab.find_model("habits").parameters) + 5 <= 40


def test_in_the_field_the_opponent_is_the_action_most_played_by_the_others():
    field = rpslab.simulate("mixed", players=4, rounds=40, runs=2)
    field.choices[..., 1:3] = field.choices[..., 3:]
    alone = replace(
        field, choices=field.choices[..., :1], opponents=field.choices[..., 3:], design="computer"
    )
    weights = some_weights("habits").values()
    in_field, in_pairs = (
        likelihood_of("habits", replace(each)).log_likelihood(*weights) for each in (field, alone)
    )
    np.testing.assert_allclose(in_field[:, :1], in_pairs)


def reduced(name, study):
    written = record(rpslab.find_model(name), study.game)
    return written, reduce_study([(np.arange(len(study.labels)), study.game, study)], written).histories


def test_later_play_changes_no_earlier_chance():
    study = rpslab.simulate("mixed", matching="computer", rounds=40)
    before = cues_of(*reduced("habits", study))
    for changed in "choices", "opponents":
        cells = getattr(study, changed).copy()
        cells[:, 25] = (cells[:, 25] + 1) % 3
        after = cues_of(*reduced("habits", replace(study, **{changed: cells})))
        assert (after[:26] == before[:26]).all()
        assert (after[26] != before[26]).any()


@pytest.mark.slow
def test_the_short_cut_gives_what_the_general_kernel_gives():
    study, weights = rpslab.simulate("ewa", FIVE, players=5, rounds=20, runs=2), some_weights("basic-habits")
    point = np.array([list(weights.values())])
    general = Scorer(*reduced("basic-habits", study))(point)
    np.testing.assert_allclose(likelihood_of("basic-habits", study).at(point).ravel(), general.ravel())


def test_exact_derivatives_are_those_of_differences(monkeypatch):
    study, point = untidy("computer"), np.array(list(some_weights("basic-habits").values()))
    kept = likelihood_of("basic-habits", study).at(point)
    monkeypatch.setattr(cue_logit, "BLOCK", 1000)
    monkeypatch.setattr(cue_logit, "MOST_KEPT", 0)
    model, steps = likelihood_of("basic-habits", study), 1e-5 * np.eye(len(point))
    np.testing.assert_allclose(model.at(point), kept)
    weights = np.arange(len(study.labels)) % 3.0
    slopes, curvature = model.derivatives(point, weights)
    rises = (model.at(point + steps) - model.at(point - steps)).sum(axis=-1)
    np.testing.assert_allclose(slopes, rises.T / 2e-5, atol=1e-6)
    both = np.array([weights, 1 - weights])
    np.testing.assert_allclose(model.slopes(np.array([point, point]), both), both @ rises.T / 2e-5, atol=1e-5)
    falls = [
        model.derivatives(point - step, None)[0] - model.derivatives(point + step, None)[0] for step in steps
    ]
    np.testing.assert_allclose(curvature, weights @ np.array(falls) / 2e-5, atol=1e-5)


class Trace(rpslab.Model):
    parameters = (rpslab.Parameter("pull", -3, 3), rpslab.Parameter("kept", 0, 1))
    shape = staticmethod(lambda pull, trace: np.where(trace > 0.5, pull / 2 - 1, trace * pull) + trace)

    def start(self):
        return np.zeros(self.game.size)

    def chances(self, trace):
        return rpslab.softmax(self.shape(self.pull, trace))

    def update(self, trace, seen):
        return self.kept * trace + seen.chosen


def test_a_users_model_takes_the_short_cut_only_if_it_is_linear(ragged):
    study, linear = ragged(), Trace().holding(kept=0.6)
    squared = linear.afresh().given(shape=lambda pull, trace: pull * pull * trace)
    found = [weighs_cues(record(each, rpslab.Game.rps())) for each in (linear, Trace(), squared)]
    assert found == [True, False, False]
    np.testing.assert_allclose(
        likelihood_of(linear, study).log_likelihood(0.7), likelihood_of(Trace, study).log_likelihood(0.7, 0.6)
    )


@pytest.mark.slow
def test_habits_gain_nothing_on_random_play():
    study = rpslab.simulate("nash", players=6, matching="random-pairs", rounds=200, runs=10)
    assert -0.005 < rpslab.fit(study, "habits", only_scored=["habits"]).ranking()["gain"][0] < 0


@pytest.mark.slow
@pytest.mark.parametrize(("name", "target"), [("wang2014", 0.17), ("brockbank2024", 0.152)])
def test_habits_reach_the_target(public_data, name, target):
    assert rpslab.fit(rpslab.load_study(name), "habits", only_scored=["habits"]).ranking()["gain"][0] > target
