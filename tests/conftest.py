import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import Scene

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers already fill the cores


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which are not part of the repository."""
    folder = Path(os.environ.get("FEWBOX_DATA", "unset"))
    if not folder.is_dir():
        pytest.skip("FEWBOX_DATA does not name a folder of real scans")
    return folder


@pytest.fixture(scope="session")
def block_scene():
    """Makes a small scene with no simulator: a floor and, on it, the shells of a few cuboids."""

    def make(seed, labels=("block", "slab")):
        rng = np.random.default_rng(seed)
        sizes = {"block": (0.6, 0.5, 0.9), "slab": (1.4, 0.7, 0.4)}
        rows = [
            [2.0 * n - 1, rng.uniform(-1, 1), sizes[name][2] / 2, *sizes[name], rng.uniform(-1, 1)]
            for n, name in enumerate(labels)
        ]
        boxes = Boxes.from_rows(rows, labels)
        parts = [rng.uniform((-2.5, -2, 0), (2.5, 2, 0), (3000, 3))]
        for box, axes in zip(boxes, boxes.axes, strict=True):
            shell = rng.uniform(-1, 1, (800, 3))
            shell /= np.abs(shell).max(1, keepdims=True)
            parts.append((shell[shell[:, 2] > -0.85] * box.size / 2) @ axes.T + box.center)
        instance_ids = np.repeat(np.arange(-1, len(boxes)), [len(part) for part in parts])
        return Scene(f"blocks {seed}", np.concatenate(parts).astype(np.float32), boxes, instance_ids)

    return make


@pytest.fixture
def few_seeds(monkeypatch):
    """The papers' compact networks on a quarter of their seeds, for tests that measure no accuracy."""
    monkeypatch.setattr("fewbox.research.networks.compact.FARTHEST_COUNTS", (512, 256, 64, 16))
    monkeypatch.setattr("fewbox.research.networks.compact.MOST_VOTES", 256)
