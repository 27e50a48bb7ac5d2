"""Reading video files, and H.264 or H.265 that arrives a packet at a time."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, timezone
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.grid.area import check_size
from uw_enhance_ros.media.recording import Frame, Recording, VideoTime
from uw_enhance_ros.media.video.colours import Converter


class Video(Recording):
    """Its items are Frames, whose origin is (pts, time base), and its audio packets."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            # Absolute, or a name with a time in it would be read as a protocol.
            self.container = av.open(str(path.absolute()), metadata_errors="replace")
        except av.FFmpegError as error:
            cause = f"it cannot be opened as a video, a bag or a picture ({error.strerror})"
            raise MediaError(path, cause) from None
        try:
            if not self.container.streams.video or not self.container.streams.video[0].width:
                raise FrameError("it has no video track")
            self.stream = self.container.streams.video[0]
            check_size(self.stream.width, self.stream.height)
        except FrameError as error:
            self.close()
            raise MediaError(path, error) from None
        self.stream.thread_type = "AUTO"
        self._epoch, self._read_before = 0, False
        with suppress(KeyError, ValueError):
            created = datetime.fromisoformat(self.container.metadata["creation_time"].rstrip("Z"))
            created = created.replace(tzinfo=created.tzinfo or timezone.utc)
            self._epoch = max(round(created.timestamp() * 1e6) * 1000, 0)

    def frame_count(self, cameras: Collection[str]) -> int | None:
        return self.stream.frames or None

    def items(self, cameras: Collection[str]) -> Iterator[Any]:
        base = self.stream.time_base or Fraction(1, 90_000)
        step = max(round(1 / (base * (self.stream.guessed_rate or 30))), 1)
        convert, number, packets, pts, first = Converter(), 0, 0, -step, None
        try:
            if self._read_before:
                self.container.seek(self.container.start_time or 0)
            self._read_before = True
            for packet in self.container.demux(self.stream, *self.container.streams.audio):
                if packet.stream is not self.stream:
                    if packet.size:
                        yield packet
                    continue
                packets += packet.size > 0
                for frame in self._decode(packet):
                    pts = pts + step if frame.pts is None else frame.pts
                    first = pts if first is None else first
                    time = self._epoch + max(round((pts - first) * base * 10**9), 0)
                    yield Frame("", number, time, time, convert(frame), origin=VideoTime(pts, base))
                    number += 1
        except (av.FFmpegError, FrameError) as error:
            self.lose(f"reading stopped after {number} frames: {getattr(error, 'strerror', error)}")
        # AVI counts the empty slots of frames that the camera dropped.
        if packets < self.stream.frames and self.container.format.name != "avi":
            self.lose(f"the file is cut off: it holds {packets} of {self.stream.frames} frames")

    def close(self) -> None:
        self.container.close()

    def _decode(self, packet: Any) -> list[av.VideoFrame]:
        try:
            return packet.decode()
        except av.InvalidDataError:
            self.lose("some frames are damaged and were left out")
            return []
