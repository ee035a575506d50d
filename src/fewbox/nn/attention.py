"""Attention from features to prototypes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from fewbox.nn.layers import split_last


class CrossAttention(nn.Module):
    """features + multi-head attention(query: features, key and value: prototypes)."""

    def __init__(self, width: int, prototype_width: int, heads: int = 4) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(prototype_width, 2 * width)
        self.out = nn.Linear(width, width)
        self.heads = heads

    def forward(self, features: Tensor, prototypes: Tensor, present: Tensor | None = None) -> Tensor:
        """(B, N, width) features; (1 or B, K, prototype_width) prototypes, and (B, N or 1, K) `present`."""
        key, value = self.key_value(prototypes).expand(len(features), -1, -1).chunk(2, -1)
        query, key, value = (
            split_last(part, self.heads).transpose(1, 2) for part in (self.query(features), key, value)
        )
        mask = None if present is None else present[:, None]
        return features + self.out(attend(query, key, value, mask).transpose(1, 2).flatten(2))


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """PyTorch's fused attention, except where its parts are faster: in bfloat16 on a CPU, and on a GPU for
    one scene, whose gradient it shares out by keys, of which there are few."""
    if not (query.dtype == torch.bfloat16 and (query.is_cpu or len(query) == 1)):
        return scaled_dot_product_attention(query, key, value, mask)
    logits = query @ (key * query.shape[-1] ** -0.5).mT
    if mask is not None:
        logits += torch.where(mask, 0, -torch.inf).to(logits.dtype)
    return logits.softmax(-1) @ value
