"""The surface of one object."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewbox.geometry.boxes import yaw_rotation

# Each triangle has one of a few finishes, so that a scene can make some parts of an object dark or shiny.
# The finishes below GLASS are plain. GLASS mostly lets a ray through, and FOLIAGE stops it at random.
GLASS = 7
FOLIAGE = 8
FINISHES = 9


class Top(NamedTuple):
    """A level rectangle on which other things can stand."""

    x: float
    y: float
    z: float
    width: float
    depth: float


@dataclass(frozen=True, eq=False)
class Shape:
    """It stands on z = 0, centred on the z axis. Its width runs along x and its front faces -y."""

    triangles: np.ndarray  # (T, 3, 3) float32 metres
    finishes: np.ndarray  # (T,) uint8
    size: tuple[float, float, float]
    area: float
    top: Top | None

    @staticmethod
    def of(triangles: np.ndarray, finishes: np.ndarray) -> "Shape":
        """From triangles that lie anywhere."""
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2
        areas = np.sqrt(np.einsum("ij,ij->i", normals, normals))
        real = areas > 1e-12
        corners = np.ascontiguousarray(triangles[real].reshape(-1, 3).T)
        low, high = corners.min(1), corners.max(1)
        centered = (triangles[real] - [*(low + high)[:2] / 2, low[2]]).astype(np.float32)
        width, depth, height = np.maximum(high - low, 1e-3).tolist()
        level_areas = np.where(np.abs(normals[:, 2]) > 0.95 * areas, areas, 0)[real]
        top = _highest_top(centered, level_areas, width * depth, height)
        return Shape(centered, finishes[real], (width, depth, height), float(areas.sum()), top)


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """(3, 3): about y by `roll`, then about x by `pitch` (the top goes toward -y), then about z by `yaw`."""
    about_z, about_x, about_y = yaw_rotation(np.array([yaw, pitch, roll]))
    return about_z @ about_x[[2, 0, 1]][:, [2, 0, 1]] @ about_y[[1, 2, 0]][:, [1, 2, 0]]


def _highest_top(
    triangles: np.ndarray, level_areas: np.ndarray, footprint: float, height: float
) -> Top | None:
    layers = np.round(triangles[:, 0, 2] * (16 / height)).astype(np.int64)
    wide = np.flatnonzero(np.bincount(layers, level_areas) > 0.33 * footprint)
    if not len(wide) or wide[-1] == 0:
        return None
    chosen = (layers == wide[-1]) & (level_areas > 0)
    corners = triangles[chosen].reshape(-1, 3)
    (left, front, _), (right, back, z) = corners.min(0).tolist(), corners.max(0).tolist()
    return Top((left + right) / 2, (front + back) / 2, z, right - left, back - front)
