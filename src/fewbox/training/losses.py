"""The losses of the head without size priors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from fewbox import ops
from fewbox.geometry.scene import UNKNOWN
from fewbox.nn.box_coding import decode_boxes, encode_boxes
from fewbox.nn.mask_head import MARGIN, MaskHead
from fewbox.nn.network import Network, Prediction
from fewbox.nn.refining import weighted_mean
from fewbox.nn.targets import ANY_CLASS, NOT_CLASS, Match, Targets, in_box_frame, inside_boxes
from fewbox.training.batches import Batch

# A box's quality target rises from 0 to 1 between these overlaps with its object.
USELESS_IOU, GOOD_IOU = 0.1, 0.7
COMMON = 30  # objects of one class in a batch; with more, each counts for less
LEAST_ERROR = 0.01  # in the log of a side
MASK_STRIDE = 32  # one input point in so many trains the masks
MASK_JITTER = 0.04  # of a box's sides


class DetectionObjective(nn.Module):
    """A batch to its named losses, already weighted."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        prediction = self.network(*batch.inputs)
        return network_losses(self.network, prediction, batch)


def network_losses(network: Network, prediction: Prediction, batch: Batch) -> dict[str, Tensor]:
    """Those of the network's head, then its refiners'."""
    with torch.autocast(batch.points.device.type, enabled=False):
        losses = detection_losses(prediction, batch.targets)
        if network.masks is not None and network.masks.describe.weight.requires_grad:
            losses["mask"] = _mask_loss(network.masks, prediction, batch)
        return losses


def detection_losses(prediction: Prediction, targets: Targets) -> dict[str, Tensor]:
    match = prediction.match
    assert match is not None, "the network must be given targets"
    instance_ids = targets.instance_ids.gather(1, prediction.seed_index).long()
    weights = _object_weights(match.box, match.positive, targets)
    known = match.positive | (instance_ids.gather(1, prediction.proposals.leaders) != UNKNOWN)
    return {
        **_seed_losses(prediction, targets, instance_ids),
        **_box_losses(prediction, targets, match, weights, known),
        "class": _class_loss(prediction, match, weights),
        **prediction.losses,
    }


def _object_weights(box: Tensor, counted: Tensor, targets: Targets) -> Tensor:
    """Weights for seeds or proposals, so that neither large objects nor common classes dominate a loss."""
    counts = torch.zeros_like(targets.valid, dtype=torch.float32).scatter_add_(1, box, counted.float())
    class_counts = ((targets.classes[:, :, None] == targets.classes[:, None]) & targets.valid[:, None]).sum(2)
    return counted / (counts.clamp(min=1) * (class_counts / COMMON).clamp(min=1)).sqrt().gather(1, box)


def _seed_losses(prediction: Prediction, targets: Targets, instance_ids: Tensor) -> dict[str, Tensor]:
    if (foreground := prediction.proposals.foreground) is None:  # a transformer, whose seeds do not vote
        return {}
    on_object, box = instance_ids >= 0, instance_ids.clamp(min=0)
    boxes = ops.gather(targets.boxes, box)
    vote_error = (prediction.proposals.votes - boxes[..., :3]).abs().sum(-1) / boxes[..., 3:6].norm(
        dim=-1
    ).sqrt()
    entropy = binary_cross_entropy_with_logits(foreground, on_object.float(), reduction="none")
    weights = _object_weights(box, on_object, targets)
    losses = {
        "vote": 4 * weighted_mean(vote_error, weights),
        "foreground": 2 * weighted_mean(entropy, instance_ids != UNKNOWN),
    }
    if (frontness := prediction.proposals.frontness) is not None:
        ahead = (in_box_frame(prediction.seeds, boxes)[..., 0] / boxes[..., 3] * 1.5 + 0.5).clamp(0, 1)
        entropy = binary_cross_entropy_with_logits(frontness, ahead, reduction="none")
        losses["frontness"] = 3 * weighted_mean(entropy, weights)
    return losses


def _box_losses(
    prediction: Prediction, targets: Targets, match: Match, weights: Tensor, known: Tensor
) -> dict[str, Tensor]:
    (codes, quality, log_errors), fronts = prediction.boxes, prediction.proposals.fronts
    both = torch.cat([targets.boxes, targets.visible_boxes], -1)
    matched = ops.gather(both, match.box).unflatten(-1, (2, 7))  # (B, P, extents, 7)
    error = (codes - encode_boxes(matched)).abs()
    center = error[..., :3].sum(-1) / matched[..., 3:6].norm(dim=-1).clamp(min=0.3)
    code = 2 * center + error[..., 3:7].sum(-1) + 0.4 * error[..., 7:].sum(-1)
    boxes = decode_boxes(codes)
    overlap = smooth_iou(boxes, matched)
    fit = ((overlap.detach() - USELESS_IOU) / (GOOD_IOU - USELESS_IOU)).clamp(0, 1)
    fit = fit * targets.valid.gather(1, match.box)[..., None]
    entropy = binary_cross_entropy_with_logits(quality, fit, reduction="none")
    losses = {
        "box": weighted_mean(code.mean(-1), weights),
        "overlap": 2 * weighted_mean(1 - overlap.mean(-1), weights),
        "quality": 4 * weighted_mean(entropy.mean(-1), known),
    }
    if fronts is not None and log_errors is not None:
        losses["front"] = 0.5 * weighted_mean(_front_loss(fronts, matched[:, :, 0, 6]), weights)
        # The Laplace likelihood of the errors in length, width and height.
        sides = torch.cat([matched[..., 3:5].sort(descending=True).values, matched[..., 5:6]], -1)
        size_errors = (boxes[..., 3:6].detach() / sides).log().abs() + LEAST_ERROR
        losses["error"] = 0.1 * weighted_mean(
            (size_errors / log_errors.exp() + log_errors).mean((2, 3)), weights
        )
    return losses


def _front_loss(fronts: Tensor, yaws: Tensor) -> Tensor:
    """The cross-entropy of choosing the front among the four sides of the true box."""
    x, y = fronts.unbind(-1)
    ahead, left = x * yaws.cos() + y * yaws.sin(), y * yaws.cos() - x * yaws.sin()
    return torch.stack([ahead, left, -ahead, -left]).logsumexp(0) - ahead


def _mask_loss(masks: MaskHead, prediction: Prediction, batch: Batch) -> Tensor:
    """On random points in the true boxes, which are jittered so that the head cannot rely on their faces."""
    targets, count = batch.targets, batch.points.shape[1]
    chosen = torch.randint(count, (count // MASK_STRIDE + 1,), device=batch.points.device)
    points, instance_ids, whole = batch.points[0, chosen], targets.instance_ids[0, chosen], targets.boxes[0]
    boxes = torch.where(torch.rand_like(whole[:, :1]) < 0.5, whole, targets.visible_boxes[0])
    boxes[:, :3] += MASK_JITTER * torch.randn_like(boxes[:, :3]) * boxes[:, 3:6].mean(1, keepdim=True)
    boxes[:, 3:6] *= (2 * MASK_JITTER * torch.randn_like(boxes[:, :3])).exp()
    inside = inside_boxes(points[:, None], boxes, MARGIN) & targets.valid & (instance_ids != UNKNOWN)[:, None]
    inside[0, 0] = True  # so that every step gives the head a gradient
    point, box = inside.nonzero().unbind(1)
    seeds, votes = prediction.seeds, prediction.proposals.votes
    logits = masks(points[None, point], boxes[None, box], seeds, votes, prediction.seed_features)
    return binary_cross_entropy_with_logits(logits[0], (instance_ids[point] == box).float())


def _class_loss(prediction: Prediction, match: Match, weights: Tensor) -> Tensor:
    logits, (_, offered, support) = prediction.class_logits, prediction.episode
    listed = match.classes >= 0
    if offered is not None and support is not None:
        listed = listed & offered.gather(2, match.classes.clamp(min=0)[..., None])[..., 0]
        weights = weights * ~support
    targets = torch.where(listed, match.classes, logits.shape[-1] - 1)
    entropy = cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none").view_as(targets)
    rejected = logits.softmax(-1).gather(-1, (NOT_CLASS - match.classes).clamp(min=0)[..., None])[..., 0]
    entropy = torch.where(match.classes <= NOT_CLASS, -(1.001 - rejected).log(), entropy)
    return weighted_mean(entropy, weights * (match.classes != ANY_CLASS))


def smooth_iou(boxes: Tensor, targets: Tensor) -> Tensor:
    """A cheap IoU of (..., 7) pairs that has a gradient. It is exact where their axes are parallel.

    The box is turned onto the target's axes, and pays for the turn what a square would: 29% at 45 degrees.
    """
    offset = in_box_frame(boxes[..., :3], targets).abs()
    crossed = (boxes[..., 6:] - targets[..., 6:]).sin().square()
    size = torch.cat([boxes[..., 3:5].lerp(boxes[..., 3:5].flip(-1), crossed), boxes[..., 5:6]], -1)
    target_size = targets[..., 3:6]
    sides = ((size + target_size) / 2 - offset).minimum(size.minimum(target_size)).clamp(min=0)
    shared = _volume(sides)
    turn_cost = 0.29 * 4 * (crossed * (1 - crossed))[..., 0]
    return shared / (_volume(size) + _volume(target_size) - shared) * (1 - turn_cost)


def _volume(size: Tensor) -> Tensor:
    # The gradient of Tensor.prod looks for zeros on the host, which would stall a GPU.
    return size[..., 0] * size[..., 1] * size[..., 2]
