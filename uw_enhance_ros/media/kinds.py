"""Telling what a path holds."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.images import SUFFIXES

Kind = Literal["image", "images", "video", "bag", "stills"]
"""The last is only ever an output's."""
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
"""The videos that can be written, with FFmpeg's name for each."""
VIDEO_SUFFIXES = (*CONTAINERS, ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".webm", ".wmv", ".asf")
"""For telling a folder's videos by name. One that is named as an input may have any suffix."""


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Hidden ones, such as macOS leaves on a memory card, are passed over."""
    named = (e for e in folder.iterdir() if e.suffix.lower() in suffixes and e.name[0] != ".")
    return sorted(filter(Path.is_file, named))


def kind_of(path: Path) -> Kind:
    if not path.exists():
        raise MediaError(path, "no such file or folder")
    if path.is_dir():
        bags, pictures = files_in(path, BAG_SUFFIXES), files_in(path, SUFFIXES)
        if bags and ((path / "metadata.yaml").exists() or len(bags) >= len(pictures)):
            return "bag"
        if pictures:
            return "images"
        raise MediaError(path, "the folder holds no bag and no pictures; name videos one by one")
    if path.stat().st_size == 0:
        raise MediaError(path, "the file is empty")
    if path.suffix.lower() in BAG_SUFFIXES:
        return "bag"
    return "image" if path.suffix.lower() in SUFFIXES else "video"
