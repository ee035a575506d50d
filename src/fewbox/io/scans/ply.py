"""PLY. trimesh takes longer to import than detecting does, and does not hold a file to its header."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.scans.fields import NO_FACES, Chunk, Mesh, collect, from_fields, from_records, triangles
from fewbox.io.scans.ply_body import Body
from fewbox.io.scans.ply_header import Header, read_header
from fewbox.io.scans.rows import LONGEST_HEADER, binary_records, check_ended, text_records


def read(path: Path) -> Scan:
    """The vertices."""
    with path.open("rb") as file:
        header = read_header(file)
        scan = collect(_streamed(file, header) if _has_even_rows(file, header) else [_whole(file, header)[0]])
    return replace(scan, up=header.notes.get("up"), units=header.notes.get("units"))


def load(path: Path) -> Mesh:
    with path.open("rb") as file:
        vertices, faces = _whole(file, read_header(file))
    return vertices.points, vertices.colors, faces


def has_faces(path: Path) -> bool:
    with path.open("rb") as file:
        return any(element.name == "face" for element in read_header(file).elements)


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


def _whole(file: BinaryIO, header: Header) -> tuple[Chunk, np.ndarray]:
    body, faces = Body(file, header.text), NO_FACES
    vertices = Chunk(np.empty((0, 3)))
    for element in header.elements:
        places = body.take(element)
        if element.name == "vertex":
            single = (one for one in element.properties if one.length is None)
            vertices = from_fields({one.name: body.view(one.kind)[places[one]] for one in single})
        elif element.name == "face" and element.has_lists:
            lists = [one for one in element.properties if one.length is not None]
            corners = next((one for one in lists if one.name.startswith("vertex_ind")), lists[0])
            faces = triangles(*body.lists(corners, places[corners])).astype(int)
    body.check_ended()
    return vertices, faces
