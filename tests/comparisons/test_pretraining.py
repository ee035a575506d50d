import math

import numpy as np
import pytest
import torch

from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.metrics import overlaps
from fewbox.research.comparisons import RECIPES
from fewbox.research.comparisons.contrast import PairBatches, info_nce
from fewbox.research.comparisons.fractals import FractalScenes, attractor, find_kinds
from fewbox.training.loop import Run, train


@pytest.mark.parametrize("count", [None, 3000])
def test_two_views_differ_and_each_point_knows_its_place_in_the_scene(count, task):
    scene = task.scenes[0]
    pairs = PairBatches([scene], 1, 0, count)(0)
    for points, places in zip(pairs.points[:, :200], pairs.places[:, :200], strict=True):
        assert (places[:, None] == torch.from_numpy(scene.points)).all(-1).any(1).all()
        zooms = torch.pdist(points) / torch.pdist(places)
        assert zooms.max() - zooms.min() < 1e-3
    first, second = ({tuple(place) for place in view.tolist()} for view in pairs.places)
    assert first & second and first - second and second - first


def test_info_nce_without_contexts_is_cross_entropy_over_the_matched():
    torch.manual_seed(0)
    logits, places = torch.randn(1, 6, 6), torch.arange(18.0).view(1, 6, 3)
    expected = torch.nn.functional.cross_entropy(logits[0, :5, :5], torch.arange(5))
    torch.testing.assert_close(info_nce(logits, places, torch.arange(6)[None] < 5, False), expected)


def test_scene_contexts_keep_far_negatives_from_drowning_a_near_one():
    places = torch.tensor([[0, 0, 0], [0.3, 0, 0], *([2 + far, 0, 0] for far in range(50))])[None]

    def near_against_far(contexts):
        logits = torch.zeros(1, 52, 52, requires_grad=True)
        info_nce(logits, places, torch.ones(1, 52, dtype=torch.bool), contexts).backward()
        return (logits.grad[0, 0, 1] / logits.grad[0, 0, 2]).item()

    assert near_against_far(False) == pytest.approx(1)
    assert near_against_far(True) == pytest.approx(51 / 2)


@pytest.mark.parametrize(("name", "contexts"), [("pointcontrast", False), ("pt-tfa", True)])
def test_contrast_needs_no_labels_and_hands_its_backbone_on(name, contexts, job_of):
    stages = RECIPES[name](job_of(name))
    first = next(stages)
    assert first.objective.contexts == contexts and not hasattr(first.batches(0), "targets")
    assert next(stages).objective.network.backbone is first.objective.backbone


def test_the_attractor_of_four_halvings_is_sierpinskis_tetrahedron():
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    maps = np.concatenate([np.tile(np.eye(3), (4, 1, 1)), corners[..., None]], 2) / 2
    points = attractor(maps, 4000, np.random.default_rng(0))
    reach = (points @ corners.T).max(1)
    assert reach.min() > 0.9 and reach.max() < 3.001  # hollow: every point is in one of the four corners
    assert np.bincount((points @ corners.T).argmax(1)).min() > 900


def test_fractal_scenes_have_solid_objects_in_tight_boxes_that_do_not_touch():
    kinds = find_kinds(3, np.random.default_rng(0))
    assert kinds.var(1).min() > 0.05
    for seed in range(5):
        scene = FractalScenes(kinds, seed)[0]
        assert np.count_nonzero(overlaps(scene.boxes, scene.boxes)) == len(scene.boxes) >= 5
        assert (instance_ids_from_boxes(scene.points, scene.boxes) == scene.instance_ids).mean() > 0.95
        for box, (axes, row) in enumerate(zip(scene.boxes.axes, scene.boxes.rows, strict=True)):
            np.testing.assert_allclose(
                np.ptp(scene.points[scene.instance_ids == box] @ axes, 0), row[3:6], 1e-4
            )
            assert math.isclose(row[2], row[5] / 2, rel_tol=1e-5)


def test_fractal_pretraining_hands_on_the_whole_detector_but_its_classifier(job_of):
    stages = RECIPES["fractal"](job_of("fractal"))
    first = next(stages)
    train(first, Run())
    old, new = (stage.objective.network.state_dict() for stage in (first, next(stages)))
    differing = {name for name in new if not torch.equal(old[name], new[name])}
    assert differing == {"classifier.weight", "classifier.bias"}
