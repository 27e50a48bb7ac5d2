"""RTP datagrams that are lost, repeated or overtaken."""

import re
import struct

from clips import GROUP, is_whole, packets
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.media.video import PacketDecoder
from uw_enhance_ros.media.video.rtp import coded_frames

COUNT, PAYLOAD = 3 * GROUP, 100


def payloads(data):
    """As rtph264pay sends a frame: parameter sets together, and a slice in fragments."""
    units = [unit for unit in re.split(b"\0?\0\0\1", data) if unit]
    if small := [unit for unit in units if unit[0] & 31 in (7, 8)]:
        yield b"\x78" + b"".join(struct.pack(">H", len(unit)) + unit for unit in small)
    for unit in (unit for unit in units if unit not in small):
        if len(unit) <= PAYLOAD:
            yield unit
            continue
        for start in range(1, len(unit), PAYLOAD):
            flags = 0x80 * (start == 1) | 0x40 * (start + PAYLOAD >= len(unit))
            yield bytes([unit[0] & 0xE0 | 28, flags | unit[0] & 31]) + unit[start : start + PAYLOAD]


def datagrams(first=65_500, sender=1, marked=True):
    """(frame number, datagram); the numbers wrap."""
    sent = []
    for number, data in packets()[:COUNT]:
        parts = list(payloads(data))
        for index, part in enumerate(parts, 1):
            kind, place = 96 | 128 * (marked and index == len(parts)), (first + len(sent)) % 2**16
            sent.append(
                (number, struct.pack(">BBHII", 128, kind, place, 3000 * number, sender) + part)
            )
    return sent


def received(sent):
    """The numbers of the frames that come out, each checked to be whole."""
    decoder, shown = PacketDecoder("h264"), []
    for coded in coded_frames((number / 30, data) for number, data in sent):
        shown += decoder(coded.data, round(coded.time * 30e-9)) if coded else decoder.interrupt()
    assert all(is_whole(picture, number) for number, picture in shown)
    return [number for number, _ in shown]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.data())
def test_a_lost_datagram_costs_its_group_and_passes_no_corrupt_frame(data):
    sent = datagrams()
    lost = data.draw(st.integers(1, sum(number < 2 * GROUP for number, _ in sent) - 1))
    number, _ = sent.pop(lost)
    assert received(sent) == [*range(number), *range((number // GROUP + 1) * GROUP, COUNT)]


def test_overtaken_repeated_and_foreign_datagrams_lose_nothing():
    sent = datagrams()
    sent[70], sent[72] = sent[72], sent[70]
    sent[90:90] = [sent[88], (sent[88][0], b"\x80\xc8" + bytes(26)), (sent[88][0], b"hello")]
    assert received(sent) == list(range(COUNT))


def test_a_camera_that_restarts_is_followed():
    assert received(datagrams() + datagrams(7, sender=2)) == 2 * list(range(COUNT))


def test_frames_whose_ends_are_not_marked_come_one_late():
    assert received(datagrams(marked=False)) == list(range(COUNT - 1))
