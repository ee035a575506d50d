"""A trained network's average precision on a benchmark's scans, many at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewbox import metrics
from fewbox.benchmarks.data import BenchmarkFolder
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.geometry.whole import network_input
from fewbox.inference import find_classes
from fewbox.lesson import Lesson
from fewbox.nn.guesses import Guesses
from fewbox.training.batches import Sample, collate


def score_lesson(lesson: Lesson, folder: BenchmarkFolder, scans: Sequence[int], batch: int) -> metrics.Scores:
    """Over all of the lesson's classes. As in VoteNet, there is no least score: novel classes score low."""
    lesson, rng = replace(lesson, shown=lesson.classes), np.random.default_rng(0)
    truth, found = [], []
    for start in range(0, len(scans), batch):
        scenes = [folder.whole(scan) for scan in scans[start : start + batch]]
        found += [boxes.scaled(1 / lesson.scale) for boxes in _find(lesson, scenes, rng)]
        truth += [scene.boxes for scene in scenes]
    return metrics.score(truth, found, lesson.classes)


def _find(lesson: Lesson, scenes: Sequence[Scene], rng: np.random.Generator) -> list[Boxes]:
    """Each scene's boxes, at the lesson's scale."""
    network = lesson.folded
    if network.settings.by_voxels:
        return [
            find_classes(lesson, scene.points * np.float32(lesson.scale), lesson.shown, 0, Scan(scene.points))
            for scene in scenes
        ]
    samples, origins = zip(*(plain_view(scene, lesson, rng) for scene in scenes), strict=True)
    guesses = network.guess(collate(samples, {}).points.to(next(network.parameters()).device))
    return [_named(own, lesson).moved(origin) for own, origin in zip(guesses, origins, strict=True)]


def plain_view(scene: Scene, lesson: Lesson, rng: np.random.Generator) -> tuple[Sample, np.ndarray]:
    """The scene, unaugmented, for a network that takes a fixed number of points; and its origin."""
    points, count = scene.points * np.float32(lesson.scale), lesson.network.settings.points
    assert scene.owners is not None
    indices, origin = network_input(points, count, rng)
    rows = scene.boxes.scaled(lesson.scale).moved(-origin).rows
    return Sample(
        scene.name, points[indices] - origin, scene.owners[indices], rows, rows, scene.boxes.labels
    ), origin


def _named(guesses: Guesses, lesson: Lesson) -> Boxes:
    """Every box once for each class."""
    published = lesson.network.settings.head == "published"
    box, column = np.nonzero(guesses.scores)
    found = Boxes.from_rows(
        guesses.boxes[box], np.array(lesson.classes, object)[column], guesses.scores[box, column]
    )
    return found if published else best_of_overlapping(found)
