"""Enhance every frame of pictures, videos and bags. Needs no ROS."""

import argparse
import re
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of, whole
from uw_enhance_ros.cli.recordings import EXIT_STATUSES, add_recording_options, span_of
from uw_enhance_ros.cli.report_options import add_report_options, report_options
from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.ros.startup import keep_large_buffers
from uw_enhance_ros.settings import NodeSettings, Number, Settings

ENCODING = ("jpeg_quality", "map_scale", "bit_depth")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXIT_STATUSES
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="a picture, a video, or with no extension a bag folder; a folder for many inputs",
    )
    add_recording_options(parser)
    add("--fps", type=checked(Number(0.001, 1000)), help="take a folder's pictures as a sequence")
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
    where = parser.add_mutually_exclusive_group().add_argument
    where(
        "--jobs",
        type=whole(1, 1024),
        metavar="N",
        help="inputs to work on at once; default as many as the cores and the memory allow",
    )
    where(
        "--cluster",
        type=scheduler_address,
        metavar="tcp://HOST:8786",
        help="a Dask scheduler, whose workers see the same files under the same paths",
    )
    add_report_options(parser)
    add_settings(parser, (*Settings.declared(), *ENCODING))


def run(args: argparse.Namespace) -> int:
    from uw_enhance_ros.offline.campaign.plan import Plan
    from uw_enhance_ros.offline.campaign.running import Campaign
    from uw_enhance_ros.offline.choices import Choices

    many = (len(args.inputs) > 1 and not args.join) or bool(args.video)
    if isinstance(args.report, Path) and (many or args.report.suffix.lower() != ".html"):
        raise SettingError("--report takes a name ending in .html, and only for a single input")
    if many and args.output.suffix[1:2].isalpha() and not args.output.is_dir():
        raise SettingError(
            f"with several inputs the output is a folder, not {args.output}; "
            "for the files of one take, give --join"
        )
    choices = Choices(
        topics=args.topic,
        span=span_of(args),
        fps=args.fps,
        time_zone=args.time_zone,
        side_by_side=args.side_by_side,
        maps=args.maps,
        report=args.report,
        report_options=report_options(args),
        encoding=NodeSettings().changed(settings_of(args, NodeSettings)),
    )
    plan = Plan(
        tuple(args.inputs), settings_of(args), choices, args.overwrite, many, keep_large_buffers
    )
    campaign = Campaign(plan, args.output, args.video and f".{args.video}", args.join)
    return campaign.run(args.jobs, args.cluster, args.quiet)


def scheduler_address(text: str) -> str:
    """Dask would take a missing host for this machine's, and no address as leave to open ports."""
    if not re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\w:]+\]):\d{1,5}/?", text.strip()):
        raise argparse.ArgumentTypeError(f"it must be such as tcp://HOST:8786, not {text!r}")
    return text.strip().rstrip("/")
