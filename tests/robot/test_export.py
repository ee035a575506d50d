"""The graph's twins must follow the product: a change to its sampling or decoding shows here."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from fewbox import Detector, FewboxError, ops
from fewbox.geometry.ground import Band
from fewbox.model.class_shape import ClassShape, apply_shape
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.predictions import Objects
from fewbox.nn.settings import NetworkSettings
from fewbox.workflows.exporting import export_onnx
from fewbox.workflows.exporting.boxes import _apply_shape, _shape_row
from fewbox.workflows.exporting.graph import Graph
from fewbox.workflows.exporting.neighbours import ball_query, three_nearest
from fewbox.workflows.exporting.tracing import traceable

LEAST = 1e-5


@pytest.fixture(scope="module")
def submodel(base):
    """With every part of decoding in use."""
    submodel = base.submodels[0]
    sizes = (0.3, -0.6, -0.5), (0.1, 0.1, 0.2), (0.05, 0.0, -0.05)
    shapes = {"table": ClassShape(*sizes, 1), "chair": ClassShape((-0.5, -0.6, 0.0), *sizes[1:], None, True)}
    shown = ("chair", "cabinet", "table")
    return replace(
        submodel, shown=shown, shapes=shapes, offsets={"chair": 1.0}, scale=1.1, band=Band(0.1, 0.8)
    )


def assert_alike(outputs, detector, points):
    boxes, scores, classes = map(np.asarray, outputs)
    found = detector.detect(points, LEAST, (0, 0, 1), "m")
    assert (
        len(found) > 2 and abs(len(boxes) - len(found)) <= len(found) // 10 and (np.diff(scores) <= 0).all()
    )
    same = np.abs(found.rows[:, None] - boxes).max(2) < 0.01
    same &= np.isclose(found.scores[:, None], scores, 0.02)
    same &= found.labels[:, None] == np.array(detector.classes)[classes]
    assert same.any(1).mean() >= 0.9  # rounding may move a vote into another voxel


def test_the_searches_give_what_the_kernels_do():
    generator = torch.Generator().manual_seed(0)
    points, centers = (6 * torch.randn(1, count, 3, generator=generator) ** 3 for count in (900, 300))
    for radius, count in (0.3, 4), (2.0, 16):
        assert torch.equal(
            ball_query(points, centers, radius, count), ops.ball_query(points, centers, radius, count)
        )
    for ours, theirs in zip(three_nearest(points, centers), ops.three_nearest(points, centers), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("spread", "front", "aligned"), [(0.1, 1, False), (0.2, None, True), (0.4, 0, False)]
)
def test_the_twin_of_apply_shape(spread, front, aligned):
    rng, shape = (
        np.random.default_rng(0),
        ClassShape((0.3, -0.6, -0.5), (spread,) * 3, (0.1, 0, 0), front, aligned),
    )
    boxes = np.column_stack([rng.normal(size=(40, 3)), rng.uniform(0.3, 2, (40, 3)), rng.normal(size=40)])
    parts = (
        boxes[:, :3] + rng.normal(0, 0.1, (40, 3)),
        rng.normal(size=(40, 2)),
        rng.uniform(0.05, 0.4, (40, 3)),
    )
    ours = _apply_shape(torch.tensor([_shape_row(shape)] * 40), *map(torch.from_numpy, (boxes, *parts)))
    theirs = apply_shape(shape, Objects(boxes, np.ones(40), *parts, np.ones((40, 1))))
    assert all(np.allclose(one, other, atol=1e-5) for one, other in zip(ours, theirs, strict=True))


def test_submodels_of_two_scales_are_merged(submodel, block_scene):
    other = replace(submodel, shown=("table", "bed"), shapes={}, scale=0.8, band=Band(), extent="visible")
    detector, points = Detector([submodel, other]), block_scene(1).points
    with traceable():
        outputs = Graph(detector.submodels, detector.classes, LEAST)(torch.from_numpy(points))
    assert_alike(outputs, detector, points)


def test_the_file_finds_what_the_model_does(submodel, block_scene, run, tmp_path, monkeypatch):
    detector, path = Detector([submodel]), tmp_path / "a.onnx"
    monkeypatch.setattr(Detector, "load", lambda *arguments: detector)
    assert not run("export", "a.safetensors", "--out", path, "--min-score", LEAST).failed
    onnx.checker.check_model(model := onnx.load(path))
    assert {node.domain for node in model.graph.node} == {""}
    session = onnxruntime.InferenceSession(path)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list(submodel.shown)

    def found(points):
        return session.run(["boxes", "scores", "classes"], {"points": points.astype(np.float32)})

    room = block_scene(0).points
    hall = np.concatenate([room, block_scene(1).points[::2] + np.float32([5, 0, 0])]) - np.float32(
        [40, -9, 2]
    )
    for points in room, hall:
        assert_alike(
            found(np.vstack([points, [[np.nan, 0, 0], [0, np.inf, 0], [0, 0, 0], [0, 0, 1e6]]])),
            detector,
            points,
        )
    for nothing in room[:0], room[:1], room * np.nan, np.ones((99, 3)), room[:3000]:
        assert [one.shape for one in found(nothing)] == [(0, 7), (0,), (0,)]


def test_what_cannot_be_exported_is_refused(submodel, tmp_path):
    papers = Submodel(build_network(NetworkSettings(classifier="linear"), 1), ("a",), ("a",))
    with pytest.raises(FewboxError, match="a paper's network"):
        export_onnx([papers], ["a"], 0.5, tmp_path / "a.onnx")
    (tmp_path / "a.onnx").write_text("somebody's")
    with pytest.raises(FewboxError, match="is there already"):
        export_onnx([submodel], ["chair"], 0.5, tmp_path / "a.onnx")
