"""The short fine-tune that follows the prototypes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from fewbox.geometry.scene import Scene
from fewbox.lesson import Lesson
from fewbox.ops.threads import in_parallel
from fewbox.teaching.backdrops import Backdrop, backdrop
from fewbox.teaching.compose import compose
from fewbox.teaching.course import Example
from fewbox.teaching.numbering import class_numbering
from fewbox.teaching.own_scenes import LazyScene
from fewbox.teaching.plan import Topic
from fewbox.teaching.prototypes import can_take_prototypes
from fewbox.teaching.recipe import Recipe
from fewbox.training.augment import Augmentation, augment
from fewbox.training.batches import Batch, Sample, collate
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import adamw
from fewbox.training.windows import window

BACKDROPS, OUTDOOR_BACKDROPS = 160, 40  # an outdoor one takes longer to make, and holds many windows
OUTDOOR_REACH = 7.0
SEEDS = 1100  # of a window
NEW_HEAD_RATE = 3e-3
VIEW = Augmentation(zoom=1.12, scaled_zoom=1.2, lost_floor=0.1)


def fine_tune(
    lesson: Lesson, parent: Lesson, topic: Topic, own: Sequence[LazyScene], recipe: Recipe, run: Run
) -> None:
    """Train the new lesson's network in place. Unless its head is new, prototypes and norms stay fixed."""
    anew = not can_take_prototypes(parent)
    numbering = class_numbering(lesson, parent, topic, recipe)
    if lesson.network.masks is not None:  # boxes do not say which points are their objects'
        lesson.network.masks.requires_grad_(anew)
    stage = Stage(
        f"Teaching {', '.join(topic.classes)}",
        DetectionObjective(lesson.network),
        _Batches(topic, own, numbering, recipe, run.seed, lesson.network.settings.by_voxels, {}),
        recipe.steps,
        partial(adamw, rate=NEW_HEAD_RATE if anew else recipe.rate, decay=0.0),
        frozen=() if anew else (lesson.network,),
    )
    train(stage, run)
    if not anew:
        evidence = max(1, max(len(topic.examples), len(own)) / len(topic.classes))
        _move_back(lesson, parent, recipe.caution / (recipe.caution + evidence))


@torch.no_grad()
def _move_back(lesson: Lesson, parent: Lesson, share: float) -> None:
    for tuned, old in zip(lesson.network.parameters(), parent.network.parameters(), strict=True):
        tuned.lerp_(old, share)


@dataclass(frozen=True)
class _Batches:
    topic: Topic
    own: Sequence[LazyScene]
    numbering: dict[str, int]
    recipe: Recipe
    seed: int
    by_voxels: bool
    backdrops: dict[int, Backdrop]

    def __call__(self, number: int) -> Batch:
        def sample(slot: int) -> Sample:
            rng = np.random.default_rng([self.seed, number, slot + 1])
            is_own = self.own and slot < self.recipe.own_scenes
            scene, centre = self._own(rng) if is_own else self._composed(rng)
            if not self.by_voxels:
                return augment(scene, rng, VIEW)
            return window(scene, rng, VIEW, self.topic.band, centre, SEEDS)

        samples = in_parallel(sample, self.recipe.own_scenes + self.recipe.composed_scenes)
        return collate(samples, self.numbering)

    def _own(self, rng: np.random.Generator) -> tuple[Scene, np.ndarray | None]:
        return self.own[int(rng.integers(len(self.own)))](), None

    def _composed(self, rng: np.random.Generator) -> tuple[Scene, np.ndarray | None]:
        """Also gives the middle of the examples, where the scene is too wide for one window."""
        most = BACKDROPS if self.topic.lidar is None else OUTDOOR_BACKDROPS
        number = self.seed * most + int(rng.integers(most))
        if number not in self.backdrops:
            self.backdrops[number] = backdrop(number, self.topic)
        where, centre = self.backdrops[number], None
        if self.topic.lidar is not None and len(where.ground):
            objects = where.scene.boxes.center
            centre = rng.choice(objects if len(objects) and rng.random() < 0.5 else where.ground)
            where = where.around(centre, OUTDOOR_REACH)
        count = int(np.ceil(rng.random() * self.recipe.most_pasted)) if self.topic.examples else 0
        examples = [self._draw(rng) for _ in range(count)]
        return compose(where, examples, self.topic.scale, self.recipe.reshape, rng), centre

    def _draw(self, rng: np.random.Generator) -> Example:
        """Each class as often as the others, however many examples it has."""
        label = rng.choice(sorted({example.label for example in self.topic.examples}))
        examples = [example for example in self.topic.examples if example.label == label]
        return examples[rng.integers(len(examples))]
