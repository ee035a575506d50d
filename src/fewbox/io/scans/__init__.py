"""Reading and writing a scan file of any format. `formats.py` lists them."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.arguments import checked
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans import mesh, ply
from fewbox.io.scans.formats import BAG_SUFFIXES, SCAN_FORMATS, WRITABLE_SUFFIXES
from fewbox.io.scans.memory import in_memory
from fewbox.io.scans.ply import write_ply
from fewbox.io.settings import FileSettings

__all__ = ["as_scan", "is_mesh", "read_scan", "read_scan_with", "write_ply", "write_scan"]


@checked
def read_scan(
    path: str | PathLike[str],
    *,
    columns: int | None = None,
    intrinsics: Any = None,
    depth_scale: float | None = None,
    vertices: bool = False,
) -> Scan:
    """Read a point cloud or a mesh.

    A `fewbox.toml` in the file's folder may state `columns`, `intrinsics` and `depth_scale` instead.

    Args:
        path: A file in any supported format, such as PLY, PCD, LAS or text.
        columns: For a headerless `.bin`, the number of float32 values for each point.
        intrinsics: For a depth image, `(fx, fy, cx, cy)` in pixels, a camera matrix, or a text file of one.
        depth_scale: For a depth image, the value of one metre. The default is 1000.
        vertices: For a mesh, return its vertices in the file's order, and not samples of its surfaces.

    Returns:
        The finite points as float64, in the file's own coordinates, with any colours and intensity.

    Raises:
        FewboxError: If the file is missing, damaged or ambiguous.

    Example:
        ```python
        scan = fewbox.read_scan("room.ply")
        print(scan.points.shape)
        ```
    """
    return read_scan_with(Path(path), FileSettings(columns, intrinsics, depth_scale), vertices)


def read_scan_with(path: Path, settings: FileSettings, vertices: bool = False) -> Scan:
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"):
        if suffix in BAG_SUFFIXES or (path / "metadata.yaml").is_file():
            raise Refusal("is a bag of many scans; `read_frames` gives them one at a time")
        if path.is_dir():
            raise Refusal("is a folder, not a scan")
        if not path.stat().st_size:
            raise Refusal("the file is empty")
        if suffix not in SCAN_FORMATS:
            raise Refusal(f"not a kind of scan that fewbox reads: {' '.join(SCAN_FORMATS)}")
        format, settings = SCAN_FORMATS[suffix], settings.for_file(path)
        scan = mesh.read(path, vertices) if is_mesh(path) else format.module.read(path, settings)
        if not len(scan.points):
            raise Refusal("holds no points")
        return replace(
            scan, name=str(path), given_up=settings.up or "auto", given_units=settings.units or "auto"
        )


def write_scan(path: str | Path, scan: Scan) -> None:
    """Writes the format that the suffix names."""
    if (suffix := Path(path).suffix.lower()) not in WRITABLE_SUFFIXES:
        raise FewboxError(f"{path}: fewbox writes scans as {', '.join(WRITABLE_SUFFIXES)}")
    SCAN_FORMATS[suffix].module.write(Path(path), scan)


def is_mesh(path: str | PathLike[str]) -> bool:
    """Whether the file is of a kind that holds surfaces. `Scan.mesh` says whether it really did."""
    suffix = Path(path).suffix.lower()
    with reading(Path(path), f"a {suffix} file"):
        return (
            ply.has_faces(Path(path))
            if suffix == ".ply"
            else suffix in SCAN_FORMATS and SCAN_FORMATS[suffix].mesh
        )


def as_scan(source: Any) -> Scan:
    """A `Scan` of the finite points of a path, or of anything that `in_memory` takes."""
    return as_scan_and_mask(source)[0]


def as_scan_and_mask(source: Any) -> tuple[Scan, np.ndarray | None]:
    """Also which of the points in memory were finite, as an (N,) mask. None where all were."""
    return (read_scan(source), None) if isinstance(source, str | PathLike) else in_memory(source)
