"""Choosing where to run, and running small things there without waste."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from uw_enhance_ros.errors import DeviceError

CPU = torch.device("cpu")
GPU_FILES = ("/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu")
"""Present with NVIDIA's desktop driver, and on a Jetson."""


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
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def on_gpu(device: torch.device, purpose: str) -> Iterator[None]:
    """Work on the stream kept for `purpose`, and wait for it. Any failure is a DeviceError."""
    try:
        stream = _stream(device, purpose)
        with torch.cuda.stream(stream), torch.inference_mode():
            yield
            stream.synchronize()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        raise DeviceError(f"{device} failed: {cause}") from error


@cache
def _stream(device: torch.device, purpose: str) -> torch.cuda.Stream:
    # Reused, because torch keeps freed memory and a cuBLAS workspace for each stream it has seen.
    return torch.cuda.Stream(device)


def captured(work: Callable[[], torch.Tensor]) -> Callable[[], torch.Tensor]:
    """`work` as a CUDA graph, so that its many small kernels cost one launch. Call in `on_gpu`.

    It must read the same tensors each time, and its result is overwritten by the next call.
    """
    work()
    graph = torch.cuda.CUDAGraph()
    # Thread-local, because another thread may be rendering while a new model loads.
    graph.capture_begin(capture_error_mode="thread_local")
    try:
        result = work()
    finally:
        graph.capture_end()

    def replay() -> torch.Tensor:
        graph.replay()
        return result

    return replay


def traced(
    work: Callable[[torch.Tensor], torch.Tensor], example: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    """`work`, for inputs like `example`, without Python between its many small operations.

    torch.compile, which is meant to replace this, takes many seconds at each start.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = torch.jit.trace(lambda given: work(given), example, check_trace=False)

    def run(given: torch.Tensor) -> torch.Tensor:
        with torch.jit.optimized_execution(False):  # or it pauses to recompile after a few frames
            return graph(given)

    return run
