"""Compiling a loop with Numba, when it is first wanted."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numba
from numba import types

FRAME = types.Array(types.uint8, 2, "C", readonly=True)
"""H×3W bytes."""


@cache
def compiled(function: Any, signature: Any, *others: ModuleType) -> Callable[..., Any]:
    """It runs outside the GIL. This takes a second after an install; Numba then keeps it on disk.

    Numba watches only the function's own file for changes, so name any `others` that it draws on.
    """
    sources = "".join(map(inspect.getsource, others))
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(sources.encode())}"
    options: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    try:
        return numba.njit(signature, cache=True, **options)(function)
    except (RuntimeError, OSError):  # nowhere to keep a cache: read-only install and home
        return numba.njit(signature, **options)(function)
