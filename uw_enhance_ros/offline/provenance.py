"""The note in every output that says it is enhanced, from what, and how."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uw_enhance_ros import __version__
from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.choices import Choices

if TYPE_CHECKING:
    from uw_enhance_ros.pipeline.enhancer import Enhancer

Note = dict[str, Any]
"""It has no date and no folder names: it is the same on every run, and can go to a client."""

MARK = "by uw_enhance_ros; not an original"
RAW_MARK = "by uw_enhance_ros; not enhanced"
LOSSES_ROOM = 3000
"""Characters of JSON. A video keeps only so much room for its note."""
METHOD = ("model", "weights_sha256", "companions_sha256", "settings", "options")


def parse_note(text: object) -> Note | None:
    """None unless it is one of ours, of any release."""
    try:
        note = json.loads(text) if isinstance(text, str) else None
    except ValueError:
        return None
    is_ours = isinstance(note, dict) and (
        note.get("enhanced") == MARK or note.get("extracted") == RAW_MARK
    )
    return note if is_ours else None


def method_of(enhancer: "Enhancer", choices: Choices) -> Note:
    """Everything but the source that decides what an output holds."""
    settings = asdict(enhancer.settings)
    del settings["weights"], settings["device"]
    weights = enhancer.weights
    extras = weights and {"companions_sha256": weights.companions, "weights_terms": weights.terms}
    return {
        "model": Path(settings.pop("model")).name,
        "weights_sha256": weights and weights.sha256,
        **{key: value for key, value in (extras or {}).items() if value},
        "settings": settings,
        "options": choices.recorded(),
    }


class Provenance:
    """What an output is made from: a recording, or with `file` one picture of it."""

    def __init__(self, source: Recording, method: Note, file: Path | None = None) -> None:
        self._source, self._file = source, file
        self._method = json.loads(json.dumps(method))  # tuples as lists, as a stored note has them
        self._name = (file or source.path).resolve().name
        self._bytes = self._size()

    def note(self, losses: list[str], **more: Any) -> Note:
        """Ask once the source has been read, or it is read twice."""
        note = {"enhanced": MARK, **self._origin(), **self._method}
        return note | {
            key: value for key, value in {**more, "losses": _cut(losses)}.items() if value
        }

    def raw_note(self) -> Note:
        """For a frame as the camera gave it."""
        return {"extracted": RAW_MARK, **self._origin()}

    def has_grown(self) -> bool:
        """As a file does that is still being recorded or copied."""
        return self._size() != self._bytes

    def difference(self, note: Note) -> str | None:
        """How what `note` describes was made otherwise; None if it is what this run would make."""
        if (note.get("source"), note.get("source_bytes")) != (self._name, self._bytes) or (
            "source_sha256" in note and note["source_sha256"] != self._source.sha256(self._file)
        ):
            other = "another or an earlier " * (note.get("source") == self._name)
            return f"from {other}{note.get('source')}"
        if note.get("release") != __version__:
            return f"by release {note.get('release', '0.1.0')}"
        return None if self.has_method_of(note) else "with other settings"

    def has_method_of(self, note: Note) -> bool:
        return all(note.get(key) == self._method.get(key) for key in METHOD)

    def _origin(self) -> Note:
        return {
            "release": __version__,
            "source": self._name,
            "source_bytes": self._bytes,
            "source_sha256": self._source.sha256(self._file),
        }

    def _size(self) -> int:
        return sum(
            file.stat().st_size
            for file in ([self._file] if self._file else self._source.content_files())
        )


def _cut(losses: list[str]) -> list[str]:
    kept: list[str] = []
    for loss in losses:
        if len(json.dumps([*kept, loss])) > LOSSES_ROOM:
            return [*kept, f"{len(losses) - len(kept)} more losses are not listed here"]
        kept.append(loss)
    return kept
