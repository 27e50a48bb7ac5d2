"""Telling the user what a recording lost, in words and in a command's exit status."""

import sys
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

from uw_enhance_ros.errors import MediaError


class Status(IntEnum):
    """The command's exit status. argparse has 2."""

    WHOLE = 0
    FAILED = 1
    WITH_LOSS = 3


def tell(
    source: Path, remarks: Sequence[str], losses: Sequence[str], failures: Sequence[MediaError]
) -> Status:
    for remark in remarks:
        print(f"{source}: {remark}")
    for problem in (*(f"{source}: {loss}" for loss in losses), *failures):
        print(f"uw-enhance: {problem}", file=sys.stderr)
    if failures:
        return Status.FAILED
    return Status.WITH_LOSS if losses else Status.WHOLE
