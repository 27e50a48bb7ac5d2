"""A still's time and place, as EXIF and as a part of its note."""

from datetime import datetime, timedelta, timezone
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from uw_enhance_ros.media.navigation.columns import (
    DEPTH,
    HEADING,
    LATITUDE,
    LONGITUDE,
    Values,
    cell,
)
from uw_enhance_ros.media.recording import EARLIEST_DATE, Frame

OWN_KEYS = ("camera", "seconds", "utc")
BELOW_SEA_LEVEL = b"\x01"


def described(frame: Frame, seconds: float, values: Values) -> dict[str, Any]:
    """With the names and the rounding of the report's table. What is not known is left out."""
    taken = _taken(frame)
    utc = taken and taken.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    place = {n: v if isinstance(v, str) else float(cell(n, v)) for n, v in sorted(values.items())}
    known = dict(zip(OWN_KEYS, (frame.camera or None, round(seconds, 3), utc), strict=True)) | place
    return {name: value for name, value in known.items() if value is not None}


def exif_of(frame: Frame, still: dict[str, Any]) -> Image.Exif:
    """`still` is from `described`."""
    exif = Image.Exif()
    if taken := _taken(frame):
        exif[IFD.Exif] = {
            Base.DateTimeOriginal: taken.strftime("%Y:%m:%d %H:%M:%S"),
            Base.SubsecTimeOriginal: f"{taken.microsecond // 1000:03d}",
            Base.OffsetTimeOriginal: "+00:00",
        }
    gps: dict[int, Any] = {}
    if LATITUDE in still and LONGITUDE in still:
        gps[GPS.GPSLatitudeRef], gps[GPS.GPSLatitude] = _angle(still[LATITUDE], "NS")
        gps[GPS.GPSLongitudeRef], gps[GPS.GPSLongitude] = _angle(still[LONGITUDE], "EW")
    if DEPTH in still:
        gps[GPS.GPSAltitudeRef] = BELOW_SEA_LEVEL if still[DEPTH] > 0 else b"\x00"
        gps[GPS.GPSAltitude] = _thousandths(abs(still[DEPTH]))
    if HEADING in still:
        gps[GPS.GPSImgDirectionRef], gps[GPS.GPSImgDirection] = "T", _thousandths(still[HEADING])
    if gps:
        exif[IFD.GPSInfo] = {GPS.GPSVersionID: b"\x02\x03\x00\x00", **gps}
    return exif


def _taken(frame: Frame) -> datetime | None:
    if frame.time < EARLIEST_DATE:
        return None
    return datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=frame.time // 1000)


def _angle(degrees: float, sides: str) -> tuple[str, tuple[IFDRational, ...]]:
    """Degrees, minutes and seconds, to a millionth of a second."""
    minutes, millionths = divmod(round(abs(degrees) * 3600e6), 60 * 10**6)
    parts = IFDRational(minutes // 60), IFDRational(minutes % 60), IFDRational(millionths, 10**6)
    return sides[degrees < 0], parts


def _thousandths(value: float) -> IFDRational:
    return IFDRational(min(round(value * 1000), 2**32 - 1), 1000)
