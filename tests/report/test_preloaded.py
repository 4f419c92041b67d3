import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys
from rpslab.report import preloaded
for _ in range(2):
    print(all(name in sys.modules for name in preloaded.LIBRARIES), "seaborn" in sys.modules, flush=True)
    signal.raise_signal(preloaded.KERNEL_STARTED)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux are kernels forked.")
def test_what_only_short_notebooks_need_is_loaded_once_a_kernel_has_started():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert (done.stdout.splitlines(), done.stderr) == (["True False", "True True"], "")
