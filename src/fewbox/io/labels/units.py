"""Tables whose headings state a unit, which need not be their scan's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.labels.model import Labels

_MOST_POINTS, _MOST_BOXES = 500_000, 20


def in_units_of(read_scan: Callable[[], Scan], labels: Labels, path: Path) -> Labels:
    """The labels in the unit that their scan states, or else in one in which they lie on its points."""
    if labels.units is None or not len(labels.boxes):
        return labels
    from fewbox.geometry.frame.units import METRES_PER_UNIT

    scan = read_scan()
    factors = {unit: METRES_PER_UNIT[labels.units] / metres for unit, metres in METRES_PER_UNIT.items()}
    stated = scan.units if scan.given_units == "auto" else scan.given_units
    if stated and stated not in factors:
        raise FewboxError(f"{path}: its scan is in {stated}; give the boxes in those units, and name none")
    if not stated:
        points = scan.points[:: len(scan.points) // _MOST_POINTS + 1]
        shares = {unit: _share_on(points, labels.boxes.scaled(factors[unit])) for unit in (labels.units, "m")}
        stated = max(shares, key=shares.__getitem__)
        # Feet or inches that are taken for metres still fall on the scan here and there.
        is_doubtful = labels.units in ("ft", "in") and min(shares.values()) > max(shares.values()) / 2
        if is_doubtful or not shares[stated]:
            raise FewboxError(
                f"{path}: its boxes are in {labels.units}, and the scan may be in another unit; state the"
                " scan's as units in fewbox.toml"
            )
    return replace(labels, boxes=labels.boxes.scaled(factors[stated]), units=None)


def _share_on(points: np.ndarray, boxes: Boxes) -> float:
    """The fraction of boxes that contain points, not counting any far larger than the scan."""
    boxes = boxes[:_MOST_BOXES]
    fitting = boxes.size.max(1) < 3 * np.ptp(points, axis=0).max()
    return float((boxes.contains(points).any(1) & fitting).mean())
