import json
import lzma
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from fewbox import Detector, FewboxError
from fewbox.model_file import BUNDLED_MODEL, FORMAT_VERSION


def rewritten(path, change_metadata=None, change_tensors=None):
    with safe_open(BUNDLED_MODEL, "pt") as file:
        metadata = file.metadata()
    tensors = load_file(BUNDLED_MODEL)
    for change, what in ((change_metadata, metadata), (change_tensors, tensors)):
        if change:
            change(what)
    save_file(tensors, path, metadata)
    return path


def test_the_bundled_model_is_small_and_describes_itself():
    assert BUNDLED_MODEL.stat().st_size <= 8_000_000
    with safe_open(BUNDLED_MODEL, "pt") as file:
        metadata = file.metadata()
    (lesson,) = json.loads(metadata["lessons"])
    assert int(metadata["format_version"]) == FORMAT_VERSION
    furniture = "bed table sofa chair toilet desk dresser night_stand bookshelf bathtub"
    assert set(furniture.split()) <= set(lesson["shown"])


def test_a_taught_model_of_format_1_opens_whole(tmp_path):
    # Its weights repeat a short pattern, so that it packs small.
    packed, path = Path(__file__).with_name("model_format_1.safetensors.xz"), tmp_path / "old.safetensors"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    lessons, stored = Detector.load(path, "cpu").lessons, load_file(path)
    assert [(one.classes, one.shown, one.scale, one.extent) for one in lessons] == [
        (("bed", "chair", "crate"), ("bed", "chair"), 1, "whole"),
        (("Kühlbox", "crate"), ("Kühlbox",), 4.5, "visible"),
    ]
    loaded = {f"{n}/{k}": v for n, one in enumerate(lessons) for k, v in one.network.state_dict().items()}
    assert set(stored) < set(loaded)  # the second lesson borrows most of the first
    assert all(torch.equal(value, stored.get(k, stored[f"0{k[1:]}"])) for k, value in loaded.items())


def test_a_model_from_a_newer_version_says_so(tmp_path):
    path = rewritten(tmp_path / "new.safetensors", lambda notes: notes.update(format_version="99"))
    with pytest.raises(FewboxError, match=r"new\.safetensors: saved by a newer fewbox"):
        Detector.load(path)


def _spoil_a_weight(tensors):
    tensors["0/head.out.bias"][0] = np.nan


DAMAGE = {
    "missing": lambda path: None,
    "empty": lambda path: path.write_bytes(b""),
    "a folder": lambda path: path.mkdir(),
    "cut off": lambda path: path.write_bytes(BUNDLED_MODEL.read_bytes()[:-100]),
    "a pickle": lambda path: torch.save({"weights": torch.ones(2)}, path),
    "another program's": lambda path: save_file({"weights": torch.ones(2)}, path),
    "no lessons": lambda path: rewritten(path, lambda notes: notes.update(lessons="[]")),
    "a lost tensor": lambda path: rewritten(path, None, lambda tensors: tensors.pop("0/head.out.bias")),
    "not finite": lambda path: rewritten(path, None, _spoil_a_weight),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_model_gets_one_line_with_its_name(tmp_path, damage):
    DAMAGE[damage](tmp_path / "bad.safetensors")
    with pytest.raises(FewboxError, match=r"bad\.safetensors: [^\n]+$"):
        Detector.load(tmp_path / "bad.safetensors")
