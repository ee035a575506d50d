import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from fewbox.geometry.sampling import (
    bounds,
    change_frame,
    sample,
    shuffled_voxel_downsample,
    voxel_downsample,
    within,
)


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_a_sample_repeats_no_point_and_starts_every_larger_one(total, count):
    numbers = np.arange(total)
    chosen = sample(numbers, count)
    assert len(set(chosen)) == min(total, count)
    assert chosen.tolist() == sample(numbers, total)[: len(chosen)].tolist()


def test_a_sample_of_an_image_covers_its_rows_and_columns():
    rows, columns = np.divmod(sample(np.arange(480 * 640), 2048), 640)
    assert np.histogram2d(rows, columns, 8)[0].min() >= 20  # of 32 on average


def test_voxel_downsampling_keeps_the_first_point_of_each_cell():
    rng = np.random.default_rng(0)
    cells = rng.integers(-60, 60, (30_000, 3))  # enough blocks to make the table grow
    cells = np.concatenate([cells, cells[::3]])
    points = (cells + rng.uniform(0, 0.1, cells.shape)) * 0.04
    assert voxel_downsample(points, 0.04).tolist() == sorted(np.unique(cells, axis=0, return_index=True)[1])


@given(st.integers(0, 99))
def test_voxel_downsampling_leaves_no_gap_and_ignores_where_the_scan_lies(seed):
    points = np.random.default_rng(seed).uniform(0, 1, (2000, 3)).round(3)
    kept = voxel_downsample(points, 0.1)
    assert len(kept) <= 11**3
    assert cKDTree(points[kept]).query(points)[0].max() <= 0.1 * np.sqrt(3)
    assert voxel_downsample(points + 5e6, 0.1).tolist() == kept.tolist()
    assert sorted(shuffled_voxel_downsample(points, 0.1, 2000)) == kept.tolist()


def test_bounds_leave_out_the_outermost():
    points = np.array([[0.0, 0, 0], [1, 2, 3], [2, 1, 1], [900, -900, 2]])
    np.testing.assert_array_equal(bounds(points, 1), [[1, 0, 1], [2, 1, 2]])
    assert within(points, np.zeros(3), np.full(3, 2.0)).tolist() == [0, 2]


def test_survey_coordinates_keep_their_millimetres():
    points = 5e6 + np.array([[0.001, 0.002, 0.003]])
    changed = change_frame(points, np.full(3, 5e6), np.eye(3)[[1, 2, 0]])
    np.testing.assert_allclose(changed, [[0.002, 0.003, 0.001]], atol=1e-8)
