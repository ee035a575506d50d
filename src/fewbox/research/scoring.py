"""A trained network's average precision on a benchmark's scans, many at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fewbox import metrics
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.model.appearance import describe
from fewbox.model.decoding import decode
from fewbox.model.inference import find_classes
from fewbox.model.submodel import Submodel
from fewbox.research.data import BenchmarkFolder
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.rooms import network_input
from fewbox.training.batches import Sample, collate

ABOVE_ZERO = 1e-300  # a detector that seeks one class at a time scores 0 for all the others


def score_submodel(
    submodel: Submodel, folder: BenchmarkFolder, scans: Sequence[int], batch: int
) -> metrics.Scores:
    """Over all of the submodel's classes. As in VoteNet, there is no least score: novel classes score low."""
    submodel, rng = replace(submodel, shown=submodel.classes), np.random.default_rng(0)
    targets, found = [], []
    for start in range(0, len(scans), batch):
        scenes = [folder.whole(scan) for scan in scans[start : start + batch]]
        found += [boxes.scaled(1 / submodel.scale) for boxes in _find(submodel, scenes, rng)]
        targets += [scene.boxes for scene in scenes]
    return metrics.score(targets, found, submodel.classes)


def _find(submodel: Submodel, scenes: Sequence[Scene], rng: np.random.Generator) -> list[Boxes]:
    """Each scene's boxes, at the submodel's scale."""
    network = submodel.folded
    if network.settings.by_voxels:
        return [
            find_classes(
                submodel, scene.points * np.float32(submodel.scale), submodel.shown, 0, Scan(scene.points)
            )
            for scene in scenes
        ]
    samples, origins = zip(*(plain_view(scene, submodel, rng) for scene in scenes), strict=True)
    assert isinstance(network, PaperNetwork)
    predictions = network.detect(collate(samples, {}).points.to(next(network.parameters()).device))
    found = []
    for scene, own, origin in zip(scenes, predictions, origins, strict=True):
        appearance = partial(describe, Scan(scene.points), scene.points * np.float32(submodel.scale))
        found.append(decode(submodel, own.as_objects(origin), submodel.shown, ABOVE_ZERO, appearance))
    # The published head has suppressed overlaps by its own rule.
    return found if network.settings.head == "published" else [*map(best_of_overlapping, found)]


def plain_view(scene: Scene, submodel: Submodel, rng: np.random.Generator) -> tuple[Sample, np.ndarray]:
    """The scene, unaugmented, for a network that takes a fixed number of points; and its origin."""
    points, count = scene.points * np.float32(submodel.scale), submodel.network.settings.points
    assert scene.instance_ids is not None
    indices, origin = network_input(points, count, rng)
    rows = scene.boxes.scaled(submodel.scale).moved(-origin).rows
    return Sample(
        scene.name, points[indices] - origin, scene.instance_ids[indices], rows, rows, scene.boxes.labels
    ), origin
