"""Each command on a paper-sized study (30 sessions of 12 simulated learners for 100 periods), cold, and then on one
with ten times the sessions, the players in a group, or the periods."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shell import Shell, write_study
from benchmarks.timing import Measurement

LARGER = {"sessions": 300, "players": 120, "periods": 1000}
COMMANDS = {
    "check": "check {study}.csv",
    "analyse": "analyse {study}.csv --out {study}-analyse",
    "fit": "fit {study}.csv --out {study}-fit",
    "power --fit": "power --fit {study}.csv --feedback payoff --out {study}-power",
    "report": "report {study}.csv --out {study}-report",
}


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(Path(folder))
        write_study(shell.folder / "usual.csv")
        for name, size in LARGER.items():
            write_study(shell.folder / f"{name}.csv", **{name: size})
        for job, command in COMMANDS.items():
            usual, *larger = (
                shell.rpslab(command.format(study=name), cold=True) for name in ("usual", *LARGER)
            )
            ratios = (
                f"{run.seconds / usual.seconds:.1f}× for the {name}"
                for name, run in zip(LARGER, larger, strict=True)
            )
            peak = max(run.peak_bytes for run in larger)
            yield Measurement(
                f"`rpslab {job}`",
                f"{usual.seconds:.1f} s; {', '.join(ratios)}; at most {peak / 1e9:.1f} GB",
                "10×, 2 GB",
                all(run.within(10 * usual.seconds) for run in larger),
            )
