"""A point cloud as its file holds it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewbox.errors import ArgumentError


@dataclass(frozen=True, eq=False)
class Scan:
    """A point cloud in its own coordinates and units. `fewbox.read_scan` makes one from a file.

    Args:
        points: (N, 3) finite coordinates, as an array, tensor or list. Further columns are dropped.
        colors: (N, 3) uint8 red, green and blue.
        intensity: (N,) on the sensor's own scale.
        name: What messages call the scan: its path, where there is one.
        up: The up axis, where the file format states it.
        units: The unit, where the format states it; "m and ft" where position and height differ.
        given_up: An axis, or a direction as "x,y,z", that is already known. It counts as `up=` would.
        given_units: A unit that is already known. It counts as `units=` would.
        mesh: Whether the points were sampled from a mesh's surfaces.
        time: Seconds, for a frame of a stream.
        pose: (4, 4) from the scan's coordinates to a fixed frame in the same unit.

    Example:
        >>> Scan(np.zeros((100, 4)), intensity=np.ones(100)).points.shape
        (100, 3)
    """

    points: np.ndarray
    colors: np.ndarray | None = None
    intensity: np.ndarray | None = None
    name: str = "scan"
    up: str | None = None
    units: str | None = None
    given_up: str = "auto"
    given_units: str = "auto"
    mesh: bool = False
    time: float | None = None
    pose: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", as_points(self.points))
        if self.colors is not None:
            object.__setattr__(self, "colors", as_array(self.colors, "colors"))
            if self.colors.shape != self.points.shape:
                raise ArgumentError(f"colors: expected shape {self.points.shape}, not {self.colors.shape}")
        if self.intensity is not None:
            object.__setattr__(self, "intensity", as_array(self.intensity, "intensity"))
            if (shape := self.intensity.shape) != (len(self.points),):
                raise ArgumentError(f"intensity: expected shape ({len(self.points)},), not {shape}")
        if self.time is not None:
            if (time := as_array(self.time, "time")).ndim or not np.isfinite(time):
                raise ArgumentError(f"time: expected a number of seconds, not {self.time!r:.60}")
            object.__setattr__(self, "time", float(time))
        if self.pose is not None:
            object.__setattr__(self, "pose", as_pose(self.pose))

    def subset(self, kept: np.ndarray) -> "Scan":
        """The points that a mask or indices choose, each with its colour and intensity."""
        rows = np.flatnonzero(kept) if kept.dtype == bool else kept  # `take` is several times as fast
        colors, intensity = (
            None if one is None else one.take(rows, 0) for one in (self.colors, self.intensity)
        )
        return replace(self, points=self.points.take(rows, 0), colors=colors, intensity=intensity)


def as_points(source: Any) -> np.ndarray:
    """(N, 3) floats from a `Scan`, an Open3D cloud, or an (N, 3+) array, tensor or list, with no copy."""
    points = as_array(getattr(source, "points", source), "points")
    if points.dtype.kind not in "fiu" or points.ndim != 2 or points.shape[1] < 3:
        raise ArgumentError(
            f"points: expected numbers of shape (N, 3) or wider, not {points.dtype} of shape {points.shape}"
        )
    points = points if points.shape[1] == 3 else points[:, :3]
    return points if points.dtype.kind == "f" else points.astype(np.float64)


def as_pose(source: Any) -> np.ndarray:
    """(4, 4) float64 from that or its first three rows."""
    pose = as_array(source, "pose").astype(np.float64)
    if pose.shape in ((3, 4), (4, 4)) and np.isfinite(pose).all():
        turn, whole = pose[:3, :3], np.vstack([pose[:3], [0, 0, 0, 1]])
        rigid = np.allclose(turn @ turn.T, np.eye(3), atol=0.01) and np.linalg.det(turn) > 0
        if rigid and np.allclose(pose, whole[: len(pose)], atol=1e-6):
            return whole
    raise ArgumentError("pose: expected a 4 x 4 matrix of a rotation and, in its last column, a translation")


def as_array(source: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
    except (ValueError, TypeError, RuntimeError) as error:  # such as rows of several lengths
        raise ArgumentError(f"{name}: not an array of numbers ({str(error).splitlines()[0]})") from error
    if array.dtype.kind in "OSU":
        raise ArgumentError(f"{name}: expected an array of numbers, not {type(source).__name__}")
    return array
