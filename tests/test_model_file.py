import json
import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from fewbox import Detector, FewboxError
from fewbox.geometry.ground import Band
from fewbox.model.class_shape import ClassShape
from fewbox.model.file import BUNDLED_MODEL, FORMAT_VERSION, load_model, save_model


def saved(path):
    save_model(path, load_model(BUNDLED_MODEL))
    return path


def rewritten(path, change_metadata):
    with safe_open(saved(path), "pt") as file:
        metadata = file.metadata()
    change_metadata(metadata)
    save_file({name: value.clone() for name, value in load_file(path).items()}, path, metadata)
    return path


def test_the_bundled_model_is_small_and_describes_itself():
    assert BUNDLED_MODEL.stat().st_size <= 8_000_000
    with safe_open(BUNDLED_MODEL, "pt") as file:
        metadata = file.metadata()
    submodel, outdoors = json.loads(metadata["lessons"])
    assert (submodel["pretrained"], outdoors["pretrained"]) == ("indoors", "outdoors")
    assert int(metadata["format_version"]) == FORMAT_VERSION
    furniture = "bed table sofa chair toilet desk dresser night_stand bookshelf bathtub"
    assert set(furniture.split()) <= set(submodel["shown"])


def unpacked(version, folder):
    # Its weights repeat a short pattern, so that it packs small.
    packed, path = (
        Path(__file__).with_name(f"model_format_{version}.safetensors.xz"),
        folder / "old.safetensors",
    )
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


@pytest.fixture
def format_1(tmp_path):
    return unpacked(1, tmp_path)


def test_a_taught_model_of_format_2_opens_whole(tmp_path):
    detector, name = Detector.load(unpacked(2, tmp_path), "cpu"), "Kühlwagen"
    assert (detector.classes, detector.all_classes) == ((name,), ("bed", name))
    assert [one.pretrained for one in detector.submodels] == ["indoors", "outdoors", None]
    submodel = detector.submodels[2]
    assert (submodel.scale, submodel.extent, submodel.band, submodel.offsets) == (
        0.5,
        "visible",
        (0.1, 1.5),
        {name: 0.75},
    )
    assert submodel.shapes == {name: ((0.7, 0.1, 0), (0.1, 0.1, 0.2), (0, 0.05, 0), 2, True)}
    assert submodel.rejections == ((name, (1000, 12.5), (1, 2, 0.5, 4, 2, 1, 0.25), 0.5),)
    assert submodel.taught_on == ((1, 0.05),)
    mean, _, lookalikes, rejected = submodel.appearances[name]
    assert (mean[:2].tolist(), lookalikes, rejected.shape) == ([0.5, -0.25], ("van",), (1, 6))
    for key, value in submodel.network.named_parameters():
        pattern = (torch.arange(value.numel()) % 7 + 1) / (64 if "backbone" in key else 70)
        assert torch.equal(value.flatten(), pattern), key


def test_a_taught_model_of_format_1_opens_whole(format_1):
    submodels, stored = Detector.load(format_1, "cpu").submodels, load_file(format_1)
    assert [(one.classes, one.shown, one.scale, one.extent) for one in submodels] == [
        (("bed", "chair", "crate"), ("bed", "chair"), 1, "whole"),
        (("Kühlbox", "crate"), ("Kühlbox",), 4.5, "visible"),
    ]
    loaded = {f"{n}/{k}": v for n, one in enumerate(submodels) for k, v in one.network.state_dict().items()}
    assert set(stored) < set(loaded)  # the second submodel borrows most of the first
    for key, value in loaded.items():
        if key[2:].startswith(("masks.", "voting.frontness.", "head.error.")):
            assert not value.any(), key
            continue
        old = stored.get(key, stored[f"0{key[1:]}"])
        if key.endswith("stem.0.linear.weight"):  # the new inputs have no effect
            old = torch.nn.functional.pad(old, (0, 2))
        assert torch.equal(value, old), key
    assert all((one.band, one.shapes, one.taught_on) == (Band(), {}, ()) for one in submodels)


def test_a_model_of_format_1_saves_in_the_present_format(format_1, tmp_path):
    save_model(tmp_path / "new.safetensors", submodels := load_model(format_1))
    with safe_open(tmp_path / "new.safetensors", "pt") as file:
        assert int(file.metadata()["format_version"]) == FORMAT_VERSION
    for old, new in zip(submodels, load_model(tmp_path / "new.safetensors"), strict=True):
        torch.testing.assert_close(new.network.state_dict(), old.network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("band", [Band(), Band(0.1, 2.5)])
def test_what_teaching_learned_beside_the_weights_is_kept(tmp_path, band):
    shapes = {"bed": ClassShape((0.7, 0.4, -0.5), (0.1, 0.1, 0.2), (0.0, 0.05, 0.0), 0)}
    shapes["chair"] = shapes["bed"]._replace(front=None)
    fields = {"band": band, "shapes": shapes, "taught_on": ((0.001, 0.02),)}
    save_model(tmp_path / "mine.safetensors", [replace(load_model(BUNDLED_MODEL)[0], **fields)])
    (submodel,) = load_model(tmp_path / "mine.safetensors")
    assert {name: getattr(submodel, name) for name in fields} == fields


def zeroed(path, share):
    """As if a disk block, that `share` of the way through the file, had never been written."""
    data = bytearray(path.read_bytes())
    start = int(share * len(data))
    data[start : start + 4096] = bytes(4096)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_zeroed_bytes_are_refused_by_the_checksum(tmp_path, share):
    with pytest.raises(FewboxError, match=r"bad\.safetensors: is damaged.*checksum"):
        Detector.load(zeroed(saved(tmp_path / "bad.safetensors"), share))


def test_zeroed_weights_are_refused_in_format_1_too(format_1):
    with pytest.raises(FewboxError, match=r"old\.safetensors: is damaged"):
        Detector.load(zeroed(format_1, 0.5))


def test_changed_settings_are_refused_by_the_checksum(tmp_path):
    def rename(notes):
        notes["lessons"] = notes["lessons"].replace('"bed"', '"bad"')

    with pytest.raises(FewboxError, match="checksum"):
        Detector.load(rewritten(tmp_path / "bad.safetensors", rename))


def test_a_model_from_a_newer_version_says_so(tmp_path):
    path = rewritten(tmp_path / "new.safetensors", lambda notes: notes.update(format_version="99"))
    with pytest.raises(FewboxError, match=r"new\.safetensors: saved by a newer fewbox"):
        Detector.load(path)


def _saved_after(change, path):
    """With a sound checksum, so that the checks behind it are reached."""
    submodel = load_model(BUNDLED_MODEL)[0]
    change(submodel.network.head.out)
    save_model(path, [submodel])


DAMAGE = {
    "missing": lambda path: None,
    "empty": lambda path: path.write_bytes(b""),
    "a folder": lambda path: path.mkdir(),
    "cut off": lambda path: path.write_bytes(BUNDLED_MODEL.read_bytes()[:-100]),
    "a pickle": lambda path: torch.save({"weights": torch.ones(2)}, path),
    "another program's": lambda path: save_file({"weights": torch.ones(2)}, path),
    "no lessons": lambda path: save_model(path, []),
    "no checksum": lambda path: rewritten(path, lambda notes: notes.pop("checksum")),
    "a lost tensor": lambda path: _saved_after(lambda layer: setattr(layer, "bias", None), path),
    "not finite": lambda path: _saved_after(lambda layer: layer.bias.data.fill_(np.nan), path),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_model_gets_one_line_with_its_name(tmp_path, damage):
    DAMAGE[damage](tmp_path / "bad.safetensors")
    with pytest.raises(FewboxError, match=r"bad\.safetensors: [^\n]+$"):
        Detector.load(tmp_path / "bad.safetensors")
