"""A camera on RTP, whose payloads are made by FFmpeg and not by us."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle
from typing import Any

import av
import numpy as np

from uw_enhance_ros.media.video.rtp import CLOCK, HEADER, PAYLOAD_TYPE

RATE = 30
DATAGRAM_SIZE = 1400
"""GStreamer's, and so BlueOS's."""
_LIVE = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "b": "10M",
    "maxrate": "10M",
    "bufsize": "2M",
}
CODECS = {
    "H.264": ("libx264", _LIVE | {"coder": "cabac", "x264-params": "deblock=0,0:8x8dct=1"}),
    "H.265": ("libx265", _LIVE | {"x265-params": "log-level=none:info=0"}),
    "JPEG": ("mjpeg", {"huffman": "default", "qmin": "4", "qmax": "4"}),
}
"""Like a vehicle's cameras: High profile at 10 Mbit/s, and JPEG of good quality."""


class _Frames(list[list[bytes]]):
    """Takes a file's place under FFmpeg's RTP muxer, which writes a datagram at a time."""

    def write(self, datagram: bytes) -> None:
        self[-1].append(bytes(datagram[HEADER.size :]))


def payloads(pictures: Sequence[np.ndarray], codec: str) -> list[list[bytes]]:
    """Each frame's. The first is a key frame, so they can be sent again and again."""
    frames, (encoder, options) = _Frames(), CODECS[codec]
    sink: Any = frames
    with av.open(
        sink, "w", "rtp", container_options={"rtpflags": "skip_rtcp"}, buffer_size=DATAGRAM_SIZE
    ) as container:
        stream: Any = container.add_stream(encoder, RATE, options)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "JPEG" else "yuv420p"
        stream.codec_context.thread_count = 1  # or JPEG gets restart markers, which go unannounced
        stream.codec_context.flags &= ~av.codec.context.Flags.global_header
        for picture in [*pictures, None]:
            frame = None if picture is None else av.VideoFrame.from_ndarray(picture, "bgr24")
            for packet in stream.encode(frame):
                frames.append([])
                container.mux(packet)
    return list(frames)


def datagrams(frames: Sequence[list[bytes]], sender: int = 1) -> Iterator[tuple[int, list[bytes]]]:
    """Without end, each frame's RTP time with its datagrams."""
    numbers = count()
    for ticks, frame in zip(count(CLOCK, CLOCK // RATE), cycle(frames)):
        kinds = [PAYLOAD_TYPE] * (len(frame) - 1) + [PAYLOAD_TYPE | 0x80]
        headers = [HEADER.pack(0x80, kind, next(numbers) % 2**16, ticks, sender) for kind in kinds]
        yield ticks, [header + payload for header, payload in zip(headers, frame, strict=True)]
