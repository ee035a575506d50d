"""Building a shape from solids. Every solid is placed by the middle of its underside."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fewbox.geometry.boxes import CORNER_SIGNS
from fewbox.simulate.rng import Rng
from fewbox.simulate.shape import FOLIAGE, GLASS, Shape, rotation

Point = Sequence[float]
ORIGIN = (0.0, 0.0, 0.0)

_QUADS = np.array([[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])
_CUBE = (CORNER_SIGNS / 2 + [0, 0, 0.5])[_QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]


class Sketch(Rng):
    """A shape under construction. It is also the random generator for that shape."""

    def __init__(self, seed: int | str) -> None:
        super().__init__(seed)
        self._parts: list[np.ndarray] = []
        self._finishes: list[int] = []

    def shape(self) -> Shape:
        finishes = np.repeat(np.array(self._finishes, np.uint8), [len(part) for part in self._parts])
        return Shape.of(np.concatenate(self._parts), finishes)

    def box(self, size: Point, at: Point = ORIGIN) -> None:
        self._add(_CUBE * size + at)

    def pad(self, size: Point, at: Point = ORIGIN, radius: float = 0.04) -> None:
        """A box with rounded edges."""
        half = np.array(size) / 2
        radii = np.minimum(radius, half)
        corners, directions = _rounded_box()
        self.sheet(corners * (half - radii) + directions * radii + (at[0], at[1], at[2] + half[2]))

    def lathe(
        self, profile: Sequence[Point], at: Point = ORIGIN, sides: int = 16, squash: float = 1.0
    ) -> None:
        """The (radius, z) `profile` turned about z, then scaled along y by `squash`."""
        radii, heights = np.array(profile).T[:, :, None]
        grid = radii[..., None] * (_circle(sides) * (1, squash, 0)) + at
        grid[..., 2] += heights
        self.sheet(grid)

    def cylinder(self, radius: float, height: float, at: Point = ORIGIN, squash: float = 1.0) -> None:
        self.lathe([(0, 0), (radius, 0), (radius, height), (0, height)], at, squash=squash)

    def vessel(
        self, profile: Sequence[Point], at: Point = ORIGIN, wall: float = 0.004, squash: float = 1.0
    ) -> None:
        """An open pot whose outside has the (radius, z) `profile`, from the bottom up."""
        inside = [(max(radius - wall, 0), max(z, wall)) for radius, z in reversed(profile)]
        self.lathe([(0, 0), *profile, *inside, (0, wall)], at, squash=squash)

    def ball(self, size: Point, at: Point = ORIGIN, lumps: float = 0.0) -> None:
        """An ellipsoid, dented at random by about the share `lumps` of its radius."""
        grid = _sphere()
        if lumps:
            grid = grid * (1 + lumps * self.waves(grid, 2.0)[..., None])
        self.sheet((grid + np.array([0, 0, 1])) / 2 * size + at)

    def rod(self, start: Point, end: Point, radius: float, end_radius: float | None = None) -> None:
        along = np.subtract(end, start)
        x, y, z = along.tolist()
        frame = rotation(np.arctan2(x, -y), np.arctan2(np.hypot(x, y), z))
        ring = _circle(6 if radius < 0.03 and radius * 10 < abs(x) + abs(y) + abs(z) else 14) @ frame.T
        radii = np.array([0, radius, radius if end_radius is None else end_radius, 0])
        self.sheet(radii[:, None, None] * ring + np.array([start, start, end, end])[:, None])

    def tube(self, path: Sequence[Point], radius: float) -> None:
        for start, end in pairwise(path):
            self.rod(start, end, radius)

    def rods(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        radii: ArrayLike,
        end_radii: ArrayLike | None = None,
        sides: int = 4,
    ) -> None:
        """Many open-ended rods for the cost of one: (n, 3) ends and (n,) radii, or one for all of them."""
        first, last = np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ends))
        x, y, z = (last - first).T
        yaw, pitch = np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)
        across = np.column_stack([-np.sin(yaw), np.cos(yaw), np.zeros(len(yaw))])
        down = np.column_stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), -np.sin(pitch)])
        rings = _circle(sides)[:, :2] @ np.stack([across, down], 1)
        near = first[:, None] + np.reshape(radii, (-1, 1, 1)) * rings
        far = last[:, None] + np.reshape(radii if end_radii is None else end_radii, (-1, 1, 1)) * rings
        self._add(np.concatenate([near, far], 1)[:, _grid_faces(2, sides + 1)].reshape(-1, 3, 3))

    def prism(self, outline: Sequence[Point], width: float, x: float = 0.0) -> None:
        """A convex (y, z) `outline`, as seen from the side, made `width` thick along x."""
        ring = np.array([*outline, outline[0]], float)
        grid = np.empty((4, len(ring), 3))
        grid[..., 0] = x + width / 2 * np.array([-1, -1, 1, 1])[:, None]
        grid[1:3, :, 1:], grid[::3, :, 1:] = ring, ring[0]
        self.sheet(grid)

    def foliage(
        self, middles: ArrayLike, radii: ArrayLike, count: int, density: float = 1.5, lumps: float = 0.2
    ) -> None:
        """Clumps of leaves through lumpy lobes with (n, 3) `middles` and half sizes `radii`.

        There are at most `count`, with `density` times the area of the lobes' own surface. Most lie near
        that surface, which `lumps` dents by about that share of the radius. None lies below z = 0.
        """
        centers, halves = np.broadcast_arrays(np.atleast_2d(middles), np.atleast_2d(radii))
        rng, areas = self.arrays(), 4 * np.pi * (halves * np.roll(halves, 1, 1)).mean(1)
        lobes = np.searchsorted(areas.cumsum(), (np.arange(count) + 0.5) * (areas.sum() / count))
        outward = rng.standard_normal((count, 3))
        outward /= np.sqrt(np.einsum("ij,ij->i", outward, outward))[:, None]
        dents = self.waves((outward + 3 * lobes[:, None]).astype(np.float32), 2.5)
        reach = rng.random(count) ** 0.2 * (1 + lumps * dents)
        points = centers[lobes] + halves[lobes] * outward * reach[:, None]
        self.leaves(points[points[:, 2] > 0], density * areas.sum() / count)

    def leaves(self, points: np.ndarray, area: ArrayLike) -> None:
        """A triangle of foliage at each of (n, 3) points, turned at random, of about `area` square metres."""
        clumps = _clumps()
        chosen = clumps[self.arrays().integers(len(clumps), size=len(points))]
        triangles = points[:, None] + chosen * np.sqrt(np.reshape(area, (-1, 1, 1)))
        # A leaf below the ground would lift the whole shape off it.
        triangles[..., 2] = np.maximum(triangles[..., 2], 0)
        self._add(triangles)
        self._finishes[-1] = FOLIAGE

    def wheel(self, radius: float, width: float, at: Point) -> None:
        """Its axle runs along x."""
        x, y, z = at
        self.rod((x - width / 2, y, z + radius), (x + width / 2, y, z + radius), radius)

    def tray(self, size: Point, at: Point = ORIGIN, wall: float = 0.015) -> None:
        """A box with no lid."""
        (width, depth, height), (x, y, z) = size, at
        self.box((width, depth, wall), at)
        for side in (-0.5, 0.5):
            self.box((wall, depth, height), (x + side * (width - wall), y, z))
            self.box((width, wall, height), (x, y + side * (depth - wall), z))

    def legs(self, width: float, depth: float, height: float, thickness: float, splay: float = 0.0) -> None:
        """Four legs, square or turned, whose feet mark a rectangle. Their tops lean in by `splay`."""
        turned, taper = splay > 0 or self.chance(0.4), self.uniform(0.6, 1)
        for side_x, side_y, _ in CORNER_SIGNS[:4].tolist():
            x, y = side_x * (width - thickness) / 2, side_y * (depth - thickness) / 2
            if turned:
                top = (x - side_x * splay, y - side_y * splay, height)
                self.rod((x, y, 0), top, taper * thickness / 2, thickness / 2)
            else:
                self.box((thickness, thickness, height), (x, y, 0))

    def sheet(self, grid: np.ndarray) -> None:
        """The surface through an (n, m, 3) grid of points."""
        self._add(grid.reshape(-1, 3)[_grid_faces(*grid.shape[:2])])

    def waves(self, points: np.ndarray, frequency: float) -> np.ndarray:
        """(...) smooth noise, mostly within 1 of 0, at (..., k) points. `frequency`: radians per unit."""
        draws = np.array([[self.gauss(0, 1) for _ in range(6)] for _ in range(points.shape[-1] + 1)])
        return np.sin(points @ (frequency * draws[1:]) + 3 * draws[0]).sum(-1) / 3

    @contextmanager
    def moved(self, at: Point = ORIGIN, yaw: float = 0, pitch: float = 0, roll: float = 0) -> Iterator[None]:
        """What is added inside is turned about the origin, as `rotation` says, and carried to `at`."""
        first = len(self._parts)
        yield
        turn = rotation(yaw, pitch, roll).T
        self._parts[first:] = [
            (part.reshape(-1, 3) @ turn + at).reshape(-1, 3, 3) for part in self._parts[first:]
        ]

    @contextmanager
    def mirrored(self) -> Iterator[None]:
        """What is added inside appears on the other side of x = 0 too."""
        first = len(self._parts)
        yield
        self._parts += [part * (-1, 1, 1) for part in self._parts[first:]]
        self._finishes += self._finishes[first:]

    @contextmanager
    def glass(self) -> Iterator[None]:
        """What is added inside is clear, mirrored or glossy black: sensors mostly miss it."""
        first = len(self._parts)
        yield
        self._finishes[first:] = [GLASS] * (len(self._parts) - first)

    @contextmanager
    def porous(self) -> Iterator[None]:
        """What is added inside stops only some rays, as foliage does: fronds, blades of grass, wire mesh."""
        first = len(self._parts)
        yield
        self._finishes[first:] = [FOLIAGE] * (len(self._parts) - first)

    def _add(self, triangles: np.ndarray) -> None:
        self._finishes.append(len(self._parts) % GLASS)
        self._parts.append(triangles)


def spaced(length: float, count: int) -> list[float]:
    """The middles of `count` equal parts of a length that is centred on 0."""
    return [length * ((index + 0.5) / count - 0.5) for index in range(count)]


@cache
def _grid_faces(rows: int, columns: int) -> np.ndarray:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (first + np.array([0, 1, columns, 1, columns + 1, columns])).reshape(-1, 3)


@cache
def _circle(sides: int) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides + 1)])


@cache
def _clumps() -> np.ndarray:
    """(1024, 3, 3) uneven triangles about the origin that face every way. Their mean area is 1."""
    rng = np.random.default_rng(0)
    frames = np.linalg.qr(rng.standard_normal((1024, 3, 3)))[0]
    triangles = (_circle(3)[:3] * rng.uniform(0.7, 1.3, (1024, 3, 1))) @ frames
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return triangles / np.sqrt(np.linalg.norm(normals, axis=1).mean() / 2)


def _directions(latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
    up, around = np.meshgrid(np.radians(latitudes), np.radians(longitudes), indexing="ij")
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)


@cache
def _sphere() -> np.ndarray:
    return _directions(np.linspace(-90, 90, 9), np.linspace(0, 360, 13))


@cache
def _rounded_box() -> tuple[np.ndarray, np.ndarray]:
    """A sphere cut into octants, as a grid: which corner each point goes to, and its direction from there."""
    quadrants = np.arange(13) // 3
    directions = _directions(
        np.array([-90, -90, -45, 0, 0, 45, 90, 90]), 90 * quadrants + 45 * (np.arange(13) % 3)
    )
    corners = np.tile(CORNER_SIGNS[quadrants % 4].astype(float), (8, 1, 1))
    corners[4:, :, 2] = 1
    corners[[0, -1], :, :2] = 0
    return corners, directions
