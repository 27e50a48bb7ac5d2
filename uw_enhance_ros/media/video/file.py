"""Reading one video file, or a span of it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Any

import av

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.recording import FOREVER, Item, Recording, Span
from uw_enhance_ros.media.video.clock import Timeline
from uw_enhance_ros.media.video.decoder import Decoded, Decoder
from uw_enhance_ros.media.video.demuxer import READ_ERRORS, Demuxer, Piece
from uw_enhance_ros.media.video.frame_maker import FrameMaker, Place
from uw_enhance_ros.media.video.seeking import from_key_frame, seek_point, shown_at

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 8)
"""Enhancing and encoding need the other cores. The frames do not depend on this number."""
INTERLEAVING = 2 * 10**9
"""Nanoseconds by which a file may store its sound after its video."""


class VideoFile:
    """Its times count from its own first frame. `recording` is told what is lost."""

    def __init__(self, path: Path, recording: Recording, is_alone: bool) -> None:
        self.path, self._recording = path, recording
        self._label = "" if is_alone else f"{path.name}: "
        with closing(self.open()) as demuxer:
            container, video = demuxer.container, demuxer.video
            self.created = self._creation_time(container.metadata)
            self.layout = [_kind(track) for track in container.streams]
            self._base, self._rate = video.time_base, video.guessed_rate or 30
            self.first = Timeline(container, video).first_frame
            """The ticks of its first frame, on its timeline."""
            self.frame_count = _frame_count(demuxer)

    def open(self) -> Demuxer:
        try:
            return Demuxer(self.path, self._recording.open_file(self.path))
        except READ_ERRORS as error:
            cause = f"it cannot be opened as a video, a bag or a picture ({error.strerror})"
            raise MediaError(self.path, cause) from None
        except FrameError as error:
            raise MediaError(self.path, error) from None

    @cached_property
    def length(self) -> int:
        """Nanoseconds, by its last packets. A header may say nothing, or count the sound too."""
        end = self.first
        with closing(self.open()) as demuxer, suppress(*READ_ERRORS):
            for piece in self._pieces(demuxer, FOREVER):
                packet = piece.packet
                if packet.stream is demuxer.video and not packet.is_discard:
                    ticks = packet.dts if demuxer.format == "avi" else shown_at(packet)
                    step = packet.duration or round(1 / (self._rate * self._base))
                    end = max(end, (ticks or 0) + step)
        return round((end - self.first) * self._base * 10**9)

    def items(self, demuxer: Demuxer, span: Span) -> Iterator[Item]:
        """Frames, and the packets of the other tracks. `demuxer` is fresh from `open`."""
        is_avi = demuxer.format == "avi"  # whose frames are timed by when they come out
        decoder: Decoder[Place] = Decoder(demuxer.video.codec_context, 1 if is_avi else THREADS)
        frames = FrameMaker(demuxer.video, self.first, span, by_order=is_avi)
        has_bad_sound = has_restarted = is_joined = False
        pieces = self._pieces(demuxer, span.start)
        if span.start:
            pieces = from_key_frame(pieces, demuxer, self.first + self._ticks(span.start))
        try:
            for piece in _judged(demuxer, pieces, decoder):
                packet = piece.packet
                time = round(
                    (shown_at(packet) * packet.time_base - self.first * self._base) * 10**9
                )
                has_restarted |= piece.restarts_clock
                if packet.stream is not demuxer.video:
                    if span.holds(time):
                        has_bad_sound |= piece.is_damaged
                        if not piece.is_damaged or demuxer.format == "mpegts":  # it marks joins too
                            yield packet
                elif not frames.is_past_end:
                    is_joined |= piece.is_join
                    frames.expect(packet)
                    yield from frames.of(_decode(demuxer, piece, decoder))
                elif time > span.end + INTERLEAVING:
                    break
            yield from frames.of(decoder.flush())
        except (*READ_ERRORS, FrameError) as error:
            self._lose(f"reading stopped at frame {frames.number}: {error}")
        self._tell_damage(demuxer, decoder, frames, has_bad_sound and not is_joined)
        if has_restarted:
            self._recording.remark(f"{self._label}its clock restarts; the timeline was continued")
        if frames.was_wide:
            self._recording.remark("its HDR or BT.2020 colours were converted to BT.709")
        if decoder.deinterlacer.used:
            self._recording.remark("it is interlaced, and was deinterlaced")

    def _tell_damage(
        self, demuxer: Demuxer, decoder: Decoder[Place], frames: FrameMaker, has_bad_sound: bool
    ) -> None:
        is_cut = demuxer.is_cut and not frames.is_past_end
        ends_broken = decoder.is_broken and not frames.is_past_end
        if is_cut:
            self._lose("the file is cut off, or a part of it is missing")
        if frames.breaks:
            count = len(frames.breaks) + ends_broken
            self._lose(
                f"frames are damaged or missing in {count} place{'s' * (count > 1)}, first at "
                f"{frames.breaks[0]:.2f} s; the frames built on them were left out too"
            )
        elif ends_broken:
            self._lose(f"the frames after {frames.seconds:.2f} s are damaged, and were left out")
        elif not is_cut and (has_bad_sound or (demuxer.is_holed and not frames.is_in_part)):
            self._lose("the file is damaged, and a part of it could not be read")

    def _pieces(self, demuxer: Demuxer, since: int) -> Iterator[Piece]:
        """On its timeline, from a key frame before `since` or else from its start."""
        timeline = Timeline(demuxer.container, demuxer.video)
        if since:
            with closing(self.open()) as scout:
                point = seek_point(scout, (scout.video.start_time or 0) + self._ticks(since))
            if point is not None:
                demuxer.seek(point)
        yield from timeline.continued(demuxer.pieces())

    def _ticks(self, time: int) -> int:
        return int((time + 1) / (self._base * 10**9))  # a frame's time may have been rounded down

    def _lose(self, sentence: str) -> None:
        self._recording.lose(self._label + sentence)

    def _creation_time(self, metadata: dict[str, str]) -> datetime | None:
        try:
            created = datetime.fromisoformat(metadata["creation_time"].rstrip("Z"))
        except (KeyError, ValueError):
            return None
        zone = created.tzinfo or self._recording.options.time_zone or timezone.utc
        created = created.replace(tzinfo=zone)
        return created if created.timestamp() > 0 else None


def _kind(track: Any) -> tuple[Any, ...]:
    """What must be the same in two files for one's packets to follow the other's."""
    context = track.codec_context
    sound = (context.sample_rate, context.channels) if context and track.type == "audio" else ()
    return track.type, context and context.name, track.time_base, *sound


def _frame_count(demuxer: Demuxer) -> int:
    """Where the file does not count them, by its stated length; 0 if it has none."""
    video = demuxer.video
    if demuxer.format == "mov":
        return sum(not entry.is_discard for entry in video.index_entries)
    stated = (demuxer.container.duration or 0) * (video.guessed_rate or 0) / 10**6
    return video.frames or round(stated)


def _judged(demuxer: Demuxer, pieces: Iterable[Piece], decoder: Decoder[Place]) -> Iterator[Piece]:
    """The same pieces, the video's one late: what follows one tells if it is whole."""
    last = None
    for piece in pieces:
        packet = piece.packet
        if packet.stream is not demuxer.video:
            yield piece
            continue
        if last:
            if piece.is_join and demuxer.format == "mpegts":  # which breaks its count
                last.is_damaged = last.follows_hole = False
            elif decoder.is_malformed(packet) or _is_wiped(piece, last):
                last.is_damaged = True  # the damage may start in it
            yield last
        last = piece
    if last:
        yield last


def _decode(demuxer: Demuxer, piece: Piece, decoder: Decoder[Place]) -> Iterator[Decoded]:
    packet = piece.packet
    if packet.has_sidedata("new_extradata"):
        decoder.describe(bytes(packet.get_sidedata("new_extradata")))
    if piece.is_damaged or piece.follows_hole:
        yield from decoder.interrupt()
    elif piece.is_join:
        yield from decoder.flush()
    if piece.is_damaged:
        return
    place, time = Place(packet.pts, packet.dts, not packet.is_discard), None
    if demuxer.lacks_bytes and packet.pts is not None:
        time = round(packet.pts * packet.time_base * 10**9)
    if packet.is_discard:  # or the decoder would hide its frame, and any damage in it
        packet, is_key = av.Packet(bytes(packet)), packet.is_keyframe
        packet.is_keyframe = is_key
    yield from decoder.decode(packet, place, time)


def _is_wiped(piece: Piece, before: Piece) -> bool:
    """Whether a run of zeros spans the two. Uncompressed black is zeros too, but is a key frame."""
    return (
        not piece.packet.is_keyframe
        and not any(memoryview(piece.packet)[:8])
        and not memoryview(before.packet)[-1]
    )
