"""Training a base model on the simulator."""

import copy
import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from fewbox.errors import FewboxError
from fewbox.lesson import Lesson
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.truth import ANY_CLASS
from fewbox.simulate import NAMED_KINDS, VAGUE_KINDS, SimulationSettings, kind_names, simulate_scene
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import muon
from fewbox.training.ranks import rank_and_count
from fewbox.training.run import save_result
from fewbox.training.sources import StreamBatches

RATE, FURTHER_RATE = 5e-4, 2.5e-4  # times the root of the batch size


def pretrain(
    simulation: SimulationSettings,
    start: NetworkSettings | Lesson,
    passes: int,
    batch: int,
    echoes: int,
    run: Run,
) -> Path:
    """Train a new network, or an earlier base model further. Gives the model's path in the run's folder."""
    kinds = tuple(kind for kind in kind_names(simulation) if kind not in VAGUE_KINDS)
    numbers = {kind: number for number, kind in enumerate(kinds)} | dict.fromkeys(VAGUE_KINDS, ANY_CLASS)
    torch.manual_seed(run.seed)
    network = _continued(start, kinds) if isinstance(start, Lesson) else Network(start, len(kinds))
    rate = (FURTHER_RATE if isinstance(start, Lesson) else RATE) * math.sqrt(batch)
    lanes = max(1, run.workers) * rank_and_count()[1]
    make_scene = partial(simulate_scene, settings=simulation)
    stage = Stage(
        "pretraining",
        DetectionObjective(network),
        StreamBatches(make_scene, numbers, batch, run.seed, echoes, lanes),
        math.ceil(passes / batch),
        partial(muon, rate=rate, decay=0.03),
    )
    first_weights = sum(float(one.detach().double().sum()) for one in network.parameters())
    options = simulation, network.settings, f"{first_weights:.4f}", batch, echoes, lanes, run.seed
    train(stage, replace(run, fingerprint=repr(options)))
    network.classifier.favour_common_classes()
    return save_result(Lesson(network, kinds, tuple(kind for kind in NAMED_KINDS if kind in kinds)), run)


def _continued(base: Lesson, kinds: tuple[str, ...]) -> Network:
    """The base's network with a prototype for each of `kinds`: its own, where it has one."""
    if base.network.settings.classifier != "prototype":
        raise FewboxError("only a model that scores by prototypes can be pretrained further")
    network = copy.deepcopy(base.network)
    bank, known = network.classifier.bank, torch.tensor([kind in base.classes for kind in kinds])
    rows = [base.classes.index(kind) if kind in base.classes else 0 for kind in kinds]
    network.classifier.set_classes(bank.prototypes[rows], bank.updates[rows] * known, torch.zeros(len(kinds)))
    return network
