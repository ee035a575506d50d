"""`fewbox view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import Columns, DepthScale, Intrinsics
from fewbox.cli.options import Units, Up
from fewbox.errors import FewboxError


def view(
    scan: Annotated[Path, Argument(help="A scan file.")],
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
) -> None:
    """Look at a scan and its boxes, with no server."""
    from fewbox.geometry.boxes import Boxes
    from fewbox.io.labels import read_labels
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import gather_scans

    if out and out.suffix.lower() not in (".html", ".htm", ".png"):
        raise FewboxError(f"{out}: --out must end in .html or .png")
    if scan.is_dir():
        raise FewboxError(f"{scan}: is a folder; name one scan, or use `fewbox studio`")
    (file,) = gather_scans([scan], FileSettings(columns, intrinsics, depth_scale))
    points, labels = file.read_scan(), read_labels(boxes) if boxes else file.read_boxes()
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
