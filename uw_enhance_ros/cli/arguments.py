"""Arguments that several commands share."""

import argparse
from collections.abc import Callable, Collection
from typing import Any

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import Kind, Number, Setting, Settings


def checked(kind: Kind) -> Callable[[str], Any]:
    """An argparse type that refuses a value with the valid ones."""

    def parse(text: str) -> Any:
        try:
            return Setting("it", None, kind, "").parse(text)
        except SettingError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    return checked(Number(low, high, whole=True))


def add_settings(
    parser: argparse.ArgumentParser, only: Collection[str] = (), skip: Collection[str] = ()
) -> None:
    group = parser.add_argument_group("settings")
    for name, setting in Settings.declared().items():
        if name not in skip and (name in only or not only):
            default = f"; default {setting.default}" if setting.default else ""
            group.add_argument(
                f"--{name.replace('_', '-')}",
                type=checked(setting.kind),
                default=argparse.SUPPRESS,
                help=f"{setting.description} ({setting.kind.valid}{default})",
            )


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given, as keywords for `Enhancer`."""
    return {name: value for name, value in vars(args).items() if name in Settings.declared()}
