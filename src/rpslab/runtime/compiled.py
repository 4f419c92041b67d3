"""Numba compilation with a disk cache that notices edits to any file a kernel uses."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

from rpslab.paths import cache_folder
from rpslab.runtime.source_hash import source_hash


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`numba.njit`, releasing the GIL. Numba itself watches only the kernel's own file."""

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        config: Any = numba.config
        users_folder = config.CACHE_DIR
        config.CACHE_DIR = str(cache_folder() / "kernels" / source_hash(function.__module__))
        try:
            return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            config.CACHE_DIR = users_folder

    return compile_lazily


#: For a function that only kernels call, and that allocates nothing. It is compiled once, whatever constants it is
#: given, with no entry from Python. It is then written into its callers, since a call would copy each array's header.
kernel_part = register_jitable(_nrt=False, error_model="numpy", forceinline=True)
