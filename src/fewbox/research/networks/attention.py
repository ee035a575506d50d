"""The attention block of the released Prototypical VoteNet."""

from torch import Tensor, nn

from fewbox.nn.attention import CrossAttention

DROPOUT = 0.1


class ReleasedAttention(CrossAttention):
    """norm(features + dropout(attention))."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width)
        self.dropout = nn.Dropout(DROPOUT)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, features: Tensor, prototypes: Tensor, present: Tensor | None = None) -> Tensor:
        mixed = features + self.dropout(super().forward(features, prototypes, present) - features)
        return self.norm(mixed.flatten(0, 1)).view_as(mixed)
