"""Where enhanced frames go: pictures, a video, or a bag."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.media.atomic import whole_or_nothing
from uw_enhance_ros.media.pictures import write_picture
from uw_enhance_ros.media.recording import Beside, Frame
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.scores import Quality


class Enhanced(NamedTuple):
    frame: Frame
    result: Result
    quality: Quality | None

    def picture(self, side_by_side: bool) -> np.ndarray:
        image = self.result.image
        return np.hstack([self.frame.picture, image]) if side_by_side else image


class Sink:
    def copy(self, item: Beside) -> None:
        """Take something that was recorded beside the frames."""

    def write(self, enhanced: Enhanced) -> None:
        raise NotImplementedError

    def finish(self, note: str) -> None:
        """Complete the output. The note comes last, as it holds the hash of what was read."""

    def close(self) -> None:
        """Release files, finished or not."""


class PictureSink(Sink):
    """Each picture is put in place by itself, so that a rerun need only do the missing ones."""

    def __init__(
        self, outputs: dict[Path, Path], note_for: Callable[[Path], str], side_by_side: bool
    ) -> None:
        self._outputs, self._note_for, self._side_by_side = outputs, note_for, side_by_side

    def write(self, enhanced: Enhanced) -> None:
        original = enhanced.frame.origin
        if isinstance(original, Path) and (output := self._outputs.get(original)):
            with whole_or_nothing(output) as partial:
                picture = enhanced.picture(self._side_by_side)
                write_picture(partial, output.suffix, picture, original, self._note_for(original))
