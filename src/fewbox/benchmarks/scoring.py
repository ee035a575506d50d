"""A trained network's average precision on a benchmark's scans, many at a time."""

from collections.abc import Sequence

import numpy as np
import torch

from fewbox import metrics
from fewbox.benchmarks.data import BenchmarkFolder
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import Scene
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.geometry.whole import network_input
from fewbox.lesson import Lesson
from fewbox.nn.guesses import Guesses
from fewbox.training.batches import Sample, collate


def score_lesson(lesson: Lesson, folder: BenchmarkFolder, scans: Sequence[int], batch: int) -> metrics.Scores:
    network, rng = lesson.folded, np.random.default_rng(0)
    device = next(network.parameters()).device
    truth, found = [], []
    for start in range(0, len(scans), batch):
        scenes = [folder.whole(scan) for scan in scans[start : start + batch]]
        samples, origins = zip(*(plain_view(scene, lesson, rng) for scene in scenes), strict=True)
        guesses = network.guess(torch.as_tensor(collate(samples, {}).points, device=device))
        for own, origin in zip(guesses, origins, strict=True):
            found.append(_named(own, lesson).moved(origin).scaled(1 / lesson.scale))
        truth += [scene.boxes for scene in scenes]
    return metrics.score(truth, found, lesson.classes)


def plain_view(scene: Scene, lesson: Lesson, rng: np.random.Generator) -> tuple[Sample, np.ndarray]:
    """The scene as the lesson's network takes it, with no augmentation, and where its origin went."""
    points, count = scene.points * np.float32(lesson.scale), lesson.network.settings.points
    assert scene.owners is not None
    indices, origin = network_input(points, count, rng)
    rows = scene.boxes.scaled(lesson.scale).moved(-origin).rows
    return Sample(
        scene.name, points[indices] - origin, scene.owners[indices], rows, rows, scene.boxes.labels
    ), origin


def _named(guesses: Guesses, lesson: Lesson) -> Boxes:
    """Every box once for each class. As in VoteNet, there is no least score: novel classes score low."""
    published = lesson.network.settings.head == "published"
    box, column = np.nonzero(guesses.scores)
    found = Boxes.from_rows(
        guesses.boxes[box], np.array(lesson.classes, object)[column], guesses.scores[box, column]
    )
    return found if published else best_of_overlapping(found)
