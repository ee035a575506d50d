"""Scenes to the tensors that a training step takes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fewbox.geometry.scene import BACKGROUND
from fewbox.nn.neighbourhoods import Neighbourhoods, end_to_end
from fewbox.nn.targets import OTHER_CLASS, Targets

_PADDING_BOX = (0, 0, 0, 1, 1, 1, 0)
REACH = 14.0  # the points of a sample with neighbourhoods lie this near to the origin along x and y


class Sample(NamedTuple):
    """One scene as the network sees it."""

    name: str
    points: np.ndarray  # (n, 3) float32, n >= 1
    instance_ids: np.ndarray  # (n,)
    boxes: np.ndarray  # (g, 7)
    visible_boxes: np.ndarray  # (g, 7)
    labels: np.ndarray  # (g,) of str
    near: Neighbourhoods | None = None  # a paper's network finds its own


class Batch(NamedTuple):
    names: tuple[str, ...]
    points: Tensor  # (B, N, 3)
    targets: Targets
    near: Neighbourhoods | None = None

    @property
    def inputs(self) -> tuple[Tensor, Targets, Neighbourhoods | None]:
        """The network's arguments."""
        return self.points, self.targets, self.near

    def to(self, device: torch.device) -> Self:
        targets = Targets(*(part.to(device, non_blocking=True) for part in self.targets))
        near = self.near and self.near.to(device)
        return self._replace(points=self.points.to(device, non_blocking=True), targets=targets, near=near)


def collate(samples: Sequence[Sample], classes: Mapping[str, int]) -> Batch:
    """Labels that `classes` lacks become OTHER_CLASS.

    Samples with neighbourhoods are laid side by side as one scene. Others are padded to one length with
    their first point, which sampling passes over.
    """
    names = tuple(sample.name for sample in samples)
    if samples[0].near is not None:
        samples = [_side_by_side(samples)]
    shape = len(samples), max(len(sample.points) for sample in samples)
    box_shape = len(samples), max(1, *(len(sample.boxes) for sample in samples))
    points, instance_ids = np.empty((*shape, 3), np.float32), np.full(shape, BACKGROUND, np.int16)
    boxes, visible = np.tile(np.float32(_PADDING_BOX), (2, *box_shape, 1))  # type: ignore[arg-type]
    numbers, valid = np.full(box_shape, OTHER_CLASS), np.zeros(box_shape, bool)
    for row, sample in enumerate(samples):
        n, g = len(sample.points), len(sample.boxes)
        points[row, :n], points[row, n:] = sample.points, sample.points[0]
        instance_ids[row, :n], instance_ids[row, n:] = sample.instance_ids, sample.instance_ids[0]
        boxes[row, :g], visible[row, :g], valid[row, :g] = sample.boxes, sample.visible_boxes, True
        numbers[row, :g] = [classes.get(label, OTHER_CLASS) for label in sample.labels]
    targets = Targets(*map(torch.from_numpy, (boxes, visible, numbers, valid, instance_ids)))
    return Batch(names, torch.from_numpy(points), targets, samples[0].near)


def _side_by_side(samples: Sequence[Sample]) -> Sample:
    """On a square grid, so far apart that no vote reaches from one to another."""
    side = math.isqrt(len(samples) - 1) + 1
    shifts = np.zeros((len(samples), 7), np.float32)  # as rows of boxes
    shifts[:, :2] = (np.column_stack(np.divmod(np.arange(len(samples)), side)) - side // 2) * (2 * REACH + 4)
    firsts = np.cumsum([0, *(len(sample.boxes) for sample in samples)])
    parts = [
        (
            one.points + shift[:3],
            np.where(one.instance_ids < 0, one.instance_ids, one.instance_ids + first),
            one.boxes + shift,
            one.visible_boxes + shift,
            one.labels,
        )
        for one, shift, first in zip(samples, shifts, firsts, strict=False)
    ]
    scenes, sizes = [one.near for one in samples if one.near], [len(one.points) for one in samples]
    points, instance_ids, boxes, visible, labels = map(np.concatenate, zip(*parts, strict=True))
    near = end_to_end(scenes, sizes, torch.from_numpy(shifts[:, :3]))
    return Sample("", points, instance_ids, boxes, visible, labels, near)
