"""The state in which the product's modules can be traced: reference operations, with no all-pairs search."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import torch
from torch import Tensor

from fewbox import ops
from fewbox.workflows.exporting.neighbours import ball_query, three_nearest
from fewbox.workflows.exporting.operators import OPSET, SYMBOLICS, rows


def _gather(values: Tensor, indices: Tensor) -> Tensor:
    return rows(values[0], indices)


def _gather_max(values: Tensor, neighbours: Tensor) -> Tensor:
    """A neighbour at a time, so that nothing larger than the result is ever made."""
    first, *others = (rows(values[0], column) for column in neighbours.unbind(2))
    for other in others:
        first = torch.maximum(first, other)
    return first


_SUBSTITUTES = {
    "fewbox.ops.ball_query": ball_query,
    "fewbox.ops.three_nearest": three_nearest,
    "fewbox.ops.gather_max": _gather_max,
    "fewbox.ops.gather": _gather,
    "fewbox.ops.shape.gather": _gather,
    "fewbox.ops.interpolation.gather": _gather,
    # The exporter loses track of sizes in its own form of this, and then takes the example's for constants.
    "torch.Tensor.unflatten": lambda tensor, last, sizes: tensor.reshape(*tensor.shape[:-1], *sizes),
    # A trace would fix the number of pieces, and would miss the work of other threads.
    "fewbox.ops.shape.pieces": lambda tensor, cost: (tensor,),
    "fewbox.nn.neighbourhoods.in_parallel": lambda job, count: [*map(job, range(count))],
}


@contextmanager
def traceable() -> Iterator[None]:
    """For one scene at a time, and for the whole process."""
    with ExitStack() as stack, ops.plain_twins(), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the operations' checks on their arguments, which a trace drops
        for name, substitute in _SUBSTITUTES.items():
            stack.enter_context(patch(name, substitute))
        for name, symbolic in SYMBOLICS.items():
            torch.onnx.register_custom_op_symbolic(name, symbolic, OPSET)
            stack.callback(torch.onnx.unregister_custom_op_symbolic, name, OPSET)
        yield
