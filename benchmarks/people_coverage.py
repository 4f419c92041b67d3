"""How often the 95% intervals of `--per-person` hold the truth, in simulated studies. It takes about 6 minutes.

Run `python -m benchmarks.people_coverage [CASE ...]`. People are drawn from laws that the fit does not assume (beta,
gamma and Dirichlet ones), meet in random pairs, and are played by the model's record in plain NumPy.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rpslab
from rpslab.analysis.fitting.estimate import FOLDS, cross_validate, held_out_groups
from rpslab.analysis.fitting.of_model import Candidate, likelihood_of
from rpslab.analysis.fitting.people.fit import score
from rpslab.analysis.fitting.people.task import Job, Task
from rpslab.analysis.fitting.search import Search
from rpslab.analysis.fitting.synthetic import draw, study_of
from rpslab.models.recording import record
from rpslab.runtime.tape import evaluate
from rpslab.study import Study

GAME, LEARNER = rpslab.Game.rps(2), "docs/examples/my_model.py:model"
SEED = 1
#: From a generator and the shape (session, player), each of the model's numbers for each person.
Population = Callable[[np.random.Generator, tuple[int, int]], list[Any]]


class Case(NamedTuple):
    model: str
    population: Population
    sessions: int = 8
    players: int = 6
    rounds: int = 100
    #: "between": half the sessions have another treatment, which adds `effect` to the first number. "within": all
    #: play both.
    treatments: str = ""
    effect: float = 0.0
    vary: tuple[str, ...] = ()
    #: Only the interval of `added` is judged. Its truth is its mean over the studies.
    added: bool = False
    studies: int = 100


def differing(random: np.random.Generator, shape: tuple[int, int]) -> list[Any]:
    return [0.8 * random.beta(2, 3, shape), random.gamma(4, 0.5, shape)]


def by_session(random: np.random.Generator, shape: tuple[int, int]) -> list[Any]:
    """Half of the variance lies between sessions."""
    rate, beta = (
        np.add(a, b) / 2
        for a, b in zip(differing(random, shape), differing(random, (shape[0], 1)), strict=True)
    )
    return [rate, beta]


def weights(model: str, spread: float, only: tuple[str, ...] = ()) -> Population:
    """Skewed about a habit model's defaults, in all its weights or `only` some."""
    parameters = rpslab.find_model(model).parameters
    return lambda random, shape: [
        p.default + spread * (random.gamma(4, 0.5, shape) - 2) * (p.name in only or not only)
        for p in parameters
    ]


def alike(*numbers: float) -> Population:
    return lambda *_: list(numbers)


FOUR = ("win_stay", "loss_stay", "item_recent", "move_recent")
CASES = {
    "people differ": Case(LEARNER, differing, sessions=6),
    "all alike": Case(LEARNER, alike(0.3, 2), sessions=6),
    "8 who differ": Case(LEARNER, differing, sessions=4, players=2),
    "8 alike": Case(LEARNER, alike(0.3, 2), sessions=4, players=2),
    "15 periods": Case(LEARNER, differing, sessions=6, rounds=15),
    "sessions differ": Case(LEARNER, by_session, sessions=6),
    "one varies": Case(LEARNER, lambda r, shape: [0.3, r.gamma(4, 0.5, shape)], sessions=6, vary=("beta",)),
    "shares": Case("mixed", lambda r, s: list(np.moveaxis(r.dirichlet([8, 6, 6], s), -1, 0)), rounds=50),
    "shares alike": Case("mixed", alike(0.4, 0.3, 0.3), rounds=50),
    "ewa": Case(
        "ewa", lambda r, s: [r.beta(6, 2, s), r.beta(2, 3, s), r.beta(1, 4, s), r.gamma(4, 0.5, s)], 6, 4
    ),
    "ewa at a bound": Case("ewa", alike(0.8, 0.5, 0, 2), 6, 4),
    "random start": Case("rlf2-exp", lambda r, s: [r.gamma(4, 0.1, s), 4], 6, 4, 50),
    "mixture": Case("nash+repeat", lambda r, s: [0.5, 0.5, 0.6 * r.beta(3, 4, s)], 6, rounds=50),
    "habits, named": Case("basic-habits", weights("basic-habits", 0.4, FOUR), 6, 4, vary=FOUR),
    "habits, named, alike": Case("habits", weights("habits", 0), 6, 4, vary=FOUR),
    "between": Case(LEARNER, by_session, sessions=6, treatments="between"),
    "between, effect": Case(LEARNER, differing, sessions=6, treatments="between", effect=0.2),
    "within": Case(LEARNER, differing, sessions=4, treatments="within"),
    "habits, between": Case("basic-habits", weights("basic-habits", 0.3), 6, 4, treatments="between"),
    "added, people differ": Case(LEARNER, differing, 6, 4, added=True),
    "added, all alike": Case(LEARNER, alike(0.3, 2), 6, 4, added=True),
}


def play(model: str, numbers: NDArray, rounds: int, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Choices and opponents' choices (session, round, player), for `numbers` (number, session, player)."""
    written, (_, sessions, players) = record(rpslab.find_model(model), GAME), numbers.shape
    inputs = {"parameter": numbers, "uniform": random.random((written.draws, sessions, players))}
    inputs |= {"matrix": GAME.payoffs.ravel(), "equilibrium": GAME.equilibrium}

    def values(wanted: Any) -> NDArray:
        found = evaluate(written.steps, wanted, lambda name, k: inputs[name][k])
        return np.reshape(
            [np.broadcast_to(each, (sessions, players)) for each in found], (-1, sessions, players)
        )

    inputs["state"], played = values(written.start), []
    for _ in range(rounds):
        weights = values(written.weights)
        if written.scale is not None:
            weights = np.exp(values([written.scale]) * (weights - weights.max(axis=0)))
        choices = draw(np.moveaxis(weights, 0, -1), random)
        order = random.permutation(players)
        opponents = choices[:, order[np.argsort(order) ^ 1]]
        payoff = GAME.payoffs[choices, opponents]
        inputs |= {"chosen": np.eye(3)[:, choices], "payoffs": GAME.payoffs[:, opponents], "payoff": [payoff]}
        inputs |= {"average": [payoff.mean(axis=1, keepdims=True)], "matches": [1]}
        inputs |= dict.fromkeys(("met", "opponent"), np.eye(3)[:, opponents])
        inputs["state"] = values(written.update)
        played.append((choices, opponents))
    choices, opponents = np.transpose(played, (1, 2, 0, 3))
    return choices, opponents


def people(case: Case, shape: tuple[int, int], random: np.random.Generator) -> NDArray:
    return np.array([np.broadcast_to(each, shape) for each in case.population(random, shape)], float)


def studies(case: Case, random: np.random.Generator) -> Iterator[tuple[Study, NDArray]]:
    """Each with its people's numbers (number, session, player). All are played at once."""
    own = np.stack([people(case, (case.sessions, case.players), random) for _ in range(case.studies)], axis=1)
    own = np.concatenate([own, own], axis=2) if case.treatments == "within" else own
    second = np.arange(own.shape[2]) >= own.shape[2] // 2
    own[0][:, second] += case.effect
    played = play(case.model, own.reshape(len(own), -1, case.players), case.rounds, random)
    for k, (choices, opponents) in enumerate(
        zip(*(np.split(each, case.studies) for each in played), strict=True)
    ):
        study = study_of(choices, opponents)
        labels = study.labels.assign(feedback=np.where(second, "b", "a")) if case.treatments else study.labels
        if case.treatments == "within":
            labels = labels.assign(session=np.tile(labels["session"][: case.sessions], 2), stage=1 + second)
        yield replace(study, labels=labels), own[:, k]


def intervals(case: Case, study: Study, own: NDArray, truths: dict[str, NDArray]) -> pd.DataFrame:
    """A row for each interval of one study, with its `kind`, `parameter` and `truth`."""
    model = rpslab.find_model(case.model)
    candidate, likelihood = Candidate.of(model, study), likelihood_of(model, study, 96)
    if case.added:
        pooled = cross_validate(likelihood, study, tabulate=False)
        folds = zip(pooled.fold_points, held_out_groups(study, FOLDS), strict=True)
        found = score(
            [Task(Job(study, candidate, case.vary, *fold)).held_out() for fold in folds], pooled, study
        )
        ends = {"estimate": found["added"], "lower": found["added_lower"], "upper": found["added_upper"]}
        return pd.DataFrame([{"kind": "added", "parameter": "", **ends}])
    search = Search(likelihood, study)
    task = Task(Job(study, candidate, case.vary, search.surface.scale.points(search.peaks()[0].places[0])))
    names = [each.name for each in task.likelihood.reported]
    if case.treatments:
        rows = task.differences()
        return rows.assign(kind="difference", truth=-case.effect * (rows["parameter"] == names[0]))
    persons, rows, _ = task.everyone()
    rows["truth"] = [truths[row.quantity][names.index(row.parameter)] for row in rows.itertuples()]
    at = [*map(names.index, persons["parameter"])], persons["session"].astype(int) - 1, persons["player"] - 1
    return pd.concat([rows.assign(kind=rows["quantity"]), persons.assign(kind="person", truth=own[at])])


def judged(case: Case, random: np.random.Generator) -> pd.DataFrame:
    """The intervals of all studies: whether each was `printed`, and whether it `holds` the truth."""
    everybody = people(case, (200_000, 1), random)[..., 0]
    truths = {
        "mean": everybody.mean(axis=1),
        "spread": everybody.std(axis=1),
        "median": np.median(everybody, axis=1),
    }
    each = [intervals(case, *made, truths).assign(study=k) for k, made in enumerate(studies(case, random))]
    rows = pd.concat(each, ignore_index=True)
    truth = rows["estimate"].mean() if case.added else rows["truth"]
    holds = (rows["lower"] - 1e-9 <= truth) & (truth <= rows["upper"] + 1e-9)
    return rows.assign(printed=rows["lower"].notna(), holds=holds)


def summary(rows: pd.DataFrame) -> str:
    """For each kind of interval, the coverage of all parameters with its standard error, and that of the worst.

    The worst is among those that got an interval in at least half of the studies.
    """
    printed, cells = rows[rows["printed"]], []
    for kind, own in printed.groupby("kind", sort=False):
        share, by_study = own["holds"].mean(), own.groupby("study")["holds"]
        error = np.linalg.norm(by_study.sum() - share * by_study.size()) / len(own)
        each = own.groupby("parameter").agg(share=("holds", "mean"), studies=("study", "nunique"))
        often = each["share"][2 * each["studies"] >= rows["study"].nunique()]
        cells.append(f"{kind} {100 * share:.1f} ± {100 * error:.1f} (worst {100 * often.min():.1f})")
    return f"{rows['printed'][rows['kind'] != 'person'].mean():.0%} printed; {'; '.join(cells)}"


def main(names: list[str]) -> None:
    for name in names or CASES:
        rows = judged(CASES[name], np.random.default_rng([SEED, *name.encode()]))
        print(f"{name}, {CASES[name].studies} studies: {summary(rows)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
