import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fewbox.geometry.ground import Band
from fewbox.geometry.levels import LEVEL_VOXELS, VOXEL, find_levels

BANDS = st.sampled_from([Band(), Band(0.1), Band(0.1, 0.6)])


def voxels(points, side):
    return sorted(map(tuple, np.floor(points.astype(np.float64) / side).tolist()))


@given(st.integers(0, 10**6))
def test_each_level_is_a_prefix_with_one_point_for_each_voxel_of_the_finer_level(block_scene, seed):
    finer = points = block_scene(seed).points
    levels = find_levels(points, Band())
    for side, count in zip((VOXEL, *LEVEL_VOXELS), (len(levels.indices), *levels.counts), strict=True):
        level = points[levels.indices[:count]]
        assert voxels(level, side) == sorted(set(voxels(finer, side)))
        finer = level
    np.testing.assert_allclose(levels.heights[:, 0], points[levels.indices[: levels.counts[0]], 2], atol=1e-6)


@given(st.integers(0, 10**6), BANDS, st.booleans())
def test_the_order_of_the_points_has_no_effect(block_scene, seed, band, rounded):
    points = block_scene(seed).points
    points = points.round(2) if rounded else points
    shuffled = np.random.default_rng(seed).permutation(points)
    one, other = find_levels(points, band), find_levels(shuffled, band)
    assert one.counts == other.counts
    assert np.array_equal(points[one.indices], shuffled[other.indices])
    assert np.array_equal(one.heights, other.heights)


def test_a_part_keeps_each_point_at_its_level(block_scene):
    points = block_scene(0).points
    whole = find_levels(points, Band())
    part = whole.where(points[whole.indices, 0] > 0)
    for count, own in zip(whole.counts, part.counts, strict=True):
        assert part.indices[:own].tolist() == [at for at in whole.indices[:count] if points[at, 0] > 0]
    np.testing.assert_allclose(part.heights[:, 0], points[part.indices[: part.counts[0]], 2], atol=1e-6)


def test_bare_ground_leaves_nothing(block_scene):
    levels = find_levels(block_scene(0, ()).points, Band(clearance=0.1))
    assert (len(levels.indices), levels.counts, levels.heights.shape) == (0, (0, 0, 0, 0), (0, 3))
