"""Teaching on simulated scans, with limits far enough under today's figures to catch only a collapse."""

import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox import metrics
from fewbox.common.thresholds import AP_MIN_SCORE, DEFAULT_MIN_SCORE
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.model.decoding import recalibrated
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.teaching.calibration import ClassScores, best_threshold, offset_for

PLACES = {
    "piano": {"setting": "room", "sensor": "depth"},
    "car": {"setting": "street", "sensor": "spinning", "beam_step": 0.4, "azimuth_step": 0.3},
}


def plain_boxes(scene, kind):
    """Those with enough points to be asked for, and the others."""
    enough = np.bincount(scene.instance_ids[scene.instance_ids >= 0], minlength=len(scene.boxes)) >= 40
    return (scene.boxes[(scene.boxes.labels == kind) & part] for part in (enough, ~enough))


@pytest.mark.parametrize("steps", [0, 10])
@pytest.mark.parametrize("kind", PLACES)
def test_a_few_boxes_find_the_rest_at_the_default_score(base, tmp_path, caplog, kind, steps):
    scenes = [
        simulate_scene(seed, SimulationSettings(featured=(kind,), **PLACES[kind])) for seed in range(13)
    ]
    for scene in scenes[:5]:
        write_ply(tmp_path / f"{scene.name}.ply", scene.points)
        write_labels(tmp_path / f"{scene.name}.json", Labels(next(plain_boxes(scene, kind))[:1]))
    with caplog.at_level(logging.INFO, "fewbox"):
        detector = base.teach(tmp_path, steps=steps)
    assert f"{kind}: finds " in caplog.text and "each left out in turn" in caplog.text
    truth, ignore = zip(*(plain_boxes(scene, kind) for scene in scenes[5:]), strict=True)
    found = [detector.detect(scene.points, AP_MIN_SCORE) for scene in scenes[5:]]
    curve = metrics.score(truth, found, ignore=ignore).curves[0.25][kind]
    reported = curve.hits[curve.scores >= DEFAULT_MIN_SCORE]
    assert curve.ap > 65
    assert 2 * reported.sum() / (len(reported) + curve.labelled) > 0.6


@given(st.floats(0.3, 0.9), st.integers(0, 1000))
def test_the_threshold_parts_the_objects_from_the_rest_however_low_they_score(typical, seed):
    rng = np.random.default_rng(seed)
    objects, rest = typical * rng.uniform(0.8, 1.1, 40), typical * rng.uniform(0.02, 0.25, 100)
    threshold = best_threshold(ClassScores(objects[:5], np.zeros(0), np.append(objects[5:], rest)))
    assert rest.max() < threshold < objects.min()
    assert recalibrated(threshold, offset_for(threshold)) == pytest.approx(DEFAULT_MIN_SCORE)
