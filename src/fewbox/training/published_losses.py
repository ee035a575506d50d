"""VoteNet's losses as published, less its fault of taking the padding for boxes."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, huber_loss

from fewbox import ops
from fewbox.geometry.scene import UNKNOWN
from fewbox.nn.network import Prediction
from fewbox.nn.published import NEGATIVE_BEYOND, BinGuesses, encode_heading, pick
from fewbox.nn.refining import weighted_mean
from fewbox.nn.truth import Match, Truth, inside_boxes

POSITIVE_WEIGHT, NEGATIVE_WEIGHT = 0.8, 0.2
FAR = 1e6


def published_losses(
    prediction: Prediction, points: Tensor, truth: Truth, size_priors: Tensor, oriented: bool
) -> dict[str, Tensor]:
    match, guesses = prediction.match, prediction.boxes
    assert match is not None, "the network must be given the truth"
    owners = truth.owners.gather(1, prediction.seed_index).long()
    votes = prediction.proposals.votes
    if oriented:
        vote = _votes_for_boxes(votes, ops.gather(points, prediction.seed_index), truth)
    else:
        vote = _votes_for_instances(votes, owners, points, truth)
    known = owners.gather(1, prediction.proposals.leaders) != UNKNOWN
    counted = match.positive | ((match.distance > NEGATIVE_BEYOND) & known)
    wrong = _entropy(guesses.objectness, match.positive.long())
    wrong = wrong * torch.where(match.positive, POSITIVE_WEIGHT, NEGATIVE_WEIGHT)
    listed = match.positive & (match.classes >= 0)
    return {
        "vote": 10 * vote,
        "objectness": 5 * weighted_mean(wrong, counted),
        "centre": 10 * _centre_chamfer(guesses.centres, match, truth),
        **_shape_losses(guesses, ops.gather(truth.boxes, match.box), match, size_priors),
        "class": weighted_mean(_entropy(prediction.class_logits, match.classes.clamp(min=0)), listed),
        **prediction.losses,
    }


def _votes_for_boxes(votes: Tensor, seeds: Tensor, truth: Truth) -> Tensor:
    """SUN RGB-D: a seed inside boxes votes for the centre of whichever it comes closest to."""
    inside = inside_boxes(seeds[:, :, None], truth.boxes[:, None]) & truth.valid[:, None]
    misses = (votes[:, :, None] - truth.boxes[:, None, :, :3]).abs().sum(-1).masked_fill(~inside, FAR)
    return weighted_mean(misses.min(-1).values, inside.any(-1))


def _votes_for_instances(votes: Tensor, owners: Tensor, points: Tensor, truth: Truth) -> Tensor:
    """ScanNet: a seed votes for the middle of the axis-aligned hull of its instance's points."""
    scenes, boxes = truth.valid.shape
    index = truth.owners.long().masked_fill(truth.owners < 0, boxes)[..., None].expand_as(points)
    low, high = (
        points.new_zeros(scenes, boxes + 1, 3).scatter_reduce_(1, index, points, end, include_self=False)
        for end in ("amin", "amax")
    )
    misses = (votes - ops.gather((low + high) / 2, owners.clamp(min=0))).abs().sum(-1)
    return weighted_mean(misses, owners >= 0)


def _centre_chamfer(centres: Tensor, match: Match, truth: Truth) -> Tensor:
    squared = (centres[:, :, None] - truth.boxes[:, None, :, :3]).square().sum(-1)
    to_truth = squared.masked_fill(~truth.valid[:, None], FAR).min(2).values
    return weighted_mean(to_truth, match.positive) + weighted_mean(squared.min(1).values, truth.valid)


def _shape_losses(guesses: BinGuesses, boxes: Tensor, match: Match, size_priors: Tensor) -> dict[str, Tensor]:
    heading, residual = encode_heading(boxes[..., 6], guesses.heading_logits.shape[-1])
    classes, listed = match.classes.clamp(min=0), match.positive & (match.classes >= 0)
    turn = huber_loss(pick(guesses.heading_residuals, heading), residual, reduction="none")
    size = huber_loss(
        pick(guesses.size_residuals, classes), boxes[..., 3:6] / size_priors[classes] - 1, reduction="none"
    )
    return {
        "heading_bin": weighted_mean(_entropy(guesses.heading_logits, heading), match.positive),
        "heading": 10 * weighted_mean(turn, match.positive),
        "size_class": weighted_mean(_entropy(guesses.size_logits, classes), listed),
        "size": 10 * weighted_mean(size.mean(-1), listed),
    }


def _entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none").view_as(targets)
