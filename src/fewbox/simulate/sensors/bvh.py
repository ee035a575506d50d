"""Bounding volume hierarchies."""

from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel

DEEPEST = 128


class Bvh(NamedTuple):
    """Node 0 is the root. A node's two children are next to each other, the lower one first."""

    bounds: np.ndarray  # (nodes, 6) float32: low corner, high corner
    # (nodes, 2) int32. A leaf: its start in `order`, and its count. Else: first child, and -1 - split axis.
    links: np.ndarray
    order: np.ndarray  # (n,) int32 the items, leaf by leaf


def build_bvh(corners: np.ndarray, leaf_size: int) -> Bvh:
    """Over n > 0 items, each given by (n, k, 3) points that span it."""
    return Bvh(*_build(np.ascontiguousarray(corners, np.float32), leaf_size))


@kernel
def _build(corners: np.ndarray, leaf_size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Splits each node halfway along the axis on which its items' centres spread most."""
    count = len(corners)
    boxes = np.empty((count, 6), np.float32)
    for item in range(count):
        for axis in range(3):
            low = high = corners[item, 0, axis]
            for corner in range(1, corners.shape[1]):
                low, high = min(low, corners[item, corner, axis]), max(high, corners[item, corner, axis])
            boxes[item, axis], boxes[item, axis + 3] = low, high
    order = np.arange(count).astype(np.int32)
    bounds, links = np.empty((2 * count, 6), np.float32), np.empty((2 * count, 2), np.int32)
    depths = np.zeros(2 * count, np.int32)
    links[0, 0], links[0, 1] = 0, count
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        start, end = links[node, 0], links[node, 0] + links[node, 1]
        widest, split_axis, split = 0.0, 0, 0.0
        for axis in range(3):
            low, high, first, last = np.inf, -np.inf, np.inf, -np.inf
            for slot in range(start, end):
                a, b = boxes[order[slot], axis], boxes[order[slot], axis + 3]
                low, high, first, last = min(low, a), max(high, b), min(first, a + b), max(last, a + b)
            bounds[node, axis], bounds[node, axis + 3] = low - 1e-4, high + 1e-4
            if last - first > widest:
                widest, split_axis, split = last - first, axis, (first + last) / 2
        if end - start <= leaf_size or widest < 1e-4 or depths[node] == DEEPEST - 2:
            continue
        middle = start
        for slot in range(start, end):
            item = order[slot]
            if boxes[item, split_axis] + boxes[item, split_axis + 3] < split:
                order[slot], order[middle] = order[middle], item
                middle += 1
        links[node, 0], links[node, 1] = nodes, -1 - split_axis
        links[nodes, 0], links[nodes, 1] = start, middle - start
        links[nodes + 1, 0], links[nodes + 1, 1] = middle, end - middle
        depths[nodes] = depths[nodes + 1] = depths[node] + 1
        nodes += 2
    return bounds[:nodes].copy(), links[:nodes].copy(), order
