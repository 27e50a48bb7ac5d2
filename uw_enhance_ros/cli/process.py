"""Enhance every frame of pictures, videos and bags. Needs no ROS."""

import argparse
import sys
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of
from uw_enhance_ros.errors import EnhanceError, SettingError
from uw_enhance_ros.settings import NodeSettings, Number, Settings

ENCODING = ("jpeg_quality", "map_scale")


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    add("--overwrite", action="store_true", help="replace outputs that exist")
    add("--quiet", action="store_true", help="no progress bar")
    add_settings(parser, (*Settings.declared(), *ENCODING))


def run(args: argparse.Namespace) -> int:
    from uw_enhance_ros.offline.jobs import Job, check_distinct, job_in_folder, single_job
    from uw_enhance_ros.offline.overwriting import OverwritePolicy
    from uw_enhance_ros.offline.process import Choices, Processor
    from uw_enhance_ros.pipeline.enhancer import Enhancer

    many = len(args.inputs) > 1 or bool(args.video)
    if isinstance(args.report, Path) and (many or args.report.suffix.lower() != ".html"):
        raise SettingError("--report takes a name ending in .html, and only for a single input")
    if many and args.output.suffix[1:2].isalpha() and not args.output.is_dir():
        raise SettingError(f"with several inputs the output is a folder, not {args.output}")
    encoding = NodeSettings().changed(settings_of(args, NodeSettings))
    choices = Choices(
        args.topic, args.fps, args.side_by_side, args.maps, args.report, encoding, args.quiet
    )
    processor = Processor(
        Enhancer(**settings_of(args)), choices, OverwritePolicy(args.inputs, args.overwrite)
    )

    jobs: list[Job] = []
    failed = False
    for source in dict.fromkeys(args.inputs):
        try:
            video = args.video and f".{args.video}"
            job = (
                job_in_folder(source, args.output, video)
                if many
                else single_job(source, args.output)
            )
            check_distinct(job, jobs)
            jobs.append(job)
            outcome = processor.run(job, resume=many or job.kind == "images")
        except Exception as error:  # one input, however strange, must not stop the rest
            named = isinstance(error, EnhanceError)
            problems, failed = [str(error) if named else f"{source}: {error}"], True
        else:
            problems = [
                *(f"{source}: {loss}" for loss in outcome.losses),
                *map(str, outcome.failures),
            ]
            failed |= bool(outcome.failures)
            print(
                f"{job.output}: {f'{outcome.frames} frames' if outcome.frames else 'nothing new'}"
            )
        for problem in problems:
            print(f"uw-enhance: {problem}", file=sys.stderr)
    return int(failed)
