"""A method is a recipe: a generator that yields its stages in turn and returns the trained network."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import torch
from torch import nn
from torch.optim import Optimizer

from fewbox.geometry.scene import Scene
from fewbox.model.submodel import Submodel
from fewbox.nn.attention import CrossAttention
from fewbox.nn.build import build_network
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.networks.votenet import BinHead
from fewbox.research.protocol import Protocol
from fewbox.research.task import Task
from fewbox.research.views import augment, published_view, windowed
from fewbox.training import optimisers
from fewbox.training.folder import FolderScenes
from fewbox.training.loop import Run, Stage, train
from fewbox.training.sources import EpochBatches, View
from fewbox.training.windows import INDOOR_BAND, window

PUBLISHED_DECAY = 0.01
ATTENTION_SHARE = 0.1  # of Muon's rate

Stages = Generator[Stage, None, Network]
Logs = dict[str, list[dict[str, float]]]  # by stage, the lines of its metrics log


@dataclass(frozen=True, eq=False)
class Job:
    """All that a recipe is given."""

    task: Task
    settings: NetworkSettings
    protocol: Protocol
    passes: int  # scenes that all the stages together may show
    seed: int

    @property
    def scenes(self) -> FolderScenes:
        """Base boxes and shots, oversampled as the protocol says."""
        return self.task.oversampled(self.protocol.copies)

    @property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.task.classes)}

    @property
    def view(self) -> View:
        """The augmentation and sampling that suit the network and the data set."""
        if self.settings.by_voxels:
            return window
        if self.settings.oriented and self.settings.points is None:
            return partial(windowed, augment)
        view = partial(published_view, oriented=self.settings.oriented, count=self.settings.points)
        return partial(windowed, view) if self.settings.oriented else view

    def network(self, **changes: Any) -> Network:
        network = build_network(replace(self.settings, **changes), len(self.task.classes))
        if isinstance(network.head, BinHead):
            network.head.size_priors.copy_(torch.from_numpy(self.task.size_priors))
        return network

    def paper_network(self, **changes: Any) -> PaperNetwork:
        """The same, for a comparison method that reaches into its parts."""
        return cast(PaperNetwork, self.network(**changes))

    def batches(self, scenes: Sequence[Scene], size: int | None = None) -> EpochBatches:
        return EpochBatches(scenes, self.numbers, size or self.protocol.batch, self.seed, self.view)

    def stage(self, name: str, objective: nn.Module, scenes: Sequence[Scene], share: float = 1.0) -> Stage:
        """A stage on `share` of the budget, under the protocol. `dataclasses.replace` varies it."""
        protocol = self.protocol
        make: Callable = optimisers.adamw
        if protocol.optimiser == "muon":
            make = partial(_muon, [one for one in objective.modules() if isinstance(one, CrossAttention)])
        decay = {"decay": PUBLISHED_DECAY} if protocol.drops else {}
        return Stage(
            name,
            objective,
            self.batches(scenes),
            math.ceil(share * self.passes / protocol.batch),
            partial(make, rate=protocol.rate, **decay),
            partial(stepped, protocol.drops) if protocol.drops else optimisers.warm_then_fall,
        )


Recipe = Callable[[Job], Stages]


def _muon(
    attentions: list[CrossAttention], parameters: Iterable[nn.Parameter], rate: float, **decay: float
) -> list[Optimizer]:
    """At the rate that suits the rest, Muon drives every query to one prototype, which undoes the method."""
    parameters, of_attention = list(parameters), set(nn.ModuleList(attentions).parameters())
    rest, gentle = ([one for one in parameters if (one in of_attention) == side] for side in (False, True))
    made = optimisers.muon(rest, rate, **decay)
    return made + optimisers.adamw(gentle, ATTENTION_SHARE * rate, **decay) if gentle else made


def stepped(drops: Sequence[float], done: float) -> float:
    return 0.1 ** sum(done >= drop for drop in drops)


def follow(recipe: Recipe, job: Job, run: Run) -> tuple[Submodel, Logs]:
    """Train each stage, or restore what an earlier call left of it, before the recipe goes on."""
    task = job.task
    logs: Logs = {}
    described = task.folder.fingerprint, len(task.scans), task.novel, task.shots, job.settings, job.protocol
    run = replace(run, fingerprint=repr((run.fingerprint, *described, job.passes, job.seed)))
    torch.manual_seed(job.seed)
    stages = recipe(job)
    while True:
        try:
            stage = next(stages)
        except StopIteration as end:
            return Submodel(end.value.eval(), task.classes, task.classes, task.scale, band=INDOOR_BAND), logs
        logs[stage.name] = train(stage, run)
