"""Image files and folders of them."""

import re
from pathlib import Path

import cv2
import numpy as np

from uw_enhance_ros.errors import DataError, FrameError, MediaError
from uw_enhance_ros.media.atomic import write_whole
from uw_enhance_ros.media.pixels import decode_still

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")


def natural_order(path: Path) -> list[tuple[int, str]]:
    """A sort key that puts 2.png before 10.png."""
    parts = re.findall(r"([0-9]+)|([^0-9]+)", str(path).casefold())
    return [(int(digits), "") if digits else (-1, text) for digits, text in parts]


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    """The pictures directly in a folder, in numeric order; there is at least one."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder")
    paths = sorted((p for p in folder.iterdir() if is_image(p) and p.is_file()), key=natural_order)
    if not paths:
        raise DataError(f"{folder} holds no pictures ({', '.join(SUFFIXES)})")
    return paths


def list_pairs(folder: Path) -> list[tuple[Path, Path]]:
    """Pictures in `input/` with those of the same name, in any format, in `reference/`."""
    if not (folder / "input").is_dir() or not (folder / "reference").is_dir():
        raise DataError(f"{folder} must hold the folders input and reference")
    references = {path.stem: path for path in list_images(folder / "reference")}
    inputs = list_images(folder / "input")
    if lone := [path for path in inputs if path.stem not in references]:
        raise DataError(f"{lone[0]} has no picture of that name in {folder / 'reference'}")
    return [(path, references[path.stem]) for path in inputs]


def read_image(path: Path) -> np.ndarray:
    """H×W×3 uint8 BGR, turned upright by its EXIF."""
    try:
        return decode_still(path.read_bytes())
    except (OSError, FrameError) as error:
        raise MediaError(path, error) from None


def write_image(path: Path, picture: np.ndarray) -> None:
    write_whole(path, cv2.imencode(path.suffix, picture)[1].tobytes())
