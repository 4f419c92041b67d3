from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import rpslab
from rpslab.analysis.fitting import climb
from rpslab.analysis.fitting.estimate import cross_validate, held_out_groups, maximise
from rpslab.analysis.fitting.likelihood import Likelihood
from rpslab.analysis.fitting.of_model import likelihood_of
from rpslab.analysis.fitting.scale import Scale
from rpslab.analysis.fitting.synthetic import study_of
from rpslab.models.parameters import Parameter, Shares

FIVE_SESSIONS = study_of(np.zeros((5, 1, 1), np.int8), None)


def landscape(parameters, by_session, **options):
    return Likelihood("landscape", parameters, lambda *x: np.zeros((5, 1)) + np.c_[by_session(*x)], **options)


@given(st.floats(0, 1))
def test_a_scale_turns_back(part):
    parameters = [
        Parameter("a", 0, 1),
        Parameter("b", -1e6, 9),
        Parameter("c", 1, 9, True),
        Shares("d", "xyz"),
    ]
    scale = Scale(parameters)
    places = scale.lower + part * (scale.upper - scale.lower)
    np.testing.assert_allclose(scale.places(scale.points(places)), places, atol=1e-9)


def test_a_curved_ridge_is_followed_to_its_peak_or_to_a_bound():
    def rosenbrock(x, y):
        return -100 * (y - x * x) ** 2 - (1 - x) ** 2

    for most, peak in (2, [1, 1]), (0.5, [0.5, 0.25]):
        model = landscape([Parameter("x", -2, most), Parameter("y", -2, 2)], rosenbrock)
        assert list(maximise(model, FIVE_SESSIONS).values()) == pytest.approx(peak, abs=1e-3)


def test_a_narrow_peak_near_a_bound_beats_a_broad_one():
    def two_peaks(rate, pull):
        broad, narrow = (
            -((rate - 0.6) ** 2) * 20 - pull**2,
            3 - np.log(rate / 0.01 + 1e-9) ** 2 - (pull - 2) ** 2,
        )
        return np.logaddexp(broad, narrow)

    model = landscape([Parameter("rate", 0, 1), Parameter("pull", -5, 5)], two_peaks, searches=6)
    assert maximise(model, FIVE_SESSIONS) == pytest.approx({"rate": 0.01, "pull": 2}, rel=0.01)


def test_a_fold_takes_the_peak_that_its_own_sessions_prefer():
    """Session 0 alone lifts the left peak above the right one."""
    lift = np.array([30, -2, -2, -2, -2])
    model = landscape(
        [Parameter("x", -5, 5)],
        lambda x: np.logaddexp(lift - 9 * (x + 2) ** 2, -9 * (x - 2) ** 2),
        searches=4,
    )
    found = cross_validate(model, FIVE_SESSIONS)
    assert [*found.point, *found.fold_points[:, 0]] == pytest.approx([-2, 2, -2, -2, -2, -2], abs=1e-3)


def test_a_held_out_session_does_not_settle_what_the_others_leave_open():
    def fold_without_it(peak):
        model = landscape([Parameter("x", -5, 5)], lambda x: -9 * (np.arange(5) == 0) * (x - peak) ** 2)
        return cross_validate(model, FIVE_SESSIONS).fold_points[0, 0]

    assert fold_without_it(-4) == fold_without_it(4)


@pytest.mark.slow_except("nash+repeat")
@pytest.mark.parametrize("name", ["2-response-types", "nash+repeat", "rlf2-linear"])
def test_a_fold_reaches_the_same_height_whatever_is_held_out(ragged, name):
    study = ragged("pairs", periods=40)
    changed = replace(study, choices=study.choices.copy())
    changed.choices[0] = 0
    first, second = (cross_validate(likelihood_of(name, each, 64), each) for each in (study, changed))
    heights = [likelihood_of(name, study, 64).at(each.fold_points[0])[1:].sum() for each in (first, second)]
    assert heights[0] == pytest.approx(heights[1], abs=0.02)
    assert not np.allclose(first.fold_points[1], second.fold_points[1], atol=1e-3)


def test_a_search_that_runs_out_of_steps_says_so(ragged, monkeypatch):
    study = ragged(periods=40)
    assert cross_validate(likelihood_of("ewa", study), study, tabulate=False).converged
    monkeypatch.setattr(climb, "MOST_STEPS", 1)
    assert not cross_validate(likelihood_of("ewa", study), study, tabulate=False).converged


def test_a_chance_that_rounds_to_nothing_far_out_is_only_a_step_too_far():
    model = landscape(
        [Parameter("x", 0, 100, typical=(0, 1))], lambda x: -np.inf if x > 3 else -((x - 2.5) ** 2)
    )
    assert maximise(model, FIVE_SESSIONS)["x"] == pytest.approx(2.5, abs=1e-3)


@pytest.mark.parametrize(
    ("data", "name", "peak"), [("brockbank2024", "q-learning", -61700.5), ("wang2014", "sticky-q", -22391.4)]
)
@pytest.mark.slow
def test_no_plain_search_finds_a_higher_peak_on_all_sessions_or_in_a_fold(public_data, data, name, peak):
    study = rpslab.load_study(data)
    model = likelihood_of(name, study)
    found = cross_validate(model, study, tabulate=False)
    assert found.log_likelihoods.sum() == pytest.approx(peak, abs=0.06)
    random, steps = np.random.default_rng(0), 1e-6 * np.eye(len(model.box) + 1, len(model.box), -1)
    for held, point in zip(held_out_groups(study, 5), found.fold_points, strict=True):

        def loss_and_slope(x, held=held):
            losses = -model.at(x + steps)[:, ~held].sum(axis=(1, 2))
            return losses[0], (losses[1:] - losses[0]) / 1e-6

        for start in random.uniform(*model.box.T[2:], (4, len(model.box))):
            plain = minimize(loss_and_slope, start, jac=True, bounds=model.box[:, :2] - [0, 1e-6])
            assert -plain.fun < model.at(point)[~held].sum() + 0.01


@pytest.mark.parametrize("phase", range(6))
def test_the_highest_of_a_hills_ripples_is_found_in_every_fold(phase):
    middles = np.array([-0.1, -0.05, 0, 0.07, 0.12])

    def by_session(x):
        x = np.asarray(x)[..., None, None]
        return 0.06 * np.cos(70 * x + phase) - 4 * (x - middles[:, None]) ** 2

    model = Likelihood("rippled", [Parameter("x", -4, 4)], by_session, batches=True)
    found, grid = cross_validate(model, FIVE_SESSIONS), by_session(np.linspace(-1, 1, 20_001))[..., 0]
    assert found.log_likelihoods.sum() == pytest.approx(grid.sum(axis=1).max(), abs=1e-3)
    for held, (x,) in zip(held_out_groups(FIVE_SESSIONS, 5), found.fold_points, strict=True):
        assert by_session(x)[~held].sum() == pytest.approx(grid[:, ~held].sum(axis=1).max(), abs=0.01)
