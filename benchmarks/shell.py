"""Running a checkout's commands as whole processes, with their time and memory."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from rpslab.models.setting import Setting
from rpslab.models.simulate import simulate_study
from rpslab.paths import public_data_folder

ROOT = Path(__file__).parents[1]
MOST_BYTES = 2e9


def write_study(
    path: Path, sessions: int = 30, players: int = 12, periods: int = 100, model: str = "ewa"
) -> None:
    """Simulated learners in the paper's six treatments."""
    settings = [Setting(model, a=a, players=players, rounds=periods) for a in (1.1, 2, 4)] * 2
    study = simulate_study(settings, sessions // 6, feedback=["frequency"] * 3 + ["payoff"] * 3)
    study.to_frame().to_csv(path, index=False)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    log: str

    def __str__(self) -> str:
        memory = f", {self.peak_bytes / 1e9:.2f} GB" if self.seconds > 1 else ""
        return f"{self.seconds:.{2 if self.seconds < 3 else 1}f} s{memory}"

    def within(self, seconds: float) -> bool:
        return self.seconds <= seconds and self.peak_bytes < MOST_BYTES

    def longest_notebooks(self) -> str:
        """Of a build. Two or more run at a time and share the cores."""
        found = re.findall(r"\] ([\w ]+) \((\d+) s\)", self.log)
        longest = sorted(found, key=lambda each: -int(each[1]))[:6]
        return ", ".join(f"{name} ({seconds} s)" for name, seconds in longest)


class Shell:
    """It works in `folder`, on the code in `checkout`."""

    def __init__(self, folder: Path, checkout: Path = ROOT) -> None:
        self.folder, self.cache = folder, folder / "cache"
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(checkout / "src"), str(checkout)]),
            "RPSLAB_CACHE": str(self.cache),
            "RPSLAB_DATA": str(public_data_folder()),
        }

    def rpslab(self, command: str, *, cold: bool = False) -> Run:
        return self.python("-m", "rpslab", *command.split(), cold=cold)

    def python(self, *arguments: str, cold: bool = False) -> Run:
        if cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        log, start, peak = self.folder / "log", time.perf_counter(), 0
        with log.open("w") as output:
            process = psutil.Popen(
                [sys.executable, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdout=output,
                stderr=output,
            )
            while process.poll() is None:
                peak = max(peak, _tree_memory(process))
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.5)
        run = Run(time.perf_counter() - start, peak, log.read_text())
        if process.returncode:
            print(run.log[-3000:], file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, arguments)
        return run


def _tree_memory(process: psutil.Popen) -> int:
    with suppress(psutil.Error):
        used = (member.memory_full_info() for member in [process, *process.children(recursive=True)])
        return sum(getattr(each, "pss", each.rss) for each in used)
    return 0
