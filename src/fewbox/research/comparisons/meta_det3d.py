"""Meta-Det3D: a class's vector reweights the seeds before they vote, and the proposals after."""

import numpy as np
import torch
from torch import Tensor, nn

from fewbox.nn.layers import Dense, mlp
from fewbox.nn.network import Prediction
from fewbox.nn.refining import Seeds
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Targets
from fewbox.research.comparisons.one_class import as_class, join_predictions, only_class
from fewbox.research.comparisons.parts import FINE_TUNING, WHOLE_NETWORK_RATE, fine_tuning
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.networks.scored_boxes import ScoredBoxes
from fewbox.research.objective import paper_losses
from fewbox.research.recipe import Job, Stages
from fewbox.training.batches import Batch

WAYS = 4  # classes sought in a scene in one step: its own first, then others
OBJECTS, OBJECT_POINTS = 30, 128  # cut out for each class
DRAWN_OBJECTS = 5  # of those, in one step


class MetaDetector(nn.Module):
    """A PointNet from (C, K, n, 3) cut-out objects to the (C, width) vectors of their classes, 0 to 2."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.points = mlp(3, 32, 64, 128)
        self.out = Dense(128, width, relu=False)

    def forward(self, objects: Tensor) -> Tensor:
        return 2 * self.out(self.points(objects).max(2).values).float().sigmoid().mean(1)


class GuidedNetwork(PaperNetwork):
    vectors: Tensor  # (C, seed width + proposal width), from the `MetaDetector`

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.register_buffer("vectors", torch.ones(class_count, self.backbone.width + self.voting.width))

    def search(self, seed_index: Tensor, seeds: Seeds, features: Tensor, vectors: Tensor) -> Prediction:
        """Seek in each scene the class of its row of the (B or 1, width) vectors."""
        of_seeds, of_proposals = vectors[:, None].split([self.backbone.width, self.voting.width], -1)
        proposals, losses = self.propose(seeds, features * of_seeds)
        proposals = proposals._replace(features=proposals.features * of_proposals)
        prediction = self.predict(seed_index, seeds, proposals)
        return prediction._replace(losses=losses | prediction.losses)

    @torch.inference_mode()
    def detect(self, points: Tensor, extent: str = "whole") -> list[ScoredBoxes]:
        described, searches = self.find_seeds(points), []
        for number, vector in enumerate(self.vectors):
            found = self.postprocess(points, self.search(*described, vector[None]), extent)
            searches.append([as_class(predictions, number) for predictions in found])
        return join_predictions(searches)


def meta_det3d(job: Job) -> Stages:
    network = job.network()
    assert isinstance(network, GuidedNetwork)
    objective = Episodes(network, cut_out_objects(job))
    yield job.stage("training", objective, job.scenes, 1 - FINE_TUNING)
    yield fine_tuning(job, objective, [objective], WHOLE_NETWORK_RATE)
    with torch.no_grad():
        network.vectors.copy_(objective.meta(_turned(objective.objects)))
    return network


def cut_out_objects(job: Job) -> Tensor:
    """(C, OBJECTS, OBJECT_POINTS, 3) about their centres. A novel class repeats its shots."""
    rng, scenes = np.random.default_rng([job.seed, 7]), job.task.scenes
    found: dict[str, list[np.ndarray]] = {name: [] for name in job.task.classes}
    for index, entry in enumerate(scenes.entries):
        if any(len(found[name]) < OBJECTS for name in scenes.labels(entry)):
            scene = scenes[index]
            for box, name in enumerate(scene.boxes.labels):
                if len(points := scene.points[scene.instance_ids == box]):
                    found[name].append((points - scene.boxes.center[box]) * scene.scale)
    objects = np.zeros((len(found), OBJECTS, OBJECT_POINTS, 3), np.float32)
    for slots, own in zip(objects, found.values(), strict=True):
        for slot, points in zip(slots, own * OBJECTS, strict=False):
            slot[:] = rng.choice(points, OBJECT_POINTS)
    return torch.from_numpy(objects)


class Episodes(nn.Module):
    objects: Tensor

    def __init__(self, network: GuidedNetwork, objects: Tensor) -> None:
        super().__init__()
        self.network, self.meta = network, MetaDetector(network.vectors.shape[1])
        self.register_buffer("objects", objects, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        drawn = torch.randint(OBJECTS, (DRAWN_OBJECTS,), device=self.objects.device)
        vectors = self.meta(_turned(self.objects[:, drawn]))
        index, seeds, features = self.network.find_seeds(batch.points, batch.targets)
        sought = choose_ways(batch.targets, len(vectors))

        def repeated(part: Tensor) -> Tensor:
            return part[:, None].expand(-1, sought.shape[1], *part.shape[1:]).flatten(0, 1)

        assert seeds.instance_ids is not None
        targets = Targets(*map(repeated, batch.targets))
        seeds = Seeds(
            repeated(seeds.points), repeated(seeds.positions), targets, repeated(seeds.instance_ids)
        )
        seeds = only_class(seeds, sought.flatten())
        assert seeds.targets is not None
        guides = vectors.index_select(0, sought.flatten())
        prediction = self.network.search(repeated(index), seeds, repeated(features), guides)
        return paper_losses(self.network, prediction, Batch(batch.names, seeds.points, seeds.targets))


def choose_ways(targets: Targets, class_count: int) -> Tensor:
    """(B, WAYS) classes to seek."""
    classes = torch.arange(class_count, device=targets.classes.device)
    present = ((targets.classes[..., None] == classes) & targets.valid[..., None]).any(1).float()
    return (present + torch.rand_like(present)).topk(min(WAYS, class_count)).indices


def _turned(objects: Tensor) -> Tensor:
    angles = 2 * torch.pi * torch.rand_like(objects[:, :, :1, 0])
    x, y, z = objects.unbind(-1)
    return torch.stack([angles.cos() * x - angles.sin() * y, angles.sin() * x + angles.cos() * y, z], -1)
