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
from fewbox.teaching.support import LabelledScan

WINDOW_REACH = np.array([6.0, 6.0, 4.0])  # at the model's scale
PLAIN_WINDOWS = 3  # from each complete scan, wherever they fall

LazyScene = Callable[[], Scene]


def rejected_label(name: str) -> str:
    return f"not\n{name}"  # no label that a file gives holds a line break


def window(scan: LabelledScan, center: np.ndarray, group: ClassGroup) -> Scene:
    """The scan's surroundings of `center`, with the topic's examples and rejected boxes labelled."""
    part = replace(scan.scene, instance_ids=None).around(center, WINDOW_REACH / group.scale)
    points = part.points[voxel_downsample(part.points, VOXEL / 2 / group.scale)]
    own = part.boxes[np.isin(part.boxes.labels, group.classes)]
    negatives = scan.negatives
    negatives = negatives[(np.abs(negatives.center - center) <= WINDOW_REACH / group.scale).all(1)]
    names = np.array([rejected_label(name) for name in negatives.labels], object)
    boxes = Boxes.join([own, replace(negatives, labels=names)])

    # A rejected box never takes points from an example.
    instance_ids, in_rejected = (
        instance_ids_from_boxes(points, own),
        instance_ids_from_boxes(points, negatives),
    )
    instance_ids = np.where((instance_ids < 0) & (in_rejected >= 0), in_rejected + len(own), instance_ids)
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
