"""What takes the enhanced frames."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.media.recording import Beside, Frame
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.scores import Quality


class Enhanced(NamedTuple):
    frame: Frame
    result: Result
    quality: Quality | None

    @property
    def file_name(self) -> str:
        """Of the picture that the frame came from; empty for a video or a bag."""
        return self.frame.origin.name if isinstance(self.frame.origin, Path) else ""

    def picture(self, side_by_side: bool) -> np.ndarray:
        image = self.result.image
        return np.hstack([self.frame.picture, image]) if side_by_side else image


class Sink:
    def copy(self, item: Beside) -> None:
        """Take something that was recorded beside the frames."""

    def write(self, enhanced: Enhanced) -> None:
        """Take the next frame."""

    def finish(self, note: str) -> None:
        """Complete the output. The note comes last, as it holds the hash of what was read."""

    def close(self) -> None:
        """Release files, finished or not."""
