"""Publish a bag, video, image folder or live stream as ROS 2 topics."""

import argparse
import os
import sys
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path

from uw_enhance_ros.cli.arguments import checked
from uw_enhance_ros.ros.environment import profile_environment
from uw_enhance_ros.settings import DECLARED, Number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="a path, rtsp://HOST:PORT/PATH, or udp://0.0.0.0:5600 for RTP H.264")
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
        help="raw or compressed",
    )


def run(args: argparse.Namespace) -> None:
    os.environ.update(profile_environment())
    from uw_enhance_ros.media.opening import open_recording
    from uw_enhance_ros.media.stream import is_stream, live_frames
    from uw_enhance_ros.ros.player import Player, PlayOptions
    from uw_enhance_ros.ros.running import ros_context

    options = PlayOptions(
        **{field.name: getattr(args, field.name) for field in fields(PlayOptions)}
    )
    with ros_context(), suppress(KeyboardInterrupt):
        if is_stream(args.source):
            Player(options).play_stream(live_frames(args.source))
        with closing(open_recording(Path(args.source).expanduser(), args.fps)) as source:
            Player(options).play(source)
        for loss in source.losses:
            print(f"uw-enhance: {source.path}: {loss}", file=sys.stderr)
        for failure in source.failures:
            print(f"uw-enhance: {failure}", file=sys.stderr)
