"""Live H.264 over RTSP or RTP, as a BlueROV2 sends it."""

import io
import re
import time
import warnings
from collections.abc import Iterator
from urllib.parse import urlsplit

import av
import numpy as np

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.video import Converter

SCHEMES = ("rtsp://", "rtsps://", "rtp://", "udp://")
SILENCE = 3.0
"""Seconds without a packet after which the stream has dropped."""
RETRY = 0.5
# Probing is cut short, and frames are not held back for reordering: a pilot wants them now.
LOW_DELAY = {
    "flags": "low_delay",
    "analyzeduration": "1",
    "fpsprobesize": "0",
    "max_delay": "100000",
}


def is_stream(source: str) -> bool:
    return source.lower().startswith(SCHEMES)


def live_frames(url: str) -> Iterator[np.ndarray]:
    """H×W×3 BGR frames, without end: it reconnects whenever the stream drops."""
    shown = re.sub(r"//.*@", "//", url).partition("?")[0]  # no passwords in logs
    try:
        address = urlsplit(url)
        if address.scheme in ("rtp", "udp") and not address.port:
            raise ValueError("give the port, as in udp://0.0.0.0:5600")
    except ValueError as error:
        raise MediaError(shown, error) from None
    convert, warned = Converter(), False
    while True:
        cause = "it ended"
        try:
            with _connect(url) as container:
                for packet in container.demux(video=0):
                    try:
                        frames = packet.decode()
                    except av.InvalidDataError:  # lost packets; the next key frame mends it
                        continue
                    for frame in frames:
                        warned = False
                        yield convert(frame)
        except (av.FFmpegError, IndexError) as error:
            cause = (
                "no packets"
                if isinstance(error, av.ExitError)
                else getattr(error, "strerror", "no video")
            )
        if not warned:
            warnings.warn(f"{time.strftime('%X')} {shown}: {cause}; reconnecting", stacklevel=2)
            warned = True
        time.sleep(RETRY)


def _connect(url: str) -> av.container.InputContainer:
    address = urlsplit(url)
    if address.scheme.startswith("rtsp"):
        return av.open(url, "r", options={**LOW_DELAY, "rtsp_transport": "tcp"}, timeout=SILENCE)
    # Bare RTP does not describe itself. This is what BlueOS and GStreamer's rtph264pay send.
    host = address.hostname or "0.0.0.0"
    description = (
        f"v=0\nc=IN IP4 {host}\nm=video {address.port} RTP/AVP 96\na=rtpmap:96 H264/90000\n"
    )
    options = {**LOW_DELAY, "protocol_whitelist": "udp,rtp", "buffer_size": str(4 << 20)}
    if not re.match(r"2(2[4-9]|3\d)\.", host):  # not a multicast group, so where to listen
        options["localaddr"] = host
    return av.open(io.BytesIO(description.encode()), "r", "sdp", options, timeout=SILENCE)
