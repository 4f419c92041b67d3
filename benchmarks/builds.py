"""The paper, a study's report and the quick tests, beside the first release (commit 75c06b6), which did far less.

That release had no companion, stand-in search, audit or per-person fits, ranked a few models, and had 928 quick tests.
A study has 30 sessions of 12 simulated learners for 100 periods. They follow `ewa`. The report is also timed on
`nash` and `satisficer` players, for whom each person's own parameters take longer to fit.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.released import RELEASE, released
from benchmarks.shell import ROOT, Run, Shell, write_study
from benchmarks.timing import Measurement
from rpslab.sessions.locate import prepared_public_studies

OTHER_PLAYERS = ("nash", "satisficer")

#: Each is a file of the checkout, some text in it, and what an editor might make of that.
EDITS = {
    "a notebook's prose": ("notebooks/08_sweeps.ipynb", '"# ', '"# Edited: '),
    "a plot": ("src/rpslab/plots/flow.py", '"""', '"""Edited. '),
}


def beside(job: str, then: Run, now: Run, times: float) -> Measurement:
    result = f"{now}, against {then}: {then.seconds / now.seconds:.2f} times as fast"
    target = "as fast" if times == 1 else f"{times:g} times as fast"
    return Measurement(job, result, target, now.within(then.seconds / times))


def paper(then: Shell, now: Shell) -> Iterator[Measurement]:
    build, data = "report --out paper", "with" if prepared_public_studies() else "without"
    old, clean = (shell.rpslab(build, cold=True) for shell in (then, now))
    yield beside(f"`make all`, {data} the public data, cold", old, clean, 1)
    yield Measurement("its longest notebooks", clean.longest_notebooks())
    run = now.rpslab(build)
    yield Measurement("`make all`, nothing changed", str(run), "1 s", run.within(1))
    for what, (name, text, edited) in EDITS.items():
        file = now.folder / name
        file.write_text(file.read_text(encoding="utf-8").replace(text, edited, 1), encoding="utf-8")
        run = now.rpslab(build)
        result = f"{run.seconds:.1f} s, {run.seconds / clean.seconds:.0%} of the cold build"
        yield Measurement(
            f"`make all`, after an edit to {what}", result, "10%", run.within(clean.seconds / 10)
        )


def study(then: Shell, now: Shell) -> Iterator[Measurement]:
    for shell in (then, now):
        write_study(shell.folder / "study.csv")
        for model in OTHER_PLAYERS:
            write_study(shell.folder / f"{model}.csv", model=model)
    old, new = (shell.rpslab("report study.csv --out study", cold=True) for shell in (then, now))
    yield beside("`rpslab report` on the study, cold", old, new, 1.5)
    yield Measurement("its longest notebooks", new.longest_notebooks())
    for model in OTHER_PLAYERS:
        old, new = (shell.rpslab(f"report {model}.csv --out {model}", cold=True) for shell in (then, now))
        yield beside(f"`rpslab report` on the `{model}` study, cold", old, new, 1.5)
    for feedback in "payoff", "frequency":
        plan = f"power --fit study.csv --feedback {feedback} --out {feedback}"
        old, new = (shell.rpslab(plan, cold=True) for shell in (then, now))
        yield beside(f"`rpslab power --fit` on the study's {feedback} feedback, cold", old, new, 1.5)


def quick_tests(then: Shell, now: Shell) -> Iterator[Measurement]:
    old, new = (shell.python("-m", "pytest", "-q", "-m", "not slow", cold=True) for shell in (then, now))
    result = (
        f"{new.seconds:.0f} s, against {old.seconds:.0f} s: {old.seconds / new.seconds:.2f} times as fast"
    )
    yield Measurement(
        '`pytest -m "not slow"`, cold', result, "2 times as fast", 2 * new.seconds <= old.seconds
    )


def measure() -> Iterator[Measurement]:
    if not (first := released()):
        yield Measurement("All of these", f"not run: commit {RELEASE} is not in this checkout")
        return
    with tempfile.TemporaryDirectory() as folder:
        unneeded = shutil.ignore_patterns(".git", ".venv", "build", ".*_cache")
        copy = Path(shutil.copytree(ROOT, Path(folder, "checkout"), ignore=unneeded))
        shells = [Shell(checkout, checkout) for checkout in (first, copy)]
        for shell in shells:  # so that neither pays for Python's own compiling
            shell.python("-m", "compileall", "-q", "src", "helpers.py")
        for part in (paper, study, quick_tests):
            yield from part(*shells)
