"""The short fine-tune that follows the prototypes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from fewbox.geometry.scene import Scene
from fewbox.model.submodel import Submodel
from fewbox.ops.threads import in_parallel
from fewbox.teaching.backdrops import Backdrop, backdrop
from fewbox.teaching.compose import compose
from fewbox.teaching.numbering import class_numbering
from fewbox.teaching.own_scenes import LazyScene
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.prototypes import can_take_prototypes
from fewbox.teaching.recipe import Recipe
from fewbox.teaching.support import Example
from fewbox.training.augment import Augmentation
from fewbox.training.batches import Batch, Sample, collate
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import adamw
from fewbox.training.windows import window_for

BACKDROPS, OUTDOOR_BACKDROPS = 160, 40  # an outdoor one takes longer to make, and holds many windows
OUTDOOR_REACH = 7.0
SEEDS = 1100  # of a window
NEW_HEAD_RATE = 3e-3
VIEW = Augmentation(zoom=1.12, scaled_zoom=1.2, lost_floor=0.1)


def fine_tune(
    submodel: Submodel,
    parent: Submodel,
    group: ClassGroup,
    own: Sequence[LazyScene],
    recipe: Recipe,
    run: Run,
) -> None:
    """Train the new submodel's network in place. Unless its head is new, prototypes and norms stay fixed."""
    new_head = not can_take_prototypes(parent)
    numbering = class_numbering(submodel, parent, group, recipe)
    if submodel.network.masks is not None:  # boxes do not say which points are their objects'
        submodel.network.masks.requires_grad_(new_head)
    stage = Stage(
        f"Teaching {', '.join(group.classes)}",
        DetectionObjective(submodel.network),
        _Batches(group, own, numbering, recipe, run.seed, window_for(submodel.network.settings), {}),
        recipe.steps,
        partial(adamw, rate=NEW_HEAD_RATE if new_head else recipe.rate, decay=0.0),
        frozen=() if new_head else (submodel.network,),
    )
    train(stage, run)
    if not new_head:
        evidence = max(1, max(len(group.examples), len(own)) / len(group.classes))
        _average_with_parent(submodel, parent, recipe.base_weight / (recipe.base_weight + evidence))


@torch.no_grad()
def _average_with_parent(submodel: Submodel, parent: Submodel, share: float) -> None:
    for tuned, old in zip(submodel.network.parameters(), parent.network.parameters(), strict=True):
        tuned.lerp_(old, share)


@dataclass(frozen=True)
class _Batches:
    group: ClassGroup
    own: Sequence[LazyScene]
    numbering: dict[str, int]
    recipe: Recipe
    seed: int
    window: Callable[..., Sample]
    backdrops: dict[int, Backdrop]

    def __call__(self, number: int) -> Batch:
        def sample(slot: int) -> Sample:
            rng = np.random.default_rng([self.seed, number, slot + 1])
            is_own = self.own and slot < self.recipe.own_scenes
            scene, center = self._own(rng) if is_own else self._composed(rng)
            return self.window(scene, rng, VIEW, self.group.band, center, SEEDS)

        samples = in_parallel(sample, self.recipe.own_scenes + self.recipe.composed_scenes)
        return collate(samples, self.numbering)

    def _own(self, rng: np.random.Generator) -> tuple[Scene, np.ndarray | None]:
        return self.own[int(rng.integers(len(self.own)))](), None

    def _composed(self, rng: np.random.Generator) -> tuple[Scene, np.ndarray | None]:
        """Also gives the middle of the examples, where the scene is too wide for one window."""
        most = BACKDROPS if self.group.lidar is None else OUTDOOR_BACKDROPS
        number = self.seed * most + int(rng.integers(most))
        if number not in self.backdrops:
            self.backdrops[number] = backdrop(number, self.group)
        where, center = self.backdrops[number], None
        if self.group.lidar is not None and len(where.ground):
            objects = where.scene.boxes.center
            center = rng.choice(objects if len(objects) and rng.random() < 0.5 else where.ground)
            where = where.around(center, OUTDOOR_REACH)
        count = int(np.ceil(rng.random() * self.recipe.most_pasted)) if self.group.examples else 0
        examples = [self._draw(rng) for _ in range(count)]
        return compose(where, examples, self.group.scale, self.recipe.reshape, rng), center

    def _draw(self, rng: np.random.Generator) -> Example:
        """Each class as often as the others, however many examples it has."""
        label = rng.choice(sorted({example.label for example in self.group.examples}))
        examples = [example for example in self.group.examples if example.label == label]
        return examples[rng.integers(len(examples))]
