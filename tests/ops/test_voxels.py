"""Voxel downsampling, against its twin and an oracle in numpy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewbox import ops

SIDE = 0.25  # a power of two, so that the oracle's division is exact


def cloud(seed, count, spread=2.0):
    return np.random.default_rng(seed).normal(0, spread, (count, 3)).astype(np.float32)


def test_by_hand(backend):
    points = torch.tensor([[0.1, 0.1, 0.1], [0.5, 0.4, 0.5], [-0.1, 0.5, 0.5], [1, 0, 0], [0.5, 0.4, 0.5]])
    assert sorted(ops.voxel_sample(points, 1.0).tolist()) == [1, 2, 3]
    assert ops.voxel_sample(points[:0], 1.0).shape == (0,)


@given(st.integers(0, 10**6), st.integers(0, 3000), st.sampled_from([0.1, 2, 1e4]), st.booleans())
def test_the_kernel_agrees_with_its_twin(seed, count, spread, rounded):
    points = cloud(seed, count, spread)
    points = points.round(1) if rounded else points  # ties, repeats, and points on the voxels' faces
    with ops.plain_twins():
        expected = ops.voxel_sample(torch.from_numpy(points), 0.2).tolist()
    assert ops.voxel_sample(points, 0.2).tolist() == expected
    assert ops.voxel_sample(torch.from_numpy(points), 0.2).tolist() == expected


@pytest.mark.parametrize(("count", "spread"), [(3000, 0.5), (80_000, 9)])  # the second makes the table grow
def test_each_voxel_keeps_the_point_nearest_to_its_center(count, spread):
    points = cloud(0, count, spread)
    cells, voxel = np.unique(np.floor(points / SIDE), axis=0, return_inverse=True)
    distances = np.linalg.norm(points - (cells[voxel] + 0.5) * SIDE, axis=1)
    least = np.full(len(cells), np.inf)
    np.minimum.at(least, voxel, distances)
    kept = ops.voxel_sample(points, SIDE)
    assert sorted(voxel[kept]) == list(range(len(cells)))
    np.testing.assert_allclose(distances[kept], least[voxel[kept]], atol=SIDE / 4000)


@given(st.integers(0, 10**6))
def test_the_order_of_the_points_has_no_effect_even_on_ties(seed):
    points = (cloud(seed, 2000, 0.5) * 32).round() / 32
    shuffled = np.random.default_rng(seed).permutation(points)
    assert np.array_equal(shuffled[ops.voxel_sample(shuffled, SIDE)], points[ops.voxel_sample(points, SIDE)])


def test_a_prefix_is_an_even_sample():
    plane = np.random.default_rng(0).uniform((0, 0, 0), (32, 32, 0), (50_000, 3)).astype(np.float32)
    first = plane[ops.voxel_sample(plane, SIDE)[:2048]]
    assert np.histogram2d(first[:, 0], first[:, 1], 4)[0].min() >= 90  # of 128 on average


@pytest.mark.parametrize(("shape", "side"), [((4, 2), 1), ((1, 4, 3), 1), ((4, 3), 0), ((4, 3), np.nan)])
def test_wrong_arguments_are_refused(shape, side):
    with pytest.raises(ValueError, match="positive side"):
        ops.voxel_sample(np.zeros(shape), side)
