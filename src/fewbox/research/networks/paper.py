"""A detector as the papers run it: on batches of whole rooms, with a fixed number of seeds and proposals."""

from typing import Any

import torch
from torch import Tensor, nn

from fewbox.geometry.boxes import snap_to_axes
from fewbox.nn.box_head import EXTENTS, BoxHead
from fewbox.nn.class_prototypes import ClassPrototypes, Episode
from fewbox.nn.neighbourhoods import Neighbourhoods
from fewbox.nn.network import Network, Prediction
from fewbox.nn.refining import Refined, Seeds
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match, Targets, match_proposals
from fewbox.nn.voting import Proposals
from fewbox.research.networks import refiners
from fewbox.research.networks.compact import FarthestBackbone, FarthestVoting
from fewbox.research.networks.pointnet2 import PointNet2
from fewbox.research.networks.scored_boxes import ScoredBoxes, pool_proposals
from fewbox.research.networks.votenet import POSITIVE_WITHIN, BinHead, PublishedVoting, suppress

NEVER = -1e4  # a logit


class PaperNetwork(Network):
    """The product's steps, on the parts that the settings choose. The comparison methods swap in others."""

    backbone: Any
    voting: Any
    classifier: Any
    proposal_refiner: Any
    head: Any

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        nn.Module.__init__(self)  # none of the product's parts is wanted as it is
        self.settings, self.masks = settings, None
        published = settings.head == "published"
        self.backbone = FarthestBackbone() if settings.backbone == "compact" else PointNet2()
        seed_width = self.backbone.width
        self.seed_refiner = refiners.seed_refiner(settings, seed_width)
        depth = 1 if settings.proposal_refiner in ("ae", "vae") else 2  # P-VAE's voting has one hidden layer
        self.voting = PublishedVoting(seed_width, depth) if published else FarthestVoting(seed_width)
        width = self.voting.width
        if settings.classifier == "prototype":
            self.classifier = ClassPrototypes(width, class_count)
            self.proposal_refiner = refiners.proposal_refiner(settings, width)
        else:
            self.classifier = nn.Linear(width, class_count)
            self.proposal_refiner = refiners.linear_proposal_refiner(settings, width, class_count)
        self.head = BinHead(width, class_count, settings.oriented) if published else BoxHead(width, False)

    def find_seeds(
        self, points: Tensor, targets: Targets | None = None, near: Neighbourhoods | None = None
    ) -> tuple[Tensor, Seeds, Tensor]:
        assert near is None, "the batch was made for another kind of network"
        return super().find_seeds(points, targets, self.backbone.neighbourhoods(points))

    def propose(self, seeds: Seeds, features: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        refined = self.seed_refiner(features, seeds)
        if self.settings.head == "published" and self.settings.seed_refiner in ("proto", "learned"):
            return self.voting(seeds.positions, refined.features, features), refined.losses
        return self.voting(seeds.positions, refined.features), refined.losses

    def predict(self, seed_index: Tensor, seeds: Seeds, proposals: Proposals) -> Prediction:
        """With a linear classifier, the episode holds its weights, and "none of these" is never chosen."""
        if self.settings.classifier == "prototype":
            return super().predict(seed_index, seeds, proposals)
        match = None if seeds.targets is None else self.match(proposals, seeds.targets)
        refined = Refined(proposals.features, {})
        if self.proposal_refiner is not None:
            refined = self.proposal_refiner(proposals.features, seeds, proposals, match)
        hidden, episode = self.head.hidden(refined.features), Episode(self.classifier.weight[None])
        logits = nn.functional.pad(self.classifier(hidden).float(), (0, 1), value=NEVER)
        boxes = self.head.predict(hidden, proposals.centers)
        return Prediction(
            seed_index, proposals, boxes, hidden, episode, logits, match, refined.losses, seeds.positions
        )

    def match(self, proposals: Proposals, targets: Targets) -> Match:
        match = match_proposals(proposals.centers, targets)
        if self.settings.head == "published":
            return match._replace(positive=match.distance < POSITIVE_WITHIN)
        return match

    @torch.inference_mode()
    def detect(self, points: Tensor, extent: str = "whole") -> list[ScoredBoxes]:
        """What each of the (B, N, 3) scenes holds."""
        return self.postprocess(points, self(points), extent)

    def postprocess(self, points: Tensor, prediction: Prediction, extent: str) -> list[ScoredBoxes]:
        """From the prediction's many proposals to one box an object."""
        boxes: Any = prediction.boxes
        logits = prediction.class_logits.cpu()
        if self.settings.head == "published":
            objectness, classes = boxes.objectness.softmax(-1)[..., 1], logits.softmax(-1)[..., :-1]
            parts = (part.cpu().numpy() for part in (points, self.head.decode(boxes), objectness, classes))
            return [suppress(*scene) for scene in zip(*parts, strict=True)]
        codes, quality = (part[:, :, EXTENTS.index(extent)].cpu() for part in boxes[:2])
        found = [pool_proposals(*scene) for scene in zip(codes, quality, logits, strict=True)]
        if not self.settings.oriented:
            for scene in found:
                scene.boxes[:] = snap_to_axes(scene.boxes)
        return found
