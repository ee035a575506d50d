"""FS-Sim: simulated depth frames with SUN RGB-D's classes. Its test frames show shapes unseen in training."""

from functools import partial
from pathlib import Path

import numpy as np

from fewbox.common.progress import Progress
from fewbox.geometry.scene import BACKGROUND
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.research.parallel import run_all
from fewbox.research.protocol import SIMULATED_POINTS
from fewbox.research.splits import SUNRGBD_CLASSES
from fewbox.research.stored import claim_folder, mask_path, save_array
from fewbox.simulate import SimulationSettings, simulate_scene

FRAMES = 1200  # to train on, as many as ScanNet has
TEST_SHARE = 0.5  # of that number
FRAMES_A_JOB = 25
FIRST_SEEDS = {"train": 7_000_000, "val": 8_000_000}
SHAPES = {"train": "train", "val": "test"}


def make_fs_sim(folder: Path, frames: int, jobs: int, progress: Progress) -> None:
    """Write `folder`/train and `folder`/val, or what an earlier call left of them."""
    claim_folder(folder, f"FS-Sim of {frames} training frames")
    counts = {"train": frames, "val": max(1, round(TEST_SHARE * frames))}
    waiting = [
        (part, n)
        for part, count in counts.items()
        for n in range(count)
        if not _path(folder, part, n).exists()
    ]
    # The first frame, made here, leaves compiled kernels for the other processes.
    _write(folder, waiting[:1])
    chunks = [waiting[at : at + FRAMES_A_JOB] for at in range(1, len(waiting), FRAMES_A_JOB)]
    list(run_all(partial(_write, folder), chunks, jobs, "simulating", progress))


def _path(folder: Path, part: str, number: int) -> Path:
    return folder / part / f"{number:05}.ply"


def _write(folder: Path, frames: list[tuple[str, int]]) -> None:
    for part, number in frames:
        # Each frame is sure to show one class, in turn, so that bathtubs are not too rare to score.
        featured = (SUNRGBD_CLASSES[number % len(SUNRGBD_CLASSES)],)
        settings = SimulationSettings(
            points=SIMULATED_POINTS, setting="room", sensor="depth", featured=featured, shapes=SHAPES[part]
        )
        scene = simulate_scene(FIRST_SEEDS[part] + number, settings)
        scene = scene.with_boxes(np.isin(scene.boxes.labels, SUNRGBD_CLASSES))
        assert scene.instance_ids is not None
        path = _path(folder, part, number)
        save_array(mask_path(path), np.maximum(scene.instance_ids, BACKGROUND))
        write_labels(path.with_suffix(".json"), Labels(scene.boxes, complete=True))
        write_ply(path, scene.points)  # last: it marks the frame as done
