"""A model of one's own: written in plain Python, used everywhere, and its mistakes named by line."""

import json
import operator
import pickle
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import rpslab
from rpslab.errors import InputError, Unsupported
from rpslab.paths import DATA
from tests.commands import MY_MODEL, MY_MODEL_FILE, invoke, succeed
from tests.games import FIVE, SAFE

SOURCE = MY_MODEL_FILE.read_text(encoding="utf-8")
START, CHANCES, UPDATE = (line.strip() for line in SOURCE.splitlines() if "return" in line)
Memory = namedtuple("Memory", "liking window")
FAVOURITE = 0


def edited(folder, old, new):
    assert old in SOURCE
    (file := folder / "mine.py").write_text(SOURCE.replace(old, new), encoding="utf-8")
    return f"{file}:model"


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


def test_the_manuals_example_is_short_and_is_the_one_shown():
    assert len(SOURCE.splitlines()) < 20
    assert SOURCE in (MY_MODEL_FILE.parents[1] / "modeller.md").read_text(encoding="utf-8")


@pytest.mark.slow_except("None-field")
@pytest.mark.parametrize(("game", "matching"), [(FIVE, "random-pairs"), (None, "field"), (FIVE, "computer")])
def test_it_is_simulated_fitted_and_recovered(game, matching):
    truth = rpslab.Setting(MY_MODEL, game, 8, matching=matching, rate=0.2, beta=0.4 if game is None else 3)
    found = rpslab.recover([truth], studies=2, sessions=10, rivals=["nash", "ewa"])
    assert found.picks["contender"].all()
    assert found.estimates["estimate"].tolist() == pytest.approx(found.estimates["true"].tolist(), rel=0.2)


@pytest.mark.slow
def test_the_commands_take_it_with_options_of_its_own(tmp_path):
    assert "--rate" in succeed("simulate", MY_MODEL, "--help").stdout
    expected = rpslab.mean_distance(rpslab.Setting(MY_MODEL, rate=0.1), 500).mean_distance
    for options in ["--rate", 0.1, MY_MODEL], [MY_MODEL, "--set", "rate=0.1"]:
        assert (
            json.loads(succeed("simulate", *options, "--runs", 500, "--json").stdout)["mean_distance"]
            == expected
        )
    succeed("simulate", MY_MODEL, "--sessions", 4, "--out", tmp_path)
    succeed("fit", tmp_path / "sessions.csv", "--model", MY_MODEL, "--out", tmp_path / "fit")
    estimates = pd.read_csv(tmp_path / "fit/tables/fit_parameters.csv").set_index("parameter")["estimate"]
    fitted = rpslab.fit(rpslab.load_study(tmp_path / "sessions.csv"), MY_MODEL).fitted()
    assert estimates.to_dict() == pytest.approx({"rate": fitted.rate, "beta": fitted.beta})


@pytest.mark.slow
def test_an_edit_is_never_served_from_the_cache(tmp_path):
    def results(model):
        fits = rpslab.fit(rpslab.simulate("ewa", runs=2), [model]).ranking()
        return rpslab.sweep([rpslab.Setting(model)], 100)["mean_distance"][0], fits["log_likelihood"][0]

    before = results(edited(tmp_path, UPDATE, UPDATE))
    after = results(edited(tmp_path, "seen.payoff -", "seen.payoff - seen.average -"))
    assert not np.isclose(before, after).any()
    assert results(edited(tmp_path, '"beta", 0, 20, default=1', '"beta", 0, 0.001, default=0'))[1] < before[1]


def test_a_setting_travels_without_its_file(tmp_path):
    setting = rpslab.Setting(edited(tmp_path, UPDATE, UPDATE), rate=0.1)
    sent = pickle.dumps(setting)
    (tmp_path / "mine.py").unlink()
    changes = {"a": 4, "beta": 0.1, "players": 6}
    assert rpslab.mean_distance(pickle.loads(sent).replace(**changes), 99) == rpslab.mean_distance(
        setting.replace(**changes), 99
    )
    with pytest.raises(InputError, match="other actions"):
        pickle.loads(sent).replace(game=SAFE)


@pytest.mark.slow_except("*np.where*")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            UPDATE,
            "values[seen.action] += self.rate * (seen.payoff - values[seen.action])\n        return values",
        ),
        (
            UPDATE,
            "return [v + self.rate * (seen.payoff - v) if c else v for v, c in zip(values, seen.chosen)]",
        ),
        (
            UPDATE,
            "return np.where(seen.chosen == 1, (1 - self.rate) * values + self.rate * seen.payoff, values)",
        ),
        (CHANCES, "return np.exp(values * self.beta)"),
        (CHANCES, "return [np.exp(self.beta * v) / np.exp(self.beta * values).sum() for v in values]"),
        (CHANCES, "return 2 * np.e ** (self.beta * (values - max(values)))"),
    ],
)
def test_other_ways_to_write_it_give_the_same_model(tmp_path, old, new):
    study = rpslab.simulate(MY_MODEL, FIVE, runs=4, players=6)
    theirs = edited(tmp_path, old, new)
    assert (rpslab.simulate(theirs, FIVE, runs=4, players=6).choices == study.choices).mean() > 0.9
    ours, other = (rpslab.fit(study, model).ranking()["log_likelihood"][0] for model in (MY_MODEL, theirs))
    assert other == pytest.approx(ours, abs=1e-4)


@pytest.mark.slow_except(
    "*invalid syntax",
    "*Did you mean*",
    "*must return the state",
    "*draws random numbers",
    "*dtype=object",
    "*3 numbers",
    "*needs a method*",
    "*is taken",
    "*np.log*",
)
@pytest.mark.parametrize(
    ("old", "new", "blamed", "message"),
    [
        (UPDATE, "return values +", UPDATE, "invalid syntax"),
        ("import numpy as np", "import nompy as np", "import numpy", "nompy"),
        ("self.rate", "self.rat", UPDATE, "Did you mean `rate`"),
        ("seen.payoff", "seen.pay", UPDATE, "no attribute 'pay'"),
        (UPDATE, "values += 1", "def update", "must return the state"),
        (UPDATE, "return values, 1", "def update", "one form"),
        (UPDATE, "self.last = seen.payoff", UPDATE, "keep `last` in the state"),
        (UPDATE, "return values + self.uniform(3)", UPDATE, "only in `start`"),
        (UPDATE, "return values + np.random.rand()", "def chances", "draws random numbers"),
        (
            CHANCES,
            "return values + 1 + (__import__('random').random() < 1e-9)",
            "def chances",
            "draws random",
        ),
        (START, "return np.eye(3)[np.random.default_rng().integers(1)]", "def chances", "draws random"),
        (UPDATE, "return values + np.ones(4)", UPDATE, "broadcast"),
        (UPDATE, "x = np.zeros(3); x[0] = seen.payoff; return x", UPDATE, "dtype=object"),
        (UPDATE, "return values * __import__('math').exp(seen.payoff)", UPDATE, "np.exp"),
        (UPDATE, "return values / (seen.payoff - seen.payoff)", "def chances", "not finite"),
        (UPDATE, "return values + np.log(seen.payoff - 9)", "def chances", "not finite"),
        (CHANCES, "return values[:2]", "def chances", "3 numbers"),
        (CHANCES, "return values", "def chances", "negative, not finite or 0"),
        (CHANCES, "return 3 - values", "def chances", "negative, not finite or 0"),
        ("def chances(self, values)", "def chances(self)", "def chances", "positional argument"),
        ("def chances", "def chance", "class Learner", "needs a method `chances"),
        ("default=0.3", "default=3", "default=0.3", "rate must be a number from 0 to 1"),
        ('"rate"', '"rounds"', "class Learner", "'rounds' is taken"),
    ],
)
def test_a_mistake_is_named_by_its_line(tmp_path, old, new, blamed, message):
    model = edited(tmp_path, old, new)
    for command in (
        ["simulate", model, "--runs", "40"],
        ["fit", DATA / "example/sessions.csv", "--model", model, "--out", str(tmp_path)],
    ):
        result = invoke(*command)
        assert result.exit_code == 2, result.output
        assert f"mine.py, line {line_of(blamed)}: " in result.stderr
        assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ewaa", "Did you mean `ewa`"),
        ("absent.py:model", "no such file"),
        (f"{MY_MODEL_FILE}:mine", "Learner and model"),
    ],
)
def test_a_model_that_is_not_there(name, message):
    with pytest.raises(InputError, match=message):
        rpslab.find_model(name)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("rlf1-exp", {"game": SAFE}, "A level needs three actions"),
        ("conditional-response", {"game": FIVE, "matching": "fixed-pairs"}, "needs three actions"),
        ("conditional-response", {}, "single win"),
        ("rlf2-exp", {"matching": "computer"}, "no group whose average payoff"),
        ("ewa", {"matching": "computer", "bot": "logit"}, "no group whose counts"),
    ],
)
def test_a_model_needs_what_it_reads(model, arguments, message):
    with pytest.raises(Unsupported, match=message):
        rpslab.Setting(model, **arguments)


class Containers(rpslab.Model):
    """A dict out of alphabetical order, a named tuple, and a list used as a window."""

    def start(self):
        return Memory({"rock": 2, "paper": 0, "scissors": 1}, [0, 0])

    def chances(self, state):
        return np.array(list(state.liking.values())) + state.window[0]

    def update(self, state, seen):
        return Memory(dict(reversed(state.liking.items())), operator.add(state.window, [1])[1:])


def test_a_state_keeps_its_containers():
    choices = rpslab.simulate_choices(rpslab.Setting(Containers, rounds=3), 3000)
    shares = [np.bincount(each.ravel()) / each.size for each in choices.swapaxes(0, 1)]
    np.testing.assert_allclose(
        shares, [[2 / 3, 0, 1 / 3], [2 / 3, 0, 1 / 3], [3 / 6, 1 / 6, 2 / 6]], atol=0.01
    )


def test_a_model_sees_a_global_variable_as_it_is_now(monkeypatch):
    class Favourite(rpslab.Model):
        def chances(self, state):
            return np.eye(3)[FAVOURITE] + 1e-9

    model, study = Favourite(), rpslab.simulate("mixed", mix=(1, 0, 0), runs=2, rounds=1, players=2)
    both = rpslab.mixture("both", {"her": model, "nash": "nash"})
    for favourite in 0, 2:
        monkeypatch.setitem(globals(), "FAVOURITE", favourite)
        assert (rpslab.simulate(model).choices == favourite).all()
        assert rpslab.fit(study, both).parameters()["estimate"][0] == pytest.approx(
            1 - favourite / 2, abs=1e-3
        )


def test_a_parameter_can_be_held_fixed():
    class FictitiousPlay(type(rpslab.find_model("ewa"))):
        delta, kappa = 1, 0

    study, held = (
        rpslab.simulate("ewa", runs=3, delta=1, kappa=0),
        rpslab.find_model("ewa", kappa=1).holding(delta=1, kappa=0),
    )
    for model in FictitiousPlay, held:
        assert (rpslab.simulate(model, runs=3).choices == study.choices).mean() > 0.9
        assert rpslab.fit(study, model).parameters()["parameter"].tolist() == ["phi", "beta"]


def test_a_subclass_is_searched_within_its_own_bounds():
    class Weak(type(rpslab.find_model("rlf2-exp"))):
        parameters = (rpslab.Parameter("w", 0, 0.01), rpslab.Parameter("prior", 0, 1))

    found = rpslab.fit(rpslab.simulate("rlf2-exp", runs=2, w=0.2, rounds=30), Weak, draws=32).parameters()
    assert (found["estimate"] <= [0.01, 1]).all()


def test_a_type_in_a_mixture_may_rule_choices_out():
    both = rpslab.mixture(
        "both", {"sure": rpslab.find_model("repeat").holding(tremble=0), "nash": "nash"}, (0.3, 0.7)
    )
    study = rpslab.simulate(both, runs=6, rounds=30)
    sure = (study.choices == study.choices[:, :1]).all(axis=1).mean()
    assert rpslab.fit(study, both).parameters()["estimate"][0] == pytest.approx(sure, abs=1e-4)


def test_levels_of_reasoning_among_eight_actions():
    class TwoAhead(rpslab.Model):
        def start(self):
            return np.ones(8)

        def chances(self, weights):
            return weights

        def update(self, weights, seen):
            return np.eye(8)[np.argmax(self.game.payoffs[:, np.argmax(seen.payoffs)])]

    game = rpslab.Game(np.random.default_rng(0).integers(4, size=(8, 8)))
    study = rpslab.simulate(TwoAhead, game, matching="computer", runs=9)
    best = game.payoffs.argmax(axis=0)
    assert (study.choices[:, 1:] == best[best[study.opponents[:, :-1]]]).all()


def test_settings_that_differ_are_told_apart():
    settings = rpslab.grid(rpslab.Setting("nash", matching="computer", bot="ewa"), {"bot.beta": [0, 5]})
    assert rpslab.sweep(settings, 10)["bot.beta"].tolist() == [0, 5]
    assert [label for label, *_ in rpslab.simulate_study(settings, 2).treatments()] == [
        "nash bot.beta=0",
        "nash bot.beta=5",
    ]


@pytest.mark.slow
def test_a_learner_with_several_peaks_and_generous_bounds(public_data):
    class StickyQ(rpslab.Model):
        parameters = (
            *(rpslab.Parameter(name, 0, 1) for name in ("alpha", "forget", "eta")),
            rpslab.Parameter("beta", 0, 20),
            rpslab.Parameter("stick", -5, 5),
        )

        def start(self):
            return np.zeros(3), np.zeros(3)

        def chances(self, state):
            return rpslab.softmax(self.beta * state[0] + self.stick * state[1])

        def update(self, state, seen):
            q, c = state
            return np.where(
                seen.chosen, q + self.alpha * (seen.payoff - q), (1 - self.forget) * q
            ), c + self.eta * (seen.chosen - c)

    (found,) = rpslab.fit(rpslab.load_study("brockbank2024"), StickyQ).ranking().itertuples()
    assert found.log_likelihood == pytest.approx(-60676.6, abs=0.06)
