"""Whatever a command writes, and wherever, a project keeps its scans and a person's labels."""

import os
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from fewbox import FewboxError, Scan
from fewbox.cli.convert import convert
from fewbox.cli.detect import detect
from fewbox.detections import Detections
from fewbox.io.folder import list_scans
from fewbox.io.labels import FORMATS, Labels, write_labels
from fewbox.io.scans import write_scan


@pytest.fixture(scope="module")
def room(room):
    return Scan(room.points[::20])


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def yielded(folder):
    """The classes and boxes of each scan's labels."""
    labels = {scan.name: scan.read_labels() for scan in list_scans(folder)}
    return {
        name: one and (list(one.boxes.labels), one.boxes.rows.round(4).tolist())
        for name, one in labels.items()
    }


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("cases", [2, pytest.param(None, marks=pytest.mark.slow, id="all")])
@pytest.mark.parametrize("written", FORMATS)
@pytest.mark.parametrize("held", FORMATS)
def test_no_write_changes_the_labels(finder, project, tmp_path, room, bench, held, written, cases):
    root, wrong = project(held), replace(bench.moved(1), scores=np.array([0.9]))
    scans, labels = root / FORMATS[held].scan_folder, (root / FORMATS[held].label_file).parent
    write_scan(scans / f"hall{FORMATS[held].scan_suffixes[0]}", room)
    for name in ("room", "hall"):
        write_labels(tmp_path / f"found/{name}.json", Labels(wrong, reviewed=False))
    write_labels(tmp_path / "other/room.json", Labels(bench.moved(2)))
    file, to = f"room{FORMATS[written].label_suffix}", {"format": written, "up": "z"}
    commands = {
        "detect": lambda out: detect([root], out, format=written),
        "detect one": lambda out: detect([next(scans.glob("room.[pb]*"))], out, format=written),
        "convert itself": lambda out: convert(root, out, **to),
        "convert detections": lambda out: convert(tmp_path / "found", out, **to),
        "convert other labels": lambda out: convert(tmp_path / "other", out, **to),
        "convert to a file": lambda out: convert(tmp_path / "other/room.json", out / file, **to),
        "convert a scan": lambda out: convert(next(scans.glob("hall.*")), out / "room.pcd"),
        "save": lambda out: Detections(**vars(wrong), scan=room).save(out / file, written),
    }
    before, saved = yielded(root), files(root)
    assert before == {"hall": None, "room": (["bench"], bench.rows.round(4).tolist())}
    shutil.copytree(root, tmp_path / "clean")
    every = list(product(commands, dict.fromkeys([root, scans, labels, root / "labels"])))
    for name, out in random.Random(held + written).sample(every, cases or len(every)):
        with suppress(FewboxError, SystemExit):
            commands[name](out)
        if (now := files(root)) == saved:
            continue
        case = f"{name} into {out.relative_to(tmp_path)}"
        changed = {path.name for path, content in saved.items() if now[path] != content}
        assert changed <= {"meta.json", "_classes.json"}, case  # lists of classes may grow
        for folder in dict.fromkeys([root, scans]):
            assert yielded(folder) == before, f"{case}, read from {folder.name}"
        shutil.rmtree(root)
        shutil.copytree(tmp_path / "clean", root)
