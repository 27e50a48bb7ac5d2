"""Video that arrives a packet at a time, as in a bag or on a topic."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.media.video.decoder import Decoded, Decoder

DECODERS = {
    r"[hx]\.?264|avc": "h264",
    r"[hx]\.?265|hevc": "hevc",
    "vp9": "vp9",
    "vp8|libvpx": "vp8",
    "av1": "libdav1d",
}
"""By a part of the codec's name or its encoder's: `libx264`, `hevc_nvenc`, `h264;nv12;bgr8`."""

Pictures = Iterator[tuple[Any, np.ndarray]]


def decoder_for(codec: str) -> Decoder[Any]:
    """`codec` is as a message names it."""
    names = [name for part, name in DECODERS.items() if re.search(part, codec, re.IGNORECASE)]
    if not names:
        raise FrameError(f"video format {codec!r} is not one of h264, h265, vp8, vp9, av1")
    return Decoder(av.CodecContext.create(names[0], "r"))


class PacketDecoder:
    """Decodes one camera's packets, and gives each whole picture with its own packet's label."""

    def __init__(self, codec: str) -> None:
        self._decoder = decoder_for(codec)
        self._convert = Converter()

    @property
    def breaks(self) -> int:
        """Stretches of frames lost to gaps, to damage, or to a start between key frames."""
        return self._decoder.breaks

    def __call__(self, data: bytes | None, label: Any = None, time: int | None = None) -> Pictures:
        """With no data, gives what the decoder still holds. `time` is the packet's, in
        nanoseconds; without it, a gap that leaves the stream's counters in step is missed.
        """
        if data is None:
            return self._pictures(self._decoder.flush())
        return self._pictures(self._decoder.decode(av.Packet(data), label, time) if data else ())

    def interrupt(self) -> Pictures:
        """Say that packets are missing here. Gives what the decoder still holds."""
        return self._pictures(self._decoder.interrupt())

    def _pictures(self, decoded: Iterable[Decoded]) -> Pictures:
        frames = list(decoded)  # so that a refused picture leaves the decoder in step
        return ((each.label, self._convert(each.frame)) for each in frames)
