"""A z-buffer for a pinhole camera."""

import math
from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.simulate.sensors.scalars import cross
from fewbox.simulate.shape import rotation

_NEAR = 1e-3


class Camera(NamedTuple):
    position: np.ndarray  # (3,)
    axes: np.ndarray  # (3, 3): the rows point right, down and forward
    columns: int
    rows: int
    focal: float  # in pixels


def aim(
    position: tuple[float, float, float],
    yaw: float,
    pitch: float,
    roll: float,
    view: float,
    pixels: float,
    aspect: float = 4 / 3,
) -> Camera:
    """At yaw 0 it looks along +y; positive `pitch` looks up. `view` is the angle across the picture."""
    right, forward, up = rotation(yaw, pitch, roll).T
    rows = max(round(math.sqrt(pixels / aspect)), 3)
    columns = round(rows * aspect)
    return Camera(
        np.array(position, float),
        np.array([right, -up, forward]),
        columns,
        rows,
        columns / 2 / math.tan(view / 2),
    )


@kernel(fastmath=True)
def rasterise(triangles: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Two (rows, columns) pictures: 1 / depth, or 0 where a ray meets nothing, and which triangle it meets.

    A ray meets the triangle abc where it lies on the inner side of the planes through the camera and each
    edge. Those three tests are linear in the pixel, as is 1 / depth, so nothing needs clipping.
    """
    rows, columns, focal = camera.rows, camera.columns, camera.focal
    inverse_depth = np.zeros((rows, columns), np.float32)
    hit = np.zeros((rows, columns), np.int32)
    middle_x, middle_y = (columns - 1) / 2, (rows - 1) / 2
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = camera.axes[0], camera.axes[1], camera.axes[2]
    # The rows give column * depth, row * depth and depth.
    to_column = focal * xx + middle_x * zx, focal * xy + middle_x * zy, focal * xz + middle_x * zz
    to_row = focal * yx + middle_y * zx, focal * yy + middle_y * zy, focal * yz + middle_y * zz
    projection = to_column, to_row, (zx, zy, zz)
    origin = camera.position[0], camera.position[1], camera.position[2]
    for index in range(len(triangles)):
        a = _project(triangles, index, 0, origin, projection)
        b = _project(triangles, index, 1, origin, projection)
        c = _project(triangles, index, 2, origin, projection)
        if max(a[2], b[2], c[2]) < _NEAR:
            continue
        first, last = 0, rows - 1
        if min(a[2], b[2], c[2]) > _NEAR:
            over_a, over_b, over_c = 1 / a[2], 1 / b[2], 1 / c[2]
            xs, ys = (
                (a[0] * over_a, b[0] * over_b, c[0] * over_c),
                (a[1] * over_a, b[1] * over_b, c[1] * over_c),
            )
            first, last = math.ceil(max(min(ys), 0.0)), math.floor(min(max(ys), rows - 1.0))
            if first > last or math.ceil(max(min(xs), 0.0)) > min(max(xs), columns - 1.0):
                continue
        bc, ca, ab = cross(b, c), cross(c, a), cross(a, b)
        volume = a[0] * bc[0] + a[1] * bc[1] + a[2] * bc[2]
        if abs(volume) < 1e-12:
            continue
        per_column, per_row = (bc[0] + ca[0] + ab[0]) / volume, (bc[1] + ca[1] + ab[1]) / volume
        at_corner = (bc[2] + ca[2] + ab[2]) / volume
        for row in range(first, last + 1):
            span = _narrow(
                _narrow(_narrow((0.0, columns - 1.0), bc, row, volume), ca, row, volume), ab, row, volume
            )
            if span[0] > span[1]:
                continue
            start = at_corner + per_row * row
            for column in range(math.ceil(span[0]), math.floor(span[1]) + 1):
                near = np.float32(start + per_column * column)
                if near > inverse_depth[row, column]:
                    inverse_depth[row, column], hit[row, column] = near, index
    return inverse_depth, hit


@kernel(fastmath=True, inline=True)
def _project(triangles: np.ndarray, index: int, corner: int, origin: tuple, projection: tuple) -> tuple:
    x, y = triangles[index, corner, 0] - origin[0], triangles[index, corner, 1] - origin[1]
    z = triangles[index, corner, 2] - origin[2]
    u, v, w = projection
    return u[0] * x + u[1] * y + u[2] * z, v[0] * x + v[1] * y + v[2] * z, w[0] * x + w[1] * y + w[2] * z


@kernel(fastmath=True)
def _narrow(span: tuple, edge: tuple, row: int, side: float) -> tuple:
    """The part of a row's span of columns that lies inside one edge. It errs outward, to leave no cracks."""
    slope, offset = edge[0] * side, (edge[1] * row + edge[2]) * side
    if slope > 0:
        return max(span[0], -offset / slope - 1e-6), span[1]
    if slope < 0:
        return span[0], min(span[1], -offset / slope + 1e-6)
    return span if offset >= 0 else (1.0, 0.0)
