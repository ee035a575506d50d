"""From a scene's many proposals to one scored box an object."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewbox import ops
from fewbox.nn.box_coding import decode_boxes

LOWEST_QUALITY = 0.005
AGREEING_IOU = 0.55  # proposals that overlap this much are taken for one object


class Guesses(NamedTuple):
    """What a network finds in one scene, before suppression within each class."""

    boxes: np.ndarray  # (n, 7)
    objectness: np.ndarray  # (n,) 0 to 1, whatever the class
    scores: np.ndarray  # (n, C) 0 to 1


def pool_proposals(codes: Tensor, quality: Tensor, class_logits: Tensor) -> Guesses:
    """From (P, 9) box codes, (P,) quality logits and (P, C + 1) class logits, on the CPU.

    The best proposal on an object speaks for it, with the mean box and class of those that agree with it.
    """
    chance = quality.sigmoid().numpy()
    live = np.flatnonzero(chance >= LOWEST_QUALITY)
    chance, codes = chance[live], codes[live]
    boxes = decode_boxes(codes).numpy()
    best = ops.nms(boxes, chance, AGREEING_IOU)
    agree = ops.box_iou(boxes[best], boxes) >= AGREEING_IOU
    agree[np.arange(len(best)), best] = True
    weights = agree * chance**2
    shares = torch.from_numpy(weights / weights.sum(1, keepdims=True))
    classes = shares @ class_logits[live].softmax(-1)[:, :-1]
    return Guesses(decode_boxes(shares @ codes).numpy(), chance[best], chance[best, None] * classes.numpy())
