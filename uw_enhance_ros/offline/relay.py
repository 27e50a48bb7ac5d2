"""A vehicle's stream in, and enhanced RTP H.264 out, with no ROS.

The caller's thread receives and decodes every packet. The newest whole frame goes to a second,
which encodes and sends it. The model runs on a third, so that not even a hang stops the picture.
"""

import socket
import time
from concurrent.futures import Future, wait
from contextlib import closing

import numpy as np

from uw_enhance_ros.errors import MediaError, ModelError
from uw_enhance_ros.grid.workers import Workers
from uw_enhance_ros.media.mailbox import Mailbox
from uw_enhance_ros.media.stream import (
    LiveFrame,
    Warner,
    is_stream,
    live_frames,
    rtp_address,
    shown,
)
from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.media.video.encoder import LiveEncoder
from uw_enhance_ros.media.video.rtp import Packetiser
from uw_enhance_ros.pipeline.enhancer import Enhancer

DEADLINE = 0.25
"""Seconds that the pilot may be kept waiting for the model."""
RETRY = 1.0
"""Seconds of raw video after a failure, so that a model which fails on and off does not strobe."""
CLOSING_SECONDS = 1.0
"""For the frame in hand; the process must end within two of a signal."""


def addressed(source: str, output: str) -> tuple[str, int]:
    """Where to send. Raises MediaError if these two cannot be relayed between."""
    if not is_stream(source):
        advice = "give rtsp://HOST:PORT/PATH or udp://0.0.0.0:PORT; `process` takes recordings"
        raise MediaError(shown(source), f"it is not a stream; {advice}")
    listened, address = rtp_address(source), rtp_address(output)
    if not address or not address[0]:
        raise MediaError(shown(output), "give the viewer's address, as in udp://127.0.0.1:5600")
    try:
        host, port = socket.gethostbyname(address[0]), address[1]
    except OSError as error:
        raise MediaError(shown(output), error) from None
    if listened and listened[1] == port and _reaches(host, listened[0]):
        raise MediaError(shown(output), "the relay would receive its own output; use two ports")
    return host, port


def relay(source: str, destination: tuple[str, int], enhancer: Enhancer, megabits: float) -> None:
    """Runs until interrupted."""
    with closing(Relay(destination, enhancer, megabits)) as sender:
        mailbox = Mailbox(sender.send)
        try:
            for live in live_frames(source):
                mailbox.put(live)
        finally:
            mailbox.close(CLOSING_SECONDS)


class Relay:
    def __init__(self, destination: tuple[str, int], enhancer: Enhancer, megabits: float) -> None:
        self._destination, self._enhancer, self._megabits = destination, enhancer, megabits
        self._convert, self._encode, self._packetise = Converter(), LiveEncoder(), Packetiser()
        self._warn = Warner("udp://{}:{}".format(*destination))
        self._model_thread = Workers(1, "uw-relay")
        self._job: Future[np.ndarray] | None = None
        self._raw_until = 0.0
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

    def send(self, live: LiveFrame) -> None:
        """Any failure costs this frame only."""
        try:
            picture = self._enhanced(self._convert(live.frame), live.time / 1e9)
            packet = self._encode(picture, time.monotonic(), self._megabits)
            # All are numbered before any can fail, so that the viewer knows of a loss.
            for datagram in list(self._packetise(bytes(packet), live.time)):
                self._socket.sendto(datagram, self._destination)
        except Exception as error:
            self._warn("a frame was not sent", str(error) or repr(error))

    def close(self) -> None:
        self._socket.close()

    def _enhanced(self, picture: np.ndarray, stamp: float) -> np.ndarray:
        """The picture itself, if the model fails or is late."""
        if time.monotonic() < self._raw_until:
            return picture
        try:
            if self._job is None or self._job.done():
                self._job = self._model_thread.submit(lambda: self._enhancer(picture, stamp).image)
                if wait([self._job], DEADLINE).done:
                    return self._job.result()
            raise ModelError(f"{self._enhancer.settings.model} took over {DEADLINE:g} s")
        except Exception as error:
            self._raw_until = time.monotonic() + RETRY
            self._warn("sending the raw picture", str(error) or repr(error))
            return picture


def _reaches(host: str, listened: str) -> bool:
    """Whether what is sent to the address `host` comes to a socket of ours at `listened`."""
    if listened not in ("", "0.0.0.0"):
        return socket.gethostbyname(listened) == host
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.bind((host, 0))  # only this machine's own addresses can be bound
        except OSError:
            return False
    return True
