"""Every variant of the network trains, saves, loads and detects."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from fewbox import Detector, FewboxError
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from fewbox.research.objective import PaperObjective
from fewbox.research.protocol import plain_settings
from fewbox.research.splits import SCANNET_CLASSES, SUNRGBD_CLASSES
from fewbox.training.batches import Sample, collate
from fewbox.training.windows import window

RELEASED = plain_settings("sim", "compact", True, 4, 2)
PUBLISHED = replace(plain_settings("sunrgbd", "pointnet2", True, 4, 2), points=2048)


def both(settings, kind, **changes):
    return replace(settings, seed_refiner=kind, proposal_refiner=kind, **changes)


VARIANTS = {
    **{f"released-{kind}": both(RELEASED, kind) for kind in ("none", "proto", "learned", "ae", "vae")},
    **{f"bundled-{kind}": both(NetworkSettings(), kind) for kind in ("proto", "learned", "ae", "vae")},
    "soft-one-shot": both(RELEASED, "proto", assignment="soft", shots=1, oriented=False),
    "published-proto": both(PUBLISHED, "proto"),
    "published-vae-aligned": both(PUBLISHED, "vae", oriented=False),
}


@pytest.fixture(scope="module")
def batches(block_scene):
    """The same two scenes, as windows (true) and as whole rooms (false)."""
    scenes, rng = [block_scene(seed) for seed in (0, 3)], np.random.default_rng(0)
    whole = [
        Sample(s.name, s.points, s.instance_ids, s.boxes.rows, s.boxes.rows, s.boxes.labels) for s in scenes
    ]
    numbers = {name: number for number, name in enumerate(SUNRGBD_CLASSES)}
    return {False: collate(whole, numbers), True: collate([window(s, rng) for s in scenes], numbers)}


@pytest.fixture
def batch(batches, name):
    return batches[VARIANTS[name].by_voxels]


def test_plain_votenet_has_the_published_number_of_parameters():
    network = build_network(plain_settings("scannet", "pointnet2", True, 6, 5), len(SCANNET_CLASSES))
    assert sum(one.numel() for one in network.parameters()) == 953_828


@pytest.mark.parametrize("name", VARIANTS)
def test_every_parameter_gets_a_gradient_and_a_saved_model_detects_the_same(name, batch, batches, tmp_path):
    torch.manual_seed(0)
    network = build_network(VARIANTS[name], len(SUNRGBD_CLASSES))
    losses = PaperObjective(network)(batch)
    sum(losses.values()).backward()
    assert all(loss.isfinite() for loss in losses.values())
    # A constant added just before a batch norm is cancelled by it, so only rounding would reach these.
    cancelled = ("linear.bias", "attention.out.bias")
    idle = [
        key
        for key, one in network.named_parameters()
        if one.grad is None
        or not one.grad.isfinite().all()
        or not (one.grad.any() or key.endswith(cancelled))
    ]
    assert not idle

    detector = Detector([Submodel(network.eval(), SUNRGBD_CLASSES, SUNRGBD_CLASSES)])
    detector.save(tmp_path / "model.safetensors")
    loaded = Detector.load(tmp_path / "model.safetensors", "cpu")
    before, after = (one.detect(batches[False].points[0], 0, up="z", units="m") for one in (detector, loaded))
    assert len(before)
    np.testing.assert_array_equal(before.rows, after.rows)
    np.testing.assert_array_equal(before.scores, after.scores)


@pytest.mark.parametrize("name", ["released-proto", "released-vae", "bundled-vae"])
def test_a_batch_with_no_object_has_finite_gradients_under_bfloat16(name, batch):
    targets = batch.targets._replace(
        valid=~batch.targets.valid, instance_ids=torch.full_like(batch.targets.instance_ids, -1)
    )
    network = build_network(VARIANTS[name], len(SUNRGBD_CLASSES))
    with torch.autocast("cpu", torch.bfloat16):
        losses = PaperObjective(network)(batch._replace(targets=targets))
    sum(losses.values()).backward()
    assert all(one.grad.isfinite().all() for one in network.parameters())
    assert all(buffer.isfinite().all() for buffer in network.buffers())


@pytest.mark.parametrize("name", ["released-vae", "bundled-vae"])
def test_detection_runs_neither_decoder_nor_variance(name, batch):
    network, called = build_network(VARIANTS[name], len(SUNRGBD_CLASSES)), []
    for key, module in network.named_modules():
        if key.endswith(("decoder", "log_variance")):
            module.register_forward_hook(lambda *_, key=key: called.append(key))
    network.eval()(batch.points, None, batch.near)
    assert not called
    network.train()(*batch.inputs)
    assert len(called) == 4


@pytest.mark.parametrize(
    "changes",
    [
        {"backbone": "resnet"},
        {"bank_size": 0},
        {"bank_momentum": 2},
        {"head": "published"},
        {"points": 10**9},
    ],
)
def test_impossible_settings_are_refused(changes):
    with pytest.raises(FewboxError):
        NetworkSettings(**changes)
