"""Generalized FS3D: a frozen base detector, and a branch for each novel class under a balanced loss."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fewbox.nn.network import Prediction
from fewbox.nn.refining import Seeds
from fewbox.nn.settings import NetworkSettings
from fewbox.research.comparisons.one_class import as_class, join_predictions, only_class
from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    LAST_LAYERS_RATE,
    fine_tuning,
    inherit,
    known_proposals,
    novel_mask,
    seed_selectors,
)
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.networks.scored_boxes import ScoredBoxes
from fewbox.research.networks.votenet import BinPredictions
from fewbox.research.objective import PaperObjective, paper_losses
from fewbox.research.recipe import Job, Stages
from fewbox.training.batches import Batch

HARD_ABOVE = 0.1  # the score from which a negative is a hard one
REPLACED_LOSSES = ("quality", "objectness", "class")


class Branch(PaperNetwork):
    """All of a detector that comes after the backbone."""

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(replace(settings, adaptation="none"), class_count)
        del self.backbone

    def search(self, seed_index: Tensor, seeds: Seeds, features: Tensor) -> Prediction:
        return self.predict(seed_index, seeds, self.propose(seeds, features)[0])


class BranchedNetwork(PaperNetwork):
    novel: Tensor  # (ways,) the class of each branch

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.branches: Any = nn.ModuleList(Branch(settings, class_count) for _ in range(settings.ways))
        self.register_buffer("novel", torch.arange(settings.ways))

    @torch.inference_mode()
    def detect(self, points: Tensor, extent: str = "whole") -> list[ScoredBoxes]:
        index, seeds, features = self.find_seeds(points)
        novel = self.novel.tolist()
        searches = [
            self.postprocess(points, self.predict(index, seeds, self.propose(seeds, features)[0]), extent)
        ]
        for predictions in searches[0]:
            predictions.scores[:, novel] = 0
        for branch, number in zip(self.branches, novel, strict=True):
            found = branch.postprocess(points, branch.search(index, seeds, features), extent)
            searches.append([as_class(predictions, number) for predictions in found])
        return join_predictions(searches)


def generalized_fs3d(job: Job) -> Stages:
    base = job.network(adaptation="none")
    yield job.stage("training", PaperObjective(base), job.task.base_scenes, 1 - FINE_TUNING)
    network = job.network()
    assert isinstance(network, BranchedNetwork)
    for part in (network, *network.branches):
        inherit(part, base)
    network.novel.copy_(novel_mask(job).nonzero()[:, 0])
    trained = [part for branch in network.branches for part in (branch.head, *seed_selectors(branch))]
    yield fine_tuning(job, BranchObjective(network), trained, LAST_LAYERS_RATE)
    return network


class BranchObjective(nn.Module):
    def __init__(self, network: BranchedNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        index, seeds, features = self.network.find_seeds(batch.points, batch.targets)
        each = []
        for branch, number in zip(self.network.branches, self.network.novel, strict=True):
            own = only_class(seeds, number.expand(len(features)))
            assert own.targets is not None
            prediction = branch.search(index, own, features)
            losses = paper_losses(branch, prediction, batch._replace(targets=own.targets))
            known = known_proposals(prediction, own.targets)
            balance = balance_loss(_score_logits(prediction), prediction.match.positive, known)
            each.append({name: losses[name] for name in losses if name not in REPLACED_LOSSES})
            each[-1]["balance"] = balance
        return {name: torch.stack([losses[name] for losses in each]).mean() for name in each[0]}


def balance_loss(logits: Tensor, positive: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy in which easy negatives together weigh no more than the positives, however many they
    are, hard negatives weigh more, and a positive weighs the less the better it scores."""
    scores, negative = logits.detach().sigmoid(), known & ~positive
    hard = negative & (scores > HARD_ABOVE)
    easy, count = negative & ~hard, positive.sum().clamp(min=1)
    weights = positive * (1 - scores).sqrt()
    weights += easy * count / (count + easy.sum()) + hard * (count / (count + hard.sum())).sqrt()
    return binary_cross_entropy_with_logits(logits, positive.float(), weights, reduction="sum") / count


def _score_logits(prediction: Prediction) -> Tensor:
    """(B, P), from either head."""
    if isinstance(prediction.boxes, BinPredictions):
        return prediction.boxes.objectness.diff()[..., 0]
    return prediction.boxes.quality[..., 0]
