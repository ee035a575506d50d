"""Splits points into nearly flat patches, and groups patches into what may be one object."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from fewbox.ops.eigen import least_eigenvector
from fewbox.ops.jit import kernel
from fewbox.view.sky import open_sky

NEIGHBOURS = 16
_MOST_BEND = np.cos(np.radians(24))  # between a point's normal and its patch's
_FEWEST_POINTS = 10


@dataclass(frozen=True, eq=False)
class Patches:
    points: np.ndarray  # (N, 3)
    patch_ids: np.ndarray  # (N,) each point's patch
    sizes: np.ndarray  # (P,) how many points each patch has
    centers: np.ndarray  # (P, 3)
    normals: np.ndarray  # (P, 3) unit, outward
    low: np.ndarray  # (P, 3) corners of each patch's bounds
    high: np.ndarray
    contact: np.ndarray  # (P, P) how many pairs of neighbouring points join two patches
    spacing: float  # the usual distance between points
    tolerance: float  # how far a point may lie from its plane

    def connected(self, start: int, allowed: np.ndarray) -> np.ndarray:
        """(P,) bool: the patches that `start` reaches by way of the allowed ones."""
        allowed = allowed | (np.arange(len(allowed)) == start)
        links = (self.contact >= 3) & allowed & allowed[:, None]
        groups = csgraph.connected_components(coo_array(links), directed=False)[1]
        return groups == groups[start]

    def convex(self, start: int, allowed: np.ndarray) -> np.ndarray:
        """(P,) bool: grows `start` for as long as no patch stands in front of another's plane.

        Things that touch or are stacked meet in a hollow crease or a step, where this stops.
        """
        chosen = np.zeros(len(allowed), bool)
        allowed, patch = allowed.copy(), start
        while True:
            chosen[patch], allowed[patch] = True, False
            offsets = self.centers - self.centers[patch]
            slack = self.tolerance + 0.06 * np.linalg.norm(offsets, axis=1)
            # A small patch's normal is too unsure to rule others out.
            sure = self.sizes >= 3 * _FEWEST_POINTS
            allowed &= ~((offsets @ self.normals[patch] > slack) & sure[patch])
            allowed &= ~(((-offsets * self.normals).sum(1) > slack) & sure)
            # A long patch may have its centre behind a plane, and yet reach far in front of it.
            ahead = (self.points - self.centers[patch]) @ self.normals[patch] > 2 * slack[self.patch_ids]
            allowed &= ~((np.bincount(self.patch_ids, ahead) > 0.25 * self.sizes) & sure[patch])
            # Nor is a parallel face that is set back a side of the same thing.
            parallel = self.normals @ self.normals[patch] > 0.97
            allowed &= ~(parallel & sure & sure[patch] & (offsets @ self.normals[patch] < -1.5 * slack))
            touching = self.contact[chosen].sum(0) * allowed
            if touching.max() < 6:
                return chosen
            patch = int((touching * np.sqrt(self.sizes)).argmax())


def find_patches(points: np.ndarray) -> Patches:
    """`points` are upright, and more than `NEIGHBOURS`."""
    gaps, near = KDTree(points, balanced_tree=False).query(points, NEIGHBOURS)
    spacing = float(np.median(gaps[:, 4]))
    normals, roughness = _fit_planes(points, near)
    tolerance = max(3.0 * float(np.median(roughness)), 0.3 * spacing)
    # Points across a gap are no neighbours: they stand for the point itself.
    usual = np.minimum(gaps[:, 4][near].min(1), 3 * spacing)
    near = np.where(gaps <= 3 * np.maximum(usual, spacing)[:, None], near, near[:, :1])
    patch_ids = _grow(points, normals, near, np.argsort(roughness / (gaps[:, -1] + 1e-9)), tolerance)
    patch_ids = np.unique(patch_ids, return_inverse=True)[1]
    sizes = np.bincount(patch_ids)
    order, starts = np.argsort(patch_ids, kind="stable"), np.cumsum(sizes) - sizes
    grouped = points[order]
    centers = np.add.reduceat(grouped, starts) / sizes[:, None]
    offsets = grouped - centers[patch_ids[order]]
    spread = np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts)
    planes = np.array([least_eigenvector(*upper)[:3] for upper in spread[:, *np.triu_indices(3)].tolist()])
    sky = np.add.reduceat(open_sky(points, 0.8 * np.minimum(gaps[:, 4], 2 * spacing), 8)[order], starts)
    planes[(planes * sky).sum(1) < 0] *= -1
    pairs = np.bincount(
        (patch_ids[:, None] * len(sizes) + patch_ids[near]).ravel(), minlength=len(sizes) ** 2
    )
    contact = pairs.reshape(len(sizes), -1)
    low, high = np.minimum.reduceat(grouped, starts), np.maximum.reduceat(grouped, starts)
    return Patches(
        points, patch_ids, sizes, centers, planes, low, high, contact + contact.T, spacing, tolerance
    )


@kernel
def _fit_planes(points: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each neighbourhood's (N, 3) unit normal, of either sign, and (N,) deviation along it."""
    normals, roughness = np.zeros((len(points), 3)), np.zeros(len(points))
    for point in range(len(points)):
        x = y = z = xx = xy = xz = yy = yz = zz = 0.0
        share = 1 / near.shape[1]
        for other in near[point]:
            a = points[other, 0] - points[point, 0]
            b = points[other, 1] - points[point, 1]
            c = points[other, 2] - points[point, 2]
            x, y, z = x + a * share, y + b * share, z + c * share
            xx, xy, xz = xx + a * a * share, xy + a * b * share, xz + a * c * share
            yy, yz, zz = yy + b * b * share, yz + b * c * share, zz + c * c * share
        xx, xy, xz, yy, yz, zz = xx - x * x, xy - x * y, xz - x * z, yy - y * y, yz - y * z, zz - z * z
        a, b, c, _ = least_eigenvector(xx, xy, xz, yy, yz, zz)
        normals[point, 0], normals[point, 1], normals[point, 2] = a, b, c
        variance = a * a * xx + b * b * yy + c * c * zz + 2 * (a * b * xy + a * c * xz + b * c * yz)
        roughness[point] = np.sqrt(max(variance, 0.0))
    return normals, roughness


@kernel
def _grow(
    points: np.ndarray, normals: np.ndarray, near: np.ndarray, flattest_first: np.ndarray, tolerance: float
) -> np.ndarray:
    """(N,) patch numbers, with gaps. Specks that touch no patch share the last number."""
    patch_ids = np.full(len(points), -1, np.int64)
    tried = np.zeros(len(points), np.bool_)
    members = np.empty(len(points), np.int64)
    planes = np.zeros((len(points), 4))  # for each seed: unit normal, and its product with a point
    for seed in flattest_first:
        if tried[seed]:
            continue
        members[0], patch_ids[seed], count, done = seed, seed, 1, 0
        normal_sum, point_sum, plane = normals[seed].copy(), points[seed].copy(), planes[seed]
        while done < count:
            length = np.sqrt(_dot(normal_sum, normal_sum))
            for axis in range(3):
                plane[axis] = normal_sum[axis] / length
            plane[3] = _dot(plane, point_sum) / count
            tried[members[done]] = True
            for other in near[members[done]]:
                if patch_ids[other] >= 0:
                    continue
                agreement = _dot(plane, normals[other])
                if abs(agreement) > _MOST_BEND and abs(_dot(plane, points[other]) - plane[3]) < 2 * tolerance:
                    members[count], patch_ids[other] = other, seed
                    count += 1
                    for axis in range(3):
                        normal_sum[axis] += np.sign(agreement) * normals[other, axis]
                        point_sum[axis] += points[other, axis]
            done += 1
        if count < _FEWEST_POINTS:
            patch_ids[members[:count]] = -1
    # Points on edges join the neighbouring patch whose plane they fit best, the good fits first.
    for allowance in (1.0, 1.0, 1.0, 2.0, 2.0, 4.0, np.inf, np.inf, np.inf, np.inf):
        before = patch_ids.copy()
        for point in np.flatnonzero(before < 0):
            least = allowance * tolerance
            for other in near[point]:
                patch = before[other]
                if patch >= 0 and abs(_dot(planes[patch], points[point]) - planes[patch, 3]) < least:
                    least, patch_ids[point] = (
                        abs(_dot(planes[patch], points[point]) - planes[patch, 3]),
                        patch,
                    )
    # What is left has no flat part, like a plant or a wire basket: each connected piece is a patch.
    for seed in np.flatnonzero(patch_ids < 0):
        if patch_ids[seed] >= 0:
            continue
        members[0], patch_ids[seed], count, done = seed, seed, 1, 0
        while done < count:
            for other in near[members[done]]:
                if patch_ids[other] < 0:
                    members[count], patch_ids[other] = other, seed
                    count += 1
            done += 1
        if count < _FEWEST_POINTS:
            patch_ids[members[:count]] = len(points)
    return patch_ids


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
