import copy
import math

import numpy as np
import pytest
import torch

from fewbox.geometry.scene import UNKNOWN
from fewbox.nn.targets import Match
from fewbox.research.comparisons import RECIPES
from fewbox.research.comparisons.defrcn import box_features, calibrate
from fewbox.research.comparisons.fadi import Association, associate, margin_loss
from fewbox.research.comparisons.generalized import balance_loss
from fewbox.research.comparisons.parts import BalancedScenes, novel_mask
from fewbox.research.comparisons.tfa import CosineClassifier
from fewbox.research.networks.scored_boxes import ScoredBoxes
from fewbox.research.objective import PaperObjective
from fewbox.training.loop import Run, train


def labels_in(scenes):
    return [name for scene in scenes for name in scene.boxes.labels]


def layers_changed_by(stage):
    before = copy.deepcopy(stage.objective.network.state_dict())
    train(stage, Run())
    after = stage.objective.network.state_dict()
    return {name.rpartition(".")[0] for name in before if not torch.equal(before[name], after[name])}


def test_the_balanced_set_has_k_boxes_of_each_class_and_ignores_other_base_objects(task):
    scenes = list(BalancedScenes(task))
    assert sorted(labels_in(scenes)) == sorted(task.classes)
    ignored = 0
    for scene, (scan, shots) in zip(scenes, task.balanced.entries, strict=True):
        whole = task.folder.whole(scan)
        others = [
            box for box, name in enumerate(whole.boxes.labels) if name in task.base and box not in shots
        ]
        np.testing.assert_array_equal(scene.instance_ids == UNKNOWN, np.isin(whole.instance_ids, others))
        ignored += len(others)
    assert ignored


@pytest.mark.parametrize(("name", "shots_seen"), [("tfa", False), ("tfa-joint", True)])
def test_tfa_tunes_only_the_last_layers_and_only_its_joint_form_starts_with_shots(name, shots_seen, job_of):
    job = job_of(name)
    stages = RECIPES[name](job)
    assert bool(set(labels_in(next(stages).batches.scenes)) & set(job.task.novel)) == shots_seen
    assert layers_changed_by(next(stages)) == {"classifier", "head.out", "voting.vote"}


def test_a_cosine_classifier_ignores_lengths():
    classifier, features = CosineClassifier(8, 3), torch.randn(5, 8)
    before = classifier(features)
    classifier.weight.data[0] *= 9
    torch.testing.assert_close(classifier(3 * features), before)
    assert classifier(classifier.weight).diagonal().tolist() == pytest.approx([20] * 3)


def test_branches_leave_base_detections_as_they_were(job_of):
    job = job_of("generalized-fs3d")
    stages, novel = RECIPES["generalized-fs3d"](job), novel_mask(job).numpy()
    base, points = next(stages).objective.network.eval(), job.batches(job.scenes)(0).points[:1]
    tuning = next(stages)
    changed = layers_changed_by(tuning)
    assert {tuple(name.split(".")[:2]) for name in changed} == {("branches", str(n)) for n in range(4)}
    (before,), (after,) = base.detect(points), tuning.objective.network.detect(points)
    count = len(before.boxes)
    np.testing.assert_array_equal(after.boxes[:count], before.boxes)
    np.testing.assert_array_equal(after.scores[:count], before.scores * ~novel)
    np.testing.assert_array_equal(after.scores[count:].any(0), novel)


def test_the_balance_loss_is_not_swamped_by_easy_negatives_and_heeds_hard_ones():
    def pulls(easy):
        logits = torch.tensor([0.0, 0.0] + [-3.0] * easy, requires_grad=True)
        positive = torch.arange(len(logits)) == 0
        balance_loss(logits, positive, torch.ones_like(positive)).backward()
        return logits.grad[0].item(), logits.grad[1].item(), logits.grad[2:].sum().item()

    chance = 1 / (1 + math.exp(3))
    assert pulls(99) == pytest.approx((-(0.5**1.5), 0.5**1.5, 0.99 * chance), rel=1e-4)
    assert pulls(9999)[2] == pytest.approx(chance, rel=1e-3)


def test_defrcn_keeps_the_proposal_gradient_from_the_backbone_and_scales_the_heads(job_of):
    job = job_of("groupfree-defrcn")
    network, batch = job.network(), job.batches(job.scenes)(0)
    _, seeds, features = network.find_seeds(batch.points, batch.targets)
    losses = network.propose(seeds, features)[1]

    def gradient(loss, of):
        return torch.autograd.grad(loss, of, retain_graph=True)[0]

    assert not gradient(losses["sampling"], features).any()
    assert gradient(losses["sampling"], network.to_scores.scale).any()
    undecoupled = gradient(network.voting(seeds, features, features)[1]["sketch"], features)
    assert undecoupled.any()
    torch.testing.assert_close(gradient(losses["sketch"], features), 0.75 * undecoupled)


def test_defrcn_tunes_above_the_backbone_and_then_stores_prototypes(job_of):
    job = job_of("3detr-defrcn")
    stages = RECIPES["3detr-defrcn"](job)
    network = next(stages).objective.network
    changed = layers_changed_by(next(stages))
    assert {name.split(".")[0] for name in changed} == {"to_head", "voting", "head", "classifier"}
    assert next(stages, None) is None
    assert network.prototypes.any(1).all() and torch.equal(network.novel, novel_mask(job))


def test_calibration_moves_only_likely_novel_scores_toward_the_likeness_of_the_box():
    seeds, features = torch.tensor([[0.0, 0, 0], [5, 0, 0], [9, 0, 0]]), torch.eye(2)[[1, 0, 1]]
    boxes = np.column_stack([seeds, np.ones((3, 3)), np.zeros(3)])
    predictions = ScoredBoxes(boxes, np.ones(3), np.float32([[0.3, 0.4], [0.3, 0.4], [0.3, 0.04]]))
    scores = calibrate(predictions, seeds, features, torch.eye(2), torch.tensor([False, True])).scores
    np.testing.assert_allclose(scores, [[0.3, 0.7], [0.3, 0.2], [0.3, 0.04]], atol=1e-6)


def test_box_features_follow_the_turn_of_the_box():
    box, seeds = torch.tensor([[0, 0, 0, 4, 0.5, 1, math.pi / 4]]), torch.tensor([[1.0, 1, 0], [1, -1, 0]])
    assert box_features(box, seeds, torch.eye(2)).tolist() == [[1, 0]]


def test_association_gives_novel_classes_different_base_ones_while_there_are_enough():
    alike = torch.tensor([[1, 0, 0, 0], [0, 1, 0, 0], [0.6, 0.4, 0, 0], [0.9, 0.1, 0, 0]])
    assert associate(alike, torch.tensor([False, False, True, True])).tolist() == [0, 1, 1, 0]
    assert associate(alike, torch.tensor([True, False, True, True])).tolist() == [1, 1, 1, 1]


def test_association_trains_shots_under_their_stand_ins_labels(job_of):
    job = job_of("groupfree-fadi")
    network, batch = job.network(adaptation="cosine"), job.batches(job.task.support)(0)
    losses = Association(network, torch.full((10,), 3))(batch)
    relabelled = batch._replace(
        targets=batch.targets._replace(classes=torch.full_like(batch.targets.classes, 3))
    )
    plain = PaperObjective(network)
    assert losses["class"] == plain(relabelled)["class"] != plain(batch)["class"]
    assert "box" not in losses


def test_fadi_aligns_one_layer_and_then_keeps_it_for_novel_classes_alone(job_of):
    job = job_of("3detr-fadi")
    stages = RECIPES["3detr-fadi"](job)
    original = next(stages).objective.network.head.hidden[-1].linear.weight
    assert layers_changed_by(next(stages)) == {"head.hidden.1.novel.linear", "head.hidden.1.novel.norm"}
    last = next(stages)
    assert layers_changed_by(last) == {"classifier", "head.out"}
    network = last.objective.network
    pair, points = network.head.hidden[-1], last.batches(0).points[:1]
    assert torch.equal(pair.base.linear.weight, original)
    assert not torch.equal(pair.novel.linear.weight, original)
    before = network(points)
    pair.novel.linear.weight.data.neg_()
    after = network(points)
    assert torch.equal((before.class_logits != after.class_logits)[0, :, :-1].any(0), novel_mask(job))
    assert torch.equal(before.boxes.codes, after.boxes.codes)


def test_the_margin_loss_is_the_log_of_each_lead_by_the_weight_of_the_class():
    logits = torch.tensor([[[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.3, 0.5]]]).log()
    match = Match(None, None, torch.tensor([[True, True, False]]), torch.tensor([[0, 1, 2]]))
    expected = -(1 * math.log(0.5 * 0.6) + 3 * math.log(0.5 * 0.3)) / 3
    assert margin_loss(logits, match, torch.tensor([1, 3, 3])).item() == pytest.approx(expected)
