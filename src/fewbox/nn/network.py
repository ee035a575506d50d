"""A detector: backbone, seed refiner, vote and group, proposal refiner, head."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.geometry.boxes import snap_to_axes
from fewbox.nn.box_head import EXTENTS, BoxHead, BoxPredictions
from fewbox.nn.class_prototypes import ClassPrototypes, Episode, PrototypeHeadModule
from fewbox.nn.class_vae import EmbeddingVae
from fewbox.nn.compact import CompactBackbone
from fewbox.nn.mask_head import MaskHead
from fewbox.nn.neighbourhoods import Neighbourhoods
from fewbox.nn.pointnet2 import PointNet2
from fewbox.nn.predictions import Predictions, pool_proposals
from fewbox.nn.published import POSITIVE_WITHIN, BinHead, BinPredictions, PublishedVoting, suppress
from fewbox.nn.refiners import proposal_refiner, seed_refiner
from fewbox.nn.refining import Refined, Seeds
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match, Targets, match_proposals
from fewbox.nn.voting import Proposals, Voting

NEVER = -1e4  # a logit


class Prediction(NamedTuple):
    seed_index: Tensor  # (B, S) among the input points
    proposals: Proposals
    boxes: Any  # BoxGuesses, or the published head's BinGuesses
    embeddings: Tensor  # (B, P, width) what the classifier scores; unit length for the prototype one
    episode: Episode  # a linear classifier's holds its weights, and offers every class
    class_logits: Tensor  # (B, P, C + 1); the last is "none of these", which a linear classifier never says
    match: Match | None  # where the truth was given
    losses: dict[str, Tensor]  # the refiners' own, already weighted
    seeds: Tensor | None = None  # (B, S, 3)
    seed_features: Tensor | None = None  # (B, S, width), for the masks


class Network(nn.Module):
    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__()
        self.settings = settings
        published = settings.head == "published"
        self.backbone: Any = CompactBackbone() if settings.backbone == "compact" else PointNet2()
        self.seed_refiner = seed_refiner(settings, self.backbone.width)
        # P-VAE's voting has one hidden layer.
        depth = 1 if settings.proposal_refiner in ("ae", "vae") else 2
        self.voting: Any = (
            PublishedVoting(self.backbone.width, depth)
            if published
            else Voting(self.backbone.width, settings.by_voxels)
        )
        width = self.voting.width
        by_prototypes = settings.classifier == "prototype"
        self.classifier: Any = (ClassPrototypes if by_prototypes else nn.Linear)(width, class_count)
        self.proposal_refiner = proposal_refiner(settings, width, class_count)
        self.head: Any = (
            BinHead(width, class_count, settings.oriented)
            if published
            else BoxHead(width, settings.by_voxels)
        )
        self.masks = MaskHead(self.backbone.width) if settings.by_voxels else None

    def forward(
        self, points: Tensor, targets: Targets | None = None, near: Neighbourhoods | None = None
    ) -> Prediction:
        """(B, N, 3) float32 points in the model's frame. In training, `targets` feeds the prototypes.

        A network that goes by voxels takes one scene, of any size, with its `voxel_neighbourhoods`.
        """
        seed_index, seeds, features = self.find_seeds(points, targets, near)
        proposals, seed_losses = self.propose(seeds, features)
        prediction = self.predict(seed_index, seeds, proposals)
        return prediction._replace(losses=seed_losses | prediction.losses, seed_features=features)

    def find_seeds(
        self, points: Tensor, targets: Targets | None = None, near: Neighbourhoods | None = None
    ) -> tuple[Tensor, Seeds, Tensor]:
        """The seeds' (B, S) indices among the points, the seeds, and their (B, S, width) features."""
        assert (near is not None) == self.settings.by_voxels, "the batch was made for another kind of network"
        index, features = self.backbone(near or self.backbone.neighbourhoods(points))
        instance_ids = None if targets is None else targets.instance_ids.gather(1, index).long()
        return index, Seeds(points, ops.gather(points, index), targets, instance_ids), features

    def propose(self, seeds: Seeds, features: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        """Refine the seeds, vote and group. Also gives the seed refiner's losses."""
        refined = Refined(features, {}) if self.seed_refiner is None else self.seed_refiner(features, seeds)
        if self.settings.head == "published" and self.settings.seed_refiner in ("proto", "learned"):
            return self.voting(seeds.positions, refined.features, features), refined.losses
        if self.settings.by_voxels and seeds.instance_ids is not None:
            return self.voting(seeds.positions, refined.features, seeds.instance_ids >= 0), refined.losses
        return self.voting(seeds.positions, refined.features), refined.losses

    def predict(self, seed_index: Tensor, seeds: Seeds, proposals: Proposals) -> Prediction:
        """Refine the proposals, and give each a box and a class."""
        match = None if seeds.targets is None else self.match(proposals, seeds.targets)
        refined = Refined(proposals.features, {})
        if isinstance(self.classifier, ClassPrototypes):
            embeddings = self.classifier.embed(proposals.features)
            episode = self.classifier.episode(embeddings, match, seeds.targets)
            if isinstance(self.proposal_refiner, PrototypeHeadModule):
                refined = Refined(self.proposal_refiner(proposals.features, episode), {})
            elif isinstance(self.proposal_refiner, EmbeddingVae):
                refined, embeddings = self.proposal_refiner(embeddings, episode, seeds, proposals, match)
            elif self.proposal_refiner is not None:
                refined = self.proposal_refiner(proposals.features)
            hidden = self.head.hidden(refined.features)
            logits = self.classifier(embeddings, episode)
        else:
            if self.proposal_refiner is not None:
                refined = self.proposal_refiner(proposals.features, seeds, proposals, match)
            embeddings = hidden = self.head.hidden(refined.features)
            episode = Episode(self.classifier.weight[None])
            logits = nn.functional.pad(self.classifier(hidden).float(), (0, 1), value=NEVER)
        boxes = self.head.guess(hidden, proposals.centers)
        return Prediction(
            seed_index, proposals, boxes, embeddings, episode, logits, match, refined.losses, seeds.positions
        )

    def match(self, proposals: Proposals, targets: Targets) -> Match:
        match = match_proposals(proposals.centers, targets)
        if self.settings.head == "published":
            return match._replace(positive=match.distance < POSITIVE_WITHIN)
        return match

    @torch.inference_mode()
    def guess(self, points: Tensor, extent: str = "whole") -> list[Predictions]:
        """What each of the (B, N, 3) scenes holds, for a network that takes a fixed number of points."""
        return self.read(points, self(points), extent)

    def read(self, points: Tensor, prediction: Prediction, extent: str) -> list[Predictions]:
        """From the prediction's many proposals to one box an object."""
        boxes, logits = prediction.boxes, prediction.class_logits.cpu()
        if isinstance(boxes, BinPredictions):
            parts = (
                points,
                self.head.decode(boxes),
                boxes.objectness.softmax(-1)[..., 1],
                logits.softmax(-1)[..., :-1],
            )
            return [suppress(*scene) for scene in zip(*(part.cpu().numpy() for part in parts), strict=True)]
        assert isinstance(boxes, BoxPredictions)
        codes, quality = (part[:, :, EXTENTS.index(extent)].cpu() for part in boxes[:2])
        found = [pool_proposals(*scene) for scene in zip(codes, quality, logits, strict=True)]
        if not self.settings.oriented:
            for predictions in found:
                predictions.boxes[:] = snap_to_axes(predictions.boxes)
        return found
