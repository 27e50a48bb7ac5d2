"""Starting in the middle of a video file, at a key frame from which the wanted frame is whole."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from uw_enhance_ros.media.video.clock import FORWARD
from uw_enhance_ros.media.video.decoder import REORDERING
from uw_enhance_ros.media.video.demuxer import READ_ERRORS, Demuxer, Piece
from uw_enhance_ros.media.video.syntax import Framing

INDEXED = ("mov", "matroska", "avi", "asf")
"""With MPEG-TS, the formats in which a frame has the same time however it is reached."""
LONGEST_GROUPS = 2048
"""Packets that are held back while a later key frame may yet come: over half a minute."""
FIRST_PROBE, PROBE_GROWTH = 2**12, 1.1
"""Bytes, and their ratio from one probe to the next. A clock that restarts goes back by all that
came before, so the probes can thin out as the file goes on."""


def seek_point(scout: Demuxer, ticks: int) -> int | None:
    """Where to seek for the frame at `ticks`; None to read from the start. Uses up `scout`."""
    with suppress(*READ_ERRORS):
        if scout.container.duration and scout.is_one_file and _is_steady(scout):
            video = scout.video
            stated = scout.container.duration / (10**6 * video.time_base)
            found = _key_before(scout, min(ticks, (video.start_time or 0) + int(stated)))
            if found and not _stands_alone(scout, found[1]):
                found = _key_before(scout, shown_at(found[1]) - 1)
            return found[0] if found else None
    return None


def from_key_frame(pieces: Iterable[Piece], demuxer: Demuxer, ticks: int) -> Iterator[Piece]:
    """Without the video's packets that the frame at `ticks` and later ones do not need."""
    pieces, held, key = iter(pieces), list[Piece](), 0
    for piece in pieces:
        packet = piece.packet
        if packet.stream is not demuxer.video:
            yield piece
            continue
        is_late = shown_at(packet) > ticks
        if packet.is_keyframe and not is_late:
            del held[: len(held) if _stands_alone(demuxer, packet) else key]
            key, piece.follows_hole = len(held), piece.follows_hole and bool(held)
        held.append(piece)
        if is_late or len(held) > LONGEST_GROUPS:
            break
    yield from held
    yield from pieces


def shown_at(packet: Any) -> int:
    return (packet.dts or 0) if packet.pts is None else packet.pts


def _stands_alone(demuxer: Demuxer, key: Any) -> bool:
    """One that starts a rolling refresh does not, and AVI does not say when it is shown."""
    context = demuxer.video.codec_context
    if context.name != "h264" or demuxer.format == "avi":
        return demuxer.format != "avi"
    framing = Framing("h264", context.extradata)
    return any(map(framing.is_key, framing.units(bytes(key)) or ()))


def _key_before(scout: Demuxer, ticks: int) -> tuple[int, Any] | None:
    """A point to seek to, and the key frame that follows it. Only an index leads straight there."""
    video, lead = scout.video, 0
    while (point := ticks - lead) > (video.start_time or 0):
        scout.container.seek(point, stream=video)
        for packet in scout.container.demux(video):
            if not packet.size or shown_at(packet) > ticks:
                break
            if packet.is_keyframe:
                return point, packet
        lead = 4 * lead or round(1 / video.time_base)
    return None


def _is_steady(scout: Demuxer) -> bool:
    """Whether its clock runs through the file with no restart, so that a time names one place."""
    container, video = scout.container, scout.video
    if scout.format != "mpegts":
        return scout.format in INDEXED
    times, position = list[int](), FIRST_PROBE
    while position < scout.size:
        container.seek(position, unsupported_byte_offset=True)
        packets = islice(container.demux(video), REORDERING)
        times += islice((packet.dts for packet in packets if packet.dts is not None), 1)
        position = round(position * PROBE_GROWTH)
    return all(0 <= (b - a) * video.time_base < FORWARD for a, b in pairwise(times))
