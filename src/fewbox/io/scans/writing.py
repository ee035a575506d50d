"""Writing points as PLY, PCD or headerless BIN."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.reading import reading
from fewbox.io.scans.limits import CHUNK

# A float32 holds coordinates up to this size to half a millimetre, if they are metres.
LARGEST_FLOAT32 = 8192
SCAN_SUFFIXES = (".ply", ".pcd", ".bin")
BIN_COLUMNS = 4  # x, y, z and intensity, 0 where there is none
_OFFSET_COMMENT = "# fewbox: offset"


def write_scan(path: str | Path, scan: Scan) -> None:
    """Writes the format that the suffix names."""
    writers: dict[str, Callable[..., None]]
    writers = dict(zip(SCAN_SUFFIXES, (write_ply, write_pcd, _write_bin), strict=True))
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise FewboxError(f"{path}: fewbox writes scans as {', '.join(writers)}")
    writers[suffix](path, scan.points, scan.colors, notes=unit_notes(scan), intensity=scan.intensity)


def unit_notes(scan: Scan) -> list[str]:
    """Metres, centimetres and millimetres show in a scan's size. A header's comment keeps any other unit."""
    units = scan.units if scan.given_units == "auto" else scan.given_units
    return [] if units in (None, "m", "cm", "mm") else [f"fewbox: units {units}"]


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
    kind, stored = ("double", "<f8") if _needs_float64(points) else ("float", "<f4")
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
    _write_rows(path, [*header, "end_header"], parts)


def write_pcd(
    path: str | Path,
    points: np.ndarray,
    colors: np.ndarray | None,
    notes: Sequence[str] = (),
    near_origin: bool = False,
    intensity: np.ndarray | None = None,
) -> None:
    """Float32, which is all that most viewers read, unless the scan lies too far off for that.

    It is then written as float64 or, with `near_origin`, moved by an offset that the header keeps.
    """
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
    comments += [f"# {note}" for note in notes]
    header = [*comments, "VERSION 0.7", *map(" ".join, table), f"WIDTH {len(points)}", "HEIGHT 1"]
    _write_rows(path, [*header, "VIEWPOINT 0 0 0 1 0 0 0", f"POINTS {len(points)}", "DATA binary"], parts)


def far_offset(points: np.ndarray) -> np.ndarray:
    """(3,) whole numbers in the middle of a scan that float32 would spoil where it lies; else zeros."""
    if not _needs_float64(points):
        return np.zeros(3)
    low, middle, high = np.percentile(points[:: len(points) // 10_000 + 1], (5, 50, 95), axis=0)
    # A scan in millimetres has large numbers too, but a spread to match.
    is_far = np.abs(middle).max() > max(LARGEST_FLOAT32, 10 * (high - low).max())
    return middle.round() if is_far else np.zeros(3)


def written_offset(path: Path) -> np.ndarray:
    """(3,) what `write_pcd` took from the file's points; zeros for any other file."""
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


def _write_bin(
    path: str | Path,
    points: np.ndarray,
    colors: np.ndarray | None,
    notes: Sequence[str],
    intensity: np.ndarray | None,
) -> None:
    if far_offset(points).any():
        raise FewboxError(f"{path}: the scan lies too far from the origin for the float32 of a .bin file")
    intensity = np.zeros(len(points), np.uint8) if intensity is None else intensity
    _write_rows(path, [], [(points, "<f4"), (intensity[:, None], "<f4")])


def _needs_float64(points: np.ndarray) -> bool:
    return points.dtype != np.float32 and max(points.max(initial=0), -points.min(initial=0)) > LARGEST_FLOAT32


def _write_rows(path: str | Path, header: list[str], parts: list[tuple[np.ndarray, str]]) -> None:
    """`parts` are (N, k) arrays, each with the type that it is stored as, and lie side by side."""
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in header).encode())
        for start in range(0, len(parts[0][0]), CHUNK):
            chunks = [values[start : start + CHUNK].astype(stored, order="C") for values, stored in parts]
            file.write(np.hstack([chunk.view(np.uint8) for chunk in chunks]).tobytes())
