"""The labels of a batch, as the network and its losses take them."""

from typing import NamedTuple

import torch
from torch import Tensor

OTHER_CLASS = -1  # an object, but of none of the network's classes
ANY_CLASS = -2  # an object that may or may not be of one of them
NOT_CLASS = -3  # NOT_CLASS - c: an object that is not of class c


class Targets(NamedTuple):
    """B scenes of N points, each padded to G >= 1 boxes."""

    boxes: Tensor  # (B, G, 7) centre, size and yaw of the whole object; padding is a unit cube
    visible_boxes: Tensor  # (B, G, 7) the smallest upright box around the object's points
    classes: Tensor  # (B, G) int64: a class index, or one of the codes above
    valid: Tensor  # (B, G) bool: false for padding
    instance_ids: Tensor  # (B, N) int16: each point's box, or BACKGROUND or UNKNOWN of geometry.scene


class Match(NamedTuple):
    """The target box that each of P proposals is assigned to."""

    box: Tensor  # (B, P) index of the nearest box
    distance: Tensor  # (B, P) metres to its centre; huge in a scene with no boxes
    positive: Tensor  # (B, P) bool: near enough to be trained on that box
    classes: Tensor  # (B, P) that box's class


@torch.no_grad()
def match_proposals(centers: Tensor, targets: Targets) -> Match:
    """Give each of the (B, P, 3) proposal centres the box whose centre is nearest."""
    distances = (centers[:, :, None] - targets.boxes[:, None, :, :3]).norm(dim=-1)
    distance, box = distances.masked_fill(~targets.valid[:, None], 1e9).min(-1)
    # Votes for a bed scatter more widely than votes for a bin.
    reach = (0.25 * targets.boxes[..., 3:6].norm(dim=-1)).clamp(0.2, 0.6)
    return Match(box, distance, distance < reach.gather(1, box), targets.classes.gather(1, box))


def in_box_frame(points: Tensor, boxes: Tensor) -> Tensor:
    """(..., 3) points along the axes of (..., 7) boxes, from their centres. The two broadcast."""
    (x, y, z), yaws = (points - boxes[..., :3]).unbind(-1), boxes[..., 6]
    return torch.stack([yaws.cos() * x + yaws.sin() * y, yaws.cos() * y - yaws.sin() * x, z], -1)


def inside_boxes(points: Tensor, boxes: Tensor, margin: float = 0.0) -> Tensor:
    """Whether (..., 3) points lie in (..., 7) boxes grown by `margin`. The two broadcast."""
    return (in_box_frame(points, boxes).abs() <= boxes[..., 3:6] / 2 + margin).all(-1)
