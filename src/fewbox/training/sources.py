"""Where a stage's batches come from. A batch depends on its number alone, so a run can resume anywhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from fewbox.geometry.scene import Scene
from fewbox.ops.threads import in_parallel
from fewbox.training.batches import Batch, Sample, collate
from fewbox.training.windows import window

View = Callable[[Scene, np.random.Generator], Sample]


@dataclass(frozen=True)
class EpochBatches:
    """Every scene once an epoch, in a new order each time."""

    scenes: Sequence[Scene]
    classes: Mapping[str, int]
    size: int
    seed: int
    view: View = window

    def __call__(self, number: int) -> Batch:
        def sample(slot: int) -> Sample:
            epoch, place = divmod(number * self.size + slot, len(self.scenes))
            scene = self.scenes[_epoch_order(len(self.scenes), self.seed, epoch)[place]]
            return self.view(scene, np.random.default_rng([self.seed, number, 2, slot]))

        return collate(in_parallel(sample, self.size), self.classes)


@lru_cache(maxsize=4)
def _epoch_order(count: int, seed: int, epoch: int) -> list[int]:
    return np.random.default_rng([seed, epoch, 1]).permutation(count).tolist()


@dataclass
class StreamBatches:
    """Endless new scenes. Making one costs more than a step on it, so each is shown `repeats` times.

    Batches `streams` apart share scenes. With as many loader workers as streams, those fall to one worker.
    """

    make_scene: Callable[[int], Scene]
    classes: Mapping[str, int]
    size: int
    seed: int
    repeats: int = 4
    streams: int = 1
    view: View = window
    _cache: dict[int, Scene] = field(default_factory=dict)

    def __call__(self, number: int) -> Batch:
        turn, stream = divmod(number, self.streams)
        first = turn * self.size // self.repeats
        seeds = [(self.seed + 1 << 32) + at * self.streams + stream for at in range(first, first + self.size)]
        self._cache = {seed: self._cache.get(seed) or self.make_scene(seed) for seed in seeds}
        rng = np.random.default_rng([self.seed, number])
        return collate([self.view(scene, rng) for scene in self._cache.values()], self.classes)
