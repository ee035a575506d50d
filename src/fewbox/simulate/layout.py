"""Where things stand in one scene, and the ways to find room for another."""

import math
from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.rng import Rng
from fewbox.simulate.shape import FINISHES, Shape, rotation
from fewbox.simulate.sketch import Sketch

Size = tuple[float, float, float]  # width, depth and height


def _unit_cube() -> Shape:
    sketch = Sketch(0)
    sketch.box((1, 1, 1))
    return sketch.shape()


_CUBE = _unit_cube()


class Thing(NamedTuple):
    """A shape stretched to a size and, once placed, its pose. At yaw 0 its front faces -y."""

    kind: str | None  # None: part of the building
    shape: Shape
    width: float
    depth: float
    height: float
    mirror: int = 1  # -1 swaps its left and right
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0  # of its underside
    yaw: float = 0.0
    solid: int = -1  # its row among the layout's solids

    @property
    def longest(self) -> float:
        return max(self.width, self.depth, self.height)

    @property
    def stretch(self) -> tuple[float, float, float]:
        width, depth, height = self.shape.size
        return self.mirror * self.width / width, self.depth / depth, self.height / height

    def point(self, right: float, back: float) -> tuple[float, float]:
        """The scene's x and y of an offset along this thing's own axes."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + cos * right - sin * back, self.y + sin * right + cos * back

    def tilted(self, pitch: float) -> "Thing":
        triangles = (self.shape.triangles.reshape(-1, 3) * self.stretch) @ rotation(0, pitch, 0).T
        shape = Shape.of(triangles.reshape(-1, 3, 3), self.shape.finishes)
        return Thing(self.kind, shape, *shape.size)


class Layout:
    """A rectangle centred on the origin, and what is in it.

    Every method that places a thing returns it as placed, or None if there was no room. Each takes None too,
    so that a plan need not check whether a kind is allowed or whether the step before found room.
    """

    def __init__(self, rng: Rng, catalogue: Catalogue, width: float, depth: float) -> None:
        self.rng, self.catalogue = rng, catalogue
        self.width, self.depth = width, depth
        self.things: list[Thing] = []
        self.subjects: list[Thing] = []  # what a camera would be pointed at
        self.scale = 1.0
        self.is_table = False  # the rectangle is a table top, not a floor
        self._solids = np.empty((64, 8))  # x, y, cos, sin, half width, half depth, bottom, top
        self._solid_count = 0

    def draw(self, name: str, longest: float | None = None) -> Thing | None:
        """One of the form's shapes, stretched a little, or resized so that its longest side is `longest`."""
        form, rng = self.catalogue.forms.get(name), self.rng
        if form is None:
            return None
        shape = self.catalogue.shape(form, rng)
        factor = (
            longest / max(shape.size) if longest else 1 + rng.either(0.15 if form.place == "small" else 0.06)
        )
        # Both sides alike where they are near equal, so that round things stay round.
        across = factor * (1 + rng.either(0.08))
        width, depth, height = shape.size
        along = across if abs(width - depth) < 0.3 * width else factor * (1 + rng.either(0.06))
        return Thing(form.kind, shape, width * across, depth * along, height * factor, rng.sign())

    def block(self, size: Size, x: float, y: float, z: float = 0, yaw: float = 0) -> Thing:
        """A part of the building, placed without a check for collisions."""
        return self.force(Thing(None, _CUBE, *size), x, y, yaw, z)

    def force(self, thing: Thing, x: float, y: float, yaw: float, z: float = 0) -> Thing:
        solid = self.reserve((thing.width, thing.depth, thing.height), x, y, z, yaw)
        self.things.append(Thing(*thing[:6], x, y, z, yaw, solid))
        return self.things[-1]

    def reserve(self, size: Size, x: float, y: float, z: float = 0, yaw: float = 0) -> int:
        """Keeps later things out of a box."""
        if self._solid_count == len(self._solids):
            self._solids = np.concatenate([self._solids, self._solids])
        row = x, y, math.cos(yaw), math.sin(yaw), size[0] / 2, size[1] / 2, z, z + size[2]
        self._solids[self._solid_count] = row
        self._solid_count += 1
        return self._solid_count - 1

    def is_free(self, size: Size, x: float, y: float, z: float = 0, yaw: float = 0, ignore: int = -1) -> bool:
        cos, sin, right, back = math.cos(yaw), math.sin(yaw), size[0] / 2, size[1] / 2
        if abs(x) + abs(cos) * right + abs(sin) * back > self.width / 2 + 1e-6:
            return False
        if abs(y) + abs(sin) * right + abs(cos) * back > self.depth / 2 + 1e-6:
            return False
        solid = float(x), float(y), cos, sin, right, back, float(z), float(z + size[2])
        return not _collides(self._solids[: self._solid_count], ignore, solid)

    def put(
        self, thing: Thing | None, x: float, y: float, yaw: float, z: float = 0, into: Thing | None = None
    ) -> Thing | None:
        """`into` is a thing whose box this one may enter, as a chair does a table's."""
        if thing is None or not self.is_free(thing[2:5], x, y, z, yaw, into.solid if into else -1):
            return None
        return self.force(thing, x, y, yaw, z)

    def wall(self, side: int) -> Thing:
        """The inner face of one of the four walls, as a thing without depth that faces the room."""
        length, reach = (self.width, self.depth / 2) if side % 2 == 0 else (self.depth, self.width / 2)
        yaw = side * math.pi / 2
        return Thing(None, _CUBE, length, 0, 0, 1, -math.sin(yaw) * reach, math.cos(yaw) * reach, 0, yaw)

    def at_wall(
        self, thing: Thing | None, side: int | None = None, z: float = 0, spread: float = 1
    ) -> Thing | None:
        """With its back to a wall. A `spread` below 1 keeps it toward the wall's middle."""
        if thing is None:
            return None
        rng = self.rng
        for _ in range(8):
            wall = self.wall(rng.randrange(4) if side is None else side)
            slack = (wall.width - thing.width) / 2 - 0.02
            along = max(-slack, min(slack, rng.either(slack * spread * 1.2)))  # often in a corner
            gap = 0.002 if z else 0.02 + 0.15 * rng.random() ** 3
            if placed := self.put(thing, *wall.point(along, -thing.depth / 2 - gap), wall.yaw, z):
                return placed
        return None

    def on_floor(self, thing: Thing | None, spread: float = 1, square: bool = False) -> Thing | None:
        rng = self.rng
        for _ in range(8):
            yaw = rng.randrange(4) * math.pi / 2 + rng.either(0.04) if square else rng.heading()
            x, y = rng.either(spread * self.width / 2), rng.either(spread * self.depth / 2)
            if placed := self.put(thing, x, y, yaw):
                return placed
        return None

    def beside(self, thing: Thing | None, other: Thing | None, side: int, gap: float = 0.01) -> Thing | None:
        """To the other's left (-1) or right (1), with their backs in line."""
        if thing is None or other is None:
            return None
        x, y = other.point(side * ((other.width + thing.width) / 2 + gap), (other.depth - thing.depth) / 2)
        return self.put(thing, x, y, other.yaw, other.z)

    def before(
        self, thing: Thing | None, other: Thing | None, gap: float, turn: float = 0, right: float = 0
    ) -> Thing | None:
        """In front of the other; a negative gap tucks it under."""
        if thing is None or other is None:
            return None
        x, y = other.point(right, -(other.depth + thing.depth) / 2 - gap)
        return self.put(thing, x, y, other.yaw + turn, into=other)

    def near(self, thing: Thing | None, other: Thing | None, gap: float = 0) -> Thing | None:
        """On the floor: slid away from the other in some direction until it is clear, then `gap` farther."""
        if thing is None or other is None:
            return None
        rng = self.rng
        yaw = rng.heading()
        step = (thing.width + thing.depth + other.width + other.depth) / 24
        for _ in range(3):
            direction = rng.heading()
            along_x, along_y = math.cos(direction), math.sin(direction)
            for steps in range(2, 20):
                x, y = other.x + along_x * step * steps, other.y + along_y * step * steps
                if self.is_free(thing[2:5], x, y, 0, yaw):
                    return self.put(thing, x + along_x * gap, y + along_y * gap, yaw)
        return None

    def on_top(
        self, thing: Thing | None, support: Thing | None, turn: float = math.pi, overhang: bool = False
    ) -> Thing | None:
        """Turned from its support by up to `turn`. With `overhang`, only its middle need be over the top."""
        if thing is None or support is None or support.shape.top is None:
            return None
        rng, top, (across, along, up) = self.rng, support.shape.top, support.stretch
        right, back = abs(across) * top.width / 2, along * top.depth / 2
        right, back = (
            (right * 0.5, back * 0.5) if overhang else (right - thing.width * 0.45, back - thing.depth * 0.45)
        )
        for _ in range(3 if min(right, back) >= 0 else 0):
            x, y = support.point(top.x * across + rng.either(right), top.y * along + rng.either(back))
            if placed := self.put(
                thing, x, y, support.yaw + rng.either(turn), support.z + top.z * up, support
            ):
                return placed
        return None

    def feature(self, thing: Thing | None) -> Thing | None:
        """Marks a placed thing as one that a camera may aim at."""
        if thing:
            self.subjects.append(thing)
        return thing

    def surfaces(self) -> tuple[np.ndarray, np.ndarray]:
        """All (T, 3, 3) triangles, posed, and their (T,) surfaces: `FINISHES * thing's index + finish`."""
        counts = [len(thing.shape.finishes) for thing in self.things]
        triangles = np.concatenate([thing.shape.triangles for thing in self.things])
        _pose(
            triangles, np.array(counts), np.array([(*thing.stretch, *thing[6:10]) for thing in self.things])
        )
        first = np.repeat(np.arange(len(counts), dtype=np.int32) * FINISHES, counts)
        return triangles, first + np.concatenate([thing.shape.finishes for thing in self.things])


@kernel
def _pose(triangles: np.ndarray, counts: np.ndarray, poses: np.ndarray) -> None:
    corners, start = triangles.reshape(-1, 3), 0
    for thing in range(len(counts)):
        across, along, up, x, y, z, yaw = poses[thing]
        cos, sin = math.cos(yaw), math.sin(yaw)
        for i in range(start, start + 3 * counts[thing]):
            right, back = corners[i, 0] * across, corners[i, 1] * along
            corners[i, 0], corners[i, 1] = x + cos * right - sin * back, y + sin * right + cos * back
            corners[i, 2] = z + corners[i, 2] * up
        start += 3 * counts[thing]


@kernel
def _collides(solids: np.ndarray, ignore: int, solid: tuple) -> bool:
    """Whether `solid` enters any of the others by over a millimetre, by the separating axis test."""
    x, y, cos, sin, right, back, bottom, top = solid
    for i in range(len(solids)):
        other_x, other_y, other_cos, other_sin, other_right, other_back, other_bottom, other_top = solids[i]
        if i == ignore or min(top, other_top) - max(bottom, other_bottom) < 1e-3:
            continue
        dx, dy = other_x - x, other_y - y
        same, cross = abs(cos * other_cos + sin * other_sin), abs(cos * other_sin - sin * other_cos)
        overlap = min(
            right + same * other_right + cross * other_back - abs(cos * dx + sin * dy),
            back + cross * other_right + same * other_back - abs(cos * dy - sin * dx),
            other_right + same * right + cross * back - abs(other_cos * dx + other_sin * dy),
            other_back + cross * right + same * back - abs(other_cos * dy - other_sin * dx),
        )
        if overlap > 1e-3:
            return True
    return False
