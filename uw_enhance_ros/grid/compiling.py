"""Compiling a loop with Numba, when it is first wanted."""

import inspect
import zlib
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any

import numba
from numba import types

FRAME = types.Array(types.uint8, 2, "C", readonly=True)
"""H×3W bytes."""
FLOATS = types.float32[:, :, ::1]


class Loop:
    """A function that runs outside the GIL. Compiling it takes about a second after an install;
    Numba then keeps it on disk."""

    def __init__(self, function: Any, signature: Any, *others: ModuleType) -> None:
        """Numba watches only the function's own file for changes, so name any `others` it uses."""
        self._function, self._signature, self._others = function, signature, others

    @cached_property
    def run(self) -> Callable[..., Any]:
        function, sources = self._function, "".join(map(inspect.getsource, self._others))
        function.__qualname__ = f"{function.__name__}_{zlib.crc32(sources.encode())}"
        options: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
        try:
            return numba.njit(self._signature, cache=True, **options)(function)
        except (RuntimeError, OSError):  # nowhere to keep a cache: read-only install and home
            return numba.njit(self._signature, **options)(function)
