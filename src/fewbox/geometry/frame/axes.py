"""Candidate up axes: directions to which many surfaces are parallel or perpendicular."""

import numpy as np

from fewbox.geometry.frame.patches import Patches
from fewbox.ops.eigen import least_eigenvector
from fewbox.ops.jit import kernel

_MODES = 3
_SAME_AXIS = np.cos(np.radians(4))


def structural_axes(patches: Patches, seeds: np.ndarray) -> np.ndarray:
    """(A, 3) distinct axes, of either sign: refined from the commonest normals and from the (G, 3) seeds."""
    return _structural_axes(patches.normals, 1 / (patches.roughness + np.float32(0.02)), seeds)


@kernel(fastmath=True)
def _structural_axes(normals: np.ndarray, weights: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    x, y, z = normals[0], normals[1], normals[2]
    density = np.empty(len(x), np.float32)
    for i in range(len(x)):
        total = np.float32(0)
        for j in range(len(x)):
            cosine = x[i] * x[j] + y[i] * y[j] + z[i] * z[j]
            total += np.sqrt(weights[j]) * np.float32(abs(cosine) > np.float32(0.985))
        density[i] = total
    axes = np.empty((2 * _MODES - 1 + len(seeds), 3))
    for mode in range(_MODES):
        best = 0
        for i in range(len(x)):
            best = i if density[i] > density[best] else best
        axes[mode, 0], axes[mode, 1], axes[mode, 2] = x[best], y[best], z[best]
        for i in range(len(x)):
            density[i] *= abs(x[i] * x[best] + y[i] * y[best] + z[i] * z[best]) < 0.9
    for k in range(3):
        after, before = (k + 1) % 3, (k + 2) % 3
        for mode in range(1, _MODES):  # two walls give the vertical where no floor shows
            crossed = axes[0, after] * axes[mode, before] - axes[0, before] * axes[mode, after]
            axes[_MODES - 1 + mode, k] = crossed
        for seed in range(len(seeds)):
            axes[2 * _MODES - 1 + seed, k] = seeds[seed, k]

    kept = 0
    for start in range(len(axes)):
        ux, uy, uz = axes[start, 0], axes[start, 1], axes[start, 2]
        length = np.sqrt(ux * ux + uy * uy + uz * uz)
        if length < 0.3:
            continue
        ux, uy, uz = _refined(normals, weights, ux / length, uy / length, uz / length)
        known = False
        for other in range(kept):
            known |= abs(ux * axes[other, 0] + uy * axes[other, 1] + uz * axes[other, 2]) > _SAME_AXIS
        if not known:
            axes[kept, 0], axes[kept, 1], axes[kept, 2] = ux, uy, uz
            kept += 1
    return axes[:kept]


@kernel(fastmath=True)
def _refined(
    normals: np.ndarray, weights: np.ndarray, ux: float, uy: float, uz: float
) -> tuple[float, float, float]:
    """The axis near u that best fits the normals nearly along it and those nearly across it."""
    for step in range(7):
        tolerance = max(0.2 * 0.75**step, 0.06) ** 2  # the squared sine of an angle
        along = 1.0  # with these starting values, u stays as it is in any way that no surface constrains
        xx, xy, xz, yy, yz, zz = -ux * ux, -ux * uy, -ux * uz, -uy * uy, -uy * uz, -uz * uz
        for i in range(len(weights)):
            x, y, z = normals[0, i], normals[1, i], normals[2, i]
            square = (x * ux + y * uy + z * uz) ** 2
            level = weights[i] / (1 + (1 - square) / tolerance) ** 3
            vertical = weights[i] / (1 + square / tolerance) ** 3
            along += level
            both = vertical - level
            xx, xy, xz = xx + both * x * x, xy + both * x * y, xz + both * x * z
            yy, yz, zz = yy + both * y * y, yz + both * y * z, zz + both * z * z
        ux, uy, uz, _ = least_eigenvector(xx + along, xy, xz, yy + along, yz, zz + along)
    return ux, uy, uz
