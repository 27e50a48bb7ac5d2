"""Reading an ONNX file and those that go with it, and nothing from outside its folder."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message

from uw_enhance_ros.errors import WeightsError

MOST_BYTES = 2 * 10**9
"""Of a network with its external data: protobuf can hand no more to ONNX Runtime in one piece."""
LFS_POINTER = b"version https://git-lfs"


class ModelFiles:
    """Each is read once, so a hash is of the very bytes that were used."""

    def __init__(self, path: Path) -> None:
        # The user chose `path`, so it may be a link; the files that it brings in may not lead away.
        self._path, target = path, Path(os.path.realpath(path))
        self._folders = [path.parent.resolve(), target.parent]
        self._stems = [path.stem, path.name, target.stem, target.name]
        self._contents: dict[str, bytes] = {}
        self._own = self._read(target)
        self.sha256 = hashlib.sha256(self._own).hexdigest()

    @property
    def companions(self) -> dict[str, str]:
        """The SHA-256 of each other file read so far."""
        return {name: hashlib.sha256(data).hexdigest() for name, data in self._contents.items()}

    def description(self) -> tuple[str, bytes]:
        """The YAML file's name and content; if there is none, the name it would have."""
        for folder in self._folders:
            names = {f"{stem}.{end}".lower() for stem in self._stems for end in ("yaml", "yml")}
            found = sorted(file.name for file in folder.iterdir() if file.name.lower() in names)
            if len(found) > 1:
                raise WeightsError(f"{' and '.join(found)} both describe it; keep one")
            if found:
                return found[0], self._companion(found[0])
        return f"{self._path.stem}.yaml", b""

    def graph(self) -> bytes:
        """The network with its external data inside, so that ONNX Runtime opens no file."""
        try:
            model = onnx.ModelProto.FromString(self._own)
        except DecodeError:
            model = onnx.ModelProto()
        if not model.graph.output:
            raise WeightsError(
                "it is a Git LFS pointer; run git lfs pull"
                if self._own.startswith(LFS_POINTER)
                else "it is cut short, or is not ONNX; export it with torch.onnx.export"
            )
        size = len(self._own)
        for part in _parts(model):
            if isinstance(part, onnx.NodeProto) and part.op_type == "EPContext":
                raise WeightsError("it holds a compiled engine, which is code; give the original")
            if isinstance(part, onnx.TensorProto) and part.data_location == part.EXTERNAL:
                size += self._embed(part)
                _check_size(size)
        return model.SerializeToString()

    def _embed(self, tensor: onnx.TensorProto) -> int:
        place = {entry.key: entry.value for entry in tensor.external_data}
        name, start = place.get("location", ""), int(place.get("offset", 0))
        content = self._companion(name)
        length = int(place.get("length", 0)) or len(content) - start
        if not 0 <= start <= start + length <= len(content):
            raise WeightsError(f"{name} is cut short, or is from another export")
        tensor.raw_data, tensor.data_location = content[start : start + length], tensor.DEFAULT
        del tensor.external_data[:]
        return length

    def _companion(self, name: str) -> bytes:
        if name not in self._contents:
            places = [folder / name for folder in self._folders]
            target = Path(os.path.realpath(next(filter(os.path.lexists, places), places[0])))
            if not any(map(target.is_relative_to, self._folders)):
                raise WeightsError(f"{name} leads outside its folder; put the file itself there")
            if not target.exists():
                raise WeightsError(f"it needs {name} beside it; copy that file too")
            self._contents[name] = self._read(target)
        return self._contents[name]

    def _read(self, path: Path) -> bytes:
        _check_size(path.stat().st_size)
        if not path.is_file():  # reading a pipe would never end
            raise WeightsError(f"{path.name} is not a file")
        return path.read_bytes()


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise WeightsError(f"it is over the limit of {MOST_BYTES / 1e9:g} GB")


def _parts(message: Message) -> Iterator[Message]:
    """At every depth: tensors hide in attributes, subgraphs, functions and sparse tensors."""
    yield message
    if isinstance(message, onnx.TensorProto):  # listing its fields would copy its data
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _parts(part)
