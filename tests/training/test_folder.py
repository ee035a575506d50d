from dataclasses import replace

import numpy as np
import pytest

from fewbox import FewboxError
from fewbox.cli import app
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.training.folder import LabelledFolder


def test_spellings_of_a_class_are_one_class(block_scene, tmp_path):
    scene = block_scene(0)
    write_ply(tmp_path / "a.ply", scene.points)
    names = np.array(["Night Stand", "night_stand"], object)
    write_labels(tmp_path / "a.json", Labels(replace(scene.boxes, labels=names)))
    assert LabelledFolder(tmp_path).classes == ("Night Stand",)


def test_labels_that_miss_their_scans_are_refused(block_scene, tmp_path):
    scene = block_scene(0)
    write_ply(tmp_path / "a.ply", scene.points)
    write_labels(tmp_path / "a.json", Labels(scene.boxes.scaled(1000)))
    with pytest.raises(FewboxError, match=r"a\.json: its boxes hold no points"):
        LabelledFolder(tmp_path, "z", "m")


def test_train_meets_a_damaged_scan_before_it_starts(block_scene, tmp_path):
    scene = block_scene(0)
    for name in "ab":
        write_ply(tmp_path / f"{name}.ply", scene.points)
        write_labels(tmp_path / f"{name}.json", Labels(scene.boxes))
    (tmp_path / "b.ply").write_bytes((tmp_path / "b.ply").read_bytes()[:-5])
    with pytest.raises(FewboxError, match=r"b\.ply: cut off"):
        app(["train", str(tmp_path), "--out", str(tmp_path / "run"), "--up", "z", "--units", "m"])
    assert not (tmp_path / "run").exists()
