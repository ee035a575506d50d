"""E57, through pye57's bindings to libE57Format: every scan in the file, each moved by its pose."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.limits import CHUNK, check_count
from fewbox.io.settings import FileSettings

try:
    from pye57 import libe57
except ImportError:
    libe57 = None

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ", "cartesianInvalidState")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation", "sphericalInvalidState")
_COLORS = ("colorRed", "colorGreen", "colorBlue")


def read(path: Path, settings: FileSettings) -> Scan:
    if libe57 is None:
        raise Refusal('reading E57 needs an extra: pip install "fewbox[e57]"')
    # pye57's own reader holds a whole scan several times over, and takes a pose's numbers by position.
    try:
        file = libe57.ImageFile(str(path), "r")
        try:
            listed = file.root()["data3D"]
            scans = [listed[at] for at in range(len(listed))]
            check_count(sum(scan["points"].childCount() for scan in scans))
            scan = collect(chunk for scan in scans for chunk in _chunks(file, scan))
        finally:
            file.close()
    except libe57.E57Exception as error:
        raise Refusal(
            f"damaged, cut off or not an E57 file ({str(error).strip().splitlines()[0]})"
        ) from error
    return replace(scan, up="z", units="m")


def _chunks(file: Any, scan: Any) -> Iterator[Chunk]:
    points = scan["points"]
    if not points.childCount():
        return
    prototype = libe57.StructureNode(points.prototype())
    system = _CARTESIAN if prototype.isDefined(_CARTESIAN[0]) else _SPHERICAL
    fields = {name: np.empty(CHUNK) for name in (*system, *_COLORS, "intensity") if prototype.isDefined(name)}
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in fields.items():
        buffers.append(libe57.SourceDestBuffer(file, name, values, CHUNK, True, True))
    rotation, translation = _pose(scan)
    reader = points.reader(buffers)
    try:
        while count := reader.read():
            rows = np.flatnonzero(fields[system[3]][:count] == 0) if system[3] in fields else slice(count)
            a, b, c = (fields[name][rows] for name in system[:3])
            if system is _SPHERICAL:
                a, b, c = a * np.cos(c) * np.cos(b), a * np.cos(c) * np.sin(b), a * np.sin(c)
            colors = [fields[name][rows] for name in _COLORS if name in fields]
            yield Chunk(
                np.column_stack([a, b, c]) @ rotation.T + translation,
                np.column_stack(colors) if colors[2:] else None,
                fields["intensity"][rows] if "intensity" in fields else None,
            )
    finally:
        reader.close()


def _pose(scan: Any) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial.transform import Rotation

    def values(part: str, names: str) -> list[float]:
        stated = scan.isDefined("pose") and scan["pose"].isDefined(part)
        return [scan["pose"][part][name].value() if stated else 0.0 for name in names]

    quaternion = values("rotation", "xyzw")
    rotation = Rotation.from_quat(quaternion).as_matrix() if any(quaternion) else np.eye(3)
    return rotation, np.array(values("translation", "xyz"))
