"""The overlap of upright boxes, as (n, 7) rows of centre, full size and yaw. Arrays need no torch.

By Green's theorem, the area that a polygon shares with the rectangle |x| < w, |y| < h is the integral of
clamp(x, -w, w) dy along the parts of its edges where |y| < h. That varies continuously with the corners,
so edges that coincide, which trouble polygon clipping, need no care.
"""

import math
from typing import Any

import numpy as np

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import backend_for
from fewbox.ops.jit import kernel

ROUNDING = 1e-12  # an IoU below this is what is left of terms that cancel


def box_iou(first: Any, second: Any) -> Any:
    """The intersection over union of the volumes of upright boxes.

    Args:
        first: (n, 7) array or tensor of centre, full size and yaw.
        second: (m, 7) likewise.

    Returns:
        (n, m), an array or a tensor as `first` is, with no gradient.

    Example:
        >>> box_iou([[0, 0, 0, 1, 1, 1, 0]], [[0, 0, 0, 2, 1, 1, 0]]).tolist()
        [[0.5]]
    """
    if not hasattr(first, "detach"):
        first, second = _rows(first), _rows(second)
        overlaps = np.empty((len(first), len(second)))
        _all_pairs(first, second, overlaps)
        return overlaps
    if backend_for(first.float()) == "numba":
        return first.new_tensor(box_iou(_array(first, np.float64), second))
    return _plain_iou(first.detach(), second.detach())


def paired_iou(first: np.ndarray, second: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """box_iou(first, second)[i, j], computing only those pairs."""
    overlaps = np.empty(len(i))
    _some_pairs(_rows(first), _rows(second), _array(i, np.int64), _array(j, np.int64), overlaps)
    return overlaps


def nms(rows: Any, scores: Any, threshold: float, groups: Any = None) -> Any:
    """Non-maximum suppression of upright boxes.

    Args:
        rows: (n, 7) array or tensor of centre, full size and yaw.
        scores: (n,). The lower index wins a tie.
        threshold: A box is dropped if its IoU with a better kept box is above this.
        groups: (n,) integers. If given, only boxes of the same group suppress each other.

    Returns:
        The indices of the kept boxes, best first.

    Example:
        >>> nms([[0, 0, 0, 1, 1, 1, 0], [0, 0, 0, 2, 1, 1, 0]], [0.4, 0.9], 0.25).tolist()
        [1]
    """
    order = np.argsort(-_array(scores, np.float64), kind="stable")
    boxes = _rows(rows)
    groups = np.zeros(len(boxes), np.int64) if groups is None else _array(groups, np.int64)
    if not order.shape == groups.shape == (len(boxes),):
        raise ArgumentError(f"expected a score and a group for each of {len(boxes)} boxes")
    is_tensor = hasattr(rows, "detach")
    if is_tensor and backend_for(rows.float().cpu()) == "plain":
        kept = _plain_nms(rows.detach(), order, groups, threshold)
    else:
        kept = order[_survivors(boxes[order], groups[order], float(threshold))]
    return rows.new_empty(0).long().new_tensor(kept) if is_tensor else kept


def _array(values: Any, dtype: type) -> np.ndarray:
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    return np.require(values, dtype, ("C", "W"))


def _rows(boxes: Any) -> np.ndarray:
    """(n, 8), as the kernels take them: centre, size, and the yaw's cosine and sine."""
    rows = _array(boxes, np.float64)
    if rows.ndim != 2 or rows.shape[1] != 7:
        raise ArgumentError(f"expected (n, 7) boxes, not {rows.shape}")
    return np.ascontiguousarray(np.column_stack([rows[:, :6], np.cos(rows[:, 6]), np.sin(rows[:, 6])]))


def _plain_iou(first: Any, second: Any) -> Any:
    return broadcast_iou(first[:, None], second[None])


def broadcast_iou(first: Any, second: Any) -> Any:
    """Of two (n, m, 7) tensors that broadcast, in plain PyTorch."""
    import torch

    a, b = first[..., None].unbind(2), second[..., None].unbind(2)
    along, across = first.new_tensor([[1, -1, -1, 1], [1, 1, -1, -1]]) / 2
    dx = b[0] - a[0] + along * b[3] * b[6].cos() - across * b[4] * b[6].sin()
    dy = b[1] - a[1] + along * b[3] * b[6].sin() + across * b[4] * b[6].cos()
    x, y = dx * a[6].cos() + dy * a[6].sin(), dy * a[6].cos() - dx * a[6].sin()  # (n, m, 4), in a's frame
    w, h, run, rise = a[3] / 2, a[4] / 2, x.roll(-1, 2) - x, y.roll(-1, 2) - y
    y0, y1 = y.clamp(-h, h), y.roll(-1, 2).clamp(-h, h)
    x0, x1 = (x + run * ((end - y) / rise).nan_to_num(0).clamp(0, 1) for end in (y0, y1))
    low, high = torch.minimum(x0, x1), torch.maximum(x0, x1)
    left, right = (high.minimum(-w) - low).relu(), (high - low.maximum(w)).relu()
    low, high = low.clamp(-w, w), high.clamp(-w, w)
    length = left + right + (high - low)
    mean = torch.where(length > 0, ((high - low) * (high + low) / 2 + w * (right - left)) / length, low)
    height = ((a[5] + b[5]) / 2 - (a[2] - b[2]).abs()).minimum(a[5].minimum(b[5])).relu()
    shared = (mean * (y1 - y0)).sum(2, keepdim=True) * height
    overlaps = (shared / (a[3] * a[4] * a[5] + b[3] * b[4] * b[5] - shared))[..., 0]
    return overlaps.clamp(max=1).where(overlaps > ROUNDING, 0)


def _plain_nms(rows: Any, order: np.ndarray, groups: np.ndarray, threshold: float) -> list[int]:
    kept: list[int] = []
    for index in order.tolist():
        same_group = [other for other in kept if groups[other] == groups[index]]
        if not (_plain_iou(rows[[index]], rows[same_group]) > threshold).any():
            kept.append(index)
    return kept


@kernel
def _edge_integral(x0: float, y0: float, x1: float, y1: float, w: float, h: float) -> float:
    start, stop = min(max(y0, -h), h), min(max(y1, -h), h)
    if start == stop:
        return 0.0
    slope = (x1 - x0) / (y1 - y0)
    x0, x1 = x0 + slope * (start - y0), x0 + slope * (stop - y0)
    low, high = min(x0, x1), max(x0, x1)
    left, right = max(min(high, -w) - low, 0.0), max(high - max(low, w), 0.0)
    low, high = min(max(low, -w), w), min(max(high, -w), w)
    length = left + right + (high - low)
    mean = ((high - low) * (high + low) / 2 + w * (right - left)) / length if length > 0 else low
    return mean * (stop - start)


@kernel
def _iou(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    height = min((a[i, 5] + b[j, 5]) / 2 - abs(a[i, 2] - b[j, 2]), min(a[i, 5], b[j, 5]))
    dx, dy = b[j, 0] - a[i, 0], b[j, 1] - a[i, 1]
    diagonals = a[i, 3] * a[i, 3] + a[i, 4] * a[i, 4] + b[j, 3] * b[j, 3] + b[j, 4] * b[j, 4]
    if not (height > 0 and 2 * (dx * dx + dy * dy) < diagonals):
        return 0.0
    cos, sin = a[i, 6], a[i, 7]
    x, y = dx * cos + dy * sin, dy * cos - dx * sin
    cos, sin = (b[j, 6] * cos + b[j, 7] * sin) / 2, (b[j, 7] * cos - b[j, 6] * sin) / 2
    ux, uy, vx, vy = b[j, 3] * cos, b[j, 3] * sin, -b[j, 4] * sin, b[j, 4] * cos
    xs = x + ux + vx, x - ux + vx, x - ux - vx, x + ux - vx
    ys = y + uy + vy, y - uy + vy, y - uy - vy, y + uy - vy
    shared = 0.0
    for end in range(4):
        start = end + 3 & 3
        shared += height * _edge_integral(xs[start], ys[start], xs[end], ys[end], a[i, 3] / 2, a[i, 4] / 2)
    overlap = shared / (a[i, 3] * a[i, 4] * a[i, 5] + b[j, 3] * b[j, 4] * b[j, 5] - shared)
    return min(overlap, 1.0) if overlap > ROUNDING else 0.0


@kernel
def _all_pairs(first: np.ndarray, second: np.ndarray, overlaps: np.ndarray) -> None:
    for i in range(len(first)):
        for j in range(len(second)):
            overlaps[i, j] = _iou(first, i, second, j)


@kernel
def _some_pairs(a: np.ndarray, b: np.ndarray, i: np.ndarray, j: np.ndarray, overlaps: np.ndarray) -> None:
    for pair in range(len(overlaps)):
        overlaps[pair] = _iou(a, i[pair], b, j[pair])


def _survivors(boxes: np.ndarray, groups: np.ndarray, threshold: float) -> np.ndarray:
    """A mask over boxes that come best first. Each meets only the kept ones in the grid cells it covers."""
    kept = np.ones(len(boxes), bool)
    if len(boxes) > 1:
        places = np.nan_to_num(boxes[:, :5], posinf=0, neginf=0)
        reach = np.hypot(places[:, 3:4], places[:, 4:5]) / 2
        # Cells of the boxes' root mean square width keep the number that they cover in all below 9 n.
        cell = 2 * math.sqrt(np.square(reach).mean()) or 1.0
        side = 1 << (len(boxes).bit_length() + 1) // 2  # the grid wraps round after this many
        low, high = (np.floor((places[:, :2] + sign * reach) / cell) for sign in (-1, 1))
        corners, spans = (low % side).astype(np.int64), np.minimum(high - low + 1, side).astype(np.int64)
        lists, links = np.full((side, side), -1), np.empty((spans.prod(1).sum(), 2), np.int64)
        _suppress(boxes, groups, threshold, corners, spans, lists, links, np.full(len(boxes), -1), kept)
    return kept


@kernel
def _suppress(
    boxes: np.ndarray,
    groups: np.ndarray,
    threshold: float,
    corners: np.ndarray,
    spans: np.ndarray,
    lists: np.ndarray,
    links: np.ndarray,
    last_met: np.ndarray,
    kept: np.ndarray,
) -> None:
    """`lists` holds each cell's newest link, and a link is a kept box and the link before it."""
    wrap, used = len(lists) - 1, 0
    for box in range(len(boxes)):
        for i in range(corners[box, 0], corners[box, 0] + spans[box, 0]):
            for j in range(corners[box, 1], corners[box, 1] + spans[box, 1]):
                link = lists[i & wrap, j & wrap]
                while link >= 0 and kept[box]:
                    other, link = links[link, 0], links[link, 1]
                    if last_met[other] != box and groups[other] == groups[box]:
                        last_met[other] = box
                        kept[box] = _iou(boxes, other, boxes, box) <= threshold
        if kept[box]:
            for i in range(corners[box, 0], corners[box, 0] + spans[box, 0]):
                for j in range(corners[box, 1], corners[box, 1] + spans[box, 1]):
                    links[used, 0], links[used, 1] = box, lists[i & wrap, j & wrap]
                    lists[i & wrap, j & wrap] = used
                    used += 1
