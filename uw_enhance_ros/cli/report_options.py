"""Arguments that add to a report."""

import argparse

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
    from uw_enhance_ros.offline.report.files import COLUMNS
    from uw_enhance_ros.quality.scores import KEYS

    options = ReportOptions(args.client, args.asset, args.operator, tuple(args.column))
    if options != ReportOptions() and not args.report:
        raise SettingError("--client, --asset, --operator and --column need --report")
    names = [*COLUMNS, *KEYS, *(column.name for column in options.columns)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SettingError(f"--column: the table has a column {twice[0]} already")
    return options


def _column(text: str) -> Column:
    try:
        return Column.parse(text)
    except SettingError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
