"""Opening a container whose tags may be in any encoding, as a recorder's often are."""

from typing import Any

import av
from av.container import InputContainer

# From 19, PyAV keeps such bytes by itself and has no such option. Humble's Python stops at 17.
_OPTIONS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


def open_container(file: Any, kind: str | None = None) -> InputContainer:
    return av.open(file, "r", kind, **_OPTIONS)
