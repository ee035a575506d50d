"""The detector: backbone, seed refiner, vote and group, proposal refiner, head."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from fewbox import ops
from fewbox.nn import refiners
from fewbox.nn.box_head import BoxHead, BoxPredictions
from fewbox.nn.class_prototypes import ClassPrototypes, Episode, ProposalRefiner
from fewbox.nn.compact import CompactBackbone
from fewbox.nn.mask_head import MaskHead
from fewbox.nn.neighbourhoods import Neighbourhoods
from fewbox.nn.refining import SeedRefiner, Seeds
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match, Targets, match_proposals
from fewbox.nn.voting import Proposals, Voting


class Prediction(NamedTuple):
    seed_index: Tensor  # (B, S) among the input points
    proposals: Proposals
    boxes: BoxPredictions
    embeddings: Tensor  # (B, P, width) what the classifier scores, of unit length
    episode: Episode
    class_logits: Tensor  # (B, P, C + 1); the last is "none of these"
    match: Match | None  # where targets were given
    losses: dict[str, Tensor]  # the refiners' own, already weighted
    seeds: Tensor  # (B, S, 3)
    seed_features: Tensor | None = None  # (B, S, width), for the masks


class Network(nn.Module):
    def __init__(
        self,
        settings: NetworkSettings,
        class_count: int,
        seed_refiner: Callable[[NetworkSettings, int], SeedRefiner] = refiners.seed_refiner,
        proposal_refiner: Callable[[NetworkSettings, int], ProposalRefiner] = refiners.proposal_refiner,
    ) -> None:
        """The last two arguments make the refiners, from the settings and the width of the features."""
        super().__init__()
        assert settings.by_voxels, "`build_network` makes the papers' networks"
        self.settings = settings
        self.backbone = CompactBackbone()
        self.seed_refiner = seed_refiner(settings, CompactBackbone.width)
        self.voting = Voting(CompactBackbone.width)
        self.classifier = ClassPrototypes(Voting.width, class_count)
        self.proposal_refiner = proposal_refiner(settings, Voting.width)
        self.head = BoxHead(Voting.width)
        self.masks: MaskHead | None = MaskHead(CompactBackbone.width)

    def forward(
        self, points: Tensor, targets: Targets | None = None, near: Neighbourhoods | None = None
    ) -> Prediction:
        """One scene of (1, N, 3) float32 points in the model's frame, with its `voxel_neighbourhoods`.

        In training, `targets` decide which features update the prototypes.
        """
        seed_index, seeds, features = self.find_seeds(points, targets, near)
        proposals, seed_losses = self.propose(seeds, features)
        prediction = self.predict(seed_index, seeds, proposals)
        return prediction._replace(losses=seed_losses | prediction.losses, seed_features=features)

    def find_seeds(
        self, points: Tensor, targets: Targets | None = None, near: Neighbourhoods | None = None
    ) -> tuple[Tensor, Seeds, Tensor]:
        """The seeds' (B, S) indices among the points, the seeds, and their (B, S, width) features."""
        assert near is not None, "the batch was made for another kind of network"
        index, features = self.backbone(near)
        instance_ids = None if targets is None else targets.instance_ids.gather(1, index).long()
        return index, Seeds(points, ops.gather(points, index), targets, instance_ids), features

    def propose(self, seeds: Seeds, features: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        """Refine the seeds, vote and group. Also gives the seed refiner's losses."""
        refined = self.seed_refiner(features, seeds)
        return self.voting(seeds.positions, refined.features, seeds.instance_ids), refined.losses

    def predict(self, seed_index: Tensor, seeds: Seeds, proposals: Proposals) -> Prediction:
        """Refine the proposals, and give each a box and a class."""
        match = None if seeds.targets is None else match_proposals(proposals.centers, seeds.targets)
        embeddings = self.classifier.embed(proposals.features)
        episode = self.classifier.episode(embeddings, match, seeds.targets)
        refined, embeddings = self.proposal_refiner(embeddings, episode, seeds, proposals, match)
        hidden = self.head.hidden(refined.features)
        logits = self.classifier(embeddings, episode)
        boxes = self.head.predict(hidden, proposals.centers)
        return Prediction(
            seed_index, proposals, boxes, embeddings, episode, logits, match, refined.losses, seeds.positions
        )
