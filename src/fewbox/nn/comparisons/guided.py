"""Meta-Det3D: a class's vector reweights the seeds before they vote, and the proposals after."""

import torch
from torch import Tensor, nn

from fewbox.nn.comparisons.one_class import as_class, join_predictions
from fewbox.nn.layers import Dense, mlp
from fewbox.nn.network import Network, Prediction
from fewbox.nn.predictions import Predictions
from fewbox.nn.refining import Seeds
from fewbox.nn.settings import NetworkSettings


class MetaDetector(nn.Module):
    """A PointNet from (C, K, n, 3) cut-out objects to the (C, width) vectors of their classes, 0 to 2."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.points = mlp(3, 32, 64, 128)
        self.out = Dense(128, width, relu=False)

    def forward(self, objects: Tensor) -> Tensor:
        return 2 * self.out(self.points(objects).max(2).values).float().sigmoid().mean(1)


class GuidedNetwork(Network):
    vectors: Tensor  # (C, seed width + proposal width), from the `MetaDetector`

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.register_buffer("vectors", torch.ones(class_count, self.backbone.width + self.voting.width))

    def search(self, seed_index: Tensor, seeds: Seeds, features: Tensor, vectors: Tensor) -> Prediction:
        """Seek in each scene the class of its row of the (B or 1, width) vectors."""
        of_seeds, of_proposals = vectors[:, None].split([self.backbone.width, self.voting.width], -1)
        proposals, losses = self.propose(seeds, features * of_seeds)
        proposals = proposals._replace(features=proposals.features * of_proposals)
        prediction = self.predict(seed_index, seeds, proposals)
        return prediction._replace(losses=losses | prediction.losses)

    @torch.inference_mode()
    def guess(self, points: Tensor, extent: str = "whole") -> list[Predictions]:
        described, searches = self.find_seeds(points), []
        for number, vector in enumerate(self.vectors):
            found = self.read(points, self.search(*described, vector[None]), extent)
            searches.append([as_class(predictions, number) for predictions in found])
        return join_predictions(searches)
