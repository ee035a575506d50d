from dataclasses import replace

import numpy as np
import pytest

from fewbox import Detector, Scan, metrics
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.model.inference import find_classes
from fewbox.research.data import BenchmarkFolder
from fewbox.research.scoring import score_submodel


@pytest.mark.parametrize("scale", [1.0, 4.0])
def test_a_network_that_goes_by_voxels_scores_full_marks_on_its_own_best_box(block_scene, tmp_path, scale):
    submodel = Detector.load(device="cpu").submodels[0]
    points = block_scene(0).points + np.float32([20, -10, 3])
    best = find_classes(submodel, points, submodel.shown, 0.0, Scan(points))[:1].scaled(1 / scale)
    write_ply(tmp_path / "a.ply", points / scale)
    write_labels(tmp_path / "a.json", Labels(replace(best, scores=None), complete=True))
    scores = score_submodel(replace(submodel, scale=scale), BenchmarkFolder(tmp_path), [0], 4)
    assert [scores.ap(at, best.labels.tolist()) for at in metrics.THRESHOLDS] == [100, 100]
