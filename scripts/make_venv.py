"""Build .venv for `make`. The argument is the stamp file to leave in it."""

import os
import re
import subprocess
import sys
import venv
from importlib import import_module, metadata
from pathlib import Path

VENV = Path(".venv")
KEPT = {"torch": "torch", "numpy": "numpy", "opencv-python-headless": "cv2"}
"""What a sourced ROS's system may have built for its own hardware, with each one's module."""


def install(*arguments: str) -> None:
    subprocess.run([VENV / "bin/python", "-m", "pip", "install", "--quiet", *arguments], check=True)


def system_versions() -> dict[str, str]:
    versions = {}
    for package, module in KEPT.items():
        try:
            versions[package] = import_module(module).__version__
        except ImportError:
            continue
    return versions


def beside_ros() -> None:
    """Install what the system lacks. pip cannot see apt's OpenCV, so the list is filtered here."""
    kept = system_versions()
    install("--no-deps", "--editable", ".")
    paths = [str(path) for path in VENV.glob("lib/python*/site-packages")]
    (ours,) = metadata.distributions(name="uw_enhance_ros", path=paths)
    wanted = [
        line.partition(";")[0].strip()
        for line in ours.requires or ()
        if not re.search(r"extra == .(ros|hub).", line) and re.split(r"[^\w-]", line)[0] not in kept
    ]
    pins = [f"numpy=={kept['numpy']}"] if "numpy" in kept else []
    install(*wanted, *pins)


def main(stamp: Path) -> None:
    sourced = bool(os.environ.get("ROS_DISTRO"))
    made_for_another = any(other != stamp for other in VENV.glob(".ready-*"))
    venv.create(VENV, sourced, clear=made_for_another, symlinks=True, with_pip=True)
    (VENV / "COLCON_IGNORE").touch()
    print("installing into .venv; the first time takes a few minutes", flush=True)
    if sourced:
        beside_ros()
    else:
        install("--constraint", "constraints.txt", "--editable", ".[ros,test,lint]")
    stamp.touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
