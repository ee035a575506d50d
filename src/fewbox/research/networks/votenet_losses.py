"""VoteNet's losses as published, less its fault of taking the padding for boxes."""

from typing import cast

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, huber_loss

from fewbox import ops
from fewbox.geometry.scene import UNKNOWN
from fewbox.nn.network import Prediction
from fewbox.nn.refining import weighted_mean
from fewbox.nn.targets import Match, Targets, inside_boxes
from fewbox.research.networks.votenet import NEGATIVE_BEYOND, BinPredictions, encode_heading, pick

POSITIVE_WEIGHT, NEGATIVE_WEIGHT = 0.8, 0.2
FAR = 1e6


def published_losses(
    prediction: Prediction, points: Tensor, targets: Targets, size_priors: Tensor, oriented: bool
) -> dict[str, Tensor]:
    match, predictions = prediction.match, cast(BinPredictions, prediction.boxes)
    assert match is not None, "the network must be given targets"
    instance_ids = targets.instance_ids.gather(1, prediction.seed_index).long()
    votes = prediction.proposals.votes
    if oriented:
        vote = _votes_for_boxes(votes, ops.gather(points, prediction.seed_index), targets)
    else:
        vote = _votes_for_instances(votes, instance_ids, points, targets)
    known = instance_ids.gather(1, prediction.proposals.leaders) != UNKNOWN
    counted = match.positive | ((match.distance > NEGATIVE_BEYOND) & known)
    entropy = _entropy(predictions.objectness, match.positive.long())
    entropy = entropy * torch.where(match.positive, POSITIVE_WEIGHT, NEGATIVE_WEIGHT)
    listed = match.positive & (match.classes >= 0)
    return {
        "vote": 10 * vote,
        "objectness": 5 * weighted_mean(entropy, counted),
        "centre": 10 * _center_chamfer(predictions.centers, match, targets),
        **_shape_losses(predictions, ops.gather(targets.boxes, match.box), match, size_priors),
        "class": weighted_mean(_entropy(prediction.class_logits, match.classes.clamp(min=0)), listed),
        **prediction.losses,
    }


def _votes_for_boxes(votes: Tensor, seeds: Tensor, targets: Targets) -> Tensor:
    """SUN RGB-D: a seed inside boxes votes for the centre of whichever it comes closest to."""
    inside = inside_boxes(seeds[:, :, None], targets.boxes[:, None]) & targets.valid[:, None]
    errors = (votes[:, :, None] - targets.boxes[:, None, :, :3]).abs().sum(-1).masked_fill(~inside, FAR)
    return weighted_mean(errors.min(-1).values, inside.any(-1))


def _votes_for_instances(votes: Tensor, instance_ids: Tensor, points: Tensor, targets: Targets) -> Tensor:
    """ScanNet: a seed votes for the middle of the axis-aligned hull of its instance's points."""
    scenes, boxes = targets.valid.shape
    index = (
        targets.instance_ids.long().masked_fill(targets.instance_ids < 0, boxes)[..., None].expand_as(points)
    )
    low, high = (
        points.new_zeros(scenes, boxes + 1, 3).scatter_reduce_(1, index, points, end, include_self=False)
        for end in ("amin", "amax")
    )
    errors = (votes - ops.gather((low + high) / 2, instance_ids.clamp(min=0))).abs().sum(-1)
    return weighted_mean(errors, instance_ids >= 0)


def _center_chamfer(centers: Tensor, match: Match, targets: Targets) -> Tensor:
    squared = (centers[:, :, None] - targets.boxes[:, None, :, :3]).square().sum(-1)
    to_targets = squared.masked_fill(~targets.valid[:, None], FAR).min(2).values
    return weighted_mean(to_targets, match.positive) + weighted_mean(squared.min(1).values, targets.valid)


def _shape_losses(
    predictions: BinPredictions, boxes: Tensor, match: Match, size_priors: Tensor
) -> dict[str, Tensor]:
    heading, residual = encode_heading(boxes[..., 6], predictions.heading_logits.shape[-1])
    classes, listed = match.classes.clamp(min=0), match.positive & (match.classes >= 0)
    turn = huber_loss(pick(predictions.heading_residuals, heading), residual, reduction="none")
    size = huber_loss(
        pick(predictions.size_residuals, classes),
        boxes[..., 3:6] / size_priors[classes] - 1,
        reduction="none",
    )
    return {
        "heading_bin": weighted_mean(_entropy(predictions.heading_logits, heading), match.positive),
        "heading": 10 * weighted_mean(turn, match.positive),
        "size_class": weighted_mean(_entropy(predictions.size_logits, classes), listed),
        "size": 10 * weighted_mean(size.mean(-1), listed),
    }


def _entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none").view_as(targets)
