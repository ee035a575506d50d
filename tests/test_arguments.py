import numpy as np
import pytest
import torch

from fewbox import Boxes, Detections, Detector, FewboxError, Scan, ops, read_scan
from fewbox.io.scans import as_scan

POINTS = np.random.default_rng(0).normal(size=(20, 3))
BOXES = Boxes.from_rows([[0, 0, 0, 1, 1, 1, 0]], ["crate"], [0.9])
FOUND = Detections(**vars(BOXES), scan=Scan(POINTS))
DETECTOR = Detector([])
SLIPS = {
    "path must be": [
        lambda: read_scan(None),
        lambda: Detector.load(3),
        lambda: DETECTOR.save(None),
        lambda: FOUND.save(5),
    ],
    "must be a number": [
        lambda: DETECTOR.detect(POINTS, min_score="0.5"),
        lambda: DETECTOR.detect(POINTS, min_score=None),
        lambda: DETECTOR.detect(POINTS, min_score=np.ones(2)),
        lambda: BOXES.contains(POINTS, "wide"),
    ],
    "must be a string": [lambda: DETECTOR.detect(POINTS, units=0.001), lambda: FOUND.save("a.json", 1)],
    "must be a function": [lambda: DETECTOR.detect(POINTS, progress=True)],
    "whole number": [
        lambda: DETECTOR.teach("labelled", steps=1.5),
        lambda: read_scan("a.bin", columns="4"),
        lambda: BOXES["crate"],
        lambda: BOXES[np.ones(2, bool)],
        lambda: ops.farthest_point_sample(torch.rand(1, 9, 3), "4"),
    ],
    "one at a time": [
        lambda: DETECTOR.detect([POINTS, POINTS]),
        lambda: DETECTOR.detect((POINTS, POINTS[:9])),
        lambda: DETECTOR.detect(["a.ply", "b.ply"]),
        lambda: DETECTOR.detect([Scan(POINTS)]),
    ],
    "array of numbers": [
        lambda: DETECTOR.detect(None),
        lambda: DETECTOR.detect([[1, 2, 3], [1, 2]]),
        lambda: BOXES.contains("room.ply"),
    ],
    "shape": [
        lambda: BOXES.contains(POINTS[0]),
        lambda: Scan(POINTS[:, :2]),
        lambda: Scan(POINTS, POINTS[:5]),
    ],
    "tensor": [lambda: ops.ball_query(POINTS[None], POINTS[None], 0.1, 4), lambda: ops.gather([1], [0])],
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_wrong_argument_is_named(cause):
    for call in SLIPS[cause]:
        with pytest.raises(FewboxError, match=cause):
            call()


def test_what_stands_for_points_or_a_number_is_taken():
    inside = (np.abs(POINTS) <= 1).all(1)
    for points in (
        POINTS.tolist(),
        torch.tensor(POINTS, requires_grad=True),
        Scan(POINTS),
        np.c_[POINTS, POINTS],
    ):
        assert np.array_equal(BOXES.contains(points, np.float32(0.5)), [inside])
        assert np.array_equal(as_scan(points).points, POINTS)


def test_a_scan_from_memory_loses_its_points_that_are_not_finite():
    scan = as_scan(Scan(np.vstack([[np.nan, 0, 0], POINTS]), np.ones((21, 3), np.uint8)))
    assert np.array_equal(scan.points, POINTS) and len(scan.colors) == 20
