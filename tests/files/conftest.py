import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fewbox.cli import app
from fewbox.detections import Detections
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.labels import FORMATS
from fewbox.io.scans import write_scan


@pytest.fixture(scope="session")
def bench():
    """The box of the files under `oblong`."""
    return Boxes.from_rows([[1, 2, 0.4, 2, 0.5, 0.8, np.radians(30)]], ["bench"])


@pytest.fixture(scope="session")
def room(bench):
    """A floor, and on it the shell of the bench."""
    rng = np.random.default_rng(0)
    shell = rng.uniform(-1, 1, (1500, 3))
    shell = 0.99 * shell / np.abs(shell).max(1, keepdims=True)
    floor = rng.uniform((-2, -1, -0.01), (4, 5, -0.005), (4000, 3))
    points = np.concatenate([floor, (shell * bench.size / 2) @ bench.axes[0].T + bench.center])
    return Scan(points.astype(np.float32).astype(np.float64))


@pytest.fixture
def project(tmp_path, room):
    """Makes the project of a format's tool, with the room and its saved label file."""

    def make(format):
        folder = shutil.copytree(Path(__file__).parent / "oblong" / format, tmp_path / format)
        write_scan(folder / FORMATS[format].scan_folder / f"room{FORMATS[format].scan_suffixes[0]}", room)
        if format.startswith("mmdet3d"):
            (folder / "fewbox.toml").write_text("columns = 4")
        return folder

    return make


@pytest.fixture(scope="session")
def same_solids():
    def check(found, wanted, tolerance=1e-5):
        assert list(found.labels) == list(wanted.labels)
        apart = np.linalg.norm(found.corners[:, :, None] - wanted.corners[:, None], axis=3)
        assert apart.min(1).max(initial=0) < tolerance and apart.min(2).max(initial=0) < tolerance

    return check


@pytest.fixture
def run(capsys):
    """Runs the command in this process, and ends as `fewbox.cli.main` would."""

    def run(*words):
        capsys.readouterr()
        with pytest.raises((SystemExit, FewboxError)) as ending:
            app([str(word) for word in words])
        code = ending.value.code if ending.type is SystemExit else str(ending.value)
        out, err = capsys.readouterr()
        if isinstance(code, str):
            code, err = 1, err + code
        return SimpleNamespace(code=code or 0, out=out, err=err)

    return run


@pytest.fixture
def finder(monkeypatch, bench):
    """In the place of `Detector`: finds the bench in every scan."""

    class Finder:
        score, all_classes = 0.75, tuple(bench.labels)
        before = staticmethod(lambda scan: None)

        def choose_classes(self, names):
            return names

        def detect(self, scan, min_score, up, units, classes, progress):
            self.before(scan)
            return Detections(**vars(bench) | {"scores": np.array([self.score])}, scan=scan)

    finder = Finder()
    module = SimpleNamespace(Detector=SimpleNamespace(load=lambda model, device: finder))
    monkeypatch.setitem(sys.modules, "fewbox.detector", module)
    return finder
