"""Colour and intensity as a late cue between classes of one shape. The network never sees them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.scan import Scan

# An object is described by six logs, each NaN where its scan lacks the field:
#   red and blue over the mean of the channels, which do not change with the amount of light;
#   lightness, as measured and over that of the surroundings, which are lit alike;
#   intensity, as measured and over that of the surroundings, which lie at the same range.
USUAL_SPREAD = np.array([0.08, 0.08, 0.35, 0.3, 0.3, 0.3])  # within a class, before any example
DARK = 12  # added to each channel, since the hue of a dark point is noise
FAINT = 0.1  # the same for intensity, as a share of the scan's mean
SOLE = 0.12  # the share of a box's height, from the bottom, that may hold ground
# Two means tell their groups apart from the first of these many standard deviations, fully from the second.
APART = (2.0, 4.0)
FAR = 3.0  # standard deviations from a class's mean
MOST_EVIDENCE = 8.0  # logits
CLASS_BIAS = 2.5  # logits, for a class against a rejected box or an odd colour


class Appearance(NamedTuple):
    """Of one class."""

    mean: np.ndarray  # (6,)
    spread: np.ndarray  # (6,) the standard deviation to expect around it
    lookalikes: tuple[str, ...]  # the classes that have its shape
    rejected: np.ndarray  # (m, 6) objects that have its shape and are not of it

    def to_json(self) -> dict[str, Any]:
        numbers = np.vstack([self.mean, self.spread, self.rejected])
        listed = [[None if np.isnan(number) else number for number in row] for row in numbers.tolist()]
        return {"numbers": listed, "lookalikes": self.lookalikes}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Appearance":
        numbers = np.array(fields["numbers"], float).reshape(-1, len(USUAL_SPREAD))
        return Appearance(numbers[0], numbers[1], tuple(fields["lookalikes"]), numbers[2:])


def describe(scan: Scan, points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, 6) for (n, 7) upright boxes among the scan's (N, 3) `points`, which are in the boxes' frame."""
    described = np.full((len(boxes), len(USUAL_SPREAD)), np.nan)
    if not len(boxes) or (scan.colors is None and scan.intensity is None):
        return described
    reaches = np.hypot(boxes[:, 3], boxes[:, 4])
    order = points[:, 0].argsort()
    spans = np.searchsorted(
        points[order, 0], (boxes[:, :1] + np.outer(reaches, (-1, 1))).astype(points.dtype)
    )
    faint = 0 if scan.intensity is None else FAINT * np.abs(scan.intensity).mean() + 1e-9
    for row, box, reach, (first, last) in zip(described, boxes, reaches, spans, strict=True):
        near = order[first:last]
        near = near[np.abs(points[near, 1] - box[1]) < reach]
        places = (points[near] - box[:3]) @ yaw_rotation(box[6]) / box[3:6]
        farthest = np.abs(places).max(1)
        own, around = near[(farthest < 0.52) & (places[:, 2] > SOLE - 0.5)], near[farthest > 0.6]
        if not len(own):
            continue
        groups = own, around if len(around) else own
        if scan.colors is not None:
            color, outside = (np.log(np.median(scan.colors[some], 0) + DARK) for some in groups)
            row[:4] = *(color[::2] - color.mean()), color.mean(), color.mean() - outside.mean()
        if scan.intensity is not None:
            level, outside = (np.log(max(np.median(scan.intensity[some]), 0) + faint) for some in groups)
            row[4:] = level, level - outside
    return described


def fit_appearance(examples: np.ndarray, lookalikes: Sequence[str], rejected: np.ndarray) -> Appearance:
    """From the (n, 6) descriptions of a class's examples, and those of its rejected boxes."""
    counts = np.isfinite(examples).sum(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(examples, 0) / counts
        variance = (np.nansum((examples - mean) ** 2, 0) + USUAL_SPREAD**2) / counts
        spread = np.sqrt(variance * (1 + 1 / counts))
    return Appearance(mean, np.where(counts, spread, np.nan), tuple(lookalikes), rejected)


def _trust(mean: np.ndarray, other: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(6,) from 0 to 1: how far each number tells the two groups apart."""
    return ((np.abs(mean - other) / spread - APART[0]) / (APART[1] - APART[0])).clip(0, 1)


def _evidence(described: np.ndarray, mean: np.ndarray, other: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(n,) logits that (n, 6) objects are of the group at `mean` and not of the one at `other`."""
    ratios = ((described - other) ** 2 - (described - mean) ** 2) / (2 * spread**2)
    return np.nansum(_trust(mean, other, spread) * ratios.clip(-MOST_EVIDENCE, MOST_EVIDENCE), 1)


def apply_appearance(
    appearances: dict[str, Appearance], names: Sequence[str], scores: np.ndarray, described: np.ndarray
) -> np.ndarray:
    """(n, len(names)) scores, passed between lookalikes and lowered for what resembles a rejected box."""
    against, doubts = np.zeros((2, len(names), len(scores)))
    for name, to_lookalikes, to_nothing in zip(names, against, doubts, strict=True):
        if (own := appearances.get(name)) is None:
            continue
        excess = (((described - own.mean) / np.maximum(own.spread, USUAL_SPREAD)) ** 2 - FAR**2).clip(0) / 2
        for other in (appearances[name] for name in own.lookalikes if name in appearances):
            pair = own.mean, other.mean, np.hypot(own.spread, other.spread) / 2**0.5
            np.minimum(to_lookalikes, _evidence(described, *pair), out=to_lookalikes)
            # Where colour makes the classes, an object of a third colour is of neither.
            np.minimum(
                to_nothing, -np.nansum(_trust(*pair) * excess, 1).clip(max=MOST_EVIDENCE), out=to_nothing
            )
        for rejected in own.rejected:
            np.minimum(to_nothing, _evidence(described, own.mean, rejected, own.spread), out=to_nothing)
    shares = scores * np.exp(against.T) + 1e-30
    passed = shares * (scores.sum(1) / shares.sum(1))[:, None]
    return passed * (1 + np.exp(-CLASS_BIAS)) / (1 + np.exp(-doubts.T - CLASS_BIAS))
