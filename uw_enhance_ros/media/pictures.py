"""A picture, or a folder of them, as a recording; and writing one with its metadata."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.images import list_images, read_image
from uw_enhance_ros.media.recording import Frame, ReadOptions, Recording

DEFAULT_FPS = 30.0
FORMATS: dict[str, dict[str, Any]] = {
    ".jpg": {"format": "JPEG", "quality": 95, "subsampling": 0},
    ".png": {"format": "PNG", "compress_level": 1},
    ".tif": {"format": "TIFF"},
    ".webp": {"format": "WEBP", "lossless": True, "method": 0},
}
FORMATS |= {".jpeg": FORMATS[".jpg"], ".tiff": FORMATS[".tif"]}

DESCRIPTION, SOFTWARE, EXIF, GPS = 0x010E, 0x0131, 0x8769, 0x8825
TAKEN, ZONE, INTEROPERABILITY = 0x9003, 0x9011, 0xA005
KEPT_TAGS = (DESCRIPTION, 0x010F, 0x0110, 0x0132, 0x013B, 0x8298)
"""With make, model, time, artist and copyright. The rest describe the old file's layout."""


class Pictures(Recording):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self.files = list_images(path) if path.is_dir() else [path]
        self.skip: set[Path] = set()
        self._fps = options.fps

    def frame_count(self, cameras: Collection[str]) -> int:
        return len(self.files) - len(self.skip)

    def items(self, cameras: Collection[str]) -> Iterator[Frame]:
        for number, file in enumerate(self.files):
            if file in self.skip:
                continue
            try:
                picture = read_image(file)
            except MediaError as error:
                if file == self.path:
                    raise
                self.failures.append(error)
                continue
            time = round(number * 1e9 / (self._fps or DEFAULT_FPS))
            time = time if self._fps else _taken(file) or time
            yield Frame("", number, time, time, picture, origin=file)


def write_picture(path: Path, suffix: str, picture: np.ndarray, original: Path, note: str) -> None:
    """Write H×W×3 BGR with the original's EXIF, profile and alpha, and `note` as its Software."""
    options = FORMATS[suffix.lower()]
    image = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    exif = Image.Exif()
    with Image.open(original) as source:
        old = source.getexif()
        exif.update({tag: old[tag] for tag in KEPT_TAGS if tag in old})
        for block in (EXIF, GPS):
            if tags := {t: v for t, v in old.get_ifd(block).items() if t != INTEROPERABILITY}:
                exif[block] = tags
        profile = source.info.get("icc_profile") if source.mode in ("RGB", "RGBA") else None
        if options["format"] != "JPEG" and ("A" in source.mode or "transparency" in source.info):
            alpha = (ImageOps.exif_transpose(source) or source).convert("RGBA").getchannel("A")
            if alpha.size == image.size:
                image.putalpha(alpha)
    exif[SOFTWARE] = note
    image.save(path, exif=exif.tobytes(), icc_profile=profile, **options)


def picture_note(path: Path) -> str | None:
    with Image.open(path) as image:
        return image.getexif().get(SOFTWARE)


def _taken(path: Path) -> int | None:
    """EXIF time in nanoseconds since 1970. Without its zone it could be hours out, so is unused."""
    with suppress(OSError, KeyError, ValueError, SyntaxError), Image.open(path) as image:
        tags = image.getexif().get_ifd(EXIF)
        taken = datetime.strptime(f"{tags[TAKEN]}{tags[ZONE]}", "%Y:%m:%d %H:%M:%S%z")
        return int(taken.timestamp()) * 10**9
    return None
