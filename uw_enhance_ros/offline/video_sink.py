"""A video of the enhanced frames, with the source's other tracks."""

from pathlib import Path

from uw_enhance_ros.media.recording import Beside, Recording
from uw_enhance_ros.media.video import Video
from uw_enhance_ros.media.video_writer import VideoWriter
from uw_enhance_ros.offline.sinks import Enhanced, Sink


class VideoSink(Sink):
    def __init__(self, path: Path, suffix: str, source: Recording, side_by_side: bool) -> None:
        self._source, self._side_by_side = source, side_by_side
        self._video = source if isinstance(source, Video) else None
        self._writer = VideoWriter(path, suffix, source=self._video)
        self._shape: tuple[int, ...] | None = None

    def copy(self, item: Beside) -> None:
        if self._video:
            self._writer.copy(item)

    def write(self, enhanced: Enhanced) -> None:
        picture = enhanced.picture(self._side_by_side)
        self._shape = self._shape or picture.shape
        if picture.shape != self._shape:
            height, width = self._shape[:2]
            self._source.remark(f"its size changes; later frames were fitted into {width}×{height}")
        self._writer.write(enhanced.frame, picture)

    def finish(self, note: str) -> None:
        self._writer.finish(note)

    def close(self) -> None:
        self._writer.close()
