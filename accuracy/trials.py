"""One way of teaching, tried on one task."""

import argparse
import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from accuracy.tasks import Labelled, Task, real_task, unseen_task
from fewbox import Detector, metrics
from fewbox.progress import silent
from fewbox.simulate import HELD_OUT_KINDS
from fewbox.teaching import Recipe, read_course, teach
from fewbox.thresholds import AP_MIN_SCORE

FULL = Recipe()
BATCH = FULL.own_scenes + FULL.composed_scenes
NO_RIVALS = -1.0
RECIPES = {
    "default": FULL,
    "instant": replace(FULL, steps=0),
    "instant-no-rivals": replace(FULL, steps=0, twin=NO_RIVALS),
    "no-rivals": replace(FULL, twin=NO_RIVALS, kinship=None),
    "no-twins": replace(FULL, kinship=None),
    "no-pasting": replace(FULL, most_pasted=0),
    "no-reshaping": replace(FULL, reshape=1.0),
    "no-own-scans": replace(FULL, own_scenes=0, composed_scenes=BATCH),
    # The usual way: the shots' scans alone, where all that has no box is background. Its steps are quicker,
    # so it gets more of them in the same time.
    "plain": replace(FULL, steps=230, own_scenes=BATCH, composed_scenes=0, twin=NO_RIVALS, caution=0),
}


def taught(base: Detector, task: Task, shots: int, seed: int, recipe: Recipe) -> tuple[Detector, float]:
    """Also gives the seconds that teaching took."""
    with tempfile.TemporaryDirectory() as folder:
        task.write_shots(shots, seed, Path(folder))
        started = time.perf_counter()
        course = read_course(folder, base.classes, "auto", "auto", silent)
    if not recipe.composed_scenes:
        course = replace(course, scans=[replace(scan, complete=True) for scan in course.scans])
    return Detector(teach(base.lessons, course, recipe, 0, silent)), time.perf_counter() - started


def scored(detector: Detector, scans: Labelled, classes: tuple[str, ...] | None = None) -> metrics.Scores:
    if classes is not None:  # the other lessons' boxes would not count
        detector = Detector([lesson for lesson in detector.lessons if set(lesson.shown) & set(classes)])
    found = [detector.detect(scan, AP_MIN_SCORE) for scan, _ in scans]
    return metrics.score([boxes for _, boxes in scans], found, classes)


def trial(options: argparse.Namespace, job: tuple[str, str, int, int]) -> tuple[tuple, list[float]]:
    name, recipe, shots, seed = job
    logging.disable(logging.WARNING)
    if options.jobs > 1:
        torch.set_num_threads(1)
    if name == "tabletop":
        task = real_task(options.data / name)
    else:
        task = unseen_task(name, tuple(kind for kind in HELD_OUT_KINDS if kind != name))
    detector, seconds = taught(
        Detector.load(options.model, options.device), task, shots, seed, RECIPES[recipe]
    )
    scores = scored(detector, task.query, task.classes)
    return job, [scores.ap(0.25), scores.ap(0.5), seconds]
