from dataclasses import replace

import numpy as np
import pytest

from fewbox import Detector, metrics
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import read_scan, write_ply


def best_score(detector, points, box, label="block", iou=0.25):
    found = detector.detect(points, 0, "z", "m")
    return found.scores[(metrics.overlaps(found, box)[:, 0] > iou) & (found.labels == label)].max(initial=0)


def named(boxes, label):
    return replace(boxes.plain(), labels=np.array([label] * len(boxes), object), scores=None)


def add_scan(folder, scene, **labels):
    """With no box of its own. Gives its points as they are read."""
    write_ply(folder / "more.ply", scene.points)
    write_labels(folder / "more.json", Labels(scene.boxes[:0], **labels))
    return read_scan(folder / "more.ply").points


@pytest.fixture
def three_blocks(labelled):
    for seed in range(3):
        folder = labelled(seed=seed)
    return folder


@pytest.mark.parametrize("told_by", ["a rejection", "a complete scan"])
def test_a_wrong_object_loses_score_in_other_scans_too(base, three_blocks, block_scene, monkeypatch, told_by):
    monkeypatch.setattr("fewbox.teaching.negatives.LEAST_SCORE", 1e-4)
    squat, other = block_scene(3, ("slab",)), block_scene(5)
    plain = base.teach(three_blocks, instant=True)
    labels = {"negatives": named(squat.boxes, "block")} if told_by == "a rejection" else {"complete": True}
    add_scan(three_blocks, squat, **labels)
    told = base.teach(three_blocks, instant=True)
    before, after = (
        [best_score(one, other.points, other.boxes[[at]]) for at in (0, 1)] for one in (plain, told)
    )
    assert after[1] < 0.6 * before[1]
    assert after[0] > 0.9 * before[0]


@pytest.mark.parametrize("shift", [0.0, 0.35])
def test_a_rejected_box_on_a_true_object_never_lowers_the_class(base, three_blocks, block_scene, shift):
    scene, other = block_scene(3, ("block",) * 2), block_scene(5)
    plain = base.teach(three_blocks, instant=True)
    points = add_scan(three_blocks, scene, negatives=scene.boxes.moved(np.array([shift, 0, 0])))
    told = base.teach(three_blocks, instant=True)
    assert best_score(told, other.points, other.boxes[:1]) > 0.9 * best_score(
        plain, other.points, other.boxes[:1]
    )
    # The object itself is still found, unless the rejected box was the right one.
    assert (best_score(told, points, scene.boxes[:1], iou=0.6) > 0.55) == bool(shift)


@pytest.mark.parametrize("steps", [0, 2])
def test_a_rejected_box_never_comes_back_in_its_scan(
    base, three_blocks, labelled, block_scene, tmp_path, steps
):
    scene = block_scene(3)
    found = base.teach(three_blocks, instant=True).detect(scene.points)[:1]
    points = add_scan(three_blocks, scene, negatives=named(found, "block"))
    told = base.teach(three_blocks, steps=steps).teach(labelled("later", seed=7), instant=True)
    told.save(tmp_path / "told.safetensors")
    told = Detector.load(tmp_path / "told.safetensors")
    assert best_score(told, np.random.default_rng(0).permutation(points), found, iou=0.5) == 0
    assert best_score(told, points[1:], found, iou=0.5) > 0.55  # another scan


def test_a_rejection_can_be_taken_back(base, labelled, block_scene):
    scene, first = block_scene(0), base.teach(labelled(), instant=True)
    refused = first.teach(labelled("no", names=(), negatives=scene.boxes[:1]), instant=True)
    restored = refused.teach(labelled("yes"), instant=True)
    scores = [best_score(one, scene.points, scene.boxes[:1], iou=0.5) for one in (first, refused, restored)]
    assert scores[1] == 0 and scores[2] > 0.9 * scores[0]


def test_rejecting_the_wrong_name_leaves_the_right_one(base, labelled, block_scene):
    scene, folder = block_scene(0), labelled(names=("block", "slab"))
    plain = base.teach(folder, instant=True)
    add_scan(folder, scene, negatives=replace(scene.boxes, labels=scene.boxes.labels[::-1]))
    told = base.teach(folder, instant=True)
    for at, name in enumerate(("block", "slab")):
        before, after = (best_score(one, scene.points, scene.boxes[[at]], name) for one in (plain, told))
        assert after > 0.9 * before > 0
