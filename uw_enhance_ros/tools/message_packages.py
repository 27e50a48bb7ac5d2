"""Building the video transports' message packages, which have no wheels, for tests and benchmarks.

Each holds the one message that we use, and is built by ROS's own generators.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.ros.transports import VIDEO

MANIFEST = """<package format="3">
  <name>{package}</name><version>0.0.0</version><description>{name} alone</description>
  <maintainer email="nobody@example.org">nobody</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
PROJECT = """cmake_minimum_required(VERSION 3.12)
project({package})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
# The wheels name folders of the machine that built them.
foreach(used std_msgs builtin_interfaces)
  if(TARGET ${{used}}::${{used}}__rosidl_generator_py)
    set_property(TARGET ${{used}}::${{used}}__rosidl_generator_py
      PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endforeach()
rosidl_generate_interfaces({package} msg/{name}.msg DEPENDENCIES std_msgs)
ament_package()
"""


@contextmanager
def message_packages(*transports: str) -> Iterator[None]:
    """Within the block, this process and its children have these transports' packages."""
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "install")
        for package, name in map(VIDEO.__getitem__, transports):
            if not find_spec(package):
                _build(package, name, Path(scratch, package), prefix)
        for library in prefix.glob("lib/*.so"):
            ctypes.CDLL(str(library))  # ROS looks for them by name, and finds what is loaded
        modules = [str(folder) for folder in prefix.glob("**/python*/*-packages")]
        paths = {"PYTHONPATH": modules, "LD_LIBRARY_PATH": [f"{prefix}/lib"]}
        sys.path += modules
        os.environ.update({name: _joined(name, more) for name, more in paths.items()})
        yield  # afterwards the paths lead nowhere, which does no harm


def _build(package: str, name: str, source: Path, prefix: Path) -> None:
    (source / "msg").mkdir(parents=True)
    fields = types.definition(f"{package}/msg/{name}").partition(b"===")[0]
    (source / "msg" / f"{name}.msg").write_bytes(fields)
    for file, text in {"package.xml": MANIFEST, "CMakeLists.txt": PROJECT}.items():
        (source / file).write_text(text.format(package=package, name=name))
    variables = {
        "CMAKE_PREFIX_PATH": sys.prefix,
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    environment = os.environ | {"AMENT_PREFIX_PATH": _joined("AMENT_PREFIX_PATH", [sys.prefix])}
    for arguments in (
        ["-B", "build", *(f"-D{key}={value}" for key, value in variables.items())],
        ["--build", "build", "--target", "install", "--parallel", "2"],
    ):
        command = ["cmake", *arguments]
        try:
            subprocess.run(
                command, cwd=source, env=environment, capture_output=True, text=True, check=True
            )
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            cause = getattr(error, "stderr", error)
            raise EnhanceError(
                f"building {package} needs cmake, g++ and ROS's message generators: {cause}"
            ) from None


def _joined(variable: str, more: list[str]) -> str:
    return os.pathsep.join(filter(None, [os.environ.get(variable), *more]))
