"""Run the real node on a generated flyover, or on your footage, and show the result."""

import argparse
import os
import statistics
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, settings_of
from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.ros.environment import isolate, profile_environment
from uw_enhance_ros.settings import Settings, as_parameter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, help="a video, bag or image folder")
    parser.add_argument("-o", "--output", type=Path, default=Path("demo"), help="default ./demo")
    add_settings(parser, Settings.declared())


def run(args: argparse.Namespace) -> None:
    isolate()
    os.environ.update(profile_environment())
    from uw_enhance_ros.tools.demo.footage import (
        generated_footage,
        opening_footage,
        write_comparison,
    )
    from uw_enhance_ros.tools.demo.round_trip import through_node

    if (
        args.source
        and args.source.resolve().with_suffix("") == args.output.resolve() / "before_after"
    ):
        raise MediaError(args.source, "the demo would replace it; choose another folder with -o")
    args.output.mkdir(parents=True, exist_ok=True)
    frames = opening_footage(args.source) if args.source else generated_footage()
    replies = through_node(frames, {n: as_parameter(v) for n, v in settings_of(args).items()})
    height, width = frames[0].picture.shape[:2]
    rate = (len(replies) - 1) / (replies[-1].arrived - replies[0].arrived or 1)
    latency = 1000 * statistics.median(reply.latency for reply in replies)
    print(
        f"{len(replies)} of {len(frames)} frames at {width}×{height} came back at {rate:.1f} Hz; "
        f"median latency {latency:.1f} ms"
    )
    for path in write_comparison([(reply.frame, reply.image) for reply in replies], args.output):
        print(f"wrote {path}")
