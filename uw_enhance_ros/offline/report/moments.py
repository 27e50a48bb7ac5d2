"""What the report remembers of one frame."""

from dataclasses import dataclass, field

from uw_enhance_ros.media.navigation.columns import Values
from uw_enhance_ros.quality.scores import Quality


@dataclass(slots=True, eq=False)
class Moment:
    """Its verdict and its navigation are settled some seconds after it is seen."""

    camera: str
    name: str
    """A photograph's file."""
    number: int
    time: int
    seconds: float
    place: float
    """On the page's axis: its seconds, or for a still the count of those before it."""
    quality: Quality
    values: Values = field(default_factory=dict)
    thumbnail: bytes = b""
    """JPEG, if the page may show it."""

    @property
    def murk(self) -> float:
        """Least for the frame in which least can be seen."""
        visibility = self.quality.visibility
        return (visibility if visibility >= 0 else 1) + self.quality.usable
