"""Giving a video file's decoded frames their numbers, times and shapes."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import av

from uw_enhance_ros.media.recording import Frame, Span, VideoTime
from uw_enhance_ros.media.video.colours import Converter, is_wide
from uw_enhance_ros.media.video.decoder import REORDERING, Decoded


class Place(NamedTuple):
    pts: int | None
    dts: int | None
    is_shown: bool
    """An edit list keeps some frames only for others to be built on."""


class FrameMaker:
    def __init__(self, stream: Any, first: int, span: Span, by_order: bool) -> None:
        """Times count from the tick `first`. `by_order` is for AVI, which times packets as they
        are decoded, not as they are shown.
        """
        self._stream, self._convert, self._base = stream, Converter(), stream.time_base
        self._step = 1 / (self._base * (stream.guessed_rate or 30))
        self._first, self._span = first, span
        self._slots: deque[int] | None = deque(maxlen=REORDERING) if by_order else None
        self._pts: int | None = None
        self._key = 0, self._first  # the last key frame's number and time, to count lost ones from
        self._aspects = {self._shape(): stream.sample_aspect_ratio}
        self.number, self.seconds, self.was_wide = 0, 0.0, False
        self.breaks: list[float] = []
        """The second after which each stretch of the span's frames was lost."""
        self.is_past_end = False

    @property
    def is_in_part(self) -> bool:
        """Whether some of the file's frames lie outside the span."""
        return self.is_past_end or self._span.start > 0

    def expect(self, packet: Any) -> None:
        if self._slots is not None and packet.dts is not None:
            self._slots.append(packet.dts)

    def of(self, decoded: Iterable[Decoded]) -> Iterator[Frame]:
        for place, frame, resumes in decoded:
            if self.is_past_end:
                continue
            if resumes:
                self.breaks.append(self.seconds)
            if not place.is_shown:
                continue
            expected = self._first if self._pts is None else self._pts + max(round(self._step), 1)
            is_sought = self._pts is None and self._span.start > 0
            pts = self._stated_time(place, frame, resumes or is_sought)
            pts = expected if pts is None else pts
            if resumes:
                self.number = max(
                    self.number, self._key[0] + round((pts - self._key[1]) / self._step)
                )
            if frame.key_frame:
                self._key = self.number, pts
            self._pts = pts = pts if self._pts is None else max(pts, self._pts + 1)
            since = max(pts - self._first, 0) * self._base
            time, self.seconds = round(since * 10**9), float(since)
            self.is_past_end = time >= self._span.end
            if time < self._span.start:
                self.number, self.breaks, self._key = 0, [], (-1, pts)
            if not self._span.holds(time):
                continue
            self.was_wide |= is_wide(frame)
            origin = VideoTime(pts, self._base, self._pixel_aspect(frame))
            yield Frame("", self.number, time, time, self._convert(frame), origin=origin)
            self.number += 1

    def _stated_time(self, place: Place, frame: av.VideoFrame, resumes: bool) -> int | None:
        if self._slots is None:
            return place.pts
        while frame.key_frame and self._slots and self._slots[0] < (place.dts or 0):
            self._slots.popleft()  # of frames that were left out
        while resumes and len(self._slots) > self._stream.codec_context.reorder_depth + 1:
            self._slots.popleft()  # of the B-frames that led its group
        return self._slots.popleft() if self._slots else None

    def _shape(self) -> tuple[int, int]:
        context = self._stream.codec_context
        return context.width, context.height

    def _pixel_aspect(self, frame: av.VideoFrame) -> Fraction:
        """The container's word holds for the size that it starts with."""
        self._aspects.setdefault(self._shape(), self._stream.codec_context.sample_aspect_ratio)
        aspect = Fraction(self._aspects.get((frame.width, frame.height)) or 1)
        return 1 / aspect if round(frame.rotation / 90) % 2 else aspect
