"""Candidate boxes for a click indoors, and their merits.

The geometry offers the convex piece and the connected piece that were clicked: tight, but blind to what an
object is. The network offers what it takes for objects at three scales, each also tightened onto the patches
that it holds. A box has the more merit, the better it agrees with all of these.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.model.submodel import Submodel
from fewbox.ops import box_iou
from fewbox.studio.opened import OpenScan
from fewbox.studio.proposals import Proposal, propose
from fewbox.studio.surroundings import Surroundings, widening

# How much to enlarge the scan for the network, and which box to ask for. Much of a piece of furniture is
# hidden, so its box is the whole one.
_SCALES = ((7.0, "visible"), (2.6, "visible"), (1.0, "whole"))
# Chairs and the like get a second pass, enlarged, which boxes them more tightly but scores them lower.
_SMALL_FURNITURE, _CLOSER_SCALE, _CLOSER_WEIGHT = 1.25, 1.5, 1.5  # the first in metres
# A convex piece of furniture is mostly a part, such as a seat; in a small heap it is mostly one thing.
_PIECE_WEIGHTS = {"connected": 0.1, "convex": 0.2, "small solid": 0.5}
_LEAST_FURNITURE = 0.08  # cubic metres
_LENGTH_SPREAD, _LEAST_USUAL = 0.5, 0.1  # in the log of a class's longest sides, and a floor on its weight
_SMALL = 0.5  # metres of reach
_UNTIGHTENED = 0.85  # a proposal's own box counts for this much beside its tightened one
_SURE = 0.5  # the score at which a proposal overrules the geometry's "floor or wall"


def indoor_fits(
    opened: OpenScan, spot: np.ndarray, submodel: Submodel, sizes: np.ndarray, force: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(k, 7) and (k,)."""
    with ThreadPoolExecutor(1) as beside:
        geometry = beside.submit(_pieces, opened.points, spot)
        proposals = [
            one
            for scale, extent in _SCALES
            for one in propose(submodel, opened.points, spot, scale, extent, submodel.band, sizes)
        ]
        if any(map(_is_small_furniture, proposals)):
            closer = propose(submodel, opened.points, spot, _CLOSER_SCALE, "whole", submodel.band, sizes)
            proposals += filter(_is_small_furniture, closer)
    surroundings, pieces = geometry.result()
    if not (force or pieces) and (not surroundings or surroundings[-1].clicked_background):
        proposals = [one for one in proposals if one.score > _SURE and _rises_to(one.row, spot)]
    rows, merits = _ranked(proposals, pieces, surroundings, spot)
    if len(sizes):
        misfits = np.log(rows[:, 3:6].max(1) / np.median(sizes.max(1))) / _LENGTH_SPREAD
        merits *= _LEAST_USUAL + np.exp(-(misfits**2) / 2)
    return rows, merits


def _ranked(
    proposals: list[Proposal],
    pieces: list[tuple[np.ndarray, str]],
    surroundings: list[Surroundings],
    spot: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    tightened = [
        one.row if _is_furniture(one) else _tightened(one.row, spot, surroundings) for one in proposals
    ]
    rows = np.reshape([*(one.row for one in proposals), *tightened, *(row for row, _ in pieces)], (-1, 7))
    rows[:, 3:6] = np.maximum(rows[:, 3:6], 0.02 * rows[:, 3:6].max(1, keepdims=True))  # flat things too
    overlap, modelled = box_iou(rows, rows), 2 * len(proposals)
    # The surer the network is of a piece of furniture, the likelier all else is to be a part of it.
    furniture = [one.score * one.holds_click * one.usual for one in proposals if _is_furniture(one)]
    share = 1 - max(furniture, default=0)
    weights = np.array([one.merit * (1 if _is_furniture(one) else share) for one in proposals])
    weights *= [_CLOSER_WEIGHT if one.scale == _CLOSER_SCALE else 1 for one in proposals]
    merits = (overlap[:, :modelled] * np.tile(weights, 2)).max(1, initial=0)
    merits[: len(proposals)] *= _UNTIGHTENED
    for kind, weight in _PIECE_WEIGHTS.items():
        agreement = (overlap[:, modelled:] * [which == kind for _, which in pieces]).max(1, initial=0)
        merits += share * weight * agreement
    return rows, merits


def _pieces(points: np.ndarray, spot: np.ndarray) -> tuple[list[Surroundings], list[tuple[np.ndarray, str]]]:
    """Widens until both pieces lie wholly in sight. Each box comes with its key in `_PIECE_WEIGHTS`."""
    surroundings, pieces = [], []
    for near in widening(points, spot):
        surroundings.append(near)
        if near.clicked_background:
            continue
        convex = near.patches.convex(near.clicked, ~near.background)
        connected = near.patches.connected(near.clicked, ~near.background)
        all_in_sight = not near.cut[connected].any()
        if not near.cut[convex].any():
            row = near.box_round(convex)
            solid = all_in_sight and near.reach < _SMALL and row[3:6].min() > 0.15 * row[3:6].max()
            pieces.append((row, "small solid" if solid else "convex"))
        if all_in_sight:
            pieces.append((near.box_round(connected), "connected"))
            break
    return surroundings, [(row, kind) for row, kind in pieces if row[3:6].any()]


def _is_furniture(proposal: Proposal) -> bool:
    return proposal.scale <= _CLOSER_SCALE and proposal.row[3:6].prod() > _LEAST_FURNITURE


def _is_small_furniture(proposal: Proposal) -> bool:
    return _is_furniture(proposal) and proposal.row[3:6].max() < _SMALL_FURNITURE


def _rises_to(row: np.ndarray, spot: np.ndarray) -> bool:
    """False for the floor under an object."""
    return spot[2] > row[2] - 0.3 * row[5]


def _tightened(row: np.ndarray, spot: np.ndarray, surroundings: list[Surroundings]) -> np.ndarray:
    """The box round the patches that lie mostly in this one."""
    box = Boxes.from_rows(row, [""])
    near = next((near for near in surroundings if near.reach > np.abs(box.corners - spot).max()), None)
    if near is None:
        return row
    patches = near.patches
    inside = np.bincount(patches.patch_ids, box.contains(patches.points, 0.08 * row[3:6].max())[0])
    group = (inside > 0.6 * patches.sizes) & ~near.background
    return near.box_round(group) if patches.sizes[group].sum() > 20 else row
