"""Finding what the manifests say of an output, a file of one, or a campaign's folder."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.hashing import combined
from uw_enhance_ros.media.kinds import files_in
from uw_enhance_ros.offline.manifest import (
    IN_FOLDER,
    SUFFIX,
    Entry,
    absolute,
    manifest_aside,
    manifest_beside,
    read_manifest,
)


class Claim(NamedTuple):
    """One entry of a manifest, with the hash that each file should have where it now is."""

    manifest: Path
    entry: Entry
    files: dict[Path, str]
    beside: dict[Path, str]
    folder: Path | None
    """That of a bag or of pictures, when the whole of it is checked."""

    @property
    def is_one_picture(self) -> bool:
        return self.entry["kind"] == "images" and self.folder is None

    @property
    def outputs(self) -> list[Path]:
        return [self.folder] if self.folder else [*self.files]

    def is_edited(self) -> bool:
        sources = [file["sha256"] for file in self.entry["source_files"]]
        found = combined(sources), combined([*self.entry["files"].values()])
        return found != (self.entry["source_sha256"], self.entry["output_sha256"])


def claims_on(path: Path, sha256: Callable[[Path], str]) -> list[Claim]:
    """Empty if no manifest covers it. One that was renamed is known by its content."""
    if not path.name or path.name == "..":
        path = absolute(path)
    if path.name.endswith(SUFFIX) and path.is_file():
        return _claims(path)
    if path.name and manifest_beside(path).exists():
        return _claims(manifest_beside(path))
    if path.is_dir() and (inside := _manifests_in(path)):
        return [claim for manifest in inside for claim in _claims(manifest) if _is_current(claim)]
    near = list(_near(path))
    for claim in near:
        for file, digest in (claim.files | claim.beside).items():
            if absolute(file) == absolute(path):
                return [claim._replace(files={path: digest}, beside={}, folder=None)]
    if path.is_dir() and (parts := [part for claim in near if (part := _part_in(path, claim))]):
        return parts
    for claim in near:
        if path.is_file() and sha256(path) in claim.files.values():
            return [claim._replace(files={path: sha256(path)}, beside={}, folder=None)]
        if path.is_dir() and claim.entry["kind"] == "bag":
            moved = _claim(claim.manifest, claim.entry, path)._replace(beside={})
            if all(file.is_file() and sha256(file) == each for file, each in moved.files.items()):
                return [moved]
    return []


def _claims(manifest: Path) -> list[Claim]:
    return [_claim(manifest, e, _output_of(manifest, e)) for e in read_manifest(manifest)]


def _output_of(manifest: Path, entry: Entry) -> Path:
    """The two may have been renamed together."""
    if manifest.name == IN_FOLDER:
        return manifest.parent
    written = manifest.parent / entry["output"]
    if written.name and manifest_beside(written) == manifest:
        return written
    return manifest.parent / manifest.name.removesuffix(SUFFIX)


def _claim(manifest: Path, entry: Entry, output: Path) -> Claim:
    is_file = entry["kind"] in ("image", "video")
    files = {output if is_file else output / name: each for name, each in entry["files"].items()}
    parent = output.parent if output.name not in ("", "..") else absolute(output).parent
    beside = {parent / name: digest for name, digest in entry["beside"].items()}
    return Claim(manifest, entry, files, beside, None if is_file else output)


def _part_in(folder: Path, claim: Claim) -> Claim | None:
    """What it says of the raw stills alone, or of the enhanced."""
    inside = {f: each for f, each in claim.files.items() if absolute(f).parent == absolute(folder)}
    is_part = inside and claim.entry["kind"] == "stills"
    return claim._replace(files=inside, folder=folder) if is_part else None


def _manifests_in(folder: Path) -> list[Path]:
    """With those of the folders of pictures in it."""
    own = [file for file in files_in(folder, [".json"]) if file.name.endswith(SUFFIX)]
    return own + sorted(folder.glob(f"*/{IN_FOLDER}"))


def _is_current(claim: Claim) -> bool:
    """Not one that was set aside because its output had been taken away."""
    output, sha256 = Path(claim.entry["output"]), claim.entry["output_sha256"]
    return not output.name or claim.manifest.name != manifest_aside(output, sha256).name


def _near(path: Path) -> Iterator[Claim]:
    """Of the manifests in its own folder and the one above. Another output's may be damaged."""
    manifests = []
    for folder in absolute(path).parents[:2]:
        with suppress(OSError):
            manifests += _manifests_in(folder)
    for manifest in dict.fromkeys(manifests):
        with suppress(MediaError):
            yield from _claims(manifest)
