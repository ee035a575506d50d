"""A glTF file's JSON, and the arrays that its accessors describe."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.scans.limits import check_mesh_size, check_whole

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    def __init__(self, path: Path) -> None:
        content, self._folder = path.read_bytes(), path.resolve().parent
        text, self._embedded = _chunks(content) if content.startswith(b"glTF") else (content, b"")
        self.tree = json.loads(text.decode("utf-8-sig", "replace"))  # only names can be other than ASCII
        self._buffers: dict[int, bytes] = {}
        if not str(self.tree["asset"]["version"]).startswith("2"):
            raise Refusal("is not glTF 2.0; export it again")

    def item(self, kind: str, index: int) -> dict[str, Any]:
        if not 0 <= index < len(self.tree[kind]):
            raise Refusal(f"damaged: it names number {index} of its {kind}, which is not there")
        return self.tree[kind][index]

    def array(self, index: int) -> np.ndarray:
        """(count, width) values of an accessor."""
        accessor = self.item("accessors", index)
        kind, count = np.dtype(_COMPONENTS[accessor["componentType"]]), accessor["count"]
        width = _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._viewed(accessor, kind, count, width)
        else:
            check_mesh_size(count * width * 8)
            values = np.zeros((count, width), kind)
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows, values = (
                self._viewed(sparse["indices"], index_kind, sparse["count"], 1)[:, 0],
                values.copy(),
            )
            values[rows] = self._viewed(sparse["values"], kind, sparse["count"], width)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _viewed(self, place: dict[str, Any], kind: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.item("bufferViews", place["bufferView"])
        start, row = view.get("byteOffset", 0), kind.itemsize * width
        content = memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]
        offset, stride = place.get("byteOffset", 0), view.get("byteStride") or row
        if min(start, offset, count, stride - row) < 0 or offset + stride * (count - 1) + row > len(content):
            raise Refusal("damaged: an accessor does not fit its buffer")
        return np.ndarray((count, width), kind, content, offset, (stride, kind.itemsize))

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            self._buffers[index] = self._fetched(buffer["uri"]) if "uri" in buffer else self._embedded
            check_whole(len(self._buffers[index]), buffer["byteLength"], "bytes of a buffer")
        return self._buffers[index]

    def _fetched(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        name = Path(unquote(uri))
        if name.is_absolute() or ".." in name.parts or ":" in uri:
            raise Refusal(f"its buffer {uri} lies outside its folder; export it as one .glb")
        check_mesh_size((self._folder / name).stat().st_size)
        return (self._folder / name).read_bytes()


def _chunks(content: bytes) -> tuple[bytes, bytes]:
    """A GLB file's JSON and its buffer. Each comes after its length and four bytes that name it."""
    size, length = struct.unpack_from("<II", content, 8)
    check_whole(len(content), size, "bytes")
    return content[20 : 20 + length], content[28 + length :]
