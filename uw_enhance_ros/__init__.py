"""Real-time underwater image enhancement for ROV inspection."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from uw_enhance_ros.errors import EnhanceError

if TYPE_CHECKING:
    from uw_enhance_ros.pipeline.enhancer import Enhancer

__all__ = ["SHARE", "EnhanceError", "Enhancer"]

__version__ = "0.2.0"
"""The release, as outputs record it. setup.py reads it, and checks package.xml against it."""

SHARE = Path(__file__).parent / "share"
"""Holds the installed `models/` and `config/` folders."""


def __getattr__(name: str) -> Any:
    # Importing torch takes a second, which `--help` and the launch file should not pay.
    if name == "Enhancer":
        from uw_enhance_ros.pipeline.enhancer import Enhancer

        return Enhancer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
