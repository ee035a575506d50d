import pytest
import torch
from typer.testing import CliRunner

from fewbox import Detector, FewboxError
from fewbox.cli import app
from fewbox.model.file import BUNDLED_MODEL, load_model
from fewbox.model.submodel import INDOORS, OUTDOORS
from fewbox.nn.class_prototypes import EMBEDDING_WIDTH, ClassPrototypes
from fewbox.simulate import HELD_OUT_KINDS, NAMED_KINDS, SimulationSettings
from fewbox.training.loop import Run
from fewbox.training.pretrain import pretrain


def test_a_base_reports_the_named_kinds_and_can_be_trained_further(tmp_path):
    first = pretrain(SimulationSettings(), None, (), 2, 2, 1, None, Run(tmp_path / "first"))
    (base,) = Detector.load(first).submodels
    assert base.shown == NAMED_KINDS
    assert not set(base.classes) & set(HELD_OUT_KINDS)

    seats = SimulationSettings(setting="room", kinds=("chair", "stool"))
    (further,) = Detector.load(
        pretrain(seats, None, [base], 2, 2, 1, None, Run(tmp_path / "further"))
    ).submodels
    assert (further.classes, further.shown) == (("chair", "stool"), ("chair",))
    old, new = (one.network.head.out.weight for one in (base, further))
    assert 0 < (new - old).abs().max() < 0.002
    with pytest.raises(FewboxError, match="other data or options"):
        pretrain(seats, None, (), 2, 2, 1, None, Run(tmp_path / "further"))


def test_training_the_outdoor_network_keeps_the_indoor_one(tmp_path):
    options = [
        "--outdoors",
        "--model",
        BUNDLED_MODEL,
        "--out",
        tmp_path,
        "--scenes",
        2,
        "--batch",
        2,
        "--echoes",
        2,
    ]
    CliRunner().invoke(app, ["pretrain", *map(str, options)], catch_exceptions=False)
    before, after = load_model(BUNDLED_MODEL), load_model(tmp_path / "model.safetensors")
    assert [one.pretrained for one in after] == [INDOORS, OUTDOORS]
    torch.testing.assert_close(after[0].network.state_dict(), before[0].network.state_dict(), rtol=0, atol=0)
    assert (after[0].classes, after[0].shown) == (before[0].classes, before[0].shown)
    old, new = (model[1].network.head.out.weight for model in (before, after))
    assert 0 < (new - old).abs().max() < 0.002


def test_of_two_like_kinds_the_commoner_takes_its_share_of_the_score():
    classifier = ClassPrototypes(8, 3).eval()
    classifier.set_classes(torch.ones(3, EMBEDDING_WIDTH), torch.tensor([80.0, 10, 10]), torch.zeros(3))
    classifier.favour_common_classes()
    embeddings = torch.full((1, 1, EMBEDDING_WIDTH), EMBEDDING_WIDTH**-0.5)
    chances = classifier(embeddings, classifier.episode(embeddings, None, None)).softmax(-1)
    assert chances.flatten().tolist() == pytest.approx([0.8, 0.1, 0.1, 0], abs=1e-3)
