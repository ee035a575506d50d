import numpy as np
import pytest

from fewbox import Detector
from fewbox.geometry.boxes import Boxes
from fewbox.io.scans import write_ply
from fewbox.studio.editor import Editor
from fewbox.studio.opened import OpenScan
from fewbox.studio.project import Project
from fewbox.studio.teacher import Teacher

# Two stand apart, and the third lies across the second.
CARTONS = Boxes.from_rows(
    [
        [-0.22, 0.05, 0.10, 0.16, 0.07, 0.20, 0.5],
        [0.18, -0.05, 0.04, 0.26, 0.18, 0.08, -0.3],
        [0.18, -0.05, 0.115, 0.14, 0.09, 0.07, 0.6],
    ],
    ["carton"] * 3,
)


def table_top(seed, spacing=0.007):
    """The points of the cartons' sides and tops, and of the table round them."""
    rng = np.random.default_rng(seed)
    parts = [rng.uniform([-0.5, -0.35, 0], [0.5, 0.35, 0], (int(0.7 / spacing**2), 3))]
    for box, axes in zip(CARTONS, CARTONS.axes, strict=True):
        for axis, side in ((0, 1), (0, -1), (1, 1), (1, -1), (2, 1)):
            face = rng.uniform(-0.5, 0.5, (int(box.size.prod() / box.size[axis] / spacing**2), 3))
            face[:, axis] = side / 2
            parts.append(box.center + (face * box.size) @ axes.T)
    points = np.concatenate(parts)
    inner = Boxes.from_rows(CARTONS.rows - [0, 0, 0.001, 0.002, 0.002, 0, 0], CARTONS.labels)
    points = points[~inner.contains(points).any(0)]
    return rng.permutation(points + rng.normal(0, 0.0005, points.shape))


@pytest.fixture
def cartons():
    return CARTONS


@pytest.fixture
def table():
    return table_top(0)


@pytest.fixture
def folder(tmp_path):
    """Two unlabelled scans."""
    for seed, name in enumerate(("a", "b")):
        write_ply(tmp_path / "scans" / f"{name}.ply", table_top(seed))
    return tmp_path / "scans"


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


@pytest.fixture
def teacher(folder, detector):
    return Teacher(Project(folder), detector, None, "z", "m", steps=2)


@pytest.fixture
def new_editor(teacher):
    """Makes an editor with the first scan open, as each tab has."""

    def make(up="z", units="m"):
        editor = Editor(teacher, 0.05)
        editor.opened = OpenScan.read(teacher.project.files[0], Boxes.empty(), up, units, False)
        return editor

    return make


@pytest.fixture
def click():
    """Clicks from above on a point of the scan."""

    def click(editor, point, label="carton", **options):
        down = np.array([0, 0, -1.0])
        spot = editor.scan.frame.points_to_model(np.array([point], float))[0]
        return editor.click(spot - down, down, label, **options)

    return click
