"""FADI: each novel class is first trained under the label of a similar base class, then told apart from it.

The head's last hidden layer comes twice, once for base classes and once for novel ones.
"""

import math

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fewbox.errors import FewboxError
from fewbox.nn.box_head import BoxHead, BoxPredictions
from fewbox.nn.layers import Dense
from fewbox.nn.refining import weighted_mean
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match
from fewbox.research.comparisons.parts import (
    LAST_LAYERS_RATE,
    class_means,
    fine_tuning,
    inherit,
    known_proposals,
    last_layers,
    novel_mask,
    renew_novel_outputs,
    seed_selectors,
    shot_batches,
)
from fewbox.research.comparisons.queries import QueryNetwork
from fewbox.research.comparisons.tfa import CosineClassifier
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.objective import PaperObjective, paper_losses
from fewbox.research.recipe import Job, Stages
from fewbox.training.batches import Batch

STEP_SHARE = 0.075  # of the budget, for each of the two
LEAST_MARGIN = 1e-3
BOX_LOSSES = ("box", "overlap", "quality", "sketch")


class Pair(nn.Module):
    """(..., width) to (..., 2 width): the base branch's features, then the novel one's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.base, self.novel = Dense(width, width), Dense(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.base(features), self.novel(features)], -1)


class SplitHead(BoxHead):
    """Boxes come from the base branch. The novel one, which has seen every class, says what is background."""

    def __init__(self, width: int) -> None:
        super().__init__(width, with_errors=False)
        self.hidden[-1] = Pair(width)

    def predict(self, hidden: Tensor, centers: Tensor) -> BoxPredictions:
        base, novel = hidden.chunk(2, -1)
        return super().predict(base, centers)._replace(quality=super().predict(novel, centers).quality)


class SplitClassifier(CosineClassifier):
    novel: Tensor  # (C,) bool

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__(width, class_count)
        self.register_buffer("novel", torch.zeros(class_count, dtype=torch.bool))

    def forward(self, features: Tensor) -> Tensor:
        base, novel = super().forward(features.unflatten(-1, (2, -1))).unbind(-2)
        return torch.where(self.novel, novel, base)


class SplitNetwork(QueryNetwork):
    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.head = SplitHead(self.voting.width)
        self.classifier = SplitClassifier(self.voting.width, class_count)


def fadi(job: Job) -> Stages:
    if not job.task.base:
        raise FewboxError("FADI ties each novel class to a base class, and every class here is novel")
    base = job.paper_network(adaptation="cosine")
    yield job.stage("training", PaperObjective(base), job.task.base_scenes, 1 - 2 * STEP_SHARE)

    stand_ins = associate(similarity(job, base), novel_mask(job))
    network = job.paper_network()
    pair = network.head.hidden[-1]
    inherit(network, base)
    for branch in (pair.base, pair.novel):
        inherit(branch, base.head.hidden[-1])
    network.classifier.novel.fill_(True)  # at first the novel branch scores every class
    objective: PaperObjective = Association(network, stand_ins)
    yield fine_tuning(
        job, objective, [pair.novel, *seed_selectors(network)], name="association", share=STEP_SHARE
    )

    network.classifier.novel.copy_(novel_mask(job))
    renew_novel_outputs(job, network.classifier)
    objective = Discrimination(network, job.task.shots)
    yield fine_tuning(job, objective, last_layers(network), LAST_LAYERS_RATE, "discrimination", STEP_SHARE)
    return network


@torch.no_grad()
def similarity(job: Job, network: PaperNetwork) -> Tensor:
    """(C, C): the base detector's mean probability of each column's class, on each row's shots."""
    seen = []
    for batch in shot_batches(job, network):
        prediction = network(batch.points, batch.targets)
        parts = prediction.class_logits[..., :-1].softmax(-1), prediction.match.classes
        seen.append([part.flatten(0, 1) for part in (*parts, prediction.match.positive)])
    probabilities, classes, positive = (torch.cat(parts) for parts in zip(*seen, strict=True))
    return class_means(probabilities, classes, positive, probabilities.shape[1]).cpu()


def associate(similar: Tensor, novel: Tensor) -> Tensor:
    """(C,) the base class that each class is to pass for. Novel ones share one only if they must."""
    rows, base = np.flatnonzero(novel.numpy()), np.flatnonzero(~novel.numpy())
    columns = np.tile(base, math.ceil(len(rows) / len(base)))
    stand_ins = np.arange(len(novel))
    stand_ins[rows] = columns[linear_sum_assignment(similar.numpy()[rows][:, columns], maximize=True)[1]]
    return torch.from_numpy(stand_ins)


class Association(PaperObjective):
    stand_ins: Tensor

    def __init__(self, network: PaperNetwork, stand_ins: Tensor) -> None:
        super().__init__(network)
        self.register_buffer("stand_ins", stand_ins)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        classes = batch.targets.classes
        classes = torch.where(classes >= 0, self.stand_ins[classes.clamp(min=0)], classes)
        batch = batch._replace(targets=batch.targets._replace(classes=classes))
        prediction = self.network(batch.points, batch.targets)
        losses = paper_losses(self.network, prediction, batch)
        # Trained on the fit of boxes that are not yet tuned, the score would take the shots for background.
        quality, positive = prediction.boxes.quality, prediction.match.positive
        targets = positive[..., None].expand_as(quality).float()
        entropy = binary_cross_entropy_with_logits(quality, targets, reduction="none")
        losses["object"] = 4 * weighted_mean(entropy.mean(-1), known_proposals(prediction, batch.targets))
        return {name: loss for name, loss in losses.items() if name not in BOX_LOSSES}


class Discrimination(PaperObjective):
    network: PaperNetwork

    def __init__(self, network: PaperNetwork, shots: int) -> None:
        super().__init__(network)
        self.shots = shots

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        prediction = self.network(batch.points, batch.targets)
        weights = torch.where(self.network.classifier.novel, 1, 1 / 3) / self.shots
        margin = margin_loss(prediction.class_logits[..., :-1], prediction.match, weights)
        return paper_losses(self.network, prediction, batch) | {"margin": margin}


def margin_loss(logits: Tensor, match: Match, weights: Tensor) -> Tensor:
    """-log of the right class's lead in probability over each other, by that class's (C,) weight."""
    probabilities, classes = logits.softmax(-1), match.classes.clamp(min=0)
    leads = (probabilities.gather(-1, classes[..., None]) - probabilities).scatter(-1, classes[..., None], 1)
    counted = weights[classes] * (match.positive & (match.classes >= 0))
    return -(leads.clamp(min=LEAST_MARGIN).log().sum(-1) * counted).mean()
