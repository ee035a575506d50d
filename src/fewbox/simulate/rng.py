"""The simulator's random generator. For single numbers the standard library is ten times as fast as numpy."""

import math
import random
from collections.abc import Mapping

import numpy as np


class Rng(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def either(self, limit: float) -> float:
        """Uniform between -limit and limit."""
        return (2 * self.random() - 1) * limit

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random()

    def heading(self) -> float:
        return self.either(math.pi)

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def sizes(self, *ranges: tuple[float, float]) -> list[float]:
        """One uniform number from each range."""
        return [self.uniform(*limits) for limits in ranges]

    def weighted(self, weights: Mapping[str, float]) -> str:
        return self.choices(list(weights), list(weights.values()))[0]

    def arrays(self) -> np.random.Generator:
        """A generator for whole arrays, seeded from this one."""
        return np.random.default_rng(self.getrandbits(64))
