"""The state in which the product's modules can be traced: reference operations, with no all-pairs search."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

from fewbox import ops
from fewbox.ops import interpolation, shape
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


# fewbox's own operations, by the module that they are called through, and their traceable forms.
_SUBSTITUTES = (
    (ops, "ball_query", ball_query),
    (ops, "three_nearest", three_nearest),
    (ops, "gather_max", _gather_max),
    (ops, "gather", _gather),
    (shape, "gather", _gather),
    (interpolation, "gather", _gather),
    (shape, "pieces", lambda tensor, cost: (tensor,)),  # a trace would fix their number
)


@contextmanager
def traceable() -> Iterator[None]:
    """For one scene at a time, and for the whole process."""
    with ExitStack() as stack, ops.plain_twins(), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the operations' checks on their arguments, which a trace drops
        for module, name, substitute in _SUBSTITUTES:
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, substitute)
        for name, symbolic in SYMBOLICS.items():
            torch.onnx.register_custom_op_symbolic(name, symbolic, OPSET)
            stack.callback(torch.onnx.unregister_custom_op_symbolic, name, OPSET)
        yield
