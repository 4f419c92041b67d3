"""Loading 30,000 choices of 100 people against a computer, and ten times as many, in each layout and nested format.

The files are read each time, as `load_study` does only when they have changed.
"""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from scipy.io import savemat

from benchmarks.timing import Measurement, best_time
from rpslab.sessions.from_files import read_study

ROUNDS = 300
NAMES = np.array(["rock", "paper", "scissors"])
BY_ROUND = 'design = "computer"\n[columns]\nchoice = "own.{round}"\nopponent_choice = "cpu.{round}"\n'
CODES = '[choices]\n0 = "rock"\n1 = "paper"\n2 = "scissors"\n'


def studies(folder: Path, people: int) -> Iterator[tuple[str, Path]]:
    own, cpu = np.random.default_rng(0).integers(3, size=(2, people, ROUNDS))
    session, period = np.indices(own.shape).reshape(2, -1) + 1
    base = pd.DataFrame({"session": session, "period": period, "subject": 1, "choice": NAMES[own.ravel()]})
    plain = base.assign(opponent_choice=NAMES[cpu.ravel()])

    def study(name: str, keys: str = "") -> Path:
        (path := folder / f"{name}.toml").write_text(f'files = ["{name}"]\na = 2\n{keys}')
        return path

    def csv(table: pd.DataFrame, keys: str = "") -> Path:
        table.to_csv(folder / "d.csv", index=False)
        return study("d.csv", keys)

    yield "the plain table", csv(plain)
    both = plain.drop(columns="subject").rename(columns={"choice": "p1", "opponent_choice": "p2"})
    yield "two people on a row", csv(both, 'players = ["p1", "p2"]\n[columns]\nchoice = "{player}"')
    names = [f"{side}.{number + 1}" for side in ("own", "cpu") for number in range(ROUNDS)]
    yield "a column for each round", csv(pd.DataFrame(NAMES[np.hstack([own, cpu])], columns=names), BY_ROUND)
    bots = base.assign(subject=2, choice=plain["opponent_choice"], is_bot=1)
    yield "bots' rows", csv(pd.concat([base.assign(is_bot=0), bots]))
    yield "outcomes", csv(base.assign(outcome=np.array(["tie", "win", "loss"])[(own - cpu).ravel() % 3]))
    trials = plain.drop(columns="session").to_dict("records")
    games = [{"session": n, "rounds": trials[n * ROUNDS : (n + 1) * ROUNDS]} for n in range(people)]
    (folder / "d.json").write_text(json.dumps(games))
    yield "nested JSON", study("d.json")
    pyreadstat.write_sav(plain, str(folder / "d.sav"))
    yield "SPSS", study("d.sav")
    savemat(folder / "d.mat", {"own": own, "cpu": cpu})
    yield "MATLAB matrices", study("d.mat", BY_ROUND + CODES)


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            {job: best_time(partial(read_study, path), 2) for job, path in studies(Path(folder), people)}
            for people in (100, 1_000)
        )
    for job, seconds in small.items():
        result = f"{seconds:.2f} s, and {large[job]:.2f} s at ten times the size"
        yield Measurement(job, result, "under 15 times as long", large[job] < 15 * seconds)
