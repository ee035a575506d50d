from dataclasses import replace

import numpy as np
import pytest

from fewbox import Detector, Scan, metrics
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply

NAMES = np.array(["first", "second"], object)
# Of the floor, the first block and the second.
FIELDS = {"colors": [(140, 130, 120), (190, 60, 50), (60, 90, 190)], "intensity": [0.3, 0.1, 0.8]}


def painted(scene, field, light):
    values = np.array(FIELDS[field], float)[scene.instance_ids + 1] * light
    values *= np.random.default_rng(0).uniform(0.9, 1.1, values.shape)
    return Scan(
        scene.points, **{field: values.clip(0, 255).astype(np.uint8) if field == "colors" else values}
    )


def taught(base, folder, block_scene, field, labels_of):
    for seed, light in enumerate((0.6, 1.0, 1.2)):
        scene = block_scene(seed, ("block",) * 2)
        scan = painted(scene, field, light)
        write_ply(folder / f"{seed}.ply", scan.points, scan.colors, intensity=scan.intensity)
        write_labels(folder / f"{seed}.json", labels_of(replace(scene.boxes, labels=NAMES)))
    base.teach(folder, instant=True).save(folder / "model.safetensors")
    return Detector.load(folder / "model.safetensors")


def names_on_blocks(detector, scan, scene):
    found = detector.detect(scan)
    return [sorted(found.labels[there]) for there in metrics.overlaps(scene.boxes, found) > 0.25]


@pytest.mark.parametrize("field", FIELDS)
def test_two_classes_of_one_shape_are_told_apart_in_other_light(base, tmp_path, block_scene, field):
    detector, scene = taught(base, tmp_path, block_scene, field, Labels), block_scene(9, ("block",) * 2)
    assert names_on_blocks(detector, painted(scene, field, 0.5), scene) == [["first"], ["second"]]
    assert all(names_on_blocks(detector, scene.points, scene))  # without the field, they are still found


def test_rejecting_another_colour_of_the_same_shape_teaches_the_colour(base, tmp_path, block_scene):
    def labels_of(boxes):
        return Labels(boxes[:1], negatives=replace(boxes[1:], labels=NAMES[:1]))

    detector, scene = taught(base, tmp_path, block_scene, "colors", labels_of), block_scene(9, ("block",) * 2)
    assert names_on_blocks(detector, painted(scene, "colors", 0.5), scene) == [["first"], []]


def test_colour_has_no_effect_where_the_examples_show_no_need_for_it(base, tmp_path, block_scene):
    detector = taught(base, tmp_path, block_scene, "colors", lambda boxes: Labels(boxes[:1]))
    scene = block_scene(9, ("block",) * 2)
    assert np.array_equal(
        detector.detect(painted(scene, "colors", 1)).scores, detector.detect(scene.points).scores
    )
