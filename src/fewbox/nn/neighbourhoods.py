"""The compact backbone's index work. It depends on no weight, so a loader can do it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from fewbox import ops
from fewbox.geometry.ground import HEIGHTS
from fewbox.geometry.levels import Levels
from fewbox.ops.shape import MOMENTS
from fewbox.ops.threads import in_parallel


class Reach(NamedTuple):
    down_radius: float  # and the most neighbours, when pooling from the finer level
    down_count: int
    radius: float  # the same, within the level
    own_count: int


SHAPE_RADIUS, SHAPE_COUNT = 0.16, 24
REACHES = (Reach(0.25, 16, 0.4, 16), Reach(0.6, 24, 0.9, 16), Reach(1.3, 16, 2.2, 16))
INPUTS = MOMENTS + HEIGHTS


class Neighbourhoods(NamedTuple):
    seeds: Tensor  # (B, S) the second level's indices among the input points
    levels: list[Tensor]  # four of (B, n, 3), finest first
    inputs: Tensor  # (B, n, INPUTS) the surface's moments and the heights, at the finest level
    down: list[Tensor]  # per level but the finest, (B, n, down_count) indices into the finer level
    within: list[Tensor]  # per level but the finest, (B, n, own_count)
    up: list[Tensor]  # per middle level, (B, n, 3) indices into the coarser level
    up_weights: list[Tensor]

    def to(self, device: torch.device) -> "Neighbourhoods":
        def moved(parts: Sequence[Tensor]) -> list[Tensor]:
            return [part.to(device, non_blocking=True) for part in parts]

        seeds, inputs = moved([self.seeds, self.inputs])
        return Neighbourhoods(seeds, moved(self.levels), inputs, *map(moved, self[3:]))


def voxel_neighbourhoods(points: Tensor, levels: Levels) -> Neighbourhoods:
    """For the (1, n, 3) input points that `levels` lists."""
    order = torch.arange(levels.counts[0], device=points.device)[None]
    return search_levels(
        points, order, levels.counts, torch.from_numpy(levels.heights)[None].to(points.device)
    )


@torch.no_grad()
def search_levels(points: Tensor, order: Tensor, counts: Sequence[int], heights: Tensor) -> Neighbourhoods:
    """`order` lists the finest level, of which the others are prefixes."""
    centers = ops.gather(points, order)
    levels = [centers[:, :count].contiguous() for count in counts]

    def shapes() -> tuple[Tensor]:
        patches = ops.ball_query(points, centers, SHAPE_RADIUS, SHAPE_COUNT)
        return (ops.local_shape(points, centers, patches, SHAPE_RADIUS),)

    def ball(among: Tensor, around: Tensor, radius: float, count: int) -> tuple[Tensor]:
        return (ops.ball_query(among, around, radius, count),)

    steps = list(zip(REACHES, levels, levels[1:], strict=False))
    jobs: list[Callable[[], tuple[Tensor, ...]]] = [shapes]
    jobs += [partial(ball, fine, own, at.down_radius, at.down_count) for at, fine, own in steps]
    jobs += [partial(ball, own, own, at.radius, at.own_count) for at, _, own in steps]
    jobs += [partial(ops.three_nearest, fine, own) for _, fine, own in steps[1:]]
    with torch.autocast(points.device.type, enabled=False):
        # Kernels share a batch's scenes among the threads. With one scene, the jobs are shared instead.
        # A trace for export would miss the work of other threads.
        alone = points.is_cpu and len(points) == 1 and not torch.jit.is_tracing()
        results = in_parallel(lambda job: jobs[job](), len(jobs)) if alone else [job() for job in jobs]
    moments, *tables = (tensor for result in results for tensor in result)
    down, within, up, weights = tables[:3], tables[3:6], tables[6::2], tables[7::2]
    inputs = torch.cat([moments, heights], -1)
    return Neighbourhoods(order[:, : counts[1]], levels, inputs, down, within, up, weights)


def end_to_end(scenes: Sequence[Neighbourhoods], sizes: Sequence[int], shifts: Tensor) -> Neighbourhoods:
    """Those of one scene made of several, each of `sizes` input points and moved by a row of `shifts`."""

    def indices(tables: Sequence[Tensor], rows: Sequence[int]) -> Tensor:
        starts = torch.tensor([0, *rows]).cumsum(0).tolist()
        return torch.cat([table.int() + start for table, start in zip(tables, starts, strict=False)], 1)

    seeds, levels, inputs, down, within, up, weights = zip(*scenes, strict=True)
    by_level = list(zip(*levels, strict=True))
    rows = [[part.shape[1] for part in level] for level in by_level]
    return Neighbourhoods(
        indices(seeds, sizes).long(),
        [
            torch.cat([part + shift for part, shift in zip(level, shifts, strict=True)], 1)
            for level in by_level
        ],
        torch.cat(inputs, 1),
        [indices(tables, rows[level]) for level, tables in enumerate(zip(*down, strict=True))],
        [indices(tables, rows[level]) for level, tables in enumerate(zip(*within, strict=True), 1)],
        [indices(tables, rows[level]) for level, tables in enumerate(zip(*up, strict=True), 2)],
        [torch.cat(level, 1) for level in zip(*weights, strict=True)],
    )
