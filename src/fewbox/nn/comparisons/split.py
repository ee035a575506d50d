"""FADI: the head's last hidden layer comes twice, once for base classes and once for novel ones."""

import torch
from torch import Tensor, nn

from fewbox.nn.box_head import BoxHead, BoxPredictions
from fewbox.nn.comparisons.cosine import CosineClassifier
from fewbox.nn.comparisons.queries import QueryNetwork
from fewbox.nn.layers import Dense
from fewbox.nn.settings import NetworkSettings


class Pair(nn.Module):
    """(..., width) to (..., 2 width): the base branch's features, then the novel one's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.base, self.novel = Dense(width, width), Dense(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.base(features), self.novel(features)], -1)


class SplitHead(BoxHead):
    """Boxes come from the base branch. The novel one, which has seen every class, says what is background."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.hidden[-1] = Pair(width)

    def guess(self, hidden: Tensor, centers: Tensor) -> BoxPredictions:
        base, novel = hidden.chunk(2, -1)
        return super().guess(base, centers)._replace(quality=super().guess(novel, centers).quality)


class SplitClassifier(CosineClassifier):
    novel: Tensor  # (C,) bool

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__(width, class_count)
        self.register_buffer("novel", torch.zeros(class_count, dtype=torch.bool))

    def forward(self, features: Tensor) -> Tensor:
        base, novel = super().forward(features.unflatten(-1, (2, -1))).unbind(-2)
        return torch.where(self.novel, novel, base)


class SplitNetwork(QueryNetwork):
    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.head = SplitHead(self.voting.width)
        self.classifier = SplitClassifier(self.voting.width, class_count)
