"""Meta VoteNet: a proposal is multiplied by a class's prototype, and one MLP scores the product."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from fewbox.nn.bank import PrototypeBank
from fewbox.nn.layers import Dense
from fewbox.nn.network import Prediction
from fewbox.nn.refining import Seeds, weighted_mean
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match
from fewbox.nn.voting import Proposals
from fewbox.research.comparisons.parts import FINE_TUNING, WHOLE_NETWORK_RATE, fine_tuning
from fewbox.research.networks.paper import NEVER, PaperNetwork
from fewbox.research.objective import PaperObjective
from fewbox.research.recipe import Job, Stages

SCORER_WIDTH = 64
MOMENTUM = 0.9  # low, so that the last stage leaves the mean of the shots


class ReweightedNetwork(PaperNetwork):
    """Its linear classifier sees prototypes, not proposals: that is Meta R-CNN's meta loss."""

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        self.bank = PrototypeBank(class_count, self.voting.width, MOMENTUM)
        self.bank.prototypes.zero_()  # noise would sway the scorer's norm until every class had been seen
        # The scorer. Model files store it under this name.
        self.judge = nn.Sequential(Dense(self.voting.width, SCORER_WIDTH), nn.Linear(SCORER_WIDTH, 1))

    def predict(self, seed_index: Tensor, seeds: Seeds, proposals: Proposals) -> Prediction:
        prediction = super().predict(seed_index, seeds, proposals)
        prototypes, losses = self.bank.prototypes[None], prediction.losses
        if self.training and prediction.match is not None:
            prototypes, meta = self.episode(proposals.features, prediction.match)
            losses = losses | {"meta": meta}
        logits = self.judge(proposals.features[:, :, None] * prototypes[:, None])[..., 0].float()
        return prediction._replace(class_logits=pad(logits, (0, 1), value=NEVER), losses=losses)

    def episode(self, features: Tensor, match: Match) -> tuple[Tensor, Tensor]:
        """Each scene's (B, C, width) prototypes, and the loss on telling their classes.

        They are means over the batch's other scenes. The bank stands in for a class that those lack.
        """
        classes = torch.arange(len(self.bank.prototypes), device=features.device)
        with torch.autocast(features.device.type, enabled=False):
            members = ((match.classes[..., None] == classes) & match.positive[..., None]).float()
            counts = members.sum(1)[..., None]
            means, present = members.mT @ features.float() / counts.clamp(min=1), (counts > 0).float()
            others = present.sum(0) - present
            elsewhere = (means.sum(0) - means) / others.clamp(min=1)
            prototypes = torch.where(others > 0, elsewhere, self.bank.prototypes)
            entropy = cross_entropy(
                self.classifier(means).mT, classes.repeat(len(means), 1), reduction="none"
            )
        self.bank.update(means.detach().flatten(0, 1), present[..., 0].diag_embed().flatten(0, 1))
        return prototypes, weighted_mean(entropy, present[..., 0])


def meta_votenet(job: Job) -> Stages:
    objective = PaperObjective(job.network())
    yield job.stage("training", objective, job.scenes, 1 - FINE_TUNING)
    yield fine_tuning(job, objective, [objective], WHOLE_NETWORK_RATE)
    return objective.network
