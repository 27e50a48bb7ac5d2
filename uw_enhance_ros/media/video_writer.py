"""Writing H.264, with each frame's own time and the source's audio."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.kinds import CONTAINERS
from uw_enhance_ros.media.recording import Frame, VideoTime
from uw_enhance_ros.media.video import Video
from uw_enhance_ros.media.video.colours import EXACT

TIME_BASE = Fraction(1, 90_000)
BT709, LIMITED_RANGE = 1, 1
X264 = {"preset": "veryfast", "crf": "17", "bf": "0"}
"""Without B-frames, a variable rate keeps its times exactly and the last frame its place."""


class VideoWriter:
    def __init__(self, path: Path, suffix: str, note: str, source: Video | None = None) -> None:
        """`note` becomes the comment; `source` gives its audio and its other metadata."""
        self._container = av.open(
            str(path.absolute()), "w", CONTAINERS[suffix.lower()], {"fflags": "+bitexact"}
        )
        rate = (source and source.stream.guessed_rate) or 30
        self._stream: Any = self._container.add_stream("libx264", rate, X264)
        self._reformatter = VideoReformatter()
        self._source = source
        self._audio: dict[int, Any] = {}
        self._early: list[Any] = []  # audio that came before the first frame gave the size
        self._first: int | None = None
        self._last = -(2**62)
        if source is not None:
            self._container.metadata.update(source.container.metadata)
            for track in source.container.streams.audio:
                try:
                    self._audio[track.index] = self._container.add_stream_from_template(track)
                except ValueError:
                    cause = f"{suffix} cannot hold its {track.name} audio; write .mkv instead"
                    raise MediaError(source.path, cause) from None
        for key in [key for key in self._container.metadata if key.lower() == "comment"]:
            self._container.metadata["description"] = self._container.metadata.pop(key)
        self._container.metadata["comment"] = note

    def copy(self, packet: Any) -> None:
        """Add one of the source's audio packets."""
        packet.stream = self._audio[packet.stream.index]
        if self._first is None:
            self._early.append(packet)
        else:
            self._container.mux(packet)

    def write(self, frame: Frame, picture: np.ndarray) -> None:
        """Add an H×W×3 BGR picture at the time of `frame`."""
        stream = self._stream
        timed = frame.origin if self._source and isinstance(frame.origin, VideoTime) else None
        if self._first is None:
            self._first = frame.time
            self._start(picture, timed.time_base if timed else TIME_BASE)
        if picture.shape[:2] != (stream.height, stream.width):
            picture = cv2.resize(picture, (stream.width, stream.height))
        pts = timed.pts if timed else round((frame.time - self._first) * TIME_BASE**-1 / 10**9)
        encoded = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), "bgr24"),
            format=stream.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA | EXACT,
        )
        encoded.pts = self._last = max(pts, self._last + 1)
        encoded.time_base = stream.codec_context.time_base
        self._container.mux(stream.encode(encoded))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()

    def close(self) -> None:
        with suppress(av.FFmpegError):  # a full disk has been reported already
            self._container.close()

    def _start(self, picture: np.ndarray, time_base: Fraction) -> None:
        stream, context = self._stream, self._stream.codec_context
        stream.height, stream.width = picture.shape[:2]
        stream.pix_fmt = "yuv444p" if stream.height % 2 or stream.width % 2 else "yuv420p"
        stream.time_base = context.time_base = time_base
        context.colorspace, context.color_range, context.thread_type = BT709, LIMITED_RANGE, "FRAME"
        if self._source and (aspect := self._source.stream.sample_aspect_ratio):
            upright = stream.height == self._source.stream.height
            context.sample_aspect_ratio = aspect if upright else 1 / aspect
        self._container.mux(self._early)


def video_note(path: Path) -> str | None:
    with av.open(str(path.absolute())) as container:
        return {key.lower(): value for key, value in container.metadata.items()}.get("comment")
