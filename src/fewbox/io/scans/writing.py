"""What the scan writers share."""

from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write
from fewbox.geometry.scan import Scan
from fewbox.io.scans.limits import CHUNK

# A float32 holds coordinates up to this size to half a millimetre, if they are metres.
LARGEST_FLOAT32 = 8192


def unit_notes(scan: Scan) -> list[str]:
    """A header comment for the unit, unless it is metric and so can be inferred from the scan's size."""
    units = scan.units if scan.given_units == "auto" else scan.given_units
    return [] if units in (None, "m", "cm", "mm") else [f"fewbox: units {units}"]


def far_offset(points: np.ndarray) -> np.ndarray:
    """(3,) whole numbers near the scan's middle if it is too far from the origin for float32; else zeros."""
    if not needs_float64(points):
        return np.zeros(3)
    low, middle, high = np.percentile(points[:: len(points) // 10_000 + 1], (5, 50, 95), axis=0)
    # A scan in millimetres has large numbers too, but a spread to match.
    is_far = np.abs(middle).max() > max(LARGEST_FLOAT32, 10 * (high - low).max())
    return middle.round() if is_far else np.zeros(3)


def needs_float64(points: np.ndarray) -> bool:
    return points.dtype != np.float32 and max(points.max(initial=0), -points.min(initial=0)) > LARGEST_FLOAT32


def write_rows(path: str | Path, header: list[str], parts: list[tuple[np.ndarray, str]]) -> None:
    """`parts` are (N, k) arrays, each with the type that it is stored as, and lie side by side."""
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in header).encode())
        for start in range(0, len(parts[0][0]), CHUNK):
            chunks = [values[start : start + CHUNK].astype(stored, order="C") for values, stored in parts]
            file.write(np.hstack([chunk.view(np.uint8) for chunk in chunks]).tobytes())
