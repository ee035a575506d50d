"""The user's own scans as training scenes, of which only the labelled parts teach anything."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import sample, voxel_downsample
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.roles import with_role
from fewbox.teaching.support import LabelledScan

WINDOW_REACH = np.array([6.0, 6.0, 4.0])  # at the model's scale
PLAIN_WINDOWS = 3  # from each complete scan, wherever they fall

LazyScene = Callable[[], Scene]


def window(scan: LabelledScan, center: np.ndarray, group: ClassGroup) -> Scene:
    """The scan's surroundings of `center`, with the group's examples and rejected boxes labelled."""
    part = replace(scan.scene, instance_ids=None).around(center, WINDOW_REACH / group.scale)
    points = part.points[voxel_downsample(part.points, VOXEL / 2 / group.scale)]
    own = part.boxes[np.isin(part.boxes.labels, group.classes)]
    negatives = scan.negatives[(np.abs(scan.negatives.center - center) <= WINDOW_REACH / group.scale).all(1)]
    boxes = Boxes.join([own, with_role(negatives, "rejected")])

    # A rejected box never takes points from an example.
    in_example, in_rejected = (instance_ids_from_boxes(points, part) for part in (own, negatives))
    instance_ids = np.where((in_example < 0) & (in_rejected >= 0), in_rejected + len(own), in_example)
    unsure = instance_ids_from_boxes(points, scan.scene.boxes) >= 0 if scan.complete else True
    instance_ids[(instance_ids == BACKGROUND) & unsure] = UNKNOWN
    return Scene(part.name, points, boxes, instance_ids, group.scale)


def own_scenes(scans: Sequence[LabelledScan], group: ClassGroup) -> list[LazyScene]:
    """Each is cut when first needed: of thousands of labels, a fine-tune visits a few hundred."""
    places = [(scans[one.scan], one.center) for one in group.examples if one.scan is not None]
    for scan in scans:
        plain = sample(scan.scene.points, PLAIN_WINDOWS * scan.complete)
        places += [(scan, center) for center in (*scan.negatives.center, *plain)]
    return [cache(partial(window, scan, center, group)) for scan, center in places]
