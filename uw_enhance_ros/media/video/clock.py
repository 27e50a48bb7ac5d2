"""One timeline for a file whose clock restarts, as when two were joined."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from av.format import Flags

from uw_enhance_ros.media.video.demuxer import Piece

BACKWARD = Fraction(1, 20)
"""Seconds. A shorter step back is a recorder's jitter."""
FORWARD = 3600
"""Seconds. A shorter step forward is a dropout. FFmpeg takes a long step back for its counter's
wrap, and gives a step forward of up to 26 hours."""
LONGEST_WAIT = 512
"""Packets to wait for the other tracks to restart too: five seconds or more."""


class Timeline:
    """Starts at 0. After a restart all tracks move by one amount, so sound stays in step."""

    def __init__(self, container: Any, video: Any) -> None:
        self._is_stream = bool(container.format.flags & Flags.ts_discont.value)
        self._may_restart = self._is_stream or container.format.name.startswith(("matroska", "flv"))
        self._video = video.index
        self._awaited = {video.index, *(track.index for track in container.streams.audio)}
        start = Fraction(max(container.start_time or 0, 0), 10**6)
        self.first_frame: int = (video.start_time or 0) - round(start / video.time_base)
        """In the video's ticks. It is after 0 if the sound starts sooner."""
        self._shifts = {track.index: -start for track in container.streams}
        self._latest: dict[int, Fraction] = {}
        self._ends: dict[int, Fraction] = {}
        self._waiting: list[Piece] = []

    def continued(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            track = piece.packet.stream_index
            piece.restarts_clock = self._may_restart and self._jumps(piece.packet)
            restarted = {each.packet.stream_index for each in self._waiting}
            if piece.restarts_clock and track in restarted:
                yield from self._release()
                restarted = set()
            if not piece.restarts_clock and track not in restarted:
                yield self._shifted(piece)
                continue
            self._waiting.append(piece)
            if restarted | {track} >= self._awaited or len(self._waiting) > LONGEST_WAIT:
                yield from self._release()
        yield from self._release()

    def _jumps(self, packet: Any) -> bool:
        # Matroska states only when a frame is shown, which rises from key frame to key frame.
        ticks = packet.dts if self._is_stream else packet.pts
        if ticks is None:
            return False
        time = ticks * packet.time_base
        step = time - self._latest.get(packet.stream_index, time)
        self._latest[packet.stream_index] = time
        if not self._is_stream:
            return step <= -BACKWARD and packet.is_keyframe
        return not -BACKWARD < step < FORWARD

    def _release(self) -> Iterator[Piece]:
        waiting, self._waiting = self._waiting, []
        starts = {p.packet.stream_index: _start(p.packet) for p in waiting if p.restarts_clock}
        if not starts:
            return
        shift = max(self._ends[track] - start for track, start in starts.items())
        if self._video not in starts:  # a sparse track, which restarts long after the video did
            now = self._ends.get(self._video, Fraction(0))
            shift = max(shift, now - max(starts.values()))
        self._shifts |= dict.fromkeys(starts, shift)
        yield from map(self._shifted, waiting)

    def _shifted(self, piece: Piece) -> Piece:
        packet, track = piece.packet, piece.packet.stream_index
        if shift := round(self._shifts[track] / packet.time_base):
            packet.pts = None if packet.pts is None else packet.pts + shift
            packet.dts = None if packet.dts is None else packet.dts + shift
        if self._may_restart and (packet.pts is not None or packet.dts is not None):
            end = _start(packet) + (packet.duration or 1) * packet.time_base
            self._ends[track] = max(self._ends.get(track, end), end)
        return piece


def _start(packet: Any) -> Fraction:
    return (packet.dts if packet.pts is None else packet.pts) * packet.time_base
