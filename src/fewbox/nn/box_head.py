"""The head that needs no size prior, and so serves classes that it never saw."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox.nn.box_coding import CODE_WIDTH
from fewbox.nn.layers import mlp

# People box either the whole object, hidden parts included, or just the points they see.
EXTENTS = ("whole", "visible")
USUAL_LOG_ERROR = -2.0


class BoxGuesses(NamedTuple):
    codes: Tensor  # (B, P, extents, 9), see box_coding
    quality: Tensor  # (B, P, extents) logits that the box fits an object
    # Only a network that takes any number of points has these.
    fronts: Tensor | None = None  # (B, P, 2): the way that an object faces; the longer, the surer
    log_errors: Tensor | None = None  # (B, P, extents, 3) the expected errors of the logs of the sides


class BoxHead(nn.Module):
    def __init__(self, width: int, with_fronts: bool = False) -> None:
        super().__init__()
        self.hidden = mlp(width, width, width)
        self.out = nn.Linear(width, len(EXTENTS) * (CODE_WIDTH + 1))
        nn.init.normal_(self.out.weight, std=0.01)
        self.front = nn.Linear(width, 2) if with_fronts else None
        self.error = nn.Linear(width, len(EXTENTS) * 3) if with_fronts else None

    def guess(self, hidden: Tensor, centres: Tensor) -> BoxGuesses:
        """From the output of `self.hidden`, which a linear classifier shares."""
        raw = self.out(hidden).float().unflatten(-1, (len(EXTENTS), -1))
        codes = torch.cat([centres[:, :, None] + raw[..., :3], raw[..., 3:CODE_WIDTH]], -1)
        if self.front is None or self.error is None:
            return BoxGuesses(codes, raw[..., CODE_WIDTH])
        log_errors = self.error(hidden).float().unflatten(-1, (len(EXTENTS), -1)) + USUAL_LOG_ERROR
        return BoxGuesses(codes, raw[..., CODE_WIDTH], self.front(hidden).float(), log_errors)
