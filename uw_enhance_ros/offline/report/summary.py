"""A dive's verdict. The page carries it, so that a campaign's index needs only the pages."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from uw_enhance_ros.offline.report.files import ReportFiles

Grade: TypeAlias = Literal["good", "fair", "poor"]
MOSTLY = 0.5
"""With a smaller usable share, there is more to fly again than to keep."""


@dataclass(frozen=True)
class CameraSummary:
    name: str
    share: float
    """Usable: of its time, or of its frames if they have none."""
    again: float
    """Seconds to fly again, or stills to take again."""
    stretches: int
    causes: list[str]
    """The longest first."""

    @property
    def percent(self) -> int:
        """Rounded down, so 100 means all; but not for the jitter in frames' times."""
        return 100 if round(self.share, 8) == 1 else min(math.floor(round(100 * self.share, 1)), 99)

    @property
    def grade(self) -> Grade:
        return "poor" if self.share < MOSTLY else "fair" if self.stretches else "good"


@dataclass(frozen=True)
class DiveSummary:
    source: str
    started: str
    """UTC; empty if the recording has no date."""
    stills: bool
    length: float
    again: float
    """Both in seconds, or in stills."""
    cameras: list[CameraSummary]
    losses: list[str]
    options: dict[str, str]

    @property
    def worst(self) -> CameraSummary:
        """A dive is judged by its worst camera, so that a good one cannot hide a dead one."""
        return min(self.cameras, key=lambda camera: (camera.share, -camera.stretches))

    @property
    def grade(self) -> Grade:
        return "fair" if self.losses and self.worst.grade == "good" else self.worst.grade

    def as_text(self) -> str:
        return json.dumps(asdict(self))


def read_summary(page: Path) -> DiveSummary | None:
    """None unless it is a page of ours that has one."""
    try:
        fields = json.loads(ReportFiles(page).meta("summary") or "")
        return DiveSummary(**fields | {"cameras": [CameraSummary(**c) for c in fields["cameras"]]})
    except (ValueError, TypeError, KeyError):
        return None
