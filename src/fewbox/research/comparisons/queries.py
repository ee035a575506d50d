"""A detector whose proposals are a transformer's queries. In training every decoder layer gives some."""

import torch
from torch import Tensor

from fewbox.nn.network import Prediction
from fewbox.nn.refining import Seeds, weighted_mean
from fewbox.nn.settings import NetworkSettings
from fewbox.nn.targets import Match, Targets, match_proposals
from fewbox.nn.voting import Proposals
from fewbox.research.comparisons.detr import DetrDecoder, hungarian_match
from fewbox.research.comparisons.groupfree import GroupFreeDecoder
from fewbox.research.networks.paper import PaperNetwork


class QueryNetwork(PaperNetwork):
    """The decoder takes the voting's place, so P-VAE's refiners fit before and after it unchanged."""

    def __init__(self, settings: NetworkSettings, class_count: int) -> None:
        super().__init__(settings, class_count)
        decoder = GroupFreeDecoder if settings.detector == "groupfree" else DetrDecoder
        self.voting = decoder(self.backbone.width)

    def propose(self, seeds: Seeds, features: Tensor) -> tuple[Proposals, dict[str, Tensor]]:
        refined = self.seed_refiner(features, seeds)
        proposals, losses = self.voting(seeds, *self.fork(refined.features))
        return proposals, refined.losses | losses

    def fork(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The seed features that the decoder reads, and those by which queries are chosen."""
        return features, features

    def predict(self, seed_index: Tensor, seeds: Seeds, proposals: Proposals) -> Prediction:
        if seeds.targets is None or seeds.instance_ids is None:
            return super().predict(seed_index, seeds, proposals)
        by_seed = seeds._replace(targets=seeds.targets._replace(instance_ids=seeds.instance_ids))
        prediction = super().predict(seed_index, by_seed, proposals)
        if self.settings.detector == "groupfree":
            return prediction
        # Detection pools the classes of all the queries that agree on a box, so the unmatched need one too.
        lying_on, logits = prediction.match, prediction.class_logits
        assert lying_on is not None
        entropy = -logits.log_softmax(-1).gather(-1, lying_on.classes.clamp(min=0)[..., None])[..., 0]
        losses = {"query_class": weighted_mean(entropy, lying_on.positive & (lying_on.classes >= 0))}
        return prediction._replace(
            match=hungarian_match(prediction, seeds), losses=prediction.losses | losses
        )

    def match(self, proposals: Proposals, targets: Targets) -> Match:
        """A query is matched to the object that it lies on. Here the targets' instance ids are the seeds'."""
        nearest, instance_ids = (
            match_proposals(proposals.centers, targets),
            targets.instance_ids.gather(1, proposals.leaders),
        )
        box = torch.where(instance_ids >= 0, instance_ids, nearest.box)
        return Match(box, nearest.distance, instance_ids >= 0, targets.classes.gather(1, box))
