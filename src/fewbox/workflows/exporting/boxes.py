"""The twins of `ops.nms`, `nn.predictions.pool_objects`, `decoding.decode` and `class_shape.apply_shape`."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from fewbox.model import class_shape
from fewbox.model.submodel import Submodel
from fewbox.nn import predictions
from fewbox.nn.box_coding import decode_boxes
from fewbox.nn.box_head import EXTENTS
from fewbox.nn.network import Prediction
from fewbox.ops.overlap import broadcast_iou
from fewbox.workflows.exporting.neighbours import ball_query, pairs_within
from fewbox.workflows.exporting.operators import rows, scatter, take, where_true

ROUNDS = 12  # of suppression. Each settles one more link in a chain of boxes that overlap the next

Objects = tuple[Tensor, ...]  # the fields of `predictions.Objects`


def best_first(scores: Tensor, least: float | Tensor) -> Tensor:
    """The indices of the scores that reach `least`, and of the best one in any case."""
    kept = where_true((scores >= least) | (torch.arange(scores.shape[0]) == scores.argmax()))
    return take(kept, (-take(scores, kept)).argsort(stable=True))


def survivors(boxes: Tensor, groups: Tensor, threshold: float, reach: float | Tensor) -> Tensor:
    """The indices of (n, 7) boxes, best first, that no kept better one within `reach` overlaps too much."""
    worse, better, _ = pairs_within(boxes[:, :3], boxes[:, :3], reach)
    tried = where_true(((better < worse) & (take(groups, better) == take(groups, worse))) | (worse == 0))
    worse, better = take(worse, tried), take(better, tried)
    hits = ((_iou(boxes, better, worse) > threshold) & (better < worse)).float()
    blank = torch.zeros_like(boxes[:, 0])
    kept = blank + 1
    for _ in range(ROUNDS):
        kept = 1 - scatter(blank, worse, hits * take(kept, better), "max")
    return where_true(kept > 0)


def pool_objects(prediction: Prediction, extent: str) -> Objects:
    codes, quality, log_errors = (part[0] for part in prediction.boxes if part is not None)
    column = EXTENTS.index(extent)
    live = best_first(chance := quality[:, column].sigmoid(), predictions.LOWEST_QUALITY)
    chance, boxes = take(chance, live), decode_boxes(rows(codes[:, column], live))
    best = survivors(boxes, torch.zeros_like(live), predictions.AGREEING_IOU, predictions.AGREEING_RADIUS)
    centers = boxes[None, :, :3]
    near = ball_query(centers, centers[:, best], predictions.AGREEING_RADIUS, predictions.MOST_AGREEING)[0]
    tried = (near != best[:, None]) & ((near != near[:, :1]) | (torch.arange(predictions.MOST_AGREEING) == 0))
    near = torch.cat([best[:, None], near], 1)
    objects, slots = (pad(tried.long(), (1, 0), value=1) > 0).nonzero().unbind(1)
    others = take(near.flatten(), objects * (predictions.MOST_AGREEING + 1) + slots)
    agree = (_iou(boxes, take(best, objects), others) >= predictions.AGREEING_IOU) | (slots == 0)
    assert prediction.proposals.fronts is not None
    seen, fronts = codes[:, EXTENTS.index("visible"), :3], prediction.proposals.fronts[0]
    parts = codes[:, column], seen, fronts, log_errors[:, column], prediction.embeddings[0]
    values = rows(pad(torch.cat(parts, 1), (0, 1), value=1), take(live, others))
    values = values * (take(chance, others).square() * agree + 1e-30)[:, None]
    sums = torch.zeros_like(rows(values, torch.zeros_like(best)))
    sums = scatter(sums, objects[:, None].expand_as(values), values, "add")
    code, seen, fronts, log_errors, embeddings = (sums[:, :-1] / sums[:, -1:]).split(
        [int(part.shape[1]) for part in parts], 1
    )
    return decode_boxes(code), take(chance, best), seen, fronts, log_errors.exp(), normalize(embeddings)


def decode(submodel: Submodel, found: Objects, names: Sequence[str], min_score: float) -> tuple[Tensor, ...]:
    """Boxes, their scores, some of which may be under `min_score`, and their places in `names`."""
    boxes, objectness, seen, fronts, errors, embeddings = found
    classifier = submodel.folded.classifier
    chances = classifier(embeddings[None], classifier.episode(embeddings, None, None)).softmax(-1)[0]
    scores = objectness[:, None] * chances[:, [submodel.classes.index(name) for name in submodel.shown]]
    if submodel.shapes:
        scores = scores * scores.sum(1, keepdim=True) / scores.amax(1, keepdim=True).clamp(min=1e-30)
    scores = scores[:, [submodel.shown.index(name) for name in names]]
    gains = torch.tensor([math.exp(submodel.offsets.get(name, 0)) for name in names])
    likely = best_first(_recalibrated(scores, gains).flatten(), min_score)
    objects, columns, scores = likely // len(names), likely % len(names), take(scores.flatten(), likely)
    boxes, seen, fronts, errors = (rows(part, objects) for part in (boxes, seen, fronts, errors))
    if any(name in submodel.shapes for name in names):
        table = rows(torch.tensor([_shape_row(submodel.shapes.get(name)) for name in names]), columns)
        shaped, factors = _apply_shape(table, boxes, seen, fronts, errors)
        known = table[:, 0] > 0
        boxes, scores = (
            torch.where(known[:, None], shaped, boxes),
            torch.where(known, scores * factors, scores),
        )
    return boxes, _recalibrated(scores, take(gains, columns)), columns


def _iou(boxes: Tensor, first: Tensor, second: Tensor) -> Tensor:
    return broadcast_iou(rows(boxes, first)[None], rows(boxes, second)[None])[0]


def _recalibrated(scores: Tensor, gains: Tensor) -> Tensor:
    return scores * gains / (scores * gains + (1 - scores).relu())


def _shape_row(shape: class_shape.ClassShape | None) -> list[float]:
    if shape is None:
        return [0.0] + [1.0] * 14
    others = shape.trust, shape.end_on_below, shape.front is not None, shape.front or 0, shape.aligned
    return [1.0, *shape.size, *shape.spread, *shape.bias, *map(float, others)]


def _apply_shape(
    table: Tensor, boxes: Tensor, seen: Tensor, fronts: Tensor, errors: Tensor
) -> tuple[Tensor, Tensor]:
    """`table` has the `_shape_row` of each box's class."""
    _, size, spread, bias, trust, end_on_below, has_front, front, aligned = table.split(
        [1, 3, 3, 3, 1, 1, 1, 1, 1], 1
    )
    end_on = boxes[:, 3:4].log() < end_on_below
    boxes = torch.where(end_on, _turned_to(boxes, boxes[:, 6:] + math.pi / 2), boxes)
    errors = torch.where(end_on, pad(errors[:, [0, 2]], (1, 0), value=class_shape.HIDDEN_ERROR), errors)
    estimate = boxes[:, 3:6].log() + bias
    variance = trust * class_shape.WEIGHED_ERROR * errors.square()
    surprise = size - estimate
    sizes = (estimate + surprise * variance / (variance + spread.square())).exp()
    oddness = (surprise.square() / (spread.square() + class_shape.EXCUSED_ERROR * errors.square())).sum(1)
    boxes = _resized(boxes, sizes, seen)
    headings = torch.atan2(fronts[:, 1:], fronts[:, :1] + 1e-30) + front * math.pi / 2
    boxes = torch.where(has_front > 0, _turned_to(boxes, headings), boxes)
    boxes = torch.where(aligned > 0, pad(_turned_to(boxes, 0 * headings)[:, :6], (0, 1)), boxes)
    return boxes, (-oddness * trust[:, 0] / class_shape.ODD_SIZE_SPREADS**2 / 2).exp()


def _resized(boxes: Tensor, sizes: Tensor, seen: Tensor) -> Tensor:
    cos, sin = boxes[:, 6].cos(), boxes[:, 6].sin()
    axes = torch.stack([torch.stack([cos, sin], 1), torch.stack([-sin, cos], 1)], 1)
    hidden, growth = (axes * (boxes[:, None, :2] - seen[:, None, :2])).sum(2), (sizes - boxes[:, 3:6]) / 2
    shift = growth[:, :2] * (hidden / (0.1 * boxes[:, 3:5])).clamp(-1, 1)
    centers = boxes[:, :3] + torch.cat([(shift[..., None] * axes).sum(1), growth[:, 2:]], 1)
    return torch.cat([centers, sizes, boxes[:, 6:]], 1)


def _turned_to(boxes: Tensor, headings: Tensor) -> Tensor:
    turns = ((headings - boxes[:, 6:]) / (math.pi / 2)).round()
    footprints = torch.where(turns % 2 == 1, boxes[:, [4, 3]], boxes[:, 3:5])
    yaws = (boxes[:, 6:] + turns * math.pi / 2 + math.pi) % (2 * math.pi) - math.pi
    return torch.cat([boxes[:, :3], footprints, boxes[:, 5:6], yaws], 1)
