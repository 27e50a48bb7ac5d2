"""Write raw and enhanced PNG pairs from a video or a bag, with their time and place."""

import argparse
from contextlib import closing
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, settings_of
from uw_enhance_ros.cli.recordings import EXIT_STATUSES, add_recording_options, seconds, span_of
from uw_enhance_ros.cli.report_options import add_column_option, check_names
from uw_enhance_ros.errors import MediaError, SettingError
from uw_enhance_ros.settings import NodeSettings, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXIT_STATUSES
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="one; several with --join")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="it gets the folders raw and enhanced",
    )
    when = parser.add_mutually_exclusive_group(required=True).add_argument
    when(
        "--at",
        nargs="+",
        action="extend",
        type=seconds,
        metavar="SECONDS",
        help="the frames nearest these times, as the report counts; or H:MM:SS",
    )
    when(
        "--every",
        type=seconds,
        metavar="SECONDS",
        help="the sharpest usable frame of each such interval",
    )
    add_recording_options(parser)
    add_column_option(parser)
    add_settings(parser, (*Settings.declared(), "bit_depth"))


def run(args: argparse.Namespace) -> int:
    from uw_enhance_ros.media.losses import tell
    from uw_enhance_ros.media.opening import open_recording
    from uw_enhance_ros.media.recording import ReadOptions
    from uw_enhance_ros.offline.choices import Choices
    from uw_enhance_ros.offline.jobs import Job, without_companions
    from uw_enhance_ros.offline.overwriting import OverwritePolicy
    from uw_enhance_ros.offline.report_options import ReportOptions

    args.inputs = without_companions(args.inputs)
    _check(args)
    first, *joined = args.inputs
    job = Job(first, args.output, "stills", tuple(joined))
    choices = Choices(
        topics=args.topic,
        span=span_of(args),
        time_zone=args.time_zone,
        report_options=ReportOptions(columns=tuple(args.column)),
        encoding=NodeSettings().changed(settings_of(args, NodeSettings)),
    )
    options = ReadOptions(None, choices.encoding.bit_depth or None, args.time_zone)
    with closing(open_recording(first, options, joined)) as source:
        source.hash_ahead()  # while torch loads

        from uw_enhance_ros.offline.stills.taking import Moments, take_stills
        from uw_enhance_ros.pipeline.enhancer import Enhancer

        moments = Moments([round(t * 1e9) for t in args.at or ()], round((args.every or 0) * 1e9))
        policy = OverwritePolicy(args.inputs, args.overwrite)
        with Enhancer(**settings_of(args)) as enhancer:
            count = take_stills(job, source, moments, enhancer, choices, policy, args.quiet)
    print(f"{args.output}: {count} pair{'s' * (count != 1)} of stills")
    return tell(first, source.remarks, source.losses, source.failures)


def _check(args: argparse.Namespace) -> None:
    from uw_enhance_ros.media.kinds import kind_of
    from uw_enhance_ros.offline.stills.tags import OWN_KEYS

    check_names(args.column, OWN_KEYS)
    if len(args.inputs) > 1 and not args.join:
        raise SettingError("stills takes one recording; for the files of one take, give --join")
    if args.at and (args.start, args.end) != (None, None):
        raise SettingError("--start and --end go with --every; --at counts from the first frame")
    if not args.at and args.every < 0.001:
        raise SettingError("--every must be at least 0.001")
    if kind_of(args.inputs[0]) not in ("video", "bag"):
        raise MediaError(args.inputs[0], "stills takes a video or a bag; for pictures, use process")
    if (args.output.exists() or args.output.suffix[1:2].isalpha()) and not args.output.is_dir():
        raise MediaError(args.output, "stills go into a folder; name one")
