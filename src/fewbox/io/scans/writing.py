"""Writing points as PLY, PCD or headerless BIN."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from fewbox.atomic import atomic_write
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.scans.limits import CHUNK

# A float32 holds coordinates up to this size to half a millimetre, if they are metres.
LARGEST_FLOAT32 = 8192
SCAN_SUFFIXES = (".ply", ".pcd", ".bin")
BIN_COLUMNS = 4  # x, y, z and an intensity of 0


def write_scan(path: str | Path, scan: Scan) -> None:
    """Writes the format that the suffix names."""
    writers: dict[str, Callable[..., None]]
    writers = dict(zip(SCAN_SUFFIXES, (write_ply, _write_pcd, _write_bin), strict=True))
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise FewboxError(f"{path}: fewbox writes scans as {', '.join(writers)}")
    # Metres, centimetres and millimetres show in a scan's size. The header's comment keeps any other unit.
    units = scan.units if scan.given_units == "auto" else scan.given_units
    notes = [] if units in (None, "m", "cm", "mm") else [f"fewbox: units {units}"]
    writers[suffix](path, scan.points, scan.colors, notes=notes)


def write_ply(
    path: str | Path,
    points: np.ndarray,
    colors: np.ndarray | None = None,
    z_up: bool = False,
    notes: Sequence[str] = (),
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
    _write_rows(path, [*header, "end_header"], parts)


def _write_pcd(path: str | Path, points: np.ndarray, colors: np.ndarray | None, notes: Sequence[str]) -> None:
    size = 8 if _needs_float64(points) else 4
    fields, parts = [(axis, str(size), "F", "1") for axis in "xyz"], [(points, f"<f{size}")]
    if colors is not None:
        fields.append(("rgb", "4", "F", "1"))  # by PCL's custom, the bytes b, g, r, 0 of a float
        parts += [(colors[:, ::-1], "u1"), (np.zeros((len(points), 1), np.uint8), "u1")]
    table = zip(("FIELDS", "SIZE", "TYPE", "COUNT"), *fields, strict=True)
    header = ["VERSION 0.7", *map(" ".join, table), f"WIDTH {len(points)}", "HEIGHT 1"]
    header = [*(f"# {note}" for note in notes), *header]
    _write_rows(path, [*header, "VIEWPOINT 0 0 0 1 0 0 0", f"POINTS {len(points)}", "DATA binary"], parts)


def _write_bin(path: str | Path, points: np.ndarray, colors: np.ndarray | None, notes: Sequence[str]) -> None:
    if _needs_float64(points) and np.ptp(points, axis=0).max() < np.abs(points).max() / 100:
        raise FewboxError(f"{path}: the scan lies too far from the origin for the float32 of a .bin file")
    _write_rows(path, [], [(points, "<f4"), (np.zeros((len(points), BIN_COLUMNS - 3), np.uint8), "<f4")])


def _needs_float64(points: np.ndarray) -> bool:
    return points.dtype != np.float32 and max(points.max(initial=0), -points.min(initial=0)) > LARGEST_FLOAT32


def _write_rows(path: str | Path, header: list[str], parts: list[tuple[np.ndarray, str]]) -> None:
    """`parts` are (N, k) arrays, each with the type that it is stored as, and lie side by side."""
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in header).encode())
        for start in range(0, len(parts[0][0]), CHUNK):
            chunks = [values[start : start + CHUNK].astype(stored, order="C") for values, stored in parts]
            file.write(np.hstack([chunk.view(np.uint8) for chunk in chunks]).tobytes())
