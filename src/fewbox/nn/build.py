"""The network that some settings describe."""

from fewbox.common.research import research_module
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings


def build_network(settings: NetworkSettings, class_count: int) -> Network:
    if settings.is_research:
        return research_module("build").build_network(settings, class_count)
    return Network(settings, class_count)
