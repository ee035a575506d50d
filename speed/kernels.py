"""Each CPU kernel against the fastest library that does its job, on one thread.

The libraries come with `pip install '.[rivals,dev]'`. Each is timed at several settings, and its best counts.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

os.environ["OMP_NUM_THREADS"] = "1"  # read when the libraries load

import fpsample
import numpy as np
import shapely
import torch
import torch_quickfps
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from torch import Tensor
from torch.nn.functional import embedding_bag

from fewbox import ops
from fewbox.cli.allocator import keep_freed_memory
from fewbox.geometry.boxes import Boxes
from speed.inputs import POINTS, make_parser, real_points
from speed.timing import fastest, heading, ratio, row

LEAF_SIZES = 8, 16, 32


class Case(NamedTuple):
    name: str
    own: Callable
    rivals: dict[str, list[Callable]]


def tree_queries(pairs: list[tuple[Tensor, Tensor]], count: int, radius: float = np.inf) -> dict:
    """Build a tree on the first of each pair of clouds, and ask it about the second."""

    def ask(make: Callable) -> list:
        return [make(a[0].numpy()).query(b[0].numpy(), count, distance_upper_bound=radius) for a, b in pairs]

    return {
        "pykdtree": [partial(ask, partial(KDTree, leafsize=size)) for size in LEAF_SIZES],
        "scipy": [partial(ask, partial(cKDTree, balanced_tree=False, compact_nodes=False))],
    }


def point_cases(points: Tensor, count: int) -> Iterator[Case]:
    total, depths = points.shape[1], range(3, min(10, points.shape[1].bit_length() - 3))
    centers = ops.gather(points, ops.farthest_point_sample(points, count))
    kdline = partial(fpsample.bucket_fps_kdline_sampling, points[0].numpy(), count, start_idx=0)
    quick = partial(torch_quickfps.sample_idx, points, count, start_idx=0)
    yield Case(
        f"Sample {count:,} of {total:,}",
        partial(ops.farthest_point_sample, points, count),
        {
            "fpsample": [partial(kdline, h=depth) for depth in depths[-4:]],
            "torch-quickfps": [partial(quick, h=depth) for depth in depths[-4:]],
        },
    )
    yield Case(
        f"Ball query (0.2 m, 64), {count:,} in {total:,}",
        partial(ops.ball_query, points, centers, 0.2, 64),
        tree_queries([(points, centers)], 64, 0.2),
    )
    coarse = centers[:, : count // 4]
    yield Case(
        f"Three nearest, {count:,} in {count // 4:,}",
        partial(ops.three_nearest, centers, coarse),
        tree_queries([(coarse, centers)], 3),
    )
    noisy = points + 0.05 * torch.randn_like(points)
    yield Case(
        f"Chamfer, {total:,} and {total:,}",
        partial(ops.chamfer, points, noisy),
        tree_queries([(points, noisy), (noisy, points)], 1),
    )


def pooling_case(points: Tensor, count: int, width: int) -> Case:
    centers = ops.gather(points, ops.farthest_point_sample(points, count))
    near, values = ops.ball_query(centers, centers, 0.4, 16), torch.randn(1, count, width)
    rivals = [lambda: values[0][near[0]].amax(1), lambda: embedding_bag(near[0], values[0], mode="max")]
    return Case(
        f"Gather-max, {count:,} x 16 x {width}", partial(ops.gather_max, values, near), {"torch": rivals}
    )


def shapely_pairs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs whose footprints may meet, by an R-tree, and their IoU."""
    corners = Boxes.from_rows(rows, [""] * len(rows)).corners
    footprints, bottom, top = shapely.polygons(corners[:, :4, :2]), corners[:, 0, 2], corners[:, 4, 2]
    i, j = shapely.STRtree(footprints).query(footprints)
    i, j = i[i < j], j[i < j]
    height = (np.minimum(top[i], top[j]) - np.maximum(bottom[i], bottom[j])).clip(min=0)
    shared = shapely.area(shapely.intersection(footprints[i], footprints[j])) * height
    return i, j, shared / (rows[i, 3:6].prod(1) + rows[j, 3:6].prod(1) - shared)


def shapely_nms(rows: np.ndarray, threshold: float) -> np.ndarray:
    i, j, iou = shapely_pairs(rows)
    kept = np.ones(len(rows), bool)
    for better, worse in zip(i[iou > threshold], j[iou > threshold], strict=True):
        kept[worse] &= ~kept[better]
    return np.flatnonzero(kept)


def box_cases(count: int) -> Iterator[Case]:
    """Furniture-sized boxes, best first, two to a square metre."""
    side = (count / 2) ** 0.5
    rows = np.random.default_rng(0).uniform(
        [0, 0, 0.3] + [0.3] * 4, [side, side, 0.6] + [1.2] * 4, (count, 7)
    )
    suppress = partial(ops.nms, rows, np.linspace(1, 0, count), 0.25)
    if count < 1000:
        assert np.array_equal(suppress(), shapely_nms(rows, 0.25))
        rivals = {"shapely": [partial(shapely_pairs, rows)]}
        yield Case(f"Oriented IoU, {count} x {count}", partial(ops.box_iou, rows, rows), rivals)
    yield Case(f"NMS, {count:,} boxes", suppress, {"shapely": [partial(shapely_nms, rows, 0.25)]})


def check_exact(points: Tensor) -> None:
    order = ops.farthest_point_sample(points, 2048)
    hits = ops.ball_query(points, ops.gather(points, order), 0.2, 64)
    with ops.plain_twins():
        assert torch.equal(order, ops.farthest_point_sample(points, 2048)), "sampling is not exact"
        assert torch.equal(hits, ops.ball_query(points, ops.gather(points, order), 0.2, 64)), (
            "wrong neighbours"
        )
    print(
        f"\nOn {points.shape[1]:,} points, sampling and ball query give exactly the indices of brute force."
    )


def main() -> None:
    options = make_parser(__doc__).parse_args()
    keep_freed_memory()
    torch.manual_seed(0)
    small, usual, large = (torch.from_numpy(real_points(options, n))[None] for n in (4096, POINTS, 400_000))
    cases = [*point_cases(small, 1024), *point_cases(usual, 2048), *point_cases(large, 16_384)]
    cases += [
        pooling_case(usual, 1024, 96),
        pooling_case(usual, 16_384, 128),
        *box_cases(256),
        *box_cases(20_000),
    ]
    heading("Kernels, one thread, milliseconds", "Operation", "fewbox", "Best library", "Its time", "Ratio")
    for name, own, rivals in cases:
        best, library = min((fastest(job, 20, 0.1), rival) for rival, jobs in rivals.items() for job in jobs)
        ours = fastest(own, 20, 0.1)
        row(name, ours, library, best, ratio(best, ours))
    check_exact(usual)


if __name__ == "__main__":
    main()
