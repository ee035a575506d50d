"""Sampling and neighbours, against oracles in numpy. Points on a lattice make ties common and exact."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fewbox import ops
from fewbox.io.scans import read_scan

pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered")  # in Triton's interpreter


def lattice(batch, count, side=8):
    return torch.randint(side, (batch, count, 3)) / 4


def on_line(*places):
    return torch.tensor([[[x, 0.0, 0.0] for x in places]])


def squared(queries, sources):
    return np.square(queries.cpu().numpy()[:, None] - sources.cpu().numpy()).sum(2)


def slow_sample(points, count):
    chosen, distances = [0], np.inf
    while len(chosen) < count:
        distances = np.minimum(distances, squared(points[chosen[-1:]], points)[0])
        chosen.append(int(distances.argmax()))
    return chosen


def slow_query(points, centers, radius, count):
    rows = [np.flatnonzero(row < radius**2).tolist() or [0] for row in squared(centers, points)]
    return [(row + row[:1] * count)[:count] for row in rows]


def test_sampling_by_hand(backend):
    assert ops.farthest_point_sample(on_line(0, 1, 10, 4, 6, 10), 8).tolist() == [[0, 2, 3, 4, 1, 0, 0, 0]]
    assert ops.farthest_point_sample(on_line(3), 2).tolist() == [[0, 0]]
    assert ops.farthest_point_sample(on_line(3, 4), 0).shape == (1, 0)


@pytest.mark.parametrize("total", [130, 2000, 5000, 12288, 13000])
def test_sampling_is_exact(backend, total):
    points = torch.cat([lattice(1, total, 30), torch.randn(1, total, 3)])
    assert ops.farthest_point_sample(points, 8).tolist() == [slow_sample(scene, 8) for scene in points]


def test_sampling_passes_over_points_that_are_not_finite(backend):
    nan, inf = torch.nan, torch.inf
    assert ops.farthest_point_sample(on_line(0, nan, 1, inf, 3), 4).tolist() == [[0, 4, 2, 0]]
    assert ops.farthest_point_sample(on_line(nan, 1, 2, 9), 5).tolist() == [[0, 1, 3, 2, 1]]
    assert ops.farthest_point_sample(on_line(nan, nan), 3).tolist() == [[0, 0, 0]]


def test_ball_query_by_hand(backend):
    points, centers = on_line(5, 0.9, 1, torch.nan, 0, -0.5, 0.1), on_line(0, 1.5, 50, torch.nan, torch.inf)
    assert ops.ball_query(points, centers, 1, 3).tolist() == [[[1, 4, 5], [1, 2, 1], *[[0, 0, 0]] * 3]]
    assert ops.ball_query(points, on_line(1), 0, 2).tolist() == [[[0, 0]]]
    assert ops.ball_query(points, on_line(1), torch.inf, 8).tolist() == [[[0, 1, 2, 4, 5, 6, 0, 0]]]
    assert ops.ball_query(points, centers[:, :0], 1, 3).shape == (1, 0, 3)


def test_ball_query_is_exact(backend):
    points, centers = lattice(2, 40) - 1, lattice(2, 150) - 1
    expected = [slow_query(*scene, 0.75, 5) for scene in zip(points, centers, strict=True)]
    assert ops.ball_query(points, centers, 0.75, 5).tolist() == expected


def test_three_nearest(backend):
    fine, coarse = lattice(2, 150), lattice(2, 30)
    for indices, weights, *scene in zip(*ops.three_nearest(fine, coarse), fine, coarse, strict=True):
        distances = squared(*scene)
        assert indices.tolist() == distances.argsort(1, kind="stable")[:, :3].tolist()
        inverse = 1 / (np.sqrt(np.sort(distances, 1)[:, :3]) + 1e-8)
        assert weights.cpu().numpy() == pytest.approx(inverse / inverse.sum(1, keepdims=True), abs=1e-6)


def test_three_nearest_of_two(backend):
    indices, weights = ops.three_nearest(on_line(3), on_line(0, 4))
    assert indices.tolist() == [[[1, 0, 0]]]
    assert weights.flatten().tolist() == pytest.approx([0.75, 0.25, 0])


def test_chamfer_and_its_gradient_equal_the_dense_formula(backend):
    first, second = (torch.randn(2, count, 3, requires_grad=True) for count in (25, 20))
    dense = (first[:, :, None] - second[:, None]).square().sum(3)
    expected, got = dense.amin(2).mean(1) + dense.amin(1).mean(1), ops.chamfer(first, second)
    torch.testing.assert_close(got, expected)
    torch.testing.assert_close(*(torch.autograd.grad(d.sum(), (first, second)) for d in (got, expected)))


def test_chamfer_of_ragged_sets(backend):
    first, second = torch.randn(2, 12, 3), torch.randn(2, 9, 3)
    first_mask, second_mask = torch.arange(12).expand(2, -1) >= 5, torch.arange(9) < torch.tensor([[4], [0]])
    first = first.where(first_mask[..., None], torch.nan).requires_grad_()
    distances = ops.chamfer(first, second, first_mask, second_mask)
    assert distances.tolist() == pytest.approx([ops.chamfer(first[:1, 5:], second[:1, :4]).item(), 0])
    moved = torch.autograd.grad(distances.sum(), first)[0].abs().sum(2) != 0
    assert moved.tolist() == [first_mask[0].tolist(), [False] * 12]


@given(
    seed=st.integers(0, 1000),
    total=st.sampled_from([1, 2, 16, 17, 129, 513, 600, 4097]),
    side=st.sampled_from([1, 3, 12, 1000]),
    spoil=st.sampled_from([0, 1e7, 1e18, torch.nan, torch.inf]),
    radius=st.sampled_from([0.25, 0.6, 40]),
    offset=st.sampled_from([0, -3, 1e5]),
)
def test_cpu_kernels_equal_their_twins(seed, total, side, spoil, radius, offset):
    torch.manual_seed(seed)
    points, centers = lattice(2, total, side) + offset, lattice(2, 70, side) + offset
    points[0, seed % total], points[1, seed % 7 :: 2, seed % 3], centers[1, 3] = spoil, spoil, spoil

    def results():
        sampled, found = ops.farthest_point_sample(points, 40), ops.ball_query(points, centers, radius, 7)
        both_ways = *ops.three_nearest(centers, points), *ops.three_nearest(points, centers)
        return sampled, found, *both_ways, *ops.nearest(centers, points)

    with ops.plain_twins():
        expected = results()
    torch.testing.assert_close(results(), expected, rtol=1e-6, atol=0, equal_nan=True)


def test_a_tree_with_no_sources_left():
    distances, indices = ops.nearest(lattice(1, 5), lattice(1, 600), None, torch.zeros(1, 600, dtype=bool))
    assert distances.tolist() == indices.tolist() == [[0] * 5]


def test_nearest_among_many_agrees_with_scipy():
    sources, queries = torch.rand(1, 210_000, 3, generator=torch.manual_seed(0)).split([205_000, 5000], 1)
    expected = KDTree(sources[0], balanced_tree=False).query(queries[0])[0]
    assert ops.nearest(queries, sources)[0][0].sqrt().numpy() == pytest.approx(expected, rel=1e-5)


def test_a_real_scan_gives_the_twins_indices(real_data):
    points = torch.tensor(read_scan(min((real_data / "rooms").glob("*.ply"))).points[None, :40_000]).float()
    order = ops.farthest_point_sample(points, 2048)
    centers = ops.gather(points, order[:, ::4])
    hits = ops.ball_query(points, centers, 0.2, 64)
    with ops.plain_twins():
        assert torch.equal(order, ops.farthest_point_sample(points, 2048))
        assert torch.equal(hits, ops.ball_query(points, centers, 0.2, 64))


def test_double_precision_is_kept():
    points = on_line(0, 0.01, 0.03).double() + 5e6
    assert ops.farthest_point_sample(points, 3).tolist() == [[0, 2, 1]]
    assert ops.ball_query(points, points[:, 2:], 0.025, 2).tolist() == [[[1, 2]]]


@pytest.mark.parametrize("shape", [(5, 3), (1, 5, 2), (2, 5, 3), (1, 0, 3)])
def test_wrong_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="expected"):
        ops.ball_query(torch.zeros(shape), torch.zeros(1, 4, 3), 1, 2)
