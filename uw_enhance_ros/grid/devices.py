"""Choosing where to run, and running small things there without waste."""

import ctypes
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch

from uw_enhance_ros.errors import DeviceError

CPU = torch.device("cpu")
GPU_FILES = ("/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu")
"""Present with NVIDIA's desktop driver, and on a Jetson."""

Value = TypeVar("Value")
_capturing = threading.Lock()
"""CUDA allows a process one capture at a time, and no freeing of memory during it."""


def unusable_gpu() -> str | None:
    """Why an NVIDIA GPU in this machine cannot be used, if that is so."""
    if torch.cuda.is_available() or not any(Path(file).exists() for file in GPU_FILES):
        return None
    if torch.version.cuda is None:
        cause = "is a CPU build; install a CUDA build (on a Jetson, NVIDIA's own)"
    else:
        cause = f"(CUDA {torch.version.cuda}) cannot; check the driver and CUDA_VISIBLE_DEVICES"
    return f"there is an NVIDIA GPU to use, but torch {torch.__version__} {cause}"


def choose_device(name: str) -> torch.device:
    """The device for a value of the `device` setting."""
    if name == "auto":
        if reason := unusable_gpu():
            warnings.warn(f"running on the CPU: {reason}", RuntimeWarning, stacklevel=2)
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return CPU
    index, count = int(name.partition(":")[2] or 0), torch.cuda.device_count()
    if index >= count or not torch.cuda.is_available():
        valid = ", ".join(["auto", "cpu", *(f"cuda:{n}" for n in range(count))])
        reason = unusable_gpu() or f"the devices here are {valid}"
        raise DeviceError(f"device {name} is not available: {reason}")
    return torch.device("cuda", index)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on this thread alone, without autograd.

    On thumbnails its thread pool gains little, and then spins on the cores the renderer needs.
    torch.set_num_threads would also change the count for threads that start meanwhile, and make
    oneDNN set up its convolutions afresh, so this sets the calling thread's own counts.
    """
    before = torch.get_num_threads()  # also has torch set up this thread now, not part way through
    set_openmp, set_mkl = map(_setter, ("omp_set_num_threads", "MKL_Set_Num_Threads_Local"))
    set_openmp(1)
    mkl_before = set_mkl(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        set_mkl(mkl_before)
        set_openmp(before)


@cache
def _setter(name: str) -> Callable[[int], int]:
    """A function of the libraries that torch is linked with. ARM builds have no MKL."""
    return getattr(ctypes.PyDLL(torch._C.__file__), name, lambda _: 0)


@contextmanager
def on_gpu(device: torch.device, purpose: str) -> Iterator[None]:
    """Work on the stream kept for `purpose`, and wait for it. Any failure is a DeviceError."""
    try:
        stream, in_use = _stream(device, purpose)
        with in_use, torch.cuda.stream(stream), torch.inference_mode():
            yield
            stream.synchronize()
    except (RuntimeError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DeviceError(f"{device} failed: {cause}") from error


@cache
def _stream(device: torch.device, purpose: str) -> "tuple[torch.cuda.Stream, threading.Lock]":
    # Reused, because torch keeps freed memory and a cuBLAS workspace for each stream it has seen.
    # Locked, because a capture would record whatever another thread put on its stream.
    return torch.cuda.Stream(device), threading.Lock()


def captured(work: Callable[[], Value]) -> Callable[[], Value]:
    """`work` as a CUDA graph, so that its many small kernels cost one launch. Call in `on_gpu`.

    It must read the same tensors each time, and its result is overwritten by the next call.
    """
    work()
    graph = torch.cuda.CUDAGraph()
    with _capturing:
        # Thread-local, because another thread may be rendering while a new model loads.
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            result = work()
        finally:
            graph.capture_end()

    def replay() -> Value:
        graph.replay()
        return result

    return replay


def release_gpu_memory() -> None:
    """Give back what dropped graphs and buffers held, which torch would otherwise keep."""
    with _capturing:
        torch.cuda.empty_cache()
