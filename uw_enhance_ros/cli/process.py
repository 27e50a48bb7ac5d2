"""Enhance every frame of pictures, videos and bags. Needs no ROS."""

import argparse
import re
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of
from uw_enhance_ros.cli.report_options import add_report_options, report_options
from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import NodeSettings, Number, Settings

ENCODING = ("jpeg_quality", "map_scale", "bit_depth")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 all was written whole; 1 something could not be written; "
        "2 the command is wrong; 3 all was written, but with loss."
    )
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="a picture, a video, or with no extension a bag folder; a folder for many inputs",
    )
    add("--topic", action="append", default=[], help="a bag's camera; default every one")
    add("--fps", type=checked(Number(0.001, 1000)), help="take a folder's pictures as a sequence")
    add(
        "--time-zone",
        type=time_zone,
        metavar="ZONE",
        help="of a camera whose clock kept local time, such as Europe/Oslo or UTC-5",
    )
    add("--video", choices=("mp4", "mov", "mkv"), help="with many inputs, make each a video")
    add("--side-by-side", action="store_true", help="raw beside enhanced, in pictures and video")
    add("--maps", action="store_true", help="add transmission, RMT and quality to a bag")
    add(
        "--report",
        nargs="?",
        const=True,
        default=False,
        type=Path,
        metavar="PAGE.html",
        help="write a page and a CSV of scores; by default beside the output",
    )
    add("--overwrite", action="store_true", help="replace outputs that uw-enhance wrote")
    add("--quiet", action="store_true", help="no progress bar")
    add_report_options(parser)
    add_settings(parser, (*Settings.declared(), *ENCODING))


def run(args: argparse.Namespace) -> int:
    from PIL import Image

    from uw_enhance_ros.grid.area import MAX_STILL_SIDE
    from uw_enhance_ros.offline.batch import process_all
    from uw_enhance_ros.offline.choices import Choices
    from uw_enhance_ros.offline.overwriting import OverwritePolicy
    from uw_enhance_ros.offline.process import Processor
    from uw_enhance_ros.pipeline.enhancer import Enhancer

    many = len(args.inputs) > 1 or bool(args.video)
    if isinstance(args.report, Path) and (many or args.report.suffix.lower() != ".html"):
        raise SettingError("--report takes a name ending in .html, and only for a single input")
    if many and args.output.suffix[1:2].isalpha() and not args.output.is_dir():
        raise SettingError(f"with several inputs the output is a folder, not {args.output}")
    Image.MAX_IMAGE_PIXELS = MAX_STILL_SIDE**2  # Pillow's own limit is lower than ours
    choices = Choices(
        topics=args.topic,
        fps=args.fps,
        time_zone=args.time_zone,
        side_by_side=args.side_by_side,
        maps=args.maps,
        report=args.report,
        report_options=report_options(args),
        encoding=NodeSettings().changed(settings_of(args, NodeSettings)),
        quiet=args.quiet,
    )
    with Enhancer(**settings_of(args)) as enhancer:
        processor = Processor(enhancer, choices, OverwritePolicy(args.inputs, args.overwrite))
        return process_all(
            processor, args.inputs, args.output, args.video and f".{args.video}", many
        )


def time_zone(text: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?([0-5]\d)?", text, re.IGNORECASE):
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        valid = "a name such as Europe/Oslo, or an offset such as +02:00 or UTC-5"
        raise argparse.ArgumentTypeError(f"it must be {valid}, not {text!r}") from None
