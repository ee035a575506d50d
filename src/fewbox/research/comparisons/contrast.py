"""Pre-training the backbone, with no labels, to know a place again in another view of its scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.scene import Scene
from fewbox.nn.refining import weighted_mean
from fewbox.research.comparisons.parts import PRETRAINING, remainder
from fewbox.research.comparisons.tfa import tfa
from fewbox.research.joint import joint
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.recipe import Job, Stages
from fewbox.research.rooms import MOST_POINTS, prepare_points
from fewbox.training.loop import Stage

KEPT_SHARE = 0.75  # of a scene, in one view
ZOOMS = (0.8, 1.2)
ANCHORS = 512  # seeds of a first view
SAME_WITHIN = 0.12  # metres between two seeds that stand for one place
NEAR_WITHIN = 0.5  # metres: the inner shell of the scene contexts
PARTITIONS = 8
EMBEDDING_WIDTH, TEMPERATURE = 32, 0.4


def pointcontrast(job: Job) -> Stages:
    network = job.paper_network()
    yield pretraining(job, network, contexts=False)
    return (yield from joint(remainder(job, PRETRAINING), network))


def pt_tfa(job: Job) -> Stages:
    network = job.paper_network()
    yield pretraining(job, network, contexts=True)
    return (yield from tfa(remainder(job, PRETRAINING), network))


def pretraining(job: Job, network: PaperNetwork, contexts: bool) -> Stage:
    """Each view counts as a pass."""
    scenes = job.task.base_scenes
    stage = job.stage("pre-training", ContrastObjective(network.backbone, contexts), scenes, PRETRAINING)
    pairs = math.ceil(job.protocol.batch / 2)
    return replace(stage, batches=PairBatches(scenes, pairs, job.seed, job.settings.points))


class Pairs(NamedTuple):
    names: tuple[str, ...]
    points: Tensor  # (2 B, N, 3): the first views, then the second ones
    places: Tensor  # (2 B, N, 3) where those points lie in their scenes

    def to(self, device: torch.device) -> Self:
        return type(self)(self.names, *(part.to(device, non_blocking=True) for part in self[1:]))


@dataclass(frozen=True)
class PairBatches:
    scenes: Sequence[Scene]
    size: int
    seed: int
    count: int | None  # as `NetworkSettings.points`

    def __call__(self, number: int) -> Pairs:
        rng = np.random.default_rng([self.seed, number, 4])
        scenes = [self.scenes[index] for index in rng.integers(len(self.scenes), size=self.size)]
        views = [self._view(scene, rng) for scene in scenes * 2]
        longest = max(len(view) for view in views)
        # Sampling passes over repeated points.
        both = torch.from_numpy(np.stack([np.resize(view, (longest, 6)) for view in views]))
        names = tuple(scene.name for scene in scenes)
        return Pairs(names, both[..., :3].contiguous(), both[..., 3:].contiguous())

    def _view(self, scene: Scene, rng: np.random.Generator) -> np.ndarray:
        """(n, 6): a random side of the scene, turned and resized, and then the same points as they were."""
        if not len(scene.points):
            return np.zeros((1, 6), np.float32)
        drawn = rng.permutation(len(scene.points))[: 2 * (self.count or MOST_POINTS)]
        places = scene.points.take(drawn, axis=0) * np.float32(scene.scale)
        points = places @ (yaw_rotation(rng.uniform(-np.pi, np.pi)) * rng.uniform(*ZOOMS)).astype(np.float32)
        side = np.flatnonzero(points[:, 0] <= np.quantile(points[:256, 0], KEPT_SHARE))
        if self.count is None:
            indices, origin = prepare_points(points.take(side, axis=0))
        else:
            indices, origin = np.arange(self.count) % len(side), np.zeros(3, np.float32)
        return np.hstack([points - origin, places]).take(side[indices], axis=0).astype(np.float32)


class ContrastObjective(nn.Module):
    def __init__(self, backbone: nn.Module, contexts: bool) -> None:
        super().__init__()
        self.backbone, self.contexts = backbone, contexts
        self.embed = nn.Linear(backbone.width, EMBEDDING_WIDTH)  # type: ignore[arg-type]

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        index, features = self.backbone(self.backbone.neighbourhoods(pairs.points))  # type: ignore[operator]
        first, second = normalize(self.embed(features).float(), dim=-1).chunk(2)
        with torch.autocast(features.device.type, enabled=False):
            anchors, others = ops.gather(pairs.places, index).chunk(2)
            anchors = anchors[:, :ANCHORS].contiguous()
            squared, partners = ops.nearest(anchors, others)
            logits = first[:, :ANCHORS] @ ops.gather(second, partners).mT / TEMPERATURE
            return {"contrast": info_nce(logits, anchors, squared < SAME_WITHIN**2, self.contexts)}


def info_nce(logits: Tensor, places: Tensor, matched: Tensor, contexts: bool) -> Tensor:
    """Row i of the (B, n, n) logits should pick column i, for the (B, n) matched of the (B, n, 3) places.

    With `contexts` it must do so in each partition of the space around it, so that the many far negatives
    do not drown the few near ones.
    """
    offsets = places[:, None] - places[:, :, None]
    distances = offsets.norm(dim=-1)
    odds = (logits - logits.diagonal(dim1=1, dim2=2)[..., None]).exp()
    odds = odds * (matched[:, None] & (distances > 2 * SAME_WITHIN))
    if not contexts:
        return weighted_mean(odds.sum(-1).log1p(), matched)
    partitions = 4 * (distances > NEAR_WITHIN) + 2 * (offsets[..., 1] > 0) + (offsets[..., 2] > 0)
    sums = odds.new_zeros(*matched.shape, PARTITIONS).scatter_add(2, partitions, odds)
    return weighted_mean(sums.log1p().mean(-1), matched)
