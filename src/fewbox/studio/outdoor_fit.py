"""Candidate boxes for a click outdoors, and their merits. Lidar is too sparse for flat patches."""

import numpy as np

from fewbox.geometry.ground import Band
from fewbox.model.submodel import Submodel
from fewbox.studio.opened import OpenScan, indices_within
from fewbox.studio.proposals import propose
from fewbox.teaching.plan import OUTDOOR_SIDE

_SCALES = np.array([2.4, 0.8, 0.33, 0.16, 0.075])  # for cones, people, cars, lorries and trees
_SCALE_RANGE = 3.2  # either side of the scale that suits a class's earlier boxes
_TALLEST = 2.0  # of an object, at the model's scale
_BAND = Band(clearance=0.08)
_GROUND_REACHES, _GROUND_POINTS = (0.6, 2.0, 6.0), 30  # metres round the click, until it has so many
_LOW = 0.15  # metres. A lower click is on the ground, unless the network is sure of an object there
_SURE = 0.25


def outdoor_fits(
    opened: OpenScan, spot: np.ndarray, submodel: Submodel, sizes: np.ndarray, force: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(k, 7) and (k,)."""
    height = _height_above_ground(opened.points, spot)
    scales = _SCALES[_SCALES * height < _TALLEST]
    if len(sizes) > 1:
        suited = OUTDOOR_SIDE / np.median(np.cbrt(sizes.prod(1)))
        alike = scales[np.abs(np.log(scales / suited)) < np.log(_SCALE_RANGE)]
        scales = alike if len(alike) else scales
    proposals = [
        one
        for scale in scales
        for one in propose(submodel, opened.points, spot, scale, "whole", _BAND, sizes)
    ]
    if height < _LOW and not force:
        proposals = [one for one in proposals if one.score * one.holds_click > _SURE]
    # The network knows best the objects whose mean side is about OUTDOOR_SIDE at its scale.
    misfits = np.log([np.cbrt(one.row[3:6].prod()) * one.scale / OUTDOOR_SIDE for one in proposals])
    merits = np.array([one.merit for one in proposals]) * np.exp(-(misfits**2))
    return np.reshape([one.row for one in proposals], (-1, 7)), merits


def _height_above_ground(points: np.ndarray, spot: np.ndarray) -> float:
    """Above the low points nearby. Where the ground is hidden, it errs low."""
    for reach in _GROUND_REACHES:
        near = points[indices_within(points, spot, np.array([reach, reach, np.inf]), 2000), 2]
        if len(near) >= _GROUND_POINTS:
            break
    return float(spot[2] - np.quantile(near, 0.15)) if len(near) else 0.0
