"""GroupFree: the seeds likeliest to be central are queries, and each decoder layer revises their boxes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fewbox import ops
from fewbox.geometry.scene import UNKNOWN
from fewbox.nn.box_coding import encode_boxes
from fewbox.nn.layers import Dense, mlp
from fewbox.nn.refining import Seeds, weighted_mean
from fewbox.nn.voting import Proposals
from fewbox.research.comparisons.transformer import (
    DECODER_LAYERS,
    KEYS,
    QUERIES,
    WIDTH,
    FourierPlaces,
    Layer,
    as_proposals,
)

CLOSEST = 4  # of an object's seeds to its centre are the ones to pick
FOCAL_SHARE = 0.25  # the weight of the seeds to pick; the others have the rest
FIRST_LOGIT = -4.0
SKETCH_WIDTH = 5  # the start of a box's code: centre, footprint and height


class GroupFreeDecoder(nn.Module):
    width = WIDTH

    def __init__(self, seed_width: int) -> None:
        super().__init__()
        self.hidden, self.score = mlp(seed_width, seed_width, seed_width), nn.Linear(seed_width, 1)
        nn.init.constant_(self.score.bias, FIRST_LOGIT)
        self.to_queries, self.to_values = Dense(seed_width, WIDTH), Dense(seed_width, WIDTH, relu=False)
        self.places, self.sizes = FourierPlaces(), nn.Linear(2, WIDTH)
        self.sketches = nn.ModuleList(nn.Linear(WIDTH, SKETCH_WIDTH) for _ in range(DECODER_LAYERS))
        self.layers = nn.ModuleList(Layer(decoder=True) for _ in range(DECODER_LAYERS))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, seeds: Seeds, features: Tensor, scored: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        """The queries are chosen by the `scored` features, and made of the others."""
        scores = self.score(self.hidden(scored))[..., 0].float()
        leaders = scores.topk(QUERIES).indices
        origins, queries = (
            ops.gather(seeds.positions, leaders),
            self.to_queries(ops.gather(features, leaders)),
        )
        values = self.to_values(features[:, :KEYS])
        keys = values + self.places(seeds.positions[:, :KEYS])
        queries, stages, sketches = queries.float(), [], []
        for sketch, layer in zip(self.sketches, self.layers, strict=True):
            offsets, sizes = sketch(queries).float().split([3, 2], -1)
            sketches.append(torch.cat([origins + offsets, sizes], -1))
            centers = sketches[-1][..., :3].detach()
            queries = layer(queries, self.places(centers) + self.sizes(sizes.detach()), keys, values)
            stages.append(self.norm(queries))
        if not self.training or seeds.targets is None:
            return as_proposals(seeds, leaders, stages[-1:]), {}
        losses = {"sampling": sampling_loss(scores, seeds), "sketch": _sketch_loss(sketches, leaders, seeds)}
        return as_proposals(seeds, leaders, stages), losses


@torch.no_grad()
def closest_seeds(seeds: Seeds) -> Tensor:
    """(B, S) bool: each object's `CLOSEST` seeds to its centre."""
    assert seeds.targets is not None and seeds.instance_ids is not None
    centers = seeds.targets.boxes[:, :, None, :3]
    own = seeds.instance_ids[:, None] == torch.arange(centers.shape[1], device=centers.device)[:, None]
    distances = (seeds.positions[:, None] - centers).norm(dim=-1).masked_fill(~own, torch.inf)
    return (own & (distances <= distances.topk(CLOSEST, largest=False).values[..., -1:])).any(1)


def sampling_loss(scores: Tensor, seeds: Seeds) -> Tensor:
    """The focal loss on the seeds' (B, S) logits."""
    picked = closest_seeds(seeds).float()
    entropy = binary_cross_entropy_with_logits(scores, picked, reduction="none")
    weights = (scores.sigmoid() - picked).square() * torch.where(picked > 0, FOCAL_SHARE, 1 - FOCAL_SHARE)
    return (entropy * weights * (seeds.instance_ids != UNKNOWN)).sum() / picked.sum().clamp(min=1)


def _sketch_loss(sketches: list[Tensor], leaders: Tensor, seeds: Seeds) -> Tensor:
    assert seeds.targets is not None and seeds.instance_ids is not None
    instance_ids = seeds.instance_ids.gather(1, leaders)
    targets = ops.gather(encode_boxes(seeds.targets.boxes)[..., :SKETCH_WIDTH], instance_ids.clamp(min=0))
    return 2 * weighted_mean((torch.stack(sketches) - targets).abs().sum(-1).mean(0), instance_ids >= 0)
