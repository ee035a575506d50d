"""A scan summarised as a few small surface patches, in lengths that do not depend on its unit."""

from dataclasses import dataclass

import numpy as np

from fewbox.geometry.frame.inliers import Inliers
from fewbox.ops.eigen import least_eigenvector
from fewbox.ops.jit import kernel

PATCHES = 192
FEWEST_POINTS = 256  # fewer show no surfaces, and no object either
_PATCH_POINTS = 16
_PROBES, _NEIGHBOURS = 96, 4  # for the spacing


@dataclass(frozen=True, eq=False)
class Patches:
    """Patches spread evenly over the surfaces. Lengths are in units of `width`, from their mean."""

    points: np.ndarray  # (n, 3) a sample without outliers, in the scan's coordinates
    centers: np.ndarray  # (3, PATCHES) float32
    normals: np.ndarray  # (3, PATCHES) float32, of either sign
    roughness: np.ndarray  # (PATCHES,) 0 on a plane, 2 in a cloud
    radii: np.ndarray  # (PATCHES,) large where points are sparse
    skews: np.ndarray  # (PATCHES,) -1 to 1: positive where things stick out on the normal's side
    spread: np.ndarray  # (4,) float32 logs of ratios that describe how density falls with distance
    width: float  # about the diameter of the part covered, in the scan's units
    spacing: float  # between neighbouring points, in the scan's units

    def is_on_map(self, up: np.ndarray) -> bool:
        """Whether it lies as projected coordinates do: far from the origin, but not far along (3,) `up`."""
        place = self.points[0]
        return bool(np.abs(place).max() > max(1e5, 30 * abs(place @ up), 10 * self.width))


def find_patches(inliers: Inliers) -> Patches | None:
    """None where there are too few distinct points to tell anything."""
    half, most, nearly_all = inliers.reach
    if len(inliers.points) < FEWEST_POINTS or not 1e-15 < half < 1e14:
        return None
    # Patches are spread evenly, so a lidar's few far returns would take most of them.
    inner = inliers.points.compress(inliers.distances <= max(5 * half, most), axis=0)
    points = np.ascontiguousarray(((inner - inliers.middle) / most).T, np.float32)
    patches = _patches(points)
    centers, normals, (roughness, radii, skews) = patches[:3], patches[3:6], patches[6:]
    centers -= centers.sum(1, keepdims=True) / PATCHES
    width = 3 * float(np.sqrt(np.vdot(centers, centers) / PATCHES))  # a square's diagonal is 3.5
    if width < 1e-6:
        return None
    # On a surface, each point has a square of this side to itself.
    gaps = np.sort(_neighbour_distances(points))[_PROBES // 4 : -_PROBES // 4]
    side = float(gaps.sum()) / len(gaps) * np.sqrt(np.pi / _NEIGHBOURS)
    ratios = [
        most / half,
        nearly_all / most,
        width * most / half / 4,
        np.sort(radii)[PATCHES // 2] / side / 3,
    ]
    spread = np.log(ratios, dtype=np.float32).clip(-3, 3)
    spacing = float(side * most * np.sqrt(inliers.share))
    return Patches(
        inner, centers / width, normals, roughness, radii / width, skews, spread, float(width * most), spacing
    )


@kernel(fastmath=True)
def _neighbour_distances(points: np.ndarray) -> np.ndarray:
    """(_PROBES,) from each of the first of the (3, n) points to the last of its nearest neighbours."""
    x, y, z = points[0], points[1], points[2]
    distances = np.empty(_PROBES, np.float32)
    squares = np.empty(len(x), np.float32)
    bits = squares.view(np.int32)  # positive floats order like their bits, whose minimum vectorises
    for probe in range(_PROBES):
        _fill_squared_distances(x, y, z, probe, squares)
        last = np.int32(0)
        for _ in range(_NEIGHBOURS):
            least = np.int32(0x7F000000)
            for i in range(len(x)):
                least = min(least, bits[i] if bits[i] > last else np.int32(0x7F000000))
            last = least
        distances[probe] = np.sqrt(np.int32(last).view(np.float32))
    return distances


@kernel(fastmath=True)
def _patches(points: np.ndarray) -> np.ndarray:
    """(9, PATCHES) centres, normals, roughness, radii and skews, round farthest points of the (3, n)."""
    x, y, z = points[0], points[1], points[2]
    patches = np.empty((9, PATCHES), np.float32)
    squares = np.empty(len(x), np.float32)
    gaps = np.empty(len(x), np.int32)  # positive floats order like their bits, whose maximum vectorises
    bits = squares.view(np.int32)
    for i in range(len(x)):
        gaps[i] = 0x7F000000
    seed, limit = 0, np.float32(0.01)
    for patch in range(PATCHES):
        seed_x, seed_y, seed_z = x[seed], y[seed], z[seed]
        _fill_squared_distances(x, y, z, seed, squares)
        widest = np.int32(0)
        for i in range(len(x)):
            gaps[i] = min(gaps[i], bits[i])
            widest = max(widest, gaps[i])
        last = np.int32(0)
        for i in range(len(x)):
            last = max(last, np.int32(i) if gaps[i] == widest else np.int32(0))
        seed = int(last)

        for attempt in range(8):  # find the radius that holds about enough points
            found = np.float32(0)
            for i in range(len(x)):
                found += np.float32(squares[i] <= limit)
            if 0.7 * _PATCH_POINTS <= found <= 1.5 * _PATCH_POINTS:
                break
            step = min(max(_PATCH_POINTS / float(found), 0.25), 3.0)
            limit = np.float32(max(float(limit) * (step if attempt < 3 else step**0.5), 1e-5))

        n = sx = sy = sz = xx = xy = xz = yy = yz = zz = np.float32(0)
        for i in range(len(x)):
            inside = np.float32(squares[i] <= limit)
            dx, dy, dz = inside * (x[i] - seed_x), inside * (y[i] - seed_y), inside * (z[i] - seed_z)
            n, sx, sy, sz = n + inside, sx + dx, sy + dy, sz + dz
            xx, xy, xz = xx + dx * dx, xy + dx * dy, xz + dx * dz
            yy, yz, zz = yy + dy * dy, yz + dy * dz, zz + dz * dz
        mx, my, mz = np.float64(sx / n), np.float64(sy / n), np.float64(sz / n)
        nx, ny, nz, roughness = least_eigenvector(
            xx - sx * mx, xy - sx * my, xz - sx * mz, yy - sy * my, yz - sy * mz, zz - sz * mz
        )
        ax, ay, az = np.float32(nx), np.float32(ny), np.float32(nz)
        plane = np.float32((seed_x + mx) * nx + (seed_y + my) * ny + (seed_z + mz) * nz)
        signed = unsigned = np.float32(0)
        for i in range(len(x)):
            off = np.float32(squares[i] <= limit) * (x[i] * ax + y[i] * ay + z[i] * az - plane)
            signed, unsigned = signed + off * abs(off), unsigned + off * off
        patches[8, patch] = signed / (unsigned + 1e-3 * limit)
        patches[0, patch], patches[1, patch], patches[2, patch] = seed_x + mx, seed_y + my, seed_z + mz
        patches[3, patch], patches[4, patch], patches[5, patch] = nx, ny, nz
        patches[6, patch] = roughness if n > 4 else 2.0
        patches[7, patch] = np.sqrt(limit * _PATCH_POINTS / n)
    return patches


@kernel(inline=True)
def _fill_squared_distances(x: np.ndarray, y: np.ndarray, z: np.ndarray, one: int, out: np.ndarray) -> None:
    """From the point of index `one` to every point."""
    one_x, one_y, one_z = x[one], y[one], z[one]
    for i in range(len(x)):
        dx, dy, dz = x[i] - one_x, y[i] - one_y, z[i] - one_z
        out[i] = dx * dx + dy * dy + dz * dz
