"""Training the product's network on a fully labelled folder. Few-shot tasks are in `fewbox.research`."""

import math
from dataclasses import replace
from typing import Any

import torch

from fewbox.model.submodel import Submodel
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.training.folder import FolderScenes, LabelledFolder
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.sources import EpochBatches
from fewbox.training.windows import INDOOR_BAND

# What each of the papers sets in `NetworkSettings`.
PAPERS: dict[str, dict[str, Any]] = {
    "votenet": {"seed_refiner": "none", "proposal_refiner": "none"},
    "protovote": {"seed_refiner": "proto", "proposal_refiner": "proto"},
    "pvae": {"seed_refiner": "vae", "proposal_refiner": "vae", "bank_size": 128},
}


def train_from_scratch(folder: LabelledFolder, method: str, passes: int, batch: int, run: Run) -> Submodel:
    """`method` is one of `PAPERS`."""
    classes, scale = folder.classes, folder.scale_for(folder.entries)
    torch.manual_seed(run.seed)
    network = Network(NetworkSettings(ways=len(classes), **PAPERS[method]), len(classes))
    numbers = {name: number for number, name in enumerate(classes)}
    batches = EpochBatches(FolderScenes(folder, folder.entries, scale), numbers, batch, run.seed)
    stage = Stage("training", DetectionObjective(network), batches, math.ceil(passes / batch))
    train(stage, replace(run, fingerprint=repr((method, folder.fingerprint, passes, batch, run.seed))))
    return Submodel(network, classes, classes, scale, band=INDOOR_BAND)
