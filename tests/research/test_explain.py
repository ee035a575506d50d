"""`fewbox explain`."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from fewbox import Detector
from fewbox.cli import app
from fewbox.common.progress import silent
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.research.explain import figures
from fewbox.research.explain.observe import observe
from fewbox.research.protocol import plain_settings
from fewbox.research.splits import SUNRGBD_CLASSES
from fewbox.training.folder import LabelledFolder


def submodel_with(kind, released=True):
    torch.manual_seed(0)
    settings = plain_settings("sim", "compact", released, 4, 2)
    network = build_network(replace(settings, seed_refiner=kind, proposal_refiner=kind, bank_size=6), 10)
    with (
        torch.no_grad()
    ):  # every seed is likely, and votes for a place within reach of the low blocks' centres
        network.voting.vote.weight.zero_()
        network.voting.vote.bias.zero_()
    return Submodel(network.eval(), SUNRGBD_CLASSES, SUNRGBD_CLASSES[:2])


@pytest.mark.parametrize(
    ("kind", "released", "expected"),
    [
        ("none", True, {"tsne"}),
        ("vae", True, {"tsne", "histograms", "scene", "geometric_prototypes", "class_prototypes"}),
        ("ae", False, {"tsne", "histograms", "scene", "geometric_prototypes", "class_prototypes"}),
    ],
)
def test_each_model_gets_the_figures_that_it_has_parts_for(blocks, tmp_path, kind, released, expected):
    Detector([submodel_with(kind, released)]).save(model := tmp_path / "model.safetensors")
    options = ["--model", str(model), "--out", str(tmp_path), "--scans", "5", "--up", "z", "--units", "m"]
    result = CliRunner().invoke(app, ["explain", str(blocks), *options], catch_exceptions=False)
    assert {path.stem for path in tmp_path.glob("*.png")} == expected
    for line in result.stdout.splitlines():
        with Image.open(line) as picture:
            assert np.asarray(picture).std() > 3


@pytest.mark.parametrize("released", [True, False])
def test_histograms_count_the_seeds_on_each_class(blocks, released):
    seen = observe(submodel_with("proto", released), LabelledFolder(blocks, "z", "m"), 2, silent)
    assert 3 <= len(seen.histograms) <= 6
    assert all(counts.shape == (6,) and counts.sum() > 10 for counts in seen.histograms.values())
    assert sum(counts.sum() for counts in seen.histograms.values()) < 2 * 1024
    assert seen.before.shape == seen.after.shape and not np.allclose(seen.before, seen.after)


def test_the_bundled_model_is_observed_on_every_object(blocks):
    submodel = Detector.load(device="cpu").submodels[0]
    seen = observe(submodel, LabelledFolder(blocks, "z", "m"), 2, silent)
    assert len(seen.labels) == len(seen.before) == 6


def test_a_class_name_is_not_read_as_mathematics(tmp_path):
    assert figures.save(figures.histograms({r"$\nope{$": np.ones(3)}), tmp_path / "a.png").stat().st_size
