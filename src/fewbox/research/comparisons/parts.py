"""What the recipes share: the balanced set, the fine-tuning stage, and the handing on of weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewbox.geometry.scene import UNKNOWN, Scene
from fewbox.nn.network import Prediction
from fewbox.nn.targets import Targets
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.recipe import Job
from fewbox.research.task import Task
from fewbox.training.batches import Batch, collate
from fewbox.training.loop import Stage
from fewbox.training.optimisers import adamw, warm_then_fall

# Shares of the budget.
PRETRAINING, FINE_TUNING = 0.2, 0.1
# AdamW's rates. They are high, since a stage has about a hundred steps where its source has thousands.
LAST_LAYERS_RATE, HEAD_RATE, WHOLE_NETWORK_RATE = 1e-2, 3e-3, 1e-3


@dataclass(frozen=True, eq=False)
class BalancedScenes(Sequence[Scene]):
    """K boxes of every class. The other base objects in those scans are ignored, not made background."""

    task: Task

    def __len__(self) -> int:
        return len(self.task.balanced)

    def __getitem__(self, index: Any) -> Any:
        scan, shots = self.task.balanced.entries[index]
        base = np.flatnonzero(np.isin(self.task.folder.labels[scan].boxes.labels, self.task.base))
        known = sorted({*shots, *base.tolist()})
        scene = self.task.folder.read(scan, tuple(known)).with_boxes(np.isin(known, shots))
        return replace(scene, scale=self.task.scale)


def fine_tuning(
    job: Job,
    objective: nn.Module,
    trained: Iterable[nn.Module],
    rate: float = HEAD_RATE,
    name: str = "fine-tuning",
    share: float = FINE_TUNING,
) -> Stage:
    """A stage on the balanced set, in which only `trained` changes, batch norms' statistics included."""
    objective.requires_grad_(False)
    norms = {module for module in objective.modules() if isinstance(module, nn.BatchNorm1d)}
    for module in trained:
        norms.difference_update(module.requires_grad_(True).modules())
    return replace(
        job.stage(name, objective, BalancedScenes(job.task), share),
        optimisers=partial(adamw, rate=rate),
        schedule=warm_then_fall,
        frozen=tuple(norms),
    )


def seed_selectors(network: PaperNetwork) -> list[nn.Module]:
    """The layer, if any, that decides which seeds make proposals.

    Base training teaches it to pass over novel objects, so that no head could find them were it frozen.
    """
    if network.settings.detector == "groupfree":
        return [network.voting.score]
    voting = network.settings.detector == "votenet" and network.settings.head == "prior-free"
    return [network.voting.vote] if voting else []


def last_layers(network: PaperNetwork) -> list[nn.Module]:
    outputs = [module for module in network.head.children() if isinstance(module, nn.Linear)]
    return [network.classifier, *outputs, *seed_selectors(network)]


def novel_mask(job: Job) -> Tensor:
    return torch.tensor([name in job.task.novel for name in job.task.classes])


@torch.no_grad()
def renew_novel_outputs(job: Job, classifier: nn.Linear) -> None:
    """Base training has only ever pushed them down."""
    fresh = nn.Linear(classifier.in_features, classifier.out_features, classifier.bias is not None)
    novel = novel_mask(job)
    for old, new in zip(classifier.parameters(), fresh.parameters(), strict=True):
        old[novel.to(old.device)] = new[novel].to(old.device)


def inherit(target: nn.Module, source: nn.Module) -> None:
    """Copy every weight that has the same name and shape in both."""
    own = target.state_dict()
    shared = {
        name: value
        for name, value in source.state_dict().items()
        if name in own and own[name].shape == value.shape
    }
    target.load_state_dict(own | shared)


def shot_batches(job: Job, network: PaperNetwork) -> Iterator[Batch]:
    """The balanced set once, on the network's device."""
    rng, scenes, size = np.random.default_rng([job.seed, 3]), BalancedScenes(job.task), job.protocol.batch
    for start in range(0, len(scenes), size):
        samples = [job.view(scenes[index], rng) for index in range(len(scenes))[start : start + size]]
        yield collate(samples, job.numbers).to(next(network.parameters()).device)


def known_proposals(prediction: Prediction, targets: Targets) -> Tensor:
    """(B, P) bool: those that are not led by a point of an ignored object."""
    return (
        targets.instance_ids.gather(1, prediction.seed_index.gather(1, prediction.proposals.leaders))
        != UNKNOWN
    )


def class_means(values: Tensor, classes: Tensor, counted: Tensor, class_count: int) -> Tensor:
    """(C, width) means of the (n, width) values, by their (n,) classes; 0 for a class with none."""
    members = ((classes == torch.arange(class_count, device=classes.device)[:, None]) & counted).float()
    return members @ values / members.sum(1, keepdim=True).clamp(min=1)


def remainder(job: Job, spent: float) -> Job:
    """The job that is left after a share of its budget."""
    return replace(job, passes=max(1, round((1 - spent) * job.passes)))
