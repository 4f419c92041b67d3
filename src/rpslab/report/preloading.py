"""Starting the process that kernels are forked from. It imports the libraries while the build imports its own."""

import os
import sys
import tempfile

#: A socket's path holds 103 bytes on macOS and 107 on Linux. This leaves room for "/pymp-XXXXXXXX/listener-XXXXXXXX".
MOST_BYTES_IN_TMPDIR = 70
#: Loading every library takes longer than one kernel takes to load the few that it needs.
FEWEST_NOTEBOOKS = 2


def start(notebooks: int) -> bool:
    """Whether these notebooks' kernels can be forked. Only on Linux is that safe once the libraries are loaded."""
    if sys.platform != "linux" or notebooks < FEWEST_NOTEBOOKS or temporary_path_is_too_long():
        return False
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["rpslab.report.preloaded", "rpslab.report.forked"])
    forkserver.ensure_running()
    return True


def temporary_path_is_too_long() -> bool:
    return os.name == "posix" and len(tempfile.gettempdirb()) > MOST_BYTES_IN_TMPDIR
