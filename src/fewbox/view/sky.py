"""From which directions above each point can be seen: it shades a scan, and tells outside from inside."""

import numpy as np

from fewbox.view.cloud import DisplayCloud
from fewbox.view.render import Camera, direction, splat

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def open_sky(points: np.ndarray, spacing: np.ndarray, views: int = 20) -> np.ndarray:
    """(N, 3): the sum of the unit directions from which each point is in sight, divided by `views`."""
    sky = np.zeros((len(points), 3), np.float32)
    if not len(points):
        return sky
    side = int(np.clip(2 * np.sqrt(len(points)), 64, 800))
    bounds = np.quantile(points[:: len(points) // 2000 + 1], np.linspace(0.005, 0.995, 2), axis=0)
    corners = np.stack(np.meshgrid(*bounds.T), -1).reshape(-1, 3)
    for view in range(views):
        elevation = np.arcsin(0.15 + 0.8 * (view + 0.5) / views)
        camera = Camera.framing(corners, view * _GOLDEN_ANGLE, elevation, side, side, distance=50)
        pixels, depth = camera.project(points)
        pixel_size = depth / camera.focal
        radius = np.clip(spacing / pixel_size, 0.8, 5)
        depths = splat(pixels, depth, radius, side, side)[1]
        column, row = np.clip(np.nan_to_num(pixels), 0, side - 1).astype(np.intp).T
        # Neighbours on a slanted surface stand a little in front, and do not count as cover.
        sky[depth <= depths[row, column] + 2.5 * radius * pixel_size] -= camera.axes[2]
    return sky / views


def daylight(cloud: DisplayCloud) -> np.ndarray:
    """(N, 1) from 0 to 1: how bright each point is under a sky that is lighter on one side.

    Multiplied into the colours, it shows shape in a viewer that has neither normals nor lights.
    """
    sky = open_sky(cloud.points, cloud.spacing)
    light = np.linalg.norm(sky, axis=1) + sky @ direction(cloud.toward_viewer - 0.7, 0.7)
    brightest = np.quantile(light, 0.9) if len(light) else 0
    return 0.36 + 0.64 * np.clip(light / max(brightest, 1e-6), 0, 1)[:, None]
