"""A point cloud as its file holds it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Scan:
    points: np.ndarray  # (N, 3) float64, all finite, in the file's own coordinates and units
    colors: np.ndarray | None = None  # (N, 3) uint8
    name: str = "scan"  # what messages call it: the path, where there is one
    up: str | None = None  # the up axis, where the format states it
    units: str | None = None  # likewise; "m and ft" where position and height differ
    # What a person or an earlier search has settled. Each counts as its option would.
    given_up: str = "auto"
    given_units: str = "auto"
    mesh: bool = False  # the points were sampled from a mesh's surfaces
