import gc
import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.live import chromium

# JupyterLab brings this optional checker of addresses, which nbformat would spend a second importing and never use.
sys.modules.setdefault("rfc3987_syntax", None)

SHARED = Path(os.environ.get("RPSLAB_SHARED", Path(__file__).parents[2] / "shared"))

#: Each imports the libraries and collects every test, so more gain little and cost memory.
MOST_WORKERS = 4


def _chosen(config):
    option = config.option
    return config.args_source == config.ArgsSource.ARGS or option.keyword or getattr(option, "lf", False)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole suite runs on all cores. Chosen tests, `-s` and the debugger stay in this process, as does `-n 0`."""
    option = config.option
    watched = option.capture == "no" or option.usepdb or option.trace
    if not (_chosen(config) or watched or hasattr(config, "workerinput")) and option.numprocesses is None:
        option.numprocesses, option.maxprocesses = "auto", option.maxprocesses or MOST_WORKERS
    quick = option.markexpr == "not slow"
    if quick:
        # Small tasks on several threads mostly wait for the GIL. Tests of threads say how many they want.
        os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
    if option.numprocesses:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
        if option.dist == "no":
            # Both keep neighbours, which share kernels, together. A file's slow tests also share a build.
            option.dist = "worksteal" if quick else "loadfile"


def pytest_configure(config):
    # Looking for garbage after every 700 new objects, as Python does, would take a tenth of the time.
    gc.set_threshold(100_000)
    if not config.option.numprocesses:  # the process that only starts the workers is spared a second's import
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
        settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(config, items):
    """`slow_except(*ids)` marks as slow each case of a test whose id matches none of these patterns."""
    unmatched = {}
    for item in items:
        if marker := item.get_closest_marker("slow_except"):
            matched = {pattern for pattern in marker.args if fnmatchcase(item.callspec.id, pattern)}
            unmatched.setdefault(item.nodeid.partition("[")[0], set(marker.args)).difference_update(matched)
            if not matched:
                item.add_marker(pytest.mark.slow)
    stale = {test: patterns for test, patterns in unmatched.items() if patterns}
    if stale and not _chosen(config):
        raise pytest.UsageError(f"slow_except names cases that do not exist: {stale}")


def pytest_collection_finish():
    gc.freeze()  # the libraries and tests that were imported are never garbage


@pytest.fixture(scope="session")
def lab_files():
    """Real z-Tree and oTree files, which are not ours to distribute."""
    if not (SHARED / "formats").is_dir():
        pytest.skip("the real lab files in ../shared/formats are absent")
    return SHARED / "formats"


@pytest.fixture(scope="session")
def public_data():
    """The folder with the originals of both public data sets, which `load_study` then finds."""
    from rpslab.paths import public_data_folder

    folders = [
        folder for folder in (public_data_folder(), SHARED / "data") if (folder / "WXZ2014.rda").exists()
    ]
    if not folders:
        pytest.skip("the public data is absent: run `make data`")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RPSLAB_DATA", str(folders[0]))
        yield folders[0]


@pytest.fixture
def run(monkeypatch, tmp_path):
    """`run(sessions, notebooks, **parameters)` gives what they showed. Their tables are written to `tmp_path`."""
    from tests.chapters import run_chapters

    return lambda *arguments, **options: run_chapters(monkeypatch, tmp_path, *arguments, **options)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
