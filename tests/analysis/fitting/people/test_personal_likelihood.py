"""The float32 likelihood at each person's own place, against the pooled one at each of those places in turn."""

import numpy as np
import pytest
from scipy import special

import rpslab
from rpslab.analysis.fitting.likelihood import consecutive
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.analysis.fitting.people.likelihood import PersonalLikelihood
from rpslab.analysis.fitting.people.moves import CHAINS
from rpslab.analysis.fitting.people.scale import compiled, normal_chances


class Overflowing(rpslab.Model):
    """Its weights fit float64 only."""

    parameters = (rpslab.Parameter("pull", 0, 1),)

    def start(self):
        return np.zeros(3)

    def chances(self, last):
        return 1e60 * (1 + self.pull * last)

    def update(self, last, seen):
        return seen.chosen


def values_of(pooled, numbers):
    widths = [len(getattr(p, "labels", "1")) for p in pooled.parameters]
    return [
        numbers[own] if width > 1 else numbers[own][0]
        for own, width in zip(consecutive(widths), widths, strict=True)
    ]


@pytest.mark.slow_except("ewa-field", "conditional-response-pairs")
@pytest.mark.parametrize(
    ("model", "design"),
    [
        ("sticky-q", "computer"),
        ("ewa", "field"),
        ("conditional-response", "pairs"),
        ("nash+repeat+logit", "field"),
        ("basic-habits", "pairs"),
        (Overflowing(), "field"),
    ],
)
def test_each_person_is_scored_at_her_own_place(ragged, model, design):
    study, model = ragged(design), rpslab.find_model(model)
    own, pooled, people = PersonalLikelihood(model, study), likelihood_of(model, study), study.headcount
    places = np.random.default_rng(0).normal(0, 0.4, (own.scale.size, people, CHAINS))
    heights, numbers = own.of(np.arange(people))(places), own.scale.numbers(places)
    for person in range(people):
        expected = pooled.log_likelihood(*values_of(pooled, numbers[:, person, person]))[study.seats][person]
        assert heights[person, person] == pytest.approx(expected, abs=1e-3)


def test_a_random_start_averages_to_the_pooled_likelihood(ragged):
    study, model, random = ragged(), rpslab.find_model("rlf2-exp"), np.random.default_rng(0)
    own, point = PersonalLikelihood(model, study), np.log([0.05, 1.5])
    height, place = own.of(np.arange(study.headcount)), own.place_of(point)
    assert own.scale.numbers(place) == pytest.approx([0.05, 30])
    places = random.normal(size=(400, 5, study.headcount, CHAINS))
    places[:, :2] = place[:, None, None]
    mean = special.logsumexp([height(each) for each in places], axis=(0, 2)) - np.log(400 * CHAINS)
    assert mean == pytest.approx(likelihood_of(model, study).at(point)[study.seats], abs=0.08)


def test_seats_add_up_for_one_person_and_can_be_left_out(ragged):
    study = ragged("computer")
    own = PersonalLikelihood(rpslab.find_model("ewa"), study)
    apart = own.of(np.arange(3))(np.zeros((4, 3, CHAINS)))
    assert own.of(np.array([0, -1, 0]))(np.zeros((4, 1, CHAINS)))[0] == pytest.approx(apart[0] + apart[2])


def test_scoring_leaves_the_processor_with_its_subnormal_numbers(ragged):
    own = PersonalLikelihood(rpslab.find_model("ewa"), ragged("computer"))
    own.of(np.arange(3))(np.zeros((4, 3, CHAINS)))
    assert np.float64(1e-300) * np.float64(1e-15) > 0


def test_a_random_start_gets_the_normal_distribution_function_of_its_place():
    places = np.linspace(-12, 12, 2 * 100 * CHAINS, dtype=np.float32).reshape(2, 100, CHAINS)
    uniforms = np.empty_like(places)
    compiled(normal_chances, places, uniforms)()
    np.testing.assert_allclose(uniforms, special.ndtr(places), rtol=0, atol=5e-7)
    assert uniforms.min() >= 0
    assert uniforms.max() <= 1
