"""`fewbox check`."""

import json
import math
import sys
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from fewbox.cli.columns import aligned
from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, Topic, check_frame_options
from fewbox.cli.options import Units, Up
from fewbox.cli.progress_bar import progress_bar

if TYPE_CHECKING:
    from fewbox.workflows.checking import Findings, ScanSummary

_BAG_FRAMES = 10  # that are checked, at most
_FRAME_FACTS = ("up", "tilt", "up_reason", "units", "units_reason")


def check(
    source: Annotated[
        Path, Argument(help="A scan, a bag, a labelled folder, or a labelling tool's project.")
    ],
    up: Up = "auto",
    units: Units = "auto",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    topic: Topic = None,
) -> None:
    """Show how scans and labels are read, and each problem with its remedy."""
    from fewbox.io.kinds import is_bag
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import list_source, no_scans
    from fewbox.workflows import checking

    check_frame_options(up, units)
    settings = FileSettings(columns, intrinsics, depth_scale, topic=topic)
    listing = list_source(source, settings)
    if not listing.scans:
        raise no_scans(source)
    if is_bag(source) and (step := math.ceil(len(listing.scans) / _BAG_FRAMES)) > 1:
        print(f"{source}: checking one in {step} of its {len(listing.scans)} frames", file=sys.stderr)
        listing = replace(listing, scans=listing.scans[::step])
    with progress_bar() as progress:
        findings = checking.check(listing, settings, up, units, progress)
    print(json.dumps(_document(findings)) if as_json else _text(findings))
    if errors := [problem.message for problem in findings.problems if problem.fatal]:
        sys.exit(f"fewbox: {errors[0]}" + (f" (and {len(errors) - 1} more)" if errors[1:] else ""))


def _document(findings: "Findings") -> dict[str, Any]:
    scans = [
        {key: value for key, value in vars(scan).items() if key != "frame"}
        | {key: getattr(scan.frame, key, None) for key in _FRAME_FACTS}
        for scan in findings.scans
    ]
    return {
        "scans": scans,
        "boxes": [*map(asdict, findings.boxes)],
        "problems": [*map(asdict, findings.problems)],
    }


def _text(findings: "Findings") -> str:
    parts = ["\n".join(map(_scan_text, findings.scans))]
    if findings.boxes:
        rows = [("class", "boxes", "usual length", "points in a box: fewest", "median")]
        for name, boxes in findings.classes.items():
            points, length = [box.points for box in boxes], median(box.metres for box in boxes)
            rows.append(
                (name, str(len(boxes)), f"{length:.2f} m", f"{min(points):,}", f"{median(points):,.0f}")
            )
        parts.append(aligned(rows))
    problems = [f"{'error' if p.fatal else 'warning'}: {p.message}" for p in findings.problems]
    return "\n\n".join(filter(None, [*parts, "\n".join(problems) or "No problems found."]))


def _scan_text(scan: "ScanSummary") -> str:
    extent = " x ".join(f"{side:,.0f}" if side >= 100 else f"{side:.3g}" for side in scan.extent)
    boxes = "no label file" if scan.boxes is None else f"{scan.boxes} box{'es' * (scan.boxes != 1)}"
    text = f"{scan.file}: {scan.points:,} points{' from a mesh' * scan.mesh}, extent {extent}, {boxes}"
    if (frame := scan.frame) is None:
        return text
    tilt = f", tilted by {frame.tilt:.0f} degrees" if frame.tilt >= 1 else ""
    return f"{text}\n  up {frame.up}{tilt} ({frame.up_reason}); units {frame.units} ({frame.units_reason})"
