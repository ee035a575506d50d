"""The noise and dropout of a range sensor, applied to a perfect depth image."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.raster import Camera
from fewbox.simulate.sensors.scalars import random_bits
from fewbox.simulate.shape import FINISHES, GLASS

NO_SURFACE = -1  # the surface of a point that lies on none


class SensorModel(NamedTuple):
    """Lengths are in metres. The defaults are a perfect sensor."""

    nearest: float = 0.0
    farthest: float = 1e3  # returns fade toward it
    noise: float = 0.0  # along the ray, at any range
    far_noise: float = 0.0  # more of it, times depth squared
    ripple: float = 0.0  # error that neighbouring pixels share, times depth squared
    warp: float = 0.0  # error that bends whole walls, times depth squared
    disparity_step: float = 0.0  # 1 / depth is rounded to this
    blur: float = 0.0  # 0 to 1: how far a pixel moves toward its neighbours, which rounds corners
    baseline: float = 0.0  # to a projector, whose shadows have no depth
    grazing: float = 0.0  # returns fade where the cosine of incidence is below this
    vignette: float = 0.0  # and in the picture's corners
    edge_loss: float = 0.0  # the chance that a pixel at a jump in depth is lost
    flying: float = 0.0  # or that it lands between the two surfaces
    ghosts: float = 0.0  # the chance that glass returns a point from behind itself


def depth_camera(rng: Rng) -> tuple[SensorModel, float]:
    """A random depth camera, and the angle across its picture."""
    family = rng.weighted({"structured light": 5, "time of flight": 4, "stereo": 1})
    sensor = SensorModel(
        nearest=0.35,
        farthest=rng.uniform(6, 11),
        noise=rng.uniform(0.0004, 0.0018),
        far_noise=rng.uniform(0.0001, 0.001),
        ripple=rng.uniform(0.0002, 0.0013),
        warp=rng.uniform(0, 0.0025),
        blur=rng.random(),
        grazing=rng.uniform(0.05, 0.33),
        edge_loss=rng.uniform(0.05, 0.8),
        flying=rng.uniform(0, 0.06),
        ghosts=rng.choice([0.0, 0.05, 0.4]),
    )
    if family == "time of flight":
        sensor = sensor._replace(
            noise=rng.uniform(0.001, 0.004),
            ripple=sensor.ripple / 2,
            vignette=rng.uniform(0.2, 1.4),
            flying=rng.uniform(0.02, 0.3),
        )
        return sensor, math.radians(rng.uniform(64, 74))
    sensor = sensor._replace(
        disparity_step=rng.choice([0.0, 0.0029, 0.0029]), baseline=rng.choice([0.0, 0.05, 0.075])
    )
    if family == "stereo":
        sensor = sensor._replace(
            farthest=rng.uniform(4.5, 7), ripple=rng.uniform(0.0015, 0.004), disparity_step=0.0
        )
    return sensor, math.radians(rng.uniform(55, 63))


def darkness(rng: Rng, np_rng: np.random.Generator, is_object: np.ndarray) -> np.ndarray:
    """For each surface, how poorly it returns light: at 0.5 half its pixels are lost, at 1 nearly all."""
    count, rate = len(is_object), rng.choice([0.0, 0.06, 0.12, 0.22])
    drawn = count, GLASS + 1  # the finishes of indoor shapes
    parts = np.zeros((count, FINISHES))
    parts[:, : GLASS + 1] = (np_rng.random(drawn) < rate) * np_rng.uniform(0.2, 0.9, drawn)
    whole = (np_rng.random(count) < rate) * np_rng.uniform(0.2, 0.6, count)
    dark = np.maximum(parts * is_object[:, None], whole[:, None] * np.where(is_object, 1, 0.7)[:, None])
    dark[:, GLASS] = np_rng.uniform(0.5, 1.6, count)
    return dark.ravel()


def measure(
    inverse_depth: np.ndarray,
    surfaces: np.ndarray,
    camera: Camera,
    sensor: SensorModel,
    dark: np.ndarray,
    np_rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) points in the layout's frame and their surfaces, from pictures of 1 / depth and of surfaces."""
    shape = inverse_depth.shape
    bend = sensor.warp * _smooth(np_rng, shape, 4) + sensor.ripple * _smooth(np_rng, shape, 48)
    return _measure(
        inverse_depth,
        surfaces,
        camera,
        sensor,
        dark,
        bend,
        _smooth(np_rng, shape, 20),
        int(np_rng.integers(1 << 62)),
    )


def _smooth(np_rng: np.random.Generator, shape: tuple[int, ...], knots: int) -> np.ndarray:
    """A picture of noise of about unit spread that is linear between `knots` by `knots` values."""
    return (
        _blend(shape[0], knots)
        @ np_rng.standard_normal((knots, knots), np.float32)
        @ _blend(shape[1], knots).T
    )


@cache
def _blend(pixels: int, knots: int) -> np.ndarray:
    weights = 1 - np.abs(np.linspace(0, knots - 1, pixels)[:, None] - np.arange(knots))
    return 1.2 * np.maximum(weights, 0).astype(np.float32)


@kernel(fastmath=True)
def _measure(
    inverse_depth: np.ndarray,
    surfaces: np.ndarray,
    camera: Camera,
    sensor: SensorModel,
    dark: np.ndarray,
    bend: np.ndarray,
    patches: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = inverse_depth.shape
    points, seen = np.empty((rows * columns, 3), np.float32), np.empty(rows * columns, np.int32)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = camera.axes[0], camera.axes[1], camera.axes[2]
    origin_x, origin_y, origin_z = camera.position
    focal, count = camera.focal, 0
    corner = ((rows / 2) ** 2 + (columns / 2) ** 2) / focal**2
    for row in range(rows):
        lit = -np.inf  # the last column that the projector has reached, in its own picture
        for column in range(columns):
            near = np.float64(inverse_depth[row, column])
            if near <= 0:
                continue
            projected = column + focal * sensor.baseline * near
            shadowed, lit = projected < lit - 0.3, max(lit, projected)
            left, right = (
                inverse_depth[row, max(column - 1, 0)] - near,
                inverse_depth[row, min(column + 1, columns - 1)] - near,
            )
            up, down = (
                inverse_depth[max(row - 1, 0), column] - near,
                inverse_depth[min(row + 1, rows - 1), column] - near,
            )
            # On a plane 1 / depth is linear in the pixel, so the gentler difference is the surface's slope.
            slope_x, slope_y = _gentler(-left, right), _gentler(-up, down)
            jump = left + right if abs(left + right) > abs(up + down) else up + down
            shift_x, shift_y, jitter, draw = _uniforms(seed + 2 * (row * columns + column))
            first, second, third, fourth = _uniforms(seed + 2 * (row * columns + column) + 1)
            # A real sensor has more pixels than this, and a scan keeps some at random: no rows should show.
            x, y = (column + shift_x - columns / 2) / focal, (row + shift_y - rows / 2) / focal
            at_edge = abs(jump) > 0.035 * near
            near += slope_x * (shift_x - 0.5) + slope_y * (shift_y - 0.5)
            normal_x, normal_y = slope_x * focal, slope_y * focal
            normal_z = near - normal_x * x - normal_y * y
            cosine = near / math.sqrt((normal_x**2 + normal_y**2 + normal_z**2) * (1 + x * x + y * y))
            surface, depth = surfaces[row, column], 1 / near
            weakness = dark[surface] + max(1 - cosine / (sensor.grazing + 1e-9), 0.0) * 1.2
            weakness += sensor.vignette * ((x * x + y * y) / corner) ** 4 + (depth / sensor.farthest) ** 6
            if shadowed or near <= 0 or not sensor.nearest < depth < sensor.farthest:
                continue
            if surface % FINISHES == GLASS and draw < sensor.ghosts:
                near, surface = near / (1.45 + 0.1 * patches[row, column]), NO_SURFACE
            elif weakness > max(0.5 + 0.17 * patches[row, column] + 0.3 * (jitter - 0.5), 0.02):
                continue
            elif not at_edge:
                near += sensor.blur * (left + right + up + down) / 5
            elif draw < sensor.flying:
                near, surface = near + max(min(jump, 0.25 * near), -0.2 * near) * jitter, NO_SURFACE
            elif draw > 1 - sensor.edge_loss:
                continue
            normal = (first + second + third + fourth - 2) * math.sqrt(3)
            near += bend[row, column] + normal * (sensor.far_noise + sensor.noise * near * near)
            if sensor.disparity_step:
                near = round(near / sensor.disparity_step) * sensor.disparity_step
            depth = 1 / max(near, 0.5 / sensor.farthest)
            points[count, 0] = origin_x + (xx * x + yx * y + zx) * depth
            points[count, 1] = origin_y + (xy * x + yy * y + zy) * depth
            points[count, 2] = origin_z + (xz * x + yz * y + zz) * depth
            seen[count] = surface
            count += 1
    return points[:count], seen[:count]


@kernel(fastmath=True)
def _gentler(first: float, second: float) -> float:
    return max(min(first, second), 0.0) + min(max(first, second), 0.0)


@kernel
def _uniforms(counter: int) -> tuple[float, float, float, float]:
    """Four numbers in [0, 1)."""
    word = np.int64(random_bits(counter))
    return (
        (word & 65535) / 65536,
        (word >> 16 & 65535) / 65536,
        (word >> 32 & 65535) / 65536,
        (word >> 48 & 65535) / 65536,
    )
