"""What every reader of a data set's layout produces."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewbox.geometry.boxes import Boxes

UNSPLIT = "all"  # the part of a scan that no list puts in train or val
SEARCH_DEPTH = 3


@dataclass(frozen=True, eq=False)
class Sample:
    points: np.ndarray  # (N, 3) metres, z up
    colors: np.ndarray | None  # (N, 3) 0 to 255
    boxes: Boxes | None  # None: the scan has no labels, which is not the same as no objects
    instance_ids: np.ndarray | None = None  # (N,) the index of each point's box, or BACKGROUND
    unboxed: int = 0  # instances that the masks held but the boxes did not, now blanked


@dataclass(frozen=True)
class Entry:
    part: str  # the labelled folder that it goes to: train, val, ...
    name: str
    origin: Path  # what messages call it
    read: Callable[[], Sample]  # picklable: it runs in another process


@dataclass(frozen=True)
class Layout:
    description: str  # all that decides what is written, so that two sources never share a folder
    dataset: str  # scannet or sunrgbd
    entries: list[Entry]


def find(source: Path, pattern: str) -> list[Path]:
    """The matches nearest to the top of `source`, which may be a few folders above the data."""
    for depth in range(SEARCH_DEPTH + 1):
        if matches := sorted(source.glob("*/" * depth + pattern)):
            return matches
    return []
