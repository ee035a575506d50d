"""PLY. Point clouds go straight through numpy: importing trimesh takes longer than detecting does."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import binary_records, bytes_left, collect, from_records, text_records
from fewbox.io.scans.limits import check_count, check_whole

BYTE_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# Names with a bit count, such as float32, mean the same to numpy. These do not.
C_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
C_TYPES |= {"float": "f4", "double": "f8"}
LONGEST_HEADER = 10_000  # lines, and bytes in a line


@dataclass
class Element:
    name: str
    count: int
    properties: list[list[str]] = field(default_factory=list)  # [type, name] or ["list", type, type, name]

    @property
    def has_lists(self) -> bool:
        return any(words[0] == "list" for words in self.properties)

    def record(self, encoding: str) -> np.dtype:
        types = [np.dtype(C_TYPES.get(kind, kind)) for kind, _ in self.properties]
        if any(kind.kind not in "fiu" for kind in types):
            raise Refusal(f"its {self.name} element has a property that is no number")
        # Text often holds more digits than the type that its header states.
        formats = [
            "f8" if encoding == "ascii" else kind.newbyteorder(BYTE_ORDERS[encoding]) for kind in types
        ]
        return np.dtype([(name, kind) for (_, name), kind in zip(self.properties, formats, strict=True)])


def read(path: Path) -> Scan:
    with path.open("rb") as file:
        encoding, elements, up = _read_header(file)
        *earlier, vertex = _up_to_vertices(elements)
        for element in earlier:
            if encoding == "ascii":
                deque(islice(file, element.count), 0)
            elif element.count:
                file.seek(element.count * element.record(encoding).itemsize, 1)
        records = text_records if encoding == "ascii" else binary_records
        scan = collect(map(from_records, records(file, vertex.record(encoding), vertex.count)))
    return replace(scan, up=up)


def face_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(element.count for element in _read_header(file)[1] if element.name == "face")


def needs_mesh_reader(path: Path, vertices: bool) -> bool:
    """Whether the faces are wanted, or rows of varying length lie among or before the vertices."""
    with path.open("rb") as file:
        elements = _read_header(file)[1]
        check_whole(bytes_left(file), sum(element.count for element in elements), "rows, at most,")
    has_lists = any(element.has_lists and element.count for element in _up_to_vertices(elements))
    return has_lists or (not vertices and face_count(path) > 0)


def _up_to_vertices(elements: list[Element]) -> list[Element]:
    for at, element in enumerate(elements):
        if element.name == "vertex":
            return elements[: at + 1]
    raise Refusal("has no vertex element")


def _read_header(file: BinaryIO) -> tuple[str, list[Element], str | None]:
    """The encoding, the elements, and the up axis if fewbox noted it."""
    if file.readline(16).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise Refusal('not a PLY file: its first line is not "ply"')
    encoding, elements, up = "", list[Element](), None
    for _ in range(LONGEST_HEADER):
        match file.readline(LONGEST_HEADER).decode("latin-1").lower().split():
            case ["format", name, *_]:
                encoding = name
            case ["comment", "fewbox:", "z", "is", "up"]:
                up = "z"
            case ["element", name, count] if count.isdecimal():
                check_count(int(count) if name == "vertex" else 0)
                elements.append(Element(name, int(count)))
            case ["property", *words] if elements and len(words) == (4 if "list" in words[:1] else 2):
                elements[-1].properties.append(words)
            case ["end_header"] if encoding in BYTE_ORDERS:
                return encoding, elements, up
            case ["element" | "property" | "end_header", *_] as words:
                raise Refusal(f'its header is damaged at or before "{" ".join(words)}"')
    raise Refusal("cut off: its header has no end_header line")
