"""ONNX operators that PyTorch's exporter lacks, or exports in a slow form."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

OPSET = 18  # the first with bitwise operators, and with scatters that keep the least or the greatest


def take(values: Tensor, indices: Tensor) -> Tensor:
    """`values[indices]` for one axis of each. onnxruntime's Gather would copy a number at a time."""
    return values.gather(0, indices)


def rows(values: Tensor, indices: Tensor) -> Tensor:
    """`values[indices]`."""
    return _Gather.apply(values, indices)


def where_true(mask: Tensor) -> Tensor:
    return mask.nonzero().flatten()


def scatter(into: Tensor, indices: Tensor, values: Tensor, reduction: str = "none") -> Tensor:
    """Along the first axis. `reduction` is none, add, min or max."""
    return _Scatter.apply(into, indices, values, reduction)


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, indices: Tensor) -> Tensor:
        return values[indices]

    @staticmethod
    def symbolic(graph: Any, values: Any, indices: Any) -> Any:
        return graph.op("Gather", values, indices)


class _Scatter(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, into: Tensor, indices: Tensor, values: Tensor, reduction: str) -> Tensor:
        if reduction == "none":
            return into.scatter(0, indices, values)
        return into.scatter_reduce(0, indices, values, {"add": "sum"}.get(reduction, f"a{reduction}"))

    @staticmethod
    def symbolic(graph: Any, into: Any, indices: Any, values: Any, reduction: str) -> Any:
        return graph.op("ScatterElements", into, indices, values, reduction_s=reduction)


def _constant(graph: Any, value: int) -> Any:
    return graph.op("Constant", value_t=torch.tensor(value))


def _shift_right(graph: Any, whole: Any, bits: Any) -> Any:
    """BitShift takes no signed numbers, and Div rounds toward zero."""
    power = 1 << int(bits.node().t("value"))
    return graph.op("Div", graph.op("BitwiseAnd", whole, _constant(graph, -power)), _constant(graph, power))


def _stable_sort(graph: Any, values: Any, *_: Any) -> Any:
    """Ascending, along the only axis. TopK breaks ties by index."""
    return graph.op("TopK", values, graph.op("Shape", values), largest_i=0, outputs=2)


# By the names of PyTorch's operators. They are right for the arguments that this package gives them.
SYMBOLICS: dict[str, Callable[..., Any]] = {
    "aten::__rshift_": _shift_right,
    "aten::__xor_": lambda graph, first, second: graph.op("BitwiseXor", first, second),
    "aten::mT": lambda graph, values: graph.op("Transpose", values, perm_i=[0, 2, 1]),
    "aten::sort": _stable_sort,
    "aten::argsort": lambda graph, values, *_: _stable_sort(graph, values)[1],
}
