"""The `uw-enhance` command."""

import argparse
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.startup import keep_large_buffers, missing_module

COMMANDS = {
    "demo": "demo",
    "process": "process",
    "stills": "stills",
    "verify": "verify",
    "play": "play",
    "relay": "relay",
    "eval": "evaluate",
    "train": "train",
    "bench": "bench",
    "models": "models",
    "doctor": "doctor",
}
"""Each command's module in this folder."""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "uw-enhance", description="Underwater image enhancement for ROV inspection."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, file in COMMANDS.items():
        module = import_module(f"uw_enhance_ros.cli.{file}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    keep_large_buffers()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that clean-up runs
    warnings.formatwarning = lambda message, *_, **__: f"uw-enhance: warning: {message}\n"
    try:
        return args.run(args) or 0
    except ImportError as error:
        print(f"uw-enhance: {missing_module(error)}", file=sys.stderr)
    except (EnhanceError, OSError) as error:
        print(f"uw-enhance: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
