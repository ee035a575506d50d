"""The user's own scans as training scenes, of which only the labelled parts teach anything."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from fewbox import ops
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.owners import owners_from_boxes
from fewbox.geometry.sampling import sample, thin
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.teaching.course import LabelledScan
from fewbox.teaching.plan import Topic

WINDOW_REACH = np.array([6.0, 6.0, 4.0])  # at the model's scale
SAME_OBJECT_IOU = 0.2
PLAIN_WINDOWS = 3  # from each complete scan, wherever they fall

LazyScene = Callable[[], Scene]


def rejected_label(name: str) -> str:
    return f"not\n{name}"  # no label that a file gives holds a line break


def window(scan: LabelledScan, center: np.ndarray, topic: Topic) -> Scene:
    """The scan's surroundings of `center`, with the topic's examples and rejected boxes labelled."""
    part = replace(scan.scene, owners=None).around(center, WINDOW_REACH / topic.scale)
    points = part.points[thin(part.points, VOXEL / 2 / topic.scale)]
    own = part.boxes[np.isin(part.boxes.labels, topic.classes)]
    negatives = true_negatives(scan, topic)
    negatives = negatives[(np.abs(negatives.center - center) <= WINDOW_REACH / topic.scale).all(1)]
    names = np.array([rejected_label(name) for name in negatives.labels], object)
    boxes = Boxes.join([own, replace(negatives, labels=names)])

    # A rejected box never takes points from an example.
    owners, in_rejected = owners_from_boxes(points, own), owners_from_boxes(points, negatives)
    owners = np.where((owners < 0) & (in_rejected >= 0), in_rejected + len(own), owners)
    unsure = owners_from_boxes(points, scan.scene.boxes) >= 0 if scan.complete else True
    owners[(owners == BACKGROUND) & unsure] = UNKNOWN
    return Scene(part.name, points, boxes, owners, topic.scale)


def lazy_window(scan: LabelledScan, center: np.ndarray, topic: Topic) -> LazyScene:
    """Cut when first needed: of thousands of labels, a fine-tune visits a few hundred."""
    return cache(partial(window, scan, center, topic))


def true_negatives(scan: LabelledScan, topic: Topic) -> Boxes:
    """The topic's rejected boxes, less those on an object that a label of the topic already explains."""
    negatives = scan.negatives[np.isin(scan.negatives.labels, topic.classes)]
    labelled = scan.scene.boxes[np.isin(scan.scene.boxes.labels, topic.classes)]
    return negatives[~(ops.box_iou(negatives.rows, labelled.rows) > SAME_OBJECT_IOU).any(1)]


def windows_without_examples(scan: LabelledScan, topic: Topic) -> list[LazyScene]:
    rejected = (lazy_window(scan, center, topic) for center in true_negatives(scan, topic).center)
    plain = sample(scan.scene.points, PLAIN_WINDOWS * scan.complete)
    return [cut for cut in rejected if len(cut().points)] + [lazy_window(scan, at, topic) for at in plain]
