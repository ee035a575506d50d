"""Optimisers and learning-rate schedules."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from fewbox.common.devices import multiplies_bfloat16

WARM_SHARE = 0.04
NARROWEST_MATRIX = 24  # narrower ones are inputs and outputs, whose rows should not be evened out


def adamw(parameters: Iterable[nn.Parameter], rate: float = 3e-3, decay: float = 0.02) -> list[Optimizer]:
    """Only matrices decay."""
    parameters = list(parameters)
    groups = [
        {"params": [one for one in parameters if one.ndim == 2], "weight_decay": decay},
        {"params": [one for one in parameters if one.ndim != 2], "weight_decay": 0.0},
    ]
    return [AdamW([group for group in groups if group["params"]], rate, (0.9, 0.98), fused=True)]


def muon(parameters: Iterable[nn.Parameter], rate: float = 3e-3, decay: float = 0.02) -> list[Optimizer]:
    """`Muon` for the hidden matrices and AdamW for the rest."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for one in parameters:
        (hidden if one.ndim == 2 and min(one.shape) >= NARROWEST_MATRIX else rest).append(one)
    return [Muon(hidden, {"lr": rate, "weight_decay": decay}), *adamw(rest, rate, decay)]


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised (Jordan et al., 2024) and scaled to the size of AdamW's steps.

    `torch.optim.Muon` takes the matrices one by one, which on a GPU would last longer than the rest of
    a step. Here those of one width go as a batch: rows of zeros leave their singular vectors as they are.
    """

    MOMENTUM = 0.95

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        rate, decay = group["lr"], 1 - group["lr"] * group["weight_decay"]
        batches: dict[int, list[Tensor]] = {}
        for matrix in group["params"]:
            batches.setdefault(max(matrix.shape), []).append(matrix)
        for columns, matrices in batches.items():
            rows = max(min(matrix.shape) for matrix in matrices)
            gradients = matrices[0].new_zeros(len(matrices), rows, columns)
            for slot, matrix in zip(gradients, matrices, strict=True):
                if matrix.grad is not None:
                    slot[: min(matrix.shape)] = _wide(matrix.grad)
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - self.MOMENTUM)
            updates = orthogonalise(gradients.lerp_(momentum, self.MOMENTUM))
            for update, matrix in zip(updates, matrices, strict=True):
                _wide(matrix).mul_(decay).sub_(update[: min(matrix.shape)], alpha=0.2 * columns**0.5 * rate)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if len(matrix) > matrix.shape[1] else matrix


def orthogonalise(matrices: Tensor) -> Tensor:
    """(n, rows, columns) with all but tiny singular values brought near 1, by Newton-Schulz steps."""
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    x = x.bfloat16() if multiplies_bfloat16(x.device) else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.to(matrices.dtype)


def warm_then_fall(done: float) -> float:
    """The share of the full rate when `done` of the stage is over: up quickly, then straight down to 0."""
    return min(done / WARM_SHARE, (1 - done) / (1 - WARM_SHARE))
