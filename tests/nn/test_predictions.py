import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewbox import ops
from fewbox.nn.box_coding import encode_boxes
from fewbox.research.networks.scored_boxes import pool_proposals
from fewbox.training.losses import smooth_iou


def test_proposals_on_one_object_become_one_box():
    boxes = torch.tensor([[0.0, 0, 0, 2, 1, 1, 0], [0.2, 0, 0, 1, 2, 1, np.pi / 2], [5, 0, 0, 1, 1, 1, 0]])
    logits = torch.tensor([[9.0, -9, -9], [-9, 9, -9], [-9, -9, 9]])
    predictions = pool_proposals(encode_boxes(boxes), torch.tensor([2.0, 2, 0]), logits)
    assert np.allclose(predictions.boxes[0], [0.1, 0, 0, 2, 1, 1, 0], atol=1e-5)
    assert np.allclose(predictions.objectness, [0.881, 0.5], atol=1e-3)
    assert np.allclose(predictions.scores, [[0.44, 0.44], [0, 0]], atol=1e-3)


def test_hopeless_proposals_give_nothing():
    predictions = pool_proposals(torch.zeros(4, 9), torch.full((4,), -20.0), torch.zeros(4, 3))
    assert (predictions.boxes.shape, predictions.scores.shape) == ((0, 7), (0, 2))


@given(st.integers(0, 10**6), st.integers(-2, 2))
def test_smooth_iou_is_exact_for_parallel_boxes(seed, quarter_turns):
    rng = np.random.default_rng(seed)
    boxes = np.column_stack(
        [rng.normal(0, 0.3, (2, 3)), rng.uniform(0.3, 2, (2, 3)), [0, quarter_turns * np.pi / 2]]
    )
    boxes[:, 6] += rng.uniform(-3, 3)
    assert np.isclose(
        smooth_iou(*torch.from_numpy(boxes)), ops.box_iou(boxes[:1], boxes[1:])[0, 0], atol=1e-5
    )
