"""Refuses unusable coordinates: degrees, and map coordinates that were rounded too coarsely."""

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.sampling import bounds, sample
from fewbox.geometry.scan import Scan

_SAMPLE, _FEWEST = 512, 32  # points
_FAR = 1000  # units from the origin; nearer, float32 and six digits both hold a centimetre or better
_COARSEST = 0.1  # metres between possible values; furniture is found as well at 0.06, and worse at 0.125
_FEWEST_STEPS = 50  # across the scan, whatever its unit


def check_coordinates(scan: Scan, metres_per_unit: float | None = None) -> None:
    """Checks the values and not their type, since a file of doubles may have been made from float32."""
    points = sample(scan.points, _SAMPLE).astype(np.float64)
    if len(points) < _FEWEST:
        return
    low, high = bounds(points, len(points) // 50)
    extent, middle = high - low, np.abs(low + high) / 2
    if 0 < 200 * extent[:2].max() < min(extent[2], middle[:2].max()) and middle[:2].max() <= 360:
        raise FewboxError(f"{scan.name}: its x and y look like longitude and latitude; project it to metres")
    if not _FAR < middle.max() < 1e12:
        return
    nearest = np.maximum(middle - extent / 2, 1)
    # A C++ stream prints six digits unless told otherwise, and so does %g.
    roundings = {"float32": np.spacing(np.float32(nearest)), "six digits": 10 ** (np.log10(nearest) // 1 - 5)}
    for cause, steps in roundings.items():
        step = float(steps.max())
        coarse = step * _FEWEST_STEPS > extent.max() or step * (metres_per_unit or 0) > _COARSEST
        if coarse and _rounded(points, steps):
            raise FewboxError(
                f"{scan.name}: its coordinates lost their precision in {cause}, so that"
                f" {'xyz'[steps.argmax()]} moves in steps of {step:g}; export it again from its source as LAS"
                " or float64, or shifted to the origin"
            )


def _rounded(points: np.ndarray, steps: np.ndarray) -> bool:
    """Whether the coarsest of the (3,) steps shows in its axis alone. A raster has it in others too."""
    counts = points / steps.max()
    on_steps = (np.abs(counts - counts.round()) < 0.05).mean(0) > 0.95
    finer = (steps < steps.max()) & (np.ptp(counts, axis=0) > 0.5)
    if 0 < np.ptp(counts[:, steps.argmax()]) < 0.5:  # a small scan may lie beside one step by chance
        return False
    return bool(on_steps[steps.argmax()] and not (on_steps & finer).any())
