"""The hashes of a folder's pictures as they are written, in case no manifest follows."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path = folder / ".uw-enhance.journal"

    def add(self, name: str, content: bytes) -> None:
        with self._path.open("a") as file:  # the last line may have been cut short
            file.write("\n" + json.dumps({name: hashlib.sha256(content).hexdigest()}))

    def hashes(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError):
                found.update(json.loads(line))
        return found

    def settle(self, listed: Collection[str]) -> None:
        """It goes once a manifest has taken over all its pictures."""
        if not any(self._path.with_name(n).exists() for n in self.hashes() if n not in listed):
            self._path.unlink(missing_ok=True)
