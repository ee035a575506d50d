import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation

from fewbox import metrics, ops
from fewbox.geometry.boxes import Boxes


def cubes(places, scores=None, labels=None):
    rows = [[x, 0, 0, 1, 1, 1, 0] for x in places]
    return Boxes.from_rows(rows, labels or ["chair"] * len(rows), scores)


def random_scans(seed, scans, labels=6, detections=20):
    rng = np.random.default_rng(seed)
    truth, found = [], []
    for _ in range(scans):
        rows = rng.uniform([0, 0, 0, 0.4, 0.4, 0.4, -3], [4, 4, 0.5, 1.5, 1.5, 1.5, 3], (labels, 7))
        names = rng.choice(["bed", "chair", "lamp"], labels)
        seen = rng.integers(labels, size=rng.integers(detections + 1))
        predictions = rows[seen] + rng.uniform(-0.3, 0.3, (len(seen), 7))
        called = np.where(rng.random(len(seen)) < 0.8, names[seen], rng.choice(["bed", "sofa"], len(seen)))
        truth.append(Boxes.from_rows(rows, names)[: rng.integers(labels + 1)])
        found.append(Boxes.from_rows(predictions, called, rng.random(len(seen)).round(1)))
    return truth, found


def turned(boxes, rotation):
    return replace(boxes, center=boxes.center @ rotation.T, rotation=rotation @ boxes.axes)


def slow_ap(truth, found, name, threshold):
    truth, found = ([boxes[boxes.labels == name] for boxes in scans] for scans in (truth, found))
    ranked = sorted((-box.score, s, i) for s, boxes in enumerate(found) for i, box in enumerate(boxes))
    taken, precisions = set(), []
    for rank, (_, scan, index) in enumerate(ranked, 1):
        iou = ops.box_iou(found[scan].rows, truth[scan].rows)[index]
        if len(iou) and iou.max() > threshold and (scan, iou.argmax()) not in taken:
            taken.add((scan, iou.argmax()))
            precisions.append(len(taken) / rank)
    return 100 * sum(max(precisions[k:]) for k in range(len(precisions))) / sum(map(len, truth))


def test_a_case_worked_by_hand():
    scores = metrics.score([cubes([0, 5, 10])], [cubes([0, 20, 0.1, 5.5], [0.9, 0.8, 0.7, 0.6])])
    assert scores.ap(0.25) == pytest.approx(100 * (1 + 2 / 4) / 3)
    assert scores.ap(0.5) == pytest.approx(100 / 3)
    curve = scores.curves[0.25]["chair"]
    assert curve.recall == pytest.approx([1 / 3, 1 / 3, 1 / 3, 2 / 3])
    assert curve.recall[-1] == pytest.approx(2 / 3)
    assert scores.summary() == {
        "AP25": 50.0,
        "AP25_per_class": {"chair": 50.0},
        "AP50": 33.3,
        "AP50_per_class": {"chair": 33.3},
    }


def test_matches_count_within_their_own_scan():
    scores = metrics.score(
        [cubes([0]), cubes([0, 5, 10])], [cubes([], []), cubes([5.5, 20, 5], [0.1, 0.2, 0.3])]
    )
    matches = scores.matches(1)
    assert matches.label.tolist() == [1, -1, 1]
    assert matches.iou == pytest.approx([1 / 3, 0, 1])
    assert matches.hit.tolist() == [False, False, True]
    assert matches.missed.tolist() == [True, False, True]
    assert scores.matches(0).missed.tolist() == [True]


def test_a_detection_has_no_second_choice():
    assert metrics.score([cubes([0, 0.3])], [cubes([0, 0.1], [0.9, 0.8])]).ap(0.25) == 50


def test_an_overlap_at_the_threshold_is_a_miss():
    half = Boxes.from_rows([0, 0, 0, 1, 1, 0.5, 0], ["chair"], [1])
    scores = metrics.score([cubes([0])], [half])
    assert (scores.ap(0.25), scores.ap(0.5)) == (100, 0)


def test_only_classes_with_labels_are_averaged():
    truth, found = [cubes([0, 5], labels=["bed", "chair"])], [cubes([0, 5], [1, 1], ["bed", "sofa"])]
    scores = metrics.score(truth, found)
    assert (scores.classes, scores.ap(0.25), scores.ap(0.25, ["bed", "sofa"])) == (["bed", "chair"], 50, 100)
    assert metrics.score(truth, found, ["sofa", "bed"]).classes == ["bed"]


def test_nothing_to_score():
    assert np.isnan(metrics.score([], []).ap(0.25))
    assert np.isnan(metrics.score([cubes([])], [cubes([0], [1])]).ap(0.25))
    assert metrics.score([cubes([0])], [cubes([])]).ap(0.25) == 0
    assert metrics.score([cubes([0])], [cubes([99], [1])]).ap(0.25) == 0


def test_a_scan_without_scores_leaves_the_others_theirs():
    found = [cubes([0]), cubes([9, 0], [0.1, 0.9])]
    assert metrics.score([cubes([0]), cubes([0])], found).ap(0.5) == 100


@given(st.integers(0, 1000))
def test_agrees_with_the_rule_spelt_out(seed):
    truth, found = random_scans(seed, 4)
    scores = metrics.score(truth, found)
    for threshold, curves in scores.curves.items():
        for name, curve in curves.items():
            assert curve.ap == pytest.approx(slow_ap(truth, found, name, threshold))


def test_working_in_pieces_changes_nothing(monkeypatch):
    scans = random_scans(0, 20)
    whole = metrics.score(*scans).summary()
    monkeypatch.setattr(metrics, "_PAIRS_AT_ONCE", 3)
    assert metrics.score(*scans).summary() == whole


@pytest.mark.parametrize("rotation", [np.eye(3), np.eye(3)[[0, 2, 1]], Rotation.random(None, 1).as_matrix()])
def test_turning_the_scans_changes_nothing(rotation):
    truth, found = random_scans(1, 20)
    tilted = ([turned(boxes, rotation) for boxes in scans] for scans in (truth, found))
    assert metrics.score(*tilted).summary() == metrics.score(truth, found).summary()
    same = turned(cubes([0, 0.5, 1]), rotation)
    assert metrics.overlaps(same, same)[0] == pytest.approx([1, 1 / 3, 0])


@given(st.integers(0, 1000))
def test_tilted_overlap_agrees_with_a_convex_hull(seed):
    rng = np.random.default_rng(seed)
    both = Boxes.from_rows(rng.uniform([0] * 3 + [0.2] * 4, [0.8] * 3 + [2] * 4, (2, 7)), ["a", "a"])
    both = replace(both, rotation=Rotation.random(2, seed).as_matrix())
    normals = np.concatenate([both.axes, -both.axes], 2).swapaxes(1, 2)
    limits = (np.einsum("nfk,nk->nf", normals, both.center) + np.tile(both.size, 2) / 2).ravel()
    normals = normals.reshape(12, 3)
    deepest = linprog([0, 0, 0, -1], np.column_stack([normals, np.ones(12)]), limits, bounds=(None, None)).x
    shared = 0
    if deepest[3] > 1e-6:
        corners = HalfspaceIntersection(np.column_stack([normals, -limits]), deepest[:3]).intersections
        shared = ConvexHull(corners).volume
    expected = shared / (both.size.prod(1).sum() - shared)
    assert metrics.overlaps(both, both) == pytest.approx(np.array([[1, expected], [expected, 1]]), abs=1e-8)


def test_five_thousand_scans_take_seconds():
    truth, found = random_scans(2, 50, labels=12, detections=200)
    few = metrics.score(truth, found)
    start = time.process_time()
    many = metrics.score(truth * 100, found * 100)
    assert time.process_time() - start < 5
    assert many.curves[0.25]["bed"].recall[-1] == pytest.approx(few.curves[0.25]["bed"].recall[-1])


def test_torch_is_not_imported():
    code = (
        "import json, sys, numpy; from fewbox import metrics, ops; rows = numpy.ones((2, 7));"
        "print(json.dumps([ops.nms(rows, [1, 2], 0.5).tolist(), 'torch' in sys.modules]))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == [[1], False]
