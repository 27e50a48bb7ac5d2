"""Encoding an enhanced picture with its original's metadata."""

import io
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import XMP

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.picture_metadata import MALFORMED, read_metadata

FORMATS: dict[str, dict[str, Any]] = {
    ".jpg": {"format": "JPEG", "quality": 95, "subsampling": 0},
    ".png": {"format": "PNG", "compress_level": 1},
    ".tif": {"format": "TIFF"},
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 0},
}
FORMATS |= {".jpeg": FORMATS[".jpg"], ".tiff": FORMATS[".tif"]}


def encode_picture(picture: np.ndarray, suffix: str, original: Path, note: str) -> bytes:
    """Upright H×W×3 BGR with the original's EXIF, XMP, profile and alpha, and `note` as Software.

    It is made in memory: Pillow does not notice a disk that fills on a file's last bytes.
    """
    options = FORMATS[suffix.lower()]
    image = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    exif, xmp, profile, alpha = read_metadata(original)
    exif[Base.Software] = note
    if alpha and alpha.size == image.size and options["format"] != "JPEG":
        image.putalpha(alpha)
    xmp = re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", xmp)
    encoded = io.BytesIO()
    try:
        image.save(encoded, icc_profile=profile, **options, **_tags(options["format"], exif, xmp))
    except MALFORMED as error:
        raise MediaError(original, f"it cannot be written as {suffix}: {error}") from None
    return encoded.getvalue()


def encode_still(picture: np.ndarray, exif: Image.Exif, note: str) -> bytes:
    """A PNG of H×W×3 BGR that has no original, with `note` as Software."""
    exif[Base.Software], encoded = note, io.BytesIO()
    image = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    image.save(encoded, exif=exif.tobytes(), **FORMATS[".png"])
    return encoded.getvalue()


def _tags(format: str, exif: Image.Exif, xmp: bytes) -> dict[str, Any]:
    """Pillow's writers each take them in their own way."""
    if format == "TIFF":
        return {"tiffinfo": dict(exif) | ({XMP: xmp} if xmp else {})}
    if format == "PNG" and xmp:
        chunks = PngInfo()
        chunks.add(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)
        return {"exif": exif.tobytes(), "pnginfo": chunks}
    return {"exif": exif.tobytes(), "xmp": xmp}
