"""PCD. The header is read here, since pypcd4 drops field names with a # and rounds text to float32."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans.fields import Chunk, collect, from_fields, from_records
from fewbox.io.scans.limits import CHUNK, check_count, check_whole
from fewbox.io.scans.rows import (
    MORE_DATA,
    binary_records,
    bytes_left,
    check_ended,
    check_not_text_mode,
    header_lines,
    text_records,
)
from fewbox.io.scans.writing import far_offset, unit_notes, write_rows
from fewbox.io.settings import FileSettings

_OFFSET_COMMENT = "# fewbox: offset"
_LZF_BEST_RATIO = 88  # three bytes stand for 264 at most


def read(path: Path, settings: FileSettings) -> Scan:
    with path.open("rb") as file:
        header = _read_header(file)
        count = _point_count(header)
        check_count(count)
        chunks: Iterator[Chunk]
        match header["data"]:
            case ["ascii"]:
                chunks = map(_from_text, text_records(file, _record(header, text=True), count))
            case ["binary"]:
                check_not_text_mode(file)
                chunks = map(from_records, binary_records(file, _record(header), count))
            case ["binary_compressed"]:
                check_not_text_mode(file)
                chunks = _compressed_chunks(file, _record(header), count)
            case words:
                raise Refusal(f"its DATA is {' '.join(words)!r}, not ascii, binary or binary_compressed")
        scan = collect(chunks)
        check_ended(file)
    return replace(scan, units=" ".join(header.get("units", [])) or None)


def write(path: Path, scan: Scan, near_origin: bool = False) -> None:
    """Float32, which is all that most viewers read, unless the scan lies too far off for that.

    It is then written as float64 or, with `near_origin`, moved by an offset that the header keeps.
    """
    points, colors, intensity = scan.points, scan.colors, scan.intensity
    offset, size, comments = far_offset(points), 4, []
    if offset.any() and near_origin:
        points, comments = points - offset, [f"{_OFFSET_COMMENT} {' '.join(f'{v:.0f}' for v in offset)}"]
    elif offset.any():
        size = 8
    fields, parts = [(axis, str(size), "F", "1") for axis in "xyz"], [(points, f"<f{size}")]
    if colors is not None:
        fields.append(("rgb", "4", "F", "1"))  # by PCL's custom, the bytes b, g, r, 0 of a float
        parts += [(colors[:, ::-1], "u1"), (np.zeros((len(points), 1), np.uint8), "u1")]
    if intensity is not None:
        fields.append(("intensity", "4", "F", "1"))
        parts.append((intensity[:, None], "<f4"))
    table = zip(("FIELDS", "SIZE", "TYPE", "COUNT"), *fields, strict=True)
    comments += [] if near_origin else [f"# {note}" for note in unit_notes(scan)]
    header = [*comments, "VERSION 0.7", *map(" ".join, table), f"WIDTH {len(points)}", "HEIGHT 1"]
    write_rows(path, [*header, "VIEWPOINT 0 0 0 1 0 0 0", f"POINTS {len(points)}", "DATA binary"], parts)


def written_offset(path: Path) -> np.ndarray:
    """(3,) what `write` subtracted from the file's points; zeros for any other file."""
    line = re.match(rf"{_OFFSET_COMMENT}((?: -?\d+){{3}})\n", _pcd_header(path))
    return np.array(line[1].split(), float) if line else np.zeros(3)


def is_float32_pcd(path: Path) -> bool:
    lines = {words[0]: words[1:] for line in _pcd_header(path).split("\n")[::-1] if (words := line.split())}
    fields = set(zip(*(lines.get(key, []) for key in ("FIELDS", "SIZE", "TYPE")), strict=False))
    return fields >= {(axis, "4", "F") for axis in "xyz"}


def _pcd_header(path: Path) -> str:
    if path.suffix.lower() != ".pcd" or not path.is_file():
        return ""
    with reading(path, "a .pcd file"), path.open("rb") as file:
        return file.read(4096).decode("latin-1")


def _read_header(file: BinaryIO) -> dict[str, list[str]]:
    header = {}
    for key, *values in filter(None, header_lines(file)):
        if [key, *values[:2]] == ["#", "fewbox:", "units"]:
            key, values = "units", values[2:]
        header["fields" if key == "columns" else key] = values
        if key == "data":
            return header
    raise Refusal("cut off or not a PCD file: its header has no DATA line")


def _point_count(header: dict[str, list[str]]) -> int:
    if "points" in header:
        return int(header["points"][0])
    return int(header["width"][0]) * int(header.get("height", ["1"])[0])


def _record(header: dict[str, list[str]], text: bool = False) -> np.dtype:
    names = header["fields"]
    sizes, kinds, counts = (
        header.get(key, [usual] * len(names)) for key, usual in (("size", "4"), ("type", "f"), ("count", "1"))
    )
    if not len(names) == len(sizes) == len(kinds) == len(counts) or not set(kinds) <= set("fiu"):
        raise Refusal("the FIELDS, SIZE, TYPE and COUNT lines of its header do not agree")
    fields = []
    for at, (name, size, kind, count) in enumerate(zip(names, sizes, kinds, map(int, counts), strict=True)):
        stored = "f8" if text else f"<{kind}{int(size)}"  # text often has more digits than its stated type
        unique = name if names.index(name) == at else f"{name} {at}"  # padding fields are all called "_"
        fields.append((unique, stored, () if count == 1 else (count,)))
    return np.dtype(fields)


def _from_text(records: np.ndarray) -> Chunk:
    fields = {name: records[name] for name in records.dtype.names or ()}
    for name in fields.keys() & {"rgb", "rgba"}:
        # The colour's four bytes are printed as an integer, or as the tiny float that they make.
        values = np.nan_to_num(fields[name])
        fields[name] = np.where(values >= 1, values.astype("<u4"), values.astype("<f4").view("<u4"))
    return from_fields(fields)


def _compressed_chunks(file: BinaryIO, record: np.dtype, count: int) -> Iterator[Chunk]:
    """All the values of one field come first, then all those of the next."""
    if not count:
        return
    packed, whole = struct.unpack("<II", file.read(8))
    check_whole(bytes_left(file), packed, "bytes")
    if whole > count * record.itemsize:
        raise Refusal(MORE_DATA)
    if whole < count * record.itemsize or whole > packed * _LZF_BEST_RATIO:
        raise Refusal("its compressed data is not of the size that its header states")
    content = _unpacked(file.read(packed), whole)
    layout: Any = record.fields or {}
    fields = {
        name: np.frombuffer(content, kind, count, at * count) for name, (kind, at, *_) in layout.items()
    }
    for start in range(0, count, CHUNK):
        yield from_fields({name: values[start : start + CHUNK] for name, values in fields.items()})


def _unpacked(packed: bytes, size: int) -> bytes:
    import lzf

    with suppress(ValueError):
        if len(content := lzf.decompress(packed, size) or b"") == size:
            return content
    if len(packed) == size:  # pypcd stores the bytes as they are where compression gains nothing
        return packed
    raise Refusal("its compressed data is damaged")
