"""Kernels forked from one process that has imported the libraries, which saves each notebook over a second."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

from jupyter_client.provisioning import LocalProvisioner

#: Seconds between looks at a kernel that is starting or ending.
GLANCE = 0.002


class ForkedProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        context = multiprocessing.get_context("forkserver")
        arguments = cmd[cmd.index("ipykernel_launcher") + 1 :], options["cwd"], options["env"]
        child = context.Process(target=_run_kernel, args=arguments)
        child.start()
        self.process, self.pid, self.pgid = _AsPopen(child), child.pid, child.pid  # type: ignore[assignment]
        return self.connection_info

    async def kill(self, restart: bool = False) -> None:
        """Jupyter would sleep for a tenth of a second if the kernel were still there."""
        await super().kill(restart)
        for _ in range(round(0.1 / GLANCE)):
            if await self.poll() is None:
                await asyncio.sleep(GLANCE)

    async def wait(self) -> int | None:
        while await self.poll() is None:
            await asyncio.sleep(GLANCE)
        return await super().wait()


class _AsPopen:
    """What Jupyter's provisioner asks of its process."""

    stdin = stdout = stderr = None

    def __init__(self, child: BaseProcess) -> None:
        self.child, self.kill, self.terminate = child, child.kill, child.terminate
        self.asking = threading.Lock()  # the exit status comes down a pipe, once

    def poll(self) -> int | None:
        with self.asking:
            return self.child.exitcode

    def wait(self) -> int | None:
        self.child.join()
        return self.poll()

    def send_signal(self, number: int) -> None:
        if self.child.pid and self.poll() is None:
            os.kill(self.child.pid, number)


def _run_kernel(arguments: list[str], folder: str, environment: Mapping[str, str]) -> None:
    """Becomes what `python -m ipykernel_launcher` would be in that folder and environment."""
    from ipykernel.kernelapp import launch_new_instance

    from rpslab.report.preloaded import IMPORT_PATH, KERNEL_STARTED

    os.kill(os.getppid(), KERNEL_STARTED)
    # Not a session of its own, since Linux gives each session an equal share of the cores, however many threads it has.
    os.setpgid(0, 0)
    # Or else a terminal might stop it for writing from the background.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    if sys.platform == "linux":
        with suppress(OSError):  # threads that wake then wait their turn, which spares the processor's cache
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    threading.Thread(target=_end_with_the_build, daemon=True).start()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:], sys.argv[:] = IMPORT_PATH, ["ipykernel_launcher", *arguments]
    multiprocessing.set_start_method(None, force=True)
    launch_new_instance(parent_handle=os.getppid())  # with no parent it would print advice for a terminal


def _end_with_the_build() -> None:
    if build := multiprocessing.parent_process():
        build.join()
        os.killpg(0, signal.SIGKILL)
