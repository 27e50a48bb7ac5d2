"""Where enhanced frames go: pictures, a video, or a bag."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uw_enhance_ros.media.atomic import whole_or_nothing
from uw_enhance_ros.media.pictures import write_picture
from uw_enhance_ros.media.recording import Frame, Recording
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
    def copy(self, item: Any) -> None:
        """Take something that was recorded beside the frames."""

    def write(self, enhanced: Enhanced) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Complete the output."""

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
        if output := self._outputs.get(original):
            with whole_or_nothing(output) as partial:
                picture = enhanced.picture(self._side_by_side)
                write_picture(partial, output.suffix, picture, original, self._note_for(original))


class VideoSink(Sink):
    def __init__(
        self, path: Path, suffix: str, source: Recording, note: str, side_by_side: bool
    ) -> None:
        from uw_enhance_ros.media.video import Video
        from uw_enhance_ros.media.video_writer import VideoWriter

        self._video = source if isinstance(source, Video) else None
        self._writer = VideoWriter(path, suffix, note, self._video)
        self._side_by_side = side_by_side
        if self._video:
            streams = self._video.container.streams
            if others := len(streams) - len(streams.audio) - 1:
                source.lose(f"{others} tracks besides its video and audio were not copied")

    def copy(self, item: Any) -> None:
        if self._video:
            self._writer.copy(item)

    def write(self, enhanced: Enhanced) -> None:
        self._writer.write(enhanced.frame, enhanced.picture(self._side_by_side))

    def finish(self) -> None:
        self._writer.finish()

    def close(self) -> None:
        self._writer.close()
