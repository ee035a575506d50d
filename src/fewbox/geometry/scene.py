"""A labelled scan in the frame that training uses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import as_floats, within

BACKGROUND = -1
UNKNOWN = -2  # neither object nor background: training learns nothing from such a point

# The longest sides, in metres, of objects that the network takes at their natural size, and the one
# that all others are brought to.
NATURAL_SIDES = (0.45, 2.6)
WORKING_SIDE = 1.35


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    points: np.ndarray  # (N, 3) float32 metres, z up, near the origin
    boxes: Boxes  # upright
    # (N,) the box that each point belongs to, or BACKGROUND or UNKNOWN. None: derive from the boxes.
    instance_ids: np.ndarray | None = None
    # What to multiply coordinates by so that the objects measure about as much as furniture does.
    scale: float = 1.0
    viewpoint: np.ndarray | None = None  # (3,) where the sensor stood, if known and in one place

    def around(self, center: np.ndarray, reach: np.ndarray) -> Self:
        """The part within (3,) `reach` of `center` along each axis. Objects that lose their centre go."""
        kept = within(as_floats(self.points), center - reach, center + reach)
        part = replace(
            self,
            points=self.points.take(kept, axis=0),
            instance_ids=None if self.instance_ids is None else self.instance_ids[kept],
        )
        return part.with_boxes((np.abs(self.boxes.center - center) <= reach).all(1))

    def with_boxes(self, kept: np.ndarray, rest: int = UNKNOWN) -> Self:
        """Only the boxes of the mask. The points of the others become `rest`."""
        # The last two entries keep UNKNOWN and BACKGROUND, which index from the end.
        numbers = np.append(np.where(kept, kept.cumsum() - 1, rest), (UNKNOWN, BACKGROUND)).astype(np.int16)
        return replace(
            self,
            boxes=self.boxes[kept],
            instance_ids=None if self.instance_ids is None else numbers[self.instance_ids],
        )


def working_scale(sizes: np.ndarray) -> float:
    """The `Scene.scale` for objects of these (n, 3) sizes in metres."""
    side = float(np.median(sizes.max(1))) if len(sizes) else WORKING_SIDE
    return 1.0 if NATURAL_SIDES[0] <= side <= NATURAL_SIDES[1] else WORKING_SIDE / side
