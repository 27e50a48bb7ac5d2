"""Build .venv for `make`. The argument is the stamp file to leave in it."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

VENV = Path(".venv")
BUILD_TOOLS = ("pip>=24", "setuptools>=77.0.3,<80", "packaging>=24.2")
"""Ubuntu 22.04's cannot make an editable install. torch needs setuptools 77, which fails with an
older packaging, and colcon cannot use 80."""
MODULES = {"opencv-python-headless": "cv2", "onnxruntime": "onnxruntime"}
"""Packages that the system may have under a name that pip would not match, and their modules."""


def install(*arguments: str) -> None:
    command = [VENV / "bin/python", "-m", "pip", "install", "--quiet", "--prefer-binary"]
    subprocess.run([*command, *arguments], check=True)


def beside_ros() -> None:
    """Install what the system lacks, or has too old."""
    present = {package for package, module in MODULES.items() if find_spec(module)}
    install("--no-deps", "--editable", ".")
    paths = [str(path) for path in VENV.glob("lib/python*/site-packages")]
    (ours,) = metadata.distributions(name="uw_enhance_ros", path=paths)
    wanted = [
        line.partition(";")[0].strip()
        for line in ours.requires or ()
        if not re.search(r"extra == .(?!test|lint)", line)
        and re.split(r"[^\w-]", line)[0] not in present
    ]
    if find_spec("numpy"):
        # ROS and OpenCV are compiled against it. Only a later patch release may take its place:
        # Ubuntu 22.04 has 1.21.5, and onnxruntime asks for 1.21.6.
        wanted.append(f"numpy~={metadata.version('numpy')}")
    install(*wanted)


def main(stamp: Path) -> None:
    sourced = bool(os.environ.get("ROS_DISTRO"))
    made_for_another = any(other != stamp for other in VENV.glob(".ready-*")) or any(
        other.name != f"python{sysconfig.get_python_version()}"
        for other in VENV.glob("lib/python*")
    )
    venv.create(VENV, sourced, clear=made_for_another, symlinks=True, with_pip=True)
    (VENV / "COLCON_IGNORE").touch()
    print("installing into .venv; the first time takes a few minutes", flush=True)
    install(*BUILD_TOOLS)
    if sourced:
        beside_ros()
    else:
        install("--constraint", "constraints.txt", "--editable", ".[ros,rosidl,test,lint]")
    stamp.touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
