"""Against a real scheduler and worker processes, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rpslab.errors import InputError
from rpslab.models.outcomes import outcomes
from rpslab.models.setting import Setting
from rpslab.models.simulate import mean_distance
from rpslab.models.sweep import grid
from rpslab.paths import PACKAGE
from rpslab.runtime import cluster as cluster_module
from tests.commands import MY_MODEL_FILE

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

SETTINGS = grid(Setting("rlf1-exp"), {"a": [1 + step / 10 for step in range(60)]})


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, role, *options, **environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [*command, *local], env=os.environ | environment, cwd=self.folder, stderr=subprocess.DEVNULL
        )
        self.processes.append(process)
        return process

    def start_scheduler(self):
        contact = self.folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def add_worker(self, **environment):
        with distributed.Client(self.address, set_as_default=False) as client:
            before = len(client.nthreads())
            worker = self.start("worker", self.address, "--no-nanny", "--nthreads", "2", **environment)
            client.wait_for_workers(before + 1, timeout=120)
        return worker


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path)
    try:
        started.start_scheduler()
        yield started
    finally:
        for process in started.processes:
            process.kill()
            process.wait()


def sweep_while(disturb, cluster, cache, monkeypatch):
    """Call `disturb` when a few results of a sweep on the cluster are in, and most are not."""
    monkeypatch.setenv("RPSLAB_CACHE", str(cache))
    with ThreadPoolExecutor(1) as background:
        job = background.submit(outcomes, SETTINGS, 40_000, scheduler=cluster.address, resume=True)
        wait_until(lambda: job.done() or len(list(cache.glob("results/*/[!.]*"))) >= 5)
        disturb()
        assert len(list(cache.glob("results/*/[!.]*"))) < len(SETTINGS)
        return job.result()


def test_a_worker_killed_mid_run_changes_nothing(cluster, tmp_path, monkeypatch):
    victim, _ = cluster.add_worker(), cluster.add_worker()
    assert sweep_while(victim.kill, cluster, tmp_path / "cache", monkeypatch) == outcomes(SETTINGS, 40_000)


def test_a_lost_scheduler_is_reported_and_the_finished_part_kept(cluster, tmp_path, monkeypatch):
    cluster.add_worker()
    monkeypatch.setattr(cluster_module, "SECONDS_TO_CONNECT", 3)
    with pytest.raises(InputError, match="was lost"):
        sweep_while(cluster.scheduler.kill, cluster, tmp_path / "cache", monkeypatch)
    assert len(list(tmp_path.glob("cache/results/*/*"))) >= 5


def test_workers_that_are_absent_or_run_other_code_are_refused(cluster, tmp_path, monkeypatch):
    def simulate():
        return mean_distance(Setting("rlf2-exp"), 10, scheduler=cluster.address)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="no worker"):
        patch.setattr(cluster_module, "SECONDS_WITHOUT_WORKERS", 1)
        simulate()

    copy = tmp_path / "src" / "rpslab"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    rules = copy / "models" / "play_kernel.py"
    rules.write_text(rules.read_text().replace("SEED_ROWS = 8", "SEED_ROWS = 12"))
    worker = cluster.add_worker(PYTHONPATH=str(copy.parent))
    with pytest.raises(InputError, match="code differs"):
        simulate()

    worker.terminate()
    worker.wait()
    shutil.rmtree(copy / "runtime")
    cluster.add_worker(PYTHONPATH=str(copy.parent))
    with pytest.raises(InputError, match="cannot load rpslab"):
        simulate()


def test_a_scheduler_that_does_not_answer_is_reported(monkeypatch):
    monkeypatch.setattr(cluster_module, "SECONDS_TO_CONNECT", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{reserved.getsockname()[1]}", "tcp://127.0.0.1:port"):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                mean_distance(Setting("nash"), 10, scheduler=address)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"rpslab\[cluster\]"):
        mean_distance(Setting("nash"), 10, scheduler="unused")


def test_a_users_model_runs_on_workers_that_lack_its_file(cluster, tmp_path):
    cluster.add_worker()
    file = shutil.copy(MY_MODEL_FILE, tmp_path / "gone.py")
    setting = Setting(f"{file}:model", matching="random-pairs")
    file.unlink()
    assert mean_distance(setting, 999, scheduler=cluster.address) == mean_distance(setting, 999)
