import numpy as np
import pytest

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import BACKGROUND, Scene
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.research.splits import SUNRGBD_CLASSES
from fewbox.research.stored import mask_path, save_array

PLACES = np.array([[-1.3, -1.1], [1.3, -1.1], [0, 1.3]])


def block_scene(seed, classes=SUNRGBD_CLASSES, oriented=True):
    """Three blocks on a floor. Each class has a size of its own, and scene n starts at class 3 n."""
    rng = np.random.default_rng(seed)
    numbers = (3 * seed + np.arange(3)) % len(classes)
    size = np.column_stack(
        [0.7 + 0.4 * (numbers % 3), 0.5 + 0.1 * (numbers % 2), 0.4 + 0.35 * (numbers // 3 % 4)]
    )
    center = np.column_stack([PLACES + rng.uniform(-0.2, 0.2, (3, 2)), size[:, 2] / 2])
    yaw = rng.uniform(-1.5, 1.5, 3) * oriented
    boxes = Boxes.from_rows(np.column_stack([center, size, yaw]), [classes[number] for number in numbers])
    faces = rng.uniform(-0.49, 0.49, (3, 700, 3))
    axis = rng.integers(0, 3, (3, 700, 1))
    np.put_along_axis(faces, axis, np.where(axis == 2, 0.49, rng.choice([-0.49, 0.49], axis.shape)), 2)
    blocks = (faces * size[:, None]) @ boxes.axes.swapaxes(1, 2) + center[:, None]
    points = np.concatenate([*blocks, rng.uniform(-2.4, 2.4, (1500, 3)) * (1, 1, 0)])
    instance_ids = np.repeat([0, 1, 2, BACKGROUND], [700, 700, 700, 1500]).astype(np.int16)
    order = rng.permutation(len(points))
    return Scene(f"{seed:03}", points[order].astype(np.float32), boxes, instance_ids[order])


def write_blocks(folder, count, masks=True, **options):
    for seed in range(count):
        scene = block_scene(seed, **options)
        path = folder / f"{scene.name}.ply"
        write_ply(path, scene.points)
        write_labels(path.with_suffix(".json"), Labels(scene.boxes, complete=True))
        if masks:
            save_array(mask_path(path), scene.instance_ids)
    return folder


@pytest.fixture(scope="session", name="block_scene")
def block_scene_fixture():
    return block_scene


@pytest.fixture(scope="session", name="write_blocks")
def write_blocks_fixture():
    return write_blocks


@pytest.fixture(scope="session")
def blocks(tmp_path_factory):
    """A labelled folder of 20 scenes, with six boxes of each of SUN RGB-D's classes."""
    return write_blocks(tmp_path_factory.mktemp("blocks"), 20)
