"""Navigation in a photograph's EXIF."""

import math
from contextlib import suppress
from pathlib import Path

from PIL.ExifTags import GPS, IFD, Base

from uw_enhance_ros.media.navigation.columns import (
    DEPTH,
    HEADING,
    LATITUDE,
    LONGITUDE,
    Values,
    known,
)
from uw_enhance_ros.media.picture_metadata import MALFORMED, read_metadata

ANGLES = {
    LATITUDE: (GPS.GPSLatitude, GPS.GPSLatitudeRef, {"N": 1, "S": -1}),
    LONGITUDE: (GPS.GPSLongitude, GPS.GPSLongitudeRef, {"E": 1, "W": -1}),
}
VOID = "V"
"""The status of a receiver with no fix."""


def photo_values(path: Path) -> Values:
    exif = read_metadata(path).exif
    gps, numbers = exif.get(IFD.GPSInfo, {}), dict.fromkeys(ANGLES, math.nan)
    for name, (tag, side, signs) in ANGLES.items() if gps.get(GPS.GPSStatus) != VOID else ():
        with suppress(*MALFORMED):
            degrees = sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
            numbers[name] = degrees * signs[gps[side].strip("\0 ")]
    with suppress(*MALFORMED):
        numbers[HEADING] = float(gps[GPS.GPSImgDirection])
    with suppress(*MALFORMED):
        numbers[DEPTH] = float(exif[IFD.Exif][Base.WaterDepth])
    return known(numbers)
