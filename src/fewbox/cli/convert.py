"""`fewbox convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import Columns, DepthScale, Intrinsics, LabelFormat, Topic, check_frame_options
from fewbox.cli.folders import names_a_file
from fewbox.cli.options import Up
from fewbox.cli.outcome import Failures, class_counts
from fewbox.cli.progress_bar import progress_bar
from fewbox.errors import FewboxError


def convert(
    source: Annotated[
        Path, Argument(help="A labelled folder, a tool's project, a bag, a scan or a label file.")
    ],
    out: Annotated[Path, Option(help="A folder; or a file, for one scan (.ply, .pcd, .bin) or its labels.")],
    format: LabelFormat = None,
    source_format: Annotated[
        str | None, Option("--from", help="The source's label format, where its files do not show it.")
    ] = None,
    scans: Annotated[bool, Option(help="Bring the scans along, as files that the other tool opens.")] = True,
    accept: Annotated[
        bool, Option("--accept", help="Make labels of unreviewed detections: you have checked them.")
    ] = False,
    up: Up = "auto",
    columns: Columns = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    topic: Topic = None,
    every: Annotated[int, Option(min=1, help="Take only every nth frame or scan, as for labelling.")] = 1,
) -> None:
    """Write labels and scans in another tool's format. No person's file is replaced."""
    from fewbox.io.folder import Listing
    from fewbox.io.frames import in_time_order
    from fewbox.io.kinds import is_bag
    from fewbox.io.labels import label_format
    from fewbox.io.settings import FileSettings
    from fewbox.io.sources import list_source
    from fewbox.workflows.conversion import Conversion
    from fewbox.workflows.copying import copy_examples
    from fewbox.workflows.output import Output

    if up != "auto":
        check_frame_options(up, "auto")
    settings = FileSettings(
        columns, intrinsics, depth_scale, source_format and label_format(source_format).name, topic=topic
    )
    listing = list_source(source, settings)
    if not listing.scans and not listing.orphans:
        raise FewboxError(f"{source}: holds no scans and no label files")
    if every > 1:
        listing = Listing(in_time_order(listing.scans)[::every], [])
    conversion = Conversion(source, listing, settings, up, accept)
    if names_a_file(out):
        conversion.to_file(out, format)
        return print(out)
    output = Output(out, format or "fewbox", detections=False, sources=[source], accept=accept)
    failures = Failures()
    with progress_bar() as progress:
        written = conversion.to_project(output, scans, failures.add, progress)
    if scans:
        copy_examples(source, out, failures.add)
    counts = class_counts(label for labels in written.values() for label in labels.boxes.labels)
    done = f"{len(written)} scan{'s' * (len(written) != 1)}"
    if scans and is_bag(source) and not written:
        print(f"{output.scan_folder}: {len(listing.scans) - failures.count} of the bag's frames, to label")
    else:
        print(f"{out}: {output.format.name} labels for {done} ({counts or 'no boxes'})")
    failures.exit_if_any(len(listing.scans) + len(listing.orphans))
