"""What `Detector.detect` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewbox.arguments import checked
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.guard import check_new_labels
from fewbox.io.labels import Labels
from fewbox.io.labels.formats import format_of_file
from fewbox.io.labels.rendering import save_labels


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Boxes):
    """Scored boxes, best first, in the coordinates and units of their scan."""

    scan: Scan = field(kw_only=True)

    @checked
    def save(self, path: str | Path, format: str | None = None) -> None:
        """Replaces only what fewbox saved and nobody changed. The format is its own, or CSV for a .csv."""
        path = Path(path)
        format = format_of_file(path, format).name
        check_new_labels(path)
        save_labels(path, Labels(self, reviewed=False), format)

    def show(self) -> Any:
        """Open the boxes on their scan: in a browser or, in Jupyter, in the cell."""
        from fewbox.view.show import show

        return show(self.scan, self)

    def __repr__(self) -> str:
        listed = [f"{box.label} {box.score:.2f}" for box in self[:8]] + ["..."] * (len(self) > 8)
        return f"<Detections in {self.scan.name}: {', '.join(listed) or 'none'}>"
