"""CP-VAE: each proposal's latent decodes to the points that it came from, and attends to class prototypes."""

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.class_prototypes import EMBEDDING_WIDTH, Episode, ProposalRefiner, PrototypeHeadModule
from fewbox.nn.refining import Refined, Seeds, weighted_mean
from fewbox.nn.targets import Match
from fewbox.nn.vae import Latents, PrototypicalVae, divergence
from fewbox.nn.voting import Proposals

OBJECT_POINTS = 256
OBJECT_REACH = 0.5  # metres
BALL_RADIUS, BALL_COUNT = 0.2, 64  # the input points that a seed stands for: PointNet++'s first grouping
DECODED_PROPOSALS = 4  # of a room, in one step
KL_WEIGHT = 0.1  # on the mean over latents and their dimensions
CHAMFER_WEIGHT = 2.0  # on square metres


class EmbeddingVae(ProposalRefiner):
    """The classifier's embeddings are its means and the class prototypes its priors, so a class that is
    taught later needs no new weights here."""

    def __init__(self, width: int, variational: bool) -> None:
        super().__init__()
        self.vae = PrototypicalVae(width, EMBEDDING_WIDTH, OBJECT_POINTS, OBJECT_REACH, variational)
        self.lift = nn.Linear(EMBEDDING_WIDTH, width, bias=False)
        self.attend = PrototypeHeadModule(width)

    def forward(
        self, embeddings: Tensor, episode: Episode, seeds: Seeds, proposals: Proposals, match: Match | None
    ) -> tuple[Refined, Tensor]:
        """In training, the embeddings to classify are sampled around the given ones."""
        scale = EMBEDDING_WIDTH**0.5  # entries of about unit size, as the prior's variance assumes
        latents = self.vae(proposals.features, embeddings * scale)
        losses = {}
        if self.training and match is not None:
            losses = vae_losses(
                self.vae, latents, episode.prototypes.detach() * scale, seeds, proposals, match
            )
        features = self.attend.refine(proposals.features + self.lift(latents.sample), episode)
        return Refined(features, losses), nn.functional.normalize(latents.sample, dim=-1)


def vae_losses(
    vae: PrototypicalVae, latents: Latents, bank: Tensor, seeds: Seeds, proposals: Proposals, match: Match
) -> dict[str, Tensor]:
    """On positive proposals only: the background has no class and would swamp the objects."""
    own = ops.gather(bank.expand(len(match.classes), -1, -1).contiguous(), match.classes.clamp(min=0))
    kl = weighted_mean(divergence(latents, own), match.positive & (match.classes >= 0)) / bank.shape[-1]
    count = min(DECODED_PROPOSALS * seeds.rooms, match.positive.shape[1])
    chosen = (torch.rand_like(match.distance) + match.positive).topk(count).indices
    decoded = vae.decoder(ops.gather(latents.sample, chosen))
    with torch.autocast(decoded.device.type, enabled=False):
        members = proposals.members.gather(1, chosen[..., None].expand(-1, -1, proposals.members.shape[-1]))
        targets = reverse_map(seeds, members) - ops.gather(proposals.centers.detach(), chosen)[:, :, None]
        distances = ops.chamfer(decoded.flatten(0, 1), targets.flatten(0, 1)).view_as(chosen)
    chamfer = weighted_mean(distances, match.positive.gather(1, chosen))
    return {"proposal_kl": KL_WEIGHT * kl, "object_chamfer": CHAMFER_WEIGHT * chamfer}


@torch.no_grad()
def reverse_map(seeds: Seeds, members: Tensor) -> Tensor:
    """(B, P, OBJECT_POINTS, 3) input points, drawn from the balls of each proposal's (B, P, K) seeds."""
    centers = ops.gather(seeds.positions, members.flatten(1))
    balls = ops.ball_query(seeds.points, centers, BALL_RADIUS, BALL_COUNT).view(*members.shape, -1)
    uniform = torch.rand(2, *members.shape[:2], OBJECT_POINTS, device=members.device)
    member = (uniform[0] * _distinct(members)[..., None]).long()
    slot = (uniform[1] * _distinct(balls).gather(2, member)).long()
    return ops.gather(seeds.points, balls.flatten(2).gather(2, member * BALL_COUNT + slot))


def _distinct(neighbours: Tensor) -> Tensor:
    """How many slots of a ball query's last axis are not padding."""
    return (neighbours != neighbours[..., :1]).sum(-1) + 1
