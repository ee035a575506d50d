"""One way of teaching, tried on one task."""

import argparse
import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from accuracy.colors import painted
from accuracy.tasks import Labelled, task_named, write_folder
from fewbox import Boxes, Detector, metrics
from fewbox.common.progress import silent
from fewbox.common.thresholds import AP_MIN_SCORE, DEFAULT_MIN_SCORE
from fewbox.teaching import Recipe, read_support_set, teach

FULL = Recipe()
BATCH = FULL.own_scenes + FULL.composed_scenes
RECIPES = {
    "default": FULL,
    "instant": replace(FULL, steps=0),
    "instant-no-competitors": replace(FULL, steps=0, synonym_cosine=-1),
    "instant-all-competitors": replace(FULL, steps=0, synonym_cosine=2),
    "no-relabelling": replace(FULL, relabel_cosine=2),
    "no-pasting": replace(FULL, most_pasted=0),
    "no-reshaping": replace(FULL, reshape=1.0),
    "no-own-scans": replace(FULL, own_scenes=0, composed_scenes=BATCH),
    "no-averaging": replace(FULL, base_weight=0),
}
COLUMNS = "AP25", "AP50", "F1", "best F1", "facing", "teach s"
ANY_CLASS = "clutter"  # the set that is scored with no regard to names


def taught(base: Detector, scans: Labelled, recipe: Recipe) -> tuple[Detector, float]:
    """Also gives the seconds that teaching took."""
    with tempfile.TemporaryDirectory() as folder:
        write_folder(scans, Path(folder))
        started = time.perf_counter()
        support = read_support_set(folder, base.all_classes, "auto", "auto", silent)
    return Detector(teach(base.submodels, support, recipe, 0, silent)), time.perf_counter() - started


def detected(detector: Detector, scans: Labelled) -> list[Boxes]:
    return [detector.detect(scan, AP_MIN_SCORE).plain() for scan, _ in scans]


def scored(scans: Labelled, found: list[Boxes], classes: tuple[str, ...] | None = None) -> metrics.Scores:
    return metrics.score([one.boxes for _, one in scans], found, classes, [one.ignore for _, one in scans])


def f1_scores(curve: metrics.Curve) -> tuple[float, float]:
    """At the default score, and at the best one."""
    f1 = np.append(0, 2 * curve.hits.cumsum() / (np.arange(1, len(curve.hits) + 1) + curve.labelled))
    return f1[(curve.scores >= DEFAULT_MIN_SCORE).sum()], f1.max()


def _facing(scans: Labelled, found: list[Boxes], scores: metrics.Scores, name: str) -> float:
    """The share of the objects found at the default score whose yaw is within 45 degrees of the label's."""
    turns = []
    for number, ((_, labels), boxes) in enumerate(zip(scans, found, strict=True)):
        matches = scores.matches(number)
        own = matches.hit & (boxes.labels == name) & (boxes.scores >= DEFAULT_MIN_SCORE)
        turns.extend(boxes.yaw[own] - labels.boxes.yaw[matches.label[own]])
    return float(np.mean(np.cos(turns) > np.sqrt(0.5))) if turns else 0.0


def _unnamed(boxes: Boxes) -> Boxes:
    return replace(boxes, labels=np.full(len(boxes), "any", object))


def trial(
    options: argparse.Namespace, job: tuple[str, str, int, int]
) -> tuple[tuple, dict[str, list[float]]]:
    """The COLUMNS for each class of each of the task's queries."""
    name, recipe, shots, seed = job
    logging.disable(logging.WARNING)
    if options.jobs > 1:
        torch.set_num_threads(1)
    task = (
        painted(task_named("tabletop", options.data)) if name == "colors" else task_named(name, options.data)
    )
    rows = {}
    base = Detector.load(options.model, options.device)
    detector, seconds = taught(base, task.draw_shots(shots, seed), RECIPES[recipe])
    for query, scans in task.queries.items():
        found, classes = detected(detector, scans), task.classes
        if query == ANY_CLASS:
            scans = [(scan, labels.changed(_unnamed)) for scan, labels in scans]
            found, classes = [*map(_unnamed, found)], ("any",)
        scores = scored(scans, found, classes)
        for label in scores.classes:
            aps = (curves[label].ap for curves in scores.curves.values())
            f1s, facing = f1_scores(scores.curves[0.25][label]), _facing(scans, found, scores, label)
            rows[label if label == query else f"{query}, {label}"] = [*aps, *f1s, facing, seconds]
    return job, rows
