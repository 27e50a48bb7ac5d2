"""Several pixels' worth of one value, as an LLVM vector that has a tensor's arithmetic.

Running `rendering.shade` on these writes the CPU's kernel, so the arithmetic stands once. Numba's
own vectoriser leaves it twice as slow, mostly in parting and joining the channels.
"""

from collections.abc import Sequence
from struct import pack
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_BYTE, _WORD, _FLOAT = ir.IntType(8), ir.IntType(32), ir.FloatType()
_FAST = ("contract", "nnan", "ninf", "nsz")


class Lanes:
    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self._builder, self.value = builder, value

    @classmethod
    def filled(cls, builder: ir.IRBuilder, number: ir.Value, count: int) -> "Lanes":
        first = builder.insert_element(ir.VectorType(_FLOAT, count)(ir.Undefined), number, _WORD(0))
        return cls(builder, _picked(builder, first, first, [0] * count))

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
        kind, module = self.value.type, self._builder.module
        name = f"llvm.{function}.v{kind.count}f32"
        declared = cgutils.get_or_insert_function(module, ir.FunctionType(kind, [kind]), name)
        return Lanes(self._builder, self._builder.call(declared, [self.value]))

    def _joined(self, operation: Any, other: "Lanes | float") -> "Lanes":
        return Lanes(self._builder, operation(self.value, self._value_of(other), flags=_FAST))

    def _chosen(self, comparison: str, other: "Lanes | float") -> "Lanes":
        builder, value = self._builder, self._value_of(other)
        holds = builder.fcmp_ordered(comparison, self.value, value)
        return Lanes(builder, builder.select(holds, self.value, value))

    def _value_of(self, other: "Lanes | float") -> ir.Value:
        """A number is kept where LLVM cannot see it, so that instructions read it from memory.
        LLVM would spread it over a register again for each pixel, which is a tenth slower."""
        if isinstance(other, Lanes):
            return other.value
        kind, module = self.value.type, self._builder.module
        if (name := f"uw_lanes_{kind.count}_of_{pack('>f', other).hex()}") not in module.globals:
            number = ir.GlobalVariable(module, kind, name)
            number.linkage, number.initializer = "linkonce", kind([float(other)] * kind.count)
        return self._builder.load(module.globals[name])


class Memory:
    """What is at an address, `count` values at a time."""

    def __init__(self, builder: ir.IRBuilder, address: ir.Value, count: int) -> None:
        self._builder, self._start = builder, builder.bitcast(address, _BYTE.as_pointer())
        self._count = count
        self._floats, self._words = ir.VectorType(_FLOAT, count), ir.VectorType(_WORD, count)

    def floats(self) -> Lanes:
        return Lanes(self._builder, self._load(0, self._floats))

    def number(self, index: int) -> Lanes:
        """One float, in every lane."""
        return Lanes.filled(self._builder, self._load(4 * index, _FLOAT), self._count)

    def spaced(self, stride: ir.Value, count: ir.Value) -> Lanes:
        """`count` floats that are `stride` apart. The other lanes hold anything."""
        builder = self._builder
        taken = cgutils.alloca_once_value(builder, self.floats().value)
        with builder.if_then(builder.icmp_signed("!=", stride, stride.type(1))):
            builder.store(self.number(0).value, taken)
            with builder.if_then(builder.icmp_signed("!=", stride, stride.type(0))):
                values, first = self._floats(None), count.type(0)
                for lane in map(count.type, range(self._count)):
                    index = builder.select(builder.icmp_signed("<", lane, count), lane, first)
                    value = builder.load(self._float(builder.mul(index, stride)))
                    values = builder.insert_element(values, value, lane)
                builder.store(values, taken)
        return Lanes(builder, builder.load(taken))

    def put_spaced(self, values: Lanes, stride: ir.Value, count: ir.Value) -> None:
        builder = self._builder
        is_run = builder.icmp_signed("==", stride, stride.type(1))
        is_full = builder.icmp_signed("==", count, count.type(self._count))
        with builder.if_else(builder.and_(is_run, is_full), likely=True) as (whole, singly):
            with whole:
                builder.store(values.value, self._pointer(0, self._floats), align=1)
            with singly, cgutils.for_range(builder, count) as loop:
                value = builder.extract_element(values.value, loop.index)
                builder.store(value, self._float(builder.mul(loop.index, stride)))

    def pixels(self) -> list[Lanes]:
        """Blue, green and red."""
        builder, count = self._builder, self._count
        # Each four pixels get 16 bytes of their own, since processors shuffle bytes within those.
        starts = [min(12 * part, 3 * count - 16) for part in range(count // 4)]
        parts = [self._load(start, ir.VectorType(_BYTE, 16)) for start in starts]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_picked(builder, first, second, both) for first, second in pairs]
        [packed], zero = parts, 4 * count
        places = [3 * x + 16 * (x // 4) - starts[x // 4] for x in range(count)]
        channels = []
        for channel in range(3):
            order = [byte for place in places for byte in (place + channel, zero, zero, zero)]
            words = builder.bitcast(_picked(builder, packed, packed.type(None), order), self._words)
            channels.append(Lanes(builder, builder.sitofp(words, self._floats)))
        return channels

    def put_pixels(self, channels: Sequence[Lanes]) -> None:
        """From 0 to under 256; they are rounded down."""
        builder, count = self._builder, self._count
        words, *others = (builder.fptosi(channel.value, self._words) for channel in channels)
        for shift, whole in zip((8, 16), others, strict=True):
            words = builder.or_(words, builder.shl(whole, self._words([shift] * count)))
        spaced = builder.bitcast(words, ir.VectorType(_BYTE, 4 * count))
        packed = _picked(builder, spaced, spaced, [i for i in range(4 * count) if i % 4 < 3])
        builder.store(packed, self._pointer(0, packed.type), align=1)

    def _float(self, index: ir.Value) -> ir.Value:
        return self._builder.gep(self._pointer(0, _FLOAT), [index])

    def _load(self, byte: int, kind: ir.Type) -> ir.Value:
        return self._builder.load(self._pointer(byte, kind), align=1)

    def _pointer(self, byte: int, kind: ir.Type) -> ir.Value:
        address = self._builder.gep(self._start, [_WORD(byte)])
        return self._builder.bitcast(address, kind.as_pointer())


def _picked(
    builder: ir.IRBuilder, first: ir.Value, second: ir.Value, order: Sequence[int]
) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.VectorType(_WORD, len(order))(list(order)))
