from types import SimpleNamespace

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from fewbox import Boxes, Detector
from fewbox.cli import app
from fewbox.errors import FewboxError
from fewbox.geometry.fit import fit_box


class Clusters(Detector):
    """Boxes each cluster that stands on the floor, so that no test rests on the weights."""

    def upright_boxes(self, measured, frame, chosen, min_score, progress):
        points = frame.points_to_model(measured.points)
        raised = points[points[:, 2] > points[:, 2].min(initial=np.inf) + 0.05][::4]
        if len(raised) < 20:
            return Boxes.from_rows([], [], [])
        groups = fcluster(linkage(raised, "single"), 0.4, "distance")
        rows = [fit_box(raised[groups == group]) for group in np.unique(groups)]
        return Boxes.from_rows(rows, [chosen[0]] * len(rows), [0.9] * len(rows))


@pytest.fixture(scope="session")
def base():
    return Detector.load(device="cpu")


@pytest.fixture
def clusters(base, monkeypatch):
    """Also what the commands load."""
    detector = Clusters(base.submodels)
    monkeypatch.setattr(Detector, "load", lambda *arguments: detector)
    return detector


@pytest.fixture(scope="session")
def moving(block_scene):
    """Frames in which the block moves along y at 1 m/s and the slab stands."""
    scene = block_scene(0)
    return [scene.points + np.outer(scene.instance_ids == 0, [0, 0.1 * number, 0]) for number in range(8)]


@pytest.fixture
def run(capsys):
    def run(*words):
        capsys.readouterr()
        with pytest.raises((SystemExit, FewboxError)) as ending:
            app([str(word) for word in words])
        code = ending.value.code if ending.type is SystemExit else str(ending.value)
        out, err = capsys.readouterr()
        return SimpleNamespace(failed=bool(code), out=out, err=err + (code if isinstance(code, str) else ""))

    return run
