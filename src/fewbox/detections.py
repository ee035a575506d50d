"""What `Detector.detect` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.arguments import checked
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.geometry.frame.up import up_option
from fewbox.geometry.scan import Scan
from fewbox.io.guard import check_new_labels
from fewbox.io.labels import Labels
from fewbox.io.labels.files import save_labels
from fewbox.io.labels.formats import format_to_write


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Boxes):
    """Scored boxes, best first, in the coordinates and units of their scan.

    Iterating or an integer index gives one box. A mask, a slice or an index array gives `Detections`.

    Attributes:
        scan: The scan that they were found in.

    Example:
        ```python
        found = detector.detect("room.ply")
        for box in found[found.scores > 0.7]:
            print(box.label, box.center, box.size, box.yaw, box.score)
        ```
    """

    scan: Scan = field(kw_only=True)
    instance_ids: Callable[[Scan, Boxes], np.ndarray] | None = field(default=None, kw_only=True)

    @staticmethod
    def of(upright: Boxes, scan: Scan, frame: Frame, instance_ids: Callable[..., np.ndarray]) -> "Detections":
        """From boxes in the model's frame."""
        # With its up axis and unit stated, `show` draws the scan as it was read here.
        up = up_option(frame.rotation[2]) if frame.tilt else frame.up
        scan = replace(scan, given_up=up, given_units=frame.units)
        return Detections(**vars(frame.boxes_to_scan(upright)), scan=scan, instance_ids=instance_ids)

    @cached_property
    def point_ids(self) -> np.ndarray:
        """`(N,)` for each point that was given, the index of its box, or -1. It is computed on first use.

        Example:
            ```python
            best_object = points[detector.detect(points).point_ids == 0]
            ```
        """
        if self.instance_ids is None:
            raise FewboxError(f"{self.scan.name}: only boxes that a detector found have `point_ids`")
        return self.instance_ids(self.scan, self)

    @checked
    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the boxes to a label file, marked as unreviewed detections.

        Args:
            path: The file to write. Its extension must be the format's.
            format: A label format, such as `"labelcloud"`. The default is fewbox's, or CSV for a `.csv`.

        Raises:
            FewboxError: If the file could replace or hide a person's labels. Only a file that fewbox saved
                and nobody has changed is replaced.

        Example:
            ```python
            detector.detect("room.ply").save("found/room.json")
            ```
        """
        path = Path(path)
        target = format_to_write(path, format)
        check_new_labels(path)
        save_labels(path, Labels(self, reviewed=False), target)

    def show(self) -> Any:
        """Open the boxes on their scan: in a browser or, in Jupyter, in the cell.

        Example:
            ```python
            detector.detect("room.ply").show()
            ```
        """
        from fewbox.view.show import show

        return show(self.scan, self)

    def __repr__(self) -> str:
        listed = [f"{box.label} {box.score:.2f}" for box in self[:8]] + ["..."] * (len(self) > 8)
        return f"<Detections in {self.scan.name}: {', '.join(listed) or 'none'}>"
