"""TFA: train on the base classes, then only the last layers on K boxes of every class."""

from torch import Tensor, nn
from torch.nn.functional import linear, normalize

from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    LAST_LAYERS_RATE,
    fine_tuning,
    last_layers,
    renew_novel_outputs,
)
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.objective import PaperObjective
from fewbox.research.recipe import Job, Stages

LOGIT_SCALE = 20.0


class CosineClassifier(nn.Linear):
    """Lengths do not count, so a class with many boxes cannot outgrow one with few."""

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__(width, class_count, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return LOGIT_SCALE * linear(normalize(features, dim=-1), normalize(self.weight, dim=-1))


def tfa(job: Job, pretrained: PaperNetwork | None = None, shots_first: bool = False) -> Stages:
    """With `shots_first` it is TFA*, whose first stage sees the shots too."""
    network = pretrained or job.paper_network()
    objective = PaperObjective(network)
    yield job.stage(
        "training", objective, job.scenes if shots_first else job.task.base_scenes, 1 - FINE_TUNING
    )
    if not shots_first:
        renew_novel_outputs(job, network.classifier)
    yield fine_tuning(job, objective, last_layers(network), LAST_LAYERS_RATE)
    return network
