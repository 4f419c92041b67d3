"""Independent tasks on this machine's cores or on a Dask cluster, through one call."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from rpslab.errors import InputError
from rpslab.runtime.cache import Entry
from rpslab.runtime.cluster import Pool, cluster_pool

Task = TypeVar("Task")
Result = TypeVar("Result")
#: Enough to keep a thread busy, and few enough that a huge job does not flood the memory or the scheduler.
TASKS_A_THREAD = 8
#: In a build, this variable names a file that says how many notebooks are running.
RUNNING = "RPSLAB_RUNNING"
_this_thread = threading.local()


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: str | None = None,
    resume: bool = False,
) -> list[Result]:
    """`[function(task) for task in tasks]`, in parallel.

    `function` is a module-level library function that releases the GIL, and each task carries its own seed,
    so the results do not depend on where they are computed. With `resume`, each result is cached as it
    arrives. `progress` labels a progress bar. `scheduler` is the address of a Dask scheduler, whose workers
    then take the place of this machine's `workers` threads.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    results: dict[int, Result] = {}
    entries = [Entry(function, task) for task in tasks] if resume else []
    for position, entry in enumerate(entries):
        with suppress(KeyError):
            results[position] = entry.load()
    waiting = {position: task for position, task in enumerate(tasks) if position not in results}
    if waiting:
        opened: AbstractContextManager[Pool] = (
            cluster_pool(function, scheduler) if scheduler else _thread_pool(function, workers)
        )
        bar = tqdm(
            desc=progress,
            ncols=78,
            total=len(tasks),
            initial=len(results),
            disable=not progress or len(tasks) == 1,
            delay=1,
            mininterval=1,
        )
        with opened as pool, bar:
            for position, result in _as_finished(pool, waiting):
                results[position] = result
                if resume:
                    entries[position].save(result)
                bar.update()
    return [results[position] for position in range(len(tasks))]


def stop_if_abandoned() -> None:
    """A long task calls this now and then, so that Ctrl-C or another task's failure need not wait for it."""
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise CancelledError


@contextmanager
def _thread_pool(function: Callable[[Any], Any], workers: int | None) -> Iterator[Pool]:
    threads = workers or joblib.cpu_count()
    abandoned = threading.Event()
    executor = ThreadPoolExecutor(threads, initializer=partial(setattr, _this_thread, "abandoned", abandoned))
    try:
        # The tasks already fill the cores, on which idle BLAS threads would spin.
        with _native_libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
            pool = Pool(lambda task: executor.submit(function, task), lambda: threads)
            if not workers and RUNNING in os.environ:
                pool = Pool(pool.submit, lambda: threads - _other_notebooks(), queues=False)
            yield pool
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


def _other_notebooks() -> int:
    """Each is left a core, since processes side by side get more done than threads that share an interpreter."""
    with suppress(OSError, ValueError):
        return int(Path(os.environ[RUNNING]).read_bytes()) - 1
    return 0


@lru_cache(maxsize=1)
def _native_libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes longer than a small job, and only an import can add one."""
    return ThreadpoolController()


def _as_finished(pool: Pool, tasks: Mapping[int, Any]) -> Iterator[tuple[int, Any]]:
    unsent = iter(tasks.items())
    running: dict[Future, int] = {}
    while True:
        room = max(0, (TASKS_A_THREAD if pool.queues else 1) * max(1, pool.threads()) - len(running))
        running |= {pool.submit(task): position for position, task in islice(unsent, room)}
        if not running:
            return
        # The time limit lets Ctrl-C through on Windows, and lets a cluster notice that it has no workers.
        done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
        for future in sorted(done, key=running.__getitem__):
            yield running.pop(future), future.result()
