"""What a base network takes for the object at a click, at one scale."""

from typing import NamedTuple

import numpy as np
import torch

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.ground import Band
from fewbox.geometry.levels import find_levels
from fewbox.geometry.tiles import whole_tile
from fewbox.model.class_shape import apply_shape, turned_to
from fewbox.model.decoding import select
from fewbox.model.inference import find_objects, predict
from fewbox.model.submodel import Submodel
from fewbox.nn.mask_head import MARGIN
from fewbox.nn.predictions import pool_objects
from fewbox.studio.opened import indices_within
from fewbox.studio.sizes import shape_of

_REACH = {"whole": 2.6, "visible": 1.8}  # round the click, at the model's scale; a hidden part needs more
_MOST_POINTS, _MOST_MASKED, _MOST_PROPOSALS = 20_000, 800, 3
_MASK_MARGIN = np.array([0.02, 0.02, 0])  # that a whole box leaves round its points, at the model's scale


class Proposal(NamedTuple):
    row: np.ndarray  # (7,) metres
    score: float
    scale: float
    holds_click: float = 1.0  # 0 to 1, by its mask
    usual: float = 1.0  # 0 to 1: how like the class's earlier boxes its size was

    @property
    def merit(self) -> float:
        return self.score**2 * max(self.holds_click, 0.01) * np.sqrt(self.usual)


@torch.inference_mode()
def propose(
    submodel: Submodel,
    points: np.ndarray,
    spot: np.ndarray,
    scale: float,
    extent: str,
    band: Band,
    sizes: np.ndarray,
) -> list[Proposal]:
    """The best few that hold `spot`, among (N, 3) upright and shuffled points.

    A whole box is drawn toward the (n, 3) `sizes`, and then grown to hold the points of its mask.
    """
    near = points[indices_within(points, spot, _REACH[extent] / scale, _MOST_POINTS)] * np.float32(scale)
    spot, network, to_metres = spot * scale, submodel.folded, np.array([1 / scale] * 6 + [1])
    if not len(near):
        return []
    if not network.settings.by_voxels:
        boxes = find_objects(submodel, near, extent)
        return [
            Proposal(boxes.rows[at] * to_metres, boxes.certainty[at], scale) for at in _best_at(boxes, spot)
        ]
    levels = find_levels(near, band)
    if not levels.counts[-1]:
        return []
    near = near[levels.indices]
    prediction, origin = predict(network, whole_tile(near), levels)
    near, spot, seeds = near - origin, spot - origin, prediction.seeds
    found = pool_objects(prediction.boxes, prediction.proposals.fronts, prediction.embeddings, extent)
    boxes, proposals = Boxes.from_rows(found.boxes, [""] * len(found.boxes), found.objectness), []
    for at in _best_at(boxes, spot):
        box = boxes[at : at + 1]
        asked = np.vstack([spot, near[box.contains(near, MARGIN)[0]][:_MOST_MASKED]])
        chances = box.contains(asked)[0].astype(float)
        if network.masks is not None and network.masks.describe.weight.any():  # blank in a format-1 model
            pairs = (
                torch.from_numpy(part)[None].to(seeds) for part in (asked, box.rows.repeat(len(asked), 0))
            )
            logits = network.masks(*pairs, seeds, prediction.proposals.votes, prediction.seed_features)
            chances = logits[0].sigmoid().cpu().numpy()
        rows, usual = box.rows, np.ones(1)
        if len(sizes):
            shaped, usual = apply_shape(shape_of(sizes, scale), select(found, np.array([at])))
            rows = shaped if extent == "whole" else rows
        if extent == "whole":
            rows = _headed(_grown_round(rows[0], asked[chances > 0.5]), found.fronts[at])
        row = (rows[0] + np.pad(origin, (0, 4))) * to_metres
        proposals.append(Proposal(row, box.certainty[0], scale, chances[0], usual[0]))
    return proposals


def _best_at(boxes: Boxes, spot: np.ndarray) -> np.ndarray:
    holding = np.flatnonzero(boxes.contains(spot[None], MARGIN)[:, 0])
    return holding[np.argsort(-boxes.certainty[holding])[:_MOST_PROPOSALS]]


def _grown_round(row: np.ndarray, points: np.ndarray) -> np.ndarray:
    if not len(points):
        return row
    axes = yaw_rotation(row[6])
    low, high = np.quantile((points - row[:3]) @ axes, [0.01, 0.99], axis=0)
    low, high = np.minimum(low - _MASK_MARGIN, -row[3:6] / 2), np.maximum(high + _MASK_MARGIN, row[3:6] / 2)
    return np.array([*row[:3] + axes @ (low + high) / 2, *high - low, row[6]])


def _headed(row: np.ndarray, front: np.ndarray) -> np.ndarray:
    """(1, 7): the same solid, heading along its length, at the end that is nearer to the (2,) front."""
    length = row[6] + np.pi / 2 * (row[4] > row[3])
    return turned_to(row[None], np.array([length + np.pi * (front @ [np.cos(length), np.sin(length)] < 0)]))
