"""Scan files. Each format's module, and its library, is imported when such a file is first read."""

from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.arguments import checked
from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans import ply
from fewbox.io.scans.memory import in_memory
from fewbox.io.scans.writing import write_ply, write_scan
from fewbox.io.settings import FileSettings

__all__ = ["READERS", "as_scan", "is_mesh", "read_scan", "read_scan_with", "write_ply", "write_scan"]

# Suffix: the module of this package whose `read` takes it.
READERS = {".ply": "ply", ".pcd": "pcd", ".las": "las", ".laz": "las", ".e57": "e57"}
READERS |= dict.fromkeys([".obj", ".glb", ".gltf", ".stl", ".off"], "mesh")
READERS |= dict.fromkeys([".xyz", ".xyzn", ".xyzrgb", ".pts", ".asc", ".csv", ".tsv", ".txt"], "text")
READERS |= {".npy": "arrays", ".npz": "arrays", ".bin": "headerless", ".png": "depth"}


@checked
def read_scan(
    path: str | PathLike[str],
    *,
    columns: int | None = None,
    intrinsics: Any = None,
    depth_scale: float | None = None,
    vertices: bool = False,
) -> Scan:
    """The finite points of a scan file, in its own coordinates.

    A headerless .bin needs `columns`. A depth image needs `intrinsics`, as (fx, fy, cx, cy) or a camera
    matrix, and `depth_scale` unless it holds millimetres. A fewbox.toml in the folder may state them instead.
    A mesh gives points all over its surfaces, or with `vertices` its vertices in the file's order.
    """
    return read_scan_with(Path(path), FileSettings(columns, intrinsics, depth_scale), vertices)


def read_scan_with(path: Path, settings: FileSettings, vertices: bool = False) -> Scan:
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"):
        if suffix in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").is_file():
            raise Refusal("is a bag of many scans; `read_frames` gives them one at a time")
        if path.is_dir():
            raise Refusal("is a folder, not a scan")
        if not path.stat().st_size:
            raise Refusal("the file is empty")
        if suffix not in READERS:
            raise Refusal(f"not a kind of scan that fewbox reads: {' '.join(READERS)}")
        kind = "mesh" if is_mesh(path) else READERS[suffix]
        read = import_module(f"{__name__}.{kind}").read
        settings = settings.for_file(path)
        if kind in ("headerless", "depth"):
            scan = read(path, settings)
        else:
            scan = read(path, vertices) if kind == "mesh" else read(path)
        if not len(scan.points):
            raise Refusal("holds no points")
        return replace(
            scan, name=str(path), given_up=settings.up or "auto", given_units=settings.units or "auto"
        )


def is_mesh(path: str | PathLike[str]) -> bool:
    """Whether the file is of a kind that holds surfaces. `Scan.mesh` says whether it really did."""
    suffix = Path(path).suffix.lower()
    with reading(Path(path), f"a {suffix} file"):
        return ply.has_faces(Path(path)) if suffix == ".ply" else READERS.get(suffix) == "mesh"


def as_scan(source: Any) -> Scan:
    """A `Scan` of the finite points of a path, or of anything that `in_memory` takes."""
    return as_scan_and_mask(source)[0]


def as_scan_and_mask(source: Any) -> tuple[Scan, np.ndarray | None]:
    """Also which of the points in memory were finite, as an (N,) mask. None where all were."""
    return (read_scan(source), None) if isinstance(source, str | PathLike) else in_memory(source)
