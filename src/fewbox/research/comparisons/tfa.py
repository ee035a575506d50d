"""TFA: train on the base classes, then only the last layers on K boxes of every class."""

from fewbox.nn.network import Network
from fewbox.research.comparisons.parts import (
    FINE_TUNING,
    LAST_LAYERS_RATE,
    fine_tuning,
    last_layers,
    renew_novel_outputs,
)
from fewbox.research.recipe import Job, Stages
from fewbox.training.losses import DetectionObjective


def tfa(job: Job, pretrained: Network | None = None, shots_first: bool = False) -> Stages:
    """With `shots_first` it is TFA*, whose first stage sees the shots too."""
    network = pretrained or job.network()
    objective = DetectionObjective(network)
    yield job.stage(
        "training", objective, job.scenes if shots_first else job.task.base_scenes, 1 - FINE_TUNING
    )
    if not shots_first:
        renew_novel_outputs(job, network.classifier)
    yield fine_tuning(job, objective, last_layers(network), LAST_LAYERS_RATE)
    return network
