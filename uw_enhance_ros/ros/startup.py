"""What the node and the command line both do before any heavy import."""

import ctypes
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
PACKAGES = {"cv2": "opencv-python-headless", "PIL": "pillow", "yaml": "pyyaml"}
ROS_MODULES = ("rclpy", "sensor_msgs", "diagnostic_msgs")


def keep_large_buffers() -> None:
    """Stop glibc from mapping and unmapping every frame, which costs thousands of page faults."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 256 << 20)
    libc.mallopt(M_ARENA_MAX, 1)  # or each thread would hoard frame-sized holes of its own


def release_freed_memory() -> None:
    """Hand back what starting up used, which `keep_large_buffers` would have glibc hold."""
    ctypes.CDLL(None).malloc_trim(0)


def missing_module(error: ImportError) -> str:
    """One sentence that names the interpreter and the fix."""
    if not error.name:  # a library's own refusal, as of a NumPy that it was not built for
        return f"{sys.executable} cannot import a library: {error}"
    module = error.name.partition(".")[0]
    if "rclpy_pybind11" in error.name:
        fix = "use the Python that your ROS was built for"
    elif module in ROS_MODULES:
        fix = "source ROS 2's setup.bash or, with no ROS, run in the checkout: "
        fix += f"{sys.executable} -m pip install '.[ros]'"
    else:
        fix = f"run: {sys.executable} -m pip install {PACKAGES.get(module, module)}"
        fix += " (for a virtual environment, build with its `python -m colcon build`)"
    return f"{sys.executable} cannot import {module}; {fix}"
