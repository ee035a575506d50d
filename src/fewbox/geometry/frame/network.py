"""The frame network: predicts a scan's uprightness about an axis, its width, and whether it is outdoors.

`fewbox.training.frame_network` trains it on simulated scans.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewbox.geometry.frame.patches import Patches
from fewbox.ops.jit import kernel

WEIGHTS = Path(__file__).with_name("network.npz")
LOG_WIDTHS = np.log(2) * np.arange(-3, 11.5, 0.5)  # the bins of the predicted width, in log metres
FEATURES = 27
# The inputs and outputs of each linear layer, by its key in the weights file.
LAYERS = {
    "patch1": (FEATURES, 40),
    "patch2": (40, 48),
    "scan": (48, 96),
    "verdict": (96, 2 + len(LOG_WIDTHS)),
}


class Prediction(NamedTuple):
    """For each of C candidates, assuming that it is up."""

    upright: np.ndarray  # (C,) log odds
    outdoors: np.ndarray  # (C,) log odds
    widths: np.ndarray  # (C, len(LOG_WIDTHS)) logits

    @property
    def outdoor_probability(self) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(self.outdoors / 2)


def predict(patches: Patches, ups: np.ndarray) -> Prediction:
    """For (C, 3) candidate up directions."""
    outputs = forward(_weights(), patch_features(patches, ups)).astype(np.float64)
    return Prediction(outputs[:, 0], outputs[:, 1], outputs[:, 2:])


def forward(weights: Mapping[str, Any], features: Any) -> Any:
    """A PointNet, from (..., FEATURES, patches) to (..., outputs). Takes arrays or, to train, tensors."""
    hidden = features
    for layer in ("patch1", "patch2"):  # one product per direction is too small to wake any BLAS thread
        hidden = weights[layer] @ hidden
        hidden += weights[f"{layer}_bias"][:, None]
        hidden = hidden.clip(0)
    pooled = hidden.sum(-1) / hidden.shape[-1]
    hidden = (pooled @ weights["scan"].T + weights["scan_bias"]).clip(0)
    return hidden @ weights["verdict"].T + weights["verdict_bias"]


def patch_features(patches: Patches, ups: np.ndarray) -> np.ndarray:
    """(C, FEATURES, PATCHES) float32: each patch's place in the scan, if each direction were up."""
    columns = patches.centers, patches.normals, patches.roughness, patches.radii, patches.skews
    return _patch_features(*columns, patches.spread, ups.astype(np.float32))


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


@kernel(fastmath=True)
def _surroundings(centers: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(5, P) for each patch: the share of the others in its plane, the share in front of it minus that
    behind it, and the mean offset of those nearby."""
    x, y, z = centers[0], centers[1], centers[2]
    found = np.empty((5, len(x)), np.float32)
    slack, near = np.float32(0.015), np.float32(0.15**2)
    for i in range(len(x)):
        nx, ny, nz = normals[0, i], normals[1, i], normals[2, i]
        before = behind = count = sx = sy = sz = np.float32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            depth = dx * nx + dy * ny + dz * nz
            before, behind = before + np.float32(depth > slack), behind + np.float32(depth < -slack)
            nearby = np.float32(dx * dx + dy * dy + dz * dz < near)
            count, sx, sy, sz = count + nearby, sx + nearby * dx, sy + nearby * dy, sz + nearby * dz
        found[0, i], found[1, i] = 1 - (before + behind) / len(x), (before - behind) / (before + behind + 4)
        found[2, i], found[3, i], found[4, i] = sx / count, sy / count, sz / count
    return found


@kernel(fastmath=True)
def _patch_features(
    centers: np.ndarray,
    normals: np.ndarray,
    roughness: np.ndarray,
    radii: np.ndarray,
    skews: np.ndarray,
    spread: np.ndarray,
    ups: np.ndarray,
) -> np.ndarray:
    x, y, z = centers[0], centers[1], centers[2]
    count = len(x)
    around = _surroundings(centers, normals)
    sparseness, heights = np.empty(count, np.float32), np.empty(count, np.float32)
    ranks = np.empty(count, np.float32)
    sides = np.empty(count, np.float32)  # how far the patches nearby lie to the normal's side
    typical = 0.0
    for i in range(count):
        side = around[2, i] * normals[0, i] + around[3, i] * normals[1, i] + around[4, i] * normals[2, i]
        sides[i] = side / (abs(side) + 0.003)
        sparseness[i] = np.log(radii[i])
        typical += sparseness[i] / count
    slack, near = np.float32(0.015), np.float32(0.07**2)
    features = np.empty((len(ups), FEATURES, count), np.float32)
    for candidate in range(len(ups)):
        out = features[candidate]
        ux, uy, uz = ups[candidate, 0], ups[candidate, 1], ups[candidate, 2]
        for i in range(count):
            heights[i] = x[i] * ux + y[i] * uy + z[i] * uz
        bottom = top = 0.0
        for i in range(count):
            above = below = over = under = np.float32(0)
            for j in range(count):
                dx, dy, dz, rise = x[j] - x[i], y[j] - y[i], z[j] - z[i], heights[j] - heights[i]
                in_column = np.float32(dx * dx + dy * dy + dz * dz - rise * rise < near)
                higher, lower = np.float32(rise > slack), np.float32(rise < -slack)
                above, below = above + higher, below + lower
                over, under = over + in_column * higher, under + in_column * lower
            out[0, i], out[1, i] = over / (over + 3), under / (under + 3)
            out[8, i], ranks[i] = np.sqrt(1 - (above + below) / count), (below - above) / count
            if below >= 2 or i == 0:
                bottom = min(bottom, heights[i] - slack)
            if above >= 2 or i == 0:
                top = max(top, heights[i] + slack)
        for i in range(count):
            height, flat = heights[i], 1 / (1 + 10 * roughness[i])
            upward = normals[0, i] * ux + normals[1, i] * uy + normals[2, i] * uz
            outward = normals[0, i] * x[i] + normals[1, i] * y[i] + normals[2, i] * z[i] - upward * height
            out[2, i] = 1 / (1 + 30 * max(height - bottom, 0))
            out[3, i] = 1 / (1 + 30 * max(top - height, 0))
            out[4, i] = (2 * height - bottom - top) / (top - bottom + 0.05)
            out[5, i] = ranks[i]
            out[6, i] = upward * around[1, i]
            out[7, i] = 20 * (around[2, i] * ux + around[3, i] * uy + around[4, i] * uz)
            out[9, i] = abs(upward)
            out[10, i] = flat / (1 + 80 * max(1 - upward * upward, 0))
            out[11, i] = flat / (1 + 160 * upward * upward)
            out[12, i] = flat
            out[13, i] = 3 * np.sqrt(max(x[i] ** 2 + y[i] ** 2 + z[i] ** 2 - height**2, 0))
            out[14, i] = 3 * abs(outward)
            out[15, i] = sparseness[i] - typical
            out[16, i] = np.sqrt(around[0, i])
            out[17, i] = abs(around[1, i])
            out[18, i] = 2 * np.sqrt(top - bottom)
            out[19, i] = 3 * height
            out[20, i] = 3 * upward * skews[i]
            out[21, i] = min(roughness[i], 1)
            out[22, i] = upward * sides[i]
            for k in range(4):
                out[23 + k, i] = spread[k]
    return features
