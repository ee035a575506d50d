"""`fewbox prepare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.folders import folder_name
from fewbox.cli.progress_bar import progress_bar


def prepare(
    source: Annotated[Path, Argument(help="The data as downloaded, or from VoteNet, mmdetection3d or FS3D.")],
    out: Annotated[
        Path, Option(callback=folder_name, help="Gets one labelled folder for each split: train, val.")
    ],
    labels: Annotated[str | None, Option(help="SUN RGB-D's labels: v1, or v2 as in the papers.")] = None,
    yaw: Annotated[
        str | None,
        Option(help="clockwise or counter-clockwise, for an old mmdetection3d index. Default: measured."),
    ] = None,
    jobs: Annotated[int | None, Option(min=1, help="Processes. Default: one for each core.")] = None,
) -> None:
    """Turn ScanNet or SUN RGB-D into labelled folders. The same command resumes."""
    from fewbox.common.cores import usable_cores
    from fewbox.research import prepare as preparation

    with progress_bar() as progress:
        counts = preparation.prepare(
            source, out, labels=labels, yaw=yaw, jobs=jobs or usable_cores(), progress=progress
        )
    for part, count in counts.items():
        print(f"{out / part}: {count} scans")
