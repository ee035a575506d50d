"""Neighbour searches whose cost follows the number of points. They give what those of `ops` do."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from fewbox.workflows.exporting.operators import rows, scatter, take, where_true

# A row of cells along x starts at this hash of its y and z. No two neighbouring rows' starts are near.
_SLOTS, _PER_Y, _PER_Z = 1 << 15, 20251, 7507
_NEARBY = torch.tensor([y * _PER_Y + z * _PER_Z for y in (-1, 0, 1) for z in (-1, 0, 1)])
USUAL_REACH = 1.0  # within which most points have their three nearest of the next level


def pairs_within(points: Tensor, centers: Tensor, radius: float | Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each of (m, 3) centres with each of (n, 3) points nearer than `radius`, of which there must be some.

    Gives the pairs' centres, in order, their points, and their squared distances.
    """
    cells, own = ((part / radius).floor().long() for part in (points, centers))
    first_x = torch.minimum(cells[:, 0].min(), own[:, 0].min()) - 1
    keys = cells[:, 0] - first_x + (cells[:, 1] * _PER_Y + cells[:, 2] * _PER_Z) % _SLOTS
    wanted = own[:, :1] - first_x + (own[:, 1:2] * _PER_Y + own[:, 2:] * _PER_Z + _NEARBY) % _SLOTS
    order, wanted = keys.argsort(stable=True), wanted.flatten()
    table = keys.new_zeros(torch.maximum(keys.max(), wanted.max()) + 3)  # type: ignore[call-overload]
    before = scatter(table, keys + 1, torch.ones_like(keys), "add").cumsum(0)  # the points of lesser keys
    starts, stops = take(before, wanted - 1), take(before, wanted + 2)
    runs = where_true(stops > starts)
    starts, stops, center_ids = take(starts, runs), take(stops, runs), runs // len(_NEARBY)
    # The runs are laid end to end by summing steps: of 1 within a run, and a jump between two.
    ends = (stops - starts).cumsum(0)
    heads, blank = ends - (stops - starts), ends.new_zeros(ends[-1])  # type: ignore[call-overload]
    slots = scatter(blank + 1, heads, starts - pad(stops[:-1] - 1, (1, 0))).cumsum(0)
    center_ids = scatter(blank, heads, center_ids - pad(center_ids[:-1], (1, 0))).cumsum(0)
    ordered = rows(points, order)
    x, y, z = (take(ordered[:, axis], slots) - take(centers[:, axis], center_ids) for axis in range(3))
    squared = x * x + y * y + z * z
    near = where_true(squared < radius * radius)
    return take(center_ids, near), take(order, take(slots, near)), take(squared, near)


def ball_query(points: Tensor, centers: Tensor, radius: float, count: int) -> Tensor:
    center_ids, hits, _ = pairs_within(points[0], centers[0], radius)
    least = _least(center_ids, hits.float(), centers[0], count)[0]
    least = least.where(least < torch.inf, least[:, :1])
    return least.where(least < torch.inf, 0).long()[None]


def three_nearest(fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
    """The few points that lack three within USUAL_REACH are compared with all."""
    fine, coarse = fine[0], coarse[0]
    center_ids, hits, squared = pairs_within(coarse, fine, USUAL_REACH)
    squared, places = _least(center_ids, squared, fine, 3)
    indices = rows(hits, places.minimum(torch.ones_like(hits).sum() - 1))
    isolated = where_true(pad(squared[1:, 2], (1, 0), value=torch.inf) == torch.inf)
    far = rows(fine, isolated)
    x, y, z = (far[:, axis, None] - coarse[:, axis] for axis in range(3))
    others, theirs = (x * x + y * y + z * z).topk(3, largest=False)
    isolated = isolated[:, None].expand(-1, 3)
    inverse = 1 / (scatter(squared, isolated, others).sqrt() + 1e-8)
    return scatter(indices, isolated, theirs)[None], (inverse / inverse.sum(1, keepdim=True))[None]


def _least(center_ids: Tensor, values: Tensor, centers: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each centre's `count` least values, padded with infinity, and their places among the pairs."""
    ones = torch.ones_like(center_ids)
    counts = scatter(torch.zeros_like(centers[:, 0]).long(), center_ids, ones, "add")
    width, firsts = counts.max().clamp(min=count), counts.cumsum(0) - counts
    shifts = (torch.ones_like(counts).cumsum(0) - 1) * width - firsts
    table = values.new_full((centers.shape[0] * width,), torch.inf)  # type: ignore[arg-type]
    table = scatter(table, torch.arange(center_ids.shape[0]) + take(shifts, center_ids), values)
    least, columns = table.view(centers.shape[0], -1).topk(count, largest=False)
    return least, columns + firsts[:, None]
