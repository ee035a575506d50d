"""Where things stand in an outdoor scene."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fewbox.geometry.boxes import yaw_rotation
from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.layout import Layout, Thing
from fewbox.simulate.outdoors.terrain import Knot, Terrain, heights, make_terrain
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.lidars import Pattern
from fewbox.simulate.shape import Shape

# The yaws of things that face along each axis.
EAST, NORTH, WEST, SOUTH = math.pi / 2, math.pi, -math.pi / 2, 0.0

_SIDE = 400.0
_MARGIN = 2.0  # things this far outside the coverage can still reach into it
_VARIANTS = 6  # of a form in one scene: each shape costs a copy of its triangles
_UPRIGHT = ("tree", "walk", "street")  # places whose things stay vertical on a slope


class Area(NamedTuple):
    """A rectangle from one corner to the opposite one."""

    x0: float
    x1: float
    y0: float
    y1: float

    @property
    def size(self) -> float:
        return abs((self.x1 - self.x0) * (self.y1 - self.y0))


class Site(Layout):
    """A layout on straight, level ground. `poses` bends it with the road and sets it on the terrain.

    Nothing is placed where the sensor does not look, so a plan may cover more ground than it needs.
    """

    terrain: Terrain

    def __init__(self, rng: Rng, catalogue: Catalogue, pattern: Pattern) -> None:
        super().__init__(rng, catalogue, _SIDE, _SIDE)
        self.coverage, self.bend = pattern.coverage, 0.0
        self.vehicles: list[bool] = []
        self._plumb: list[bool] = []
        self._shapes: dict[str, list[Shape]] = defaultdict(list)
        self._places = catalogue.places_of_kinds
        for x, y, length, width in pattern.stands:
            self.reserve((length, width, 3), x, y)

    @property
    def whole(self) -> Area:
        return Area(-self.coverage.half_x, self.coverage.half_x, -self.coverage.half_y, self.coverage.half_y)

    def shape_ground(self, knots: list[Knot], slope: float, undulation: float) -> None:
        self.terrain = make_terrain(self.rng, knots, slope, undulation, self.bend)

    def sees(self, x: float, y: float, margin: float = _MARGIN) -> bool:
        half_x, half_y, heading, half_angle, radius = self.coverage
        y += self.bend * x * x
        distance = math.hypot(x, y)
        if abs(x) > half_x + margin or abs(y) > half_y + margin or distance > radius + margin:
            return False
        off_axis = abs((math.atan2(y, x) - heading + math.pi) % math.tau - math.pi)
        return (off_axis - half_angle) * distance <= margin

    def spots(self, area: Area, density: float) -> list[tuple[float, float]]:
        """Random places in the part of an area that is seen, `density` to the square metre."""
        rng = self.rng
        count = int(area.size * density + rng.random())
        found = ((rng.uniform(area.x0, area.x1), rng.uniform(area.y0, area.y1)) for _ in range(count))
        return [spot for spot in found if self.sees(*spot)]

    def pick(self, *places: str) -> str:
        """The name of a form that goes in one of the places; an empty one if none is allowed."""
        names = self.catalogue.names(*places)
        return self.rng.choice(names) if names else ""

    def draw(self, name: str, longest: float | None = None) -> Thing | None:
        form, rng = self.catalogue.forms.get(name), self.rng
        if form is None:
            return None
        shapes = self._shapes[name]
        if len(shapes) < _VARIANTS * (3 if name in ("car", "pedestrian") else 1):
            shapes.append(shape := self.catalogue.shape(form, rng))
        else:
            shape = rng.choice(shapes)
        if longest is None and form.place == "any":
            longest = rng.log_uniform(0.6, 4.5)
        width, depth, height = shape.size
        factor = longest / max(shape.size) if longest else 1 + rng.either(0.04)
        spread = 0.15 if form.place in ("tree", "shrub") else 0.03
        across, along = factor * (1 + rng.either(spread)), factor * (1 + rng.either(spread))
        kind = None if form.place == "scenery" else form.kind
        return Thing(kind, shape, width * across, depth * along, height * factor, rng.sign())

    def stand(
        self, thing: Thing | None, x: float, y: float, yaw: float | None = None, core: float = 1, z: float = 0
    ) -> Thing | None:
        """At a random yaw unless told. Only the share `core` of its width and depth needs free ground."""
        if thing is None or not self.sees(x, y, _MARGIN + max(thing.width, thing.depth) / 2):
            return None
        yaw = self.rng.heading() if yaw is None else yaw
        size = thing.width * core, thing.depth * core, thing.height
        if not self.is_free(size, x, y, z, yaw):
            return None
        return self.add(thing, x, y, yaw, z, self.reserve(size, x, y, z, yaw))

    def add(self, thing: Thing, x: float, y: float, yaw: float, z: float = 0, solid: int = -1) -> Thing:
        """Places a thing without a check for collisions, and reserves no room for it."""
        place = self._places.get(thing.kind or "")
        self.things.append(Thing(*thing[:6], x, y, z, yaw, solid))
        self.vehicles.append(place == "road")
        self._plumb.append(place in _UPRIGHT or z < 0)  # what is sunk has foundations
        return self.things[-1]

    def poses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each thing, the (3, 3) matrix and (3,) position that pose its shape, and its yaw."""
        rows = np.array([(*thing.stretch, *thing[6:10], *thing[2:4]) for thing in self.things])
        x, y, z, yaw, width, depth = np.ascontiguousarray(rows[:, 3:].T)
        y, yaw = y + self.bend * x * x, yaw + np.arctan(2 * self.bend * x)
        turns = yaw_rotation(yaw)
        matrices, ground = turns * rows[:, None, :3], np.zeros(len(x))
        # A thing rests on the ground under its two ends and its two sides.
        for axis, side in enumerate((width, depth)):
            reach = np.clip(0.35 * side, 0.1, np.where(self._plumb, 0.2, 4))
            dx, dy = turns[:, :2, axis].T * reach
            ahead, behind = heights(self.terrain, x + dx, y + dy), heights(self.terrain, x - dx, y - dy)
            rise = np.clip((ahead - behind) / (2 * reach), -0.4, 0.4)
            matrices[:, 2, axis] = np.where(self._plumb, 0, rise * rows[:, axis])
            ground += (ahead + behind) / 4
        return matrices, np.column_stack([x, y, z + ground]), yaw
