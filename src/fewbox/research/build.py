"""The network for settings that the product's does not cover. `fewbox.nn.build` loads this by name."""

from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.research.networks import refiners
from fewbox.research.networks.paper import PaperNetwork


def build_network(settings: NetworkSettings, class_count: int) -> Network:
    if settings.is_comparison:
        from fewbox.research.comparisons import build_comparison

        return build_comparison(settings, class_count)
    if settings.by_voxels:
        return Network(settings, class_count, refiners.seed_refiner, refiners.proposal_refiner)
    return PaperNetwork(settings, class_count)
