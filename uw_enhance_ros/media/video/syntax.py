"""What H.264 and H.265 packets say of themselves, and FFmpeg's decoders keep quiet about.

Given a gap in H.264, FFmpeg makes up the missing pictures and marks nothing.
"""

from contextlib import suppress
from typing import NamedTuple

START_CODE = b"\0\0\1"
WIPED = bytes(8)
"""Three zero bytes never occur inside a slice. More are asked for, since some cameras put a few
bytes of their own after one."""
SMALLEST_CYCLE = 16
"""Neither standard lets its picture counter wrap sooner."""
IDR, SPS, PPS = 5, 7, 8
RANDOM_ACCESS = range(16, 24)
"""The kinds of unit that H.265 can start at."""
HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class Framing:
    """Splits a stream's packets into NAL units, at start codes or by MP4's length prefixes."""

    def __init__(self, codec: str, extradata: bytes | None) -> None:
        self._is_h264, self._prefix = codec == "h264", 0
        place = 4 if self._is_h264 else 21
        if extradata and len(extradata) > place and extradata[0] == 1:
            self._prefix = (extradata[place] & 3) + 1

    def units(self, data: bytes) -> list[bytes] | None:
        """None if the packet is malformed, or a part of it has been wiped."""
        units = self._prefixed(data) if self._prefix else None
        if units is None:
            if self._prefix and not data.startswith(b"\0" + START_CODE):
                return None
            units = [unit for unit in data.split(START_CODE)[1:] if unit]
        wiped = any(self.is_slice(unit) and WIPED in unit.rstrip(b"\0") for unit in units)
        return None if wiped or not units else units

    def is_slice(self, unit: bytes) -> bool:
        return 1 <= unit[0] & 31 <= IDR if self._is_h264 else unit[0] >> 1 < 32

    def is_key(self, unit: bytes) -> bool:
        return unit[0] & 31 == IDR if self._is_h264 else unit[0] >> 1 in RANDOM_ACCESS

    def end_of_sequence(self) -> bytes:
        unit = b"\x0a" if self._is_h264 else b"\x48\x01"
        return (len(unit).to_bytes(self._prefix, "big") if self._prefix else START_CODE) + unit

    def _prefixed(self, data: bytes) -> list[bytes] | None:
        units: list[bytes] = []
        end = 0
        while end + self._prefix < len(data):
            start = end + self._prefix
            end = start + int.from_bytes(data[end:start], "big")
            if end == start:  # padding, if nothing follows
                return None if data[end:].strip(b"\0") else units
            if end > len(data) or data[start] & 0x80:
                return None
            units.append(data[start:end])
        return units


class _Sequence(NamedTuple):
    has_separate_planes: bool
    counter_bits: int
    frames_only: bool


class FrameCounter:
    """Follows H.264's `frame_num`, which rises by one after each picture that others refer to."""

    def __init__(self, extradata: bytes | None) -> None:
        self.cycle = SMALLEST_CYCLE
        self._sequences: dict[int, _Sequence] = {}
        self._sequence_of: dict[int, int] = {}
        self._allowed: set[int] = set()
        self.expected = 0
        self.follows(_parameter_sets(extradata or b""))

    def follows(self, units: list[bytes]) -> bool:
        """Whether these units can come straight after the last ones."""
        follows = True
        for unit in units:
            kind = unit[0] & 31
            with suppress(IndexError, KeyError):  # the decoder refuses these itself
                if kind == SPS:
                    self._read_sequence(_Bits(unit[1:1024]))
                elif kind == PPS:
                    bits = _Bits(unit[1:32])
                    name = bits.golomb()
                    self._sequence_of[name] = bits.golomb()
                elif kind in (1, IDR):
                    follows &= self._slice_follows(unit)
        return follows

    def _slice_follows(self, unit: bytes) -> bool:
        bits = _Bits(unit[1:32])
        bits.golomb()
        is_intra = bits.golomb() % 5 == 2
        sequence = self._sequences[self._sequence_of[bits.golomb()]]
        bits.take(2 * sequence.has_separate_planes)
        number, self.cycle = bits.take(sequence.counter_bits), 1 << sequence.counter_bits
        is_idr, is_reference = unit[0] & 31 == IDR, bool(unit[0] & 0x60)
        starts_picture = bool(unit[1] & 0x80)
        follows = is_idr or not starts_picture or not self._allowed or number in self._allowed
        self.expected = (number + is_reference) % self.cycle
        self._allowed = {self.expected}
        if not sequence.frames_only:
            self._allowed |= {number, (number + 1) % self.cycle}  # it may be one of two fields
        if is_intra and not is_idr:
            self._allowed.add(1)  # it may restart the count, by memory operation 5
        return follows

    def _read_sequence(self, bits: "_Bits") -> None:
        """Section 7.3.2.1.1, as far as `frame_mbs_only_flag`."""
        profile, name, separate = bits.take(24) >> 16, bits.golomb(), False
        if profile in HIGH_PROFILES:
            is_444 = bits.golomb() == 3
            separate = is_444 and bool(bits.take(1))
            bits.skip_golombs(2)
            has_scaling_lists = bits.take(2) & 1
            for index in range((12 if is_444 else 8) * has_scaling_lists):
                if bits.take(1):
                    bits.skip_scaling_list(16 if index < 6 else 64)
        counter_bits, order_type = min(bits.golomb() + 4, 16), bits.golomb()
        if order_type == 0:
            bits.skip_golombs(1)
        elif order_type == 1:
            bits.take(1)
            bits.skip_golombs(2)
            bits.skip_golombs(bits.golomb())
        bits.skip_golombs(1)
        bits.take(1)
        bits.skip_golombs(2)
        self._sequences[name] = _Sequence(separate, counter_bits, bool(bits.take(1)))


def _parameter_sets(extradata: bytes) -> list[bytes]:
    if not extradata.startswith(b"\1"):
        return [unit for unit in extradata.split(START_CODE)[1:] if unit]
    units, bits = [], _Bits(extradata[5:], escaped=False)
    with suppress(IndexError):
        for mask in (31, 255):  # an avcC box counts its SPS, then its PPS
            for _ in range(bits.take(8) & mask):
                size = bits.take(16)
                units.append(bits.take(8 * size).to_bytes(size, "big"))
    return [unit for unit in units if unit]


class _Bits:
    """Raises IndexError past the end."""

    def __init__(self, data: bytes, escaped: bool = True) -> None:
        data = data.replace(b"\0\0\3", b"\0\0") if escaped else data
        self._value, self._left = int.from_bytes(data, "big"), 8 * len(data)

    def take(self, count: int) -> int:
        if count > self._left:
            raise IndexError(count)
        self._left -= count
        taken = self._value >> self._left
        self._value -= taken << self._left
        return taken

    def golomb(self) -> int:
        return self.take(2 * (self._left - self._value.bit_length()) + 1) - 1

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()

    def skip_scaling_list(self, size: int) -> None:
        scale = 8
        for _ in range(size):
            code = self.golomb()
            scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
            if not scale:
                return
