"""Draws points as shaded discs, with no display and no OpenGL."""

from dataclasses import dataclass

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.view.cloud import DisplayCloud
from fewbox.view.style import BACKGROUND

_LARGEST_DISC = 14.0  # pixels of radius


@dataclass(frozen=True, eq=False)
class Camera:
    position: np.ndarray  # (3,)
    axes: np.ndarray  # (3, 3), rows are right, down and forward
    focal: float  # pixels
    middle: np.ndarray  # (2,) the pixel that lies straight ahead
    width: int
    height: int

    @staticmethod
    def framing(
        points: np.ndarray, azimuth: float, elevation: float, width: int, height: int, distance: float = 1.6
    ) -> "Camera":
        """Fits (N, 3) points into the picture, from `distance` times their diagonal away."""
        low, high = points.min(0), points.max(0)
        diagonal = max(float(np.linalg.norm(high - low)), 1e-3)
        axes = _axes(azimuth, elevation)
        position = (low + high) / 2 - axes[2] * diagonal * distance
        seen = (points - position) @ axes.T
        flat = seen[:, :2] / seen[:, 2:]
        size = np.array([width, height])
        focal = float((0.9 * size / np.maximum(np.ptp(flat, axis=0), 0.05 / distance)).min())
        middle = size / 2 - focal * (flat.min(0) + flat.max(0)) / 2
        return Camera(position, axes, focal, middle, width, height)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(..., 3) points to (..., 2) pixels and (...) depths. Behind the camera, pixels are NaN."""
        seen = (points - self.position) @ self.axes.T
        depth = np.where(seen[..., 2] > 0, seen[..., 2], np.nan)
        return seen[..., :2] / depth[..., None] * self.focal + self.middle, depth


def direction(azimuth: float, elevation: float) -> np.ndarray:
    return np.array(
        [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    )


def _axes(azimuth: float, elevation: float) -> np.ndarray:
    forward, right = -direction(azimuth, elevation), np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    return np.array([right, np.cross(forward, right), forward])


def aim(
    points: np.ndarray, azimuth: float, elevation: float, opening: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest place that sees all (N, 3) points, and the point to turn about, for a fixed lens.

    `opening` holds the tangents of half the lens's horizontal and vertical angles.
    """
    axes = _axes(azimuth, elevation)
    seen = points @ axes.T
    reach = seen[:, 2:] * opening
    before, after = (reach - seen[:, :2]).min(0), (reach + seen[:, :2]).min(0)
    middle = (after - before) / 2
    back = ((before + after) / 2 / opening).min() - 1e-3
    return np.array([*middle, back]) @ axes, np.array([*middle, np.median(seen[:, 2])]) @ axes


def render(cloud: DisplayCloud, camera: Camera) -> np.ndarray:
    """(height, width, 3) uint8."""
    pixels, depth = camera.project(cloud.points)
    radius = np.clip(cloud.spacing * camera.focal / depth, 0.8, _LARGEST_DISC)
    nearest, depths = splat(pixels, depth, radius, camera.width, camera.height)
    image = np.full((camera.height, camera.width, 3), BACKGROUND, np.uint8)
    drawn = nearest >= 0
    if drawn.any():
        reach = max(2, round(float(np.nanmedian(radius)) * 1.5))
        image[drawn] = cloud.colors[nearest[drawn]] * _shade(depths, camera.focal, reach)[drawn][:, None]
    return image


@kernel
def splat(
    pixels: np.ndarray, depth: np.ndarray, radius: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest point at each pixel (or -1) and its depth (or infinity)."""
    nearest = np.full((height, width), -1, np.int32)
    depths = np.full((height, width), np.inf)
    for point in range(len(pixels)):
        x, y, reach = pixels[point, 0], pixels[point, 1], radius[point]
        if not (-reach < x < width + reach and -reach < y < height + reach):
            continue
        for row in range(max(0, int(y - reach)), min(height, int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(width, int(x + reach) + 1)):
                covered = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 <= reach * reach
                if covered and depth[point] < depths[row, column]:
                    nearest[row, column], depths[row, column] = point, depth[point]
    return nearest, depths


@kernel
def _shade(depths: np.ndarray, focal: float, reach: int) -> np.ndarray:
    """Eye-dome lighting, which needs no normals: a pixel darkens as its neighbours stand in front of it."""
    height, width = depths.shape
    light = np.ones((height, width))
    for row in range(height):
        for column in range(width):
            depth, hidden = depths[row, column], 0.0
            if depth == np.inf:
                continue
            for step in (reach, 3 * reach):
                per_metre = focal / (depth * step)
                for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)):
                    other_row = min(max(row + down * step, 0), height - 1)
                    other_column = min(max(column + across * step, 0), width - 1)
                    hidden += min(max((depth - depths[other_row, other_column]) * per_metre, 0.0), 3.0)
            light[row, column] = 0.3 + 0.7 * np.exp(-hidden / 16)
    return light
