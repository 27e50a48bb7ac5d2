"""Telling what a path holds."""

from pathlib import Path
from typing import Literal

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.images import SUFFIXES, is_image

Kind = Literal["image", "images", "video", "bag"]
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
"""The videos that can be written, with FFmpeg's name for each."""


def kind_of(path: Path) -> Kind:
    if not path.exists():
        raise MediaError(path, "no such file or folder")
    if path.is_dir():
        entries = [entry for entry in path.iterdir() if entry.is_file()]
        if any(entry.suffix.lower() in BAG_SUFFIXES for entry in entries):
            return "bag"
        if any(map(is_image, entries)):
            return "images"
        raise MediaError(path, "the folder holds no bag and no pictures; name videos one by one")
    if path.stat().st_size == 0:
        raise MediaError(path, "the file is empty")
    if path.suffix.lower() in BAG_SUFFIXES:
        return "bag"
    return "image" if path.suffix.lower() in SUFFIXES else "video"
