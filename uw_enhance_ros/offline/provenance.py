"""The note in every output that says it is enhanced, from what, and how."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from uw_enhance_ros.pipeline.enhancer import Enhancer


def note(source: Path, files: Sequence[Path], enhancer: Enhancer, options: dict[str, Any]) -> str:
    """One line of ASCII JSON. It has no date and no folder names: it is the same on every run,
    and can be handed to a client.
    """
    settings = asdict(enhancer.settings)
    del settings["weights"], settings["device"]
    described = {
        "enhanced": "by uw_enhance_ros; not an original",
        "source": source.resolve().name,
        "source_bytes": sum(file.stat().st_size for file in files),
        "model": settings.pop("model"),
        "weights_sha256": enhancer.weights and enhancer.weights.sha256,
        "settings": settings,
        "options": {name: value for name, value in options.items() if value},
    }
    return json.dumps(described)


def note_in(output: Path) -> str | None:
    """The note of an earlier output; None for anything else."""
    from uw_enhance_ros.media.pictures import FORMATS, picture_note

    try:
        if output.suffix.lower() in FORMATS:
            return picture_note(output)
        from uw_enhance_ros.media.bags.writer import bag_note
        from uw_enhance_ros.media.video_writer import video_note

        return bag_note(output) if output.is_dir() else video_note(output)
    except Exception:  # whatever is there, it is not ours
        return None
