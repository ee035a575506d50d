"""Tiles, storeys and strays must not change what is found."""

import numpy as np
import pytest

from fewbox import Detector, ops
from fewbox.model import inference

LEAST, SURE = 0.01, 0.3


@pytest.fixture(scope="module")
def submodel():
    return Detector.load(device="cpu").submodels[0]


@pytest.fixture(scope="module")
def yard(block_scene):
    """A strip 40 long with an object every 2 or 3, so that some lie on any border."""
    return np.concatenate([block_scene(n).points + np.float32([5 * n, 0, 0]) for n in range(8)])


def objects(submodel, points):
    found = inference.find_objects(submodel, points, "whole")
    return found[found.scores >= LEAST]


@pytest.fixture(scope="module")
def whole(submodel, yard):
    return objects(submodel, yard)


def assert_alike(one, other, iou=0.98, score=0.02):
    """Each has the other's surer boxes. Among faint ones, rounding may decide which suppresses which."""
    for first, second in ((one, other), (other, one)):
        sure = first[first.scores >= SURE]
        overlaps = ops.box_iou(sure.rows, second.rows)
        assert len(sure) >= 4 and overlaps.max(1).min() >= iou
        np.testing.assert_allclose(second.scores[overlaps.argmax(1)], sure.scores, atol=score)


@pytest.mark.parametrize(("limit", "value"), [("MOST_SEEDS", 500), ("WIDEST", 20.0)])
def test_tiles_leave_the_result_the_same(submodel, yard, whole, monkeypatch, limit, value):
    monkeypatch.setattr(inference, limit, value)
    shares = []
    tiles = list(
        inference.search(submodel, yard, "whole", lambda _, done, total: shares.append(done / total))
    )
    assert len(tiles) >= 4
    assert len(shares) >= len(tiles) and shares == sorted(shares) and shares[-1] == 1
    assert_alike(objects(submodel, yard), whole)


def test_strays_leave_the_result_the_same(submodel, yard, whole):
    strays = np.float32([[1e3, 0, 0], [0, -4e4, 9], [1e12, 1e12, 1e12], [0, 0, -1e30]])
    assert_alike(objects(submodel, np.concatenate([strays, yard])), whole)


def test_an_upper_storey_stands_on_its_own_floor(submodel, yard):
    wall = np.random.default_rng(0).uniform((-2.5, 2, 0), (37.5, 2, 2.4), (20_000, 3))
    yard, rise = np.vstack([yard, wall], dtype=np.float32), np.float32([0, 0, 4])
    whole = objects(submodel, yard)
    found = objects(submodel, np.concatenate([yard, yard + rise]))
    assert_alike(found[found.center[:, 2] < 3], whole)
    upper, sure = found[found.center[:, 2] > 3].moved(-rise), whole[whole.scores >= SURE]
    assert np.median(ops.box_iou(sure.rows, upper.rows).max(1)) > 0.7  # the voxels cut it differently
