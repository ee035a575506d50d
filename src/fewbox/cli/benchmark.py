"""`fewbox benchmark`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewbox.cli.allocator import keep_freed_memory
from fewbox.cli.folders import folder_name
from fewbox.cli.options import Device
from fewbox.cli.progress_bar import progress_bar

TABLE_HELP = "main, methods, assignment, or a paper's: protovote-1 to protovote-8, pvae-1 to pvae-6."
SPLIT_HELP = "fs-scannet-1, fs-scannet-2, fs-sunrgbd or fs-sim. Default: the table's own."


def benchmark(
    out: Annotated[
        Path, Option(callback=folder_name, help="Folder for the runs and the table. Run again to resume.")
    ],
    table: Annotated[str, Option(help=TABLE_HELP)] = "main",
    data: Annotated[
        list[Path] | None, Option(help="A folder from `fewbox prepare`, or one for FS-Sim. Repeatable.")
    ] = None,
    split: Annotated[str | None, Option(help=SPLIT_HELP)] = None,
    method: Annotated[list[str] | None, Option(help="Rows, in place of the table's. Repeatable.")] = None,
    shots: Annotated[list[int] | None, Option(min=1, help="K, in place of the table's. Repeatable.")] = None,
    backbone: Annotated[str, Option(help="compact, or pointnet2 for the papers' own network.")] = "compact",
    scenes: Annotated[int | None, Option(min=1, help="Scene passes a run. Default: the protocol's.")] = None,
    batch: Annotated[int | None, Option(min=2, help="Scenes a step. Default: the protocol's.")] = None,
    seeds: Annotated[int, Option(min=1, help="Runs a cell, each with its own shots and weights.")] = 2,
    unlabelled: Annotated[
        str, Option(help="Novel objects that are not shots: background, ignore or remove.")
    ] = "background",
    validate: Annotated[bool, Option("--validate", help="Score on held-out training scans.")] = False,
    frames: Annotated[int | None, Option(min=1, help="FS-Sim's training frames. Default: 1200.")] = None,
    device: Device = "auto",
    jobs: Annotated[int, Option(min=1, help="Runs at a time, which share the cores and the device.")] = 1,
) -> None:
    """Train and score a table of either paper, and print it beside the published figures."""
    from fewbox.errors import FewboxError
    from fewbox.research.runner import run_table
    from fewbox.research.tables import find_table
    from fewbox.research.trial import Options

    chosen = find_table(table)
    chosen = chosen.on(split) if split else chosen
    chosen = chosen.with_shots(shots) if shots else chosen
    chosen = chosen.with_methods(method) if method else chosen
    options = Options(backbone, scenes, batch, unlabelled, validate)
    keep_freed_memory(of_any_size=backbone == "pointnet2")  # its tensors are large
    with progress_bar() as progress:
        text, failures = run_table(
            chosen,
            table,
            out,
            options,
            data=data or (),
            seeds=range(seeds),
            frames=frames,
            device=device,
            jobs=jobs,
            progress=progress,
        )
    print(text, end="")
    if failures:
        raise FewboxError(f"{len(failures)} runs failed, and the rest are done; the first: {failures[0]}")
