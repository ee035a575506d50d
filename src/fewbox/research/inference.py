"""A paper's network over a scan, a room-sized tile at a time. `model.inference` loads this by name."""

from collections.abc import Iterator

import numpy as np
import torch

from fewbox.geometry.tiles import Tile, cut_tiles, storeys
from fewbox.nn.predictions import Objects
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.rooms import WIDEST_ROOM, is_room_sized, network_input

MARGIN = 1.25  # of a tile, which is half as wide as the widest room


def search_rooms(network: PaperNetwork, scan: Tile, extent: str) -> Iterator[tuple[Tile, float, Objects]]:
    """Each tile, the number of the scan's points that it owns, and what it holds."""
    widest = np.inf if len(scan.points) and is_room_sized(scan.points) else WIDEST_ROOM / 2
    for tile in (part for storey in storeys(scan) for part in cut_tiles(storey, MARGIN, widest)):
        indices, origin = network_input(tile.points, network.settings.points, np.random.default_rng(0))
        points = torch.from_numpy(tile.points.take(indices, axis=0) - origin)[None]
        (found,) = network.detect(points.to(next(network.parameters()).device), extent)
        yield tile, tile.owns(tile.points).sum(), found.as_objects(origin)
