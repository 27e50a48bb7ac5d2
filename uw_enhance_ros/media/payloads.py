"""Decoding a JPEG, PNG, TIFF, WebP or BMP, from a message or a file."""

import io
import re
import struct
from contextlib import suppress

import cv2
import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    Image,
    ImageFile,
    ImageOps,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.area import MAX_STILL_SIDE, check_size
from uw_enhance_ros.media.levels import Levels, float_levels

Image.MAX_IMAGE_PIXELS = MAX_STILL_SIDE**2  # Pillow's own limit is lower than ours
_HEADERS: dict[bytes, type[ImageFile.ImageFile]] = {
    rb"\xff\xd8": JpegImagePlugin.JpegImageFile,
    rb"\x89PNG": PngImagePlugin.PngImageFile,
    rb"II\*\x00|MM\x00\*": TiffImagePlugin.TiffImageFile,
    rb"(?s)RIFF....WEBP": WebPImagePlugin.WebPImageFile,
    rb"BM": BmpImagePlugin.BmpImageFile,
}
_MALFORMED = (SyntaxError, OSError, ValueError, EOFError, OverflowError, TypeError, struct.error)
"""What Pillow's parsers raise."""
_END_OF_JPEG = b"\xff\xd9"
_STANDARD_HUFFMAN = bytes.fromhex("0002010303020403050504040000017d")
"""The code lengths of table K.5 of the JPEG standard, which cameras and OpenCV use."""
_EMPTY_SECTOR = bytes(512)
_ORIENTATIONS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}
"""By EXIF's number: whether to mirror a picture, and its quarter turns to the left after that."""


def decode_payload(payload: bytes, levels: Levels, max_side: int, upright: bool) -> np.ndarray:
    """H×W or H×W×3 uint8, as OpenCV orders it. A header that declares more than `max_side` is
    refused before any pixel is decoded; `upright` applies EXIF rotation.
    """
    reader = next((r for magic, r in _HEADERS.items() if re.match(magic, payload)), None)
    if reader is None:
        if re.match(rb"\x00{2,3}\x01", payload):
            raise FrameError("the payload is H.264 or H.265; `uw-enhance play` can decode a stream")
        raise FrameError(f"the {len(payload)} bytes are not JPEG, PNG, TIFF, WebP or BMP")
    broken = FrameError(f"the {reader.format} of {len(payload)} bytes is broken")
    file = io.BytesIO(payload)
    try:
        if reader is TiffImagePlugin.TiffImageFile:
            picture = _tiff(payload, max_side)
        else:
            header = reader(file)
            check_size(*header.size, max_side)
            if reader.format == "JPEG" and not _is_whole_jpeg(payload, scan=file.tell()):
                raise broken
            picture = _pixels(payload, header, upright)
    except FrameError:
        raise
    except Image.DecompressionBombError:
        limit = f"the limit is {max_side} pixels a side"
        raise FrameError(f"the {reader.format} is far too large; {limit}") from None
    except (*_MALFORMED, cv2.error):
        raise broken from None
    if picture is None:
        raise broken
    if picture.ndim == 3 and picture.shape[2] != 3:
        picture = np.ascontiguousarray(
            picture[..., :3] if picture.shape[2] > 3 else picture[..., 0]
        )
    if picture.dtype == np.uint8:
        return picture
    return levels(picture) if picture.dtype == np.uint16 else float_levels(picture)


def _pixels(payload: bytes, header: ImageFile.ImageFile, upright: bool) -> np.ndarray | None:
    """The OpenCV that ROS comes with opens no animated WebP, and turns only a JPEG upright."""
    turns_itself = upright and header.format == "JPEG"
    picture: np.ndarray | None
    if header.format == "WEBP" and getattr(header, "is_animated", False):
        picture = cv2.cvtColor(np.asarray(header.convert("RGB")), cv2.COLOR_RGB2BGR)
    else:
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        flags |= 0 if turns_itself else cv2.IMREAD_IGNORE_ORIENTATION
        picture = cv2.imdecode(np.frombuffer(payload, np.uint8), flags)
    if picture is not None and upright and not turns_itself:
        with suppress(KeyError, *_MALFORMED):
            mirrored, turns = _ORIENTATIONS[header.getexif()[ExifTags.Base.Orientation]]
            return np.ascontiguousarray(np.rot90(picture[:, ::-1] if mirrored else picture, turns))
    return picture


def _is_whole_jpeg(payload: bytes, scan: int) -> bool:
    """OpenCV fills a cut-off JPEG with grey and decodes a hole as rubbish, and says nothing.

    Only the first end after the `scan` begins counts: a thumbnail's comes before, and a camera
    may append anything.
    """
    end = payload.find(_END_OF_JPEG, scan)
    if end < 0:
        return False
    # Tables made for one picture can code a flat area as zeros; the standard ones never do.
    standard = payload.find(_STANDARD_HUFFMAN, max(payload.rfind(b"\xff\xc0", 0, scan), 0), scan)
    return standard < 0 or _EMPTY_SECTOR not in payload[scan:end].rstrip(b"\0")


def _tiff(payload: bytes, max_side: int) -> np.ndarray | None:
    """Pillow cannot open colour floats, and OpenCV multiplies 8-bit colours by their alpha."""
    file, tags = io.BytesIO(payload), TiffImagePlugin.ImageFileDirectory_v2(payload[:8])
    file.seek(tags.next)
    tags.load(file)
    check_size(
        tags.get(TiffImagePlugin.IMAGEWIDTH, 0), tags.get(TiffImagePlugin.IMAGELENGTH, 0), max_side
    )
    bits, samples = tags.get(TiffImagePlugin.BITSPERSAMPLE), tags.get(TiffImagePlugin.EXTRASAMPLES)
    if bits == (8, 8, 8, 8) or (samples and bits == (8, 8)):
        image = TiffImagePlugin.TiffImageFile(io.BytesIO(payload))
        colours = (ImageOps.exif_transpose(image) or image).convert("RGB")
        return cv2.cvtColor(np.asarray(colours), cv2.COLOR_RGB2BGR)
    return cv2.imdecode(np.frombuffer(payload, np.uint8), cv2.IMREAD_UNCHANGED)
