"""Writing a project again in another tool's format."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewbox.common.atomic import check_suffix
from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.io.folder import Listing, ScanFile, read_all_labels
from fewbox.io.guard import check_folder_of_scans, check_new_labels, check_new_scan
from fewbox.io.labels import Labels
from fewbox.io.labels.base import LabelFormat
from fewbox.io.labels.files import save_labels
from fewbox.io.labels.formats import format_to_write
from fewbox.io.names import (
    labelled_name,
    same_path,
)
from fewbox.io.scans import write_scan
from fewbox.io.scans.formats import (
    WRITABLE_SUFFIXES,
)
from fewbox.io.settings import FileSettings
from fewbox.workflows.copying import copy_scan
from fewbox.workflows.output import Output

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Conversion:
    source: Path
    listing: Listing  # of the source
    settings: FileSettings
    up: str = "auto"
    accept: bool = False  # a person has checked the detections, so they become labels

    def to_project(
        self,
        output: Output,
        with_scans: bool,
        on_error: Callable[[FewboxError], None],
        progress: Progress = silent,
    ) -> dict[str, Labels]:
        """Returns the labels that were written, by the name of their scan."""
        scans = {scan.name: scan for scan in self.listing.scans}
        if with_scans and not all(same_path(scan.path.parent, output.scan_folder) for scan in scans.values()):
            check_folder_of_scans(output.scan_folder, output.folder, self.source, self.settings)
        labelled = self._labels(on_error)
        written: dict[str, Labels] = {}
        files = {labelled_name(path): path for path in reversed(self.listing.orphans)}
        files |= {name: scan.current_label_path for name, scan in scans.items()}
        names = list(scans | labelled)
        if self.accept and same_path(self.source, output.folder):  # a person's files need no rewriting
            names = [name for name, labels in labelled.items() if not labels.reviewed]
        for done, name in enumerate(names):
            progress("Converting", done, len(names))
            try:
                self._add(output, name, scans.get(name), labelled.get(name), files.get(name), with_scans)
                written |= {name: labelled[name]} if name in labelled else {}
            except FewboxError as error:
                on_error(error)
        output.finish()
        progress("Converting", len(names), len(names))
        _note_losses(list(written.values()), output.format)
        return written

    def _add(
        self,
        output: Output,
        name: str,
        scan: ScanFile | None,
        labels: Labels | None,
        file: Path | None,
        with_scan: bool,
    ) -> None:
        if labels:
            output.guard.check(output.label_path(name), name, file, lossless=output.format.name == "fewbox")
            labels = self._as_written(labels, output.format, scan)
        is_new = not output.scan_there(name)
        # The scan is copied first, since that fails if another scan there has its name.
        copy = copy_scan(scan, output) if scan and with_scan else None
        try:
            if labels:
                output.add(name, labels, scan.path if scan else None, copy)
            elif copy:
                output.add_unlabelled(name)
        except FewboxError:
            if scan and copy and is_new and not same_path(copy, scan.path):
                copy.unlink()  # or a label file that is in the way would become its own
            raise

    def to_file(self, out: Path, format: str | None) -> None:
        """One scan, or one scan's labels."""
        if out.exists():
            raise FewboxError(f"{out}: is there already; choose another --out")
        scans = self.listing.scans
        scan = scans[0] if len(scans) == 1 else None
        if out.suffix.lower() in WRITABLE_SUFFIXES:
            if format:
                format_to_write(out, format)
            if scan is None:
                raise FewboxError(f"{out}: takes one scan, not {len(scans)}; make --out a folder")
            check_new_scan(out, self.settings)
            return write_scan(out, scan.read_scan())
        if format is None:
            check_suffix(out, "a scan or its labels", ".json", ".csv", *WRITABLE_SUFFIXES)
        target, labelled = format_to_write(out, format), list(self._labels().values())
        if len(labelled) != 1:
            raise FewboxError(
                f"{out}: takes the labels of one scan, not of {len(labelled)}; make --out a folder"
            )
        source = scan.current_label_path if scan else next(iter(self.listing.orphans), None)
        check_new_labels(out, source, lossless=target.name == "fewbox")
        save_labels(out, self._as_written(labelled[0], target, scan), target)
        _note_losses(labelled, target)

    def _labels(self, *on_error: Callable[[FewboxError], None]) -> dict[str, Labels]:
        labelled = read_all_labels(self.listing, self.settings, *on_error)
        for scan in self.listing.scans:
            # In Datumaro and Supervisely, an empty entry may only hold the place of an unlabelled scan.
            has_blanks = scan.shared is not None or scan.current_label_path.name.endswith(".pcd.json")
            if has_blanks and (one := labelled.get(scan.name)) and not one.reviewed and not len(one.boxes):
                del labelled[scan.name]
        return labelled

    def _as_written(self, labels: Labels, format: LabelFormat, scan: ScanFile | None) -> Labels:
        if self.accept and not labels.reviewed:
            labels = Labels(replace(labels.boxes, scores=None))
        return _for_format(labels, format, scan, self.up)


def _for_format(labels: Labels, format: LabelFormat, scan: ScanFile | None, up: str) -> Labels:
    """Other tools know no up axis, so where it is not z a yaw has to become a whole rotation."""
    boxes = labels.boxes
    if format.has_any_up or boxes.rotation is not None or not len(boxes) or up == "z":
        return labels
    from fewbox.geometry.frame import Frame, find_frame, up_axes  # imports numba, which is slow

    if up != "auto":
        return labels.changed(Frame(up_axes(up), np.zeros(3)).stood)
    # If the scan's up axis is ambiguous, z is right: otherwise the labels would have a rotation.
    with suppress(FewboxError):
        if scan and (frame := find_frame(scan.read_scan(), boxes=boxes)).up != "z":
            log.info("%s: its boxes are taken to stand along %s", scan.path, frame.up)
            return labels.changed(frame.stood)
    return labels


def _note_losses(written: list[Labels], format: LabelFormat) -> None:
    if format.has_review:
        return
    lost = {
        '"complete": false': any(labels.complete is False for labels in written),
        "negatives": any(len(labels.negatives) for labels in written),
        '"ignore"': any(len(labels.ignore) for labels in written),
        "scores": not format.has_scores and any(labels.boxes.scores is not None for labels in written),
    }
    if any(lost.values()):
        log.warning("%s has no place for %s", format.name, " or ".join(what for what in lost if lost[what]))
