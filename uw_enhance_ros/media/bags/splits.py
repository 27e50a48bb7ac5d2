"""The files of a bag folder."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import yaml

from uw_enhance_ros.media.images import natural_order
from uw_enhance_ros.media.kinds import BAG_SUFFIXES, files_in

_NUMBERED = re.compile(r"(.*)_(\d+)(\.\w+)(?:\.zstd)?")
"""How rosbag2 names a split: the bag, its number and the storage."""


@dataclass
class Splits:
    files: list[Path]
    """In order."""
    custom_data: dict[str, str] = field(default_factory=dict)
    losses: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def splits_in(folder: Path) -> Splits:
    found = files_in(folder, BAG_SUFFIXES)
    # Compressing leaves the original if it is interrupted, and `ros2 bag play` an unpacked copy.
    found = [file for file in found if Path(f"{file}.zstd") not in found]
    splits = Splits(sorted(found, key=natural_order))
    listed, splits.custom_data = _metadata(folder)
    present = {_unpacked(file.name) for file in found}
    if present.isdisjoint(listed):  # there is no list, or the files have been renamed
        splits.losses += _missing_numbers(splits.files)
        return splits
    splits.losses += [
        f"{name} is listed in metadata.yaml, but is missing"
        for name in listed
        if name not in present
    ]
    series = set(map(_series, listed)) - {None}
    for file in [file for file in splits.files if _unpacked(file.name) not in listed]:
        if _series(file.name) in series:
            splits.remarks.append(f"{file.name} is not listed in metadata.yaml, and was read too")
        else:
            splits.files.remove(file)
            splits.losses.append(f"{file.name} is not a split of this bag, and was left out")
    return splits


def _metadata(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The names of the listed files, and the custom data."""
    try:
        described = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        information = described["rosbag2_bagfile_information"]
        listed = [_unpacked(Path(name).name) for name in information["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):  # as a power loss leaves it
        return [], {}
    custom_data = information.get("custom_data")
    return listed, custom_data if isinstance(custom_data, dict) else {}


def _unpacked(name: str) -> str:
    return name.removesuffix(".zstd")


def _series(name: str) -> tuple[str, str] | None:
    match = _NUMBERED.fullmatch(name)
    return (match[1], match[3]) if match else None


def _missing_numbers(files: list[Path]) -> list[str]:
    """Of splits numbered from 0. Other numbers are dates, or splits that someone has picked."""
    matches = [match for file in files if (match := _NUMBERED.fullmatch(file.name))]
    from_zero = {match[1] for match in matches if match[2] == "0"}
    return [
        f"a split is missing between {before[0]} and {after[0]}"
        for before, after in pairwise(matches)
        if before[1] == after[1] in from_zero and int(after[2]) > int(before[2]) + 1
    ]
