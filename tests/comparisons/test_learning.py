from dataclasses import replace

import pytest

from fewbox.research.comparisons import RECIPES
from fewbox.research.methods import parse_method
from fewbox.research.recipe import Job, follow
from fewbox.research.rooms import prepare_points
from fewbox.research.scoring import score_submodel
from fewbox.research.task import Task
from fewbox.training.batches import Sample
from fewbox.training.loop import Run

# FADI tunes one layer at a time under a frozen decoder, which takes more steps.
STEPS = {"pre-training": 10, "training": 60, "association": 150, "discrimination": 150}
LATER_STEPS = 40


def unaugmented(scene, rng):
    indices, origin = prepare_points(scene.points)
    rows = scene.boxes.moved(-origin).rows
    return Sample(
        scene.name,
        scene.points[indices] - origin,
        scene.instance_ids[indices],
        rows,
        rows,
        scene.boxes.labels,
    )


def with_fixed_steps(recipe):
    def fixed(job):
        stages = recipe(job)
        while True:
            try:
                stage = next(stages)
            except StopIteration as end:
                return end.value
            yield replace(stage, steps=STEPS.get(stage.name, LATER_STEPS))

    return fixed


def two_frames(task):
    """Each has one box of a novel class that the other lacks, and base boxes."""
    frames = {}
    for scan in task.scans:
        names = task.folder.labels[scan].boxes.labels.tolist()
        novel = [name for name in names if name in task.novel]
        if len(novel) == 1 < len(names):
            frames.setdefault(novel[0], (scan, names))
    novel = tuple(frames)[:2]
    scans, names = zip(*(frames[name] for name in novel), strict=True)
    return Task(task.folder, scans, tuple(sorted({*names[0], *names[1]})), novel, 1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_learns_two_frames_by_heart_novel_classes_included(name, task, monkeypatch):
    monkeypatch.setattr(Job, "view", staticmethod(unaugmented))
    task = two_frames(task)
    job = parse_method(f"{name}:optimiser=adamw:rate=0.003:copies=1:second_stage=0").job(
        task, "sim", "compact", 100, 2
    )
    submodel, _ = follow(with_fixed_steps(RECIPES[name]), job, Run())
    scores = score_submodel(submodel, task.folder, task.scans, 2)
    novel, base = scores.ap(0.25, task.novel), scores.ap(0.25, task.base)
    print(f"{name}: AP25 {novel:.0f} novel, {base:.0f} base")
    # The bar is low for the methods that may tune only last layers, on features that knew three objects.
    assert novel >= 40 and base >= 50
