import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import rpslab
from rpslab.analysis.fitting import comparison, summary
from rpslab.analysis.fitting.comparison import fit, ranked_models
from rpslab.analysis.fitting.likelihood import Likelihood, lagged, score
from rpslab.analysis.fitting.synthetic import study_of
from rpslab.errors import InputError, Unsupported
from rpslab.models.parameters import Parameter
from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate, simulate_study
from rpslab.papers.wang2014.stratest import stratest_checks
from rpslab.sessions.load import load_study
from tests.games import LOPSIDED, SAFE

NEED_OPPONENTS = {"conditional-response", "2-response-types", "3-response-types"}


@pytest.mark.slow
@pytest.mark.parametrize("design", ["field", "pairs", "computer"])
def test_fits_what_the_design_allows_on_the_same_choices(ragged, design):
    study = ragged(design, periods=30)
    found = fit(study, draws=64)
    need_groups = {name for name in ranked_models() if "rlf" in name or "logit" in name}
    assert set(found.left_out) == {"field": NEED_OPPONENTS, "pairs": set(), "computer": need_groups}[design]
    ranking = found.ranking().set_index("model")
    nash = -np.log(3) * (study.choices >= 0).sum()
    assert ranking["log_likelihood"]["nash"] == pytest.approx(nash)
    # Every model contains Nash play, at least as a limit.
    assert (ranking["log_likelihood"] > nash - 0.1).all()
    assert (ranking["held_out_log_likelihood"].diff().dropna() < 0.05).all()
    assert any("Not fitted" in remark for remark in summary.remarks(found)) == (design != "pairs")


def test_the_error_of_a_difference_comes_from_the_sessions(ragged):
    found = fit(ragged(sessions=6, periods=60), ["nash", "nash+repeat"])
    each = found.by_session().pivot(index="session", columns="model", values="held_out_log_likelihood")
    differences, last = each["nash+repeat"] - each["nash"], found.ranking().iloc[-1]
    assert (last.behind, last.behind_se) == pytest.approx((differences.sum(), differences.std() * np.sqrt(6)))
    assert found.contenders() == ["nash+repeat"]


def test_one_session_is_ranked_by_aic_and_two_get_no_error(ragged):
    one = fit(ragged(sessions=1, periods=60), ["nash", "mixed", "nash+repeat"])
    assert one.ranking()["aic"].is_monotonic_increasing
    assert one.ranking()["held_out_log_likelihood"].isna().all()
    assert "AIC" in summary.remarks(one)[0]
    two = fit(ragged(sessions=2, periods=60), ["nash", "nash+repeat"]).ranking()
    assert two["behind"].iloc[1] > 0
    assert two["behind_se"].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1, 1, 2), (3, 1, 2), (3, 20, 2)])
def test_degenerate_studies_give_finite_fits(shape):
    rocks = np.zeros(shape, np.int8)
    found = fit(study_of(rocks, rocks), draws=32)
    assert np.isfinite(found.ranking()["log_likelihood"]).all()
    assert any(doubt.startswith("mixed, at a bound") for doubt in summary.doubts(found.parameters()))
    assert len(summary.readable_responses(found.parameters())) == 18


def test_a_model_of_ones_own_joins_the_ranking(ragged):
    study = ragged(sessions=4, periods=60)
    same = lagged(study.choices)[..., None] == np.arange(3)
    own = Likelihood("sticky", [Parameter("pull", -5, 5)], lambda pull: score(study.choices, pull * same))
    found = fit(study, ["nash", own])
    assert found.fits[0].name == "sticky"
    # Players stay 60% of the time, three times the mean chance of each other move.
    assert found.fits[0].parameters["estimate"][0] == pytest.approx(np.log(3), abs=0.2)


def with_noise(monkeypatch, noise):
    """Makes twice 32 draws move each session's score by `noise`. Returns the list of the fits that are then run."""
    seen = []

    def unsteady(task):
        found, changes = comparison._fit_one(task)
        seen.append((found.name, task.draws))
        return found, None if changes is None else noise + 0 * changes if task.draws == 32 else changes

    monkeypatch.setattr(comparison, "run_tasks", lambda function, tasks, **_: list(map(unsteady, tasks)))
    return seen


def test_draws_are_doubled_if_the_first_place_hangs_on_them(ragged, monkeypatch):
    seen = with_noise(monkeypatch, 1000)
    found = fit(ragged(periods=60), ["nash+repeat", "rlf2-exp"], draws=32)
    assert sorted(seen) == [("nash+repeat", 32), ("rlf2-exp", 32), ("rlf2-exp", 64)]
    assert not found.unsure
    assert abs(found.draw_changes["rlf2-exp"].sum()) < 10


@pytest.mark.slow
def test_an_order_further_down_that_is_within_the_noise_is_only_called_unsure(monkeypatch):
    study, seen = (
        simulate("repeat", runs=5, rounds=40, tremble=0.1),
        with_noise(monkeypatch, np.array([20, -20, 20, -20, 0])),
    )
    found = fit(study, ["nash+repeat", "nash", "rlf1-exp", "rlf1-stm"], draws=32)
    assert {draws for _, draws in seen} == {32}
    assert set(found.unsure) == {"rlf1-exp", "rlf1-stm"}
    assert any("is within the error" in remark for remark in summary.remarks(found))


def test_draws_are_doubled_if_they_move_a_printed_gain(monkeypatch):
    seen = with_noise(monkeypatch, 1)
    fit(simulate("repeat", runs=5, rounds=40, tremble=0.1), ["nash+repeat", "rlf2-exp"], draws=32)
    assert ("rlf2-exp", 64) in seen


def test_a_gap_that_the_noise_could_close_is_not_clear(ragged):
    found = fit(ragged(sessions=6, periods=60), ["mixed", "nash+repeat"])
    least = found.ranking()["behind_lower"][1]

    def is_clear(*changes):
        return replace(found, draw_changes={"mixed": least * np.array(changes)}).contenders() == [
            "nash+repeat"
        ]

    assert is_clear(*[0.15] * 6)
    assert not is_clear(*[-0.18] * 6)
    assert not is_clear(*[0.3, -0.3] * 3)


def test_results_are_cached_and_do_not_depend_on_workers(ragged, tmp_path, monkeypatch):
    models, results = ["logit", "rlf1-stm"], []
    for workers in 1, 2:
        monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path / str(workers)))
        results.append(fit(ragged(), models, draws=32, workers=workers).ranking())
    monkeypatch.setattr(comparison, "fit_with_folds", None)
    assert results[0].equals(results[1])
    assert results[0].equals(fit(ragged(), models, draws=32).ranking())


def test_two_who_want_one_fit_at_once_share_it(ragged, tmp_path, monkeypatch):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))
    study, searched, search = ragged(), [], comparison.fit_with_folds

    def slowly(own, *rest):
        searched.append(own.model.name)
        time.sleep(0.1)
        return search(own, *rest)

    monkeypatch.setattr(comparison, "fit_with_folds", slowly)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda models: fit(study, models), [["logit"], ["logit", "nash"]]))
    assert sorted(searched) == ["logit", "nash"]


def test_refusals(ragged):
    with pytest.raises(InputError, match="Choose from"):
        fit(ragged(), ["nosh"])
    with pytest.raises(InputError, match="no name twice"):
        fit(ragged(), ["nash", "nash"])
    with pytest.raises(Unsupported, match="single win"):
        fit(ragged(), ["conditional-response"])
    with pytest.raises(Unsupported, match="has 0"):
        fit(study_of(np.full((2, 3, 4), -1, np.int8), None))


def test_matches_stratest(public_data):
    found = fit(load_study("wang2014"), ["nash", "mixed", "nash+repeat"])
    ours = found.ranking().set_index("model")["log_likelihood"]
    assert ours[["nash", "mixed", "nash+repeat"]].tolist() == pytest.approx(
        [-21600 * np.log(3), -23704.04, -22358.43], abs=0.01
    )
    assert [check.verdict for check in stratest_checks(found)] == ["reproduced"] * 6


def test_stratest_is_unchecked_without_its_data_and_differs_on_other_data(ragged):
    assert {check.verdict for check in stratest_checks(None)} == {"needs-raw-data"}
    other = fit(ragged(), ["nash", "mixed", "nash+repeat"])
    assert {check.verdict for check in stratest_checks(other)} == {"differs"}


@pytest.mark.parametrize("periods", [4, 60])
def test_nobody_who_never_repeats_is_a_repeater(periods):
    choices = (np.random.default_rng(0).integers(1, 3, size=(10, periods, 3)).cumsum(axis=1) % 3).astype(
        np.int8
    )
    found = fit(study_of(choices, None), ["nash+repeat"]).parameters().set_index("parameter")
    assert found["estimate"]["share repeat"] == pytest.approx(0, abs=1e-3)
    assert not found["identified"]["repeat: tremble"]


def test_a_gap_that_is_the_same_in_every_session_is_clear():
    found = fit(study_of(np.zeros((6, 30, 6), np.int8), None), ["nash", "mixed"])
    nash = found.ranking().iloc[-1]
    assert (nash.behind_se, nash.behind_lower) == pytest.approx((0, 1080 * np.log(3)), abs=0.01)
    assert found.contenders() == ["mixed"]


def test_a_few_choices_that_agree_by_luck_are_no_clear_lead():
    """Three random couples all avoid some one item a quarter of the time."""
    rock_and_paper = np.tile(np.int8([0, 1]), (3, 1, 1))
    assert fit(study_of(rock_and_paper, None), ["nash", "mixed"]).contenders() == ["mixed", "nash"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), [("wang2014", -22807.8), ("brockbank2024", -61861.4)])
def test_ewa_reaches_the_peak_of_a_separate_implementation(public_data, name, expected):
    assert fit(load_study(name), "ewa").ranking()["log_likelihood"][0] == pytest.approx(expected, abs=0.06)


@pytest.mark.slow
def test_in_another_game_the_gain_is_over_its_own_equilibrium():
    study = simulate("nash", SAFE, runs=4, matching="random-pairs", players=4)
    found = fit(study, draws=64)
    ranking = found.ranking().set_index("model")
    assert ranking["log_likelihood"]["nash"] == pytest.approx(study.totals @ np.log(SAFE.equilibrium))
    assert (ranking["gain"]["nash"], "nash" in found.contenders()) == (0, True)
    assert set(found.left_out) == NEED_OPPONENTS | {"rlf1-exp", "rlf1-linear", "rlf1-stm"}
    assert "chance of safe" in set(found.parameters()["parameter"])


@pytest.mark.slow
def test_the_order_in_which_actions_are_listed_changes_no_fit():
    study = simulate("conditional-response", LOPSIDED, runs=3, matching="fixed-pairs", players=4, rounds=40)
    order = np.int8([0, 2, 1])
    games = {"lopsided": LOPSIDED.reordered(order)}
    swapped = replace(study, choices=order[study.choices], opponents=order[study.opponents], games=games)
    models = ["nash", "conditional-response", "2-response-types", "rlf1-exp", "ewa"]
    first, second = (fit(each, models, draws=64).ranking().set_index("model") for each in (study, swapped))
    assert first["log_likelihood"].to_dict() == pytest.approx(second["log_likelihood"].to_dict(), abs=1e-3)


@pytest.mark.slow
def test_a_fit_says_what_players_were_not_shown(ragged):
    def said(study):
        return summary.unseen(fit(study, ["nash", "logit", "rlf2-exp", "ewa"], draws=32))

    field = ragged()
    assert said(field) == []
    field.labels["feedback"] = ["payoff", "payoff", "frequency"]
    assert said(field) == [
        "Players are not usually shown the group's counts under the feedback 'payoff', "
        "yet logit and ewa respond to that.",
        "Players are not usually shown the group's average payoff under the feedback 'frequency', "
        "yet rlf2-exp responds to that.",
    ]
    assert len(said(ragged("pairs"))) == 2
    told = replace(ragged("pairs"), shown={"": frozenset({"payoff", "counts", "average"})})
    assert said(told) == ["Players were not shown the opponent's action, yet ewa responds to that."]


@pytest.mark.slow
def test_completeness_is_against_habits_even_if_that_was_not_asked_for():
    study = rpslab.simulate("habits", players=4, matching="random-pairs", rounds=150, runs=6)
    alone, both = fit(study, ["nash+repeat", "nash"]), fit(study, ["nash+repeat", "habits"])
    gains = both.ranking().set_index("model")["gain"]
    assert 0 < gains["nash+repeat"] < gains["habits"] / 2
    assert alone.completeness().to_dict() == pytest.approx(
        {"nash+repeat": gains["nash+repeat"] / gains["habits"], "nash": 0}
    )
    assert both.completeness()["habits"] == 1
    assert "by habits" in summary.completeness_note(alone)


def test_nothing_is_complete_when_nothing_beats_nash_play():
    found = fit(rpslab.simulate("nash", runs=4, rounds=30), ["mixed", "logit"])
    assert found.completeness().isna().all()
    assert "not clearly ahead of Nash play" in summary.verdict(found)


@pytest.mark.parametrize("lengths", [(60, 60, 60), (200, 4, 4), (60, 60), (60,)])
def test_a_model_that_is_far_ahead_of_nash_play_is_called_so(lengths):
    """Everyone plays rock. Sessions of very different lengths give the lead a wide interval."""
    study = rpslab.simulate("mixed", mix=(1, 0, 0), players=6, rounds=max(lengths), runs=len(lengths))
    for choices, length in zip(study.choices, lengths, strict=True):
        choices[length:] = -1
    found = fit(study, ["nash", "mixed"])
    assert "mixed. It is far ahead of Nash play" in summary.verdict(found)
    assert ("nash" in found.contenders()) == (len(lengths) == 1)


def test_a_fitted_model_has_its_estimates(ragged):
    study = ragged(periods=60)
    found = fit(study, ["mixed", "nash+repeat"])
    assert found.fitted("mixed").mix == pytest.approx(study.totals / study.totals.sum(), abs=1e-4)
    estimates = found.parameters().set_index("parameter")["estimate"]
    assert rpslab.Setting(found.fitted()).values["repeat: tremble"] == estimates["repeat: tremble"]
    with pytest.raises(rpslab.InputError, match="mixed, nash"):
        found.fitted("ewa")


def test_each_treatment_is_fitted_as_it_would_be_alone():
    settings = [Setting("repeat", a=a, rounds=30, tremble=tremble) for a, tremble in ((2, 0.2), (4, 0.7))]
    study, models = simulate_study(settings, 3), ["nash", "repeat"]
    pooled = fit(study, models, by_treatment=True)
    assert pooled.ranking().equals(fit(study, models).ranking())
    assert not fit(study, models).treatments
    for within, (*_, part) in zip(pooled.treatments, study.treatments(), strict=True):
        assert within.parameters().equals(fit(part, models).parameters())
    trembles = [each.parameters()["estimate"].item() for each in pooled.treatments]
    assert trembles == pytest.approx([0.2, 0.7], abs=0.06)
    assert not fit(study.select([0, 1, 2]), models, by_treatment=True).treatments


@pytest.mark.slow
def test_a_treatment_states_the_error_of_its_hidden_modes():
    study = simulate_study([Setting("rlf1-exp", a=a, rounds=60) for a in (2, 4)], 3)
    for within in fit(study, "rlf1-exp", by_treatment=True).treatments:
        assert 0 < abs(within.ranking()["draw_change"].item()) < 10
