"""The ground: a slope, smooth noise, and a cross-section that runs along x."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.simulate.rng import Rng

_CELLS, _CELL = 128, 1.4  # the noise repeats after this many cells of this many metres
_HALF_WIDTH, _STEP = 100.0, 0.05  # of the cross-section, in metres: fine enough for a kerb's face
_LONGEST_STEP = 3.0  # a ray cannot step over a bank


class Knot(NamedTuple):
    """The cross-section at one y. It is linear between knots. All in metres."""

    y: float
    level: float = 0.0
    bumps: float = 0.0  # their typical height
    grass: float = 0.0  # the typical height at which it stops a ray


class Terrain(NamedTuple):
    slope_x: float
    slope_y: float
    bend: float  # the cross-section moves toward +y by this times x squared
    noise: np.ndarray  # (cells, cells, 2) float32: long undulations in metres, and bumps of unit spread
    section: np.ndarray  # (steps, 3) float32: level, bumps and grass
    highest: float  # nothing is more than this above the slope


def make_terrain(
    rng: Rng, knots: Sequence[Knot], slope: float, undulation: float, bend: float = 0.0
) -> Terrain:
    """`slope` is the rise per metre, in a random direction; `undulation` is in metres."""
    np_rng, uphill = rng.arrays(), rng.heading()
    table = np.array(sorted(knots))
    across = np.arange(-_HALF_WIDTH, _HALF_WIDTH, _STEP)
    section = np.column_stack([np.interp(across, table[:, 0], column) for column in table.T[1:]])
    long = undulation * (_smooth(np_rng, 8) + 0.2 * _smooth(np_rng, 24))
    bumps = np.clip(0.8 * _smooth(np_rng, 40) + 0.5 * np_rng.standard_normal((_CELLS, _CELLS)), -2, 2)
    highest = long.max() + (section[:, 0] + 2 * section[:, 1]).max()
    return Terrain(
        slope * math.cos(uphill),
        slope * math.sin(uphill),
        float(bend),
        np.stack([long, bumps], -1).astype(np.float32),
        section.astype(np.float32),
        float(highest) + 0.01,
    )


def _smooth(np_rng: np.random.Generator, knots: int) -> np.ndarray:
    """(cells, cells) noise of unit spread that wraps around."""
    return _blend(knots) @ np_rng.standard_normal((knots, knots)) @ _blend(knots).T


@cache
def _blend(knots: int) -> np.ndarray:
    apart = (np.arange(_CELLS)[:, None] * knots / _CELLS - np.arange(knots) + knots / 2) % knots - knots / 2
    weights = np.exp(-(apart**2))
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)


@kernel(fastmath=True)
def heights(terrain: Terrain, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(n,) z of the ground."""
    noise, section = terrain.noise, terrain.section
    found = terrain.slope_x * x + terrain.slope_y * y
    for i in range(len(x)):
        found[i] += _relief(noise, section, terrain.bend, x[i], y[i])
    return found


@kernel(fastmath=True)
def grass_heights(terrain: Terrain, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(n,) metres. Grass grows in patches, with bare ground between."""
    noise, section, found = terrain.noise, terrain.section, np.empty(len(x))
    for i in range(len(x)):
        patch = _noise_at(noise, 2.3 * y[i] + 50, 2.3 * x[i])[1]
        found[i] = section[_step_at(terrain.bend, x[i], y[i]), 2] * max(0.8 + 0.9 * patch, 0.0)
    return found


@kernel(fastmath=True)
def ground_ranges(terrain: Terrain, origins: np.ndarray, directions: np.ndarray, reach: float) -> np.ndarray:
    """(n,) how far each of the (n, 3) rays goes before it meets the ground; `reach` if it does not."""
    noise, section, bend = terrain.noise, terrain.section, terrain.bend
    ranges = np.full(len(origins), reach)
    for i in range(len(origins)):
        x, y, dx, dy = origins[i, 0], origins[i, 1], directions[i, 0], directions[i, 1]
        # Heights are above the slope from here on.
        z = origins[i, 2] - terrain.slope_x * x - terrain.slope_y * y
        dz = directions[i, 2] - terrain.slope_x * dx - terrain.slope_y * dy
        level_speed = math.sqrt(dx * dx + dy * dy) + 1e-6
        near, last = 0.0, reach
        if dz < 0:
            near = max((terrain.highest - z) / dz, 0.0)
        elif dz > 0:
            last = min((terrain.highest - z) / dz, reach)
        above = z + dz * near - _relief(noise, section, bend, x + dx * near, y + dy * near)
        if above <= 0:
            ranges[i] = min(near, reach)
            continue
        while near < last:
            step = above / (max(-dz, 0.0) + 0.1 * level_speed) + 0.15 + 0.015 * near * level_speed
            far = near + min(step, _LONGEST_STEP / level_speed)
            below = z + dz * far - _relief(noise, section, bend, x + dx * far, y + dy * far)
            if below > 0:
                near, above = far, below
                continue
            middle = far
            for _ in range(8):  # false position
                middle = near + (far - near) * above / (above - below)
                gap = z + dz * middle - _relief(noise, section, bend, x + dx * middle, y + dy * middle)
                if abs(gap) < 0.002:
                    break
                if gap > 0:
                    near, above = middle, gap
                else:
                    far, below = middle, gap
            ranges[i] = min(middle, reach)
            break
    return ranges


@kernel(fastmath=True, inline=True)
def _relief(noise: np.ndarray, section: np.ndarray, bend: float, x: float, y: float) -> float:
    long, bumps = _noise_at(noise, x, y)
    step = _step_at(bend, x, y)
    return long + section[step, 0] + section[step, 1] * bumps


@kernel(fastmath=True)
def _step_at(bend: float, x: float, y: float) -> int:
    return int(min(max(y - bend * x * x + _HALF_WIDTH, 0.0), 2 * _HALF_WIDTH - 2 * _STEP) / _STEP + 0.5)


@kernel(fastmath=True, inline=True)
def _noise_at(noise: np.ndarray, x: float, y: float) -> tuple[float, float]:
    u, v = x / _CELL + 64 * _CELLS, y / _CELL + 64 * _CELLS  # positive, so that int() rounds down
    row, column = int(u), int(v)
    u, v = u - row, v - column
    i, j, k, m = row & _CELLS - 1, column & _CELLS - 1, row + 1 & _CELLS - 1, column + 1 & _CELLS - 1
    a, b, c, d = (1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v
    return (
        a * noise[i, j, 0] + b * noise[i, m, 0] + c * noise[k, j, 0] + d * noise[k, m, 0],
        a * noise[i, j, 1] + b * noise[i, m, 1] + c * noise[k, j, 1] + d * noise[k, m, 1],
    )
