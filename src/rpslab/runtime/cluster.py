"""A Dask cluster as a pool of threads, on condition that they run the same code as this process."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from rpslab.errors import InputError
from rpslab.runtime import source_hash as hashing

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 60
SAME_CODE = (
    "Give every worker the same rpslab, llvmlite, Numba, NumPy, SciPy and pandas as here, and restart it."
)


class Pool(NamedTuple):
    submit: Callable[[Any], Future]
    #: How many tasks can run at once just now.
    threads: Callable[[], int]
    #: Whether more may be sent, to wait their turn.
    queues: bool = True


@contextmanager
def cluster_pool(function: Callable[[Any], Any], address: str) -> Iterator[Pool]:
    """Dask itself runs a lost worker's tasks again on the others."""
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs Dask, an optional extra: pip install 'rpslab[cluster]'") from None
    try:
        distributed.comm.get_address_host_port(address)  # a client given a malformed one cannot be closed
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as fault:
        raise InputError(
            f"No Dask scheduler answers at {address} ({fault}). Give the address that `dask scheduler` prints."
        ) from fault
    run = _checked_runner(function.__module__)
    executor = client.get_executor(pure=False)
    try:
        yield Pool(
            lambda task: executor.submit(run, pickle.dumps((function, task))), _ThreadCount(client, address)
        )
    except distributed.KilledWorker as fault:
        raise InputError(
            f"One task ended several workers of {address} in turn. See their logs; they may be short of memory."
        ) from fault
    except (CancelledError, OSError) as fault:
        raise InputError(f"The connection to the scheduler at {address} was lost. Start it again.") from fault
    except ImportError as fault:
        raise InputError(f"A worker of {address} cannot load rpslab. {SAME_CODE}") from fault
    finally:
        client.close()


def _checked_runner(module: str) -> Callable[[bytes], Any]:
    """Runs a pickled call if the worker's code is ours. Workers may join at any time, so every task checks.

    Dask sends a nested function whole. One that it had to import would crash a worker that lacks rpslab.
    """
    expected = hashing.source_hash(module)

    def run(call: bytes) -> Any:
        from rpslab.errors import InputError
        from rpslab.runtime.source_hash import source_hash

        if source_hash(module) != expected:
            raise InputError(
                f"A worker's code differs from this one's, so its results could too. {SAME_CODE}"
            )
        function, task = pickle.loads(call)
        return function(task)

    return run


class _ThreadCount:
    """Asks the scheduler at most once a second, and gives up on a cluster that stays empty."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.threads, self.asked, self.staffed = 0, float("-inf"), time.monotonic()

    def __call__(self) -> int:
        now = time.monotonic()
        if now - self.asked >= 1:
            if self.client.status != "running":
                raise ConnectionError(self.address)
            self.threads, self.asked = sum(self.client.nthreads().values()), now
        if self.threads:
            self.staffed = now
        elif now - self.staffed > SECONDS_WITHOUT_WORKERS:
            raise InputError(
                f"The scheduler at {self.address} has had no worker for {SECONDS_WITHOUT_WORKERS} seconds. "
                f"Start one with `dask worker {self.address}`."
            )
        return self.threads
