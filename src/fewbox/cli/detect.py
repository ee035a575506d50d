"""`fewbox detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, LabelFormat, Topic, check_frame_options
from fewbox.cli.folders import folder_name
from fewbox.cli.options import Device, MinScore, Model, Units, Up, class_names
from fewbox.cli.outcome import Failures, class_counts
from fewbox.cli.progress_bar import progress_bar
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.errors import FewboxError


def detect(
    scans: Annotated[list[Path], Argument(help="Scan files, folders of them, or ROS bags.")],
    out: Annotated[
        Path, Option(callback=folder_name, help="The folder that gets a file of boxes for each scan.")
    ],
    model: Model = None,
    min_score: MinScore = DEFAULT_MIN_SCORE,
    classes: Annotated[
        str | None, Option(help="Find only these, such as car,person. Default: those that were taught.")
    ] = None,
    up: Up = "auto",
    units: Units = "auto",
    format: LabelFormat = None,
    pictures: Annotated[bool, Option("--pictures", "--png", help="Also draw each scan as a PNG.")] = False,
    marked: Annotated[
        Path | None,
        Option(callback=folder_name, help="A folder for the scans as PLY, with each point's object_id."),
    ] = None,
    track: Annotated[
        bool, Option("--track", help="Take the scans for one sensor's frames, and give ids and velocities.")
    ] = False,
    poses: Annotated[
        Path | None, Option(help="For --track: the sensor's poses, as KITTI or TUM text.")
    ] = None,
    fixed_frame: Annotated[
        str | None, Option(help="Take a bag's poses from its transforms to this frame, such as odom.")
    ] = None,
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    topic: Topic = None,
    device: Device = "auto",
) -> None:
    """Find objects in scans. A file that a person has made or changed is never replaced."""
    from fewbox.io.frames import in_time_order
    from fewbox.io.kinds import is_bag
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import gather_scans
    from fewbox.workflows.batch import DetectOptions, detect_into
    from fewbox.workflows.file_streams import FileStreams
    from fewbox.workflows.marked import MarkedScans
    from fewbox.workflows.output import Output

    check_frame_options(up, units)
    settings = FileSettings(columns, intrinsics, depth_scale, topic=topic, fixed_frame=fixed_frame)
    files = in_time_order(gather_scans(scans, settings)) if track else gather_scans(scans, settings)
    if (topic or fixed_frame) and not any(map(is_bag, scans)):
        raise FewboxError("--topic and --fixed-frame are for ROS bags, and none was named")
    streams, copies = FileStreams(files, track, poses), MarkedScans(marked, files) if marked else None
    output = Output(out, format or "fewbox", detections=True, sources=scans)
    if track and not output.format.has_ids:
        raise FewboxError(f"--track: {output.format.name} files get no ids; use --format fewbox or csv")

    from fewbox.detector import Detector

    detector, failures = Detector.load(model, device), Failures()
    names = class_names(classes, detector.all_classes)
    options = DetectOptions(min_score, up, units, detector.choose_classes(names))
    with progress_bar() as progress:
        for file, result in detect_into(
            output, detector, files, options, pictures, progress, streams, copies
        ):
            if isinstance(result, FewboxError):
                failures.add(result)
            else:
                nothing = (
                    f"nothing scores {options.min_score:g} or more; `fewbox check` shows how it was read"
                )
                print(f"{output.label_path(file.name)}: {class_counts(result.labels) or nothing}")
            del result  # it holds the scan
    failures.exit_if_any(len(files))
