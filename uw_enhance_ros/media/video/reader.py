"""A video file, or the files of one take, as a recording."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media import subtitles
from uw_enhance_ros.media.images import natural_order
from uw_enhance_ros.media.recording import (
    FOREVER,
    Frame,
    Item,
    ReadOptions,
    Recording,
    Span,
    VideoTime,
)
from uw_enhance_ros.media.video.file import VideoFile

DATE_ERROR = 2 * 10**9
"""Nanoseconds. Two creation times are each rounded to a second, so a shorter pause is none."""


class Video(Recording):
    """Its items are Frames, and the packets of its other tracks, all on one timeline from 0."""

    def __init__(
        self, path: Path, options: ReadOptions | None = None, joined: Sequence[Path] = ()
    ) -> None:
        super().__init__(path, options)
        parts = _in_order([VideoFile(file, self, not joined) for file in (path, *joined)])
        self._first, self.files = parts[0], [part.path for part in parts]
        self.path, self.created = self._first.path, self._first.created
        self.origin: int = _date(self._first)
        self._starts = {self._first: 0}
        """Of each file, in nanoseconds from the first frame."""
        for part in parts[1:]:
            self._append(part)
        self._read_companions()
        self._described = self._first.open()
        self.container, self.stream = self._described.container, self._described.video
        """Of the first file. The packets of every file belong to these tracks."""

    def frame_count(self, cameras: Collection[str]) -> int | None:
        counts = [part.frame_count for part in self._starts]
        return self._share_in_span(sum(counts)) if all(counts) else None

    def length(self) -> int:
        last = next(reversed(self._starts))
        return self._starts[last] + last.length

    def items(self, cameras: Collection[str]) -> Iterator[Item]:
        span, count = self.span, 0
        ends = [*list(self._starts.values())[1:], FOREVER]
        for (part, start), end in zip(self._starts.items(), ends, strict=True):
            if end <= span.start or span.end <= start:
                continue
            own = Span(max(span.start - start, 0), FOREVER if span.end >= end else span.end - start)
            shift = self._first.first - part.first + round(start / (self.stream.time_base * 10**9))
            before = count
            with closing(part.open()) as demuxer:
                for item in part.items(demuxer, own):
                    if isinstance(item, Frame):
                        item = _moved_frame(item, before, self.origin + start, shift)
                        count = item.number + 1
                        yield item
                    else:
                        yield self._moved_packet(item, shift)

    @cached_property
    def skipped(self) -> Fraction:
        """The seconds of its timeline that a video of its span leaves out."""
        first = next(self.frames([""]), None) if self.span.start else None
        timed = first and first.origin
        return timed.pts * timed.time_base if isinstance(timed, VideoTime) else Fraction(0)

    def companions_of_span(self) -> dict[str, bytes]:
        if self.span.is_whole or not self.companions:
            return self.companions
        shift = -round(self.skipped * 10**9)
        return {
            suffix: subtitles.joined(suffix, [(content, shift, Span(0, self.span.end + shift))])
            for suffix, content in self.companions.items()
        }

    def close(self) -> None:
        self._described.close()

    def _append(self, part: VideoFile) -> None:
        """Straight after the last, unless their dates say that the recorder paused."""
        last, start = next(reversed(self._starts)), self.length()
        if part.layout != self._first.layout:
            raise MediaError(
                part.path, f"its tracks are not those of {self.path.name}, so it cannot be joined"
            )
        if part.created and last.created:
            pause = _date(part) - _date(last) - last.length
            if pause > DATE_ERROR:
                start += pause
                self.remark(f"{part.path.name} starts {pause / 1e9:.0f} s after the file before it")
        self._starts[part] = start

    def _moved_packet(self, packet: Any, shift: int) -> Any:
        """`shift` is in the video's ticks."""
        ticks = round(shift * self.stream.time_base / packet.time_base)
        packet.pts = None if packet.pts is None else packet.pts + ticks
        packet.dts = None if packet.dts is None else packet.dts + ticks
        packet.stream = self.container.streams[packet.stream_index]
        return packet

    def _read_companions(self) -> None:
        found: dict[str, list[tuple[bytes, int, Span]]] = {}
        ends = [*list(self._starts.values())[1:], FOREVER]
        for (part, start), end in zip(self._starts.items(), ends, strict=True):
            for file in _companions_of(part.path):
                try:
                    content = file.read_bytes()
                except OSError as error:
                    self.lose(f"{file.name} cannot be read: {error.strerror}")
                else:
                    self.companion_files.append(file)
                    found.setdefault(file.suffix.lower(), []).append((content, start, Span(0, end)))
        for suffix, each in found.items():
            is_alone = len(self.files) == 1
            self.companions[suffix] = each[0][0] if is_alone else subtitles.joined(suffix, each)


def _companions_of(video: Path) -> list[Path]:
    beside = video.parent.glob(f"{glob.escape(video.stem)}.???")
    return sorted(file for file in beside if file.suffix.lower() in subtitles.SUFFIXES)


def _in_order(parts: list[VideoFile]) -> list[VideoFile]:
    """By their dates; failing those by their numbers, which a shell sorts wrongly; or as given."""
    if len({re.sub(r"\d+", "", part.path.name) for part in parts}) == 1:
        parts = sorted(parts, key=lambda part: natural_order(part.path))
    return sorted(parts, key=_date) if all(part.created for part in parts) else parts


def _date(part: VideoFile) -> int:
    return round(part.created.timestamp() * 1e6) * 1000 if part.created else 0


def _moved_frame(frame: Frame, count: int, start: int, shift: int) -> Frame:
    """From its file's numbers, times and ticks to the take's."""
    assert isinstance(frame.origin, VideoTime)
    time, origin = frame.time + start, frame.origin._replace(pts=frame.origin.pts + shift)
    return frame._replace(number=frame.number + count, time=time, stamp=time, origin=origin)
