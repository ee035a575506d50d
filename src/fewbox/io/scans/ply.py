"""PLY. trimesh takes longer to import than detecting does, and does not check a file against its header."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import (
    NO_FACES,
    Chunk,
    Mesh,
    collect,
    from_fields,
    from_records,
    ragged_arange,
    triangles,
)
from fewbox.io.scans.limits import check_count, check_mesh_size
from fewbox.io.scans.rows import (
    LONGEST_HEADER,
    MORE_DATA,
    binary_records,
    bytes_left,
    check_ended,
    check_not_text_mode,
    check_rows,
    header_lines,
    plain_numbers,
    text_records,
)
from fewbox.io.scans.writing import needs_float64, unit_notes, write_rows
from fewbox.io.settings import FileSettings

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8"}
_TYPES |= {f"{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint") for size in (1, 2, 4, 8)}


class Property(NamedTuple):
    name: str
    kind: np.dtype
    length: np.dtype | None = None  # of a list: the type of the count that comes before its values


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(one.length is not None for one in self.properties)

    @property
    def plural(self) -> str:
        return {"vertex": "points", "face": "faces"}.get(self.name, f"{self.name} rows")


@dataclass
class Header:
    text: bool
    elements: list[Element]  # those that have data
    notes: dict[str, str]  # the up axis and the units, where fewbox wrote them


def read(path: Path, settings: FileSettings) -> Scan:
    """The vertices."""
    with path.open("rb") as file:
        header = _read_header(file)
        scan = collect(
            _streamed(file, header) if _has_even_rows(file, header) else [_read_at_once(file, header)[0]]
        )
    return replace(scan, up=header.notes.get("up"), units=header.notes.get("units"))


def load(path: Path) -> list[Mesh]:
    with path.open("rb") as file:
        vertices, faces = _read_at_once(file, _read_header(file))
    return [(vertices.points, vertices.colors, faces)]


def write(path: Path, scan: Scan) -> None:
    write_ply(path, scan.points, scan.colors, notes=unit_notes(scan), intensity=scan.intensity)


def write_ply(
    path: str | Path,
    points: np.ndarray,
    colors: np.ndarray | None = None,
    z_up: bool = False,
    notes: Sequence[str] = (),
    intensity: np.ndarray | None = None,
    object_ids: np.ndarray | None = None,
) -> None:
    """Binary PLY of (N, 3) points and (N, 3) uint8 colours. Far-off float64 points stay float64."""
    kind, stored = ("double", "<f8") if needs_float64(points) else ("float", "<f4")
    header = ["ply", "format binary_little_endian 1.0", *["comment fewbox: z is up"] * z_up]
    header += [f"comment {note}" for note in notes]
    header += [f"element vertex {len(points)}", *(f"property {kind} {axis}" for axis in "xyz")]
    parts = [(points, stored)]
    if colors is not None:
        header += [f"property uchar {name}" for name in ("red", "green", "blue")]
        parts.append((colors, "u1"))
    if intensity is not None:
        header.append("property float intensity")
        parts.append((intensity[:, None], "<f4"))
    if object_ids is not None:
        header.append("property int object_id")
        parts.append((object_ids[:, None], "<i4"))
    write_rows(path, [*header, "end_header"], parts)


def has_faces(path: Path) -> bool:
    with path.open("rb") as file:
        return any(element.name == "face" for element in _read_header(file).elements)


def _has_even_rows(file: BinaryIO, header: Header) -> bool:
    """Whether each element's rows have one length and, in text, a line each."""
    if any(element.has_lists for element in header.elements):
        return False
    if not header.text or not header.elements:
        return True
    start = file.tell()
    first = file.read(LONGEST_HEADER).lstrip().partition(b"\n")[0]
    file.seek(start)
    return len(first.split()) == len(header.elements[0].properties)


def _streamed(file: BinaryIO, header: Header) -> Iterator[Chunk]:
    records = text_records if header.text else binary_records
    for element in header.elements:
        record = np.dtype([(one.name, one.kind) for one in element.properties])
        for chunk in records(file, record, element.count, element.plural):
            if element.name == "vertex":
                yield from_records(chunk)
    check_ended(file)


def _read_at_once(file: BinaryIO, header: Header) -> tuple[Chunk, np.ndarray]:
    body, faces = Body(file, header.text), NO_FACES
    vertices = Chunk(np.empty((0, 3)))
    for element in header.elements:
        offsets = body.take(element)
        if element.name == "vertex":
            single = (one for one in element.properties if one.length is None)
            vertices = from_fields({one.name: body.view(one.kind)[offsets[one]] for one in single})
        elif element.name == "face" and element.has_lists:
            lists = [one for one in element.properties if one.length is not None]
            corners = next((one for one in lists if one.name.startswith("vertex_ind")), lists[0])
            faces = triangles(*body.lists(corners, offsets[corners])).astype(int)
    body.check_ended()
    return vertices, faces


def _read_header(file: BinaryIO) -> Header:
    lines = header_lines(file)
    if next(lines, None) != ["ply"]:
        raise Refusal('not a PLY file: its first line is not "ply"')
    order, elements, notes = None, list[Element](), {}

    def kind(name: str) -> np.dtype:
        if name not in _TYPES:
            raise Refusal(f'its header has a property of the unknown type "{name}"')
        return np.dtype(order + _TYPES[name] if order else "f8")  # text often has more digits than its type

    for words in lines:
        match words:
            case ["format", name, *_] if name in _BYTE_ORDERS and order is None:
                order = _BYTE_ORDERS[name]
            case ["comment", "fewbox:", "z", "is", "up"]:
                notes["up"] = "z"
            case ["comment", "fewbox:", "units", *units]:
                notes["units"] = " ".join(units)
            case ["element", name, count] if count.isdecimal() and order is not None:
                check_count(int(count) if name == "vertex" else 0)
                elements.append(Element(name, int(count)))
            case ["property", "list", length, values, name] if elements:
                elements[-1].properties.append(Property(name, kind(values), kind(length)))
            case ["property", values, name] if elements:
                elements[-1].properties.append(Property(name, kind(values)))
            case ["end_header"]:
                break
            case ["format" | "element" | "property" | "end_header", *_]:
                raise Refusal(f'its header is damaged at or before "{" ".join(words)}"')
    else:
        raise Refusal("cut off: its header has no end_header line")
    if [element.name for element in elements].count("vertex") != 1:
        raise Refusal("its header must have one vertex element")
    if order:
        check_not_text_mode(file)
    return Header(not order, [one for one in elements if one.count and one.properties], notes)


class Body:
    """All the data at once, for rows of varying length. An offset counts bytes, or numbers in text."""

    def __init__(self, file: BinaryIO, text: bool) -> None:
        check_mesh_size(bytes_left(file))
        self.file, self.text, self.offset = file, text, 0
        self.content = _numbers(file) if text else np.frombuffer(file.read(), np.uint8)

    def size(self, kind: np.dtype) -> int:
        return 1 if self.text else kind.itemsize

    def view(self, kind: np.dtype) -> np.ndarray:
        """For every offset, the value of this type that starts there."""
        count = max(0, len(self.content) - self.size(kind) + 1)
        return np.ndarray((count,), kind, self.content.data, strides=self.content.strides)

    def take(self, element: Element) -> dict[Property, np.ndarray]:
        """Consumes the next element, and returns each property's offset in each of its rows."""
        starts = self._row_starts(element)
        check_rows(len(starts) - 1, element.count, len(self.content) - self.offset, element.plural)
        self.offset, at, offsets = int(starts[-1]), starts[:-1], {}
        for one in element.properties:
            offsets[one] = at
            if one.length is None:
                at = at + self.size(one.kind)
            else:
                at = at + self.size(one.length) + self.view(one.length)[at].astype(int) * self.size(one.kind)
        return offsets

    def lists(self, listed: Property, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values of all the lists in one array, and each list's length."""
        assert listed.length is not None
        lengths = self.view(listed.length)[offsets].astype(int)
        firsts = np.repeat(offsets + self.size(listed.length), lengths)
        return self.view(listed.kind)[firsts + ragged_arange(lengths) * self.size(listed.kind)], lengths

    def check_ended(self) -> None:
        if not self.text:
            self.file.seek(self.offset - len(self.content), 1)
            check_ended(self.file)
        elif self.offset < len(self.content):
            raise Refusal(MORE_DATA)

    def _row_starts(self, element: Element) -> np.ndarray:
        """Where each of the whole rows starts, and then where the last one ends."""
        # For each list: the distance to its length from the end of the list before, and how to skip it.
        lists, fixed = [], 0
        for one in element.properties:
            if one.length is None:
                fixed += self.size(one.kind)
            else:
                lists.append((fixed, self.view(one.length), self.size(one.length), self.size(one.kind)))
                fixed = 0
        starts, end = array("q", [self.offset]), len(self.content)
        while len(starts) <= element.count:
            at, stated = starts[-1], []
            for before, lengths, length_size, value_size in lists:
                at += before
                length = lengths.item(at) if at < len(lengths) else end
                if not length >= 0 or length % 1:
                    raise Refusal(
                        f"its {element.plural} are not as its header states: a list has length {length}"
                    )
                stated.append(lengths[at:])
                at += length_size + int(length) * value_size
            if (at := at + fixed) > end:
                break
            if len(starts) == 1:  # in most files all rows are as long as the first, and need no loop
                step = at - self.offset
                rows = min(element.count, (end - self.offset) // step)
                if all((lengths[: rows * step : step] == lengths[0]).all() for lengths in stated):
                    starts.frombytes(np.arange(at, at + rows * step, step, dtype=np.int64).tobytes())
                    continue
            starts.append(at)
        return np.frombuffer(starts, np.int64)


def _numbers(file: BinaryIO) -> np.ndarray:
    numbers = bytearray()
    while block := file.read(1 << 20) + file.readline():
        try:
            numbers += np.array(plain_numbers(block).split(), float).tobytes()
        except ValueError:
            raise Refusal("has a value that is not a number") from None
    return np.frombuffer(numbers)
