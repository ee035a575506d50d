"""`fewbox view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, Topic
from fewbox.cli.options import Units, Up
from fewbox.errors import FewboxError


def view(
    scan: Annotated[Path, Argument(help="A scan file, or a bag.")],
    boxes: Annotated[
        Path | None, Argument(help="Labels or detections. Default: the label file beside the scan, if any.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write a .html page or a .png picture instead of opening the browser.")
    ] = None,
    truth: Annotated[Path | None, Option(help="Labels to compare with, drawn in white dashes.")] = None,
    up: Up = "auto",
    units: Units = "auto",
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    topic: Topic = None,
    frame: Annotated[int, Option(min=0, help="Which of a bag's frames, from 0.")] = 0,
) -> None:
    """Look at a scan and its boxes, with no server."""
    from fewbox.geometry.boxes import Boxes
    from fewbox.io.kinds import is_bag
    from fewbox.io.labels import read_labels
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import gather_scans

    if out and out.suffix.lower() not in (".html", ".htm", ".png"):
        raise FewboxError(f"{out}: --out must end in .html or .png")
    if scan.is_dir() and not is_bag(scan):
        raise FewboxError(f"{scan}: is a folder; name one scan, or use `fewbox studio`")
    files = gather_scans([scan], FileSettings(columns, intrinsics, depth_scale, topic=topic))
    if frame >= len(files):
        raise FewboxError(f"{scan}: its last frame is {len(files) - 1}, so it has no frame {frame}")
    file = files[frame]
    points, labels = file.read_scan(), read_labels(boxes) if boxes else file.read_boxes()
    if not len(points.points):
        raise FewboxError(f"{file.title}: holds no points")
    subject = (points, labels.boxes if labels else Boxes.empty(), read_labels(truth).boxes if truth else None)
    if out is None:
        from fewbox.view.show import show

        out = show(*subject, up=up, units=units)
    elif out.suffix.lower() == ".png":
        from fewbox.view.picture import save_picture

        save_picture(out, *subject, up=up, units=units)
    else:
        from fewbox.view.page import save_page

        save_page(out, *subject, up=up, units=units)
    print(out)
