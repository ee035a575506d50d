"""How fewbox reads a folder's scans and labels, and what is wrong with them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fewbox import metrics
from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame, find_frame, metres_along_axes
from fewbox.geometry.sampling import sample, within
from fewbox.geometry.scan import Scan
from fewbox.io.folder import UNREVIEWED, Listing, ScanFile, read_all_labels
from fewbox.io.labels import label_key
from fewbox.io.names import (
    NameIndex,
)
from fewbox.io.settings import UNSTATED, FileSettings

FEW_POINTS = 30  # in a box
PLAUSIBLE_SPAN = (0.05, 5000)  # metres across a scan
LARGE_TILT = 10  # degrees between up and the nearest axis of a box
SAME_BOX_IOU = 0.8
ODD_SIZE = 5  # times larger or smaller than is usual for the class


@dataclass(frozen=True)
class Problem:
    message: str  # the file, the cause and the remedy
    fatal: bool = True  # otherwise commands run, but results may suffer


@dataclass(frozen=True)
class BoxSummary:
    file: str
    number: int  # from 1, in its scan's labels
    label: str
    points: int
    metres: float  # its longest side


@dataclass(frozen=True)
class ScanSummary:
    file: str
    points: int
    extent: list[float]  # along the file's own axes, in its own units
    mesh: bool
    frame: Frame | None  # None: ambiguous
    boxes: int | None  # None: no label file


@dataclass
class Findings:
    scans: list[ScanSummary] = field(default_factory=list)
    boxes: list[BoxSummary] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def classes(self) -> dict[str, list[BoxSummary]]:
        grouped = defaultdict(list)
        for box in self.boxes:
            grouped[box.label].append(box)
        return dict(sorted(grouped.items()))

    def add_error(self, error: FewboxError) -> None:
        self.problems.append(Problem(str(error)))


def check(
    listing: Listing,
    settings: FileSettings = UNSTATED,
    up: str = "auto",
    units: str = "auto",
    progress: Progress = silent,
) -> Findings:
    findings = Findings()
    labelled = read_all_labels(listing, settings, findings.add_error)
    for done, file in enumerate(listing.scans):
        progress("Checking", done, len(listing.scans))
        try:
            labels = labelled.get(file.name)
            _check_scan(findings, file, labels.boxes if labels else None, up, units)
        except FewboxError as error:
            findings.add_error(error)
    progress("Checking", len(listing.scans), len(listing.scans))
    unreviewed = (name for name, labels in labelled.items() if not labels.reviewed and len(labels.boxes))
    findings.problems += [Problem(f"{name}: {UNREVIEWED}", fatal=False) for name in unreviewed]
    findings.problems += [*_orphan_problems(listing), *_class_problems(findings)]
    return findings


def _check_scan(findings: Findings, file: ScanFile, boxes: Boxes | None, up: str, units: str) -> None:
    read, frame = file.read_scan(), None
    if not len(read.points):  # as a frame of a bag may be
        return findings.problems.append(Problem(f"{file.title}: holds no points", fatal=False))
    scan = without_failed_returns(read)
    try:
        frame = find_frame(scan, up, units, boxes)
    except FewboxError as error:
        findings.add_error(error)
    extent = [float(np.ptp(scan.points[:, axis])) for axis in range(3)]
    count = None if boxes is None else len(boxes)
    findings.scans.append(ScanSummary(file.title, len(read.points), extent, scan.mesh, frame, count))
    if frame is None:
        return
    low, high = np.percentile(sample(scan.points, 4096), (1, 99), axis=0)  # stray points do not count
    span = ((high - low) * metres_along_axes(frame.units)).max()
    if not PLAUSIBLE_SPAN[0] < span < PLAUSIBLE_SPAN[1]:
        message = f"{file.title}: is {span:.3g} m across if its unit is {frame.units}; if not, state --units"
        findings.problems.append(Problem(message, fatal=False))
    if boxes:
        boxes = frame.stood(boxes)
        inside, metres = _points_inside(scan, boxes), frame.boxes_to_model(boxes).size.max(1)
        rows = enumerate(zip(boxes.labels, inside, metres.tolist(), strict=True), 1)
        summaries = [BoxSummary(str(file.current_label_path), number, *row) for number, row in rows]
        findings.boxes += summaries
        findings.problems += _box_problems(summaries, boxes, frame)


def _points_inside(scan: Scan, boxes: Boxes) -> list[int]:
    """Sorted along one axis, each box needs to look at only a slice of the points."""
    axis = int(np.ptp(boxes.center, axis=0).argmax())
    points = scan.points.take(np.argsort(scan.points[:, axis]), axis=0)
    along, counts = points[:, axis].copy(), []
    for at, (low, high) in enumerate(zip(boxes.corners.min(1), boxes.corners.max(1), strict=True)):
        part = points[along.searchsorted(low[axis]) : along.searchsorted(high[axis], "right")]
        counts.append(int(boxes[at : at + 1].contains(part[within(part, low, high)]).sum()))
    return counts


def _box_problems(summaries: Sequence[BoxSummary], boxes: Boxes, frame: Frame) -> Iterator[Problem]:
    if len(boxes) > 1 and not any(box.points for box in summaries):
        yield Problem(
            f"{summaries[0].file}: none of its boxes holds a point; give them in the scan's own coordinates"
            " and units, with centres and full sizes"
        )
        return
    tilts = np.zeros(len(boxes))
    if boxes.rotation is not None:
        tilts = np.degrees(np.arccos(np.abs(frame.rotation[2] @ boxes.rotation).max(1).clip(0, 1)))
    for at, box in enumerate(summaries):
        if not box.points:
            yield _about(box, "holds no points; move it onto its object, in the scan's own units", fatal=True)
        elif box.points < FEW_POINTS:
            yield _about(
                box, f"holds only {box.points} points; label an object that is nearer or less hidden"
            )
        if tilts[at] > LARGE_TILT:
            yield _about(
                box, f"leans by {tilts[at]:.0f} degrees and is taken as upright; check it, or state --up"
            )
        if at and (overlaps := metrics.overlaps(boxes[at : at + 1], boxes[:at])).max() > SAME_BOX_IOU:
            yield _about(box, f"is nearly the same as box {overlaps.argmax() + 1}; delete one of them")


def _about(box: BoxSummary, what: str, fatal: bool = False) -> Problem:
    return Problem(f"{box.file}: box {box.number} ({box.label}) {what}", fatal)


def _orphan_problems(listing: Listing) -> Iterator[Problem]:
    labelled = NameIndex(
        (scan for scan in listing.scans if scan.label_path.exists()), lambda scan: [scan.name]
    )
    for path in listing.orphans:
        if scan := labelled.get(path.stem, Path(path.stem).stem):
            yield Problem(
                f"{path}: is not used, as {scan.label_path} labels the same scan; remove one", fatal=False
            )
        else:
            yield Problem(
                f"{path}: belongs to no scan; put its scan beside it, under the same name", fatal=False
            )


def _class_problems(findings: Findings) -> Iterator[Problem]:
    spellings = defaultdict(list)
    for name, boxes in findings.classes.items():
        spellings[label_key(name)].append(name)
        usual = float(np.median([box.metres for box in boxes]))
        for box in boxes:
            if not 1 / ODD_SIZE < box.metres / usual < ODD_SIZE:
                yield _about(box, f"is {box.metres:.2g} m long, and most are {usual:.2g} m; check its size")
    for names in spellings.values():
        if len(names) > 1:
            yield Problem(
                f"{' and '.join(map(repr, names))} count as one class; spell them alike", fatal=False
            )
