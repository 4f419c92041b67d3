"""Where the notebooks, the bundled data and the caches are, in a checkout and in an installed package."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = None if (PACKAGE / "notebooks").is_dir() else PACKAGE.parents[1]
NOTEBOOKS = (CHECKOUT or PACKAGE) / "notebooks"
DATA = (CHECKOUT or PACKAGE) / "data"
EXAMPLES = (DATA / "example", (CHECKOUT or PACKAGE) / "docs" / "examples")
HELPERS = (CHECKOUT or PACKAGE.parent) / "helpers.py"


def cache_folder() -> Path:
    """Costly results and compiled kernels, shared by all studies. Safe to delete."""
    default = CHECKOUT / "build" / "cache" if CHECKOUT else user_cache_path("rpslab") / "cache"
    return Path(os.environ.get("RPSLAB_CACHE") or default).absolute()


def public_data_folder() -> Path:
    """The originals of the public data sets."""
    default = DATA / "downloads" if CHECKOUT else user_cache_path("rpslab") / "downloads"
    return Path(os.environ.get("RPSLAB_DATA") or default).absolute()
