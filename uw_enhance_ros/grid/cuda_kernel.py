"""The GPU's kernel, a thread to a pixel. LLVM writes it from `rendering.shade`, as for the CPU.

NVIDIA's driver compiles and runs it, so a vehicle needs no CUDA toolkit and no C compiler.
"""

import ctypes
from ctypes import byref, c_char_p, c_float, c_int, c_void_p
from functools import cache
from typing import Any

import torch
from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock
from torch import Tensor

from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.lanes import Lanes, Memory
from uw_enhance_ros.grid.rendering import shade

BLOCK = 128
"""Threads, along a row."""
OLDEST_GPU = "sm_50"
"""Maxwell. The driver translates the kernel for any later one."""
_NAME, _TRIPLE = "recolour", "nvptx64-nvidia-cuda"
_BYTE, _WORD, _FLOAT = ir.IntType(8), ir.IntType(32), ir.FloatType()


def recolour(
    picture: Tensor, planes: Tensor, downs: Tensor, acrosses: Tensor, strength: float
) -> None:
    """Render H×W×3 uint8 in place, on the current stream. Its rows may lie apart.

    `planes` is `Coefficients.planes`, and the others are each row's and column's `kernel.places`.
    """
    height, width, _ = picture.shape
    values = [
        *(c_void_p(tensor.data_ptr()) for tensor in (picture, planes, downs, acrosses)),
        *(c_int(picture.stride(0)), c_int(width), c_float(strength)),
    ]
    arguments = (c_void_p * len(values))(*map(ctypes.addressof, values))
    stream = c_void_p(torch.cuda.current_stream().cuda_stream)
    sizes = -(-width // BLOCK), height, 1, BLOCK, 1, 1
    _call("cuLaunchKernel", _loaded(picture.device), *sizes, 0, stream, arguments, None)


@cache
def assembly() -> str:
    """The kernel as PTX."""
    module = written()
    with global_compiler_lock:  # LLVM's state is shared with Numba
        binding.initialize_all_targets()
        binding.initialize_all_asmprinters()
        machine = binding.Target.from_triple(_TRIPLE).create_target_machine(OLDEST_GPU)
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        return str(machine.emit_assembly(binding.parse_assembly(str(module))))


def written() -> ir.Module:
    """The kernel as LLVM takes it."""
    module, floats = ir.Module(), _FLOAT.as_pointer()
    takes = _BYTE.as_pointer(), floats, floats, floats, _WORD, _WORD, _FLOAT
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), takes), _NAME)
    function.calling_convention = "ptx_kernel"
    _write(ir.IRBuilder(function.append_basic_block()), *function.args)
    return module


def _write(builder: ir.IRBuilder, *given: ir.Value) -> None:
    picture, planes, downs, acrosses, pitch, width, strength = given

    def register(name: str) -> ir.Value:
        read = ir.FunctionType(_WORD, [])
        return builder.call(
            ir.Function(builder.module, read, f"llvm.nvvm.read.ptx.sreg.{name}"), []
        )

    def lane(number: ir.Value) -> Lanes:
        return Lanes.filled(builder, number, 1)

    def between(places: ir.Value, index: ir.Value) -> tuple[ir.Value, Lanes]:
        """The cell before a place, and how far on towards the next it is."""
        place, last = builder.load(builder.gep(places, [index])), _WORD(GRID - 2)
        cell = builder.fptosi(place, _WORD)
        cell = builder.select(builder.icmp_signed("<", cell, last), cell, last)
        return cell, lane(place) - lane(builder.sitofp(cell, _FLOAT))

    x = builder.add(builder.mul(register("ctaid.x"), _WORD(BLOCK)), register("tid.x"))
    y = register("ctaid.y")
    with builder.if_then(builder.icmp_signed("<", x, width)):
        (row, down), (column, along) = between(downs, y), between(acrosses, x)
        first = builder.add(builder.mul(row, _WORD(GRID)), column)
        corner = Memory(builder, builder.gep(planes, [first]), 1)

        def plane(number: int) -> Lanes:
            a, b, c, d = (corner.number(number * GRID**2 + n) for n in (0, 1, GRID, GRID + 1))
            left = a + down * (c - a)
            return left + along * (b + down * (d - b) - left)

        start = builder.add(builder.mul(y, pitch), builder.mul(x, _WORD(3)))
        channels = [builder.gep(picture, [builder.add(start, _WORD(n))]) for n in range(3)]
        pixel = [lane(builder.uitofp(builder.load(channel), _FLOAT)) for channel in channels]
        for channel, level in zip(channels, shade(pixel, plane, lane(strength)), strict=True):
            whole = builder.fptosi(builder.extract_element(level.value, _WORD(0)), _WORD)
            builder.store(builder.trunc(whole, _BYTE), channel)
    builder.ret_void()


@cache
def _loaded(device: torch.device) -> c_void_p:
    """Into the context that torch has made current for `device`."""
    module, function = c_void_p(), c_void_p()
    _call("cuModuleLoadData", byref(module), assembly().encode())
    _call("cuModuleGetFunction", byref(function), module, _NAME.encode())
    return function


def _call(name: str, *arguments: Any) -> None:
    """Fails as torch's own calls do."""
    if code := getattr(_driver(), name)(*arguments):
        _driver().cuGetErrorString(code, byref(cause := c_char_p(b"")))
        raise RuntimeError(f"{name}: {(cause.value or b'').decode()} (CUDA error {code})")


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")
