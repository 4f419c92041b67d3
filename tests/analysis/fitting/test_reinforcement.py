from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import chisquare

import rpslab
from rpslab.analysis.fitting import of_model
from rpslab.analysis.fitting.estimate import cross_validate
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.analysis.fitting.starting_draws import starting_draws
from rpslab.analysis.fitting.synthetic import study_of
from rpslab.errors import InputError, Unsupported
from rpslab.models.paper import LEARNERS
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_choices


def payoff(study, group, period, player):
    row, a = study.choices[group, period], study.labels["a"][group]
    met = np.delete(row, player) if study.opponents is None else study.opponents[group, period, [player]]
    if row[player] < 0 or (study.opponents is not None and met[0] < 0):
        return None
    return sum((study.tie, a, study.loss)[(row[player] - other) % 3] for other in met if other >= 0)


def plain_log_likelihood(study, payoffs, name, group, player, start, w, floor, modes):
    """One player, from the paper's definitions, for starting propensities shaped (3, draw)."""
    linear = name.endswith("linear")
    propensity, total, past = np.maximum(start, floor) if linear else start.copy(), 0, []
    for period, choice in enumerate(study.choices[group, :, player]):
        if choice < 0:
            continue
        option = (choice - modes[period]) % 3
        logs = np.log(propensity) if linear else w * propensity
        total += logs[option] - np.logaddexp.reduce(logs, axis=0)
        earned = payoffs[group, period, player]
        if earned is None:
            continue
        if name.startswith("rlf2"):
            everyone = [payoffs[group, period, other] for other in range(study.choices.shape[2])]
            benchmark = np.mean([each for each in everyone if each is not None])
        else:
            benchmark = earned if not past else past[-1] if name.endswith("stm") else np.mean(past)
        past.append(earned)
        propensity[option] += earned - benchmark
        if linear:
            propensity = np.maximum(propensity, floor)
    return total + np.zeros(start.shape[1])


def mode_histories(study, name, group):
    """Every way that the group's ties can have fallen. An action is a level from a mode that is always 0."""
    if name.startswith("rlf2"):
        return [[0] * study.shape[1]]
    counts = [[0, 0, 0], *study.states[group, :-1].tolist()]
    return list(product(*([k for k in range(3) if last[k] == max(last)] for last in counts)))


def plain_groups(study, name, first, second, cube):
    points, masses = cube
    start = points * (first * second if name.endswith("linear") else second / first)
    payoffs = {place: payoff(study, *place) for place in np.ndindex(study.shape)}

    def given_modes(group, modes):
        each = [
            plain_log_likelihood(study, payoffs, name, group, player, start, first, first, modes)
            for player in range(study.shape[2])
        ]
        return logsumexp(each, b=masses, axis=1).sum()

    histories = [mode_histories(study, name, group) for group in range(study.shape[0])]
    return np.array(
        [
            logsumexp([given_modes(group, modes) for modes in each], b=1 / len(each))
            for group, each in enumerate(histories)
        ]
    )


def both(study, name, first, second, cube=None, draws=32):
    cube = cube or starting_draws(draws if name.endswith("linear") else draws // 4, 3)
    ours = likelihood_of(name, study, draws).log_likelihood(first, second).sum(axis=1)
    return ours, plain_groups(study, name, first, second, cube)


@pytest.mark.parametrize("design", ["field", "pairs"])
@pytest.mark.parametrize("name", LEARNERS)
def test_matches_the_plain_likelihood_to_float64(ragged, name, design):
    study = ragged(design, periods=7 if "rlf1" in name else 14)
    np.testing.assert_allclose(*both(study, name, 0.3, 2.5), rtol=1e-12, atol=1e-12)


@given(st.sampled_from(list(LEARNERS)), st.integers(0, 99), st.floats(1e-3, 2), st.floats(1, 30))
def test_matches_at_any_parameters(ragged, name, seed, first, second):
    study = ragged(seed=seed, sessions=1, periods=6 if "rlf1" in name else 9)
    np.testing.assert_allclose(*both(study, name, first, second), rtol=1e-10, atol=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rlf1-exp", "rlf1-linear"])
def test_thinning_the_histories_of_ties_loses_no_likelihood_on_average(name, monkeypatch):
    """A thousand copies of one group, each thinned by its own luck to 2 of its histories."""
    one = study_of(simulate_choices(Setting(name, players=4, rounds=16), 1), None)
    assert len(mode_histories(one, name, 0)) >= 24
    exact = both(one, name, 0.5, 2.5)[1]
    monkeypatch.setattr(of_model, "HISTORIES_KEPT", (2, 2))
    monkeypatch.setattr(of_model, "LEAST_FOLLOWED", 3)
    copies = study_of(one.choices.repeat(1000, axis=0), None)
    ratios = np.exp(likelihood_of(name, copies, 32).log_likelihood(0.5, 2.5).sum(axis=1) - exact)
    assert ratios.std() > 0.01
    assert ratios.mean() == pytest.approx(1, abs=4 * ratios.std() / np.sqrt(1000))


class LevelCopycat(rpslab.Model):
    """Levels, with neither a random start nor a memory."""

    levels = True
    parameters = (rpslab.Parameter("pull", -5, 5),)

    def start(self):
        return np.zeros(3)

    def chances(self, last):
        return rpslab.softmax(self.pull * last)

    def update(self, last, seen):
        return seen.chosen


@pytest.mark.slow
def test_the_chances_of_all_that_a_group_can_do_are_those_of_the_simulator(monkeypatch):
    monkeypatch.setattr(of_model, "HISTORIES_KEPT", (27, 27))
    outcomes = np.array(list(product(range(3), repeat=6)), np.int8).reshape(-1, 3, 2)
    for model, point in (
        (LevelCopycat(pull=1.5), [1.5]),
        (rpslab.find_model("rlf1-stm", w=1, prior=3), [1, 3]),
    ):
        chances = np.exp(likelihood_of(model, study_of(outcomes, None)).log_likelihood(*point).sum(axis=1))
        played = simulate_choices(Setting(model, players=2, rounds=3), 4_000_000).reshape(-1, 6)
        counts = np.bincount(played @ 3 ** np.arange(5, -1, -1), minlength=729)
        assert chances.sum() == pytest.approx(1, abs=1e-9)
        assert chisquare(counts, chances * counts.sum()).pvalue > 1e-3


def test_a_mixture_of_levels_gets_no_intervals(ragged):
    model = rpslab.mixture("some", {"levels": LevelCopycat, "nash": "nash"})
    table = rpslab.fit(ragged(periods=40), model).parameters()
    assert table[["se", "lower", "upper"]].isna().all(axis=None)
    assert table["withheld"].str.contains("tied modes").all()


@pytest.mark.slow
def test_long_sessions_do_not_underflow(ragged):
    ours, plain = both(ragged(sessions=1, periods=1200, players=2), "rlf2-exp", 0.3, 30)
    assert plain.max() < -1600
    np.testing.assert_allclose(ours, plain, rtol=1e-10)
    # With a majority for rock in every round, only the first mode is tied.
    choices = np.zeros((1, 1200, 3), np.int8)
    choices[0, :, 0] = np.random.default_rng(0).integers(3, size=1200)
    ours, plain = both(study_of(choices, None), "rlf1-linear", 1e-3, 1e4)
    assert plain.max() < -800
    np.testing.assert_allclose(ours, plain, rtol=1e-10)


@pytest.mark.parametrize("name", ["rlf2-exp", "rlf2-linear"])
@pytest.mark.parametrize("stakes", [1e-12, 1, 1e11])
def test_float32_changes_no_likelihood_even_beyond_its_range(ragged, name, stakes):
    study = ragged(periods=200)
    study = replace(
        study, labels=study.labels.assign(a=study.labels["a"] * stakes), tie=stakes / 2, loss=-stakes
    )
    exact, quick = (likelihood_of(name, study, 64, care=care) for care in ("exact", "quick"))
    corners = [exact.box[[0, 1], corner] for corner in np.ndindex(4, 4)]
    np.testing.assert_allclose(quick.at(np.array(corners)), exact.at(np.array(corners)), rtol=1e-5)


@pytest.mark.slow_except("rlf2-*", "rlf1-linear")
@pytest.mark.parametrize("name", LEARNERS)
def test_every_corner_of_the_search_is_finite(ragged, name):
    model = likelihood_of(name, ragged(periods=400), 32)
    for corner in np.ndindex(2, 2):
        assert np.isfinite(model.at(model.box[[0, 1], corner])).all()


@pytest.mark.parametrize("name", ["rlf1-exp", "rlf2-linear"])
def test_the_lattice_agrees_with_gauss_legendre(ragged, name):
    nodes, weights = np.polynomial.legendre.leggauss(20)
    points = (np.array(np.meshgrid(nodes, nodes, nodes)).reshape(3, -1) + 1) / 2
    masses = np.einsum("i,j,k->ijk", weights, weights, weights).ravel() / 8
    np.testing.assert_allclose(
        *both(ragged(periods=4 if "rlf1" in name else 14), name, 0.3, 2.5, (points, masses), 1536), atol=4e-3
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_the_chances_of_the_next_choice_sum_to_one(name):
    history = np.random.default_rng(1).integers(3, size=(4, 6, 5), dtype=np.int8)
    history[:] = history[0]
    history[:, -1, 0] = [0, 1, 2, -1]
    *longer, shorter = likelihood_of(name, study_of(history, None), 64).log_likelihood(0.4, 3).sum(axis=1)
    assert logsumexp(longer) == pytest.approx(shorter, abs=1e-12)


@pytest.mark.parametrize("ratio", [1, 1.0001, 1.3])
def test_draws_that_start_on_the_floor_keep_their_mass(ragged, ratio):
    np.testing.assert_allclose(*both(ragged(), "rlf2-linear", 2, ratio, draws=97), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", ["rlf2-exp", "rlf2-linear"])
def test_shortcuts_lead_to_the_peak_of_the_whole_likelihood(name):
    study = study_of(simulate_choices(Setting(name, rounds=60), 3), None)
    model = likelihood_of(name, study, 384)
    assert model.sketch
    quick, plain = (
        cross_validate(model, study),
        cross_validate(replace(model, sketch=None), study),
    )
    np.testing.assert_allclose(quick.log_likelihoods, model.at(quick.point).sum(axis=1), rtol=1e-12)
    held_out = [model.at(point)[fold].sum() for fold, point in enumerate(quick.fold_points)]
    np.testing.assert_allclose(quick.held_out, held_out, rtol=1e-12)
    assert quick.log_likelihoods.sum() > plain.log_likelihoods.sum() - 0.1


def test_refusals(ragged):
    with pytest.raises(Unsupported, match="no group"):
        likelihood_of("rlf2-exp", ragged("computer"))
    with pytest.raises(InputError, match="draws"):
        likelihood_of("rlf2-exp", ragged(), 10**9)
    with pytest.raises(InputError, match="Choose from"):
        likelihood_of("rlf3", ragged())
