"""The labels of the boxes in a fine-tune's scenes that are not the user's examples."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fewbox.geometry.boxes import Boxes

Role = Literal["simulated", "rejected"]


@dataclass(frozen=True)
class RoleLabel:
    """It differs from the plain name, since a user's "drum" need not be the simulator's."""

    name: str
    role: Role


def with_role(boxes: Boxes, role: Role) -> Boxes:
    return replace(boxes, labels=np.array([RoleLabel(name, role) for name in boxes.labels], object))
