"""What a network's prototype modules do with labelled scans."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.common.progress import Progress
from fewbox.errors import FewboxError
from fewbox.geometry.scene import Scene
from fewbox.model.submodel import Submodel
from fewbox.nn.class_vae import EmbeddingVae
from fewbox.nn.geometric_prototypes import GeometricPrototypes
from fewbox.nn.geometric_vae import GeometricVae
from fewbox.research.networks.class_vae import ClassVae
from fewbox.research.rooms import is_room_sized
from fewbox.research.scoring import plain_view
from fewbox.research.views import WINDOW_REACH
from fewbox.training.augment import Augmentation
from fewbox.training.batches import Sample, collate
from fewbox.training.folder import LabelledFolder
from fewbox.training.windows import window

MOST_DECODED = 32  # of a bank
MOST_SEEDS = 8000  # of a scan, for the product's network: a large room's worth
ONLY_TURNED = Augmentation(zoom=1.0, scaled_zoom=1.0, stretch=1.0, tilt=0.0)


class Observed(NamedTuple):
    histograms: dict[str, np.ndarray]  # by class, (K,) how many of its seeds each prototype took
    scene: tuple[np.ndarray, np.ndarray] | None  # the (N, 3) points of the fullest scan, and their prototypes
    labels: list[str]  # of n objects
    before: np.ndarray  # (n, width) each one's nearest proposal, before the class prototypes refine it
    after: np.ndarray | None  # the same afterwards; None where nothing does


@torch.no_grad()
def observe(submodel: Submodel, folder: LabelledFolder, scans: int, progress: Progress) -> Observed:
    network, rng = submodel.folded, np.random.default_rng(0)
    if network.settings.is_comparison:
        raise FewboxError("explain takes a votenet, protovote or pvae model, not this comparison method's")
    device, refiner = next(network.parameters()).device, network.seed_refiner
    with_boxes = [scan for scan, labels in enumerate(folder.labels) if len(labels.boxes)]
    chosen = rng.permutation(with_boxes)[:scans].tolist()
    histograms: dict[str, np.ndarray] = {}
    scene, most_boxes, labels, before, after, refined = None, 0, [], [], [], []
    with network.head.hidden.register_forward_pre_hook(lambda _, given: refined.append(given[0][0])):
        for done, scan in enumerate(chosen, 1):
            whole = folder.read(*folder.entries[scan])
            sample = _room(whole, submodel, rng)
            batch = collate([sample], {}).to(device)
            index, seeds, features = network.find_seeds(*batch.inputs)
            if isinstance(refiner, GeometricPrototypes | GeometricVae):
                nearest, count = refiner.nearest(features)[0].cpu().numpy(), len(refiner.bank.prototypes)
                instance_ids = sample.instance_ids[index[0].cpu().numpy()]
                for box, name in enumerate(sample.labels):
                    histograms[name] = histograms.get(name, 0) + np.bincount(
                        nearest[instance_ids == box], minlength=count
                    )
                if len(sample.boxes) > most_boxes:
                    own_seed = ops.nearest(batch.points, seeds.positions)[1][0].cpu().numpy()
                    scene, most_boxes = (sample.points, nearest[own_seed]), len(sample.boxes)
            proposals = network.propose(seeds, features)[0]
            match, outputs = network.predict(index, seeds, proposals).match, refined.pop()
            assert match is not None
            for box, name in enumerate(sample.labels):
                distances = match.distance[0].masked_fill(
                    ~match.positive[0] | (match.box[0] != box), torch.inf
                )
                if distances.isfinite().any():
                    labels.append(name)
                    before.append(proposals.features[0, distances.argmin()].tolist())
                    after.append(outputs[distances.argmin()].tolist())
            progress("Looking", done, len(chosen))
    changed = None if network.settings.proposal_refiner == "none" else np.array(after)
    return Observed(histograms, scene, labels, np.array(before), changed)


def _room(scene: Scene, submodel: Submodel, rng: np.random.Generator) -> Sample:
    """The scene or, if it is a whole floor, the room around its first box."""
    if not len(scene.points):
        raise FewboxError(f"{scene.name}: has no points")
    center, scale = scene.boxes.center[0], submodel.scale
    if submodel.network.settings.by_voxels:
        return window(replace(scene, scale=scale), rng, ONLY_TURNED, submodel.band, center, MOST_SEEDS)
    if not is_room_sized(scene.points, scale):
        scene = scene.around(center, WINDOW_REACH / scale)
    return plain_view(scene, submodel, rng)[0]


@torch.no_grad()
def decode_prototypes(submodel: Submodel) -> dict[str, tuple[list[str], np.ndarray]]:
    """For each bank that has a decoder, titles and (n, points, 3) clouds."""
    network, decoded = submodel.network, {}
    seeds, proposals = network.seed_refiner, network.proposal_refiner
    if isinstance(seeds, GeometricVae):
        patches = seeds.vae.decoder(seeds.bank.prototypes[:MOST_DECODED])
        decoded["geometric_prototypes"] = [str(row) for row in range(len(patches))], patches.cpu().numpy()
    if isinstance(proposals, ClassVae | EmbeddingVae):
        if isinstance(proposals, ClassVae):
            bank = proposals.bank.prototypes
        else:
            bank = normalize(network.classifier.bank.prototypes, dim=-1)
            bank = bank * bank.shape[1] ** 0.5
        names = list(submodel.shown[:MOST_DECODED])
        shapes = proposals.vae.decoder(bank[[submodel.classes.index(name) for name in names]])
        decoded["class_prototypes"] = names, shapes.cpu().numpy()
    return decoded
