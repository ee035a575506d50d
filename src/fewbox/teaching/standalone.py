"""Examples that are a whole file, a mesh or a cropped cloud: `examples/<class>.obj`, `examples/<class>/*`."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.fit import fit_box
from fewbox.geometry.frame import UP_AXES, check_frame_names, metres_along_axes, up_axes
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.io.layouts import EXAMPLES, examples_in
from fewbox.io.scans import read_scan
from fewbox.io.settings import SETTINGS_FILE

logger = logging.getLogger(__name__)

_SETTINGS = f"{EXAMPLES}/{SETTINGS_FILE}"
LONGEST_IN_METRES = 12.0  # a longer object is likelier to be in centimetres or millimetres
THINNEST = 0.02  # of its longest side, so that a flat sheet still has a box


def read_standalone_examples(folder: Path, up: str, units: str) -> Iterator[Scene]:
    """Each file as a scene of one object, which owns every point."""
    for path, label in examples_in(folder):
        if path.with_suffix(".json").exists():
            raise FewboxError(
                f"{path}: has labels, but a file in {EXAMPLES}/ is one whole object; move it up"
            )
        yield _as_scene(path, label, up, units)


def _as_scene(path: Path, label: str, up: str, units: str) -> Scene:
    scan = without_failed_returns(read_scan(path))
    if np.ptp(scan.points, axis=0).max() == 0:
        raise FewboxError(f"{path}: holds no object")
    up = _first_given(scan.given_up, up) or scan.up or _standing_axis(scan)
    units = _first_given(scan.given_units, units) or scan.units or "m"
    check_frame_names(up, units, f"{path}: ")
    points = (scan.points - scan.points.mean(0)) * metres_along_axes(units) @ up_axes(up).T
    if (longest := np.ptp(points, axis=0).max()) > LONGEST_IN_METRES and scan.given_units == "auto":
        raise FewboxError(
            f'{path}: would be {longest:.4g} m long; state its unit, as units = "mm", in {_SETTINGS}'
        )
    box = fit_box(points)
    box[3:6] = box[3:6].clip(min=THINNEST * box[3:6].max())
    logger.info("%s: %s is up, so it is %.3g x %.3g m and %.3g m high.", path, up, *box[3:6])
    instance_ids = np.zeros(len(points), np.int16)
    return Scene(str(path), points.astype(np.float32), Boxes.from_rows(box, [label]), instance_ids)


def _first_given(*names: str) -> str | None:
    return next((name for name in names if name != "auto"), None)


def _standing_axis(scan: Scan) -> str:
    """z for a cloud that could stand that way. Meshes come y-up as often, so one needs a reason."""
    possible, on_the_ground = [], []
    for up in ("z", "y"):
        upright = scan.points @ UP_AXES[up].T
        bottom, height = upright[:, 2].min(), np.ptp(upright[:, 2])
        feet = upright[upright[:, 2] <= bottom + 0.04 * height, :2]
        if (np.ptp(feet, axis=0) >= 0.2 * np.ptp(upright[:, :2], axis=0)).all():
            possible.append(up)
            on_the_ground += [up] * bool(abs(bottom) <= 0.01 * height)
    choices = (on_the_ground or possible) if scan.mesh else possible[:1]
    if len(choices) != 1:
        raise FewboxError(f'{scan.name}: cannot tell which way is up; state it, as up = "y", in {_SETTINGS}')
    return choices[0]
