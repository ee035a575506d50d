"""The head that needs no size prior, and so serves classes that it never saw."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox.nn.box_coding import CODE_WIDTH
from fewbox.nn.layers import mlp, split_last

# People box either the whole object, hidden parts included, or just the points they see.
EXTENTS = ("whole", "visible")
USUAL_LOG_ERROR = -2.0


class BoxPredictions(NamedTuple):
    codes: Tensor  # (B, P, extents, 9), see box_coding
    quality: Tensor  # (B, P, extents) logits that the box fits an object
    log_errors: Tensor | None = None  # (B, P, extents, 3) logs of the expected errors of the log sides


class BoxHead(nn.Module):
    def __init__(self, width: int, with_errors: bool = True) -> None:
        super().__init__()
        self.hidden = mlp(width, width, width)
        self.out = nn.Linear(width, len(EXTENTS) * (CODE_WIDTH + 1))
        nn.init.normal_(self.out.weight, std=0.01)
        self.error = nn.Linear(width, len(EXTENTS) * 3) if with_errors else None

    def predict(self, hidden: Tensor, centers: Tensor) -> BoxPredictions:
        """From the output of `self.hidden`, and the (B, P, 3) centres of the proposals."""
        raw = split_last(self.out(hidden).float(), len(EXTENTS))
        codes = torch.cat([centers[:, :, None] + raw[..., :3], raw[..., 3:CODE_WIDTH]], -1)
        if self.error is None:
            return BoxPredictions(codes, raw[..., CODE_WIDTH])
        log_errors = split_last(self.error(hidden).float(), len(EXTENTS)) + USUAL_LOG_ERROR
        return BoxPredictions(codes, raw[..., CODE_WIDTH], log_errors)
