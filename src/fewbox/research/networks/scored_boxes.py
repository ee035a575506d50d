"""What a paper's network finds in a scene: boxes with a score for each class."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from fewbox.nn.box_coding import decode_boxes
from fewbox.nn.predictions import Objects, merge_proposals


class ScoredBoxes(NamedTuple):
    boxes: np.ndarray  # (n, 7)
    objectness: np.ndarray  # (n,) 0 to 1, whatever the class
    scores: np.ndarray  # (n, C) 0 to 1

    def as_objects(self, origin: np.ndarray) -> Objects:
        """Moved by the (3,) origin. The scores take the embeddings' place, where `decode` expects them."""
        boxes, zeros = self.boxes + np.pad(origin, (0, 4)), np.zeros((len(self.boxes), 3))
        return Objects(boxes, self.objectness, boxes[:, :3], zeros[:, :2], zeros, self.scores)


def pool_proposals(codes: Tensor, quality: Tensor, class_logits: Tensor) -> ScoredBoxes:
    """From (P, 9) box codes, (P,) quality logits and (P, C + 1) class logits, on the CPU."""
    objectness, mean = merge_proposals(codes, quality)
    classes = mean(class_logits.softmax(-1))[:, :-1].numpy()
    return ScoredBoxes(decode_boxes(mean(codes)).numpy(), objectness, objectness[:, None] * classes)
