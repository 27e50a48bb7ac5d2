"""What the user asked of a run, besides the enhancer's settings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any

from uw_enhance_ros.media.recording import Span
from uw_enhance_ros.offline.report_options import ReportOptions
from uw_enhance_ros.settings import NodeSettings


@dataclass(frozen=True)
class Choices:
    """`uw-enhance process --help` describes each."""

    topics: Sequence[str] = ()
    span: Span = field(default_factory=Span)
    fps: float | None = None
    time_zone: tzinfo | None = None
    side_by_side: bool = False
    maps: bool = False
    report: Path | bool = False
    report_options: ReportOptions = field(default_factory=ReportOptions)
    encoding: NodeSettings = field(default_factory=NodeSettings)

    def recorded(self) -> dict[str, Any]:
        """Those that change an output and are not at their defaults, for its note."""
        given = {name: getattr(self, name) for name in ("topics", "fps", "side_by_side", "maps")}
        given["time_zone"] = self.time_zone and str(self.time_zone)
        given["start"], given["end"] = self.span.seconds()
        changed = asdict(self.encoding).items() - asdict(NodeSettings()).items()
        return {name: value for name, value in given.items() if value} | dict(sorted(changed))
