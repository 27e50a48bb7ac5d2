"""From one camera's messages to its frames."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.timing import FrameClock, GapFinder
from uw_enhance_ros.media.pixels import MessageDecoder
from uw_enhance_ros.media.recording import Frame, Record, Recording, Topic
from uw_enhance_ros.media.video import PacketDecoder


class _Label(NamedTuple):
    number: int
    logged: int
    stamp: int
    frame_id: str


def stamp_and_frame_id(record: Record, message: Any) -> tuple[int, str]:
    """Of a camera's message, which is `record` parsed. The stamp is nanoseconds."""
    foxglove = record.topic.type in types.VIDEO_NAMES
    time = message.timestamp if foxglove else message.header.stamp
    return time.sec * 10**9 + time.nanosec, (message if foxglove else message.header).frame_id


class CameraDecoder:
    """Gives only whole frames, and keeps the account of the rest."""

    def __init__(self, topic: Topic, bit_depth: int, start: int = 0) -> None:
        """Messages logged before `start` only lead up to the first frame, and are not counted."""
        self.topic, self._start = topic, start
        self.images = MessageDecoder(bit_depth)
        self._video: PacketDecoder | None = None
        self._clock, self._find_gap = FrameClock(), GapFinder()
        self._seen = self._decoded = self._leading = self._unrecorded = 0
        self._gaps = self._gap_time = self._interruptions = 0
        self._cause = ""

    def frames(self, record: Record) -> Iterator[Frame]:
        self._seen += record.time >= self._start
        try:
            yield from self._frames(record, types.parse(record))
        except FrameError as error:
            self._cause = str(error)
            yield from self.interrupt()

    def interrupt(self) -> Iterator[Frame]:
        """Say that messages are missing here. Video resumes at a key frame."""
        self._interruptions += 1
        yield from self._held(self._video.interrupt() if self._video else ())

    def flush(self) -> Iterator[Frame]:
        yield from self._held(self._video(None) if self._video else ())

    def report(self, recording: Recording, expected: int) -> None:
        """`expected` is the number of messages that the bag says it holds."""
        name, total = self.topic.name, max(expected, self._seen)
        lost = total - self._decoded - self._leading
        if (
            self._video
            and self._video.breaks <= bool(self._leading or self._start)
            and self._decoded
        ):
            lost *= bool(self._interruptions)  # or the others held only the stream's parameters
        if lost > 0:
            cause = self._cause or "they are damaged, or depend on frames that are missing"
            recording.lose(f"{lost} of {total} frames on {name} were unreadable: {cause}")
        if self._leading:
            recording.remark(
                f"{name} was joined between key frames, so the first {self._leading} of "
                f"{total} frames cannot be shown"
            )
        if self._unrecorded:
            recording.lose(f"{self._unrecorded} frames are missing from the sequence on {name}")
        if self._gaps:
            gaps = "a gap" if self._gaps == 1 else f"{self._gaps} gaps"
            recording.remark(
                f"{name} has {gaps} with no video, {self._gap_time / 1e9:.1f} s in all"
            )

    def _frames(self, record: Record, message: Any) -> Iterator[Frame]:
        foxglove = record.topic.type in types.VIDEO_NAMES
        label = _Label(self._seen - 1, record.time, *stamp_and_frame_id(record, message))
        gap, missing = self._find_gap(label.stamp, record.time, record.sequence)
        if gap and self._seen > 1:
            self._gaps, self._gap_time = self._gaps + 1, self._gap_time + gap
        if record.topic.type not in types.PACKETS:
            yield from self._timed([(label, self.images(message))])
            return
        if missing:
            self._unrecorded += missing if self._seen else 0
            yield from self.interrupt()
        if self._video is None:
            self._video = PacketDecoder(message.format if foxglove else message.encoding)
        yield from self._timed(self._video(bytes(message.data), label, label.stamp or record.time))

    def _held(self, pictures: Iterable[tuple[_Label, np.ndarray]]) -> Iterator[Frame]:
        try:
            yield from self._timed(pictures)
        except FrameError as error:
            self._cause = str(error)

    def _timed(self, pictures: Iterable[tuple[_Label, np.ndarray]]) -> Iterator[Frame]:
        for (number, logged, stamp, frame_id), picture in pictures:
            time = self._clock(stamp, logged)
            if logged < self._start:
                continue
            if not self._decoded and self._video and self._video.breaks and not self._interruptions:
                self._leading = number
            self._decoded += 1
            yield Frame(self.topic.name, number, time, stamp, picture, frame_id, logged=logged)
