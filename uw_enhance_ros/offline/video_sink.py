"""A video of the enhanced frames, with the source's other tracks."""

from pathlib import Path

from uw_enhance_ros.media.recording import Beside, Recording
from uw_enhance_ros.media.video import Video
from uw_enhance_ros.media.video_writer import VideoWriter
from uw_enhance_ros.offline.sinks import Enhanced, Sink


class VideoSink(Sink):
    def __init__(
        self, path: Path, suffix: str, source: Recording, note: str, side_by_side: bool
    ) -> None:
        self._video = source if isinstance(source, Video) else None
        self._writer = VideoWriter(path, suffix, note, self._video)
        self._side_by_side = side_by_side
        if self._video:
            streams = self._video.container.streams
            if others := len(streams) - len(streams.audio) - 1:
                source.lose(f"{others} tracks besides its video and audio were not copied")

    def copy(self, item: Beside) -> None:
        if self._video:
            self._writer.copy(item)

    def write(self, enhanced: Enhanced) -> None:
        self._writer.write(enhanced.frame, enhanced.picture(self._side_by_side))

    def finish(self, note: str) -> None:
        self._writer.finish()

    def close(self) -> None:
        self._writer.close()
