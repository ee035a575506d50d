"""The user's own scans as training scenes, of which only the labelled parts teach anything."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.owners import owners_from_boxes
from fewbox.geometry.sampling import sample, thin
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.teaching.course import LabelledScan
from fewbox.teaching.plan import Topic

WINDOW_REACH = np.array([6.0, 6.0, 4.0])  # at the model's scale
PLAIN_WINDOWS = 3  # from each complete scan, wherever they fall

LazyScene = Callable[[], Scene]


def rejected_label(name: str) -> str:
    return f"not\n{name}"  # no label that a file gives holds a line break


def window(scan: LabelledScan, center: np.ndarray, topic: Topic) -> Scene:
    """The scan's surroundings of `center`, with the topic's examples and rejected boxes labelled."""
    part = replace(scan.scene, owners=None).around(center, WINDOW_REACH / topic.scale)
    points = part.points[thin(part.points, VOXEL / 2 / topic.scale)]
    own = part.boxes[np.isin(part.boxes.labels, topic.classes)]
    negatives = scan.negatives
    negatives = negatives[(np.abs(negatives.center - center) <= WINDOW_REACH / topic.scale).all(1)]
    names = np.array([rejected_label(name) for name in negatives.labels], object)
    boxes = Boxes.join([own, replace(negatives, labels=names)])

    # A rejected box never takes points from an example.
    owners, in_rejected = owners_from_boxes(points, own), owners_from_boxes(points, negatives)
    owners = np.where((owners < 0) & (in_rejected >= 0), in_rejected + len(own), owners)
    unsure = owners_from_boxes(points, scan.scene.boxes) >= 0 if scan.complete else True
    owners[(owners == BACKGROUND) & unsure] = UNKNOWN
    return Scene(part.name, points, boxes, owners, topic.scale)


def own_scenes(scans: Sequence[LabelledScan], topic: Topic) -> list[LazyScene]:
    """Each is cut when first needed: of thousands of labels, a fine-tune visits a few hundred."""
    places = [(scans[one.scan], one.center) for one in topic.examples if one.scan is not None]
    for scan in scans:
        plain = sample(scan.scene.points, PLAIN_WINDOWS * scan.complete)
        places += [(scan, center) for center in (*scan.negatives.center, *plain)]
    return [cache(partial(window, scan, center, topic)) for scan, center in places]
