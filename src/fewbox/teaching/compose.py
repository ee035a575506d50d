"""Copy-paste augmentation: examples are resized and placed in a simulated scene, with occlusion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.sampling import change_frame
from fewbox.geometry.scene import Scene
from fewbox.ops.containment import points_in_box
from fewbox.ops.jit import kernel
from fewbox.teaching.backdrops import ON_THE_FLOOR, Backdrop
from fewbox.teaching.lidar import resampled
from fewbox.teaching.support import Example

ATTEMPTS = 12
MOST_INTRUDERS = 12  # points of the scene that may lie inside a new object
FEWEST_SEEN, LEAST_SEEN_SHARE = 20, 0.12  # below either, an object is too hidden to ask for
FEWEST_SEEN_OUTDOORS = 5
RAY_WIDTH = 0.05  # at the model's scale, at the distance of the middle of the scene
DEPTH_SLACK = 0.2


def compose(
    where: Backdrop, examples: Sequence[Example], scale: float, reshape: float, rng: np.random.Generator
) -> Scene:
    """`reshape` is the largest factor on a side. An example that finds no room is left out."""
    backdrop, ground, lidar = where
    assert backdrop.instance_ids is not None
    points, instance_ids, boxes = backdrop.points, backdrop.instance_ids, backdrop.boxes
    for example in examples:
        factors = scale * _reshaping(example.size, reshape, rng)
        place = _find_place(
            points, ground, boxes[:0] if lidar else boxes, example, factors, backdrop.viewpoint, rng
        )
        if place is not None:
            foot, yaw = place
            shown = change_frame(example.points, np.zeros(3), yaw_rotation(yaw) * factors) + np.float32(foot)
            if lidar and backdrop.viewpoint is not None:
                shown = resampled(shown, backdrop.viewpoint, lidar)
            size = example.size * np.abs(factors)
            covered = _in_box(points, foot - (0, 0, 0.05), size * (0.95, 0.95, 1), yaw)
            points = np.concatenate([points[~covered], shown])
            instance_ids = np.concatenate([instance_ids[~covered], np.full(len(shown), len(boxes), np.int16)])
            box = Boxes.from_rows([*(foot + (0, 0, size[2] / 2)), *size, yaw], [example.label])  # noqa: RUF005
            boxes = Boxes.join([boxes, box])
    before = np.bincount(instance_ids[instance_ids >= 0], minlength=len(boxes))
    if backdrop.viewpoint is not None and len(points):
        ray = np.radians((lidar and lidar.beam_step) or 0.35)
        seen = _in_sight(
            points, instance_ids, backdrop.viewpoint.astype(np.float64), len(backdrop.boxes), ray
        )
        points, instance_ids = points[seen], instance_ids[seen]
    after = np.bincount(instance_ids[instance_ids >= 0], minlength=len(boxes))
    scene = replace(backdrop, points=points, instance_ids=instance_ids, boxes=boxes)
    return scene.with_boxes(
        (after >= (FEWEST_SEEN_OUTDOORS if lidar else FEWEST_SEEN)) & (after >= LEAST_SEEN_SHARE * before)
    )


def _reshaping(size: np.ndarray, most: float, rng: np.random.Generator) -> np.ndarray:
    """(3,) factors, the second of either sign. A square footprint may be a round thing's, so stays square."""
    logs = rng.triangular(-1, 0, 1, 3) + 0.6 * rng.triangular(-1, 0, 1)
    if abs(np.log(size[0] / size[1])) < 0.25:
        logs[1] = logs[0]
    return most**logs * (1, rng.choice((-1, 1)), 1)


def _find_place(
    points: np.ndarray,
    ground: np.ndarray,
    boxes: Boxes,
    example: Example,
    factors: np.ndarray,
    viewpoint: np.ndarray | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float] | None:
    """The middle of the bottom face and the yaw of a free place, on the floor or on another object."""
    size = example.size * np.abs(factors)
    elevation = example.elevation * factors[2]
    tops = np.flatnonzero(boxes.size[:, :2].prod(1) > 0.6 * size[0] * size[1])
    # A scan from one side holds only the near surfaces, so those must face the sensor again.
    near_x, near_y = example.points[:, :2].mean(0) / example.size[:2] * np.sign(factors[:2])
    one_sided = viewpoint is not None and np.hypot(near_x, near_y) > 0.04
    for _ in range(ATTEMPTS):
        if len(tops) and rng.random() < (0.5 if elevation > ON_THE_FLOOR else 0.1):
            under = boxes[rng.choice(tops)]
            foot = (
                under.center + under.size * (0, 0, 0.5) + under.size[:2].min() * rng.normal(0, (0.1, 0.1, 0))
            )
        elif len(ground):
            foot = rng.choice(ground) + np.array([0, 0, elevation * (rng.random() < 0.5)])
        else:
            continue
        yaw = rng.uniform(-np.pi, np.pi)
        if viewpoint is not None and one_sided:
            toward = viewpoint - foot
            yaw = np.arctan2(toward[1], toward[0]) - np.arctan2(near_y, near_x) + rng.normal(0, 0.35)
        if _in_box(points, foot + (0, 0, 0.08), size, yaw).sum() <= MOST_INTRUDERS:  # noqa: RUF005
            return foot, yaw
    return None


def _in_box(points: np.ndarray, foot: np.ndarray, size: np.ndarray, yaw: float) -> np.ndarray:
    return points_in_box(points, np.array([foot[0], foot[1], foot[2] + size[2] / 2, *size.tolist(), yaw]))


@kernel
def _in_sight(
    points: np.ndarray, instance_ids: np.ndarray, viewpoint: np.ndarray, first_pasted: int, finest: float
) -> np.ndarray:
    """(N,) bool: not behind a pasted object nor, if pasted itself, behind anything."""
    distances = np.empty(len(points))
    for i in range(len(points)):
        x, y, z = points[i, 0] - viewpoint[0], points[i, 1] - viewpoint[1], points[i, 2] - viewpoint[2]
        distances[i] = np.sqrt(x * x + y * y + z * z) + 1e-6
    step = max(RAY_WIDTH * len(points) / distances.sum(), finest)  # radians
    columns = int(2 * np.pi / step) + 1
    nearest = np.full((2, columns * (int(2 / step) + 1)), np.inf, np.float32)  # of anything; of pasted things
    rays = np.empty(len(points), np.int64)
    for i in range(len(points)):
        bearing = np.arctan2(points[i, 1] - viewpoint[1], points[i, 0] - viewpoint[0]) + np.pi
        rise = (points[i, 2] - viewpoint[2]) / distances[i] + 1
        rays[i] = int(rise / step) * columns + int(bearing / step)
        for layer in range(1 + (instance_ids[i] >= first_pasted)):
            nearest[layer, rays[i]] = min(nearest[layer, rays[i]], distances[i])
    seen = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        seen[i] = distances[i] <= nearest[0 if instance_ids[i] >= first_pasted else 1, rays[i]] + DEPTH_SLACK
    return seen
