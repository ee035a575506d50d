"""Generalized FS3D: a base detector that never changes, and a branch beside it for each novel class."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from fewbox.nn.comparisons.one_class import as_class, join_predictions
from fewbox.nn.network import Network, Prediction
from fewbox.nn.predictions import Predictions
from fewbox.nn.refining import Seeds
from fewbox.nn.settings import NetworkSettings


class Branch(Network):
    """All of a detector that comes after the backbone."""

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(replace(settings, adaptation="none"), class_count)
        del self.backbone

    def search(self, seed_index: Tensor, seeds: Seeds, features: Tensor) -> Prediction:
        return self.predict(seed_index, seeds, self.propose(seeds, features)[0])


class BranchedNetwork(Network):
    novel: Tensor  # (ways,) the class of each branch

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.branches: Any = nn.ModuleList(Branch(settings, class_count) for _ in range(settings.ways))
        self.register_buffer("novel", torch.arange(settings.ways))

    @torch.inference_mode()
    def guess(self, points: Tensor, extent: str = "whole") -> list[Predictions]:
        index, seeds, features = self.find_seeds(points)
        novel = self.novel.tolist()
        searches = [self.read(points, self.predict(index, seeds, self.propose(seeds, features)[0]), extent)]
        for predictions in searches[0]:
            predictions.scores[:, novel] = 0
        for branch, number in zip(self.branches, novel, strict=True):
            found = branch.read(points, branch.search(index, seeds, features), extent)
            searches.append([as_class(predictions, number) for predictions in found])
        return join_predictions(searches)
