"""DeFRCN: base training with decoupled gradients, fine-tuning above the backbone, and calibration."""

import torch

from fewbox.nn.comparisons.decoupled import DecoupledNetwork, box_features
from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    class_means,
    fine_tuning,
    novel_mask,
    renew_novel_outputs,
    shot_batches,
)
from fewbox.research.recipe import Job, Stages
from fewbox.training.losses import DetectionObjective

DROPPED = 0.8


def defrcn(job: Job) -> Stages:
    network = job.network()
    assert isinstance(network, DecoupledNetwork)
    objective = DetectionObjective(network)
    yield job.stage("training", objective, job.task.base_scenes, 1 - FINE_TUNING)
    renew_novel_outputs(job, network.classifier)
    network.classifier.dropped = DROPPED
    # The source lets a thousandth of the gradient into the backbone. AdamW would scale that up again.
    above = [part for part in network.children() if part is not network.backbone]
    yield fine_tuning(job, objective, above)
    remember_shots(job, network)
    return network


@torch.no_grad()
def remember_shots(job: Job, network: DecoupledNetwork) -> None:
    shots = []
    for batch in shot_batches(job, network):
        _, seeds, features = network.find_seeds(batch.points)
        contents = box_features(batch.targets.boxes, seeds.positions, features)
        shots.append([part.flatten(0, 1) for part in (contents, batch.targets.classes, batch.targets.valid)])
    contents, classes, valid = (torch.cat(parts) for parts in zip(*shots, strict=True))
    network.prototypes.copy_(class_means(contents, classes, valid, len(network.prototypes)))
    network.novel.copy_(novel_mask(job))
