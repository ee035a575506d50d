"""Running a submodel over a scan that is upright and at the submodel's scale."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch

from fewbox.common.progress import Progress, silent
from fewbox.common.research import research_module
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.ground import Band
from fewbox.geometry.levels import Levels, find_levels
from fewbox.geometry.sampling import corners
from fewbox.geometry.scan import Scan
from fewbox.geometry.tiles import Tile, best_of_overlapping, cut_tiles, storeys, whole_tile
from fewbox.model.appearance import describe
from fewbox.model.decoding import decode, select
from fewbox.model.submodel import Submodel
from fewbox.nn.neighbourhoods import voxel_neighbourhoods
from fewbox.nn.network import Network, Prediction
from fewbox.nn.predictions import Objects, pool_objects
from fewbox.nn.voting import VOTE_VOXEL

UNNAMED = "object"
MARGIN = 6.0  # of a tile; points farther away than this have next to no effect on a box
WIDEST = 300.0  # of a tile, which bounds the ground's grid
MOST_SEEDS = 120_000  # in one pass, which takes about 4 kB for each


def find_classes(
    submodel: Submodel,
    points: np.ndarray,
    names: Sequence[str],
    min_score: float,
    scan: Scan,
    progress: Progress = silent,
) -> Boxes:
    """`scan` gives the colour and intensity of the (N, 3) `points`."""
    found = search(submodel, points, submodel.extent, progress)
    parts = [decode(submodel, one, names, min_score, partial(describe, scan, points)) for one in found]
    return best_of_overlapping(Boxes.join(parts))


def find_objects(submodel: Submodel, points: np.ndarray, extent: str) -> Boxes:
    """Whatever looks like an object, of a known class or not."""
    found = search(submodel, points, extent, silent)
    parts = [Boxes.from_rows(one.boxes, [UNNAMED] * len(one.boxes), one.objectness) for one in found]
    return best_of_overlapping(Boxes.join(parts))


def search(submodel: Submodel, points: np.ndarray, extent: str, progress: Progress) -> Iterator[Objects]:
    """What the network finds in (N, 3) float32 points, a tile at a time."""
    network, scan = submodel.folded, whole_tile(points)
    if network.settings.by_voxels:
        passes = voxel_passes(scan, submodel.band)
        results = ((tile, share, _objects(network, tile, levels, extent)) for tile, levels, share in passes)
    else:
        results = research_module("inference").search_rooms(network, scan, extent)
    done = 0
    for tile, share, found in results:
        if done or share < len(scan.points):
            done = min(done + int(share) + 1, len(scan.points) - 1)
            progress("Detecting", done, len(scan.points))
        yield select(found, tile.owns(found.boxes[:, :3]))
    if done:
        progress("Detecting", len(scan.points), len(scan.points))


def voxel_passes(scan: Tile, band: Band) -> Iterator[tuple[Tile, Levels, float]]:
    tiles = (part for tile in cut_tiles(scan, MARGIN, WIDEST) for part in storeys(tile))
    return (one for tile in tiles for one in _passes(tile, band))


def _passes(tile: Tile, band: Band) -> Iterator[tuple[Tile, Levels, float]]:
    """The tile's input points, in parts that fit in memory, and how many of its points each stands for."""
    levels = find_levels(tile.points, band)
    count = len(levels.indices)
    inputs = Tile(tile.points.take(levels.indices, axis=0), np.arange(count), tile.region)
    for part in cut_tiles(inputs, MARGIN, np.inf, MOST_SEEDS * count / max(levels.counts[1], 1)):
        kept = np.zeros(count, bool)
        kept[part.indices] = True
        share = 1.0 if kept.all() else part.owns(part.points).sum() / count
        if (own := levels.where(kept)).counts[-1]:
            yield part, own, share * len(tile.points)


@torch.inference_mode()
def predict(network: Network, tile: Tile, levels: Levels) -> tuple[Prediction, np.ndarray]:
    """One of the `voxel_passes`, and the (3,) origin that the prediction counts from."""
    # Near the origin, for precision; and by whole voxels, so that votes are grouped alike in every tile.
    origin = np.round(np.mean(corners(tile.points), 0) / VOTE_VOXEL) * VOTE_VOXEL
    points = torch.from_numpy(tile.points - origin.astype(np.float32))[None]
    device = next(network.parameters()).device
    return network(points.to(device), None, voxel_neighbourhoods(points, levels).to(device)), origin


@torch.inference_mode()
def _objects(network: Network, tile: Tile, levels: Levels, extent: str) -> Objects:
    prediction, origin = predict(network, tile, levels)
    found = pool_objects(prediction.boxes, prediction.proposals.fronts, prediction.embeddings, extent)
    return found._replace(boxes=found.boxes + np.pad(origin, (0, 4)), seen=found.seen + origin)
