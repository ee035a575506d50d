"""Cutting a survey into the squares that are searched one at a time. Lengths are metres.

They are cells of a quadtree on the survey's coordinates, and do not depend on how it is split into files.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewbox.io.survey.tiles import FARTHEST
from fewbox.io.survey.windows import grown, overlap
from fewbox.workflows.inventory.sorting import CELL, SortedTile

WIDEST = 256.0
MOST_POINTS = 4_000_000  # with the margin
_QUARTERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


class Chunk(NamedTuple):
    square: np.ndarray  # (2, 2) the low and high x and y of the object centres that it reports
    tiles: list[SortedTile]  # those with points in it or in its margin


def plan_chunks(tiles: Sequence[SortedTile], margin: float) -> list[Chunk]:
    if not tiles:
        return []
    blocks = [tile.blocks() for tile in tiles]
    bounds, counts = map(np.concatenate, zip(*blocks, strict=True))
    tile_ids = np.repeat(np.arange(len(tiles)), [len(own) for _, own in blocks])

    def cut(corner: np.ndarray, side: float, near: np.ndarray) -> Iterator[Chunk]:
        square = np.array([corner, corner + side])
        near = near[overlap(bounds[near], grown(square, margin))]
        if not overlap(bounds[near], square).any():
            return
        # A square much narrower than its margin would hold hardly fewer points.
        if side > WIDEST or (side > max(CELL, 2 * margin) and counts[near].sum() > MOST_POINTS):
            for quarter in _QUARTERS:
                yield from cut(corner + quarter * side / 2, side / 2, near)
        else:
            yield Chunk(square, [tiles[number] for number in np.unique(tile_ids[near])])

    reach = 2 ** np.ceil(np.log2(FARTHEST))
    return list(cut(np.full(2, -reach), 2 * reach, np.arange(len(counts))))
