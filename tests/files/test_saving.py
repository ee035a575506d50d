"""Names that promise another format, full disks, and large folders."""

import os
import subprocess
import sys

import numpy as np
import pytest

from fewbox import FewboxError
from fewbox.detections import Detections


@pytest.fixture
def found(bench, room):
    return Detections(**vars(bench) | {"scores": np.array([0.75])}, scan=room)


@pytest.mark.parametrize(
    "words",
    [
        ("detect", "--out", "boxes.json"),
        ("convert", "--out", "room.xlsx"),
        ("convert", "--out", "room.las"),
        ("convert", "--out", "room.csv", "--format", "labelcloud"),
        ("convert", "--out", "room.ply", "--format", "csv"),
        ("view", "--out", "room.jpg"),
    ],
)
def test_an_extension_is_never_ignored(run, finder, project, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    result = run(words[0], project("fewbox") / "room.ply", *words[1:])
    assert result.code == 1 and words[2] in result.err and os.listdir() == ["fewbox"]


@pytest.mark.parametrize(("name", "format"), [("a.ply", None), ("a.csv", "fewbox"), ("a.json", "kitti")])
def test_nor_when_detections_are_saved(found, tmp_path, name, format):
    with pytest.raises(FewboxError, match="end the name in"):
        found.save(tmp_path / name, format)
    assert not any(tmp_path.iterdir())


def test_saving_looks_at_no_other_scans_files(found, tmp_path, monkeypatch):
    def files_touched(name):
        touched = []
        with monkeypatch.context() as patch:
            for call in (os.stat, os.scandir, os.listdir):
                patch.setattr(os, call.__name__, lambda *a, f=call, **k: touched.append(f) or f(*a, **k))
            found.save(tmp_path / name)
        return touched

    found.save(tmp_path / "first.json")
    few = files_touched("second.json")
    for number in range(20):
        found.save(tmp_path / f"{number}.json")
    assert files_touched("last.json") == few and few.count(os.scandir) + few.count(os.listdir) == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_results_that_meet_a_full_disk_end_in_one_line(project, tmp_path):
    words = ["convert", project("fewbox"), "--out", tmp_path / "out"]
    with open("/dev/full", "w") as full:
        ended = subprocess.run([sys.executable, "-m", "fewbox", *words], stdout=full, stderr=subprocess.PIPE)
    assert ended.returncode == 1 and ended.stderr == b"fewbox: No space left on device\n"
