"""Simulated scenes as a labelled folder."""

from pathlib import Path

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.common.thresholds import FEWEST_POINTS
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.guard import check_new_labels
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.ops.containment import count_inside
from fewbox.simulate.scenes import simulate_scene
from fewbox.simulate.settings import SimulationSettings


def write_scenes(
    folder: Path, count: int, seed: int, settings: SimulationSettings, progress: Progress = silent
) -> int:
    """Returns the number of boxes. Different seeds give different scenes and different file names."""
    boxes = 0
    for index in range(count):
        scene = simulate_scene(~(seed << 32 | index), settings)  # training draws no negative seed
        # A sensor's error can put all that shows of a thing just outside its box, which `teach` would refuse.
        scene = scene.with_boxes(count_inside(scene.points, scene.boxes.rows, FEWEST_POINTS) == FEWEST_POINTS)
        path = folder / f"simulated-{seed}-{index:05}.json"
        if path.exists() and not _same(read_labels(path).boxes, scene.boxes):
            raise FewboxError(
                f"{path}: holds other labels, which would be lost; choose another folder or seed"
            )
        check_new_labels(path)
        write_ply(path.with_suffix(".ply"), scene.points, z_up=True)
        if not path.exists():  # a person may have added negatives or notes to it
            write_labels(path, Labels(scene.boxes, complete=True))
        boxes += len(scene.boxes)
        progress("Simulating", index + 1, count)
    return boxes


def _same(first: Boxes, second: Boxes) -> bool:
    return list(first.labels) == list(second.labels) and np.allclose(first.rows, second.rows, atol=1e-3)
