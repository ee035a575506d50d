"""Traceable versions of `geometry.ground` and `geometry.levels`."""

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, pad

from fewbox import ops
from fewbox.geometry.ground import CELL, HIGHEST, LOWER, PIT, PLATFORM, RAISE, WIDE, Band
from fewbox.geometry.levels import LEVEL_VOXELS, VOXEL
from fewbox.workflows.exporting.operators import rows, scatter, take, where_true

_EMPTY = 1e30  # the lowest z of a cell with no points


def find_levels(points: Tensor, band: Band) -> tuple[Tensor, list[Tensor], Tensor]:
    """The fields of `Levels`, but with heights for all its points. It keeps the first point in any case."""
    kept, ground = _ground(points, band)
    level, shells, counts = take(kept, ops.voxel_sample(rows(points, kept), VOXEL)), [], []
    for side in LEVEL_VOXELS:
        chosen = ops.voxel_sample(rows(points, level), side)
        chosen = scatter(torch.zeros_like(level), chosen, torch.ones_like(chosen))
        shells.append(take(level, where_true(chosen == 0)))
        level = take(level, where_true(chosen == 1))
        counts.append(chosen.sum())
    indices = torch.cat([level, *reversed(shells)])
    wide, local, cut = (take(part, indices) for part in ground)
    z = take(points[:, 2], indices)
    return indices, counts, torch.stack([(z - wide).clamp(0, HIGHEST), (z - local).clamp(0, HIGHEST), cut], 1)


def _ground(points: Tensor, band: Band) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
    """The indices of the points in the band, and each point's `wide`, `local` and `cut`."""
    x, y = ((points[:, axis].double() * (1 / CELL)).floor().long() for axis in range(2))
    x, y, z = x - x.min() + 1, y - y.min() + 1, points[:, 2]
    shape = x.max() + 2, y.max() + 2
    cells, blank = x * shape[1] + y, z.new_zeros(shape[0] * shape[1])  # type: ignore[call-overload]

    def grid(values: Tensor) -> Tensor:
        return values.view(1, 1, *shape)  # type: ignore[call-overload]

    def any_in_cell(mask: Tensor) -> Tensor:
        return scatter(blank, cells, mask.float(), "max")

    lowered = -_greatest(-_without_pits(grid(scatter(blank + _EMPTY, cells, z, "min"))), LOWER)
    local = take(_greatest(lowered, RAISE).flatten(), cells)
    wide = take(-_greatest(-lowered, WIDE - LOWER).flatten(), cells)
    height, ceiling = z - local, min(band.ceiling, _EMPTY)
    under, cut = height <= ceiling, any_in_cell((height > ceiling) & (height < ceiling + CELL))
    raised = under & (height >= band.clearance) if band.clearance else under
    if band.ceiling == torch.inf:
        raised = raised | (local - wide > PLATFORM)
    kept = under & (take(_greatest(grid(any_in_cell(raised)), 1).flatten(), cells) > 0)
    kept = kept | (torch.arange(z.shape[0]) == 0) & (kept.long().sum() == 0)
    return where_true(kept), (wide, local, take(cut, cells))


def _without_pits(lowest: Tensor) -> Tensor:
    padded, ends = pad(lowest, (1, 1, 1, 1), value=_EMPTY), (slice(0, -2), slice(1, -1), slice(2, None))
    around = torch.cat([padded[:, :, u, v] for u in ends for v in ends if (u, v) != (ends[1], ends[1])])
    least, count = around.amin(0, keepdim=True), (around < _EMPTY).float().sum(0, keepdim=True)
    return torch.where((count >= 5) & (lowest < least - PIT), least, lowest)


def _greatest(grid: Tensor, reach: int) -> Tensor:
    """Over `reach` cells either side."""
    return max_pool2d(max_pool2d(grid, (2 * reach + 1, 1), 1, (reach, 0)), (1, 2 * reach + 1), 1, (0, reach))
