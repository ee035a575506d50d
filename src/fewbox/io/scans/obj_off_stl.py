"""OBJ, OFF and STL, through trimesh. It skips malformed data silently, so files are checked first."""

import io
import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import NO_FACES, Mesh
from fewbox.io.scans.limits import check_whole
from fewbox.io.scans.rows import MORE_DATA, plain_numbers

_STL_HEADER, _STL_FACE = 84, 50  # bytes

logging.getLogger("trimesh").addHandler(logging.NullHandler())


def load(path: Path) -> list[Mesh]:
    kind = path.suffix.lower()[1:]
    content = io.BytesIO({"obj": _obj, "off": _off, "stl": _stl}[kind](path.read_bytes()))
    scene: Any = trimesh.load(content, kind, force="scene", process=False, skip_materials=True)
    parts = []
    for part in scene.geometry.values():
        colored = part.visual.kind == "vertex" and len(part.visual.vertex_colors) == len(part.vertices)
        colors = np.asarray(part.visual.vertex_colors)[:, :3] if colored else None
        faces = np.asarray(getattr(part, "faces", NO_FACES), int).reshape(-1, 3)
        parts.append((np.asarray(part.vertices), colors, faces))
    return parts


def _lines(content: bytes) -> list[bytes]:
    """Those that hold more than a comment, with one space between their words."""
    text = trimesh.util.decode_text(content).removeprefix("\ufeff").encode()
    text = re.sub(rb"\\\r?\n|#[^\r\n]*", b" ", plain_numbers(text))  # a backslash continues a line
    return [b" ".join(words) for words in map(bytes.split, text.splitlines()) if words]


def _obj(content: bytes) -> bytes:
    """The vertices and the faces alone."""
    ended = content.endswith((b"\n", b"\r"))
    vertices, faces, lines = [], [], _lines(content)
    for number, line in enumerate(lines, 1):
        # Older Blenders write a loose edge as a face of two vertices.
        is_edge = line.startswith(b"f ") and line.count(b" ") == 2
        if line[:2] not in (b"v ", b"f ", b"v", b"f") or (is_edge and (number < len(lines) or ended)):
            continue
        if line.count(b" ") < 3:
            raise Refusal(f'cut off or damaged: the line "{line.decode()}" has fewer than three values')
        if line.startswith(b"v"):
            vertices.append(line)
        elif b"-" in line:  # counted back from the latest vertex, where trimesh counts from the file's last
            corners = (int(word.partition(b"/")[0]) for word in line.split()[1:])
            numbers = [at if at > 0 else max(0, len(vertices) + 1 + at) for at in corners]
            faces.append(b"f" + b" %d" * len(numbers) % tuple(numbers))
        else:
            faces.append(line)
    listed = re.sub(rb"/\S*", b"", b"\n".join(faces))
    if re.search(rb" 0\b", listed):
        raise Refusal("damaged: a face names a vertex that is not there")
    return b"\n".join([*vertices, listed, b""])


def _off(content: bytes) -> bytes:
    text = b"\n".join(_lines(content))
    if not (counts := re.match(rb"[A-Z]*OFF\s*(\d+) (\d+).*", text)):
        raise Refusal('not an OFF file: it does not start with "OFF" and its counts')
    rows, vertices, faces = text.count(b"\n", counts.end()), int(counts[1]), int(counts[2])
    check_whole(rows, vertices)
    last = text.rpartition(b"\n")[2].split()
    check_whole(rows - vertices - (rows > vertices and len(last) <= float(last[0])), faces, "faces")
    if rows > vertices + faces:
        raise Refusal(MORE_DATA)
    return text


def _stl(content: bytes) -> bytes:
    """A binary file may start with "solid" too, but no text has the high byte of its count at 0 to 8."""
    if (
        len(content) < _STL_HEADER
        or content[_STL_HEADER - 1] > 8
        or content[:2] in (b"\xff\xfe", b"\xfe\xff")
    ):
        lines = _lines(content)
        if not lines or not lines[-1].lower().startswith(b"endsolid"):
            raise Refusal('cut off or not an STL file: it does not end with "endsolid"')
        return b"\n".join(lines)
    stated = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
    check_whole((len(content) - _STL_HEADER) // _STL_FACE, stated, "faces")
    end = _STL_HEADER + stated * _STL_FACE
    if content[end:].strip(b"\0 \r\n"):
        raise Refusal(MORE_DATA)
    return content[:end]
