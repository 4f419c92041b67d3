import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rpslab.errors import InputError
from rpslab.game import steps_ahead
from rpslab.models.paper import LEARNERS, PAPER_MODELS
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance, run_distances, simulate_choices, simulate_study
from rpslab.states import count_choices, l1_distance, mode

#: Mean L1 at a = 1.1, 2 and 4, from a separate implementation: 200,000 runs, standard errors up to .0017.
REFERENCE = {
    "rlf1-exp": (3.1129, 2.2618, 1.9355),
    "rlf2-exp": (2.6732, 2.2869, 2.0665),
    "rlf1-linear": (4.6611, 2.5415, 1.7588),
    "rlf2-linear": (4.0402, 2.6806, 1.9663),
    "rlf1-stm": (2.7898, 2.2017, 1.8142),
}


def setting_of(model, **fields):
    """With those of the parameters that the model has."""
    own = ("a", "players", "rounds", *Setting(model).values)
    return Setting(model, **{name: value for name, value in fields.items() if name in own})


def literal_choices(setting, runs):
    """The supplement's description word for word: float64, the true exponential, and a mode every round."""
    rng = np.random.default_rng(5)
    linear, by_level = setting.model.endswith("linear"), setting.model.startswith("rlf1")
    least = setting.floor if linear else -np.inf
    propensities = np.maximum(rng.uniform(0, setting.prior, (runs, setting.players, 3)), least)
    mode, history, earned = rng.integers(3, size=(runs, 1)), [], []
    for _ in range(setting.rounds):
        logits = np.log(propensities) if linear else setting.w * propensities
        options = (logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)
        choices = (options + mode) % 3 if by_level else options
        counts = count_choices(choices)
        payoffs = np.take_along_axis(setting.game.field_payoffs(counts), choices, axis=1)
        if not by_level:
            benchmark = payoffs.mean(axis=1, keepdims=True)
        elif earned:
            benchmark = earned[-1] if setting.model == "rlf1-stm" else np.mean(earned, axis=0)
        else:
            benchmark = payoffs
        propensities = np.maximum(propensities + np.eye(3)[options] * (payoffs - benchmark)[..., None], least)
        mode = (counts + rng.random(counts.shape)).argmax(axis=1, keepdims=True)
        history.append(choices)
        earned.append(payoffs)
    return np.stack(history, axis=1).astype(np.int8)


def summaries(choices):
    """For each run: its distance, its share of rock, and the shares of each move and of each level."""
    states = count_choices(choices)
    moves = steps_ahead(choices[:, 1:], choices[:, :-1])
    levels = steps_ahead(choices[:, 1:], mode(states)[:, :-1, None])
    shares = [(kind == k).mean(axis=(1, 2)) for kind in (choices, moves, levels) for k in range(3)]
    return np.stack([l1_distance(states).mean(axis=1), *shares], axis=1)


@pytest.mark.slow_except("rlf2-exp", "rlf1-linear")
@pytest.mark.parametrize("model", REFERENCE)
def test_mean_distance_matches_the_reference_values(model):
    for a, expected in zip((1.1, 2, 4), REFERENCE[model], strict=True):
        mean, se = mean_distance(Setting(model, a), 200_000)
        assert mean == pytest.approx(expected, abs=4 * np.sqrt(2) * se + 5e-5)


@pytest.mark.parametrize(("a", "expected"), [(1.1, 1.9099), (4, 1.9246)])
def test_weak_learning_reverses_the_effect(a, expected):
    assert mean_distance(Setting("rlf2-exp", a, w=0.005), 200_000).mean_distance == pytest.approx(
        expected, abs=0.0013
    )


@pytest.mark.slow_except("changes1-*")
@pytest.mark.parametrize("model", LEARNERS)
@pytest.mark.parametrize(
    "changes",
    [
        {"players": 4, "a": 3.3, "w": 0.4, "prior": 3, "floor": 0.5},
        {"players": 7, "a": 100, "w": 5, "prior": 200, "floor": 1e-3},
    ],
)
def test_whole_trajectories_match_a_literal_implementation(model, changes):
    setting = setting_of(model, rounds=25, **changes)
    ours, literal = summaries(simulate_choices(setting, 8_000)), summaries(literal_choices(setting, 4_000))
    se = np.sqrt(ours.var(axis=0) / len(ours) + literal.var(axis=0) / len(literal))
    assert np.abs((ours.mean(axis=0) - literal.mean(axis=0)) / se).max() < 4


@pytest.mark.parametrize("model", LEARNERS)
def test_strong_learning_over_long_runs_favours_no_strategy(model):
    """An overflow would send every player to the same option for good."""
    late = simulate_choices(setting_of(model, a=100, w=5, rounds=10_000), 128)[:, -1000:]
    assert count_choices(late).mean(axis=(0, 1)) == pytest.approx([4, 4, 4], abs=0.4)
    assert l1_distance(count_choices(late)).mean() < 7


@pytest.mark.slow
def test_no_option_is_lost_for_good():
    """One round moves a weight by hundreds of e-folds, so a weight that was kept and multiplied would reach 0."""
    setting = Setting("rlf2-exp", a=100, w=5, rounds=10_000)

    def strategies_still_played(choices):
        return np.stack([(choices[:, 5000:] == k).any(axis=1) for k in range(3)]).sum(axis=0).mean(axis=-1)

    ours, literal = (
        strategies_still_played(play(setting, 32)) for play in (simulate_choices, literal_choices)
    )
    assert literal.mean() > 1
    assert ours.mean() == pytest.approx(literal.mean(), abs=4 * np.sqrt((ours.var() + literal.var()) / 32))


@pytest.mark.slow
def test_nash_players_are_uniform_and_independent():
    choices = simulate_choices(Setting("nash"), 20_000)
    for pair in (
        (choices[1:], choices[:-1]),
        (choices[:, 1:], choices[:, :-1]),
        (choices[..., 1:], choices[..., :-1]),
    ):
        shares = np.bincount((3 * pair[0] + pair[1]).ravel()) / pair[0].size
        assert shares == pytest.approx(np.full(9, 1 / 9), abs=3.5e-4)
    mean, se = mean_distance(Setting("nash"))
    assert mean == pytest.approx(1.907568, abs=4 * se)
    assert se == pytest.approx(np.sqrt(1.114253 / 100 / 100_000), rel=0.01)


def test_long_wright_fisher_runs_reach_the_stationary_law():
    setting = Setting("wright-fisher", a=1.1, rounds=20_000, mutation=0.2, players=7)
    mean, se = mean_distance(setting, 256, stationary=False)
    assert mean == pytest.approx(mean_distance(setting).mean_distance, abs=4 * se)


@given(
    model=st.sampled_from((*PAPER_MODELS, "nash")),
    players=st.integers(2, 40),
    rounds=st.integers(1, 12),
    runs=st.integers(1, 100),
    a=st.sampled_from([0, 1.1, 1e6]),
    w=st.sampled_from([0, 0.05, 1e6]),
    prior=st.sampled_from([0, 10, 1e9]),
    seed=st.integers(0, 2**70),
)
def test_choices_distances_and_their_mean_tell_of_the_same_runs(runs, seed, **fields):
    setting = setting_of(**fields)
    choices = simulate_choices(setting, runs, seed)
    distances = l1_distance(count_choices(choices)).mean(axis=1)
    assert set(np.unique(choices)) <= {0, 1, 2}
    assert run_distances(setting, runs, seed) == pytest.approx(distances)
    assert mean_distance(setting, runs, seed, stationary=False).mean_distance == pytest.approx(
        distances.mean()
    )


def test_a_run_depends_only_on_the_seed_and_its_number(monkeypatch):
    setting = Setting("rlf1-exp", rounds=10)
    whole = simulate_choices(setting, 500, 3)
    for module in ("runs", "outcomes"):
        monkeypatch.setattr(f"rpslab.models.{module}.RUNS_AT_ONCE", 64)
    assert np.array_equal(simulate_choices(setting, 333, 3), whole[:333])
    assert len(np.unique(whole, axis=0)) == 500
    for other in (4, (3, 0), (3, 1)):
        assert not np.array_equal(simulate_choices(setting, 500, other), whole)


def test_the_same_seed_gives_the_same_result_on_any_workers():
    assert len({mean_distance(Setting("rlf2-linear"), 300_000, 7, workers=n) for n in (1, 2, 5)}) == 1


def test_the_standard_error_is_that_of_the_runs_even_for_huge_totals():
    setting = Setting("rlf1-linear", 1.1, players=300, rounds=2000)
    distances = run_distances(setting, 40)
    assert mean_distance(setting, 40) == pytest.approx(
        (distances.mean(), distances.std(ddof=1) / np.sqrt(40))
    )


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        mean_distance(Setting("rlf2-exp", players=2, rounds=1), runs, workers=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(10_000_000) < 1.2 * peak(100_000)  # both take several calls of the kernel


def test_a_study_of_unequal_settings_is_padded_and_labelled():
    study = simulate_study([Setting("nash", players=3, rounds=5), Setting("rlf1-stm", 4, 6, 4)], 2)
    assert study.basis == "stand-in"
    assert (study.sizes.tolist(), study.lengths.tolist()) == ([3, 3, 6, 6], [5, 5, 4, 4])
    assert study.labels["session"].is_unique
    assert [(feedback, a) for feedback, a, _ in study.treatments()] == [("nash", 2), ("rlf1-stm", 4)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: mean_distance(s, 0), "runs must be"),
        (lambda s: mean_distance(s, 10, seed=-1), "seed must be"),
        (lambda s: mean_distance(s, 10, seed=1.5), "seed must be"),
        (lambda s: mean_distance(s, 10, workers=0), "workers must be"),
        (lambda s: simulate_choices(s, 10**8), "runs must be"),
        (lambda s: mean_distance(Setting("nash", players=1000, rounds=10**6), 10**9), "fewer runs"),
    ],
)
def test_impossible_jobs_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Setting("rlf2-exp"))
