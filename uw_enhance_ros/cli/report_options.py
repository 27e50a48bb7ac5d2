"""Arguments that add to a report."""

import argparse
from collections.abc import Sequence

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.media.navigation.columns import Column
from uw_enhance_ros.offline.report_options import ReportOptions


def add_report_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with --report")
    group.add_argument("--client", default="", metavar="NAME", help="whom the survey is for")
    group.add_argument("--asset", default="", metavar="NAME", help="what was inspected")
    group.add_argument("--operator", default="", metavar="NAME", help="who flew it")
    add_column_option(group)


def add_column_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="NAME=TOPIC:FIELD",
        help="another value for each frame, such as kp=/survey/kp:data or kp=subtitles:KP; "
        "*FACTOR after it scales it",
    )


def report_options(args: argparse.Namespace) -> ReportOptions:
    options = ReportOptions(args.client, args.asset, args.operator, tuple(args.column))
    if options != ReportOptions() and not args.report:
        raise SettingError("--client, --asset, --operator and --column need --report")
    if options.columns:  # only then, since the keys load torch, and a campaign's workers would wait
        from uw_enhance_ros.offline.report.files import COLUMNS
        from uw_enhance_ros.quality.scores import KEYS

        check_names(options.columns, [*COLUMNS, *KEYS])
    return options


def check_names(columns: Sequence[Column], taken: Sequence[str]) -> None:
    names = [*taken, *(column.name for column in columns)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SettingError(f"--column: there is a column {twice[0]} already")


def _column(text: str) -> Column:
    try:
        return Column.parse(text)
    except SettingError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
