"""Publish a bag, video, image folder or live stream as ROS 2 topics."""

import argparse
import os
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of
from uw_enhance_ros.ros.environment import profile_environment
from uw_enhance_ros.settings import DECLARED, NodeSettings, Number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 all was played; 1 something could not be; 2 the command is wrong; "
        "3 it was played, but with loss."
    )
    add = parser.add_argument
    add("source", help="a path, rtsp://HOST:PORT/PATH, or udp://0.0.0.0:5600 for RTP")
    add("--rate", type=checked(Number(0.001, 1000)), default=1.0, help="speed; default 1")
    add("--loop", action="store_true")
    add("--start", type=checked(Number(0, 1e7)), default=0.0, help="seconds into the recording")
    add("--clock", action="store_true", help="publish /clock, for use_sim_time")
    add("--wait", action="store_true", help="start once the enhancement node is listening")
    add("--fps", type=checked(Number(0.001, 1000)), default=30.0, help="of an image folder")
    add("--topic", help="a bag's camera; default every one")
    add("--topics", nargs="+", default=[], help="more to publish than images, camera_info and TF")
    add("--image-topic", help="where the camera goes; default its own topic, or /camera/image_raw")
    add(
        "--image-transport",
        type=checked(DECLARED["image_transport"].kind),
        help=DECLARED["image_transport"].kind.valid,
    )
    add_settings(parser, ["bit_depth"])


def run(args: argparse.Namespace) -> int:
    os.environ.update(profile_environment())
    from uw_enhance_ros.media.losses import Status, tell
    from uw_enhance_ros.media.opening import open_recording
    from uw_enhance_ros.media.recording import ReadOptions
    from uw_enhance_ros.media.stream import is_stream, live_pictures
    from uw_enhance_ros.ros.player import Player, PlayOptions
    from uw_enhance_ros.ros.running import ros_context

    options = PlayOptions(
        **{field.name: getattr(args, field.name) for field in fields(PlayOptions)}
    )
    bit_depth = settings_of(args, NodeSettings).get("bit_depth") or None
    with ros_context(), suppress(KeyboardInterrupt):
        if is_stream(args.source):
            Player(options).play_stream(live_pictures(args.source))
        source = open_recording(Path(args.source).expanduser(), ReadOptions(args.fps, bit_depth))
        with closing(source), suppress(KeyboardInterrupt):  # which is how --loop ends
            Player(options).play(source)
        return tell(source.path, source.remarks, source.losses, source.failures)
    return Status.WHOLE
