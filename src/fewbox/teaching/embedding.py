"""The network's embedding and box for each example, averaged over augmented views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.common.progress import Progress
from fewbox.geometry.ground import Band
from fewbox.geometry.scene import Scene
from fewbox.nn.box_coding import decode_boxes
from fewbox.nn.class_prototypes import EMBEDDING_WIDTH
from fewbox.nn.network import Network
from fewbox.nn.targets import in_box_frame
from fewbox.training.augment import Augmentation
from fewbox.training.batches import Sample, collate
from fewbox.training.losses import smooth_iou
from fewbox.training.windows import window_for

VIEWS = 48  # in all; an object gets from one to MOST_VIEWS
MOST_VIEWS = 8
VIEW = Augmentation(zoom=1.08, scaled_zoom=1.15, stretch=1.04, tilt=0.01, lost_floor=0)
VIEW_SEEDS = 1200


class ExampleScenes(NamedTuple):
    scenes: Sequence[Scene]  # that show one object
    boxes: Sequence[int]  # which box it is in each


class ExampleFeatures(NamedTuple):
    embeddings: Tensor  # (n, width), unit length
    fits: Tensor  # (n, extents) IoU of the network's box with the label
    excess: Tensor  # (n, extents, 3) logs of the label's length, width and height over the network's
    fronts: Tensor  # (n, 2) the network's front, along the label's axes


@torch.no_grad()
def embed_examples(
    network: Network,
    sources: Sequence[ExampleScenes],
    band: Band,
    rng: np.random.Generator,
    progress: Progress,
) -> ExampleFeatures:
    """Each view's proposals are weighted by their quality and their distance to the example's centre."""
    if not sources:
        return ExampleFeatures(*(torch.zeros(0, *shape) for shape in ([EMBEDDING_WIDTH], [2], [2, 3], [2])))
    each = int(np.clip(VIEWS // len(sources), 1, MOST_VIEWS))
    views = []
    for scenes, boxes in sources:
        for turn in range(each):
            scene, box = scenes[turn % len(scenes)], boxes[turn % len(scenes)]
            alone = scene.with_boxes(np.arange(len(scene.boxes)) == box)
            sample = window_for(network.settings)(alone, rng, VIEW, band, alone.boxes.center[0], VIEW_SEEDS)
            views.append(_view(network, sample))
            progress("Embedding the examples", len(views), each * len(sources))
    means = [torch.stack(part).unflatten(0, (-1, each)).mean(1).cpu() for part in zip(*views, strict=True)]
    return ExampleFeatures(normalize(means[0], dim=-1), *means[1:])


def _view(network: Network, sample: Sample) -> ExampleFeatures:
    """Of the sample's one box, with no leading axis."""
    batch = collate([sample], {}).to(next(network.parameters()).device)
    prediction, label = network(*batch.inputs), batch.targets.boxes[0, 0]
    (codes, quality, _), fronts = prediction.boxes, prediction.proposals.fronts
    distance = (prediction.proposals.centers[0] - label[:3]).norm(dim=-1) / label[3:6].norm()
    weights = (quality[0].sigmoid().mean(-1).log() - (distance / 0.15) ** 2).softmax(-1)  # (P,)
    boxes = decode_boxes((weights[:, None, None] * codes[0]).sum(0))  # (extents, 7)
    sides = torch.cat([label[3:5].sort(descending=True).values, label[5:6]])
    front = label.new_zeros(2) if fronts is None else weights @ fronts[0]
    return ExampleFeatures(
        weights @ prediction.embeddings[0],
        smooth_iou(boxes, label.expand_as(boxes)),
        (sides / boxes[:, 3:6]).log(),
        in_box_frame(label[:3] + torch.nn.functional.pad(front, (0, 1)), label)[:2],
    )
