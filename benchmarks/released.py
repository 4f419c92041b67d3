"""The paper's learners beside the first release, whose kernels were written by hand for them alone."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path

import numpy as np

from benchmarks.shell import ROOT
from benchmarks.timing import Measurement

RELEASE = "75c06b6"
TURNS = 30
#: Times the same job whenever it reads a line.
PROGRAM = """
import sys, time
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance
for model in sys.stdin:
    start = time.perf_counter()
    mean_distance(Setting(model.strip()), 100_000, workers=1)
    print(time.perf_counter() - start, flush=True)
"""


@cache
def released() -> Path | None:
    """A copy of that release, until this process ends. None if the commit is not at hand."""
    folder = Path(tempfile.mkdtemp())
    Finalize(None, shutil.rmtree, (folder,), exitpriority=0)  # a worker process skips atexit
    archive = ["git", "archive", RELEASE, "--output", folder / "source.zip"]
    if not shutil.which("git") or subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        return None
    shutil.unpack_archive(folder / "source.zip", folder / RELEASE)
    return folder / RELEASE


def speed_beside_release(model: str) -> Measurement:
    """The two take turns, so that the machine's moods fall on both alike."""
    job, target = f"{model}, 12 players, one core, beside release {RELEASE}", "as fast"
    if not (first := released()):
        return Measurement(job, "not run: that commit is not in this checkout", target)

    def started(root: Path) -> subprocess.Popen:
        environment = os.environ | {"PYTHONPATH": f"{root}/src", "RPSLAB_CACHE": f"{first}/cache"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-c", PROGRAM], env=environment, text=True, bufsize=1, **pipes
        )

    def seconds(process: subprocess.Popen) -> float:
        process.stdin.write(model + "\n")
        return float(process.stdout.readline())

    with started(first) as then, started(ROOT) as now:
        ratio = np.median([seconds(then) / seconds(now) for _ in range(1 + TURNS)][1:])
    return Measurement(job, f"{ratio:.2f} times as fast", target, ratio >= 1)
