"""Decoding that gives only whole frames: none that is damaged, or built on one that is."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Generic, NamedTuple

import av
from av.video.frame import PictureType

from uw_enhance_ros.media.video.continuity import Continuity
from uw_enhance_ros.media.video.filters import Deinterlacer, Label
from uw_enhance_ros.media.video.syntax import Framing

MOST_B_FRAMES = 16
"""In a row, as encoders limit them."""
REORDERING = 4 * MOST_B_FRAMES
"""Packets that may go in before a frame comes out, with a packet for each field and a margin."""
WIPED_SECTOR = bytes(512)
"""What a failing card gives."""
UNCHECKED = ("vp8", "vp9", "libdav1d", "wmv1", "wmv2", "wmv3", "msmpeg4")
"""Decoders that would make a picture of it, for codecs that never write one."""


class Decoded(NamedTuple):
    label: Any
    frame: av.VideoFrame
    resumes: bool
    """Whether frames were lost just before it."""


class _Sent(NamedTuple):
    number: int
    """From 1. It is 0 for a packet with no picture, at which the decoder only says "no frame"."""
    packet: av.Packet
    label: Any


class Decoder(Generic[Label]):
    """After a gap or damage, it starts again as if it had just joined the stream."""

    def __init__(self, context: Any, threads: int = 1) -> None:
        """Each thread after the first delays the frames by a packet."""
        self.breaks = 0
        """Stretches of lost frames. A start between key frames is one."""
        self.deinterlacer: Deinterlacer[tuple[Label, bool]] = Deinterlacer()
        self._context = context
        self.describe(context.extradata)
        self._lag = _configure(context, threads)
        self._in_flight: deque[_Sent] = deque()
        self._recent: deque[_Sent] = deque(maxlen=REORDERING)
        self._held: list[tuple[_Sent, av.VideoFrame]] = []
        self._count = 0
        self._damaged: int | None = None
        self._is_new = self._awaits_key = True
        self.is_broken = False
        """Whether frames have been lost since the last that it gave."""

    def describe(self, extradata: bytes | None) -> None:
        """Take the stream's parameter sets, where they come apart from its packets."""
        codec = self._context.name
        self._framing = Framing(codec, extradata) if codec in ("h264", "hevc") else None
        self._continuity = Continuity(codec, extradata)

    def is_malformed(self, packet: av.Packet) -> bool:
        return self._units(packet) is None

    def decode(self, packet: av.Packet, label: Label, time: int | None = None) -> Iterator[Decoded]:
        """`time`, in nanoseconds, is for a stream in which a pause may be a gap."""
        units, framing = self._units(packet), self._framing
        if units is None:
            yield from self.interrupt()
            return
        if framing and not any(map(framing.is_slice, units)):
            self._continuity.is_in_step(units)
            yield from self._feed([_Sent(0, packet, None)])
            return
        is_key = packet.is_keyframe or bool(framing and any(map(framing.is_key, units)))
        paused = self._continuity.may_hide_gap(is_key, time)
        if not self._continuity.is_in_step(units) or (paused and not is_key):
            yield from self.interrupt()
        elif paused:  # the B-frames that lead an open group would be built on the wrong picture
            yield from self.flush()
        if self._is_new and framing and not is_key:
            self._note_break()
        self._is_new = False
        packet.pts = packet.dts = self._count = self._count + 1
        self._recent.append(_Sent(self._count, packet, label))
        yield from self._feed([self._recent[-1]])

    def interrupt(self) -> Iterator[Decoded]:
        """Say that packets are missing here. Gives what it still holds."""
        yield from self.flush()
        self._note_break()

    def flush(self) -> Iterator[Decoded]:
        """Gives what it still holds. The next packet starts a stream."""
        again: list[_Sent] = []
        yield from self._restart(again)
        if again:
            yield from self._feed(again)
            yield from self.flush()
        self._is_new = True

    def _units(self, packet: av.Packet) -> list[bytes] | None:
        """None if it is malformed. Only H.264 and H.265 have units."""
        if self._framing:
            return self._framing.units(bytes(packet))
        is_wiped = self._context.name in UNCHECKED and WIPED_SECTOR in bytes(packet).rstrip(b"\0")
        return None if is_wiped else []

    def _feed(self, queue: list[_Sent]) -> Iterator[Decoded]:
        while queue:
            yield from self._send(queue.pop(0))
            if self._damaged:
                yield from self._restart(queue)

    def _send(self, sent: _Sent) -> Iterator[Decoded]:
        self._in_flight.append(sent)
        finished = self._in_flight.popleft().number if len(self._in_flight) > self._lag else 0
        try:
            frames = self._context.decode(sent.packet)
        except av.FFmpegError:
            frames = []
            self._mark(finished)
        yield from self._take(frames)

    def _mark(self, number: int) -> None:
        if number:
            self._damaged = min(self._damaged or number, number)

    def _restart(self, queue: list[_Sent]) -> Iterator[Decoded]:
        """Damage may show only after later packets have gone in. Those are put in `queue`."""
        # Push the last packets through the threads, since a drain would swallow their errors.
        while self._framing and any(sent.number for sent in self._in_flight):
            yield from self._send(_Sent(0, av.Packet(self._framing.end_of_sequence()), None))
        self._in_flight.clear()
        with suppress(av.FFmpegError):
            yield from self._take(self._context.decode(None))
        yield from self._release()
        for (label, resumes), frame in self.deinterlacer.flush():
            yield Decoded(label, frame, resumes)
        self._context.flush_buffers()
        self._awaits_key = True
        if damaged := self._damaged:
            queue[:] = [sent for sent in self._recent if sent.number > damaged]
            self._damaged = None
            self._note_break()

    def _take(self, frames: list[av.VideoFrame]) -> Iterator[Decoded]:
        # A B-frame comes out before a frame that it is built on, so before that one's mark.
        may_wait = self._context.has_b_frames and self._context.name != "hevc"
        for frame in frames:
            back = self._count - (frame.pts or self._count)
            if not 0 <= back < len(self._recent):
                continue
            sent = self._recent[-1 - back]
            if frame.is_corrupt:
                self._mark(sent.number)
            self._held.append((sent, frame))
            if not may_wait or frame.pict_type != PictureType.B or len(self._held) > MOST_B_FRAMES:
                yield from self._release()

    def _release(self) -> Iterator[Decoded]:
        held, self._held = self._held, []
        for sent, frame in held:
            if self._damaged and sent.number >= self._damaged:
                continue
            # H.264's decoder waits by itself, and also knows when a rolling refresh is complete.
            can_start = frame.key_frame or sent.packet.is_keyframe or self._context.name == "h264"
            if self._awaits_key and not can_start:
                if frame.pict_type != PictureType.B:  # or it only leads an open group
                    self._note_break()
                continue
            place = sent.label, self.is_broken
            self._awaits_key = self.is_broken = False
            for (label, resumes), progressive in self.deinterlacer.push(place, frame):
                yield Decoded(label, progressive, resumes)

    def _note_break(self) -> None:
        self.breaks += not self.is_broken
        self.is_broken = True


def _configure(context: Any, threads: int) -> int:
    """Makes the decoder own up to damage. Gives how many packets late it will do so."""
    if context.name != "h264":
        # H.264's marks the frames that it had to patch. Told to stop at errors, it would also
        # stop at the harmless ones of open groups.
        context.options = {"err_detect": "crccheck+explode"}
    if context.name == "libdav1d":
        context.options |= {"max_frame_delay": "1"}
    if context.name not in ("h264", "hevc"):
        context.thread_type = "SLICE"
        return 0
    if context.name == "h264" and context.has_b_frames:
        threads = 1  # or a frame can leave by one thread before another has marked it
    context.thread_type, context.thread_count = "FRAME", threads
    return threads - 1
