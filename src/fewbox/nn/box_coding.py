"""Boxes as nine numbers that need no size prior and have no jump at any angle.

0-2  centre
3    log of the footprint's geometric mean side
4    log height
5-6  q cos 2yaw, q sin 2yaw, where q = log(length / width) / 2
7-8  cos 4yaw, sin 4yaw, which still give the axes of a square footprint

Every way to write one solid gives the same code, so codes can be averaged.
"""

import torch
from torch import Tensor

CODE_WIDTH = 9
LARGEST_LOG = 4.0  # keeps an untrained network's boxes finite


def encode_boxes(boxes: Tensor) -> Tensor:
    """(..., 7) centre, size and yaw to (..., 9)."""
    length, width, height = boxes[..., 3:6].log().unbind(-1)
    aspect, yaw = (length - width) / 2, boxes[..., 6]
    shape = [(length + width) / 2, height, aspect * (2 * yaw).cos(), aspect * (2 * yaw).sin()]
    return torch.cat([boxes[..., :3], torch.stack([*shape, (4 * yaw).cos(), (4 * yaw).sin()], -1)], -1)


def decode_boxes(codes: Tensor) -> Tensor:
    """(..., 9) to (..., 7), with the length no shorter than the width. No gradient reaches the yaw."""
    footprint, height, cos2, sin2, cos4, sin4 = codes[..., 3:].unbind(-1)
    with torch.no_grad():
        # Squaring the aspect vector doubles its angle, so an oblong box gives a second estimate of 4 yaw.
        yaw = torch.atan2(sin4 + 8 * cos2 * sin2, cos4 + 4 * (cos2**2 - sin2**2)) / 4
    aspect = cos2 * (2 * yaw).cos() + sin2 * (2 * yaw).sin()
    yaw = torch.where(aspect < 0, yaw - torch.pi / 2 * torch.where(yaw > 0, 1, -1), yaw)
    logs = torch.stack([footprint + aspect.abs(), footprint - aspect.abs(), height], -1)
    return torch.cat([codes[..., :3], logs.clamp(-2 * LARGEST_LOG, LARGEST_LOG).exp(), yaw[..., None]], -1)
