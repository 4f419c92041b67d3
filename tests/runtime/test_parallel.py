import threading
import time

import pytest

from rpslab.runtime.parallel import RUNNING, TASKS_A_THREAD, run_tasks, stop_if_abandoned


def test_results_come_in_the_order_of_the_tasks():
    def slowly(task):
        time.sleep(0.001 * (task % 3))
        return -task

    assert run_tasks(slowly, range(100), workers=4) == [-task for task in range(100)]
    assert run_tasks(slowly, []) == []


def test_a_failure_stops_the_job():
    started = []

    def failing(task):
        started.append(task)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_tasks(failing, range(10_000), workers=1)
    assert len(started) <= TASKS_A_THREAD


def test_a_failure_does_not_wait_for_a_long_task():
    running, finished = threading.Event(), []

    def work(task):
        if task == "fails":
            running.wait()
            raise ZeroDivisionError
        running.set()
        for _ in range(3000):
            time.sleep(0.01)
            stop_if_abandoned()
        finished.append(task)

    with pytest.raises(ZeroDivisionError):
        run_tasks(work, ["lasts", "fails"], workers=2)
    assert not finished
    stop_if_abandoned()  # outside a job it does nothing


@pytest.mark.parametrize(
    ("notebooks", "workers", "threads"), [("3", None, 2), ("9", None, 1), ("3", 4, 4), ("", None, 4)]
)
def test_a_notebook_leaves_a_core_to_each_other_one(notebooks, workers, threads, tmp_path, monkeypatch):
    (tmp_path / "running").write_text(notebooks)
    monkeypatch.setenv(RUNNING, str(tmp_path / "running"))
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    together, busy = threading.Barrier(threads, timeout=30), set()

    def count_the_busy(task):
        busy.add(task)
        together.wait()
        time.sleep(0.002)
        count = len(busy)
        busy.remove(task)
        return count

    assert max(run_tasks(count_the_busy, range(8), workers=workers)) == threads


def test_a_notebook_takes_the_cores_that_others_leave(tmp_path, monkeypatch):
    (running := tmp_path / "running").write_text("2")
    monkeypatch.setenv(RUNNING, str(running))
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    both = threading.Barrier(2, timeout=30)
    _, *later = run_tasks(lambda task: both.wait() if task else running.write_text("1"), range(3))
    assert sorted(later) == [0, 1]
