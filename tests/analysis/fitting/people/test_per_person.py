from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special

import rpslab
from rpslab.analysis.fitting.estimate import held_out_groups
from rpslab.analysis.fitting.of_model import Candidate
from rpslab.analysis.fitting.people import posterior, wording
from rpslab.analysis.fitting.people.task import Job, Task
from rpslab.analysis.fitting.synthetic import study_of
from rpslab.exhibits.people import people_differ
from tests.commands import invoke


def repeaters(trembles, rounds=60, seed=0, feedback=""):
    """People (session, player) who leave their last action with these chances."""
    random, (sessions, players) = np.random.default_rng(seed), trembles.shape
    moves = (random.random((sessions, rounds, players)) < trembles[:, None]) * random.integers(
        1, 3, (sessions, rounds, players)
    )
    study = study_of((moves.cumsum(axis=1) % 3).astype(np.int8), None)
    return replace(study, labels=study.labels.assign(feedback=feedback))


def task(study, model="repeat", point=(0.3,), vary=(), **job):
    return Task(Job(study, Candidate.of(rpslab.find_model(model), study), vary, np.array(point), **job))


def test_people_who_differ_are_told_apart_and_predicted_better():
    trembles = np.random.default_rng(0).uniform(0.05, 0.6, (6, 6))
    fits = rpslab.fit(repeaters(trembles), "repeat", per_person=True, folds=2)
    people, score = fits.per_person.people, fits.per_person.scores.iloc[0]
    assert people["lower"].le(trembles.ravel()).mean() > 0.9 < people["upper"].ge(trembles.ravel()).mean()
    assert np.corrcoef(people["estimate"], trembles.ravel())[0, 1] > 0.85
    assert (
        0 < score["added_lower"] < score["added"] == pytest.approx(score["gain"] - fits.ranking()["gain"][0])
    )
    shown = people_differ(fits)
    assert (
        "helps to predict her" in shown.parts[1].markdown
        and "does not prove that the players differ" in shown.parts[1].markdown
        and "clearly differ in tremble" in shown.parts[2].markdown
    )


def test_people_who_are_alike_may_have_no_spread_and_gain_nothing():
    found = rpslab.fit(repeaters(np.full((6, 6), 0.3)), "repeat", per_person=True, folds=2).per_person
    assert found.population.query("quantity == 'spread'")["lower"].item() == 0
    assert abs(found.scores["added"].item()) < 0.003


def test_shares_that_are_alike_may_have_no_spread_either():
    study = rpslab.simulate("mixed", rpslab.Game(np.eye(4)[::-1]), players=6, runs=3, rounds=30)
    population = task(study, "mixed", (1 / 4, 1 / 3, 1 / 2)).everyone()[1]
    assert population.query("quantity == 'spread'")["lower"].tolist() == [0] * 4


def test_held_out_sessions_have_no_say_in_the_population_that_scores_them():
    trembles = np.random.default_rng(0).uniform(0.05, 0.6, (4, 3))
    study, other = repeaters(trembles), repeaters(trembles * 0, seed=1)
    held = held_out_groups(study, 2)[0]
    changed = replace(study, choices=np.where(held[:, None, None], other.choices, study.choices))
    np.testing.assert_allclose(*(task(each, held=held).newcomer() for each in (study, changed)), rtol=1e-5)


def test_a_difference_between_treatments_is_judged_against_sessions():
    """The same people and treatments, where first the sessions differ as much as those do, and then they do not."""
    trembles = np.repeat([0.1, 0.15, 0.45, 0.25, 0.5, 0.55], 12).reshape(2, 3, 12)
    labels = np.repeat(["cold", "hot"], 3)
    by_session, mixed = (
        task(repeaters(each.reshape(6, 12), feedback=labels)).differences().iloc[0]
        for each in (trembles, trembles.transpose(0, 2, 1))
    )
    assert by_session["lower"] < -0.2 < 0 < by_session["upper"] and by_session["p"] > 0.05
    assert mixed["lower"] < -0.2 < mixed["upper"] < 0 and mixed["p"] < 0.05


def test_someone_in_two_treatments_is_one_person_and_her_own_control():
    trembles = np.random.default_rng(0).uniform(0.05, 0.55, (24, 1))
    apart = repeaters(
        np.concatenate([trembles, trembles + 0.08]), 200, feedback=np.repeat(["cold", "hot"], 24)
    )
    labels = apart.labels.assign(
        session=np.tile(apart.labels["session"][:24], 2), stage=np.repeat([1, 2], 24)
    )
    twice = replace(apart, labels=labels)
    paired, unpaired = (task(study).differences().iloc[0] for study in (twice, apart))
    assert paired["lower"] < -0.08 < paired["upper"] < 0
    assert paired["upper"] - paired["lower"] < 0.7 * (unpaired["upper"] - unpaired["lower"])
    assert len(task(twice).everyone()[0]) == 24


def test_a_mixture_gives_each_person_her_chance_of_each_type():
    trembles = np.tile([0.1, 2 / 3], (3, 4))
    people, population, _ = task(repeaters(trembles), "nash+repeat", (0.5, 0.3), vary=("share",)).everyone()
    chances = people.query("parameter == 'share repeat'")["estimate"].to_numpy()
    assert chances == pytest.approx(1.0 * (trembles.ravel() < 0.5), abs=0.01)
    # Twelve of each type and a uniform prior make the share beta(13, 13).
    share = population.query("parameter == 'share repeat' and quantity == 'mean'").iloc[0]
    assert share["estimate"] == pytest.approx(0.5, abs=0.02)
    assert share["lower"] == pytest.approx(special.betaincinv(13, 13, 0.025), abs=0.03)


class Echo(rpslab.Model):
    """A weight for each of her last 14 choices, the oldest first."""

    parameters = tuple(rpslab.Parameter(f"back_{k}", -5, 5) for k in range(14, 0, -1))

    def start(self):
        return np.zeros((14, 3))

    def chances(self, past):
        return rpslab.softmax(np.array([getattr(self, p.name) for p in self.parameters]) @ past)

    def update(self, past, seen):
        return np.concatenate([past[1:], seen.chosen[None]])


@pytest.mark.slow
def test_of_many_parameters_those_that_differ_are_picked():
    study = repeaters(np.random.default_rng(0).uniform(0.05, 0.66, (4, 6)), 100)
    point = rpslab.fit(study, Echo(), folds=2).fits[0].point
    picked = task(study, Echo(), point)
    assert picked.varying.sum() == 4 and picked.varying[-1]
    people, population, facts = picked.everyone()
    assert people["lower"].isna().all() and population["lower"].isna().all() and facts["converged"]
    assert "get no interval" in wording.reliability(pd.Series(facts))
    people, population, _ = task(study, Echo(), point, vary=("back_1",)).everyone()
    assert people["lower"].notna().all() and set(population.dropna(subset="lower")["parameter"]) == {"back_1"}
    with pytest.raises(rpslab.InputError, match="At most 12"):
        task(study, Echo(), point, vary=tuple(p.name for p in Echo.parameters))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "vary", "reason"), [("rlf1-exp", "w", "model of levels"), ("satisficer", "forget", "not known")]
)
def test_a_model_whose_intervals_are_in_doubt_gets_estimates_and_the_reason(model, vary, reason):
    study = rpslab.simulate(model, players=3, rounds=20)
    found = rpslab.fit(study, model, per_person=True, vary=[vary], draws=32, only_scored=[model]).per_person
    for table in (found.people, found.population):
        assert table["estimate"].notna().all() and len(table)
        assert table[["lower", "upper"]].isna().all(axis=None)
    assert reason in wording.reliability(next(found.scores.itertuples()))


def test_chains_that_were_cut_short_give_no_intervals(monkeypatch):
    monkeypatch.setattr(posterior, "BLOCK", 16)
    monkeypatch.setattr(posterior, "MOST_BLOCKS", 1)
    people, population, facts = task(repeaters(np.full((3, 2), 0.3))).everyone()
    assert people["lower"].isna().all() and population["lower"].isna().all()
    assert "did not converge" in wording.reliability(pd.Series(facts))


@pytest.fixture
def table(tmp_path):
    """Two sessions whose pairs cut across the order of the labels. Only p2 always plays rock."""
    rows = pd.MultiIndex.from_product(
        [["x", "y"], range(1, 41), ["p1", "p2", "p3", "p10"]], names=["session", "period", "subject"]
    )
    table = rows.to_frame(index=False)
    table["group"] = table["subject"].map({"p1": 1, "p3": 1, "p2": 2, "p10": 2})
    random = np.random.default_rng(0).choice(["rock", "paper", "scissors"], len(table))
    table.assign(choice=np.where(table["subject"] == "p2", "rock", random), a=2).to_csv(
        tmp_path / "t.csv", index=False
    )
    return lambda *options: invoke("fit", tmp_path / "t.csv", "--out", tmp_path / "out", *options)


@pytest.mark.slow
def test_the_command_numbers_players_in_the_order_of_their_labels(table, tmp_path):
    result = table("--model", "mixed", "--model", "nash", "--per-person")
    assert result.exit_code == 0 and "Each person's own parameters in mixed" in result.output, result.output
    people = pd.read_csv(tmp_path / "out/tables/fit_people.csv")
    assert list(people)[:7] == ["model", "session", "player", "parameter", "estimate", "lower", "upper"]
    rocky = people.query("parameter == 'chance of rock' and estimate > 0.8")
    assert rocky[["session", "player"]].to_numpy().tolist() == [["x", 2], ["y", 2]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--model", "ewa", "--vary", "betta"], "Did you mean `beta`"),
        (["--model", "nash", "--per-person"], "has parameters"),
    ],
)
def test_a_mistake_gets_its_cure_and_writes_nothing(table, tmp_path, options, said):
    result = table(*options)
    assert result.exit_code == 2 and said in result.output and not (tmp_path / "out").exists()


def test_one_person_is_no_population():
    with pytest.raises(rpslab.Unsupported, match="from 2 to"):
        rpslab.fit(repeaters(np.full((1, 1), 0.3)), "repeat", per_person=True)
