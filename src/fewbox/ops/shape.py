"""The shape of the surface around each centre, as moments of its patch of points."""

import numpy as np
import torch
from torch import Tensor

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import coordinates, each_scene, pieces, run
from fewbox.ops.jit import kernel
from fewbox.ops.rows import check_range, gather, table_of_indices

MOMENTS = 15
SOFTENING = 1e-3  # added to the variances, so that a point or a line has a defined normal


def local_shape(points: Tensor, centres: Tensor, patches: Tensor, radius: float) -> Tensor:
    """Moments of each centre's distinct neighbours, as offsets from the centre in radii.

    Args:
        points: (B, N, 3).
        centres: (B, M, 3).
        patches: (B, M, K) indices, as `ball_query` gives.
        radius: That of the ball query.

    Returns:
        (B, M, 15), with no gradient: the mean (3); four times the covariance (6); and the adjugate of the
        regularised covariance over its trace (6), which on a plane is the outer product of the normal and so
        has no sign to choose. Matrices go as xx, yy, zz, xy, xz, yz.

    Example:
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]])
        >>> local_shape(points, points[:, :1], torch.tensor([[[0, 1]]]), 2.0)[0, 0, :3].tolist()
        [0.25, 0.0, 0.0]
    """
    points, centres = coordinates(points, centres)
    patches = table_of_indices(patches, points)
    if patches.shape[1] != centres.shape[1]:
        raise ArgumentError(
            f"expected a patch for each of {centres.shape[1]} centres, not {patches.shape[1]}"
        )
    return run(_plain, _on_cpu, "shape.moments", points, centres, patches, float(radius))


def _plain(points: Tensor, centers: Tensor, patches: Tensor, radius: float) -> Tensor:
    moments, cost = [], 3 * patches.shape[2]
    for middles, members in zip(pieces(centers, cost), pieces(patches, cost), strict=True):
        distinct = members != members[..., :1]
        distinct[..., 0] = True
        shares = distinct.to(points.dtype) / distinct.sum(2, keepdim=True)
        offsets = (gather(points, members) - middles[:, :, None]) / radius
        mean = (offsets * shares[..., None]).sum(2)
        x, y, z = (offsets - mean[:, :, None]).unbind(3)
        spread = [(a * b * shares).sum(2) for a, b in ((x, x), (y, y), (z, z), (x, y), (x, z), (y, z))]
        xx, yy, zz = (variance + SOFTENING for variance in spread[:3])
        xy, xz, yz = spread[3:]
        diagonal = [yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy]
        adjugate = torch.stack([*diagonal, xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - yz * xx], 2)
        normal = adjugate / adjugate[..., :3].sum(2, keepdim=True)
        moments.append(torch.cat([mean, 4 * torch.stack(spread, 2), normal], 2))
    return torch.cat(moments, 1)


def _on_cpu(points: Tensor, centers: Tensor, patches: Tensor, radius: float) -> Tensor:
    moments = points.new_empty(*centers.shape[:2], MOMENTS)
    each_scene(_moments, (points, centers, patches, moments), radius)
    return moments


@kernel
def _moments(
    points: np.ndarray, centers: np.ndarray, patches: np.ndarray, moments: np.ndarray, radius: float
) -> None:
    check_range(patches, len(points))
    for center in range(len(centers)):
        count = x = y = z = xx = yy = zz = xy = xz = yz = 0.0
        for slot in range(patches.shape[1]):
            if slot and patches[center, slot] == patches[center, 0]:
                continue
            row = np.uint64(patches[center, slot])
            dx = np.float64(points[row, 0] - centers[center, 0])
            dy = np.float64(points[row, 1] - centers[center, 1])
            dz = np.float64(points[row, 2] - centers[center, 2])
            count, x, y, z = count + 1, x + dx, y + dy, z + dz
            xx, yy, zz = xx + dx * dx, yy + dy * dy, zz + dz * dz
            xy, xz, yz = xy + dx * dy, xz + dx * dz, yz + dy * dz
        per_length = 1 / (count * radius)
        per_area = per_length / radius
        x, y, z = x * per_length, y * per_length, z * per_length
        xx, yy, zz = xx * per_area - x * x, yy * per_area - y * y, zz * per_area - z * z
        xy, xz, yz = xy * per_area - x * y, xz * per_area - x * z, yz * per_area - y * z
        a, b, c = xx + SOFTENING, yy + SOFTENING, zz + SOFTENING
        diagonal = b * c - yz * yz, a * c - xz * xz, a * b - xy * xy
        others = xz * yz - xy * c, xy * yz - xz * b, xy * xz - yz * a
        per_trace = 1 / (diagonal[0] + diagonal[1] + diagonal[2])
        for axis in range(3):
            moments[center, axis] = (x, y, z)[axis]
            moments[center, 3 + axis] = 4 * (xx, yy, zz)[axis]
            moments[center, 6 + axis] = 4 * (xy, xz, yz)[axis]
            moments[center, 9 + axis] = diagonal[axis] * per_trace
            moments[center, 12 + axis] = others[axis] * per_trace
