from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import rpslab
from rpslab.analysis.moments import fit as moments
from rpslab.analysis.moments.candidates import usual_models
from rpslab.analysis.moments.laws import Law, by_cell, setting_of, simulate_laws, simulate_studies
from rpslab.analysis.moments.sample import Cell, Sample
from rpslab.analysis.moments.search import values_at
from rpslab.analysis.moments.surface import COARSE, simulate_surface
from rpslab.analysis.moments.tables import fit_table
from rpslab.game import Game

DESIGN = {Cell(Game.rps(a), 6, 30): 5 for a in (1.1, 2, 4)}
EMPTY = Sample("", DESIGN, np.zeros((3, 11)))


def studies(model, count, sample=EMPTY, **parameters):
    settings = [setting_of(model, cell, parameters) for cell in sample.design]
    return [replace(sample, moments=each) for each in simulate_studies(settings, sample, count, (7,))]


def test_the_criterion_is_the_normal_deviance_with_rounding_as_noise():
    random = np.random.default_rng(0)
    roots, mean = random.normal(size=(3, 11, 11)), random.normal(size=(3, 11))
    covariance, sample = roots @ roots.mT + np.eye(11), replace(EMPTY, rounding=np.full(11, 0.6))
    plain = [
        stats.multivariate_normal(m, c + 0.12 * np.eye(11)).logpdf(np.zeros(11))
        for m, c in zip(mean, covariance, strict=True)
    ]
    found = Law(mean, covariance).weighed(sample).criterion(sample.moments)
    assert found == pytest.approx(-2 * np.array(plain) - 11 * np.log(2 * np.pi), abs=1e-4)


def test_a_law_is_that_of_independent_studies_of_five_groups():
    setting = rpslab.Setting("rlf2-exp", 1.1)
    (mean,), (covariance,) = simulate_laws(setting, [{}], 5, 2000, False, (0,))
    assert mean[0] == pytest.approx(2.6732, abs=0.04)  # from a plain implementation
    sample = Sample("", {Cell(setting.game, 12, 100): 5}, np.zeros((1, 11)))
    independent = simulate_studies([setting], sample, 600, (1,))[:, 0]
    assert np.sqrt(np.diag(covariance)) == pytest.approx(independent.std(axis=0), rel=0.15)


def test_the_grids_product_of_matrices_is_the_criterion_at_each_point():
    (sample,) = studies("rlf2-exp", 1, w=0.2)
    surface = simulate_surface(*moments.Task.of("rlf2-exp", sample, COARSE, 0, hold_out=True))
    plain = surface.weights.criterion(sample.moments)[:, [0, 2]].sum(axis=1)
    assert surface.criteria(sample.moments[None])[0] == pytest.approx(plain, abs=1e-3)


def test_many_groups_pin_down_both_parameters():
    truth, sample = {"w": 0.1, "prior": 30.0}, replace(EMPTY, design=dict.fromkeys(DESIGN, 40))
    (fit,) = moments.fit_models(studies("rlf2-exp", 1, sample, **truth), COARSE, ["rlf2-exp"])
    for name, value in truth.items():
        low, high = fit.estimate.region.interval(name)
        assert value / 3 < low <= value <= high < 3 * value


def test_nash_play_leaves_a_parameter_open_and_says_so():
    row = fit_table(moments.fit_models(studies("nash", 1), COARSE, ["wright-fisher"])).iloc[0]
    assert row["first_open_below"] and row["second_open_above"] and not row["second_open_below"]


@pytest.mark.slow
def test_the_level_does_not_depend_on_the_luck_of_one_set_of_draws():
    """With 19 draws shared by all studies, a seed's level would be the tail beyond their largest: 0.1% to 18%."""
    sample = Sample("", {Cell(Game.rps(2), 4, 12): 2}, np.zeros((1, 11)))
    many = studies("nash", 500, sample)
    for seed in range(3):
        task = moments.Task.of("nash", sample, COARSE._replace(draws=19), seed)
        surface = simulate_surface(*task)
        p = np.array(
            [moments.on_surface(surface, task._replace(sample=each)).test(task.used)[1] for each in many]
        )
        assert stats.binomtest(int((p <= 0.05).sum()), len(p), 0.05).pvalue > 0.001


@pytest.mark.slow
def test_a_larger_model_is_recovered_and_a_wrong_one_rejected():
    (sample,) = studies(
        "q-learning", 1, replace(EMPTY, design=dict.fromkeys(DESIGN, 12)), alpha=0.5, beta=0.6
    )
    right, wrong = moments.fit_models([sample], COARSE, ["q-learning", "nash"])
    truths = [setting_of("q-learning", cell, {"alpha": 0.5, "beta": 0.6}) for cell in DESIGN]
    at_truth = by_cell([simulate_laws(each, [{}], 12, 2000, False, (0,)) for each in truths]).weighed(sample)
    assert right.estimate.test(right.used)[0] < 1.2 * at_truth.misfit(sample.moments).sum() and wrong.rejected
    assert right.parameters["alpha"] == pytest.approx(0.5, abs=0.15)
    assert right.parameters["beta"] == pytest.approx(0.6, rel=0.3)
    assert "first" not in fit_table([right])  # no interval whose coverage is unknown


@pytest.mark.parametrize("model", ["rlf2-exp", "q-learning"])
def test_held_out_numbers_cannot_move_the_fit_but_can_fail_it(model):
    (sample,) = studies(model, 1)
    spoiled = replace(sample, moments=sample.moments + np.c_[[0, 1, 0]])
    clean, other = moments.fit_models([sample, spoiled], COARSE._replace(starts=1), [model], hold_out=True)
    assert clean.parameters == other.parameters and clean.p == other.p
    assert other.estimate.test(~other.used)[1] == 1 / 200 < clean.estimate.test(~clean.used)[1]


def test_every_place_gives_shares_that_sum_to_one():
    parameters = rpslab.find_model("level-k").parameters
    values = values_at(parameters, np.array([0.5, 0.2, 1, 1]))
    assert values == {"depth": pytest.approx((0.5, 0.1, 0.4)), "phi": 1, "beta": 10}


def test_models_use_only_what_the_screen_showed_unless_they_are_the_papers():
    frequency, payoff = rpslab.printed_samples()
    left_out = set(usual_models(frequency)) - set(usual_models(payoff))
    assert left_out == {"logit", "ewa", "fictitious-play", "self-tuning-ewa", "level-k", "satisficer+levels"}


@pytest.mark.parametrize(
    ("sample", "hold_out", "reason"),
    [
        (Sample("", {Cell(Game.rps(2), 10_000, 10_000): 5}, np.zeros((1, 11))), False, "limits"),
        (Sample("", {Cell(Game.rps(2), 6, 10): 5}, np.zeros((1, 11))), True, "three win payoffs"),
    ],
)
def test_refusals(sample, hold_out, reason):
    with pytest.raises(rpslab.Unsupported, match=reason):
        moments.fit_models([sample], COARSE, ["rlf2-exp"], hold_out=hold_out)


@pytest.mark.slow
def test_the_papers_learners_are_rejected_by_all_that_it_prints():
    table = rpslab.fit_moments(rpslab.printed_samples(), ["rlf1-exp", "rlf2-exp"], coarse=True).table()
    assert table["rejected"].all() and table["numbers"].eq(33).all()
    assert table.query("not shown")[["feedback", "model"]].to_numpy().tolist() == [["payoff", "rlf1-exp"]]


@pytest.mark.slow
def test_contenders_get_the_fine_fit_and_the_others_the_same_verdict(monkeypatch):
    models = ["rlf2-exp", "rlf2-linear", "wright-fisher", "nash"]
    monkeypatch.setattr(moments, "usual_models", lambda sample, wide=True: models)
    (sample,) = studies("rlf2-exp", 1, w=0.4)
    quick, full = moments.fit_contenders(sample), moments.fit_models([sample])
    assert [fit.rejected for fit in quick] == [fit.rejected for fit in full]
    assert not quick[0].rejected and (quick[0].parameters, quick[0].p) == (full[0].parameters, full[0].p)
    assert len(quick[2].estimate.simulated) == COARSE.draws
