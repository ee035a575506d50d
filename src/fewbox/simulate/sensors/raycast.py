"""Rays against many posed copies of a few shapes, through one hierarchy of things and one for each shape."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fewbox.geometry.boxes import CORNER_SIGNS
from fewbox.ops.jit import kernel
from fewbox.simulate.sensors.bvh import DEEPEST, Bvh, build_bvh
from fewbox.simulate.sensors.scalars import cross, dot, random_bits
from fewbox.simulate.shape import FINISHES, Shape

NOTHING = -1
_HIERARCHIES: WeakKeyDictionary[Shape, Bvh] = WeakKeyDictionary()


class Instances(NamedTuple):
    things: Bvh
    to_shape: np.ndarray  # (things, 3, 4) from the scene's coordinates to those of the thing's shape
    starts: np.ndarray  # (things, 2) its shape's first node and first triangle
    shapes: Bvh  # those of all shapes, end to end
    triangles: np.ndarray  # (T, 3, 3)
    finishes: np.ndarray  # (T,)


def instance(shapes: Sequence[Shape], matrices: np.ndarray, positions: np.ndarray) -> Instances:
    """Thing i is `shapes[i]`, multiplied by one of the (n, 3, 3) matrices and moved to its position."""
    numbers: dict[Shape, int] = {}
    of_thing = np.array([numbers.setdefault(shape, len(numbers)) for shape in shapes])
    for shape in numbers:
        if shape not in _HIERARCHIES:
            _HIERARCHIES[shape] = build_bvh(shape.triangles, 4)
    hierarchies = [_HIERARCHIES[shape] for shape in numbers]
    counts = np.array([(len(hierarchy.links), len(hierarchy.order)) for hierarchy in hierarchies])
    sizes = np.array([shape.size for shape in numbers])[of_thing]
    corners = ((CORNER_SIGNS / 2 + [0, 0, 0.5]) * sizes[:, None]) @ matrices.transpose(0, 2, 1)
    inverses = np.linalg.inv(matrices)
    return Instances(
        build_bvh(corners + positions[:, None], 1),
        np.concatenate([inverses, -inverses @ positions[..., None]], 2),
        (counts.cumsum(0) - counts)[of_thing],
        Bvh(*(np.concatenate(parts) for parts in zip(*hierarchies, strict=True))),
        np.concatenate([shape.triangles for shape in numbers]),
        np.concatenate([shape.finishes for shape in numbers]),
    )


@kernel(fastmath=True)
def cast(
    scene: Instances,
    origins: np.ndarray,
    directions: np.ndarray,
    limits: np.ndarray,
    clearness: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For (n, 3) rays of unit length: the (n,) range, surface and cosine of incidence of the first hit.

    A surface is `FINISHES * thing + finish`, and `clearness[surface]` the chance that a ray passes one of its
    triangles. A ray that meets none within its limit gets that limit and NOTHING.
    """
    thing_bounds, thing_links, thing_order = scene.things
    bounds, links, order = scene.shapes
    to_shape, starts, triangles, finishes = scene.to_shape, scene.starts, scene.triangles, scene.finishes
    ranges, surfaces, cosines = limits.copy(), np.full(len(limits), NOTHING, np.int32), np.ones(len(limits))
    outer, inner = np.empty(DEEPEST, np.int64), np.empty(DEEPEST, np.int64)
    for ray in range(len(limits)):
        origin = origins[ray, 0], origins[ray, 1], origins[ray, 2]
        direction = directions[ray, 0], directions[ray, 1], directions[ray, 2]
        inverse, nearest = _reciprocal(direction), limits[ray]
        outer[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            node = outer[waiting]
            if not _enters(thing_bounds, node, origin, inverse, nearest):
                continue
            first, count = thing_links[node, 0], thing_links[node, 1]
            if count < 0:
                backward = _is_negative(direction, -1 - count)
                outer[waiting], outer[waiting + 1] = first + 1 - backward, first + backward
                waiting += 2
                continue
            for slot in range(first, first + count):
                thing = thing_order[slot]
                start, along = _mapped(to_shape, thing, origin, 1.0), _mapped(to_shape, thing, direction, 0.0)
                over, root, base = _reciprocal(along), starts[thing, 0], starts[thing, 1]
                inner[0], left = root, 1
                while left:
                    left -= 1
                    part = inner[left]
                    if not _enters(bounds, part, start, over, nearest):
                        continue
                    begin, size = links[part, 0], links[part, 1]
                    if size < 0:
                        backward = _is_negative(along, -1 - size)
                        inner[left], inner[left + 1] = root + begin + 1 - backward, root + begin + backward
                        left += 2
                        continue
                    for entry in range(base + begin, base + begin + size):
                        triangle = base + order[entry]
                        distance, normal = _meet(triangles, triangle, start, along)
                        if not 0 < distance < nearest:
                            continue
                        surface = FINISHES * thing + finishes[triangle]
                        if _uniform(seed + (ray << 36) + (thing << 22) + triangle) < clearness[surface]:
                            continue
                        nearest, surfaces[ray] = distance, surface
                        cosines[ray] = abs(dot(normal, along)) / _length_in_scene(to_shape, thing, normal)
        ranges[ray] = nearest
    return ranges, surfaces, cosines


@kernel(fastmath=True, inline=True)
def _enters(bounds: np.ndarray, node: int, origin: tuple, inverse: tuple, limit: float) -> bool:
    row = np.uint64(node)  # unsigned, so that numba does not test for an index from the end
    x0, x1 = (bounds[row, 0] - origin[0]) * inverse[0], (bounds[row, 3] - origin[0]) * inverse[0]
    y0, y1 = (bounds[row, 1] - origin[1]) * inverse[1], (bounds[row, 4] - origin[1]) * inverse[1]
    z0, z1 = (bounds[row, 2] - origin[2]) * inverse[2], (bounds[row, 5] - origin[2]) * inverse[2]
    return max(min(x0, x1), min(y0, y1), min(z0, z1), 0.0) <= min(
        max(x0, x1), max(y0, y1), max(z0, z1), limit
    )


@kernel(fastmath=True, inline=True)
def _meet(triangles: np.ndarray, index: int, origin: tuple, direction: tuple) -> tuple:
    """The distance along a ray to a triangle, or -1, and the triangle's normal, of any length."""
    i = np.uint64(index)
    x, y, z = np.float64(triangles[i, 0, 0]), np.float64(triangles[i, 0, 1]), np.float64(triangles[i, 0, 2])
    first = triangles[i, 1, 0] - x, triangles[i, 1, 1] - y, triangles[i, 1, 2] - z
    second = triangles[i, 2, 0] - x, triangles[i, 2, 1] - y, triangles[i, 2, 2] - z
    return _intersect(first, second, (x - origin[0], y - origin[1], z - origin[2]), direction)


@kernel(fastmath=True)
def _intersect(first: tuple, second: tuple, corner: tuple, direction: tuple) -> tuple:
    normal, moment = cross(first, second), cross(corner, direction)
    scale = 1 / dot(normal, direction)
    u, v = dot(second, moment) * scale, -dot(first, moment) * scale
    inside = (u >= 0) & (v >= 0) & (u + v <= 1)
    return (dot(normal, corner) * scale if inside else -1.0), normal


@kernel(fastmath=True, inline=True)
def _mapped(maps: np.ndarray, i: int, vector: tuple, weight: float) -> tuple:
    x, y, z = vector
    return (
        maps[i, 0, 0] * x + maps[i, 0, 1] * y + maps[i, 0, 2] * z + maps[i, 0, 3] * weight,
        maps[i, 1, 0] * x + maps[i, 1, 1] * y + maps[i, 1, 2] * z + maps[i, 1, 3] * weight,
        maps[i, 2, 0] * x + maps[i, 2, 1] * y + maps[i, 2, 2] * z + maps[i, 2, 3] * weight,
    )


@kernel(fastmath=True, inline=True)
def _length_in_scene(maps: np.ndarray, i: int, normal: tuple) -> float:
    x, y, z = normal
    return math.sqrt(
        (maps[i, 0, 0] * x + maps[i, 1, 0] * y + maps[i, 2, 0] * z) ** 2
        + (maps[i, 0, 1] * x + maps[i, 1, 1] * y + maps[i, 2, 1] * z) ** 2
        + (maps[i, 0, 2] * x + maps[i, 1, 2] * y + maps[i, 2, 2] * z) ** 2
    )


@kernel(fastmath=True)
def _reciprocal(vector: tuple) -> tuple:
    return 1 / (vector[0] + 1e-30), 1 / (vector[1] + 1e-30), 1 / (vector[2] + 1e-30)


@kernel(fastmath=True)
def _is_negative(vector: tuple, axis: int) -> int:
    return int((vector[0] if axis == 0 else vector[1] if axis == 1 else vector[2]) < 0)


@kernel
def _uniform(counter: int) -> float:
    return np.int64(random_bits(counter) >> np.uint64(40)) / (1 << 24)
