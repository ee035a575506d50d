"""GP-VAE: each seed's latent decodes to the patch of scene around it, and attends to geometric prototypes."""

import torch
from torch import Tensor

from fewbox import ops
from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.geometric_prototypes import BANK_STRIDE, assign_hard
from fewbox.nn.refining import Refined, SeedRefiner, Seeds
from fewbox.nn.vae import PLANE_SIDE, Mean, PrototypicalVae, divergence

PATCH_POINTS = 49
PATCH_RADIUS = PLANE_SIDE / 2
DECODED_SEEDS = 32  # of a room, in one step
KL_WEIGHT = 0.1  # on the mean over latents and their dimensions
CHAMFER_WEIGHT = 20.0  # on square metres


class GeometricVae(SeedRefiner):
    def __init__(self, count: int, width: int, momentum: float, variational: bool) -> None:
        super().__init__()
        self.mean = Mean(width)
        self.vae = PrototypicalVae(width, width, PATCH_POINTS, PATCH_RADIUS, variational)
        self.bank = PrototypeBank(count, width, momentum)
        self.attention = CrossAttention(width, width, heads=1)

    def forward(self, features: Tensor, seeds: Seeds) -> Refined:
        latents = self.vae(features, self.mean(features))
        losses = {}
        if self.training:
            self._update_bank(latents.mean.detach())
            own = self.bank.prototypes[self._closeness(latents.mean).argmax(-1)]
            losses = {
                "seed_kl": KL_WEIGHT * divergence(latents, own).mean() / features.shape[-1],
                "scene_chamfer": CHAMFER_WEIGHT * self._scene_chamfer(latents.sample, seeds),
            }
        # A copy, since a second pass may move the bank before this one's gradients are taken.
        return Refined(self.attention(latents.sample, self.bank.prototypes[None].clone()), losses)

    def nearest(self, features: Tensor) -> Tensor:
        """The (B, S) prototype nearest to each seed's mean."""
        return self._closeness(self.mean(features)).argmax(-1)

    @torch.no_grad()
    def _closeness(self, means: Tensor) -> Tensor:
        """(..., K) negated squared distances to the prototypes."""
        prototypes = self.bank.prototypes
        with torch.autocast(means.device.type, enabled=False):
            products = means @ prototypes.T
        return 2 * products - prototypes.square().sum(-1) - means.square().sum(-1, keepdim=True)

    def _update_bank(self, means: Tensor) -> None:
        sample = means[:, ::BANK_STRIDE].flatten(0, 1)
        members = torch.ones_like(sample[:, 0], dtype=torch.bool)
        self.bank.update(sample, assign_hard(self._closeness(sample), members))

    def _scene_chamfer(self, samples: Tensor, seeds: Seeds) -> Tensor:
        """Between the patches of some random seeds, taken together, and the input points around them."""
        each = min(DECODED_SEEDS, samples.shape[1])
        chosen = torch.rand(samples.shape[:2], device=samples.device).topk(each * seeds.rooms).indices
        centers = ops.gather(seeds.positions, chosen)
        patches = centers[:, :, None] + self.vae.decoder(ops.gather(samples, chosen))
        with torch.autocast(samples.device.type, enabled=False):
            around = ops.ball_query(seeds.points, centers, PATCH_RADIUS, PATCH_POINTS)
            clouds = patches, ops.gather(seeds.points, around)
            return ops.chamfer(*(cloud.reshape(-1, each * PATCH_POINTS, 3) for cloud in clouds)).mean()
