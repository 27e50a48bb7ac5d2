"""Checks of an installation. Each says what it found, or raises with how to put it right."""

import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import (
    PROFILE,
    PROFILE_VARIABLES,
    own_profile,
    profile_variables,
)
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
PACKET_PROPERTY = "fastdds.max_message_size"
"""A profile that sets this cuts messages into packets for a link, and is not for raw frames."""
SOCKET_LIMITS = Path("/proc/sys/net/core")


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
            f"`ros2 bag play`: {_export(PROFILE)}"
        )
    older, newer = map(os.environ.get, PROFILE_VARIABLES)
    if newer and not older and PROFILE_VARIABLES[1] not in profile_variables():
        raise EnhanceError(f"only Kilted and later read {PROFILE_VARIABLES[1]}; {_export(newer)}")
    fix = f"copy the shared-memory transport from {PROFILE}"
    try:
        tree = ElementTree.parse(profile).getroot()
        segment = _largest(tree, "segment_size")
        buffers = _largest(tree, "sendSocketBufferSize", "listenSocketBufferSize")
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise EnhanceError(f"{profile} cannot be read ({error}); unset it, or {fix}") from None
    if complaint := _complaint(Path(profile)):
        raise EnhanceError(f"this Fast DDS rejects the whole of {profile}: {complaint}")
    if any(name.text == PACKET_PROPERTY for name in tree.iterfind(".//{*}property/{*}name")):
        return f"{profile}, for compressed images over a tether{_socket_advice(buffers)}"
    if segment < FRAME_BYTES:
        raise EnhanceError(f"{profile} has no segment that holds a 1080p frame; {fix}")
    return f"{profile}, with a segment of {segment >> 20} MB"


def _export(profile: Path | str) -> str:
    return shlex.join(["export", *(f"{name}={profile}" for name in profile_variables())])


def _complaint(profile: Path) -> str | None:
    """Fast DDS's first complaint about the profile. It only prints one, and goes on without it."""
    start = (
        "from uw_enhance_ros.ros import environment, running\n"
        "environment.isolate()\n"
        "with running.ros_context(): running.LightNode('doctor', '').destroy_node()"
    )
    named = {name: str(profile.resolve()) for name in PROFILE_VARIABLES if os.environ.get(name)}
    child = subprocess.run(
        [sys.executable, "-c", start], env=os.environ | named, capture_output=True, text=True
    )
    said = re.sub(r"\x1b\[[\d;]*m", "", child.stdout + child.stderr)
    if complaint := re.search(r"\[XMLPARSER Error\] (.*?) -> Function", said):
        return complaint[1]
    if child.returncode:
        raise EnhanceError(f"a node cannot start with this profile:\n{said}")
    return None


def _largest(tree: ElementTree.Element, *tags: str) -> int:
    found = [element for tag in tags for element in tree.iterfind(f".//{{*}}{tag}")]
    return max((int(element.text or 0) for element in found), default=0)


def _socket_advice(size: int) -> str:
    limits = [name for name in ("rmem_max", "wmem_max") if _socket_limit(name) < size]
    settings = " ".join(f"net.core.{name}={size}" for name in limits)
    return f". Linux caps its socket buffers; run: sudo sysctl {settings}" if limits else ""


def _socket_limit(name: str) -> float:
    path = SOCKET_LIMITS / name
    return int(path.read_text()) if path.exists() else math.inf  # a container may hide it


def weights(folder: str) -> str:
    from uw_enhance_ros.models.weights import load_model

    try:
        files = [file for name in MODELS if (file := load_model(name, folder)[1])]
    except EnhanceError as error:
        raise EnhanceError(
            f"{error}; {'check --weights' if folder else 'reinstall the package'}"
        ) from None
    return ", ".join(f"{file.path.stem} {file.sha256[:12]}" for file in files)


def renderer() -> str:
    """Numba compiles the frame path on first use, which the node's first start is then spared."""
    import numpy as np

    from uw_enhance_ros.pipeline.enhancer import Enhancer

    with Enhancer(model="clahe", device="cpu") as enhance:  # which needs no weights
        enhance(np.full((64, 64, 3), 128, np.uint8))
    return "compiled"


def checks(folder: str) -> dict[str, Callable[[], str]]:
    return {
        "interpreter": interpreter,
        "CUDA": cuda,
        "ROS": ros,
        "DDS profile": dds_profile,
        "renderer": renderer,
        "weights": lambda: weights(folder),
    }
