"""Checks of an installation. Each says what it found, or raises with how to put it right."""

import os
import shutil
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import PROFILE, PROFILE_VARIABLES, own_profile
from uw_enhance_ros.ros.startup import ROS_MODULES

LIBRARIES = (
    "torch",
    "numpy",
    "cv2",
    "numba",
    "safetensors",
    "PIL",
    "av",
    "mcap",
    "rosbags",
    "yaml",
    "tqdm",
)
FRAME_BYTES = 1920 * 1080 * 3
SHARED_MEMORY = 256 << 20
"""Room for the 64 MB segments of a camera, the node and two more."""


def interpreter() -> str:
    modules = [import_module(name) for name in LIBRARIES]
    versions = ", ".join(f"{module.__name__} {module.__version__}" for module in modules[:4])
    return f"{sys.executable} (Python {sys.version.split()[0]}) has {versions}"


def cuda() -> str:
    import torch

    from uw_enhance_ros.grid.devices import unusable_gpu

    if reason := unusable_gpu():
        raise EnhanceError(reason)
    return (
        torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU; the CPU is enough"
    )


def ros() -> str:
    for name in ROS_MODULES:
        import_module(name)
    from uw_enhance_ros.ros.running import middleware

    return f"{os.environ.get('ROS_DISTRO', 'the wheels')}, on {middleware()}"


def dds_profile() -> str:
    if "fast" not in os.environ.get("RMW_IMPLEMENTATION", "fast"):
        return "not Fast DDS, so no profile applies; see your middleware's advice on large messages"
    if (size := shutil.disk_usage("/dev/shm").total) < SHARED_MEMORY:
        raise EnhanceError(f"/dev/shm has {size >> 20} MB; in Docker, run with --ipc=host")
    if not (profile := own_profile()):
        return (
            "the node and the player apply the shipped one. Before starting a camera driver or "
            f"`ros2 bag play`: export {' '.join(f'{name}={PROFILE}' for name in PROFILE_VARIABLES)}"
        )
    fix = f"copy the shared-memory transport from {PROFILE}"
    try:
        segments = ElementTree.parse(Path(profile)).iterfind(".//{*}segment_size")
        largest = max((int(segment.text or 0) for segment in segments), default=0)
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise EnhanceError(f"{profile} cannot be read ({error}); unset it, or {fix}") from None
    if largest < FRAME_BYTES:
        raise EnhanceError(f"{profile} has no segment that holds a 1080p frame; {fix}")
    return f"{profile}, with a segment of {largest >> 20} MB"


def weights(folder: str) -> str:
    from uw_enhance_ros.models.weights import load_model

    try:
        files = [file for name in MODELS if (file := load_model(name, folder)[1])]
    except EnhanceError as error:
        raise EnhanceError(
            f"{error}; {'check --weights' if folder else 'reinstall the package'}"
        ) from None
    return ", ".join(f"{file.path.stem} {file.sha256[:12]}" for file in files)


def checks(folder: str) -> dict[str, Callable[[], str]]:
    return {
        "interpreter": interpreter,
        "CUDA": cuda,
        "ROS": ros,
        "DDS profile": dds_profile,
        "weights": lambda: weights(folder),
    }
