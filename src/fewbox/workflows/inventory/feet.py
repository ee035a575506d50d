"""Where an object meets the ground. Lengths are metres."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.terrain import Terrain

GROUNDED = 0.25  # a box stands on the ground if it starts within this share of its height
STEM = (0.4, 2.0)  # the heights at which a stem is sought: over the grass, under the crown or the arm
STEM_REACH = 0.5  # most points at those heights lie this near to a stem's axis
FEWEST_POINTS = 5
ROUNDNESS = 0.25  # a stem's points are off their circle by less than this share of its radius


def stand(boxes: Boxes, points: np.ndarray, terrain: Terrain) -> tuple[Boxes, np.ndarray]:
    """For boxes among (N, 3) points whose heights are above the terrain.

    Gives the boxes at their true level, and the (n, 2) x and y of their feet. That is the axis of the stem
    where one is seen, since an arm or a crown takes the middle of the box away from it.
    """
    top, height = boxes.center[:, 2] + boxes.size[:, 2] / 2, boxes.size[:, 2]
    grounded = (top - height < GROUNDED * height) & (top > height / 2)
    size = np.column_stack([boxes.size[:, :2], np.where(grounded, top, height)])
    boxes = replace(boxes, center=np.column_stack([boxes.center[:, :2], top - size[:, 2] / 2]), size=size)
    feet, tall = boxes.center[:, :2].copy(), np.flatnonzero(grounded & (top > STEM[1]))
    low = points[(points[:, 2] > STEM[0]) & (points[:, 2] < STEM[1])]
    # Each box is searched separately, as two may share a stem, and with a margin, as it may miss its own.
    tree, radii = KDTree(low[:, :2], balanced_tree=False), size[:, :2].max(1) / 2 + STEM_REACH
    for number in tall:
        near = tree.query_ball_point(feet[number], radii[number])
        if len(near) >= FEWEST_POINTS and (axis := stem_axis(low[near])) is not None:
            feet[number] = axis
    return boxes.moved(terrain.at(feet)[:, None] * (0, 0, 1)), feet


def stem_axis(points: np.ndarray) -> np.ndarray | None:
    """The (2,) x and y of the upright stem that most of the (n, 3) points lie on, if there is one."""
    middle = np.median(points[:, :2], 0)
    near = np.hypot(*(points[:, :2] - middle).T) < STEM_REACH
    if (
        near.sum() < max(FEWEST_POINTS, 0.6 * len(points))
        or np.ptp(points[near, 2]) < (STEM[1] - STEM[0]) / 2
    ):
        return None
    # A scanner sees one side, so the points' middle is off the axis. Kåsa's fit of a circle finds it.
    plan = points[near, :2] - middle
    center = np.linalg.lstsq(np.column_stack([2 * plan, np.ones(len(plan))]), (plan**2).sum(1))[0][:2]
    radii = np.hypot(*(plan - center).T)
    is_round = radii.std() < ROUNDNESS * radii.mean() and radii.mean() < 1.5 * np.ptp(plan, axis=0).max()
    return middle + center if is_round else middle
