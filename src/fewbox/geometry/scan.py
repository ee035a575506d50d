"""A point cloud as its file holds it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewbox.errors import ArgumentError


@dataclass(frozen=True, eq=False)
class Scan:
    points: np.ndarray  # (N, 3) float64, all finite, in the file's own coordinates and units
    colors: np.ndarray | None = None  # (N, 3) uint8
    intensity: np.ndarray | None = None  # (N,) on the sensor's own scale
    name: str = "scan"  # what messages call it: the path, where there is one
    up: str | None = None  # the up axis, where the format states it
    units: str | None = None  # likewise; "m and ft" where position and height differ
    # What a person or an earlier search has settled. Each counts as its option would.
    given_up: str = "auto"
    given_units: str = "auto"
    mesh: bool = False  # the points were sampled from a mesh's surfaces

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

    def subset(self, kept: np.ndarray | slice) -> "Scan":
        """The points that a mask, indices or a slice choose, each with its colour and intensity."""
        colors, intensity = (None if one is None else one[kept] for one in (self.colors, self.intensity))
        return replace(self, points=self.points[kept], colors=colors, intensity=intensity)


def as_points(source: Any) -> np.ndarray:
    """(N, 3) floats from a `Scan`, or from an (N, 3+) array, tensor or list. An array is not copied."""
    points = source.points if isinstance(source, Scan) else as_array(source, "points")
    if points.dtype.kind not in "fiu" or points.ndim != 2 or points.shape[1] < 3:
        raise ArgumentError(
            f"points: expected numbers of shape (N, 3) or wider, not {points.dtype} of shape {points.shape}"
        )
    points = points if points.shape[1] == 3 else points[:, :3]
    return points if points.dtype.kind == "f" else points.astype(np.float64)


def as_array(source: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
    except (ValueError, TypeError, RuntimeError) as error:  # such as rows of several lengths
        raise ArgumentError(f"{name}: not an array of numbers ({str(error).splitlines()[0]})") from error
    if array.dtype.kind in "OSU":
        raise ArgumentError(f"{name}: expected an array of numbers, not {type(source).__name__}")
    return array
