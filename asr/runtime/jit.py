"""The decorator that every numba kernel is compiled with."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from asr.runtime.digest import source_digest

log = logging.getLogger(__name__)

# All of fastmath except its promise of no infinities, which log-domain code breaks.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any], **extra: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and cache on disk wherever that is possible.

    Kernels check no bounds: their Python wrappers validate shapes and fix dtypes.
    """
    # numba names its cache files after the function and misses edits to callees in other files.
    function.__qualname__ += f"_{source_digest(function.__module__)[:8]}"
    options: dict[str, Any] = {"nogil": True, "fastmath": _FASTMATH, "error_model": "numpy", **extra}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so is spared numba's atomic reference counting."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A bare kernel that only other kernels call. Having no Python entry, it compiles sooner."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)


class _CompilationNotice(event.Listener):
    given = False

    def on_start(self, event: event.Event) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.partition(".")[0] != "numba":
            self.given = True
            log.info("Compiling numba kernels as they are needed. Later runs reuse them.")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
