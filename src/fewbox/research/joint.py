"""The recipe of VoteNet and of both papers: base boxes and shots together, then the support scenes alone."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from fewbox.nn.network import Network
from fewbox.nn.targets import Targets
from fewbox.research.networks.support_tokens import SupportTokens, instance_features
from fewbox.research.objective import PaperObjective
from fewbox.research.recipe import Job, Stages, stepped
from fewbox.training.batches import Batch, collate
from fewbox.training.loop import Stage
from fewbox.training.optimisers import adamw

SCENES_AT_ONCE = 32  # of the support set, in one forward pass


def joint(job: Job, pretrained: Network | None = None) -> Stages:
    network, protocol, task = pretrained or job.network(), job.protocol, job.task
    late = min(protocol.second_epochs * len(task.support), int(protocol.second_stage * job.passes))
    late *= bool(task.novel)
    yield job.stage("training", Reweighted(network, job), job.scenes, 1 - late / job.passes)
    if late:
        yield _second_stage(job, network, late)
        network.requires_grad_(True)
    if isinstance(network.proposal_refiner, SupportTokens):
        device = network.proposal_refiner.tokens.device
        remember_support(network, [part.to(device) for part in _support(job, 0)], _supported(job).to(device))
    return network


class Reweighted(PaperObjective):
    """With the protocol's factors on P-VAE's losses."""

    def __init__(self, network: Network, job: Job) -> None:
        super().__init__(network)
        self.factors = {"kl": job.protocol.kl, "chamfer": job.protocol.chamfer}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        losses = super().forward(batch)
        factors = {name: self.factors.get(name.rpartition("_")[2], 1) for name in losses}
        return {name: loss if factors[name] == 1 else loss * factors[name] for name, loss in losses.items()}


@torch.no_grad()
def remember_support(network: Network, support: list[Batch], supported: Tensor) -> None:
    """Give the network's `SupportTokens` the instances of the support scenes."""
    assert isinstance(network.proposal_refiner, SupportTokens)
    training, features, classes = network.training, [], []
    network.eval()
    for batch in support:
        _, seeds, described = network.find_seeds(batch.points, batch.targets)
        instances, numbers = instance_features(network.propose(seeds, described)[0], seeds)
        features.append(instances.flatten(0, 1))
        classes.append(numbers.flatten())
    network.proposal_refiner.remember(torch.cat(features), torch.cat(classes), supported)
    network.train(training)


def _support(job: Job, number: int) -> list[Batch]:
    rng = np.random.default_rng([job.seed, number, 2])
    view, scenes = job.view, job.task.support
    parts = (range(len(scenes))[at : at + SCENES_AT_ONCE] for at in range(0, len(scenes), SCENES_AT_ONCE))
    return [collate([view(scenes[index], rng) for index in part], job.numbers) for part in parts]


def _supported(job: Job) -> Tensor:
    return torch.tensor([job.numbers[name] for name in job.task.supported])


def _second_stage(job: Job, network: Network, passes: int) -> Stage:
    """As released: a constant rate, with the norms' scales and shifts and the box layer frozen."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d) or module is network.head.out:
            module.requires_grad_(False)
    size = job.protocol.second_batch
    stage = replace(
        job.stage("second stage", Reweighted(network, job), job.task.support),
        batches=job.batches(job.task.support, size),
        steps=math.ceil(passes / size),
        optimisers=partial(adamw, rate=job.protocol.second_rate),
        schedule=partial(stepped, ()),
    )
    if not isinstance(network.proposal_refiner, SupportTokens):
        return stage
    network.proposal_refiner.episodic = False
    return replace(stage, objective=_OnSupportTokens(network, job), batches=_WithSupport(job))


class _Supported(NamedTuple):
    names: tuple[str, ...]
    points: Tensor
    targets: Targets
    support: list[Batch]  # empty unless the tokens are due to be made anew

    def to(self, device: torch.device) -> Self:
        return type(self)(*Batch(*self[:3]).to(device)[:3], [part.to(device) for part in self.support])


@dataclass(frozen=True)
class _WithSupport:
    job: Job

    def __call__(self, number: int) -> _Supported:
        scenes, size = self.job.task.support, self.job.protocol.second_batch
        due = number % math.ceil(len(scenes) / size) == 0
        return _Supported(
            *self.job.batches(scenes, size)(number)[:3], _support(self.job, number) if due else []
        )


class _OnSupportTokens(Reweighted):
    supported: Tensor

    def __init__(self, network: Network, job: Job) -> None:
        super().__init__(network, job)
        self.register_buffer("supported", _supported(job))

    def forward(self, batch: _Supported) -> dict[str, Tensor]:  # type: ignore[override]
        if batch.support:
            # Weights that autocast caches here, with no gradient, would be used by the step below.
            with torch.autocast(batch.points.device.type, enabled=False):
                remember_support(self.network, batch.support, self.supported)
        return super().forward(Batch(*batch[:3]))
