"""Which things get a box."""

import math

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import voxel_downsample
from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.simulate.layout import Thing
from fewbox.simulate.shape import FINISHES

# In metres at the scene's scale.
SMALLEST, LARGEST = 0.25, 3.2
_SCENERY = 4.2  # anything larger is part of the surroundings, as a desk is to a mug
_CELL = 0.04
_FEWEST_CELLS = 12
_LEAST_SHARE = 0.06  # of the most that one view could show


def label(
    things: list[Thing], points: np.ndarray, surfaces: np.ndarray, scale: float
) -> tuple[Boxes, np.ndarray]:
    """Whole boxes, hidden parts included, for the things that show enough; and each point's instance id."""
    of_point = surfaces // FINISHES  # a point on no surface gets -1, the last entry of `instance_ids`
    even = voxel_downsample(points, _CELL / scale)
    slots = of_point[even] + 1
    cells, sums_x, sums_y = (
        np.bincount(slots, weights, len(things) + 1)[1:].tolist() for weights in (None, *points[even, :2].T)
    )
    # Where points are sparser than cells, as in a small sample of a large room, expect fewer of them.
    cell_area = (_CELL / scale) ** 2 / min(len(points) / 20_000, 1) if len(points) else 0
    instance_ids, boxed = np.full(len(things) + 1, BACKGROUND), list[Thing]()
    for index, (thing, seen, x, y) in enumerate(zip(things, cells, sums_x, sums_y, strict=True)):
        if thing.kind is None or not SMALLEST <= thing.longest * scale <= _SCENERY:
            continue
        if (
            thing.longest * scale > LARGEST
            or seen < _FEWEST_CELLS
            or seen * cell_area < _LEAST_SHARE * _most_visible_area(thing)
            or _is_at_one_end(thing, x / seen, y / seen, scale)
        ):
            instance_ids[index] = UNKNOWN
        else:
            instance_ids[index] = len(boxed)
            boxed.append(thing)
    return boxes_of(boxed), instance_ids.take(of_point)


def boxes_of(things: list[Thing]) -> Boxes:
    """A box's x axis is the way its thing faces, which is the thing's own -y."""
    rows = [
        (t.x, t.y, t.z + t.height / 2, t.depth, t.width, t.height, (t.yaw + math.pi / 2) % math.tau - math.pi)
        for t in things
    ]
    return Boxes.from_rows(rows, [str(thing.kind) for thing in things])


def _is_at_one_end(thing: Thing, x: float, y: float, scale: float) -> bool:
    """Whether a long thing's visible middle is so near one end that its length cannot be inferred."""
    length, yaw = max((thing.width, thing.yaw), (thing.depth, thing.yaw + math.pi / 2))
    offset = (x - thing.x) * math.cos(yaw) + (y - thing.y) * math.sin(yaw)
    return length * scale > 1.1 and abs(offset) > 0.39 * length


def _most_visible_area(thing: Thing) -> float:
    """Three faces of its box or, for a spindly thing, half its surface."""
    across, along, up = thing.stretch
    faces = thing.width * thing.depth + (thing.width + thing.depth) * thing.height
    return min(faces, thing.shape.area * abs(across * along * up) ** (2 / 3) / 2)
