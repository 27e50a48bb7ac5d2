"""Telling our own outputs, of any release, from everything else."""

from pathlib import Path

import yaml

from uw_enhance_ros.media.picture_metadata import picture_note
from uw_enhance_ros.media.picture_writer import FORMATS
from uw_enhance_ros.offline.manifest import absolute
from uw_enhance_ros.offline.provenance import Note, Provenance, parse_note
from uw_enhance_ros.offline.report.files import ReportFiles

MCAP_HEADER = 64
"""Bytes, in which an MCAP file names the library that wrote it."""


def note_in(output: Path) -> Note | None:
    """The note of an earlier picture, video or bag; None for anything else."""
    try:
        if output.is_dir():
            from uw_enhance_ros.media.bags.writer import bag_note

            return parse_note(bag_note(output))
        if not output.is_file():
            return None
        if output.suffix.lower() in FORMATS:
            return parse_note(picture_note(output))
        from uw_enhance_ros.media.video_writer import video_note

        return parse_note(video_note(output))
    except ImportError:
        raise
    except Exception:  # whatever is there, it cannot be shown to be ours
        return None


def strangers_in(bag: Path) -> list[Path]:
    """What a bag folder of ours holds besides its `bag_files`."""
    ours = bag_files(bag)
    return [entry.relative_to(bag) for entry in _entries(bag) if entry not in ours]


def bag_files(bag: Path) -> set[Path]:
    """The bag in a folder of ours, and any reports of ours there."""
    described = yaml.safe_load((bag / "metadata.yaml").read_bytes())
    listed = described["rosbag2_bagfile_information"].get("relative_file_paths", ())
    ours = {bag / "metadata.yaml"}
    for entry in _entries(bag):
        if entry.parent == bag and entry.name in listed and _is_our_mcap(entry):
            ours.add(entry)
        elif entry.suffix.lower() == ".html":
            ours.update(ReportFiles(entry).ours())
    return ours


def page_beside(output: Path) -> Path:
    output = absolute(output)
    return output.with_name(f"{output.name}.report.html")


def report_files_beside(output: Path, provenance: Provenance) -> list[Path]:
    """Those of a report that describes this very output."""
    report = ReportFiles(page_beside(output))
    note = report.note()
    return report.ours() if note and not provenance.difference(note) else []


def _entries(folder: Path) -> list[Path]:
    return sorted(e for e in folder.rglob("*") if e.is_symlink() or not e.is_dir())


def _is_our_mcap(file: Path) -> bool:
    with file.open("rb") as content:
        return b"uw_enhance_ros" in content.read(MCAP_HEADER)
