"""A traceable version of `Detector.detect`, for points that are upright and in metres."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from fewbox.geometry.tiles import FEWEST_POINTS, MERGE_IOU
from fewbox.model.submodel import Submodel
from fewbox.nn.neighbourhoods import search_levels
from fewbox.nn.voting import FEWEST_VOTERS, VOTE_VOXEL
from fewbox.workflows.exporting.boxes import best_first, decode, pool_objects, survivors
from fewbox.workflows.exporting.levels import find_levels
from fewbox.workflows.exporting.operators import rows, take, where_true

FARTHEST = 1e8  # metres from the origin; no map goes so far
STRAY = 20  # times the mean distance from the scan's middle
REACH = 400.0  # from the middle at the model's scale, which bounds the ground's grid
# Padding points, far under any scan. With them, every level has as many as the network needs.
_FILLERS = torch.tensor([[0.0, 10.0 * number, -2 * REACH] for number in range(FEWEST_VOTERS)])


class Graph(nn.Module):
    def __init__(self, submodels: Sequence[Submodel], classes: Sequence[str], min_score: float) -> None:
        super().__init__()
        self.networks = nn.ModuleList(submodel.folded for submodel in submodels)
        self.submodels, self.classes, self.min_score = submodels, list(classes), min_score

    def forward(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(N, 3) points to (n, 7) boxes, best first, their scores and their places in `classes`."""
        points, origin = _centered(points)
        found = [self._find(submodel, points * submodel.scale) for submodel in self.submodels]
        boxes, scores, classes = (torch.cat(parts) for parts in zip(*found, strict=True))
        order = best_first(scores, self.min_score)
        boxes, scores, classes = rows(boxes, order), take(scores, order), take(classes, order)
        kept = survivors(boxes, classes, MERGE_IOU, boxes[:, 3:6].max() + 1e-3)
        kept = take(kept, where_true(take(scores, kept) >= self.min_score))
        boxes = rows(boxes, kept).double() + pad(origin, (0, 4))
        return boxes.float(), take(scores, kept), take(classes, kept)

    def _find(self, submodel: Submodel, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For points at the submodel's scale. Boxes are in metres; those that do not count score -1."""
        points = _some(points.float(), points.abs().amax(1) < REACH)
        indices, counts, heights = find_levels(points, submodel.band)
        points = rows(points, indices)
        origin = ((points.amin(0) + points.amax(0)) / 2 / VOTE_VOXEL).round() * VOTE_VOXEL
        points, counts = torch.cat([_FILLERS, points - origin])[None], [one + len(_FILLERS) for one in counts]
        heights = pad(heights, (0, 0, len(_FILLERS), 0))[None, : counts[0]]
        near = search_levels(points, torch.arange(counts[0])[None], counts, heights)  # type: ignore[call-overload, arg-type]
        found = pool_objects(submodel.folded(points, None, near), submodel.extent)
        names = [name for name in submodel.shown if name in self.classes]
        boxes, scores, columns = decode(submodel, found, names, self.min_score)
        scores = scores.where((boxes[:, 2] > -1.5 * REACH) & (indices.shape[0] >= FEWEST_POINTS), -1)
        boxes = torch.cat(
            [(boxes[:, :3] + origin) / submodel.scale, boxes[:, 3:6] / submodel.scale, boxes[:, 6:]], 1
        )
        return boxes, scores, take(torch.tensor([self.classes.index(name) for name in names]), columns)


def _centered(points: Tensor) -> tuple[Tensor, Tensor]:
    """In float64, from their middle, and that. Failed returns and strays are left out, as by `find_frame`."""
    points = pad(points, (0, 0, 0, 1))
    size = points.abs().sum(1)  # NaN where any coordinate is
    points = _some(points, (size > 0) & (size < FARTHEST)).double()
    distances = (points - points.mean(0)).abs().sum(1)
    points = _some(points, distances <= STRAY * distances.mean())
    return points - points.mean(0), points.mean(0)


def _some(points: Tensor, mask: Tensor) -> Tensor:
    """`points[mask]`, or one point at the origin if that is empty."""
    mask = torch.cat([mask, (mask.long().sum() == 0)[None]])
    return rows(pad(points, (0, 0, 0, 1)), where_true(mask))
