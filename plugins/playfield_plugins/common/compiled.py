"""Numba decorators: compile on first use, keep the result on disk, and keep the type annotations.

Numba's cache watches only the file that defines a function, so compiled functions that call
each other belong in one file.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that allocates nothing, so needs no reference counts."""
    options = {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # there is no writable folder for the cache
        return cast(Function, numba.njit(**options)(function))


def helper(function: Function) -> Function:
    """Compile a function that allocates nothing and that only compiled code calls."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


@cache
def _announce_once() -> None:
    logging.getLogger("playfield").info("Compiling for this machine (first use only)")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce_once()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
