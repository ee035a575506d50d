"""VoteNet's voting and head as published: size priors by class, and heading bins."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.geometry.boxes import axis_aligned_hulls
from fewbox.nn.layers import Dense
from fewbox.nn.voting import Proposals
from fewbox.ops.containment import count_inside
from fewbox.research.networks.scored_boxes import ScoredBoxes
from fewbox.research.networks.set_abstraction import SetAbstraction

PROPOSALS = 256
GROUP_RADIUS, GROUP_COUNT = 0.3, 16
HEADING_BINS = 12
POSITIVE_WITHIN, NEGATIVE_BEYOND = 0.3, 0.6  # metres from the nearest object's centre
SMALLEST_SIDE = 1e-3  # metres; the published decoding lets a side be negative
FEWEST_POINTS, NMS_IOU, LOWEST_OBJECTNESS = 6, 0.25, 0.05


def _biased_mlp(width: int, depth: int) -> nn.Sequential:
    return nn.Sequential(*(Dense(width, width, bias=True) for _ in range(depth)))


class PublishedVoting(nn.Module):
    width = 128

    def __init__(self, seed_width: int, depth: int = 2) -> None:
        super().__init__()
        self.hidden = _biased_mlp(seed_width, depth)
        self.vote = nn.Linear(seed_width, 3 + seed_width)
        self.pool = SetAbstraction(GROUP_RADIUS, seed_width, self.width, self.width, self.width)

    def forward(self, seeds: Tensor, features: Tensor, unrefined: Tensor | None = None) -> Proposals:
        """The feature residual is added to the `unrefined` features, where they are given."""
        raw = self.vote(self.hidden(features)).float()
        votes = seeds + raw[..., :3]
        carried = normalize((features if unrefined is None else unrefined) + raw[..., 3:], dim=-1)
        with torch.no_grad(), torch.autocast(seeds.device.type, enabled=False):
            finite = votes.detach().nan_to_num(0, 0, 0)  # a diverged run must reach the check on its loss
            if self.training:
                leaders = ops.farthest_point_sample(finite, PROPOSALS)
            else:  # sampling the seeds, which are in farthest-point order already
                leaders = torch.arange(PROPOSALS, device=seeds.device).repeat(len(seeds), 1)
            members = ops.ball_query(finite, ops.gather(finite, leaders), GROUP_RADIUS, GROUP_COUNT)
        centers = ops.gather(votes, leaders)
        if torch.is_inference_mode_enabled():
            return Proposals(
                votes, None, leaders, members, centers, self.pool(carried, votes, centers, members)
            )
        each = self.pool.per_pair(carried, votes, centers, members)
        return Proposals(votes, None, leaders, members, centers, each.max(2).values, each)


class BinPredictions(NamedTuple):
    objectness: Tensor  # (B, P, 2) logits: background, object
    centers: Tensor  # (B, P, 3)
    heading_logits: Tensor  # (B, P, bins)
    heading_residuals: Tensor  # (B, P, bins) in half bins
    size_logits: Tensor  # (B, P, C)
    size_residuals: Tensor  # (B, P, C, 3) size / prior - 1


class BinHead(nn.Module):
    size_priors: Tensor  # (C, 3) each class's mean size among the training boxes

    def __init__(self, width: int, class_count: int, oriented: bool) -> None:
        super().__init__()
        bins = HEADING_BINS if oriented else 1
        self.parts = [3, bins, bins, class_count, 3 * class_count]
        self.hidden = _biased_mlp(width, 2)
        self.objectness = nn.Linear(width, 2)
        self.out = nn.Linear(width, sum(self.parts))
        self.register_buffer("size_priors", torch.ones(class_count, 3))

    def predict(self, hidden: Tensor, centers: Tensor) -> BinPredictions:
        offsets, headings, turns, sizes, stretches = self.out(hidden).float().split(self.parts, -1)
        objectness, stretches = self.objectness(hidden).float(), stretches.unflatten(-1, (-1, 3))
        return BinPredictions(objectness, centers + offsets, headings, turns, sizes, stretches)

    def decode(self, predictions: BinPredictions) -> Tensor:
        """(B, P, 7) centre, size and yaw."""
        cluster, heading = predictions.size_logits.argmax(-1), predictions.heading_logits.argmax(-1)
        size = self.size_priors[cluster] * (1 + pick(predictions.size_residuals, cluster))
        bins = predictions.heading_logits.shape[-1]
        yaw = decode_heading(heading, pick(predictions.heading_residuals, heading), bins) * (bins > 1)
        return torch.cat([predictions.centers, size.clamp(min=SMALLEST_SIDE), yaw[..., None]], -1)


def suppress(
    points: np.ndarray, boxes: np.ndarray, objectness: np.ndarray, classes: np.ndarray
) -> ScoredBoxes:
    """VoteNet's post-processing of one scene's (P, 7) boxes, (P,) objectness and (P, C) class probabilities.

    Near-empty boxes go, and so does one whose axis-aligned hull overlaps a better one's of the same class.
    """
    live = np.flatnonzero(objectness > LOWEST_OBJECTNESS)
    live = live[count_inside(points, boxes[live], FEWEST_POINTS) >= FEWEST_POINTS]
    hulls, likeliest = axis_aligned_hulls(boxes[live]), classes[live].argmax(1)
    kept = live[ops.nms(hulls, objectness[live], NMS_IOU, likeliest)]
    return ScoredBoxes(boxes[kept], objectness[kept], objectness[kept, None] * classes[kept])


def pick(values: Tensor, index: Tensor) -> Tensor:
    """(B, P, n, ...) at a (B, P) index into n."""
    index = index.view(*index.shape, *[1] * (values.dim() - 2))
    return values.take_along_dim(index, 2).squeeze(2)


def encode_heading(yaw: Tensor, bins: int) -> tuple[Tensor, Tensor]:
    """The bin whose middle is nearest, and the rest in half bins, from -1 to 1."""
    position = (yaw * (bins / (2 * torch.pi)) + 0.5) % bins
    index = position.long().clamp(max=bins - 1)  # the remainder of a tiny negative rounds up to `bins`
    return index, 2 * (position - index) - 1


def decode_heading(index: Tensor, residual: Tensor, bins: int) -> Tensor:
    """Radians from -pi to pi."""
    return ((index + residual / 2) * (2 * torch.pi / bins) + torch.pi) % (2 * torch.pi) - torch.pi
