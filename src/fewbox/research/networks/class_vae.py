"""CP-VAE as published: for a linear classifier, with a prototype bank of its own."""

import torch
from torch import Tensor, nn

from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.class_vae import OBJECT_POINTS, OBJECT_REACH, vae_losses
from fewbox.nn.refining import Refined, Seeds
from fewbox.nn.targets import Match
from fewbox.nn.vae import Mean, PrototypicalVae
from fewbox.nn.voting import Proposals

MOMENTUM = 0.99  # a novel class moves only in the few batches that hold it


class ClassVae(nn.Module):
    def __init__(self, width: int, class_count: int, variational: bool) -> None:
        super().__init__()
        self.mean = Mean(width)
        self.vae = PrototypicalVae(width, width, OBJECT_POINTS, OBJECT_REACH, variational)
        self.bank = PrototypeBank(class_count, width, MOMENTUM)
        self.attention = CrossAttention(width, width, heads=1)

    def forward(self, features: Tensor, seeds: Seeds, proposals: Proposals, match: Match | None) -> Refined:
        latents = self.vae(features, self.mean(features))
        losses = {}
        if self.training and match is not None:
            classes = torch.arange(len(self.bank.prototypes), device=features.device)
            members = (match.classes[..., None] == classes) & match.positive[..., None]
            self.bank.update(latents.mean.detach().flatten(0, 1), members.flatten(0, 1))
            losses = vae_losses(self.vae, latents, self.bank.prototypes, seeds, proposals, match)
        # A copy, since a second pass may move the bank before this one's gradients are taken.
        return Refined(self.attention(latents.sample, self.bank.prototypes[None].clone()), losses)
