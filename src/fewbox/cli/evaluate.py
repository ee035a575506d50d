"""`fewbox evaluate`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fewbox.cli.columns import aligned
from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, Topic, check_frame_options
from fewbox.cli.folders import folder_name
from fewbox.cli.options import Device, Model, Units, Up
from fewbox.cli.outcome import Failures
from fewbox.cli.progress_bar import progress_bar
from fewbox.errors import FewboxError

if TYPE_CHECKING:
    from fewbox.geometry.boxes import Boxes
    from fewbox.workflows.evaluation import GroundTruth


def evaluate(
    folder: Annotated[Path, Argument(help="A labelled folder, or a labelling tool's project.")],
    model: Model = None,
    detections: Annotated[
        Path | None, Option(help="Score these saved detections instead of a model.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None,
        Option(callback=folder_name, help="A folder for a page of curves, misses and false alarms."),
    ] = None,
    up: Up = "auto",
    units: Units = "auto",
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    topic: Topic = None,
    device: Device = "auto",
) -> None:
    """Measure average precision (AP) for each class, at IoU 0.25 and 0.5."""
    from fewbox.io.settings import FileSettings
    from fewbox.workflows import evaluation

    if model and detections:
        raise FewboxError("give --model or --detections, not both")
    truth = evaluation.read_ground_truth(folder, FileSettings(columns, intrinsics, depth_scale, topic=topic))
    if report or not detections:
        check_frame_options(up, units)
        if missing := truth.labels.keys() - truth.scans.keys():
            raise FewboxError(f"{folder}: holds labels for {min(missing)}, but no scan of that name")
    failures = Failures()
    if detections:
        found = evaluation.read_detections(detections, list(truth.labels))
    else:
        found = _detect(truth, model, device, up, units, failures)
    result = evaluation.compare(truth.labels, found)
    print(json.dumps(result.summary()) if as_json else aligned(result.scores.table()))
    if report:
        from fewbox.view.report import save_report

        files = [truth.scans[name] for name in result.names]
        print(
            save_report(
                report, files, result.predictions, result.targets, result.scores, up, units, result.caveat
            ),
            file=sys.stderr,
        )
    failures.exit_if_any(len(result.names))


def _detect(
    truth: "GroundTruth", model: Path | None, device: str, up: str, units: str, failures: Failures
) -> dict[str, "Boxes"]:
    """A scan that cannot be searched is named, and its objects count as missed."""
    from fewbox.common.thresholds import AP_MIN_SCORE
    from fewbox.detector import Detector
    from fewbox.io.labels.model import label_key
    from fewbox.workflows.batch import DetectOptions, detect_each

    detector, found = Detector.load(model, device), {}
    labelled = {label_key(name) for labels in truth.labels.values() for name in labels.boxes.labels}
    classes = tuple(name for name in detector.all_classes if label_key(name) in labelled)
    options = DetectOptions(AP_MIN_SCORE, up, units, classes or None)
    with progress_bar() as progress:
        for file, result in detect_each(detector, list(truth.scans.values()), options, progress):
            if isinstance(result, FewboxError):
                failures.add(result)
            else:
                found[file.name] = result.plain()
    return found
