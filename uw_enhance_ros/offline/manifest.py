"""The file that gives the SHA-256 of an output and of its source, and says how it was made."""

import json
import os
from pathlib import Path
from typing import Any

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import shortened

SUFFIX = ".manifest.json"
IN_FOLDER = f"uw-enhance{SUFFIX}"
"""A folder of pictures holds its own, since it may be a whole disk."""
FORMAT = 1
LONGEST_NAME = 255

Entry = dict[str, Any]
"""The note of what one source gave with one set of settings, and the keys below."""
KEYS = {
    "kind": str,
    "output": str,
    "source": str,
    "source_sha256": str,
    "output_sha256": str,
    "release": str,
    "model": str,
    "source_files": list,
    "source_beside": dict,
    "files": dict,
    "beside": dict,
}


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - `.` and `..` go, but links stay


def manifest_beside(output: Path) -> Path:
    return output.with_name(_fitted(output.name, SUFFIX))


def manifest_aside(output: Path, sha256: str) -> Path:
    """Where the manifest of an output that has been taken away goes, when another is made."""
    return output.with_name(_fitted(output.name, f".{sha256[:8]}{SUFFIX}"))


def _fitted(name: str, ending: str) -> str:
    return (name if len(os.fsencode(name + ending)) <= LONGEST_NAME else shortened(name)) + ending


def manifest_text(entries: list[Entry]) -> str:
    whole = {"manifest": "uw_enhance_ros", "format": FORMAT, "entries": entries}
    return json.dumps(whole, indent=2) + "\n"


def read_manifest(path: Path) -> list[Entry]:
    try:
        whole = json.loads(path.read_bytes())
        if whole["manifest"] == "uw_enhance_ros" and whole["format"] > FORMAT:
            raise MediaError(path, "a later release wrote it; upgrade uw_enhance_ros to read it")
        if whole["entries"] and all(map(_is_entry, whole["entries"])):
            return list(whole["entries"])
    except OSError as error:
        raise MediaError(path, error) from None
    except (ValueError, KeyError, TypeError):
        pass
    raise MediaError(path, "it is damaged, or is no manifest of uw-enhance's")


def _is_entry(entry: Entry) -> bool:
    if not all(isinstance(entry[key], kind) for key, kind in KEYS.items()):
        return False
    texts = [text for file in entry["source_files"] for text in (file["name"], file["sha256"])]
    texts += [*entry["files"].values(), *entry["beside"].values()]
    names = map(Path, [*entry["files"], *entry["beside"], *entry["source_beside"]])
    return (
        bool(entry["files"] and entry["source_files"])
        and all(isinstance(text, str) for text in texts)
        and not any(name.is_absolute() or ".." in name.parts for name in names)
    )
