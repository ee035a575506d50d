"""The losses of any network, with either head."""

import torch
from torch import Tensor

from fewbox.nn.network import Network, Prediction
from fewbox.research.networks.votenet import BinHead
from fewbox.research.networks.votenet_losses import published_losses
from fewbox.training.batches import Batch
from fewbox.training.losses import DetectionObjective, network_losses


class PaperObjective(DetectionObjective):
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return paper_losses(self.network, self.network(*batch.inputs), batch)


def paper_losses(network: Network, prediction: Prediction, batch: Batch) -> dict[str, Tensor]:
    if not isinstance(network.head, BinHead):
        return network_losses(network, prediction, batch)
    with torch.autocast(batch.points.device.type, enabled=False):
        priors, oriented = network.head.size_priors, network.settings.oriented
        return published_losses(prediction, batch.points, batch.targets, priors, oriented)
