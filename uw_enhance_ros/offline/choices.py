"""What the user asked of a run, besides the enhancer's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uw_enhance_ros.settings import NodeSettings


@dataclass(frozen=True)
class Choices:
    """`uw-enhance process --help` describes each."""

    topics: Sequence[str] = ()
    fps: float | None = None
    side_by_side: bool = False
    maps: bool = False
    report: Path | bool = False
    encoding: NodeSettings = field(default_factory=NodeSettings)
    quiet: bool = False
