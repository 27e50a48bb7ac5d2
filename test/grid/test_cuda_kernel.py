"""The GPU's kernel beside the CPU's: on a GPU, and compiled for this processor instead."""

import ctypes
from contextlib import nullcontext
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import binding
from support import difference, needs_gpu

from uw_enhance_ros.grid import cuda_kernel, cuda_renderer
from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.cpu_renderer import CpuRenderer
from uw_enhance_ros.grid.cuda_kernel import assembly, written
from uw_enhance_ros.grid.cuda_renderer import CudaRenderer

REGISTERS = ("ctaid.y", "ctaid.x", "tid.x")


@st.composite
def jobs(draw):
    height, width, bar = (draw(st.integers(*span)) for span in ((1, 24), (1, 270), (0, 5)))
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    frame = rng.integers(256, size=(height + 2 * bar, width + 2 * bar, 3), dtype=np.uint8)
    grid = rng.normal(0, 0.5, (12, GRID, GRID)) + np.eye(3, 4).reshape(12, 1, 1)
    knees = rng.uniform(0, 0.3, (2, GRID, GRID)) * [[[-1]], [[1]]]
    coefficients = Coefficients(grid.astype(np.float32), knees)
    return frame, coefficients, Area(bar, bar + height, bar, bar + width), draw(st.floats(0, 1))


@cache
def on_this_processor():
    """The same instructions, with a thread's place read from memory."""
    text = str(written()).replace("ptx_kernel ", "")
    for number, name in enumerate(REGISTERS):
        read = f'i32 @"llvm.nvvm.read.ptx.sreg.{name}"()'
        text = text.replace(f"declare {read}", f"@place{number} = global i32 0")
        text = text.replace(f"call {read}", f"load i32, i32* @place{number}")
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    module = binding.parse_assembly(text)
    module.triple = machine.triple
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


def launch_here(_name, _function, columns, rows, _z, threads, *rest):
    """What the driver does with a launch, one thread after another."""
    engine, takes = (
        on_this_processor(),
        [*[ctypes.c_void_p] * 4, *[ctypes.c_int] * 2, ctypes.c_float],
    )
    thread = ctypes.CFUNCTYPE(None, *takes)(engine.get_function_address("recolour"))
    given = [kind.from_address(address) for kind, address in zip(takes, rest[4], strict=True)]
    y, block, x = (
        ctypes.c_int.from_address(engine.get_global_value_address(f"place{n}")) for n in range(3)
    )
    for place in product(range(rows), range(columns), range(threads)):
        y.value, block.value, x.value = place
        thread(*given)


@given(jobs())
def test_its_threads_together_give_the_cpus_picture(job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuda_kernel, "_call", launch_here)
        patch.setattr(cuda_kernel, "_loaded", lambda _: None)
        patch.setattr(cuda_renderer, "on_gpu", lambda *_: nullcontext())
        patch.setattr(torch.cuda, "current_stream", lambda: SimpleNamespace(cuda_stream=0))
        finish = CudaRenderer(torch.device("cpu")).begin(job[0].copy())
        out = finish(*job[1:], np.empty_like(job[0]))
    assert difference(out, CpuRenderer()(*job, None)).max() <= 1


@needs_gpu
@given(jobs())
def test_a_gpu_gives_the_cpus_picture(job):
    finish = CudaRenderer(torch.device("cuda", 0)).begin(job[0])
    assert difference(finish(*job[1:], None), CpuRenderer()(*job, None)).max() <= 1


def test_it_is_one_kernel_that_writes_only_a_pixels_bytes():
    words = assembly().split()
    assert words.count(".entry") == 1
    assert [word[-1] for word in words if word.startswith("st.")] == ["8"] * 3
