"""How to teach. docs/model-card.md shows what each ingredient contributes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    # A kind of the base whose cosine with a new class reaches this may be the same thing by another name,
    # and is no rival. From the second cosine, the fine-tune shows it as the new class.
    twin: float = 0.9
    same: float = 0.94
    steps: int = 180  # of the fine-tune; none is instant teaching
    rate: float = 3e-4
    own_scenes: int = 1  # in a batch: windows of the user's scans,
    composed_scenes: int = 3  # and simulated scenes
    most_pasted: int = 5  # examples in one of those
    reshape: float = 1.25  # the largest factor on one side of a pasted example
    # A fine-tune on one example overfits. So it is averaged with the parent, which counts for this many.
    base_weight: float = 1.0
