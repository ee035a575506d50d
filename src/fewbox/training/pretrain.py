"""Training a base model on the simulator."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from fewbox.errors import FewboxError
from fewbox.geometry.ground import Band
from fewbox.geometry.scene import BACKGROUND, Scene
from fewbox.model.submodel import INDOORS, OUTDOORS, Submodel, base_for
from fewbox.nn.build import build_network
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import ANY_CLASS
from fewbox.simulate import (
    NAMED_KINDS,
    VAGUE_KINDS,
    SimulationSettings,
    kind_names,
    simulate_scene,
)
from fewbox.training.batches import Sample
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import adamw, muon
from fewbox.training.ranks import rank_and_count
from fewbox.training.run import save_result
from fewbox.training.sources import StreamBatches
from fewbox.training.windows import outdoor_window, window

RATE, FURTHER_RATE = 5e-4, 2.5e-4  # times the root of the batch size
AUXILIARY_RATE = 4e-3
NORM_MOMENTUM = 0.015  # scenes differ so much that the last ten batches are no fair sample
# How often an outdoor window is centred on each of these, relative to other kinds.
SAMPLING_WEIGHTS = {"car": 8.0, "person": 8.0, "traffic_cone": 2.0, "broadleaf": 0.5}
CLUTTER = ("bush", "grass_tuft")  # background, since they are many and have no clear box


def pretrain(
    simulation: SimulationSettings,
    refiners: str | None,
    model: Sequence[Submodel],
    passes: int,
    batch: int,
    repeats: int,
    rate: float | None,
    run: Run,
) -> Path:
    """Train the base network for indoors or outdoors, as `simulation` is. Gives the path of the new model.

    It starts from `model`'s network for that place or else its first, if any. Its other one is kept.
    """
    place = OUTDOORS if simulation.outdoors else INDOORS
    base = model[base_for(model, place)] if model else None
    settings = NetworkSettings() if base is None else base.network.settings
    if refiners:
        settings = replace(settings, seed_refiner=refiners, proposal_refiner=refiners)  # type: ignore[arg-type]
    kinds = tuple(kind for kind in kind_names(simulation) if kind not in VAGUE_KINDS)
    numbers = {kind: number for number, kind in enumerate(kinds)} | dict.fromkeys(VAGUE_KINDS, ANY_CLASS)
    torch.manual_seed(run.seed)
    if not settings.by_voxels:
        raise FewboxError("only a compact model that scores by prototypes can be pretrained further")
    network = build_network(settings, len(kinds))
    if base is not None:
        _copy_base(network, base, kinds)
    for norm in network.modules():
        if isinstance(norm, nn.BatchNorm1d):
            norm.momentum = NORM_MOMENTUM
    rate = rate or (RATE if base is None else FURTHER_RATE) * math.sqrt(batch)
    streams = max(1, run.workers) * rank_and_count()[1]
    view = _outdoor_view if simulation.outdoors else _indoor_view
    stage = Stage(
        "pretraining",
        DetectionObjective(network),
        StreamBatches(partial(_scene, simulation), numbers, batch, run.seed, repeats, streams, view),
        math.ceil(passes / batch),
        partial(_optimisers, network, rate),
    )
    first_weights = sum(float(one.detach().double().sum()) for one in network.parameters())
    options = simulation, network.settings, f"{first_weights:.4f}", batch, repeats, rate, streams, run.seed
    train(stage, replace(run, fingerprint=repr(options)))
    network.classifier.favour_common_classes()
    for parameter in network.parameters():  # which halves the file
        parameter.data = parameter.data.half().float()
    shown = () if simulation.outdoors else tuple(kind for kind in NAMED_KINDS if kind in kinds)
    submodels = [Submodel(network, kinds, shown, pretrained=place)]
    submodels += [submodel for submodel in model if submodel.pretrained not in (None, place)]
    return save_result(sorted(submodels, key=lambda submodel: submodel.pretrained != INDOORS), run)


def _optimisers(network: Network, rate: float, parameters: Iterable[nn.Parameter]) -> list[Optimizer]:
    """The auxiliary heads keep their own rate, so that they learn while the rest is only fine-tuned."""
    heads = (network.masks, network.voting.frontness, network.head.error)
    auxiliary = {one for head in heads if head is not None for one in head.parameters()}
    parameters = list(parameters)
    return [
        *muon([one for one in parameters if one not in auxiliary], rate, decay=0.03),
        *adamw([one for one in parameters if one in auxiliary], AUXILIARY_RATE),
    ]


def _scene(simulation: SimulationSettings, seed: int) -> Scene:
    scene = simulate_scene(seed, simulation)
    return scene.with_boxes(~np.isin(scene.boxes.labels, CLUTTER), BACKGROUND)


def _indoor_view(scene: Scene, rng: np.random.Generator) -> Sample:
    return window(scene, rng, band=Band(rng.uniform(0.04, 0.15) * (rng.random() < 0.85)))


def _outdoor_view(scene: Scene, rng: np.random.Generator) -> Sample:
    return outdoor_window(scene, rng, SAMPLING_WEIGHTS)


@torch.no_grad()
def _copy_base(network: Network, base: Submodel, kinds: tuple[str, ...]) -> None:
    """The base's weights, but for refiners of another kind, and its prototypes of those `kinds` it knows."""
    old, new = base.network.settings, network.settings
    for name, module in base.network.named_children():
        # Heads that a model of format 1 lacked are all zeros, and would get no gradient.
        trained = any(one.any() for one in module.parameters())
        if trained and getattr(old, name, None) == getattr(new, name, None):
            setattr(network, name, copy.deepcopy(module))
    bank, known = network.classifier.bank, torch.tensor([kind in base.classes for kind in kinds])
    rows = [base.classes.index(kind) if kind in base.classes else 0 for kind in kinds]
    network.classifier.set_classes(bank.prototypes[rows], bank.updates[rows] * known, torch.zeros(len(kinds)))
