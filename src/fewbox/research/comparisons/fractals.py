"""Fractal-VoteNet: the whole detector first learns to find fractals, whose boxes and classes cost nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import Scene
from fewbox.nn.build import build_network
from fewbox.research.comparisons.parts import PRETRAINING, inherit, remainder
from fewbox.research.joint import joint
from fewbox.research.objective import PaperObjective
from fewbox.research.recipe import Job, Stages
from fewbox.training.sources import EpochBatches

KINDS, SCENES = 64, 10_000
KIND_POINTS, OBJECT_POINTS = 2048, 900
ITERATIONS = 16
LEAST_VARIANCE = 0.05  # along each axis, of a fractal that spans -1 to 1 along its longest
MIXED_SHARE = 0.2  # of an object's points come from another kind
SIDES = (0.75, 1.25)  # metres
# Objects stand near the nodes of a grid, far enough apart not to touch however they are turned.
SPACING, JITTER = 2.3, 0.2
NODES = SPACING * np.mgrid[-1:2, -1:2].reshape(2, -1).T
FEWEST_OBJECTS = 5


def fractal(job: Job) -> Stages:
    pretrained = build_network(job.settings, KINDS)
    scenes = FractalScenes(find_kinds(KINDS, np.random.default_rng([job.seed, 5])), job.seed)
    numbers = {str(kind): kind for kind in range(KINDS)}
    stage = job.stage("pre-training", PaperObjective(pretrained), scenes, PRETRAINING)
    yield replace(stage, batches=EpochBatches(scenes, numbers, job.protocol.batch, job.seed, job.view))
    network = job.network()
    inherit(network, pretrained)
    return (yield from joint(remainder(job, PRETRAINING), network))


def attractor(maps: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 3) points of the iterated function system with these (m, 3, 4) affine maps, from -1 to 1.

    Each point takes a short walk of its own, so that all can move at once.
    """
    chances = np.abs(np.linalg.det(maps[..., :3]))
    points = np.zeros((count, 3))
    for chosen in rng.choice(len(maps), (ITERATIONS, count), p=chances / chances.sum()):
        points = np.einsum("nij,nj->ni", maps[chosen, :, :3], points) + maps[chosen, :, 3]
    low, high = points.min(0), points.max(0)
    return (2 * points - low - high) / max((high - low).max(), 1e-9)


def find_kinds(count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, KIND_POINTS, 3) random fractals that fill space well along every axis."""
    kinds: list[np.ndarray] = []
    while len(kinds) < count:
        maps = rng.uniform(-1, 1, (rng.integers(2, 8), 3, 4))
        # A few points rule out most.
        if attractor(maps, 128, rng).var(0).min() > 1.5 * LEAST_VARIANCE:
            points = attractor(maps, KIND_POINTS, rng)
            kinds += [points] * bool(points.var(0).min() > LEAST_VARIANCE)
    return np.array(kinds, np.float32)


@dataclass(frozen=True, eq=False)
class FractalScenes(Sequence[Scene]):
    kinds: np.ndarray
    seed: int

    def __len__(self) -> int:
        return SCENES

    def __getitem__(self, index: Any) -> Any:
        rng = np.random.default_rng([self.seed, range(SCENES)[index], 6])
        nodes = rng.permutation(NODES)[: rng.integers(FEWEST_OBJECTS, len(NODES) + 1)]
        count = len(nodes)
        main, mixed = rng.integers(len(self.kinds), size=(2, count, 1))
        sources = np.where(np.arange(OBJECT_POINTS) < MIXED_SHARE * OBJECT_POINTS, mixed, main)
        shapes = self.kinds[sources, rng.integers(KIND_POINTS, size=sources.shape)]
        shapes *= rng.uniform(*SIDES, (count, 1, 1)) * rng.uniform(0.9, 1.1, (count, 1, 3)) / 2
        low, high = shapes.min(1), shapes.max(1)
        centers = np.column_stack([nodes + rng.uniform(-JITTER, JITTER, (count, 2)), (high - low)[:, 2] / 2])
        rows = np.column_stack([centers, high - low, rng.uniform(-np.pi, np.pi, count)])
        boxes = Boxes.from_rows(rows, [str(kind) for kind in main[:, 0]])
        points = (shapes - (low + high)[:, None] / 2) @ boxes.axes.swapaxes(1, 2) + centers[:, None]
        order = rng.permutation(count * OBJECT_POINTS)
        instance_ids = (order // OBJECT_POINTS).astype(np.int16)
        return Scene(
            f"fractals {index}", points.reshape(-1, 3)[order].astype(np.float32), boxes, instance_ids
        )
