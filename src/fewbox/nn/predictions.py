"""From a scene's many proposals to one scored box an object."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from fewbox import ops
from fewbox.nn.box_coding import decode_boxes
from fewbox.nn.box_head import EXTENTS, BoxPredictions
from fewbox.ops.overlap import paired_iou

LOWEST_QUALITY = 0.005
AGREEING_IOU = 0.55  # proposals that overlap this much are taken for one object
AGREEING_RADIUS, MOST_AGREEING = 0.8, 24  # the best so many within this distance are tried


class Predictions(NamedTuple):
    """What a network finds in one scene, before suppression within each class."""

    boxes: np.ndarray  # (n, 7)
    objectness: np.ndarray  # (n,) 0 to 1, whatever the class
    scores: np.ndarray  # (n, C) 0 to 1


class Objects(NamedTuple):
    """The same from a network that goes by voxels. Its embeddings are yet to be classified."""

    boxes: np.ndarray
    objectness: np.ndarray
    seen: np.ndarray  # (n, 3) the middle of each object's visible part
    fronts: np.ndarray  # (n, 2) as `Proposals` has them
    errors: np.ndarray  # (n, 3) expected, in the logs of length, width and height
    embeddings: np.ndarray  # (n, width), unit length


def pool_proposals(codes: Tensor, quality: Tensor, class_logits: Tensor) -> Predictions:
    """From (P, 9) box codes, (P,) quality logits and (P, C + 1) class logits, on the CPU."""
    objectness, mean = _agreement(codes, quality)
    classes = mean(class_logits.softmax(-1))[:, :-1].numpy()
    return Predictions(decode_boxes(mean(codes)).numpy(), objectness, objectness[:, None] * classes)


def pool_objects(
    predictions: BoxPredictions, fronts: Tensor | None, embeddings: Tensor, extent: str
) -> Objects:
    """From a network's prediction for one scene."""
    assert fronts is not None and predictions.log_errors is not None
    codes, quality, log_errors = (part[0].cpu() for part in predictions)  # type: ignore[index]
    column = EXTENTS.index(extent)
    objectness, mean = _agreement(codes[:, column], quality[:, column])
    return Objects(
        decode_boxes(mean(codes[:, column])).numpy(),
        objectness,
        mean(codes[:, EXTENTS.index("visible"), :3]).numpy(),
        mean(fronts[0].cpu()).numpy(),
        mean(log_errors[:, column]).exp().numpy(),
        normalize(mean(embeddings[0].cpu())).numpy(),
    )


def _agreement(codes: Tensor, quality: Tensor) -> tuple[np.ndarray, Callable[[Tensor], Tensor]]:
    """The best proposal on an object speaks for it, with the mean of those that agree with it.

    Gives the objects' (n,) objectness, and a function that takes (P, k) values to their (n, k) means.
    """
    chance = quality.sigmoid().numpy()
    live = np.flatnonzero(chance >= LOWEST_QUALITY)
    live = live[np.argsort(-chance[live], kind="stable")]
    chance, boxes = chance[live], decode_boxes(codes[live]).numpy()
    if not len(live):
        return chance, lambda values: values[:0]
    best = ops.nms(boxes, chance, AGREEING_IOU)
    centers = torch.from_numpy(boxes[None, :, :3])
    near = ops.ball_query(centers, centers[:, best], AGREEING_RADIUS, MOST_AGREEING)[0].numpy()
    near = np.column_stack([best, near])
    tried = (near != near[:, :1]) & (near != near[:, 1:2])
    tried[:, 0], tried[:, 1] = True, near[:, 1] != best
    rows, slots = np.nonzero(tried)
    agree = (paired_iou(boxes, boxes, best[rows], near[rows, slots]) >= AGREEING_IOU) | (slots == 0)
    rows, others = rows[agree], near[rows, slots][agree]
    weights = chance[others] ** 2
    shares = torch.from_numpy(weights / np.bincount(rows, weights)[rows]).float()
    members, starts = (
        torch.from_numpy(live[others]),
        torch.from_numpy(np.searchsorted(rows, range(len(best)))),
    )

    def mean(values: Tensor) -> Tensor:
        return embedding_bag(members, values.contiguous(), starts, mode="sum", per_sample_weights=shares)

    return chance[best], mean
