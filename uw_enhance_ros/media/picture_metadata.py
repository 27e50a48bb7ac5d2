"""What a picture file holds besides its colours. What is malformed counts as absent."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ICCPROFILE, XMP, ImageFileDirectory_v2

MALFORMED = (OSError, SyntaxError, ValueError, KeyError, TypeError, EOFError, struct.error)
KEPT_TAGS = (
    *(Base.ImageDescription, Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject, Base.Rating),
)
"""Of the main block. The rest describe the old file's layout."""
PREVIEW_OR_MASK = 0b101
"""The bits of a TIFF page's NewSubfileType that say it is not a picture of its own."""


class Metadata(NamedTuple):
    exif: Image.Exif
    xmp: bytes
    profile: bytes | None
    alpha: Image.Image | None
    """Upright."""


def read_metadata(path: Path) -> Metadata:
    """What an enhanced copy should carry."""
    exif, xmp, profile, alpha = Image.Exif(), b"", None, None
    with suppress(*MALFORMED), _opened(path) as (image, old):
        xmp = image.info.get("xmp", b"") if image else old.get(XMP, b"")
        if image is None or image.mode in ("RGB", "RGBA", "P"):  # a grey or CMYK one does not fit
            profile = image.info.get("icc_profile") if image else old.get(ICCPROFILE)
        exif.update({tag: _verbatim(old[tag]) for tag in KEPT_TAGS if tag in old})
        for block in (IFD.Exif, IFD.GPSInfo):
            with suppress(*MALFORMED):
                tags = old.get_ifd(block).items()
                if kept := {tag: _verbatim(value) for tag, value in tags if tag != IFD.Interop}:
                    exif[block] = kept
        if image and image.has_transparency_data:
            alpha = ImageOps.exif_transpose(image).convert("RGBA").getchannel("A")
    xmp = b"".join(xmp) if isinstance(xmp, tuple) else xmp  # as a TIFF may give it
    return Metadata(exif, xmp.encode() if isinstance(xmp, str) else xmp, profile, alpha)


def picture_note(path: Path) -> str | None:
    with _opened(path) as (_, exif):
        return exif.get(Base.Software)


def time_taken(path: Path, zone: tzinfo | None) -> int | None:
    """Nanoseconds since 1970. With no zone from the file or the user, it could be hours out."""
    with suppress(*MALFORMED), _opened(path) as (_, exif):
        tags = exif.get_ifd(IFD.Exif)
        taken = datetime.strptime(tags[Base.DateTimeOriginal].strip("\0 "), "%Y:%m:%d %H:%M:%S")
        with suppress(KeyError, ValueError):  # cameras leave it out, or blank
            zone = datetime.strptime(tags[Base.OffsetTimeOriginal].strip("\0 "), "%z").tzinfo
        if zone is not None:
            return int(taken.replace(tzinfo=zone).timestamp()) * 10**9
    return None


def page_count(path: Path) -> int:
    """The pictures in a TIFF, or the frames of an animation. Previews do not count."""
    with suppress(*MALFORMED), path.open("rb") as file:
        header = file.read(8)
        if not header.startswith((b"II*", b"MM\0*")):
            with Image.open(file) as image:
                return getattr(image, "n_frames", 1) if image.format in ("PNG", "WEBP") else 1
        tags, pages = ImageFileDirectory_v2(header), {}
        while tags.next and (offset := tags.next) not in pages:
            file.seek(offset)
            tags.load(file)
            pages[offset] = not tags.get(Base.NewSubfileType, 0) & PREVIEW_OR_MASK
        return sum(pages.values())
    return 1


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Image.Image | None, Image.Exif]]:
    """Pillow has no image for a TIFF of colour floats, but can read its tags."""
    with path.open("rb") as file:
        try:
            image = Image.open(file)
        except UnidentifiedImageError:
            file.seek(0)
            exif = Image.Exif()
            exif.load_from_fp(file)
            yield None, exif
        else:
            yield image, image.getexif()


class _Verbatim(str):
    """Pillow reads EXIF text as Latin-1 and writes it as ASCII, which makes `Bjørn` `Bj??rn`."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return str.encode(self, "latin-1", "replace")


def _verbatim(value: Any) -> Any:
    return _Verbatim(value) if isinstance(value, str) else value
