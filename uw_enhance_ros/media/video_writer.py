"""Writing H.264, with each frame's own time and the source's other tracks."""

import mmap
from contextlib import suppress
from datetime import datetime, timezone
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.kinds import CONTAINERS
from uw_enhance_ros.media.recording import EARLIEST_DATE, Frame, VideoTime
from uw_enhance_ros.media.video.clock import BACKWARD
from uw_enhance_ros.media.video.colours import EXACT
from uw_enhance_ros.media.video.opening import open_container
from uw_enhance_ros.media.video.reader import Video
from uw_enhance_ros.media.video.tracks import Tracks
from uw_enhance_ros.media.video.yuv import BT709, to_yuv420

TIME_BASE = Fraction(1, 90_000)
SHORTEST_FRAME = 90
"""Ticks: a millisecond, which is the finest that Matroska tells apart."""
X264 = {"preset": "veryfast", "crf": "17", "bf": "0", "x264-params": "cpu-independent=1"}
"""Without B-frames, a variable rate keeps its times exactly and the last frame its place. With its
processor's own rate control, x264's bytes depend on the machine and on what it encoded before."""
THREADS = 6
"""x264's bytes depend on this number, so it cannot be the machine's. One reader feeds no more."""
INDEX_FIRST = {"movflags": "+faststart"}
MUXING = {"mp4": INDEX_FIRST, "mov": INDEX_FIRST, "matroska": {"write_crc32": "0"}}
"""Matroska's checksum would cover the room for the note, and not the note."""
NOTE_ROOM = "uw_enhance_ros: unfinished".ljust(8192, ".")
"""FFmpeg takes the comment before the first frame, and the note is known after the last."""


class VideoWriter:
    def __init__(self, path: Path, suffix: str, source: Video | None = None) -> None:
        """`source` gives its other tracks and its metadata, and is told what cannot be kept."""
        self._path, self._source, name = path, source, CONTAINERS[suffix.lower()]
        self._container = av.open(
            str(path.absolute()),
            "w",
            name,
            container_options={"fflags": "+bitexact", **MUXING[name]},
        )
        rate = (source and source.stream.guessed_rate) or 30
        self._stream: Any = self._container.add_stream("libx264", rate, X264)
        self._reformatter = VideoReformatter()
        self._skipped = source.skipped if source else Fraction(0)
        self._tracks = source and Tracks(source, self._container, suffix)
        self._early: list[Any] = []  # packets that came before the first frame gave the size
        self._aspect = Fraction(1)
        self._last: int | None = None
        self._start_time, self._step = 0, round(1 / (rate * TIME_BASE))
        if source is not None:
            self._copy_metadata(source)
        self._container.metadata["comment"] = NOTE_ROOM

    def copy(self, packet: Any) -> None:
        """Add a packet of one of the source's other tracks."""
        if self._last is None:
            self._early.append(packet)
        elif self._tracks:
            self._tracks.add(packet)

    def write(self, frame: Frame, picture: np.ndarray) -> None:
        """Add an H×W×3 BGR picture at the time of `frame`."""
        stream, context = self._stream, self._stream.codec_context
        timed = frame.origin if self._source and isinstance(frame.origin, VideoTime) else None
        aspect = timed.pixel_aspect if timed else Fraction(1)
        if self._last is None:
            self._start(frame, picture, timed.time_base if timed else TIME_BASE, aspect)
        if picture.shape[:2] != (context.height, context.width):
            picture = _fitted(picture, aspect / self._aspect, context.width, context.height)
        encoded = self._yuv(picture)
        pts = timed.pts - round(self._skipped / timed.time_base) if timed else self._pts(frame.time)
        encoded.pts = self._last = pts
        encoded.time_base = context.time_base
        self._container.mux(stream.encode(encoded))
        while self._early:
            self.copy(self._early.pop(0))

    def finish(self, note: str = "") -> None:
        """`note` becomes the comment."""
        if len(text := note.encode()) > len(NOTE_ROOM):
            raise MediaError(self._path, f"its note is over the limit of {len(NOTE_ROOM)} bytes")
        self._container.mux(self._stream.encode())
        if self._tracks:
            self._tracks.finish()
        self._container.close()
        _fill_in(self._path, text)

    def close(self) -> None:
        with suppress(av.FFmpegError):  # a full disk has been reported already
            self._container.close()

    def _yuv(self, picture: np.ndarray) -> av.VideoFrame:
        if (layout := self._stream.codec_context.pix_fmt) == "yuv420p":
            return to_yuv420(picture)
        return self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), "bgr24"),
            format=layout,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA | EXACT,
        )

    def _copy_metadata(self, source: Video) -> None:
        metadata = self._container.metadata
        for key, value in source.container.metadata.items():
            metadata["description" if key.lower() == "comment" else key] = value
        self._container.set_chapters(source.container.chapters() if source.span.is_whole else [])
        if source.created:
            self._date(source.created)
        for track in source.container.streams:
            if "timecode" in track.metadata and not self._skipped:
                self._stream.metadata["timecode"] = track.metadata["timecode"]

    def _date(self, created: datetime) -> None:
        utc = created.astimezone(timezone.utc)
        self._container.metadata["creation_time"] = utc.strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def _start(self, frame: Frame, picture: np.ndarray, base: Fraction, aspect: Fraction) -> None:
        stream, context = self._stream, self._stream.codec_context
        context.height, context.width = picture.shape[:2]
        context.pix_fmt = "yuv444p" if context.height % 2 or context.width % 2 else "yuv420p"
        stream.time_base = context.time_base = base
        context.colorspace = context.color_primaries = context.color_trc = BT709
        context.color_range, context.thread_type = ColorRange.MPEG, "FRAME"
        context.thread_count = THREADS
        context.sample_aspect_ratio = self._aspect = aspect
        self._start_time = frame.time
        if (self._skipped or not self._source) and frame.time >= EARLIEST_DATE:
            self._date(datetime.fromtimestamp(frame.time / 10**9, timezone.utc))

    def _pts(self, time: int) -> int:
        """For frames that come from no video. After a clock is set back, time goes on."""
        pts = round((time - self._start_time) / (TIME_BASE * 10**9))
        if self._last is None:
            return pts
        if pts < self._last - BACKWARD / TIME_BASE:
            self._start_time -= round((self._last + self._step - pts) * TIME_BASE * 10**9)
            return self._last + self._step
        return max(pts, self._last + SHORTEST_FRAME)


def _fitted(picture: np.ndarray, stretch: Fraction, width: int, height: int) -> np.ndarray:
    """In the middle of a black frame of that size, as large as it can be with its shape kept."""
    own_height, own_width = picture.shape[0], picture.shape[1] * stretch
    scale = min(width / own_width, Fraction(height, own_height))
    size = max(round(own_width * scale), 1), max(round(own_height * scale), 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    fitted = np.zeros((height, width, 3), np.uint8)
    fitted[top : top + size[1], left : left + size[0]] = cv2.resize(
        picture, size, interpolation=method
    )
    return fitted


def _fill_in(path: Path, note: bytes) -> None:
    room = NOTE_ROOM.encode()
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(room)  # before the frames, so soon found
            tags = content[start : start + 8 * len(room)]  # QuickTime has the comment twice
        file.seek(start)
        file.write(tags.replace(room, note.ljust(len(room), b"\0")))


def video_note(path: Path) -> str | None:
    with open_container(str(path.absolute())) as container:
        return {key.lower(): value for key, value in container.metadata.items()}.get("comment")
