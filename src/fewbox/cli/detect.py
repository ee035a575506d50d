"""`fewbox detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, LabelFormat, check_frame_options
from fewbox.cli.folders import folder_name
from fewbox.cli.options import Device, Model, Units, Up
from fewbox.cli.outcome import Failures, class_counts
from fewbox.cli.progress_bar import progress_bar
from fewbox.errors import FewboxError


def detect(
    scans: Annotated[list[Path], Argument(help="Scan files, or folders of them.")],
    out: Annotated[
        Path, Option(callback=folder_name, help="The folder that gets a file of boxes for each scan.")
    ],
    model: Model = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Leave out less sure boxes. Use 0.01 to measure AP.")
    ] = None,
    classes: Annotated[
        str | None, Option(help="Find only these, such as car,person. Default: those that were taught.")
    ] = None,
    up: Up = "auto",
    units: Units = "auto",
    format: LabelFormat = None,
    pictures: Annotated[bool, Option("--pictures", "--png", help="Also draw each scan as a PNG.")] = False,
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    device: Device = "auto",
) -> None:
    """Find objects in scans. A file that a person has made or changed is never replaced."""
    from fewbox.batch import Search, detect_into
    from fewbox.io.output import Output
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import gather_scans
    from fewbox.thresholds import DEFAULT_MIN_SCORE

    check_frame_options(up, units)
    files = gather_scans(scans, FileSettings(columns, intrinsics, depth_scale))
    output = Output(out, format or "fewbox", detections=True, sources=scans)

    from fewbox.detector import Detector

    detector, failures = Detector.load(model, device), Failures()
    # A taught name may itself hold a comma.
    names = classes if classes is None or classes in detector.all_classes else classes.split(",")
    search = Search(
        DEFAULT_MIN_SCORE if min_score is None else min_score, up, units, detector.choose_classes(names)
    )
    with progress_bar() as progress:
        for file, result in detect_into(output, detector, files, search, pictures, progress):
            if isinstance(result, FewboxError):
                failures.add(result)
            else:
                nothing = f"nothing scores {search.min_score:g} or more; `fewbox check` shows how it was read"
                print(f"{output.label_path(file.name)}: {class_counts(result.labels) or nothing}")
            del result  # it holds the scan
    failures.exit_if_any(len(files))
