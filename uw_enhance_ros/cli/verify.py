"""Check an output and its source against the output's manifest."""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 both match; 1 they do not, or it cannot be shown."
    add = parser.add_argument
    add(
        "output",
        type=Path,
        metavar="OUTPUT",
        help="a picture, a video, a bag, a report, or a folder of pictures, stills or dives",
    )
    add(
        "--source",
        nargs="+",
        action="extend",
        type=Path,
        required=True,
        metavar="INPUT",
        help="all that it was made from",
    )


def run(args: argparse.Namespace) -> int:
    from uw_enhance_ros.offline.jobs import without_companions
    from uw_enhance_ros.offline.verifying import Verdict

    verdict = Verdict(args.output, without_companions(args.source))
    for remark in dict.fromkeys(verdict.remarks):
        print(remark)
    for difference in verdict.differences:
        print(f"uw-enhance: {difference}", file=sys.stderr)
    if verdict.differences:
        return 1
    for claim in verdict.claims:
        entry = claim.entry
        print(
            f"{claim.outputs[0]} and its source {entry['source']} match "
            f"{claim.manifest.name}: {entry['model']}, release {entry['release']}"
        )
    return 0
