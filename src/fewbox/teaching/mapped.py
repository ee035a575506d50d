"""Examples from a GIS layer beside LAS tiles, seen as an inventory sees them: above the terrain."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from fewbox.common.progress import Progress
from fewbox.common.thresholds import FEWEST_POINTS
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.outline import box_at, box_over
from fewbox.geometry.scan import Scan
from fewbox.io.survey.layers import Feature, layer_files, read_features
from fewbox.io.survey.tiles import Survey, Tile, read_survey
from fewbox.io.survey.windows import above_terrain, gather, grown, inside, overlap

# Metres.
SQUARE, MARGIN, VOXEL = 64.0, 32.0, 0.05
# A city's register of trees has more than teaching could use, or memory hold.
MOST_SQUARES, MOST_IN_A_SQUARE = 12, 100

log = logging.getLogger(__name__)


def mapped_scans(folder: Path, units: str, progress: Progress) -> Iterator[tuple[Scan, Boxes]]:
    """The surroundings of the features, each in metres with its boxes."""
    if not (paths := layer_files(folder)):
        return
    survey = read_survey(folder, None, units, lambda error: log.warning("%s", error))
    for path in paths:
        features = read_features(path, survey)
        squares, used = _choose_squares(features, survey), 0
        for done, (square, own) in enumerate(squares, 1):
            window = grown(square, MARGIN)
            tiles = [replace(tile, appearance=True) for tile in survey.tiles if overlap(tile.bounds, window)]
            rows = gather(chain.from_iterable(_pieces(tile, window) for tile in tiles), window, VOXEL)
            if len(rows):
                scan, _ = above_terrain(rows, str(path))
                if len(boxes := _boxes(own, scan.points)):
                    used += len(boxes)
                    yield scan, boxes
            progress("Reading the layer's examples", done, len(squares))
        if features and not used:
            raise FewboxError(
                f"{path}: none of its features lies on anything in the tiles; is its CRS right?"
            )
        if used < len(features):
            log.warning(
                "%s: %d of its %d features are used; the rest lie on nothing, or are not needed",
                *(path, used, len(features)),
            )


def _choose_squares(features: list[Feature], survey: Survey) -> list[tuple[np.ndarray, list[Feature]]]:
    """The classes take turns to choose the square that has most of theirs."""
    places = np.array([feature.footprint[:2] for feature in features]).reshape(-1, 2)
    covered = np.any([inside(places, grown(tile.bounds, 0.01)) for tile in survey.tiles], 0)
    found: dict[str, dict[tuple, list[Feature]]] = defaultdict(lambda: defaultdict(list))
    for number in np.flatnonzero(covered):
        found[features[number].label][tuple(places[number] // SQUARE)].append(features[number])
    wishes = [sorted(own, key=lambda key: (-len(own[key]), key)) for own in found.values()]
    chosen = list(dict.fromkeys(filter(None, chain(*zip_longest(*wishes)))))[: max(MOST_SQUARES, len(found))]
    return [
        (
            np.array([key, np.add(key, 1)]) * SQUARE,
            [feature for own in found.values() for feature in own[key][:MOST_IN_A_SQUARE]],
        )
        for key in chosen
    ]


def _pieces(tile: Tile, window: np.ndarray) -> Iterator[np.ndarray]:
    return iter([tile.window(window)]) if tile.is_copc else map(tile.in_metres, tile.integers())


def _boxes(features: list[Feature], points: np.ndarray) -> Boxes:
    parts = []
    for label, footprint, height in features:
        near = points[inside(points, grown(footprint[[[0, 1]] * 2], np.fmax(footprint[2], MARGIN)))]
        is_point = np.isnan(footprint).any()
        row = box_at(near, footprint[:2], height) if is_point else box_over(near, footprint, height)
        box = Boxes.from_rows(row, [label])
        if box.size.all() and box.contains(near).sum() >= FEWEST_POINTS:
            parts.append(box)
    return Boxes.join(parts)
