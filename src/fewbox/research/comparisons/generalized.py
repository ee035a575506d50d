"""Generalized FS3D: freeze the base detector, and train each novel class's branch under a balanced loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fewbox.nn.comparisons.branches import BranchedNetwork
from fewbox.nn.comparisons.one_class import only_class
from fewbox.nn.network import Prediction
from fewbox.nn.published import BinPredictions
from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    LAST_LAYERS_RATE,
    choosers,
    fine_tuning,
    inherit,
    known_proposals,
    novel_mask,
)
from fewbox.research.recipe import Job, Stages
from fewbox.training.batches import Batch
from fewbox.training.losses import DetectionObjective, network_losses

HARD_ABOVE = 0.1  # the score from which a negative is a hard one
REPLACED_LOSSES = ("quality", "objectness", "class")


def generalized_fs3d(job: Job) -> Stages:
    base = job.network(adaptation="none")
    yield job.stage("training", DetectionObjective(base), job.task.base_scenes, 1 - FINE_TUNING)
    network = job.network()
    assert isinstance(network, BranchedNetwork)
    for heir in (network, *network.branches):
        inherit(heir, base)
    network.novel.copy_(novel_mask(job).nonzero()[:, 0])
    trained = [part for branch in network.branches for part in (branch.head, *choosers(branch))]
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
            losses = network_losses(branch, prediction, batch._replace(targets=own.targets))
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
