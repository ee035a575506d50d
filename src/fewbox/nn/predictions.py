"""From a scene's many proposals to one box an object."""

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


class Objects(NamedTuple):
    """What a network finds in one scene, before its embeddings are classified."""

    boxes: np.ndarray  # (n, 7)
    objectness: np.ndarray  # (n,) 0 to 1, whatever the class
    seen: np.ndarray  # (n, 3) the middle of each object's visible part
    fronts: np.ndarray  # (n, 2) as `Proposals` has them
    errors: np.ndarray  # (n, 3) expected, in the logs of length, width and height
    embeddings: np.ndarray  # (n, width), unit length; a paper's network gives its (n, C) scores instead


def pool_objects(
    predictions: BoxPredictions, fronts: Tensor | None, embeddings: Tensor, extent: str
) -> Objects:
    """From a network's prediction for one scene."""
    assert fronts is not None and predictions.log_errors is not None
    codes, quality, log_errors = (part[0].cpu() for part in (*predictions[:2], predictions.log_errors))
    column = EXTENTS.index(extent)
    objectness, mean = merge_proposals(codes[:, column], quality[:, column])
    return Objects(
        decode_boxes(mean(codes[:, column])).numpy(),
        objectness,
        mean(codes[:, EXTENTS.index("visible"), :3]).numpy(),
        mean(fronts[0].cpu()).numpy(),
        mean(log_errors[:, column]).exp().numpy(),
        normalize(mean(embeddings[0].cpu())).numpy(),
    )


def merge_proposals(codes: Tensor, quality: Tensor) -> tuple[np.ndarray, Callable[[Tensor], Tensor]]:
    """Non-maximum suppression in which each kept proposal is averaged with those that overlap it.

    Gives the objects' (n,) objectness, and a function that takes (P, k) values to their (n, k) means.
    """
    objectness = quality.sigmoid().numpy()
    ranked = np.flatnonzero(objectness >= LOWEST_QUALITY)
    ranked = ranked[np.argsort(-objectness[ranked], kind="stable")]
    objectness, boxes = objectness[ranked], decode_boxes(codes[ranked]).numpy()
    if not len(ranked):
        return objectness, lambda values: values[:0]
    best = ops.nms(boxes, objectness, AGREEING_IOU)
    centers = torch.from_numpy(boxes[None, :, :3])
    near = ops.ball_query(centers, centers[:, best], AGREEING_RADIUS, MOST_AGREEING)[0].numpy()
    near = np.column_stack([best, near])
    tried = (near != near[:, :1]) & (near != near[:, 1:2])
    tried[:, 0], tried[:, 1] = True, near[:, 1] != best
    rows, slots = np.nonzero(tried)
    agree = (paired_iou(boxes, boxes, best[rows], near[rows, slots]) >= AGREEING_IOU) | (slots == 0)
    rows, others = rows[agree], near[rows, slots][agree]
    weights = objectness[others] ** 2
    shares = torch.from_numpy(weights / np.bincount(rows, weights)[rows]).float()
    members, starts = map(torch.from_numpy, (ranked[others], np.searchsorted(rows, range(len(best)))))

    def mean(values: Tensor) -> Tensor:
        return embedding_bag(members, values.contiguous(), starts, mode="sum", per_sample_weights=shares)

    return objectness[best], mean
