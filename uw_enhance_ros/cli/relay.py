"""Enhance a vehicle's live stream and send it on as RTP H.264, with no ROS."""

import argparse
import gc
from contextlib import suppress

from uw_enhance_ros.cli.arguments import add_settings, settings_of
from uw_enhance_ros.settings import NodeSettings, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It runs until it is interrupted, through any outage of the stream."
    add = parser.add_argument
    add("source", help="udp://0.0.0.0:PORT for RTP H.264, H.265 or JPEG, or rtsp://HOST:PORT/PATH")
    add("-o", "--output", required=True, metavar="udp://HOST:PORT", help="the viewer")
    picture = [name for name in Settings.declared() if name != "min_visibility"]
    add_settings(parser, (*picture, "video_mbit"))


def run(args: argparse.Namespace) -> None:
    from uw_enhance_ros.media.stream import shown
    from uw_enhance_ros.offline.relay import addressed, relay
    from uw_enhance_ros.pipeline.enhancer import Enhancer

    destination = addressed(args.source, args.output)
    megabits = NodeSettings().changed(settings_of(args, NodeSettings)).video_mbit
    with Enhancer(live=True, **settings_of(args)) as enhancer, suppress(KeyboardInterrupt):
        gc.freeze()  # or a full collection would walk all of torch, and drop frames
        print(f"relaying {shown(args.source)} to {shown(args.output)}", flush=True)
        relay(args.source, destination, enhancer, megabits)
