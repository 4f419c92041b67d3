"""The other commands, each as a whole process. The studies are simulated learners, 12 players for 100 periods."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shell import Run, Shell, write_study
from benchmarks.timing import Measurement


def timed(job: str, run: Run, seconds: float | None = None) -> Measurement:
    if seconds is None:
        return Measurement(job, str(run))
    return Measurement(job, str(run), f"{seconds:g} s" + ", 2 GB" * (seconds > 3), run.within(seconds))


def models(shell: Shell) -> Iterator[Measurement]:
    simulate = "simulate rlf2-exp --runs"
    yield timed("`rpslab simulate`, 100,000 runs, cold", shell.rpslab(f"{simulate} 100000", cold=True))
    yield timed("`rpslab simulate`, 10 million runs", shell.rpslab(f"{simulate} 10000000"))
    sweep = shell.rpslab("simulate rlf1-exp --sweep a=1.1:4:30")
    yield timed("`rpslab simulate`, a sweep of 30 points", sweep)
    yield timed("`rpslab power`, cold", shell.rpslab("power rlf2-exp --out power", cold=True))


def studies(shell: Shell) -> Iterator[Measurement]:
    write_study(shell.folder / "small.csv")
    write_study(shell.folder / "large.csv", sessions=3000)
    yield timed("`rpslab check`, 3.6 million choices", shell.rpslab("check large.csv"))
    large = shell.rpslab("analyse large.csv --out large", cold=True)
    yield timed("`rpslab analyse`, 3.6 million choices, cold", large, 15)
    yield timed(
        "`rpslab animate`, one session", shell.rpslab("animate small.csv --session sim-01 --out small")
    )


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(Path(folder))
        yield timed("`rpslab --help`", shell.rpslab("--help"), 0.3)
        yield from models(shell)
        yield from studies(shell)
        search = "from rpslab.papers.hoffman2015.stand_in import stand_in; stand_in()"
        yield timed("The search for the stand-in, cold", shell.python("-c", search, cold=True), 20)
        yield timed("`make atlas`, cold", shell.rpslab("atlas --out atlas", cold=True), 300)
