"""Scans that are in memory already: arrays, tensors, Open3D clouds and ROS messages."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from fewbox.errors import ArgumentError
from fewbox.geometry.scan import Scan, as_array
from fewbox.io.reading import reading
from fewbox.io.scans import point_cloud2
from fewbox.io.scans.fields import from_array, from_records, joined_colors, usable_intensity


def in_memory(source: Any) -> tuple[Scan, np.ndarray | None]:
    """The finite points, and the (N,) mask that chose them. It is None where all are finite."""
    if isinstance(source, list | tuple) and source and _is_a_scan(source[0]):
        raise ArgumentError(
            f"scan: expected one scan, not a {type(source).__name__} of them; give them one at a time"
        )
    with reading("scan", "an array of points"):
        if hasattr(source, "point_step"):
            return _finite(point_cloud2.as_scan(source))
        if isinstance(source, Scan):
            return _finite(source)
        if hasattr(source, "has_colors") or hasattr(source, "point"):
            return _finite(_from_open3d(source))
        scan = from_array(array := as_array(source, "scan"))
        if len(scan.points) == array.size // (1 if array.dtype.names else array.shape[-1]):
            return scan, None
        rows = from_records(array.ravel()).points if array.dtype.names else array.reshape(-1, array.shape[-1])
        return scan, _finite_rows(rows)


def _is_a_scan(item: Any) -> bool:
    return isinstance(item, Scan | str | PathLike) or as_array(item, "scan").ndim > 1


def _from_open3d(cloud: Any) -> Scan:
    """By its attributes, so that Open3D need not be installed. `open3d.t` keeps tensors in `point`."""
    if not hasattr(cloud, "point"):
        return Scan(np.asarray(cloud.points), np.asarray(cloud.colors) if cloud.has_colors() else None)
    points, colors, intensity = (
        cloud.point[name].cpu().numpy() if name in cloud.point else None
        for name in ("positions", "colors", "intensity")
    )
    points = np.empty((0, 3)) if points is None else points
    return Scan(points, colors, None if intensity is None else intensity.ravel())


def _finite(scan: Scan) -> tuple[Scan, np.ndarray | None]:
    """A `Scan` that a caller made may hold any points, and colours on any scale."""
    kept = None if np.isfinite(scan.points.sum()) else _finite_rows(scan.points)
    scan = scan if kept is None else scan.subset(kept)
    if scan.colors is not None and scan.colors.dtype != np.uint8:
        scan = replace(scan, colors=joined_colors([scan.colors]))
    if scan.intensity is not None and (intensity := usable_intensity(scan.intensity)) is not scan.intensity:
        scan = replace(scan, intensity=intensity)
    return scan, kept


def _finite_rows(table: np.ndarray) -> np.ndarray:
    return np.isfinite(table[:, 0]) & np.isfinite(table[:, 1]) & np.isfinite(table[:, 2])
