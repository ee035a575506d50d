"""`fewbox inventory`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.options import Device, Model, Units
from fewbox.cli.outcome import Failures, class_counts
from fewbox.cli.progress_bar import progress_bar
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.errors import FewboxError


def inventory(
    folder: Annotated[Path, Argument(help="The LAS or LAZ files of one survey.")],
    out: Annotated[Path, Option(help="A .gpkg, .geojson, .csv or .dxf file. A map goes beside it.")],
    model: Model = None,
    marked: Annotated[Path | None, Option(help="A folder for copies of the files with an object_id.")] = None,
    min_score: Annotated[
        float, Option(min=0, max=1, help="Leave out less sure objects.")
    ] = DEFAULT_MIN_SCORE,
    classes: Annotated[str | None, Option(help="Only these classes, such as tree,pole.")] = None,
    crs: Annotated[
        str | None, Option(help="Such as EPSG:32633, for files that lack it or have it wrong.")
    ] = None,
    units: Units = "auto",
    jobs: Annotated[int | None, Option(min=1, help="Worker processes on this machine. Default: 1.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler, for a cluster.")] = None,
    work: Annotated[Path | None, Option(help="Where to keep unfinished work. Default: beside --out.")] = None,
    device: Device = "auto",
) -> None:
    """Map every object of a survey, once each. The same command resumes a run that was stopped."""
    if jobs and scheduler:
        raise FewboxError("give --jobs or --scheduler, not both: a cluster has its own workers")

    from fewbox.workflows.inventory.run import take_inventory

    with progress_bar() as progress:
        found = take_inventory(
            folder,
            out,
            model,
            marked=marked,
            min_score=min_score,
            classes=classes.split(",") if classes else None,
            crs=crs,
            units=units,
            jobs=jobs or 1,
            scheduler=scheduler,
            work=work,
            device=device,
            progress=progress,
        )
    print(f"{out}: {class_counts(found.boxes.labels) or f'nothing scores {min_score:g} or more'}")
    failures = Failures()
    for error in found.failures:
        failures.add(error)
    if failures.count:
        sys.exit(f"fewbox: {out} lacks what is named above; mend that, and the same command adds it")
