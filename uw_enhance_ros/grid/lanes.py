"""Sixteen pixels' worth of one value, as an LLVM vector that has a tensor's arithmetic.

Running `rendering.shade` on these writes the CPU's kernel, so the arithmetic stands once. Numba's
own vectoriser leaves it twice as slow, mostly in parting and joining the channels.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

COUNT = 16
"""One AVX-512 register. LLVM splits it for narrower processors."""

_BYTE, _WORD = ir.IntType(8), ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), COUNT), ir.VectorType(_WORD, COUNT)
_FAST = ("contract", "nnan", "ninf", "nsz")
ZERO = _FLOATS(None)


class Lanes:
    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self._builder, self.value = builder, value

    @classmethod
    def filled(cls, builder: ir.IRBuilder, number: ir.Value) -> "Lanes":
        first = builder.insert_element(_FLOATS(ir.Undefined), number, _WORD(0))
        return cls(builder, _picked(builder, first, first, [0] * COUNT))

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._joined(self._builder.fadd, other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._joined(self._builder.fsub, other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._joined(self._builder.fmul, other)

    def __truediv__(self, other: "Lanes | float") -> "Lanes":
        return self._joined(self._builder.fdiv, other)

    def minimum(self, other: "Lanes | float") -> "Lanes":
        return self._chosen("<", other)

    def maximum(self, other: "Lanes | float") -> "Lanes":
        return self._chosen(">", other)

    clamp_max, clamp_min = minimum, maximum

    def through(self, function: str) -> "Lanes":
        """One of LLVM's functions, such as sqrt."""
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.{function}.v{COUNT}f32"
        declared = cgutils.get_or_insert_function(self._builder.module, kind, name)
        return Lanes(self._builder, self._builder.call(declared, [self.value]))

    def _joined(self, operation: Any, other: "Lanes | float") -> "Lanes":
        return Lanes(self._builder, operation(self.value, self._value_of(other), flags=_FAST))

    def _chosen(self, comparison: str, other: "Lanes | float") -> "Lanes":
        builder, value = self._builder, self._value_of(other)
        holds = builder.fcmp_ordered(comparison, self.value, value)
        return Lanes(builder, builder.select(holds, self.value, value))

    def _value_of(self, other: "Lanes | float") -> ir.Value:
        return other.value if isinstance(other, Lanes) else _FLOATS([float(other)] * COUNT)


class Memory:
    """What is at an address."""

    def __init__(self, builder: ir.IRBuilder, address: ir.Value) -> None:
        self._builder, self._start = builder, builder.bitcast(address, _BYTE.as_pointer())

    def floats(self) -> Lanes:
        return Lanes(self._builder, self._load(0, _FLOATS))

    def number(self, index: int) -> Lanes:
        """One float, in every lane."""
        return Lanes.filled(self._builder, self._load(4 * index, ir.FloatType()))

    def spaced(self, stride: ir.Value, count: ir.Value) -> Lanes:
        """`count` floats that are `stride` apart. The other lanes hold anything."""
        builder = self._builder
        taken = cgutils.alloca_once_value(builder, self.floats().value)
        with builder.if_then(builder.icmp_signed("!=", stride, stride.type(1))):
            builder.store(self.number(0).value, taken)
            with builder.if_then(builder.icmp_signed("!=", stride, stride.type(0))):
                values, last = ZERO, builder.sub(count, count.type(1))
                for lane in map(count.type, range(COUNT)):
                    index = builder.select(builder.icmp_signed("<", lane, count), lane, last)
                    value = builder.load(self._float(builder.mul(index, stride)))
                    values = builder.insert_element(values, value, lane)
                builder.store(values, taken)
        return Lanes(builder, builder.load(taken))

    def put_spaced(self, values: Lanes, stride: ir.Value, count: ir.Value) -> None:
        builder = self._builder
        is_run = builder.icmp_signed("==", stride, stride.type(1))
        is_full = builder.icmp_signed("==", count, count.type(COUNT))
        with builder.if_else(builder.and_(is_run, is_full), likely=True) as (whole, singly):
            with whole:
                builder.store(values.value, self._pointer(0, _FLOATS), align=1)
            with singly, cgutils.for_range(builder, count) as loop:
                value = builder.extract_element(values.value, loop.index)
                builder.store(value, self._float(builder.mul(loop.index, stride)))

    def pixels(self) -> list[Lanes]:
        """Blue, green and red."""
        builder = self._builder
        # Each four pixels get 16 bytes of their own, since processors shuffle bytes within those.
        starts = [min(12 * part, 3 * COUNT - 16) for part in range(COUNT // 4)]
        parts = [self._load(start, ir.VectorType(_BYTE, 16)) for start in starts]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_picked(builder, first, second, both) for first, second in pairs]
        [packed], zero = parts, 4 * COUNT
        places = [3 * x + 16 * (x // 4) - starts[x // 4] for x in range(COUNT)]
        channels = []
        for channel in range(3):
            order = [byte for place in places for byte in (place + channel, zero, zero, zero)]
            words = builder.bitcast(_picked(builder, packed, packed.type(None), order), _WORDS)
            channels.append(Lanes(builder, builder.sitofp(words, _FLOATS)))
        return channels

    def put_pixels(self, channels: Sequence[Lanes]) -> None:
        """From 0 to under 256; they are rounded down."""
        builder = self._builder
        words, *others = (builder.fptosi(channel.value, _WORDS) for channel in channels)
        for shift, whole in zip((8, 16), others, strict=True):
            words = builder.or_(words, builder.shl(whole, _WORDS([shift] * COUNT)))
        spaced = builder.bitcast(words, ir.VectorType(_BYTE, 4 * COUNT))
        packed = _picked(builder, spaced, spaced, [i for i in range(4 * COUNT) if i % 4 < 3])
        builder.store(packed, self._pointer(0, packed.type), align=1)

    def _float(self, index: ir.Value) -> ir.Value:
        return self._builder.gep(self._pointer(0, ir.FloatType()), [index])

    def _load(self, byte: int, kind: ir.Type) -> ir.Value:
        return self._builder.load(self._pointer(byte, kind), align=1)

    def _pointer(self, byte: int, kind: ir.Type) -> ir.Value:
        address = self._builder.gep(self._start, [_WORD(byte)])
        return self._builder.bitcast(address, kind.as_pointer())


def _picked(
    builder: ir.IRBuilder, first: ir.Value, second: ir.Value, order: Sequence[int]
) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.VectorType(_WORD, len(order))(list(order)))
