"""Few-shot 3D object detection in point clouds: label a few boxes, find the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewbox.errors import FewboxError

if TYPE_CHECKING:
    from fewbox.detections import Detections
    from fewbox.detector import Detector
    from fewbox.geometry.boxes import Boxes
    from fewbox.geometry.scan import Scan
    from fewbox.io.frames import read_frames
    from fewbox.io.scans import read_scan
    from fewbox.io.scans.depth import scan_from_depth
    from fewbox.workflows.evaluation import evaluate
    from fewbox.workflows.inventory.run import take_inventory

__all__ = [
    "Boxes",
    "Detections",
    "Detector",
    "FewboxError",
    "Scan",
    "evaluate",
    "read_frames",
    "read_scan",
    "scan_from_depth",
    "take_inventory",
]

# Imported on first use, so that `fewbox --help` waits for neither torch nor numba.
_HOMES = {
    "Boxes": "fewbox.geometry.boxes",
    "Detections": "fewbox.detections",
    "Detector": "fewbox.detector",
    "Scan": "fewbox.geometry.scan",
    "evaluate": "fewbox.workflows.evaluation",
    "read_frames": "fewbox.io.frames",
    "read_scan": "fewbox.io.scans",
    "scan_from_depth": "fewbox.io.scans.depth",
    "take_inventory": "fewbox.workflows.inventory.run",
}


def __getattr__(name: str) -> Any:
    if name == "ops":
        return import_module("fewbox.ops")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'fewbox' has no attribute {name!r}")
