"""Arguments that `process` and `stills` share."""

import argparse
import re
from datetime import timedelta, timezone, tzinfo
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from uw_enhance_ros.errors import SettingError

if TYPE_CHECKING:
    from uw_enhance_ros.media.recording import Span

EXIT_STATUSES = (
    "Exit status: 0 all was written whole; 1 something could not be written; "
    "2 the command is wrong; 3 all was written, but with loss."
)
LONGEST = 10**9
"""Seconds. A larger number is a date."""


def add_recording_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--topic", action="append", default=[], help="a bag's camera; default every one")
    add(
        "--start",
        type=seconds,
        metavar="SECONDS",
        help="from the first frame, as the report counts; or H:MM:SS",
    )
    add("--end", type=seconds, metavar="SECONDS", help="on the same clock")
    add("--join", action="store_true", help="the inputs are one take, which the recorder split")
    add(
        "--time-zone",
        type=time_zone,
        metavar="ZONE",
        help="of a camera whose clock kept local time, such as Europe/Oslo or UTC-5",
    )
    add("--overwrite", action="store_true", help="replace outputs that uw-enhance wrote")
    add("--quiet", action="store_true", help="no progress bar")


def span_of(args: argparse.Namespace) -> "Span":
    from uw_enhance_ros.media.recording import Span

    span = Span.of_seconds(args.start, args.end)
    if span.end <= span.start:
        raise SettingError("--end must be later than --start; both count from the first frame")
    return span


def seconds(text: str) -> float:
    if re.fullmatch(r"\d*\.?\d+|\d+\.|\d+(:[0-5]\d){1,2}(\.\d+)?", text.strip()):
        total = sum(float(part) * 60**n for n, part in enumerate(reversed(text.split(":"))))
        if total < LONGEST:
            return total
    valid = "seconds from the first frame, such as 90.5, or 1:30.5 or 2:01:30"
    raise argparse.ArgumentTypeError(f"it must be {valid}, not {text!r}")


def time_zone(text: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?([0-5]\d)?", text, re.IGNORECASE):
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        valid = "a name such as Europe/Oslo, or an offset such as +02:00 or UTC-5"
        raise argparse.ArgumentTypeError(f"it must be {valid}, not {text!r}") from None
