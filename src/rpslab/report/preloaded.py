"""What forked kernels start with: the libraries, and the work that each would otherwise do first.

Our plots and exhibits are not among it, so each notebook's record of which of those it imported stays true.
"""

import gc
import io
import os
import sys
from importlib import import_module
from pkgutil import walk_packages

from rpslab.paths import PACKAGE

LIBRARIES = (
    *("ipykernel.kernelapp", "ipykernel.debugger", "matplotlib_inline.backend_inline"),
    *("seaborn", "statsmodels.formula.api", "rpslab.report.kernel"),
    *("rpslab.sessions.load", "rpslab.sessions.from_files"),
)
#: Without the folder in which the build was started.
IMPORT_PATH = sys.path[:] = [folder for folder in sys.path if folder]


def _load() -> None:
    analyses = [found.name for found in walk_packages([str(PACKAGE / "analysis")], "rpslab.analysis.")]
    for name in (*LIBRARIES, *analyses):
        import_module(name)
    for name in analyses:
        import_module("rpslab.runtime.source_hash").source_hash(name)


def _draw_once() -> None:
    """The first figure builds the parser of formulas and imports what writes each format."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcdefaults()
    figure = Figure(figsize=(1, 1))
    figure.text(0, 0, "Win $a$")
    with mpl.rc_context({"pdf.fonttype": 42}):
        for kind in ("png", "pdf"):
            figure.savefig(io.BytesIO(), format=kind)


# These are read on import. They are as a kernel of its own has them.
os.environ.update(
    OPENBLAS_NUM_THREADS="1", MPLBACKEND="module://matplotlib_inline.backend_inline", MATPLOTLIBRC=os.devnull
)
os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or the debugger, which no build uses, gives advice
# None of this is garbage, and a kernel that searched it would have to copy every page.
gc.disable()
_load()
_draw_once()
gc.freeze()
gc.set_threshold(100_000)
gc.enable()
