"""What forked kernels start with: the libraries, and the work that each would otherwise do first.

Our plots and exhibits are not among it, so each notebook's record of which of those it imported stays true.
"""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages

from rpslab.paths import PACKAGE

LIBRARIES = (
    *("ipykernel.kernelapp", "ipykernel.debugger", "matplotlib_inline.backend_inline"),
    *("IPython.core.oinspect", "IPython.core.completerlib", "IPython.core.debugger"),
    *("IPython.extensions.storemagic", "tornado.platform.asyncio", "sqlite3"),
    *("matplotlib.pyplot", "rpslab.report.kernel", "rpslab.sessions.load"),
)
#: The longest notebooks start first and need none of these, so they are loaded while those run.
LATER = (
    *("seaborn", "statsmodels.formula.api", "pandas.core.reshape.reshape", "pyarrow.pandas_compat"),
    *("pandas.io.formats.csvs", "pandas.io.formats.html", "pandas.io.formats.string"),
)
#: ipykernel and seaborn import these if they can, for a person at the keyboard.
INTERACTIVE = ("debugpy", "ipywidgets")
#: A new kernel sends this to the process that forked it. One that has not asked for it ignores it.
KERNEL_STARTED = signal.SIGURG
#: Without the folder in which the build was started.
IMPORT_PATH = sys.path[:] = [folder for folder in sys.path if folder]


def _load() -> None:
    analyses = [found.name for found in walk_packages([str(PACKAGE / "analysis")], "rpslab.analysis.")]
    _import([*LIBRARIES, *analyses])
    for name in (*analyses, "rpslab.sessions.kept"):
        import_module("rpslab.runtime.source_hash").source_hash(name)
    import_module("rpslab.sessions.kept").reading_code()


def _load_the_rest(*_: object) -> None:
    signal.signal(KERNEL_STARTED, lambda *_: None)
    gc.disable()
    _import(LATER)
    gc.freeze()
    gc.enable()


def _import(names: Iterable[str]) -> None:
    """One that fails is left for the notebook that needs it to report."""
    sys.modules.update(dict.fromkeys(INTERACTIVE))  # type: ignore[arg-type]
    for name in names:
        with suppress(Exception):
            import_module(name)
    for name in INTERACTIVE:
        del sys.modules[name]


def _draw_once() -> None:
    """The first figure imports what writes each format."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcdefaults()
    figure = Figure(figsize=(1, 1))
    figure.text(0, 0, "Win")
    with mpl.rc_context({"pdf.fonttype": 42}):
        for kind in ("png", "pdf"):
            figure.savefig(io.BytesIO(), format=kind)


atexit.register(os._exit, 0)  # runs last, in place of taking every module apart
# These are read on import. They are as a kernel of its own has them.
os.environ.update(
    OPENBLAS_NUM_THREADS="1", MPLBACKEND="module://matplotlib_inline.backend_inline", MATPLOTLIBRC=os.devnull
)
# None of this is garbage, and a kernel that searched it would have to copy every page.
gc.disable()
_load()
_draw_once()
signal.signal(KERNEL_STARTED, _load_the_rest)
# Once glibc has freed so large a block, it keeps smaller ones for reuse, and does not fetch new pages for each array.
bytes(31 << 20)
gc.freeze()
gc.enable()
