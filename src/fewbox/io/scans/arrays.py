"""NumPy's own files. Pickled objects in them are never loaded."""

import io
import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import INTENSITY_NAMES, from_array
from fewbox.io.scans.limits import MAX_POINTS, check_count, check_whole
from fewbox.io.settings import FileSettings

_LONGEST_HEADER = 1 << 14  # bytes; numpy would allocate whatever length a damaged one states
_POINT_NAMES = ("points", "xyz", "pc", "point_cloud", "pointcloud", "coord", "coords", "vertices", "pos")
_COLOR_NAMES = ("colors", "colours", "color", "rgb")


def read(path: Path, settings: FileSettings) -> Scan:
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"PK"):
        return _read_archive(path)
    if start != np.lib.format.MAGIC_PREFIX:
        raise Refusal("not a file that numpy.save wrote")
    with path.open("rb") as file:
        _shape(file, path.stat().st_size)
    return from_array(np.load(path, mmap_mode="r"))


def _read_archive(path: Path) -> Scan:
    with np.load(path) as archive:
        shapes = {name: _member_shape(archive.zip, f"{name}.npy") for name in archive.files}
        names = {name.lower(): name for name in shapes}
        intensities = (archive[names[name]].ravel() for name in INTENSITY_NAMES if name in names)

        def intensity(count: int) -> np.ndarray | None:
            return next((one for one in intensities if len(one) == count and one.dtype.kind in "fiu"), None)

        if names.keys() >= set("xyz"):
            points = np.column_stack([archive[names[axis]].ravel() for axis in "xyz"])
            return from_array(points, None, intensity(len(points)))
        chosen = [names[name] for name in _POINT_NAMES if name in names][:1]
        chosen = chosen or [
            n for n, shape in shapes.items() if len(shapes) == 1 or (shape[1:] and shape[-1] >= 3)
        ]
        if len(chosen) != 1:
            raise Refusal(f'holds the arrays [{", ".join(shapes)}]; name the one with the points "points"')
        points = archive[chosen[0]]
        colors = (names[n] for n in _COLOR_NAMES if n in names and shapes[names[n]] == (len(points), 3))
        own_colors = next((archive[name] for name in colors if points.ndim == 2), None)
        return from_array(points, own_colors, intensity(math.prod(points.shape[:-1])))


def _member_shape(archive: zipfile.ZipFile, member: str) -> tuple[int, ...]:
    size = archive.getinfo(member).file_size
    with archive.open(member) as file:
        shape = _shape(file, size)
    if size > MAX_POINTS * 48:
        raise Refusal(f"its array {member} is too large to unpack")
    return shape


def _shape(file: IO[bytes], size: int) -> tuple[int, ...]:
    """From the array's header, which must account for the file's `size`. Nothing is unpacked for it."""
    start = io.BytesIO(file.read(_LONGEST_HEADER))
    first = np.lib.format.read_magic(start) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, kind = read_header(start)
    rows = math.prod(shape[:-1] or shape)
    stated, found = math.prod(shape) * kind.itemsize, size - start.tell()  # bytes
    check_count(rows)
    if kind.hasobject:  # a pickle, of any size
        return shape
    if found > stated:
        raise Refusal("holds more data than its header states, as when several arrays are saved to one file")
    check_whole(found * rows // stated if stated else rows, rows, "rows")
    return shape
