"""Arguments that several commands share."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import DECLARED, Kind, Number, Setting, SettingGroup, Settings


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


def add_settings(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("settings")
    for setting in map(DECLARED.__getitem__, names):
        default = f"; default {setting.default}" if setting.default else ""
        group.add_argument(
            f"--{setting.name.replace('_', '-')}",
            type=checked(setting.kind),
            default=argparse.SUPPRESS,
            help=f"{setting.description} ({setting.kind.valid}{default})",
        )


def settings_of(args: argparse.Namespace, group: type[SettingGroup] = Settings) -> dict[str, Any]:
    """Those of the group's settings that were given."""
    return {name: value for name, value in vars(args).items() if name in group.declared()}
