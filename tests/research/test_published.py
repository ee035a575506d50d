"""VoteNet's box coding, losses, augmentation and post-processing."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewbox.geometry.boxes import Boxes, snap_to_axes
from fewbox.nn.network import Prediction
from fewbox.nn.targets import Targets, match_proposals
from fewbox.nn.voting import Proposals
from fewbox.ops.containment import count_inside
from fewbox.research.networks.votenet import BinHead, BinPredictions, decode_heading, encode_heading, suppress
from fewbox.research.networks.votenet_losses import published_losses
from fewbox.research.views import published_view


@given(st.floats(-10, 10), st.sampled_from([1, 12]))
def test_headings_survive_the_round_trip(yaw, bins):
    index, residual = encode_heading(torch.tensor(yaw), bins)
    assert 0 <= index < bins and abs(residual) <= 1
    assert math.remainder(decode_heading(index, residual, bins) - yaw, math.tau) == pytest.approx(0, abs=1e-5)


def test_heading_bins_are_centered_on_multiples_of_thirty_degrees():
    index, residual = encode_heading(torch.tensor([0, 40, -20.0]).deg2rad(), 12)
    assert index.tolist() == [0, 1, 11]
    assert residual.tolist() == pytest.approx([0, 2 / 3, 2 / 3], abs=1e-5)


def perfect_case():
    """One box and one row of padding. The proposals: positive, ignored, negative beside the padding."""
    box, priors = (
        torch.tensor([2, 0, 0.5, 1.5, 1, 1, math.radians(40)]),
        torch.tensor([[9.0, 9, 9], [1, 2, 1]]),
    )
    boxes = torch.stack([box, torch.tensor([0, 0, 0, 1, 1, 1, 0])])[None]
    points = torch.tensor([[[2.2, 0, 0.5], [1.6, 0, 0.7], [0, 0, 0]]])
    targets = Targets(
        boxes, boxes, torch.tensor([[1, -1]]), torch.tensor([[True, False]]), torch.tensor([[0, 0, -1]])
    )
    sure = 50 * torch.eye(12)
    predictions = BinPredictions(
        sure[[1, 1, 0], :2][None],
        box[:3].repeat(1, 3, 1),
        sure[1].repeat(1, 3, 1),
        torch.full((1, 3, 12), 2 / 3),
        sure[1, :2].repeat(1, 3, 1),
        torch.tensor([0.5, -0.5, 0]).repeat(1, 3, 2, 1),
    )
    index = torch.arange(3)[None]
    match = match_proposals(points, targets)
    match = match._replace(positive=match.distance < 0.3)
    proposals = Proposals(box[:3].repeat(1, 3, 1), None, index, None, points, None)
    return (
        Prediction(index, proposals, predictions, None, None, predictions.size_logits, match, {}, None),
        points,
        targets,
        priors,
    )


def test_perfect_predictions_cost_nothing_and_decode_to_the_box():
    prediction, points, targets, priors = perfect_case()
    assert sum(published_losses(prediction, points, targets, priors, True).values()) == pytest.approx(
        0, abs=1e-5
    )
    head = BinHead(4, 2, oriented=True)
    head.size_priors.copy_(priors)
    torch.testing.assert_close(head.decode(prediction.boxes)[0, 0], targets.boxes[0, 0])


def test_each_loss_has_its_published_form_and_weight():
    prediction, points, targets, priors = perfect_case()
    predictions, proposals = prediction.boxes, prediction.proposals
    wrong = BinPredictions(
        predictions.objectness * 0,
        predictions.centers + 0.1,
        predictions.heading_logits * 0,
        predictions.heading_residuals + 0.2,
        predictions.size_logits * 0,
        predictions.size_residuals + 2,
    )
    moved = proposals._replace(votes=proposals.votes + 0.1)
    prediction = prediction._replace(boxes=wrong, proposals=moved, class_logits=wrong.size_logits)
    expected = {
        "vote": 10 * 0.3,
        "objectness": 5 * math.log(2) * (0.8 + 0.2) / 2,
        "centre": 10 * 2 * 0.03,
        "heading_bin": math.log(12),
        "heading": 10 * 0.2**2 / 2,
        "size_class": math.log(2),
        "size": 10 * 1.5,
        "class": math.log(2),
    }
    losses = published_losses(prediction, points, targets, priors, True)
    assert {name: float(loss) for name, loss in losses.items()} == pytest.approx(expected, abs=1e-4)
    # On ScanNet, votes aim at the middle of the instance's points: (1.9, 0, 0.6).
    assert published_losses(prediction, points, targets, priors, False)["vote"] == pytest.approx(3, abs=1e-4)
    assert published_losses(perfect_case()[0], points, targets, priors, False)["vote"] == pytest.approx(
        2, abs=1e-4
    )


def test_suppression_goes_by_hulls_within_a_class_and_drops_empty_and_unlikely_boxes():
    points = np.random.default_rng(0).uniform(-1, 1, (5000, 3)).astype(np.float32)
    thin = [0, 0, 0, 2, 0.2, 1]
    boxes = np.array([[*thin, 0.8], [*thin, -0.8], [*thin, 0.8], [9, 9, 9, 1, 1, 1, 0], [*thin, 0]])
    classes = np.array([[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [1, 0], [1, 0]])
    found = suppress(points, boxes, np.array([0.9, 0.8, 0.5, 1, 0.04]), classes)
    np.testing.assert_array_equal(found.boxes, boxes[[0, 2]])  # the second crosses the first, with one hull
    np.testing.assert_allclose(found.scores, [[0.81, 0.09], [0.2, 0.3]])


def test_counting_agrees_with_boxes_contains(block_scene):
    scene = block_scene(1)
    boxes = scene.boxes.moved(np.array([0.2, 0.1, 0.1]))
    expected = boxes.contains(scene.points).sum(1)
    assert count_inside(scene.points, boxes.rows, 10**6).tolist() == expected.tolist()
    assert count_inside(scene.points, boxes.rows, 6).tolist() == [6] * 3


def test_snapping_swaps_the_sides_of_a_box_turned_a_quarter():
    snapped = snap_to_axes(np.array([[1, 2, 3, 4, 2, 1, 0.1], [1, 2, 3, 4, 2, 1, -1.5]]))
    np.testing.assert_allclose(snapped, [[1, 2, 3, 4, 2, 1, 0], [1, 2, 3, 2, 4, 1, 0]], atol=1e-9)


@given(st.integers(0, 1000), st.booleans(), st.sampled_from([None, 2048, 5000]))
def test_augmented_boxes_still_hold_their_points(block_scene, seed, oriented, count):
    scene = replace(block_scene(seed, oriented=oriented), scale=1.5)
    sample = published_view(scene, np.random.default_rng(seed), oriented, count)
    inside = Boxes.from_rows(sample.boxes, sample.labels).contains(sample.points, 1e-4)
    assert all(inside[box, sample.instance_ids == box].all() for box in range(3))
    assert count in (None, len(sample.points))
    zoom = sample.boxes[:, 5] / scene.boxes.size[:, 2] / 1.5
    assert ((zoom >= 0.85) & (zoom <= 1.15)).all() if oriented else np.allclose(zoom, 1)
    assert oriented or not sample.boxes[:, 6].any()
