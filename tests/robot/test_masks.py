import numpy as np
import pytest
import torch

from fewbox import Scan, read_scan
from fewbox.io.scans import write_ply
from fewbox.model import masks
from fewbox.model.submodel import Submodel
from fewbox.nn.mask_head import MaskHead
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import in_box_frame


@pytest.fixture
def detector(clusters, monkeypatch):
    """Its mask head takes what is in a box, or up to 7 cm from it, but nothing under its bottom."""

    def forward(self, points, boxes, seeds, votes, features):
        assert seeds.shape == votes.shape and (points[0, :1] - seeds[0]).norm(dim=1).min() < 0.3
        place = in_box_frame(points, boxes)
        inside = 0.07 + (boxes[..., 3:6] / 2 - place.abs()).amin(-1)
        return torch.where(place[..., 2] > -boxes[..., 5] / 2 - 0.03, inside, -1)

    monkeypatch.setattr(MaskHead, "forward", forward)
    clusters.submodels = (Submodel(Network(NetworkSettings(), 1).eval(), ("a",), ("a",)),)
    return clusters


def test_every_point_that_was_given_gets_its_box(detector, block_scene, monkeypatch):
    monkeypatch.setattr(masks, "PAIRS_AT_ONCE", 500)
    scene = block_scene(0)
    points, instance_ids = scene.points.copy(), scene.instance_ids.copy()
    points[::9], points[1::9], instance_ids[::9], instance_ids[1::9] = np.nan, 0, -1, -1
    for given in (points, Scan(points), points[: len(points) // 2 * 2].reshape(-1, 2, 3)):
        found = detector.detect(given, up="z", units="m")
        found = found[found.center[:, 0].argsort()]
        assert len(points) - len(found.point_ids) in (0, 1) and (found.point_ids[::9] == -1).all()
        assert (found.point_ids == instance_ids[: len(found.point_ids)]).mean() > 0.98
    assert np.array_equal(found[1:].point_ids == 0, found.point_ids == 1)
    assert (found[:0].point_ids == -1).all()


def test_masks_cost_nothing_until_they_are_asked_for(base, block_scene, monkeypatch):
    monkeypatch.setattr(masks, "_claims", None)
    assert "point_ids" not in vars(base.detect(block_scene(0).points))


def test_an_untouched_head_runs_and_a_blank_one_takes_the_box(clusters, block_scene):
    points, network = block_scene(0).points, Network(NetworkSettings(), 1).eval()
    torch.nn.init.constant_(network.masks.decide[-1].bias, 50)
    for margin in (0.08, 0):
        clusters.submodels = (Submodel(network, ("a",), ("a",)),)
        found = clusters.detect(points, up="z", units="m")
        inner, outer = (found.contains(points, margin + slack).any(0) for slack in (-1e-5, 1e-5))
        assert found.point_ids.max() == 1
        assert (found.point_ids[inner] >= 0).all() and (found.point_ids[~outer] == -1).all()
        torch.nn.init.zeros_(network.masks.describe.weight)


def test_marked_scans_hold_the_field_and_replace_nobodys_file(detector, block_scene, run, tmp_path):
    scene, marked = block_scene(0), tmp_path / "marked/a.ply"
    write_ply(tmp_path / "in/a.ply", scene.points)
    words = "detect", tmp_path / "in", "--out", tmp_path / "out", "--up", "z", "--units", "m", "--marked"
    assert not run(*words, marked.parent).failed and not run(*words, marked.parent).failed
    header, body = marked.read_bytes().split(b"end_header\n", 1)
    assert header.endswith(b"property int object_id\n") and np.array_equal(
        read_scan(marked).points, scene.points
    )
    assert (np.frombuffer(body, "<i4")[3::4] == scene.instance_ids + 1).mean() > 0.98
    write_ply(marked, scene.points[:99])
    assert "person's work" in run(*words, marked.parent).err and len(read_scan(marked).points) == 99
    assert "holds the scans themselves" in run(*words, tmp_path / "in").err
