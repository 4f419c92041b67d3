"""Running notebooks through papermill, each in a kernel of its own."""

import logging
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.channels import AsyncZMQSocketChannel
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from rpslab.errors import InputError, NotebookFailed
from rpslab.paths import cache_folder, public_data_folder
from rpslab.report.forked import GLANCE, ForkedProvisioner
from rpslab.report.preloading import temporary_path_is_too_long
from rpslab.runtime.parallel import RUNNING

#: Nobody will recall a command, and most of what a kernel holds is libraries, in which there is no garbage to find.
KERNEL_OPTIONS = (
    "--HistoryManager.enabled=False",
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",
)


class _PromptChannel(AsyncZMQSocketChannel):
    async def get_msg(self, timeout: float | None = None) -> dict[str, Any]:  # type: ignore[override]
        """Only the greeting of a new kernel sets a time limit, and then sits it out."""
        return await super().get_msg(timeout and min(timeout, GLANCE))


class _PromptClient(AsyncKernelClient):
    """Jupyter's own waits a third of a second for each kernel, which is as long as many a notebook takes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, iopub_channel_class=_PromptChannel)
        self.context.setsockopt(zmq.RECONNECT_IVL, int(1000 * GLANCE))


class Kernels:
    """Runs notebooks from several threads, and can stop them all. The file `running` says how many there are."""

    def __init__(self, running: Path, *, fork: bool) -> None:
        self.running, self.fork = running, fork
        self.started: list[Any] = []
        self.stopped = False
        logging.getLogger("papermill").disabled = True  # it would report each kernel that we stop as a death

    def run(self, notebook: Path, executed: Path, parameters: Mapping[str, object]) -> None:
        with _scratch_folder() as scratch:
            try:
                result = papermill.execute_notebook(
                    _literal(notebook),
                    _literal(executed),
                    parameters=dict(parameters),
                    kernel_name="python3",
                    language="python",
                    kernel_manager_class=self._manager(notebook.parent, Path(scratch)),
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    stderr_file=sys.stderr,
                    start_timeout=300,
                    shutdown_kernel="immediate",
                    extra_arguments=list(KERNEL_OPTIONS),
                )
            except papermill.PapermillExecutionError as failure:
                result = nbformat.read(executed, 4)
                if (error := _first_error(result)) and error.ename == "Unsupported":
                    return  # the design rules out the rest, and the chapter will say so
                if error and error.ename == "InputError":
                    raise InputError(error.evalue) from failure
                if error:
                    raise NotebookFailed(
                        f"{notebook.name} failed with {error.ename}: {error.evalue}\nThe traceback is in {executed}"
                    ) from failure
            except RuntimeError as failure:
                raise NotebookFailed(
                    f"{notebook.name} did not finish, because its Python process ended ({failure}). A cell may "
                    "have crashed or called exit(), or memory ran out, which `--jobs 1` can cure."
                ) from failure
            except (ValueError, AttributeError, nbformat.ValidationError) as fault:
                raise InputError(
                    f"{notebook} is not a valid notebook ({str(fault).splitlines()[0]}). Save it again from Jupyter."
                ) from fault
        # papermill takes sys.exit(0) for success, and skips the remaining cells.
        for cell in result.cells:
            if cell.metadata.get("papermill", {}).get("exception"):
                raise NotebookFailed(
                    f"{notebook.name} called sys.exit() before its end, so its chapter is incomplete. Remove the "
                    f"call, which is in cell [{cell.execution_count}] of {executed}"
                )

    def stop(self) -> None:
        self.stopped = True
        for process in self.started:
            process.kill()

    def _manager(self, folder: Path, scratch: Path) -> type[AsyncKernelManager]:
        kernels = self
        (scratch / "matplotlibrc").touch()
        environment = os.environ | {
            # These four keep the user's start-up files and plot settings out.
            "IPYTHONDIR": str(scratch),
            "PYTHONSTARTUP": "",
            "MATPLOTLIBRC": str(scratch),
            "MPLBACKEND": "",
            "RPSLAB_CACHE": str(cache_folder()),
            "RPSLAB_DATA": str(public_data_folder()),
            RUNNING: str(self.running),
            "OPENBLAS_NUM_THREADS": "1",  # the notebooks already fill the cores
        }

        class ThisInterpreter(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                # With no folders to search, "python3" can only be the running interpreter.
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
                self.client_factory = _PromptClient
                if os.name == "posix":  # socket files, unlike ports, cannot be raced for
                    self.transport, self.ip = "ipc", str(scratch / "kernel")
                if kernels.fork:
                    self.provisioner = ForkedProvisioner(kernel_spec=self.kernel_spec, parent=self)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                await super().start_kernel(**options | {"cwd": str(folder), "env": environment})
                kernels.started.append(self.provisioner.process)  # type: ignore[union-attr]
                if kernels.stopped:
                    kernels.stop()

        return ThisInterpreter


def _first_error(notebook: Any) -> Any:
    """papermill goes on after a cell with Jupyter's tag `raises-exception`, but then reports it all the same."""
    cells = (cell for cell in notebook.cells if "raises-exception" not in cell.metadata.get("tags", ()))
    outputs = (output for cell in cells for output in cell.get("outputs", ()))
    return next(
        (each for each in outputs if each.output_type == "error" and each.ename != "SystemExit"), None
    )


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(
        dir="/tmp" if temporary_path_is_too_long() else None, ignore_cleanup_errors=True
    )


def _literal(path: Path) -> str:
    """papermill reads a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")
