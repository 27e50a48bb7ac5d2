"""Checking an output and its source against the manifest."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.hashing import combined, sha256_of
from uw_enhance_ros.media.images import SUFFIXES
from uw_enhance_ros.media.kinds import BAG_SUFFIXES, VIDEO_SUFFIXES, files_in
from uw_enhance_ros.media.opening import content_files
from uw_enhance_ros.offline.claims import Claim, claims_on
from uw_enhance_ros.offline.manifest import absolute
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.provenance import METHOD

AGREED = ("release", "source", "source_sha256", *METHOD)
"""What an output's own note and its manifest must both say."""


class Verdict:
    """Both match only if there are no `differences`."""

    def __init__(self, output: Path, sources: Sequence[Path]) -> None:
        for path in (output, *sources):
            if not path.exists():
                raise MediaError(path, "no such file or folder")
        self._hash = cache(sha256_of)
        self._given = list(dict.fromkeys(f for source in sources for f in content_files(source)))
        self.claims = claims_on(output, self._hash)
        self.remarks: list[str] = []
        if self.claims:
            found = [*self._of_outputs(), *self._of_campaign(output), *self._of_sources()]
        else:
            found = [self._unproven(output)]
        self.differences = list(dict.fromkeys(found))

    def _of_outputs(self) -> Iterator[str]:
        for claim in self.claims:
            for path, digest in claim.files.items():
                yield from self._changed(path, digest) if path.is_file() else [f"{path} is missing"]
            yield from self._of_beside(claim.beside)
            if claim.is_edited() or self._disagrees(claim):
                yield f"{claim.manifest} was edited: it contradicts itself or its output's note"
        listed = {absolute(path) for claim in self.claims for path in claim.files}
        for claim in filter(lambda claim: claim.folder, self.claims):
            suffixes = BAG_SUFFIXES if claim.entry["kind"] == "bag" else SUFFIXES
            for folder in sorted(filter(Path.is_dir, {path.parent for path in claim.files})):
                for path in files_in(folder, suffixes):
                    if absolute(path) not in listed:
                        yield f"{path} has been added: it is not in the manifest"

    def _of_campaign(self, folder: Path) -> Iterator[str]:
        """A dive that has lost its manifest must not pass among those that have not."""
        outputs = {absolute(path) for claim in self.claims for path in claim.outputs}
        if not folder.is_dir() or absolute(folder) in outputs:
            return
        outputs.update(absolute(path) for file in self._given for path in (file, file.parent))
        kinds = *SUFFIXES, *VIDEO_SUFFIXES, *BAG_SUFFIXES
        folders = (path for path in folder.iterdir() if path.is_dir() and files_in(path, kinds))
        for path in sorted([*files_in(folder, kinds), *folders]):
            if absolute(path) not in outputs:
                yield f"{path} is in no manifest"

    def _of_sources(self) -> Iterator[str]:
        """By content, so a source may have been renamed or moved."""
        wanted = dict.fromkeys(each for claim in self.claims for each in self._made_from(claim))
        given, known = {self._hash(f): f for f in self._given}, {digest for _, digest in wanted}
        strangers = [file for file in self._given if self._hash(file) not in known]
        for name, digest in wanted:
            is_only = len(self._given) == 1 and digest not in given
            if alike := [file for file in strangers if file.name == name or is_only]:
                strangers.remove(alike[0])
                yield (
                    f"the source {alike[0]} differs from the {name} that was enhanced: "
                    f"its SHA-256 is {self._hash(alike[0])}, not {digest}"
                )
            elif digest not in given:
                yield f"the source lacks {name}, whose SHA-256 is {digest}"
        if not any(claim.is_one_picture for claim in self.claims):
            yield from (f"the output was not made from {file}" for file in strangers)
        for claim in self.claims:
            if first := given.get(claim.entry["source_files"][0]["sha256"]):
                beside = claim.entry["source_beside"].items()
                yield from self._of_beside({first.parent / name: each for name, each in beside})

    def _made_from(self, claim: Claim) -> list[tuple[str, str]]:
        """Names and hashes. One picture of a folder says in its note which was its own."""
        files = [(file["name"], file["sha256"]) for file in claim.entry["source_files"]]
        note = claim.is_one_picture and note_in(next(iter(claim.files)))
        own = note and (note.get("source"), note.get("source_sha256"))
        return [file for file in files if file == own] or files

    def _of_beside(self, hashes: dict[Path, str]) -> Iterator[str]:
        """A report or telemetry need not be handed over, but one that is must be unchanged."""
        for path, digest in hashes.items():
            if path.is_file():
                yield from self._changed(path, digest)
            else:
                self.remarks.append(f"{path} is not there, so was not checked")

    def _changed(self, path: Path, digest: str) -> Iterator[str]:
        if (found := self._hash(path)) != digest:
            yield f"{path} has changed since the manifest: its SHA-256 is {found}, not {digest}"

    def _disagrees(self, claim: Claim) -> bool:
        """Of an output that is as it was written."""
        files = claim.files.items()
        if claim.entry["kind"] == "images" or not all(
            path.is_file() and self._hash(path) == digest for path, digest in files
        ):
            return False
        holders = claim.outputs if claim.entry["kind"] == "bag" else claim.files
        notes = filter(None, map(note_in, holders))
        return any(
            note[key] != claim.entry.get(key) for note in notes for key in AGREED if key in note
        )

    def _unproven(self, output: Path) -> str:
        """What little its own note can tell."""
        pictures = files_in(output, SUFFIXES) if output.is_dir() else []
        note = note_in(output) or (note_in(pictures[0]) if pictures else None)
        if note is None:
            return f"{output} has no manifest, and no note to say that uw-enhance made it"
        if "source_sha256" not in note:
            return (
                f"{output} was made from {note.get('source')} by release 0.1.0, which kept no "
                "hashes, so it cannot be verified; process the source again for a manifest"
            )
        hashes = [*map(self._hash, self._given)]
        is_named = note["source_sha256"] in (combined(hashes), *hashes)
        return (
            f"{output} is in no manifest here, so it cannot be shown to be unchanged. Its own note "
            f"names {'this' if is_named else 'another'} source, {note.get('source')}"
        )
