import numpy as np
import pytest

from fewbox import Detector
from fewbox.geometry.boxes import Boxes
from fewbox.io.scans import write_ply
from fewbox.studio.editor import Editor
from fewbox.studio.opened import OpenScans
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


def write_scans(folder, names=("a", "b")):
    for seed, name in enumerate(names):
        write_ply(folder / f"{name}.ply", table_top(seed))
    return folder


@pytest.fixture
def folder(tmp_path):
    """Two unlabelled scans."""
    return write_scans(tmp_path / "scans")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """Three, whose natural order is not that of their letters."""
    return write_scans(tmp_path_factory.mktemp("scans"), ("a", "b2", "b10"))


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


@pytest.fixture
def new_teacher(folder, detector):
    def make(up="z", units="m", given=None, base=detector):
        return Teacher(OpenScans(Project(folder), up, units), base, given, steps=1)

    return make


@pytest.fixture
def teacher(new_teacher):
    return new_teacher()


@pytest.fixture
def editor(teacher):
    return Editor(teacher, 0.05)


@pytest.fixture
def file(teacher):
    return teacher.project.files[0]


@pytest.fixture
def click():
    """Clicks on the top of a carton, or on a point, of the first scan. `move` takes either into the scan."""

    def click(editor, where, label="carton", force=False, move=lambda point: point):
        file = editor.project.files[0]
        point = CARTONS.center[where] + CARTONS.size[where] * [0, 0, 0.5] if np.isscalar(where) else where
        spot = editor.scans.open(file).frame.points_to_model(np.array([move(point)], float))[0]
        return editor.add(file, spot.astype(float), label, force)

    return click


@pytest.fixture(scope="session")
def hillside():
    """The points and boxes of a car, a person, a cone and a tree, on ground that slopes by 6%."""
    rng = np.random.default_rng(0)

    def shell(count, center, size, power):
        """An ellipsoid for a power of 2, and more like a cuboid for higher ones."""
        rays = rng.normal(size=(count, 3))
        return center + rays / np.linalg.norm(rays, power, 1, keepdims=True) * size / 2

    def cone(count, radius, bottom, top):
        level, angle = np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
        rings = radius * level * np.array([np.cos(angle), np.sin(angle)])
        return np.column_stack([*rings, top - level * (top - bottom)])

    shapes = {
        "car": [shell(900, [0, 0, 0.6], [4.2, 1.8, 0.8], 8), shell(400, [-0.2, 0, 1.15], [2.4, 1.6, 0.7], 4)],
        "person": [shell(160, [0, 0, 0.75], [0.45, 0.55, 1.5], 4), shell(20, [0, 0, 1.63], [0.2] * 3, 2)],
        "cone": [cone(40, 0.15, 0, 0.5)],
        "tree": [cone(1500, 2.2, 2, 9), shell(80, [0, 0, 1], [0.3, 0.3, 2], 8)],
    }
    ground = rng.uniform(-16, 16, (12_000, 2))
    parts, rows = [np.column_stack([ground, 0.06 * ground[:, 0]])], []
    for pieces, (x, y) in zip(shapes.values(), [(0, -7), (-6, 1), (2, 1), (9, 9)], strict=True):
        own = np.vstack(pieces)
        parts.append(own + np.array([x, y, 0.06 * x]))
        rows.append([x, y, 0.06 * x + own[:, 2].max() / 2, *np.ptp(own[:, :2], axis=0), own[:, 2].max(), 0])
    return np.vstack(parts), Boxes.from_rows(rows, list(shapes))
