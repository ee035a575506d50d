"""The settings of teaching."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    # A simulated kind whose prototype has this cosine with a new class's may be the same thing by another
    # name, so it is no competitor. From the second cosine on, the fine-tune labels it as the new class.
    synonym_cosine: float = 0.9
    relabel_cosine: float = 0.94
    steps: int = 180  # of the fine-tune; 0 is instant teaching
    rate: float = 3e-4
    own_scenes: int = 1  # in a batch: windows of the user's scans,
    composed_scenes: int = 3  # and simulated scenes with examples pasted in
    most_pasted: int = 5  # examples in one of those
    reshape: float = 1.25  # the largest factor on one side of a pasted example
    # A fine-tune on one example overfits, so it is averaged with the parent, which counts for this many.
    base_weight: float = 1.0
