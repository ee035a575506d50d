"""DeFRCN: gradients are scaled on their way into the backbone, and prototypes calibrate novel scores."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize

from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import inside_boxes
from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    class_means,
    fine_tuning,
    novel_mask,
    renew_novel_outputs,
    shot_batches,
)
from fewbox.research.comparisons.queries import QueryNetwork
from fewbox.research.networks.scored_boxes import ScoredBoxes
from fewbox.research.objective import PaperObjective
from fewbox.research.recipe import Job, Stages

HEAD_GRADIENT, PROPOSAL_GRADIENT = 0.75, 0.0
CALIBRATED_ABOVE, PROTOTYPE_SHARE = 0.05, 0.5
BOX_MARGIN = 0.05  # metres; seeds lie on a box's faces
DROPPED = 0.8


class Decoupler(nn.Module):
    """A scale and shift for each channel, which lets through only a share of the gradient."""

    def __init__(self, width: int, share: float) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.share = share

    def forward(self, features: Tensor) -> Tensor:
        return features.detach().lerp(features, self.share) * self.scale + self.shift


class DroppingClassifier(nn.Linear):
    dropped = 0.0  # the share of its inputs, in training

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(dropout(features, self.dropped, self.training))


class DecoupledNetwork(QueryNetwork):
    prototypes: Tensor  # (C, seed width) the mean of `box_features` over each class's shots
    novel: Tensor  # (C,) bool: the classes to calibrate

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        width = self.backbone.width
        self.to_head = Decoupler(width, HEAD_GRADIENT)
        # 3DETR's queries are not chosen by any layer.
        self.to_scores = Decoupler(width, PROPOSAL_GRADIENT) if settings.detector == "groupfree" else None
        self.classifier = DroppingClassifier(self.voting.width, class_count)
        self.register_buffer("prototypes", torch.zeros(class_count, width))
        self.register_buffer("novel", torch.zeros(class_count, dtype=torch.bool))

    def fork(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.to_head(features), features if self.to_scores is None else self.to_scores(features)

    @torch.inference_mode()
    def detect(self, points: Tensor, extent: str = "whole") -> list[ScoredBoxes]:
        index, seeds, features = self.find_seeds(points)
        found = self.postprocess(points, self.predict(index, seeds, self.propose(seeds, features)[0]), extent)
        scenes = zip(found, seeds.positions.cpu(), features.float().cpu(), strict=True)
        prototypes, novel = self.prototypes.cpu(), self.novel.cpu()
        return [calibrate(*scene, prototypes, novel) for scene in scenes]


def calibrate(
    predictions: ScoredBoxes, seeds: Tensor, features: Tensor, prototypes: Tensor, novel: Tensor
) -> ScoredBoxes:
    """Blend the novel classes' scores with the similarity of each box's contents to their prototypes."""
    # Features that come from a ReLU all point one way, until their mean is taken off.
    mean, scores = prototypes.mean(0), torch.from_numpy(predictions.scores)
    contents = box_features(torch.from_numpy(predictions.boxes).float(), seeds, features)
    similarity = (normalize(contents - mean, dim=-1) @ normalize(prototypes - mean, dim=-1).T).clamp(0, 1)
    blended = scores.lerp(similarity.to(scores.dtype), PROTOTYPE_SHARE)
    return predictions._replace(
        scores=torch.where(novel & (scores > CALIBRATED_ABOVE), blended, scores).numpy()
    )


def box_features(boxes: Tensor, seeds: Tensor, features: Tensor) -> Tensor:
    """For (..., n, 7) boxes, the mean (..., S, width) features of the (..., S, 3) seeds inside each."""
    inside = inside_boxes(seeds[..., None, :, :], boxes[..., None, :], BOX_MARGIN).float()
    return inside @ features / inside.sum(-1, keepdim=True).clamp(min=1)


def defrcn(job: Job) -> Stages:
    network = job.network()
    assert isinstance(network, DecoupledNetwork)
    objective = PaperObjective(network)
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
