"""Boxes for the object under a click, the likeliest first."""

import numpy as np

from fewbox.detector import Detector
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.geometry.scan import Scan
from fewbox.model.submodel import INDOORS, OUTDOORS, base_for
from fewbox.ops import nms
from fewbox.studio.indoor_fit import indoor_fits
from fewbox.studio.opened import OpenScan
from fewbox.studio.outdoor_fit import outdoor_fits

_ALIKE = 0.8  # IoU above which a second fit is no choice worth offering
_MOST_FITS = 6
_FORCED_SIDE = 20  # point spacings
_LEAST_DETECTION = 0.2  # the score from which a taught model's box comes before the base's


def fit_boxes(
    opened: OpenScan, spot: np.ndarray, base: Detector, sizes: np.ndarray, found: Boxes, force: bool = False
) -> np.ndarray:
    """(k, 7) upright boxes. The ground or a wall gets none, unless by `force`.

    `sizes` are those of the class's earlier boxes, (n, 3) in metres, and `found` its upright detections.
    """
    submodel = base.submodels[base_for(base.submodels, OUTDOORS if opened.outdoors else INDOORS)]
    rows, merits = (outdoor_fits if opened.outdoors else indoor_fits)(opened, spot, submodel, sizes, force)
    if len(rows) and len(found):
        found = found[found.contains(spot[None])[:, 0] & (found.certainty >= _LEAST_DETECTION)]
        rows, merits = np.vstack([rows, found.rows]), np.append(merits, merits.max() + found.certainty)
    if not len(rows):
        size = np.median(sizes, axis=0) if len(sizes) else [_FORCED_SIDE * (opened.frame.spacing or 0.01)] * 3
        return np.array([[*spot, *size, 0]] if force else np.empty((0, 7)))
    return rows[nms(rows, merits, _ALIKE)[:_MOST_FITS]]


def warm_up(base: Detector) -> None:
    """Loads or compiles all that a click needs, so that the first is as quick as the rest."""
    rng = np.random.default_rng(0)
    floor, ball = rng.uniform((-0.4, -0.4, 0), (0.4, 0.4, 0), (1500, 3)), rng.normal(size=(500, 3))
    ball = 0.1 * ball / np.linalg.norm(ball, axis=1, keepdims=True) + (0, 0, 0.1)
    opened = OpenScan(Scan(np.vstack([floor, ball])), Frame(np.eye(3), np.zeros(3)))
    for opened.outdoors in (False, True):
        fit_boxes(opened, np.array([0, 0, 0.2]), base, np.empty((0, 3)), Boxes.empty())
