"""Check the interpreter, CUDA, ROS, the DDS profile, the renderer and the weights; name fixes."""

import argparse

from uw_enhance_ros.cli.arguments import add_settings
from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.startup import missing_module


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, ["weights"])


def run(args: argparse.Namespace) -> int:
    from uw_enhance_ros.tools.doctor import checks

    failed = False
    for name, check in checks(getattr(args, "weights", "")).items():
        try:
            print(f"ok    {name}: {check()}")
            continue
        except ImportError as error:
            problem = missing_module(error)
        except (EnhanceError, OSError) as error:
            problem = str(error)
        failed = True
        print(f"FIX   {name}: {problem}")
    return int(failed)
