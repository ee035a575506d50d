"""3DETR: an encoder over the seeds, queries spread by farthest point sampling, and Hungarian matching."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from fewbox.nn.box_coding import decode_boxes
from fewbox.nn.layers import Dense
from fewbox.nn.network import Prediction
from fewbox.nn.refining import Seeds
from fewbox.nn.targets import Match, match_proposals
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

ENCODER_LAYERS = 2
COPIES = 4  # queries matched to each box: with one, a short run has too few examples to learn from
STRAY_COST = 2.0  # of a query that does not lie on the object


class DetrDecoder(nn.Module):
    width = WIDTH

    def __init__(self, seed_width: int) -> None:
        super().__init__()
        self.lift, self.places = Dense(seed_width, WIDTH), FourierPlaces()
        self.encoder = nn.ModuleList(Layer(decoder=False) for _ in range(ENCODER_LAYERS))
        self.layers = nn.ModuleList(Layer(decoder=True) for _ in range(DECODER_LAYERS))
        self.encoder_norm, self.norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, seeds: Seeds, features: Tensor, _: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        values, places = self.lift(features[:, :KEYS]).float(), self.places(seeds.positions[:, :KEYS])
        for layer in self.encoder:
            values = layer(values, places)
        values = self.encoder_norm(values)
        # The seeds are in farthest-point order already.
        keys, queries, stages = values + places, values[:, :QUERIES], []
        for layer in self.layers:
            queries = layer(queries, places[:, :QUERIES], keys, values)
            stages.append(self.norm(queries))
        leaders = torch.arange(QUERIES, device=features.device).repeat(len(features), 1)
        return as_proposals(seeds, leaders, stages if self.training else stages[-1:]), {}


@torch.no_grad()
def hungarian_match(prediction: Prediction, seeds: Seeds) -> Match:
    """Each decoder layer's queries to the boxes, at the least total cost."""
    targets, instance_ids = seeds.targets, seeds.instance_ids
    assert targets is not None and instance_ids is not None
    codes, quality = (part[:, :, 0] for part in prediction.boxes[:2])
    boxes, wanted = decode_boxes(codes)[:, :, None], targets.boxes[:, None]
    cost = 2 * (boxes[..., :3] - wanted[..., :3]).norm(dim=-1) + (boxes[..., 5] - wanted[..., 5]).abs()
    classes = targets.classes.clamp(min=0)[:, None].expand_as(cost)
    cost -= prediction.class_logits.softmax(-1).gather(2, classes) + quality.sigmoid()[..., None]
    numbers = torch.arange(cost.shape[-1], device=cost.device)
    cost += STRAY_COST * (instance_ids.gather(1, prediction.proposals.leaders)[..., None] != numbers)
    # A diverged run must reach the check on its loss.
    cost = cost.nan_to_num(0, 0, 0).masked_fill(~targets.valid[:, None], torch.inf)
    tables = cost.view(-1, QUERIES, len(numbers)).cpu().numpy()  # a step's one trip to the host
    chosen = torch.from_numpy(np.stack([assign(table) for table in tables])).view(len(cost), -1)
    chosen = chosen.to(cost.device, non_blocking=True)
    nearest = match_proposals(codes[..., :3], targets)
    box = torch.where(chosen >= 0, chosen, nearest.box)
    return Match(box, nearest.distance, chosen >= 0, targets.classes.gather(1, box))


def assign(cost: np.ndarray) -> np.ndarray:
    """From (queries, boxes) costs, infinite for padding, each query's box or -1."""
    real = np.flatnonzero(np.isfinite(cost[0]))
    columns = real.repeat(np.clip(len(cost) // max(1, len(real)), 1, COPIES))
    rows, places = linear_sum_assignment(cost[:, columns])
    chosen = np.full(len(cost), -1)
    chosen[rows] = columns[places]
    return chosen
